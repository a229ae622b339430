//! Small helpers for text and JSON.

use serde_json::Value;

/// Takes the common indentation and the surrounding blank lines off a block, so that YAML can be
/// indented with the code around it.
pub fn dedent(block: &str) -> String {
    let lines = block.trim_start_matches('\n').trim_end().lines();
    let indentation = lines
        .clone()
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_start().len())
        .min()
        .unwrap_or(0);
    lines
        .map(|line| line.get(indentation..).unwrap_or_default())
        .collect::<Vec<_>>()
        .join("\n")
}

/// Asserts that `whole` has `part` in it.
#[track_caller]
pub fn assert_contains(whole: impl AsRef<str>, part: &str) {
    let whole = whole.as_ref();
    assert!(whole.contains(part), "{part:?} is not in:\n{whole}");
}

/// Asserts that `whole` does not have `part` in it.
#[track_caller]
pub fn assert_lacks(whole: impl AsRef<str>, part: &str) {
    let whole = whole.as_ref();
    assert!(!whole.contains(part), "{part:?} is in:\n{whole}");
}

/// A JSON value that must be a string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// A JSON value that must be an array.
#[track_caller]
pub fn list(value: &Value) -> &[Value] {
    value.as_array().expect("an array")
}
