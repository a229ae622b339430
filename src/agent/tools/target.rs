//! Finding the one element that an agent means: by its ref, its words, a point, or the focus.

use super::arguments::TargetText;
use super::outline::OutlineEntry;
use super::refs::Refs;
use crate::browser::dom::OutlineScope;
use crate::browser::{Dom, OrMoved, Page, frames};
use crate::domain::element::query::Query;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Target, Values};
use crate::domain::words::fold;

const MOST_SUGGESTIONS: usize = 10;
/// A name with a higher Jaro-Winkler similarity to the wanted one is worth suggesting.
const SUGGESTED_SIMILARITY: f64 = 0.85;

/// The element at a point of the main frame.
pub async fn at_point(page: &Page, refs: &mut Refs, x: u64, y: u64) -> Outcome<OutlineEntry> {
    let found = refs.scan(page, OutlineScope::At { x, y }).await?;
    match found.into_iter().next() {
        Some(entry) if entry.frame == page.main_frame() => Ok(entry),
        _ => Err(unresolved(format!("nothing is at {x}, {y}"), &[])),
    }
}

/// The element that has the keyboard's focus, in whichever frame.
pub async fn focused(page: &Page, refs: &mut Refs) -> Outcome<OutlineEntry> {
    let found = refs.scan(page, OutlineScope::Focused).await?;
    let first = found.into_iter().next();
    first.ok_or_else(|| unresolved("nothing has the focus".into(), &[]))
}

/// The element that a ref or some words name.
pub async fn find(page: &Page, refs: &mut Refs, target: &TargetText) -> Outcome<OutlineEntry> {
    find_preferring(page, refs, target, &[]).await
}

/// Like [`find`]. Of several elements with those words, those with one of `roles` are meant.
pub async fn find_preferring(
    page: &Page,
    refs: &mut Refs,
    TargetText(text): &TargetText,
    roles: &[&str],
) -> Outcome<OutlineEntry> {
    let text = text.trim();
    match WrittenRef::parse(text) {
        Some(written) => by_ref(page, refs, written).await,
        None => by_words(page, refs, text, roles).await,
    }
}

struct WrittenRef<'a> {
    /// Such as `e14`.
    name: &'a str,
    number: usize,
}

impl<'a> WrittenRef<'a> {
    /// Models write a ref as `e14`, `@e14`, `ref=e14` or `[ref=e14]`.
    fn parse(text: &'a str) -> Option<Self> {
        let name = text
            .trim_matches(['[', ']', '@'])
            .trim_start_matches("ref=");
        let number = name.strip_prefix('e')?.parse().ok()?;
        Some(Self { name, number })
    }
}

async fn by_ref(page: &Page, refs: &mut Refs, written: WrittenRef<'_>) -> Outcome<OutlineEntry> {
    let WrittenRef { name, number } = written;
    let Some(entry) = refs.get(number).cloned() else {
        return Err(unresolved(format!("there is no ref {name}"), &[]));
    };
    if is_in_current_tab(page, &entry).await? {
        return Ok(entry);
    }

    // An element with the same name may belong to another record, so it is only suggested.
    let former = entry.role_and_name();
    let mut namesakes = refs.scan(page, OutlineScope::Controls).await?;
    namesakes.retain(|other| other.role_and_name() == former);

    let message = format!("{name}, which was {former}, is no longer in this tab");
    Err(unresolved(message, &namesakes))
}

async fn is_in_current_tab(page: &Page, entry: &OutlineEntry) -> Outcome<bool> {
    if !frames::of_current_tab(page).contains(&entry.frame) {
        return Ok(false);
    }
    let dom = Dom::new(page, &entry.frame);
    let is_alive = dom
        .is_alive(entry.document, entry.item.node)
        .await
        .or_moved()?;
    Ok(is_alive == Some(true))
}

async fn by_words(
    page: &Page,
    refs: &mut Refs,
    text: &str,
    roles: &[&str],
) -> Outcome<OutlineEntry> {
    let outline = refs.scan(page, OutlineScope::Controls).await?;
    let mut found = matches(page, refs, text, &outline).await?;
    if found.iter().any(|entry| entry.has_role_in(roles)) {
        found.retain(|entry| entry.has_role_in(roles));
    }

    let Some((first, others)) = found.split_first() else {
        let message = format!("nothing on the page is called {text:?}");
        return Err(unresolved(message, &with_similar_name(outline, text)));
    };

    // Links to one address are interchangeable.
    let href = &first.item.href;
    if others
        .iter()
        .all(|other| !href.is_empty() && other.item.href == *href)
    {
        return Ok(first.clone());
    }
    let message = format!("{} elements are called {text:?}", found.len());
    Err(unresolved(message, &found))
}

/// The elements for a target in a routine's syntax, such as `css "…"`. For plain words, the
/// controls with that name or placeholder, or else whatever shows that text.
async fn matches(
    page: &Page,
    refs: &mut Refs,
    text: &str,
    outline: &[OutlineEntry],
) -> Outcome<Vec<OutlineEntry>> {
    let wanted = fold(text);
    if wanted.is_empty() {
        return Ok(Vec::new());
    }

    let target = match Target::parse(text) {
        Ok(target) if !target.names.is_empty() => target,
        _ => {
            let controls = controls_named(outline, &wanted);
            if !controls.is_empty() {
                return Ok(controls);
            }
            Target::named("text", text)
        }
    };
    let query = Query::written(&target, None, &Values::default());
    refs.scan(page, OutlineScope::Matching(&query)).await
}

fn controls_named(outline: &[OutlineEntry], folded_name: &str) -> Vec<OutlineEntry> {
    let is_named = |entry: &&OutlineEntry| {
        fold(&entry.item.name) == folded_name || fold(&entry.item.placeholder) == folded_name
    };
    let controls = outline.iter().filter(|entry| entry.is_control());
    controls.filter(is_named).cloned().collect()
}

fn with_similar_name(mut outline: Vec<OutlineEntry>, text: &str) -> Vec<OutlineEntry> {
    let wanted = fold(text);
    let is_similar = |name: &str| {
        name.contains(&wanted) || strsim::jaro_winkler(name, &wanted) > SUGGESTED_SIMILARITY
    };
    outline.retain(|entry| entry.ref_number.is_some() && is_similar(&fold(&entry.item.name)));
    outline
}

/// The failure for a target that names no element, or several.
fn unresolved(message: String, suggestions: &[OutlineEntry]) -> Box<Failure> {
    let failure = Failure::new(FailureKind::TargetGone, message);
    if suggestions.is_empty() {
        return failure.hint("Take a snapshot, and use a ref from it.");
    }

    let mut hint = String::from("Use one of these refs:");
    for entry in suggestions.iter().take(MOST_SUGGESTIONS) {
        hint += &format!("\n- {}", entry.summary());
    }
    failure.hint(hint)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ref_number(text: &str) -> Option<usize> {
        WrittenRef::parse(text).map(|written| written.number)
    }

    #[test]
    fn a_ref_is_read_however_a_model_wraps_it() {
        for text in ["e14", "@e14", "ref=e14", "[ref=e14]"] {
            assert_eq!(ref_number(text), Some(14), "{text}");
        }
    }

    #[test]
    fn a_word_that_begins_with_e_is_no_ref() {
        assert_eq!(ref_number("email"), None);
    }
}
