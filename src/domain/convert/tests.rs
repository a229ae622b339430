use serde_json::json;

use super::*;
use crate::domain::routine::{parse, write};

/// The routine's steps, one on a line and without goals, and the notes.
fn imported(file: Value) -> (Vec<String>, Vec<String>) {
    let Converted { result, notes } = import(&file.to_string(), None).unwrap();
    let text = write::routine(&result);
    assert!(!text.contains("hunter2"), "{text}");
    let line = |step: &Step| {
        write::step(
            &Step {
                goal: None,
                ..step.clone()
            },
            0,
        )
        .trim()[2..]
            .replace("\n  ", "; ")
    };
    (
        parse(&text).unwrap().steps.iter().map(line).collect(),
        notes,
    )
}

#[test]
fn each_of_the_recorders_step_types_is_carried_over_or_listed() {
    let key = |kind: &str, key: &str| json!({ "type": kind, "key": key });
    let field = json!([["aria/Secret word"], ["#password"]]);
    let (steps, notes) = imported(json!({ "title": "t", "steps": [
        { "type": "setViewport", "width": 900, "height": 700 }, { "type": "navigate", "url": "https://a.example/${x}" },
        { "type": "click", "selectors": field }, { "type": "change", "selectors": field, "value": "hunter" }, key("keyDown", "2"), key("keyUp", "2"),
        { "type": "change", "selectors": field, "value": "hunter2" }, key("keyDown", "Control"), key("keyDown", "Enter"), key("keyUp", "Control"),
        { "type": "doubleClick", "selectors": [["aria/Save[role=\"button\"]", "aria/[role=\"generic\"]"]], "frame": [1, 0] },
        { "type": "hover", "selectors": ["text/Menu", "xpath///nav"], "target": "https://a.example/popup" }, { "type": "close", "target": "https://a.example/popup" },
        { "type": "click", "button": "secondary", "selectors": [["x-app", "pierce/.item"]] },
        { "type": "waitForElement", "selectors": [".row"], "operator": "==", "count": 3 },
        { "type": "scroll" }, { "type": "waitForExpression" }, { "type": "emulateNetworkConditions" }, { "type": "customStep" },
    ] }));
    assert_eq!(
        steps,
        [
            "open: https://a.example/$${x}",
            "fill: control \"Secret word\"; with: ${secrets.password}",
            "press: Control+Enter",
            "double_click: button \"Save\"; frame: '#2#1'",
            "hover: xpath \"//nav\"",
            "close: tab",
            "right_click: css \".item\"",
            "expect: css \".row\"; count: 3",
        ]
    );
    assert_eq!(
        notes
            .iter()
            .filter(|note| note.contains("left out"))
            .count(),
        4,
        "{notes:?}"
    );
}

#[test]
fn a_selenium_test_keeps_its_variables_frames_windows_and_dialogs() {
    let commands: Vec<_> = [
        ["store", "hunter2", "pw"],
        ["store", "Acme", "who"],
        ["open", "/a", ""],
        ["type", "id=p", "${pw}"],
        ["storeWindowHandle", "root", ""],
        ["selectFrame", "index=0", ""],
        ["sendKeys", "name=q", "${who}${KEY_ENTER}"],
        ["selectFrame", "relative=top", ""],
        ["click", "linkText=Go", ""],
        ["assertConfirmation", "Sure?", ""],
        ["webdriverChooseCancelOnVisibleConfirmation", "", ""],
        ["selectWindow", "handle=${root}", ""],
        ["if", "${n} > 1", ""],
        ["click", "id=delete", ""],
        ["end", "", ""],
        ["assertText", "css=h1", "> 5"],
    ]
    .map(|[command, target, value]| json!({ "command": command, "target": target, "value": value }))
    .into();
    let (steps, notes) = imported(
        json!({ "url": "https://a.example/", "tests": [{ "name": "t", "commands": commands }] }),
    );
    assert_eq!(
        steps,
        [
            "open: https://a.example/a",
            "fill: css \"[id='p']\"; with: ${secrets.password}",
            "type: css \"[name='q']\"; frame: '#1'; with: ${who}",
            "press: Enter; on: css \"[name='q']\"; frame: '#1'",
            "click: link \"Go\"; dialog: dismiss",
            "tab: 1",
            "expect: css \"h1\"; is: '= > 5'",
        ]
    );
    assert_eq!(notes.len(), 4, "{notes:?}");
}

#[test]
fn an_export_fails_where_a_step_has_no_equal_and_keeps_text_as_text() {
    let routine = parse("retread: 1\nsteps:\n- { goal: \"a\\nb()\", click: 'link \"`\\\"\"' }\n- { for_each: row, steps: [{ click: link }] }").unwrap();
    let (test, json) = (playwright("t", &routine), recorder("t", &routine));
    assert!(
        test.result.contains("// a b()\n")
            && test.result.contains(r#"named("`\"")"#)
            && test.result.contains("throw new Error"),
        "{}",
        test.result
    );
    assert!(
        json.result.contains("step 2 was not exported")
            && json.notes.len() == 1
            && test.notes.len() == 1
    );
}
