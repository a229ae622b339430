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
    let mut tools = ToolRunner::new(
        page,
        bounds,
        workspace,
        Config::default(),
        Routine::default(),
        task.inputs,
    );
    tools.secrets = Some(task.secrets);
    tools.redactor = task.redactor.clone();
    tools.downloads = task.downloads.to_owned();

    // The agent's limits end with its task.
    let outer_limits = page.limits();
    tools.take_hold(page).await;
    let mut notes = Vec::new();
    let mut note = |line: &str| notes.push(line.to_owned());
    let result = task::pursue(&mut tools, page, model, &task.goal, &mut note).await;
    page.set_limits(outer_limits).await;

    TaskAttempt {
        result: result.map(|_answer| ()),
        steps: tools.routine(page).await,
        downloads: tools.saved,
        notes,
    }
}
