//! Carries tool calls out on a page.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::arguments::{BatchArguments, SnapshotOptions};
use super::bounds::Bounds;
use super::definition::{Tool, ToolAction, ToolCall};
use super::permission::{Ask, Permission};
use super::refs::Refs;
use super::reply::ToolReply;
use super::secrets::Secrets;
use super::snapshot::Snapshots;
use super::state::ToolState;
use super::steps::StepLog;
use super::{effects, input, navigate, read, screenshot};
use crate::browser::{Page, WritePolicy};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Routine;
use crate::store::config::Config;
use crate::store::secrets::Redactor;
use crate::store::workspace::Workspace;

/// An agent's use of one page.
pub struct ToolRunner {
    state: ToolState,
    snapshots: Snapshots,
    /// Who must agree before data changes.
    ask: Option<Ask>,
}

impl ToolRunner {
    /// `base` has the settings that a saved routine gets, and `inputs` the values that it writes
    /// as variables.
    pub fn new(
        page: &Page,
        bounds: Bounds,
        workspace: Workspace,
        config: Config,
        base: Routine,
        inputs: Vec<(String, String)>,
    ) -> Self {
        page.begin_observing(Vec::new());

        let state = ToolState {
            bounds,
            download_folder: workspace.runs().join("downloads/agent"),
            downloads: Vec::new(),
            secrets: Secrets::new(workspace.0.clone(), config),
            workspace: workspace.0,
            redactor: Redactor::default(),
            refs: Refs::default(),
            steps: StepLog::new(page, base, inputs),
            denied: None,
            value_entered_at: None,
        };
        Self {
            state,
            snapshots: Snapshots::default(),
            ask: None,
        }
    }

    /// Has a person agree before data changes. It takes effect with [`Self::enforce_bounds`].
    pub fn ask_before_writes(&mut self, ask: Ask) {
        self.ask = Some(ask);
    }

    /// Lets the agent type these secrets and no others.
    pub fn allow_only_secrets(&mut self, secrets: BTreeMap<String, String>) {
        self.state.secrets.allow_only(secrets);
    }

    pub fn keep_downloads_in(&mut self, folder: PathBuf) {
        self.state.download_folder = folder;
    }

