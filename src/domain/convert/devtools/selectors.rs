//! Turns a target into the `selectors` of a Recorder step.
//!
//! That is a list of alternatives, each of which is a chain. The chains here have one selector.

use serde_json::{Value, json};

use crate::domain::routine::{Step, Target, Values};

/// The selectors for a step's target, if the Recorder can find it safely.
pub fn of_step(step: &Step, values: &Values) -> Option<Value> {
    let target = step.target()?;
    let own = own_selector(target, values)?;

    let row = step.within.as_ref().filter(|within| within.role == "row");
    if let Some(row) = row {
        let is_expressible = row.nth.is_none() && !target.is_selector();
        return is_expressible.then(|| json!([[control_in_row(row, target, values)]]));
    }

    // With a variable in its name, the target need not be the element that was recorded.
    let has_variables = target.variables().next().is_some();
    let recorded = if has_variables {
        None
    } else {
        step.fingerprint()
    };

    match (recorded, &step.within) {
        // The Recorder takes the first match, so among look-alikes only the recorded CSS is safe.
        (Some(recorded), _) if !recorded.twins.is_empty() => Some(json!([[recorded.selector]])),
        (_, Some(_)) => None,
        (Some(recorded), None) => Some(json!([[own], [recorded.selector]])),
        (None, None) => Some(json!([[own]])),
    }
}

/// The selectors for the target of `then.see`.
pub fn of_awaited(target: &Target, values: &Values) -> Option<Value> {
    let mut target = target.clone();

    // A status or an alert has no accessible name, and is known by its text.
    if matches!(target.role.as_str(), "status" | "alert") && !target.names.is_empty() {
        target.role = "text".to_owned();
    }
    Some(json!([[own_selector(&target, values)?]]))
}

/// The selector that says what the target says. The Recorder has none for a position, or
/// for a column.
fn own_selector(target: &Target, values: &Values) -> Option<String> {
    if target.nth.is_some() || target.role == "column" {
        return None;
    }

    let name = target.names.first().map(|name| name.render(values));
    Some(match (target.role.as_str(), name) {
        ("css", Some(css)) => format!("pierce/{css}"),
        ("xpath", Some(path)) => format!("xpath/{path}"),
        ("text", Some(name)) => format!("text/{name}"),
        ("control", Some(name)) => format!("aria/{name}"),
        (role, name) => format!("aria/{}[role=\"{role}\"]", name.unwrap_or_default()),
    })
}

/// An XPath selector for a control in the row or item that has all of `row`'s cells.
fn control_in_row(row: &Target, control: &Target, values: &Values) -> String {
    let mut path = "//*[self::tr or self::li or self::article]".to_owned();
    for cell in &row.names {
        let text = xpath_literal(&cell.render(values));
        path += &format!("[.//*[normalize-space()={text}]]");
    }

    path += "//*[self::a or self::button or self::input or self::select]";
    if let Some(name) = control.names.first() {
        let name = xpath_literal(&name.render(values));
        path += &format!(
            "[normalize-space()={name} or @aria-label={name} or @value={name} or @title={name}]"
        );
    }

    format!("xpath/{path}")
}

/// Text as an XPath expression. XPath has no escapes, so text with `"` is joined from pieces.
fn xpath_literal(text: &str) -> String {
    if text.contains('"') {
        let pieces = text.replace('"', r#"", '"', ""#);
        format!(r#"concat("{pieces}", '')"#)
    } else {
        format!(r#""{text}""#)
    }
}
