//! Chooses a project's test, and gives the routine its goal and the inputs that it lacks.

use serde_json::Value;

use super::reader::{commands, read_test};
use crate::domain::convert::outcome::{Converted, ImportError};
use crate::domain::json::TextFields;
use crate::domain::routine::{Input, Routine, Step, Template};

/// The routine for the test named `wanted`, or else for the only test that no other runs.
pub fn read(
    project: &Value,
    tests: &[Value],
    wanted: Option<&str>,
) -> Result<Converted<Routine>, ImportError> {
    let test = choose_test(tests, wanted)?;
    let mut converted = read_test(test, tests, project.text("url"));

    let name = test.text("name");
    converted.result.goal = (!name.is_empty()).then(|| name.to_owned());
    add_missing_inputs(&mut converted.result);
    Ok(converted)
}

fn choose_test<'a>(tests: &'a [Value], wanted: Option<&str>) -> Result<&'a Value, ImportError> {
    let is_candidate = |test: &&Value| match wanted {
        Some(name) => test.text("name").eq_ignore_ascii_case(name),
        None => !is_run_by_any(test, tests),
    };
    let candidates: Vec<_> = tests.iter().filter(is_candidate).collect();
    if let [only] = candidates[..] {
        return Ok(only);
    }

    let names = tests.iter().map(|test| format!("{:?}", test.text("name")));
    Err(ImportError::WhichTest(names.collect()))
}

fn is_run_by_any(test: &Value, tests: &[Value]) -> bool {
    let mut all_commands = tests.iter().flat_map(commands);
    all_commands.any(|command| command["command"] == "run" && command["target"] == test["name"])
}

/// Makes an input of each variable that nothing in the routine sets, such as one from a script.
fn add_missing_inputs(routine: &mut Routine) {
    let outputs: Vec<_> = routine.steps.iter().flat_map(Step::outputs).collect();
    let templates = routine.steps.iter().flat_map(Step::templates);

    for name in templates.flat_map(Template::variables) {
        let is_input = routine.inputs.iter().any(|input| input.name == name);
        if !is_input && !outputs.contains(&name) {
            routine.inputs.push(Input::new(name, None));
        }
    }
}
