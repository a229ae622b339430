use serde_json::{Value, json};

use super::*;
use crate::domain::element::ListenerScope;
use crate::domain::routine::{parse, write};

/// A person's pace, which is slow enough for each effect to be told from the next.
const BETWEEN_EVENTS_MS: usize = 900;

fn target(node: u32, role: &str, label: &str) -> Value {
    let tag = if role == "button" { "button" } else { "input" };
    json!({ "element": { "node": node, "role": role, "label": label, "tag": tag } })
}

fn name_field() -> Value {
    target(1, "textbox", "Name")
}

fn button(label: &str) -> Value {
    target(2, "button", label)
}

fn checkbox() -> Value {
    target(3, "checkbox", "News")
}

fn input(message: Value) -> EventKind {
    let input = serde_json::from_value(message).unwrap();
    EventKind::Input(Box::new(input), None, ListenerScope::None)
}

fn press(target: Value) -> EventKind {
    input(json!({
        "kind": "press", "target": target, "button": 0, "modifiers": [], "at": [1, 1],
        "editor": false,
    }))
}

fn type_name(text: &str) -> EventKind {
    input(json!({
        "kind": "value", "target": name_field(), "value": text, "masked": false, "first": false,
    }))
}

fn type_secret(purpose: &str) -> EventKind {
    input(json!({
        "kind": "secret", "target": target(4, "textbox", "PIN"), "purpose": purpose,
        "value": "Tr0ub4dor&3", "boxed": false,
    }))
}

fn check() -> EventKind {
    input(json!({ "kind": "checked", "target": checkbox(), "checked": true }))
}

fn pick_name_field(tool: &str) -> EventKind {
    input(json!({ "kind": "picked", "tool": tool, "target": name_field() }))
}

/// The routine for these events, after an address was opened.
fn routine_of(events: impl IntoIterator<Item = EventKind>) -> Routine {
    let mut transcript = Transcript::continuing(Routine::default(), 1, "about:blank");
    let opened = EventKind::Opened("https://a.example/".into());
    let times = (0..).step_by(BETWEEN_EVENTS_MS);

    for (kind, at_ms) in std::iter::once(opened).chain(events).zip(times) {
        transcript.push(Event {
            at_ms,
            tab: 1,
            kind,
        });
    }
    transcript.routine()
}

fn verbs(routine: &Routine) -> Vec<&str> {
    routine.steps.iter().map(Step::verb).collect()
}

fn sign_in_marks(routine: &Routine) -> Vec<bool> {
    routine.steps.iter().map(|step| step.sign_in).collect()
}

#[test]
fn focusing_and_typing_are_one_fill() {
    let routine = routine_of([press(name_field()), type_name("A"), type_name("Ab")]);

    assert_eq!(verbs(&routine), ["open", "fill"]);
    assert_eq!(routine.steps[1].entries()[0].as_text(), Some("Ab"));
}

#[test]
fn a_write_marks_only_the_click_that_sent_it() {
    let routine = routine_of([
        type_name("Ab"),
        press(button("Save")),
        EventKind::Request("POST /save".into()),
    ]);

    let changes: Vec<_> = routine.steps.iter().map(|step| step.changes).collect();
    assert_eq!(verbs(&routine), ["open", "fill", "click"]);
    assert_eq!(changes, [None, None, Some(true)]);
}

#[test]
fn polling_is_no_effect() {
    let routine = routine_of([
        press(button("Show")),
        EventKind::Request("POST /poll".into()),
        EventKind::Polling("POST /poll".into()),
    ]);

    assert!(!routine.steps[1].is_changing());
}

#[test]
fn a_click_on_a_checkbox_becomes_its_state() {
    let routine = routine_of([press(checkbox()), check()]);

    assert_eq!(verbs(&routine), ["open", "check"]);
}

#[test]
fn undo_passes_over_a_click_that_only_moved_the_focus() {
    let routine = routine_of([press(button("Save")), press(name_field()), EventKind::Undo]);

    assert_eq!(verbs(&routine), ["open"]);
}

#[test]
fn a_form_with_a_password_is_a_sign_in() {
    let routine = routine_of([type_name("ann"), type_secret(""), press(button("Continue"))]);

    assert_eq!(sign_in_marks(&routine), [false, true, true, true]);
}

fn type_in(label: &str) -> EventKind {
    input(json!({
        "kind": "value", "target": target(5, "textbox", label), "value": "100", "masked": false,
        "first": false,
    }))
}

#[test]
fn a_password_that_confirms_other_values_is_no_sign_in() {
    for submit in ["Confirm", "Continue", "Authorize", "Sign in and send"] {
        let routine = routine_of([type_in("Amount"), type_secret(""), press(button(submit))]);

        assert_eq!(sign_in_marks(&routine), [false; 4], "{submit}");
    }
}

#[test]
fn a_page_before_a_password_is_a_sign_in_only_if_it_asks_for_the_user() {
    for (label, signs_in) in [("Email", true), ("Amount", false)] {
        let next = || press(button("Continue"));
        let routine = routine_of([type_in(label), next(), type_secret(""), next()]);

        assert_eq!(sign_in_marks(&routine)[1..], [signs_in; 4], "{label}");
    }
}

#[test]
fn a_form_that_sets_a_password_is_no_sign_in() {
    let routine = routine_of([
        type_name("ann"),
        type_secret("new-password"),
        press(button("Continue")),
    ]);

    assert_eq!(sign_in_marks(&routine), [false; 4]);
}

#[test]
fn any_events_give_a_routine_that_reads_back() {
    let events = [
        press(name_field()),
        press(button("Save: #1")),
        press(checkbox()),
        type_name("${x}"),
        type_name(""),
        input(json!({ "kind": "double" })),
        check(),
        input(json!({ "kind": "key", "target": name_field(), "key": "Tab", "listing": false })),
        type_secret(""),
        pick_name_field("read"),
        pick_name_field("input"),
        EventKind::Arrived {
            address: "https://a.example/next".into(),
            loads: true,
        },
        EventKind::Download { is_pdf: true },
        EventKind::Undo,
        EventKind::Rows(Rows::Every),
    ];
    let mut random = fastrand::Rng::with_seed(5);

    for _ in 0..500 {
        let length = random.usize(..14);
        let chosen = (0..length).map(|_| random.choice(&events).unwrap().clone());
        let text = write::routine(&routine_of(chosen));

        let read_back = parse(&text).unwrap_or_else(|problems| panic!("{problems:?}\n{text}"));

        assert_eq!(write::routine(&read_back), text);
    }
}

#[test]
fn the_login_in_an_entered_address_becomes_http_auth() {
    let mut transcript = Transcript::continuing(Routine::default(), 1, "about:blank");
    transcript.push(Event {
        at_ms: 0,
        tab: 1,
        kind: EventKind::Opened("https://pat:hunter2@a.example/".into()),
    });

    assert!(!write::routine(&transcript.routine()).contains("hunter2"));
    let username = transcript.http_auth().unwrap().username;
    assert_eq!(username.as_text(), Some("pat"));
}

#[test]
fn a_secret_that_is_typed_again_in_an_ordinary_field_stays_one() {
    let routine = routine_of([type_secret(""), type_name("Tr0ub4dor&3")]);

    assert_eq!(routine.steps[2].secrets(), ["name"]);
}
