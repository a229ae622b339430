//! The routine format.

use serde_json::{Value, json};

use crate::golden;
use crate::harness::*;

/// A routine's lines above its fingerprints, which people read, and the fingerprints as data.
fn lines_and_fingerprints(routine: &str) -> Value {
    let (steps, _) = routine.split_once("fingerprints:").unwrap();
    let parsed: Value = serde_saphyr::from_str(routine).unwrap();
    json!({ "lines": steps.lines().collect::<Vec<_>>(), "fingerprints": parsed["fingerprints"] })
}

fn every_property() -> Workspace {
    let workspace = Workspace::empty();
    workspace.write(JOB, golden::fixture("every-property.yaml"));
    workspace.write_routine("other", "inputs: { customer: }\nsteps: [{ open: / }]");
    workspace
}

#[test]
fn every_verb_and_property_is_accepted() {
    every_property().retread(&["check", "job"]).ok();
}

/// Unknown fields of a fingerprint are ignored, so only writing one back shows that all are known.
#[test]
fn every_field_of_a_fingerprint_outlives_an_accepted_heal() {
    let workspace = every_property();
    crate::cache::store(&workspace, &golden::read_json("cache-renamed.json"));

    workspace.retread(&["accept", "job"]).ok();

    golden::check_text(
        "accepted.yaml",
        &workspace.read(JOB),
        lines_and_fingerprints,
    );
    // The comparison leaves these out, since a recording has them only on a slow machine.
    assert_contains(workspace.read(JOB), "after_ms: 1, late_ms: 2");
    golden::check("cache-accepted.json", &crate::cache::entries(&workspace));
}

#[test]
fn the_json_schema_is_as_released() {
    let schema = Workspace::empty().retread(&["schema"]).ok().json();
    golden::check("routine-schema.json", &schema);
}

#[test]
fn a_recording_is_written_as_released() {
    let site = Site::with(FORM);
    let workspace = Recorder::record(&site, |person| {
        person.click("Customer");
        person.types("Acme");
        person.click("Save");
        person.sees("Saved");
    });

    let written = golden::without_site(&site, &workspace.read(JOB));
    golden::check_text("recording.yaml", &written, lines_and_fingerprints);
}
