//! Comparison with the files in `golden/`.
//!
//! Something lost or changed always fails, and the fix belongs in the program. Something added
//! fails until it is frozen too: run the tests with `FREEZE=1`, and commit the file. That also
//! writes a file that is missing, and never writes over a loss or a change. `TEST_BINARY=PATH`
//! runs the tests against another binary, such as the release itself.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::harness::{JOB, Site, Workspace};

/// Stands for a site's host and port in the files.
const HOST: &str = "site.test:80";

/// Fields whose numbers depend on the machine's speed or fonts.
const MEASURED: [&str; 4] = ["ms", "round_trips", "rect", "confidence"];
/// The fields that hold a digest of the site's address, and so of its port.
const DIGESTS_OF_ADDRESS: [&str; 2] = ["/writes/route", "/wordings/0"];
/// Fields that are written only when the machine was slow enough.
const OCCASIONAL: [&str; 2] = ["after_ms", "late_ms"];

/// Text that differs in each run: a run's id, and a reading of the clock.
static UNREPEATABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\d{8}-\d{6}-\d{3}-[0-9a-f]{8}|\d{4}-\d\d-\d\dT[\d:]{8}\.\d+Z").unwrap()
});

fn path(folder: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/released")
        .join(folder)
        .join(name)
}

/// A file of `fixtures/`.
pub fn fixture(name: &str) -> String {
    fs::read_to_string(path("fixtures", name)).unwrap()
}

/// A file of `golden/`.
#[track_caller]
pub fn read(name: &str) -> String {
    fs::read_to_string(path("golden", name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// A JSON file of `golden/`.
#[track_caller]
pub fn read_json(name: &str) -> Value {
    parse(&read(name))
}

/// Text that must be JSON.
#[track_caller]
pub fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{error}: {json}"))
}

/// Text from a file, made to point at this site.
pub fn for_site(site: &Site, stored: &str) -> String {
    stored.replace(HOST, host(site))
}

/// Text from the program, with this site's host and port taken out.
pub fn without_site(site: &Site, written: &str) -> String {
    written.replace(host(site), HOST)
}

fn host(site: &Site) -> &str {
    site.address.trim_start_matches("http://")
}

/// A workspace whose `job` is the release's recording of the order form, for this site.
pub fn recorded_workspace(site: &Site) -> Workspace {
    let workspace = Workspace::empty();
    workspace.write(JOB, for_site(site, &read("recording.yaml")));
    workspace
}

/// Compares a value with a JSON file.
#[track_caller]
pub fn check(name: &str, actual: &Value) {
    check_text(name, &format!("{actual:#}\n"), parse);
}

/// The same, for JSON that may have the site's address in it.
#[track_caller]
pub fn check_for_site(name: &str, site: &Site, actual: &str) {
    check(name, &parse(&without_site(site, actual)));
}

/// Compares text with a file, by the meaning that `interpret` finds in each.
#[track_caller]
pub fn check_text(name: &str, actual: &str, interpret: fn(&str) -> Value) {
    let file = path("golden", name);
    let is_freezing = std::env::var_os("FREEZE").is_some();
    if is_freezing && !file.exists() {
        fs::write(file, actual).unwrap();
        return;
    }

    let mut differences = Differences::default();
    differences.compare("", &interpret(&read(name)), &interpret(actual));
    assert!(
        differences.broken.is_empty(),
        "{name}: users rely on what was released, so put this back:\n{}",
        differences.broken.join("\n")
    );

    if differences.added.is_empty() {
        return;
    }
    assert!(
        is_freezing,
        "{name}: if these additions are meant, run this with FREEZE=1 and commit the file:\n{}",
        differences.added.join("\n")
    );
    fs::write(file, actual).unwrap();
}

#[derive(Default)]
struct Differences {
    broken: Vec<String>,
    added: Vec<String>,
}

impl Differences {
    fn compare(&mut self, place: &str, released: &Value, actual: &Value) {
        match (released, actual) {
            (Value::Object(released), Value::Object(actual)) => {
                let is_compared = |field: &&String| !OCCASIONAL.contains(&field.as_str());
                for field in released.keys().filter(is_compared) {
                    let place = format!("{place}/{field}");
                    match actual.get(field) {
                        Some(value) => self.compare(&place, &released[field], value),
                        None => self.broken.push(format!("{place} is gone")),
                    }
                }
                for field in actual.keys().filter(is_compared) {
                    if !released.contains_key(field) {
                        self.added.push(format!("{place}/{field}"));
                    }
                }
            }
            (Value::Array(released), Value::Array(actual)) => {
                self.compare_lists(place, released, actual);
            }
            _ => {
                if !is_same_scalar(place, released, actual) {
                    self.broken
                        .push(format!("{place} was {released}, and is {actual}"));
                }
            }
        }
    }

    fn compare_lists(&mut self, place: &str, released: &[Value], actual: &[Value]) {
        for (index, item) in released.iter().enumerate() {
            let place = format!("{place}/{index}");
            match actual.get(index) {
                Some(value) => self.compare(&place, item, value),
                None => self.broken.push(format!("{place} is gone: {item}")),
            }
        }
        for (index, item) in actual.iter().enumerate().skip(released.len()) {
            self.added.push(format!("{place}/{index}: {item}"));
        }
    }
}

fn is_same_scalar(place: &str, released: &Value, actual: &Value) -> bool {
    let is_measured = place.split('/').any(|field| MEASURED.contains(&field));
    let is_digest = DIGESTS_OF_ADDRESS.iter().any(|end| place.ends_with(end));
    match (released, actual) {
        (Value::Number(_), Value::Number(_)) if is_measured => true,
        (Value::String(_), Value::String(_)) if is_digest => true,
        (Value::String(released), Value::String(actual)) => {
            UNREPEATABLE.replace_all(released, "*") == UNREPEATABLE.replace_all(actual, "*")
        }
        _ => released == actual,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(released: Value, actual: Value) -> Differences {
        let mut differences = Differences::default();
        differences.compare("", &released, &actual);
        differences
    }

    #[test]
    fn a_renamed_field_is_broken() {
        let found = differences(json!([{ "old": 1 }]), json!([{ "new": 1 }]));
        assert_eq!(found.broken, ["/0/old is gone"]);
    }

    #[test]
    fn a_changed_value_is_broken() {
        let found = differences(json!({ "step": 1 }), json!({ "step": 2 }));
        assert_eq!(found.broken, ["/step was 1, and is 2"]);
    }

    #[test]
    fn a_new_field_is_only_an_addition() {
        let found = differences(json!({ "ms": 1 }), json!({ "ms": 2, "new": 1 }));
        assert!(found.broken.is_empty());
        assert_eq!(found.added, ["/new"]);
    }
}
