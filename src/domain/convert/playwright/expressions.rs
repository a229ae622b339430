//! Templates and targets as JavaScript expressions.

use serde_json::json;

use crate::domain::routine::{Part, Step, Target, Template};

/// Text as a string literal.
pub fn literal(text: &str) -> String {
    json!(text).to_string()
}

/// The expression for a template's text.
pub fn text(template: &Template) -> String {
    concatenation(template, "String")
}

/// The expressions for several templates, with commas between them.
pub fn texts(templates: &[Template]) -> String {
    templates.iter().map(text).collect::<Vec<_>>().join(", ")
}

/// The expression for an address, whose variables are percent-encoded.
pub fn address(template: &Template) -> String {
    concatenation(template, "encodeURIComponent")
}

/// Joins a template's parts, passing its variables through the function `convert`.
fn concatenation(template: &Template, convert: &str) -> String {
    let mut terms = Vec::new();
    for part in template.parts() {
        // A variable at the start may be a whole address, which must not be encoded.
        let convert = if terms.is_empty() { "String" } else { convert };
        terms.push(match part {
            Part::Text(text) => literal(text),
            // A step with a filter is not exported.
            Part::Variable(name) | Part::Filtered(name, _) => {
                format!("{convert}(values[{}])", literal(name))
            }
            Part::Secret(name) => format!("secret({})", literal(&name.to_uppercase())),
        });
    }

    if terms.is_empty() {
        return "''".to_owned();
    }
    terms.join(" + ")
}

/// The locator of a step's target, inside its frame and its `in`.
pub fn element(step: &Step, target: &Target) -> String {
    let frame = match &step.frame {
        Some(frame) => format!("frameOf(page, {})", literal(frame)),
        None => "page".to_owned(),
    };
    if let Some(within) = &step.within {
        return locator(&locator(&frame, within), target);
    }

    // Playwright refuses a locator with several matches, so the recorded CSS picks among
    // look-alikes. With a variable in its name, the target need not be the recorded element.
    let found = locator(&frame, target);
    let has_variables = target.variables().next().is_some();
    match step.fingerprint() {
        Some(recorded) if !recorded.twins.is_empty() && !has_variables => {
            format!(
                "{found}.and({frame}.locator({}))",
                literal(&recorded.selector)
            )
        }
        _ => found,
    }
}

/// The locator of a target inside `scope`, which is a page, a frame or another locator.
pub fn locator(scope: &str, target: &Target) -> String {
    let matches = all_matches(scope, target);
    match target.nth {
        // Playwright counts from 0, and takes -1 for the last as a routine does.
        Some(nth) if nth > 0 => format!("{matches}.nth({})", nth - 1),
        Some(nth) => format!("{matches}.nth({nth})"),
        None => matches,
    }
}

fn all_matches(scope: &str, target: &Target) -> String {
    let name = target.names.first().map(text);

    match (target.role.as_str(), name) {
        ("css", Some(css)) => format!("{scope}.locator({css})"),
        ("xpath", Some(path)) => format!("{scope}.locator('xpath=' + {path})"),
        ("text", Some(name)) => format!("{scope}.getByText(named({name}))"),
        ("control", Some(name)) => format!(
            "{scope}.getByLabel(named({name}))\
             .or({scope}.getByPlaceholder(named({name})))\
             .or({scope}.locator('a, button, [role]').filter({{ hasText: named({name}) }}))"
        ),
        ("section", Some(name)) => {
            format!("{scope}.getByRole('heading', {{ name: named({name}) }}).locator('..')")
        }
        ("row", None) => format!("{scope}.locator('tr:has(td)')"),
        ("row", Some(_)) => format!("rowWith({scope}, [{}])", texts(&target.names)),
        ("canvas", _) => format!("{scope}.locator('canvas')"),
        // Playwright gives a password field no role, so that is found by its label.
        ("textbox", Some(name)) => format!(
            "{scope}.getByRole('textbox', {{ name: named({name}) }})\
             .or({scope}.getByLabel(named({name})))"
        ),
        (role, Some(name)) => {
            format!(
                "{scope}.getByRole({}, {{ name: named({name}) }})",
                literal(role)
            )
        }
        (role, None) => format!("{scope}.getByRole({})", literal(role)),
    }
}
