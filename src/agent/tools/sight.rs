//! What an agent sees: outlines, the refs in them, and finding a target again by its ref or its words.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::browser::dom::{OutlineItem, OutlineScope, inspect};
use crate::browser::{Dom, Frame, OrMoved, Page, frames};
use crate::domain::element::query::Query;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Target, Values};
use crate::domain::words::{excerpt, fold};

/// About 5,000 tokens.
const SNAPSHOT_CHARS: u64 = 20_000;
/// Past this many, the refs of documents that have gone are forgotten.
const MOST_REFS: usize = 50_000;
const MOST_CANDIDATES: usize = 10;

/// An item with its place.
#[derive(Clone, Debug)]
pub struct Seen {
    pub item: OutlineItem,
    pub frame: Frame,
    document: u64,
    /// The number in its ref.
    pub reference: Option<usize>,
}

impl Seen {
    pub fn is_control(&self) -> bool {
        self.reference.is_some()
            && !["heading", "alert", "status"].contains(&self.item.role.as_str())
    }

    pub fn called(&self) -> String {
        if self.item.name.is_empty() {
            self.item.role.clone()
        } else {
            format!("{} {}", self.item.role, json!(self.item.name))
        }
    }

    fn line(&self) -> String {
        let reference = self
            .reference
            .map(|number| format!(" [ref=e{number}]"))
            .unwrap_or_default();
        format!(
            "{}- {}{reference}{}",
            "  ".repeat(self.item.depth),
            self.called(),
            self.item.details
        )
    }
}

/// The refs that have been given out, and the last snapshot.
#[derive(Default)]
pub struct Sight {
    numbers: HashMap<(u64, u32), usize>,
    known: HashMap<usize, Seen>,
    count: usize,
    title: String,
    last: Vec<Seen>,
}

/// Text within a budget, with a marker that says what was cut.
pub fn within(text: &str, most: u64, how_to_get_it: &str) -> String {
    match text.char_indices().nth(most as usize) {
        Some((end, _)) => {
            format!(
                "{}\n[cut: {} more characters; {how_to_get_it}]",
                &text[..end],
                text[end..].chars().count()
            )
        }
        None => text.to_owned(),
    }
}

fn changes(before: &[Seen], now: &[Seen]) -> Vec<String> {
    let key = |seen: &Seen| {
        seen.reference
            .map_or_else(|| seen.called(), |number| number.to_string())
    };
    let bare = |seen: &Seen| seen.line().trim_start().trim_start_matches("- ").to_owned();
    let (old, new): (HashMap<_, _>, HashSet<_>) = (
        before.iter().map(|seen| (key(seen), bare(seen))).collect(),
        now.iter().map(key).collect(),
    );
    let differing = now.iter().filter_map(|seen| match old.get(&key(seen)) {
        None => Some(format!("added: {}", bare(seen))),
        Some(line) => (*line != bare(seen)).then(|| format!("updated: {}", bare(seen))),
    });
    let lines: Vec<_> = differing
        .chain(
            before
                .iter()
                .filter(|seen| !new.contains(&key(seen)))
                .map(|seen| format!("removed: {}", bare(seen))),
        )
        .collect();
    if lines.is_empty() {
        vec!["Nothing changed.".into()]
    } else {
        lines
    }
}

fn no_single(message: String, candidates: &[&Seen]) -> Box<Failure> {
    let lines: Vec<_> = candidates
        .iter()
        .take(MOST_CANDIDATES)
        .map(|seen| seen.line().trim_start().to_owned())
        .collect();
    let hint = if lines.is_empty() {
        "Take a snapshot, and use a ref from it.".into()
    } else {
        format!("Use one of these refs:\n{}", lines.join("\n"))
    };
    Failure::new(FailureKind::TargetGone, message).hint(hint)
}

