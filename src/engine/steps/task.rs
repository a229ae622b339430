//! The `do` step: an agent reaches its goal once, and later runs replay what it did.
//!
//! The steps are cached as a routine's text. Where the agent used an input's value without typing
//! it, as in choosing a row, the steps hold only for that value. Its hash is then stored as the
//! input's default, and another value sends the step back to the agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256};

use crate::browser::Page;
use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::domain::routine::{self, Input, Routine, Step, Target, Template, Values, write};
use crate::domain::step_cache::StepCache;
use crate::engine::arming;
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;
use crate::model::Model;
use crate::store::secrets::Redactor;

/// A goal for an agent, and its bounds.
pub struct Task<'a> {
    /// With each secret's name in place of its value.
    pub goal: String,
    /// The variables that the goal names, which the steps should use in place of their values.
    pub inputs: Vec<(String, String)>,
    /// The only secrets that may be typed.
    pub secrets: BTreeMap<String, String>,
    /// The origins that it may visit. With none, all.
    pub origins: Vec<String>,
    pub redactor: &'a Redactor,
    pub workspace: &'a Path,
    pub downloads: &'a Path,
}

/// What an agent did about a task.
pub struct TaskAttempt {
    pub result: Outcome<()>,
    /// Its actions that worked.
    pub steps: Routine,
    pub downloads: Vec<PathBuf>,
    /// A line for each of its turns.
    pub notes: Vec<String>,
}

/// An agent. Agents are built on the engine, so the engine is handed one.
pub trait TaskSolver: Send + Sync {
    fn solve<'a>(
        &'a self,
        page: &'a Page,
        model: &'a mut Model,
        task: Task<'a>,
    ) -> BoxFuture<'a, TaskAttempt>;
}

/// The cached steps, if they hold for this run's values.
pub fn cached_steps(cache: &StepCache, values: &Values) -> Option<Routine> {
    let steps = routine::parse(cache.steps.as_ref()?).ok()?;
    let holds = |input: &Input| match &input.default {
        None => true,
        Some(hash) => values
            .variables
            .get(&input.name)
            .is_some_and(|value| hash_of(value) == *hash),
    };

    steps.inputs.iter().all(holds).then_some(steps)
}

/// Has the agent reach a goal, and gives its steps as the cache keeps them.
pub async fn solve(
    context: &StepContext<'_>,
    goal: &Template,
    solver: Option<&dyn TaskSolver>,
    model: Option<&mut Model>,
    outcome: &mut StepOutcome,
) -> Outcome<String> {
    let (Some(solver), Some(model)) = (solver, model) else {
        return Err(Failure::new(
            FailureKind::Model,
            "this step needs a model on its first run",
        )
        .hint("Set RETREAD_MODEL, and run without --no-agent and --no-heal."));
    };
    let task = task_for(context, goal);
    let inputs = task.inputs.clone();

    outcome.found_by = Some(FoundBy::Agent);
    outcome.sent = true;
    arming::before_step(context);
    let mut attempt = solver.solve(context.page, model, task).await;
    outcome.notes.append(&mut attempt.notes);
    outcome.downloads.append(&mut attempt.downloads);
    attempt.result?;

    let mut steps = attempt.steps;
    if steps.steps.is_empty() {
        let message = "the agent said that it was done, and had done nothing";
        return Err(
            Failure::new(FailureKind::Model, message).hint("For a check, write an `expect` step.")
        );
    }
    steps.inputs = cached_inputs(&steps.steps, &inputs);
    Ok(write::routine(&steps))
}

fn task_for<'a>(context: &StepContext<'a>, goal: &Template) -> Task<'a> {
    let values = context.values();
    let with_value = |all: &BTreeMap<String, String>, name: &str| {
        Some((name.to_owned(), all.get(name)?.clone()))
    };

    let placeholders = goal
        .secrets()
        .map(|name| (name.to_owned(), format!("${{secrets.{name}}}")));
    let without_secrets = Values {
        secrets: placeholders.collect(),
        ..values.clone()
    };

    // A run that an agent asked for is under that agent's limits too.
    let outer = context.page.limits();
    let mut origins = context.site.origins.clone();
    origins.retain(|origin| outer.allows(origin));
    if origins.is_empty() {
        origins = outer.origins;
    }

    Task {
        goal: goal.render(&without_secrets),
        inputs: goal
            .variables()
            .map(|name| (name.to_owned(), values.text(name).to_owned()))
            .collect(),
        secrets: goal
            .secrets()
            .filter_map(|name| with_value(&values.secrets, name))
            .collect(),
        origins,
        redactor: &context.run.redactor,
        workspace: &context.run.root,
        downloads: context.downloads,
    }
}

/// The inputs of the cached steps: free where the steps name them, or else tied to this value.
fn cached_inputs(steps: &[Step], inputs: &[(String, String)]) -> Vec<Input> {
    let is_tied_to_record = steps.iter().any(names_a_record);
    let templates = steps.iter().flat_map(Step::templates);
    let named: Vec<&str> = templates.flat_map(Template::variables).collect();

    let mut cached = Vec::new();
    for (name, value) in inputs {
        let mut input = Input::new(name, None);
        if is_tied_to_record || !named.contains(&name.as_str()) {
            input.default = Some(hash_of(value));
        }
        cached.push(input);
    }
    cached.dedup();
    cached
}

fn hash_of(value: &str) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(value)[..12])
}

/// Whether a step is tied to one record by words that no input stands for.
fn names_a_record(step: &Step) -> bool {
    let is_literal = |target: &Target| target.variables().next().is_none();
    let has_number = |text: &str| text.contains(char::is_numeric);

    if let Some(within) = step
        .within
        .as_ref()
        .filter(|within| within.role != "dialog")
    {
        return is_literal(within);
    }
    if let Some(target) = step.target() {
        let is_one_of_many = step
            .fingerprint()
            .is_some_and(|known| known.names_record || !known.twins.is_empty());
        let is_numbered = !target.is_selector() && has_number(&target.to_string());
        return is_literal(target) && (is_one_of_many || is_numbered);
    }

    // A number in the host or the port names no record.
    let address = step.address().map(Template::to_string).unwrap_or_default();
    address.splitn(4, '/').nth(3).is_some_and(has_number)
}
