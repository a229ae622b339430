use serde_json::{Value, json};

use super::outcome::Converted;
use super::{import, to_devtools, to_playwright};
use crate::domain::routine::{Routine, Step, parse, write};

/// The password in the imported files.
const PASSWORD: &str = "hunter2";

/// Imports a file, writes the routine and reads it back. Gives each step on one line.
fn imported(file: Value) -> Converted<Vec<String>> {
    let Converted { result, notes } = import(&file.to_string(), None).unwrap();
    let text = write::routine(&result);
    assert!(!text.contains(PASSWORD), "{text}");

    let steps = parse(&text).unwrap().steps;
    Converted {
        result: steps.into_iter().map(on_one_line).collect(),
        notes,
    }
}

fn on_one_line(mut step: Step) -> String {
    step.goal = None;
    let text = write::step(&step, 0);
    text.trim().trim_start_matches("- ").replace("\n  ", "; ")
}

/// A Recorder file with a step of each type.
fn recorder_file() -> Value {
    let field = json!([["aria/Secret word"], ["#password"]]);
    let save = json!([["aria/Save[role=\"button\"]", "aria/[role=\"generic\"]"]]);
    let popup = "https://a.example/popup";

    json!({
        "title": "t",
        "steps": [
            { "type": "setViewport", "width": 900, "height": 700 },
            { "type": "navigate", "url": "https://a.example/${x}" },
            { "type": "click", "selectors": field },
            { "type": "change", "selectors": field, "value": "hunter" },
            { "type": "keyDown", "key": "2" },
            { "type": "keyUp", "key": "2" },
            { "type": "change", "selectors": field, "value": PASSWORD },
            { "type": "keyDown", "key": "Control" },
            { "type": "keyDown", "key": "Enter" },
            { "type": "keyUp", "key": "Control" },
            { "type": "doubleClick", "selectors": save, "frame": [1, 0] },
            { "type": "hover", "selectors": ["text/Menu", "xpath///nav"], "target": popup },
            { "type": "close", "target": popup },
            { "type": "click", "button": "secondary", "selectors": [["x-app", "pierce/.item"]] },
            { "type": "waitForElement", "selectors": [".row"], "operator": "==", "count": 3 },
            { "type": "scroll" },
            { "type": "waitForExpression" },
            { "type": "emulateNetworkConditions" },
            { "type": "customStep" },
        ],
    })
}

#[test]
fn the_recorders_steps_are_carried_over() {
    assert_eq!(
        imported(recorder_file()).result,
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
}

#[test]
fn a_recorder_step_with_no_equivalent_is_listed() {
    let notes = imported(recorder_file()).notes;

    let left_out = notes.iter().filter(|note| note.contains("left out"));
    assert_eq!(left_out.count(), 4, "{notes:?}");
}

/// A Selenium IDE project with variables, a frame, a dialog, a window and a condition.
fn selenium_project() -> Value {
    let commands = [
        ["store", PASSWORD, "pw"],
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
    .map(|[name, target, value]| json!({ "command": name, "target": target, "value": value }));

    json!({ "url": "https://a.example/", "tests": [{ "name": "t", "commands": commands }] })
}

#[test]
fn a_selenium_tests_commands_are_carried_over() {
    assert_eq!(
        imported(selenium_project()).result,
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
}

#[test]
fn what_a_selenium_import_leaves_to_do_is_listed() {
    let notes = imported(selenium_project()).notes;

    // The three commands of the condition, and the secret to set.
    assert_eq!(notes.len(), 4, "{notes:?}");
}

/// A click whose goal and target look like code, and a loop, which neither export has.
fn routine_to_export() -> Routine {
    let source = r#"retread: 1
steps:
- { goal: "a\nb()", click: 'link "`\""' }
- { for_each: row, steps: [{ click: link }] }
"#;
    parse(source).unwrap()
}

#[test]
fn a_routines_text_never_becomes_code_in_a_playwright_test() {
    let test = to_playwright("t", &routine_to_export()).result;

    assert!(test.contains("// a b()\n"), "{test}");
    assert!(test.contains(r#"named("`\"")"#), "{test}");
}

#[test]
fn a_playwright_test_fails_at_a_step_with_no_equivalent() {
    let Converted { result, notes } = to_playwright("t", &routine_to_export());

    assert!(result.contains("throw new Error"), "{result}");
    assert_eq!(notes.len(), 1);
}

#[test]
fn a_recorder_export_fails_at_a_step_with_no_equivalent() {
    let Converted { result, notes } = to_devtools("t", &routine_to_export());

    assert!(result.contains("step 2 was not exported"), "{result}");
    assert_eq!(notes.len(), 1);
}

#[test]
fn the_login_in_an_imported_address_becomes_http_auth() {
    let address = format!("https://pat:{PASSWORD}@a.example/");
    let converted = imported(json!({ "steps": [{ "type": "navigate", "url": address }] }));

    assert_eq!(converted.result, ["open: https://a.example/"]);
    assert!(converted.notes[0].contains("http_password"));
}
