//! Chooses a project's test, and gives the routine its goal and the inputs that it lacks.

use serde_json::Value;

use super::reader::{commands, read_test};
use crate::domain::convert::outcome::{Converted, ImportError};
use crate::domain::json::TextFields;
use crate::domain::routine::{Input, Routine, Template};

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

/// Makes an input of each variable that nothing has set before its use, such as one from a script.
fn add_missing_inputs(routine: &mut Routine) {
    let mut known: Vec<_> = routine
        .inputs
        .iter()
        .map(|input| input.name.clone())
        .collect();
    for step in &routine.steps {
        for name in step.templates().into_iter().flat_map(Template::variables) {
            if !known.iter().any(|known| known == name) {
                known.push(name.to_owned());
                routine.inputs.push(Input::new(name, None));
            }
        }
        known.extend(step.outputs().into_iter().map(str::to_owned));
    }
}
