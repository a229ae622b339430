//! The tools for saved routines: `list_routines` and `run_routine`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};

use super::options::ToolOptions;
use crate::agent::tools::ToolReply;
use crate::agent::tools::arguments::RunRoutineArguments;
use crate::app::run::Run;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Input, Step};
use crate::domain::words;
use crate::engine::Progress;
use crate::store::expand::Expanded;
use crate::store::workspace::{Workspace, name_of};

pub fn list(workspace: &Workspace) -> ToolReply {
    let paths = workspace.routines().into_iter();
    let routines: Value = paths.map(|path| describe(workspace, path)).collect();
    routines.to_string().into()
}

fn describe(workspace: &Workspace, path: PathBuf) -> Value {
    let name = name_of(&path);
    let expanded = workspace
        .load_file(path)
        .and_then(|file| Expanded::of(workspace, &file));
    let routine = match expanded {
        Ok(expanded) => expanded.routine,
        Err(failure) => return json!({ "name": name, "error": failure.message }),
    };

    let inputs: Vec<_> = routine.inputs.iter().map(describe_input).collect();
    let outputs: Vec<_> = routine.steps.iter().flat_map(Step::outputs).collect();
    json!({
        "name": name,
        "goal": routine.goal,
        "inputs": inputs,
        "outputs": outputs,
        "changes_data": routine.steps.iter().any(Step::is_changing),
    })
}

fn describe_input(input: &Input) -> Value {
    json!({ "name": input.name, "default": input.default, "description": input.description })
}

/// Runs a routine apart from the agent's page, within the agent's bounds.
pub async fn run(
    workspace: &Workspace,
    options: &ToolOptions,
    arguments: &RunRoutineArguments,
    observer: Option<Arc<dyn Progress>>,
    cancelled: impl Future<Output = ()>,
) -> Outcome<ToolReply> {
    // The name is never used as a path, so an agent can run nothing outside `routines/`.
    let mut paths = workspace.routines().into_iter();
    let Some(path) = paths.find(|path| name_of(path) == arguments.name) else {
        return Err(Failure::usage("there is no such routine").hint("list_routines names them."));
    };
    let file = workspace.load_file(path)?;

    let mut run = Run::new(&file.path).workspace(&workspace.0);
    for (name, value) in &arguments.inputs {
        run = run.input(name, words::plain(value));
    }
    if let Some(profile) = &options.profile {
        run = run.profile(profile);
    }
    run.options.arguments.base_url = options.bounds.base_url.clone();
    run.options.source = options.source();
    run.options.file = Some(file.into());
    run.options.bounds = Some(options.bounds.clone());
    run.options.observers.extend(observer);

    let report = run.execute_until(cancelled).await.report;
    let summary = json!({
        "status": report.status,
        "outputs": report.outputs,
        "downloads": report.downloads,
        "healed": report.healed,
        "changed_data": report.changed_data,
        "error": report.error,
    });
    Ok(ToolReply {
        text: summary.to_string(),
        image: None,
        is_error: !report.passed(),
    })
}