    pub fn take_downloads(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.state.downloads)
    }

    /// It knows each secret that has been typed, and is applied to every reply.
    pub fn redactor(&self) -> &Redactor {
        &self.state.redactor
    }

    pub fn redactor_mut(&mut self) -> &mut Redactor {
        &mut self.state.redactor
    }

    /// Has the browser keep to the allowed origins, and hold writes back if a person must agree.
    pub fn enforce_bounds(&self, page: &Page) {
        page.set_limits(self.state.bounds.limits());
        if self.ask.is_some() {
            page.set_write_policy(WritePolicy::Hold);
        }
    }

    /// What has worked so far, as a routine with no secret in its evidence.
    pub async fn routine(&mut self, page: &Page) -> Routine {
        self.state.steps.add_page_events(page).await;
        let mut routine = self.state.steps.routine();
        self.state.redactor.clean_evidence(&mut routine.steps);
        routine
    }

    /// Waits for the last action's writes. Fails if the work lacks one that the person denied.
    pub async fn finish(&mut self, page: &Page) -> Outcome<()> {
        let permission = Permission::new(self.ask.clone());
        let autosave = effects::wait_for_autosave(&mut self.state, page);
        permission.supervise(page, autosave).await?;

        if let Some(denied) = &self.state.denied {
            let message = format!("the task is not done: the user did not allow {denied}");
            return Err(Failure::new(FailureKind::NoEffect, message));
        }
        Ok(())
    }

    /// Checks a tool's arguments, and carries it out. Every failure is in the reply.
    pub async fn call(&mut self, page: &Page, tool: Tool, arguments: &Value) -> ToolReply {
        match tool.parse(arguments) {
            Ok(call) => self.execute(page, &call).await,
            Err(failure) => self.redact(failure.into()),
        }
    }

    /// Carries a call out. Every failure is in the reply.
    pub async fn execute(&mut self, page: &Page, call: &ToolCall) -> ToolReply {
        let outcome = self.perform_and_snapshot(page, call).await;
        self.redact(outcome.unwrap_or_else(ToolReply::from))
    }

    fn redact(&self, mut reply: ToolReply) -> ToolReply {
        reply.text = self.state.redactor.text(&reply.text);
        reply
    }

    async fn perform_and_snapshot(&mut self, page: &Page, call: &ToolCall) -> Outcome<ToolReply> {
        let mut wants_snapshot = call.tool.returns_snapshot();
        let mut reply = match &call.action {
            ToolAction::Batch(batch) => {
                wants_snapshot = batch.observe_after.unwrap_or(true);
                self.perform_batch(page, batch, &call.snapshot).await?
            }
            _ => self.perform(page, call).await?,
        };

        if wants_snapshot {
            reply.text += &match self.snapshot(page, &call.snapshot).await {
                Ok(snapshot) => snapshot,
                Err(failure) if call.tool == Tool::Snapshot => return Err(failure),
                // The action is done, and an error would make the agent repeat it.
                Err(failure) => format!("Done, but there is no snapshot: {failure}."),
            };
        }
        Ok(reply)
    }

    async fn snapshot(&mut self, page: &Page, options: &SnapshotOptions) -> Outcome<String> {
        self.snapshots
            .take(page, &mut self.state.refs, options)
            .await
    }

    /// Performs a batch's calls until one fails. None is begun unless all of them are valid.
    async fn perform_batch(
        &mut self,
        page: &Page,
        batch: &BatchArguments,
        options: &SnapshotOptions,
    ) -> Outcome<ToolReply> {
        let calls: Vec<_> = batch
            .steps
            .iter()
            .map(ToolCall::from_batch_step)
            .collect::<Outcome<_>>()?;

        let mut reply = ToolReply::default();
        if batch.observe_before {
            reply.text = format!("Before:\n{}\n\n", self.snapshot(page, options).await?);
        }

        for (number, call) in (1..).zip(&calls) {
            let step = self
                .perform(page, call)
                .await
                .unwrap_or_else(ToolReply::from);
            let text = if step.text.is_empty() {
                "done"
            } else {
                step.text.trim_end()
            };
            reply.text += &format!("{number}. {}: {text}\n", call.tool.short_name());
            reply.image = step.image.or(reply.image);

            if step.is_error {
                reply.is_error = true;
                reply.text += &format!("Stopped; {} more did not run.\n", calls.len() - number);
                break;
            }
        }
        Ok(reply)
    }

    /// Performs one call, with no snapshot.
    async fn perform(&mut self, page: &Page, call: &ToolCall) -> Outcome<ToolReply> {
        let permission = Permission::new(self.ask.clone());
        let work = dispatch(&mut self.state, page, call, &permission);
        let outcome = permission.supervise(page, work).await;

        // What followed a failed action is discarded, or it would count as an effect of the step
        // before.
        if outcome.is_err() && page.observed().accepted_writes().next().is_none() {
            page.take_events();
        }
        outcome
    }
}

async fn dispatch(
    state: &mut ToolState,
    page: &Page,
    call: &ToolCall,
    permission: &Permission,
) -> Outcome<ToolReply> {
    let text = match &call.action {
        ToolAction::Visit(arguments) => navigate::visit(state, page, arguments).await?,
        ToolAction::Back => navigate::back(state, page).await?,
        ToolAction::Tabs(arguments) => navigate::tabs(page, arguments).await?,
        ToolAction::Input(arguments) => input::perform(state, page, arguments, permission).await?,
        ToolAction::Wait(arguments) => read::wait(page, arguments).await?,
        ToolAction::Text(arguments) => read::text(state, page, arguments).await?,
        ToolAction::Query(arguments) => read::query(state, page, arguments).await?,
        ToolAction::Evaluate(arguments) => read::evaluate(state, page, arguments).await?,
        ToolAction::Screenshot(arguments) => return screenshot::take(state, page, arguments).await,
        ToolAction::Snapshot => String::new(),

        // Called by themselves, these are handled before they get here.
        ToolAction::Batch(_)
        | ToolAction::Close
        | ToolAction::SaveRoutine(_)
        | ToolAction::ListRoutines
        | ToolAction::RunRoutine(_) => {
            let name = call.tool.name();
            return Err(Failure::usage(format!("{name} can't be part of a batch")));
        }
    };
    Ok(text.into())
}