impl Sight {
    /// Calls a function that gives items, in each frame that is on show.
    async fn gather(&mut self, page: &Page, scope: OutlineScope<'_>) -> Outcome<Vec<Seen>> {
        let (main, mut all, mut documents) = (page.main_frame(), Vec::new(), HashSet::new());
        let others = frames::of_current_tab(page)
            .into_iter()
            .filter(|frame| *frame != main);
        for frame in std::iter::once(main.clone()).chain(others) {
            let nested = frame != main;
            if nested
                && frames::corner(page, &frame)
                    .await
                    .or_moved()?
                    .flatten()
                    .is_none()
            {
                continue;
            }
            inspect::open_shadow_roots(&Dom::new(page, &frame))
                .await
                .or_moved()?;
            let outline = match Dom::new(page, &frame).outline(scope).await {
                Ok(outline) => outline,
                Err(_) if nested => continue,
                Err(error) => return Err(error.into()),
            };
            if !nested {
                self.title = outline.title;
            } else if !outline.items.is_empty()
                && matches!(scope, OutlineScope::Controls | OutlineScope::Whole)
            {
                let item = OutlineItem {
                    role: "frame".into(),
                    name: frames::label(page, &frame)
                        .await
                        .or_moved()?
                        .flatten()
                        .unwrap_or_default(),
                    ..OutlineItem::default()
                };
                all.push(Seen {
                    item,
                    frame: frame.clone(),
                    document: outline.document,
                    reference: None,
                });
            }
            documents.insert(outline.document);
            for item in outline.items {
                let reference = item.node.map(|node| {
                    *self
                        .numbers
                        .entry((outline.document, node))
                        .or_insert_with(|| {
                            self.count += 1;
                            self.count
                        })
                });
                let seen = Seen {
                    item: OutlineItem {
                        depth: item.depth + usize::from(nested),
                        ..item
                    },
                    frame: frame.clone(),
                    document: outline.document,
                    reference,
                };
                self.known
                    .extend(reference.map(|number| (number, seen.clone())));
                all.push(seen);
            }
        }
        if self.known.len() > MOST_REFS {
            self.known
                .retain(|_, seen| documents.contains(&seen.document));
            self.numbers
                .retain(|(document, _), _| documents.contains(document));
        }
        Ok(all)
    }

    /// The current tab's outline. With `whole`, it has the text too.
    pub async fn look(&mut self, page: &Page, whole: bool) -> Outcome<Vec<Seen>> {
        self.gather(
            page,
            if whole {
                OutlineScope::Whole
            } else {
                OutlineScope::Controls
            },
        )
        .await
    }

    /// A snapshot as `view` asks for it.
    pub async fn snapshot(&mut self, page: &Page, view: &Value) -> Outcome<String> {
        let mut all = self.look(page, view["tier"] == "full").await?;
        if view["tier"] == "minimal" {
            all.retain(|seen| seen.is_control() && seen.item.view.is_some());
            all.iter_mut()
                .for_each(|seen| (seen.item.depth, seen.item.details) = Default::default());
        }
        let is_same_document = self
            .last
            .first()
            .zip(all.first())
            .is_some_and(|(old, new)| old.document == new.document);
        let lines = if view["incremental"] == true && is_same_document {
            changes(&self.last, &all)
        } else {
            all.iter().map(Seen::line).collect()
        };
        self.last = all;
        let tabs = page.tabs();
        let listed = tabs
            .iter()
            .filter(|_| tabs.len() > 1)
            .map(|(number, address)| {
                format!(
                    "Tab {number}{}: {}\n",
                    if *number == page.current_tab() {
                        " (current)"
                    } else {
                        ""
                    },
                    excerpt(address, 100)
                )
            });
        let mut text = format!(
            "URL: {}\nTitle: {}\n{}",
            excerpt(&page.address(), 500),
            self.title,
            listed.collect::<String>()
        );
        let (skip, most) = (
            view["skip"].as_u64().unwrap_or_default() as usize,
            view["max_chars"].as_u64().unwrap_or(SNAPSHOT_CHARS) as usize,
        );
        for (index, line) in lines.iter().enumerate().skip(skip) {
            if text.len() + line.len() > most && index > skip {
                return Ok(format!(
                    "{text}[cut: {} more lines; take a snapshot with skip={index}, a larger max_chars or a smaller tier]",
                    lines.len() - index
                ));
            }
            text += line;
            text.push('\n');
        }
        Ok(text.trim_end().to_owned())
    }

