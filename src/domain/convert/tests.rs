use serde_json::{Value, json};

use super::outcome::{Converted, is_placeholder};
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
    let is_left_out = is_placeholder(&step);
    step.goal = None;
    if is_left_out {
        return "fail".to_owned();
    }
    let text = write::step(&step, 0);
    let line = text.trim().trim_start_matches("- ").replace("\n  ", "; ");
    let line = line.replace("; first: true", "");
    if step.is_else {
        format!("else {line}")
    } else {
        line
    }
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
            "fill: control \"Secret word\"; with: ${secrets.password}; also: css \"#password\"",
            "press: Control+Enter",
            "double_click: button \"Save\"; frame: '#2#1'",
            "hover: xpath \"//nav\"",
            "close: tab",
            "right_click: css \".item\"; in: css \"x-app\"",
            "expect: css \".row\"; count: 3",
            "fail",
            "fail",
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
            "click: link \"Go\"; dialog: { says: 'Sure?', answer: dismiss }",
            "tab: 1",
            "if: ${n} > \"1\"",
            "click: css \"[id='delete']\"",
            "expect: css \"h1\"; is: '= > 5'",
        ]
    );
}

/// The steps for some commands, after one that opens a page.
fn selenium(commands: &[[&str; 3]]) -> Vec<String> {
    let commands = [["open", "/", ""]].iter().chain(commands);
    let commands: Vec<_> = commands
        .map(|[name, target, value]| json!({ "command": name, "target": target, "value": value }))
        .collect();
    let project =
        json!({ "url": "https://a.example/shop/cart", "tests": [{ "commands": commands }] });
    imported(project).result.split_off(1)
}

#[test]
fn a_check_or_an_action_that_is_left_out_leaves_a_step_that_fails() {
    for command in [
        ["assertEditable", "id=a", ""],
        ["runScript", "save()", ""],
        ["mouseDown", "id=a", ""],
        ["click", "dom=document.forms[0]", ""],
        ["select", "id=a", "label=regexp:L.*"],
        ["sendKeys", "id=a", "${KEY_CTRL}a"],
        ["type", "id=a", "${secrets.bank}"],
        ["run", "no such test", ""],
        ["while", "${n} < 3", ""],
        ["if", "${a} > 1 && ${b}", ""],
    ] {
        assert_eq!(selenium(&[command]), ["fail"], "{command:?}");
    }
}

#[test]
fn a_command_that_neither_checks_nor_acts_leaves_none() {
    let commands = [
        ["echo", "hi", ""],
        ["runScript", "window.scrollTo(0,9)", ""],
        ["//click", "id=a", ""],
    ];

    assert_eq!(selenium(&commands), [""; 0]);
}

#[test]
fn a_command_means_what_it_does_in_selenium() {
    for (command, step) in [
        (
            ["open", "?tab=2", ""],
            "open: https://a.example/shop/cart?tab=2",
        ),
        (
            ["open", "item/${id}", ""],
            "open: https://a.example/shop/item/${id}",
        ),
        (
            ["open", "/in?to=http://b", ""],
            "open: https://a.example/in?to=http://b",
        ),
        (["assertTitle", "Cart", ""], "expect: title; is: Cart"),
        (
            ["waitForElementPresent", "css=p", "30000"],
            "expect: css \"p\"; timeout: 30s",
        ),
        (
            ["select", "css=p", r"label=regexp:\s+Large\s\(XL\)"],
            "select: css \"p\"; with: Large (XL)",
        ),
        (["type", "css=p", r"a\nb"], r#"fill: css "p"; with: "a\nb""#),
    ] {
        assert_eq!(selenium(&[command]), [step]);
    }
}

#[test]
fn an_answer_that_is_named_before_its_dialog_is_the_one_given() {
    let steps = selenium(&[
        ["chooseCancelOnNextConfirmation", "", ""],
        ["click", "css=a", ""],
        ["assertConfirmation", "Sure", ""],
        ["assertAlert", "Kept", ""],
    ]);

    let answers = "[{ says: Sure, answer: dismiss }, { says: Kept, answer: accept }]";
    assert_eq!(steps, [format!("click: css \"a\"; dialog: {answers}")]);
}

#[test]
fn conditions_are_carried_over() {
    let steps = selenium(&[
        ["storeXpathCount", "xpath=//dialog", "count"],
        ["if", "${count} > 0", ""],
        ["store", "open", "state"],
        ["elseIf", "${plan} === 'Pro'", ""],
        ["store", "paid", "state"],
        ["else", "", ""],
        ["store", "free", "state"],
        ["end", "", ""],
        ["assert", "state", "paid"],
    ]);

    assert_eq!(
        steps,
        [
            "if: xpath \"//dialog\"",
            "set: state; to: open",
            "else if: ${plan} = \"Pro\"",
            "set: state; to: paid",
            "else set: state; to: free",
            "fail: state is ${state}, and not paid; when: ${state} != \"paid\"",
        ]
    );
}

#[test]
fn a_password_stays_in_no_part_of_the_routine() {
    let steps = selenium(&[
        ["store", PASSWORD, "unused_password"],
        ["type", "id=wachtwoord", PASSWORD],
        ["type", "id=again", PASSWORD],
        ["assertValue", "id=again", PASSWORD],
    ]);

    assert!(
        steps[1].ends_with("${secrets.password}") && steps[2] == "fail",
        "{steps:?}"
    );
}

#[test]
fn only_a_click_on_an_option_repeats_a_choice() {
    for (locator, count) in [
        ("css=#size > option[value='a b']", 1),
        ("//select[@id='size']/option[. = 'L/XL']", 1),
        ("id=options-save", 2),
        ("css=.option", 2),
        ("css=option-list", 2),
    ] {
        let steps = selenium(&[["select", "id=size", "label=L"], ["click", locator, ""]]);
        assert_eq!(steps.len(), count, "{locator}");
    }
}

#[test]
fn no_variable_or_check_keeps_a_copy_of_a_password() {
    let steps = selenium(&[
        ["store", PASSWORD, "a"],
        ["store", "${a}", "b"],
        ["type", "id=password", "${b}"],
    ]);
    assert!(steps.last().unwrap().contains("secrets.password"));

    let steps = selenium(&[["store", PASSWORD, "a"], ["type", "id=password", PASSWORD]]);
    assert_eq!(steps.len(), 1);

    let field = json!(["#password"]);
    let steps = json!([
        { "type": "change", "selectors": field, "value": PASSWORD },
        { "type": "waitForElement", "selectors": field, "properties": { "value": PASSWORD } },
    ]);
    assert_eq!(imported(json!({ "steps": steps })).result[1], "fail");
}

#[test]
fn the_last_part_of_a_chain_is_the_target() {
    for (selectors, step) in [
        (
            json!([["aria/Tea 2", "aria/[role=\"checkbox\"]"]]),
            "click: checkbox; in: control \"Tea 2\"",
        ),
        (
            json!([["aria/Tea", "aria/[role=\"generic\"]"], ["i.bin"]]),
            "click: css \"i.bin\"; in: control \"Tea\"",
        ),
        (json!([["aria/Tea", "aria/[role=\"generic\"]"]]), "fail"),
    ] {
        let steps = json!([{ "type": "close" }, { "type": "click", "selectors": selectors }]);
        assert_eq!(imported(json!({ "steps": steps })).result[1], step);
    }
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
