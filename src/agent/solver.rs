//! The built-in agent as the solver of a routine's `do` steps.

use futures_util::future::BoxFuture;

use super::task;
use super::tools::{Bounds, ToolRunner};
use crate::browser::Page;
use crate::domain::routine::Routine;
use crate::engine::{Task, TaskAttempt, TaskSolver};
use crate::model::Model;
use crate::store::config::Config;
use crate::store::workspace::Workspace;

pub struct AgentSolver;

impl TaskSolver for AgentSolver {
    fn solve<'a>(
        &'a self,
        page: &'a Page,
        model: &'a mut Model,
        task: Task<'a>,
    ) -> BoxFuture<'a, TaskAttempt> {
        Box::pin(solve(page, model, task))
    }
}

async fn solve(page: &Page, model: &mut Model, task: Task<'_>) -> TaskAttempt {
    let bounds = Bounds {
        origins: task.origins,
        ..Bounds::default()
    };
    let workspace = Workspace(task.workspace.to_owned());
    let mut runner = ToolRunner::new(
        page,
        bounds,
        workspace,
        Config::default(),
        Routine::default(),
        task.inputs,
    );
    runner.allow_only_secrets(task.secrets);
    runner.keep_downloads_in(task.downloads.to_owned());
    *runner.redactor_mut() = task.redactor.clone();

    // The agent's limits end with its task.
    let outer_limits = page.limits();
    runner.enforce_bounds(page);
    let mut notes = Vec::new();
    let mut note = |line: &str| notes.push(line.to_owned());
    let result = task::run(&mut runner, page, model, &task.goal, &mut note).await;
    page.set_limits(outer_limits);

    TaskAttempt {
        result: result.map(|_answer| ()),
        steps: runner.routine(page).await,
        downloads: runner.take_downloads(),
        notes,
    }
}
