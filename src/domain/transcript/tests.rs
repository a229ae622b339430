use serde_json::{Value, json};

use super::*;
use crate::domain::routine::{parse, write};

fn target(node: u32, role: &str, label: &str) -> Value {
    let tag = if role == "button" { "button" } else { "input" };
    json!({ "element": { "node": node, "role": role, "label": label, "tag": tag } })
}

fn input(message: Value) -> EventKind {
    EventKind::Input(
        Box::new(serde_json::from_value(message).unwrap()),
        None,
        ListenerScope::None,
    )
}

fn press(target: Value) -> EventKind {
    input(
        json!({ "kind": "press", "target": target, "button": 0, "modifiers": [], "at": [1, 1], "editor": false }),
    )
}

fn value(text: &str) -> EventKind {
    input(
        json!({ "kind": "value", "target": target(1, "textbox", "Name"), "value": text, "masked": false, "first": false }),
    )
}

fn fold(happenings: impl IntoIterator<Item = EventKind>) -> Routine {
    let mut transcript = Transcript::continuing(Routine::default(), 1, "about:blank");
    let all = std::iter::once(EventKind::Opened("https://a.example/".into())).chain(happenings);
    for (what, at_ms) in all.zip((0..).step_by(900)) {
        transcript.push(Event {
            at_ms,
            tab: 1,
            what,
        });
    }
    transcript.routine()
}

#[test]
fn focusing_and_typing_are_one_fill_and_a_write_marks_its_click() {
    let typing = [press(target(1, "textbox", "Name")), value("A"), value("Ab")];
    let routine = fold(typing.into_iter().chain([
        press(target(2, "button", "Save")),
        EventKind::Request("POST /save".into()),
    ]));
    let steps: Vec<_> = routine
        .steps
        .iter()
        .map(|step| (step.verb(), step.changes))
        .collect();
    assert_eq!(
        steps,
        [("open", None), ("fill", None), ("click", Some(true))]
    );
    assert_eq!(routine.steps[1].entries()[0].as_text(), Some("Ab"));
}

#[test]
fn polling_is_no_effect() {
    let routine = fold([
        press(target(2, "button", "Show")),
        EventKind::Request("POST /poll".into()),
        EventKind::Polling("POST /poll".into()),
    ]);
    assert!(!routine.steps[1].is_changing());
}

#[test]
fn any_events_give_a_routine_that_reads_back() {
    let happenings = [
        press(target(1, "textbox", "Name")),
        press(target(2, "button", "Save: #1")),
        press(target(3, "checkbox", "News")),
        value("${x}"),
        value(""),
        input(json!({ "kind": "double" })),
        input(
            json!({ "kind": "checked", "target": target(3, "checkbox", "News"), "checked": true }),
        ),
        input(
            json!({ "kind": "key", "target": target(1, "textbox", "Name"), "key": "Tab", "listing": false }),
        ),
        input(
            json!({ "kind": "secret", "target": target(4, "textbox", "PIN"), "purpose": "", "empty": false, "boxed": false }),
        ),
        input(json!({ "kind": "picked", "tool": "read", "target": target(1, "textbox", "Name") })),
        input(json!({ "kind": "picked", "tool": "input", "target": target(1, "textbox", "Name") })),
        EventKind::Arrived {
            address: "https://a.example/next".into(),
            loads: true,
        },
        EventKind::Download,
        EventKind::Undo,
        EventKind::Rows(Rows::Every),
    ];
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let text = write::routine(&fold(
            (0..random.usize(..14)).map(|_| random.choice(&happenings).unwrap().clone()),
        ));
        assert_eq!(
            write::routine(&parse(&text).unwrap_or_else(|problems| panic!("{problems:?}\n{text}"))),
            text
        );
    }
}
