//! Puts the test's file together: the inputs, the prelude, and each step under its goal.

use serde_json::{Map, Value, json};

use super::expressions::{element, literal, text};
use super::statements::statements;
use crate::domain::convert::blocks::{Block, blocks};
use crate::domain::convert::outcome::Converted;
use crate::domain::routine::{Action, Gesture, Routine, Settings, Step, goal};
use crate::domain::words::excerpt;

/// The functions that the steps call, and the opening of the test, whose title stands as `TITLE`.
const PRELUDE: &str = include_str!("prelude.txt");

/// A routine, with its `use` steps expanded, as the text of a Playwright test.
pub fn export(name: &str, routine: &Routine) -> Converted<String> {
    let mut notes = setup_notes(routine);

    let mut defaults = Map::new();
    for input in &routine.inputs {
        defaults.insert(input.name.clone(), json!(input.default));
    }
    let values = Value::Object(defaults);

    let title = routine.goal.as_deref().unwrap_or(name);
    let prelude = PRELUDE.replace("TITLE", &literal(title));
    let body = indented(&steps_code(&routine.steps, 1, &mut notes));

    let result = format!(
        "import {{ test, expect }} from '@playwright/test';\n\
         \n\
         const values = {values};\n\
         {prelude}\n\
         {body}}});\n"
    );
    Converted { result, notes }
}

/// What has to be set up by hand before the test can run.
fn setup_notes(routine: &Routine) -> Vec<String> {
    let mut notes = Vec::new();

    for input in &routine.inputs {
        let is_date = input.format.is_some();
        if is_date || input.default.is_none() {
            let name = &input.name;
            notes.push(format!(
                "give the input `{name}` its value at the top of the test"
            ));
        }
    }
    if routine.browser != Settings::default() || routine.profile.is_some() {
        notes.push("`browser` and `profile` belong in Playwright's own config".to_owned());
    }
    notes
}

/// The code for `steps`, the first of which has the number `first_number` in its routine.
fn steps_code(steps: &[Step], first_number: usize, notes: &mut Vec<String>) -> String {
    let mut code = String::new();

    for block in blocks(steps, first_number) {
        let step = block.step;
        // An excerpt is one line, so a goal can't break out of its comment.
        let goal = excerpt(&goal::of(step), 200);
        let body = block_code(&block, &goal, notes);
        code += &format!("// {goal}\n");

        let is_conditional = step.optional || step.gesture() == Some(&Gesture::If);
        if is_conditional
            && !block.goes_by_values()
            && let Some(target) = step.target()
        {
            let element = element(step, target);
            code += &format!("if (await appears({element})) {{\n{}}}\n", indented(&body));
        } else {
            code += &body;
        }
    }
    code
}

/// The code for one step and those inside it, without the condition of an `if` or `optional`.
fn block_code(block: &Block<'_>, goal: &str, notes: &mut Vec<String>) -> String {
    let Block {
        number,
        step,
        inner,
    } = *block;

    let is_exportable = !block.goes_by_values();
    match &step.action {
        Action::On(_, Gesture::If) if is_exportable => steps_code(inner, number + 1, notes),
        Action::Use(_, inputs) if is_exportable => {
            let mut code = String::new();
            for (name, value) in inputs {
                code += &format!("values[{}] = {};\n", literal(name), text(value));
            }
            code + &steps_code(inner, number + 1, notes)
        }
        _ => {
            if is_exportable && let Some(lines) = statements(step) {
                return lines.join("\n") + "\n";
            }

            notes.push(format!(
                "step {number} ({}): it has no equal in the export, so the test fails there until \
                 you write one",
                step.verb()
            ));
            format!(
                "throw new Error({});\n",
                literal(&format!("Not exported: {goal}"))
            )
        }
    }
}

fn indented(code: &str) -> String {
    code.lines().map(|line| format!("  {line}\n")).collect()
}
