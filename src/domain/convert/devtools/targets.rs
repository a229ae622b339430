//! Turns the selectors of a Recorder step into a target.
//!
//! A step has several alternatives. Each is one selector, or a chain that leads from an ancestor
//! to the element.

use serde_json::Value;

use crate::domain::routine::Target;

/// Which of a step's selectors to prefer.
#[derive(Clone, Copy)]
pub enum Preference {
    /// The one that reads best, which is a role and a name.
    Readable,
    /// One that matches what the original did and no more, as a count needs.
    Exact,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Aria,
    Css,
    Xpath,
    Text,
}

impl Preference {
    fn best_first(self) -> [Kind; 4] {
        match self {
            Self::Readable => [Kind::Aria, Kind::Css, Kind::Xpath, Kind::Text],
            Self::Exact => [Kind::Css, Kind::Xpath, Kind::Aria, Kind::Text],
        }
    }
}

/// The target of a step, if any of its selectors can be used.
pub fn target(step: &Value, preference: Preference) -> Option<Target> {
    let alternatives = step["selectors"].as_array()?;
    let candidates: Vec<_> = alternatives.iter().filter_map(candidate).collect();

    preference.best_first().into_iter().find_map(|wanted| {
        let (_, target) = candidates.iter().find(|(kind, _)| *kind == wanted)?;
        Some(target.clone())
    })
}

fn candidate(alternative: &Value) -> Option<(Kind, Target)> {
    let chain: Vec<&str> = match alternative {
        Value::Array(chain) => chain.iter().filter_map(Value::as_str).collect(),
        single => vec![single.as_str()?],
    };
    let last = *chain.last()?;

    let (kind, target) = match last.split_once('/') {
        // Of a chain, the last part with a name is the element that the person meant.
        Some(("aria", _)) => (Kind::Aria, chain.into_iter().rev().find_map(named_aria)?),
        Some(("xpath", path)) => (Kind::Xpath, Target::named("xpath", path)),
        Some(("text", words)) => (Kind::Text, Target::named("control", words)),
        Some(("pierce", selector)) => (Kind::Css, css(selector)),
        _ => (Kind::Css, css(last)),
    };
    (!target.names.is_empty()).then_some((kind, target))
}

/// Reads `aria/Save[role="button"]`, unless it has no name.
fn named_aria(selector: &str) -> Option<Target> {
    let selector = selector.strip_prefix("aria/")?;
    let (name, role) = selector.split_once("[role=").unwrap_or((selector, ""));
    let name = name.trim();
    if name.is_empty() {
        return None;
    }

    Some(match Target::parse(role.trim_matches(['"', '\'', ']'])) {
        Ok(known) => Target::named(&known.role, name),
        Err(_) => Target::named("control", name),
    })
}

/// retread's CSS reaches into shadow roots by itself, so only the part after `>>>` is kept.
fn css(selector: &str) -> Target {
    let innermost = selector.rsplit(">>>").next().unwrap_or(selector);
    Target::named("css", innermost.trim())
}
