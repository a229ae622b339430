//! The tools that only look.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::sight::within;
use super::{ToolReply, ToolRunner};
use crate::browser::dom::{Badge, BadgeStyle, inspect};
use crate::browser::{Dom, OrMoved, Page, frames, idle, screenshot};
use crate::domain::element::ListenerScope;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Gesture, Reading, is_name};
use crate::domain::transcript::EventKind;
use crate::domain::words::fold;
use crate::sys::files;

const TEXT_CHARS: u64 = 4000;
const LONGEST_WAIT_SECONDS: u64 = 120;
const STILL: Duration = Duration::from_millis(300);

async fn page_text(page: &Page) -> Outcome<String> {
    let mut texts = Vec::new();
    for frame in frames::of_current_tab(page) {
        texts.extend(
            Dom::new(page, &frame)
                .readable_text(None)
                .await
                .or_moved()?
                .filter(|text| !text.is_empty()),
        );
    }
    Ok(texts.join("\n"))
}

impl ToolRunner {
    fn cut(&self, text: &str, arguments: &Value) -> String {
        within(
            &self.redactor.text(text),
            arguments["max_chars"].as_u64().unwrap_or(TEXT_CHARS),
            "raise max_chars for more",
        )
    }

    pub(super) async fn text(&mut self, page: &Page, arguments: &Value) -> Outcome<String> {
        let output = arguments["as"].as_str();
        if output.is_some_and(|name| !is_name(name) || arguments.get("target").is_none()) {
            return Err(Failure::usage(
                "`as` needs a `target`, and a name made of letters, digits and `_`",
            ));
        }
        if arguments.get("target").is_none() {
            return Ok(self.cut(&page_text(page).await?, arguments));
        }
        let seen = self.sight.find(page, arguments, &[]).await?;
        if let Some((name, node)) = output.zip(seen.item.node) {
            let reading = Gesture::Read(Reading {
                name: name.to_owned(),
                ..Reading::default()
            });
            let did = EventKind::Did(
                Box::new(Dom::new(page, &seen.frame).describe(node).await?),
                reading,
                frames::label(page, &seen.frame).await?,
                ListenerScope::None,
            );
            self.catch_up(page).await;
            self.transcript
                .push(self.watcher.event(Instant::now(), page.current_tab(), did));
        }
        Ok(self.cut(
            &Dom::new(page, &seen.frame)
                .readable_text(seen.item.node)
                .await?,
            arguments,
        ))
    }

    pub(super) async fn query(&self, page: &Page, arguments: &Value) -> Outcome<String> {
        let mut found = Vec::new();
        for frame in frames::of_current_tab(page) {
            found.extend(
                Dom::new(page, &frame)
                    .compressed_html(arguments.text("css"))
                    .await
                    .or_moved()?
                    .into_iter()
                    .flatten(),
            );
        }
        Ok(if found.is_empty() {
            "Nothing matches.".into()
        } else {
            self.cut(&found.join("\n"), arguments)
        })
    }

    pub(super) async fn evaluate(&self, page: &Page, arguments: &Value) -> Outcome<String> {
        if !self.bounds.allow_evaluate {
            return Err(Failure::usage("running JavaScript is off")
                .hint("Only the user can allow it, with --allow-evaluate."));
        }
        let result = inspect::evaluate(page, arguments.text("script"))
            .await?
            .map_err(|thrown| Failure::usage(format!("the script threw {thrown}")))?;
        Ok(self.cut(&result.to_string(), arguments))
    }

    pub(super) async fn wait(page: &Page, arguments: &Value) -> Outcome<String> {
        let limit = Duration::from_secs(
            arguments["seconds"]
                .as_u64()
                .unwrap_or(10)
                .min(LONGEST_WAIT_SECONDS),
        );
        let (began, text, gone) = (
            Instant::now(),
            arguments.text("text"),
            arguments["gone"] == true,
        );
        while !text.is_empty() && fold(&page_text(page).await?).contains(&fold(text)) == gone {
            if began.elapsed() > limit {
                return Err(Failure::new(
                    FailureKind::Expectation,
                    format!(
                        "{text:?} did not {} within {} s",
                        if gone { "go" } else { "appear" },
                        limit.as_secs()
                    ),
                ));
            }
            tokio::time::sleep(STILL / 3).await;
        }
        Ok(idle::wait(page, STILL, limit)
            .await
            .map(|()| String::new())?)
    }

    pub(super) async fn tabs(page: &Page, arguments: &Value) -> Outcome<String> {
        match arguments["number"].as_u64() {
            Some(number)
                if number == 0 || !page.switch_to(number as usize, Duration::ZERO).await =>
            {
                Err(Failure::usage(format!("there is no tab {number}")))
            }
            _ if arguments["close"] == true && page.tabs().len() == 1 => {
                Err(Failure::usage("this is the last tab").hint("Use browser_close."))
            }
            _ if arguments["close"] == true => {
                Ok(page.close_tab().await.map(|_| "Closed the tab.\n".into())?)
            }
            _ => Ok(String::new()),
        }
    }

    pub(super) async fn screenshot(
        &mut self,
        page: &Page,
        arguments: &Value,
    ) -> Outcome<ToolReply> {
        let path = arguments["path"]
            .as_str()
            .map(|path| self.bounds.file(&self.workspace.0, path))
            .transpose()?;
        if path.as_ref().is_some_and(|path| {
            path.extension()
                .is_none_or(|ending| !ending.eq_ignore_ascii_case("png"))
        }) {
            return Err(Failure::usage("a screenshot's path ends in .png"));
        }
        let annotates = arguments["annotate"].as_bool().unwrap_or(
            ["style", "color", "label"]
                .iter()
                .any(|name| arguments.get(name).is_some()),
        );
        let (mut badges, mut text) = (Vec::new(), String::new());
        let all = if annotates {
            self.sight.look(page, false).await?
        } else {
            Vec::new()
        };
        for (seen, [x, y, width, height]) in all
            .iter()
            .filter(|seen| seen.is_control())
            .filter_map(|seen| Some((seen, seen.item.view?)))
        {
            let Some((left, top)) = frames::corner(page, &seen.frame).await? else {
                continue;
            };
            let (number, name) = (
                seen.reference.unwrap_or_default(),
                self.redactor.text(&seen.item.name),
            );
            let label = arguments["label"]
                .as_str()
                .unwrap_or("{ref}")
                .replace("{ref}", &format!("e{number}"))
                .replace("{n}", &(badges.len() + 1).to_string());
            let label = label
                .replace("{role}", &seen.item.role)
                .replace("{name}", &name);
            text += &format!(
                "{label}: {} [ref=e{number}] at x={} y={}, {width}x{height}\n",
                seen.called(),
                left + x + width / 2,
                top + y + height / 2
            );
            badges.push(Badge {
                label,
                r#box: [left + x, top + y, width, height],
            });
        }
        let style = BadgeStyle {
            boxes: arguments["style"] != "badges",
            labels: arguments["style"] != "boxes",
            color: arguments["color"].as_str().unwrap_or("#d6246e"),
        };
        Dom::main(page).show_badges(&badges, &style).await?;
        let picture = screenshot::png(page, self.redactor.spellings()).await;
        Dom::main(page).show_badges(&[], &style).await?;
        let picture = picture?;
        match path {
            Some(path) => files::write(&path, picture)
                .map(|()| format!("Saved {}.\n{text}", path.display()).into())
                .map_err(|error| files::write_failure(&path, &error)),
            None => Ok(ToolReply {
                image: Some(picture),
                ..format!("A screenshot of {}.\n{text}", page.address()).into()
            }),
        }
    }
}