    /// The element at a point of the main frame.
    pub async fn at(&mut self, page: &Page, x: u64, y: u64) -> Outcome<Seen> {
        let found = self
            .gather(page, OutlineScope::At { x, y })
            .await?
            .into_iter()
            .next();
        found
            .filter(|seen| seen.frame == page.main_frame())
            .ok_or_else(|| no_single(format!("nothing is at {x}, {y}"), &[]))
    }

    /// The element that has the keyboard's focus: in a frame, if one has it.
    pub async fn focused(&mut self, page: &Page) -> Outcome<Seen> {
        let all = self.gather(page, OutlineScope::Focused).await?;
        all.into_iter()
            .next()
            .ok_or_else(|| no_single("nothing has the focus".into(), &[]))
    }

    /// The one element that a ref or some words name. Of several, those with one of `roles` are meant.
    pub async fn find(&mut self, page: &Page, arguments: &Value, roles: &[&str]) -> Outcome<Seen> {
        let target = arguments.text("target").trim();
        let bare = target
            .trim_matches(['[', ']', '@'])
            .trim_start_matches("ref=");
        if let Some(number) = bare
            .strip_prefix('e')
            .and_then(|digits| digits.parse().ok())
        {
            let Some(seen) = self.known.get(&number).cloned() else {
                return Err(no_single(format!("there is no ref {bare}"), &[]));
            };
            let here = frames::of_current_tab(page).contains(&seen.frame);
            if here
                && Dom::new(page, &seen.frame)
                    .is_alive(seen.document, seen.item.node)
                    .await
                    .or_moved()?
                    == Some(true)
            {
                return Ok(seen);
            }
            let all = self.look(page, false).await?;
            let alike: Vec<_> = all
                .iter()
                .filter(|other| other.called() == seen.called())
                .collect();
            return Err(no_single(
                format!(
                    "{bare}, which was {}, is no longer in this tab",
                    seen.called()
                ),
                &alike,
            ));
        }
        let (all, wanted) = (self.look(page, false).await?, fold(target));
        let (written, is_named) = (
            Target::parse(target)
                .ok()
                .filter(|target| !target.names.is_empty()),
            |seen: &&Seen| {
                [&seen.item.name, &seen.item.placeholder]
                    .iter()
                    .any(|own| fold(own) == wanted)
            },
        );
        let mut found: Vec<Seen> = all
            .iter()
            .filter(|seen| seen.is_control() && written.is_none() && !wanted.is_empty())
            .filter(is_named)
            .cloned()
            .collect();
        if found.is_empty() && !wanted.is_empty() {
            let query = Query::written(
                &written.unwrap_or_else(|| Target::named("text", target)),
                None,
                &Values::default(),
            );
            found = self.gather(page, OutlineScope::Matching(&query)).await?;
        }
        if found
            .iter()
            .any(|seen| roles.contains(&seen.item.role.as_str()))
        {
            found.retain(|seen| roles.contains(&seen.item.role.as_str()));
        }
        match &found[..] {
            [first, rest @ ..]
                if rest.iter().all(|other| {
                    !first.item.href.is_empty() && other.item.href == first.item.href
                }) =>
            {
                Ok(first.clone())
            }
            [] => {
                let near: Vec<_> = all
                    .iter()
                    .filter(|seen| {
                        seen.reference.is_some()
                            && (fold(&seen.item.name).contains(&wanted)
                                || strsim::jaro_winkler(&fold(&seen.item.name), &wanted) > 0.85)
                    })
                    .collect();
                Err(no_single(
                    format!("nothing on the page is called {target:?}"),
                    &near,
                ))
            }
            _ => Err(no_single(
                format!("{} elements are called {target:?}", found.len()),
                &found.iter().collect::<Vec<_>>(),
            )),
        }
    }
}
