//! `fix`: replays a routine as far as one step, and has a person show that step.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;

use super::last_run;
use super::stand_in::{FixPlan, StandIn};
use crate::app::record::Listener;
use crate::browser::launch::{Browser, Source};
use crate::browser::{Page, downloads};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Repair;
use crate::domain::transcript::Variable;
use crate::domain::words::REDACTED;
use crate::engine::{
    Consent, Destination, Gate, KeyLists, Mode, Plan, Progress, Resources, RunArguments, RunValues,
    Runner,
};
use crate::store::cache::Cache;
use crate::store::config::Config;
use crate::store::expand::{Expanded, StepSource};
use crate::store::history::Entry;
use crate::store::ledger::{FileLedger, Ledger, Mark};
use crate::store::profile::{self, Profile};
use crate::store::workspace::Workspace;

pub const WRITE_WAS_SENT: &str =
    "A write was sent from that window. Check the site before you run the same job again.";

pub struct Fix {
    pub workspace: Workspace,
    pub routine: PathBuf,
    /// Its number in a run's report. With none, the one that last failed.
    pub step: Option<usize>,
    /// The run whose inputs and row to take. With none, the latest that failed at that step.
    pub run: Option<Entry>,
    /// These win over the failed run's.
    pub arguments: RunArguments,
    pub profile: Option<String>,
    pub source: Source,
    pub consent: Arc<dyn Consent>,
    pub progress: Arc<dyn Progress>,
    pub listener: Listener,
    pub interrupted: watch::Receiver<bool>,
}

pub struct Reached {
    pub repairs: Vec<(StepSource, Repair)>,
    /// Whether a write has left, be it the person's.
    pub changed_data: bool,
}

pub async fn reach(mut fix: Fix) -> Outcome<Reached> {
    let file = fix.workspace.load(&fix.routine)?;
    let mut expanded = Expanded::of(&fix.workspace, &file)?;
    let (index, entry) =
        last_run::choose(&fix.workspace, &file.name(), &expanded.routine, fix.step)?;
    let entry = fix.run.take().or(entry);
    if let Some(entry) = &entry {
        take_arguments(&mut fix, entry, &expanded);
    }
    let routine = &mut expanded.routine;
    routine.profile = fix.profile.clone().or(routine.profile.take());
    profile::lend_user_agent(routine.profile.as_deref(), &mut routine.browser)?;

    let step = &expanded.routine.steps[index];
    if step.is_browserless() {
        let message = format!(
            "step {} does nothing in the browser, so it can't be shown",
            index + 1
        );
        let place = format!("{}:{}", expanded.sources[index].path.display(), step.line);
        return Err(Failure::usage(message).hint(format!("Edit it at {place}.")));
    }

    let mut plan = plan_for(index, entry.as_ref());
    let had_rows = !plan.destination.rows.is_empty();
    let mut reached = replay(&fix, &expanded, plan).await?;
    // The row that failed may have left the list since, and another will do.
    if reached.is_none() && had_rows {
        plan = plan_for(index, entry.as_ref());
        plan.destination.rows.clear();
        reached = replay(&fix, &expanded, plan).await?;
    }

    let reached = reached.ok_or_else(|| {
        let message = format!("the run did not come to step {}", index + 1);
        Failure::new(FailureKind::TargetGone, message).hint(
            "It stands in a branch that was not taken, or in a loop with no row to do. Pass the \
             --input that leads there, or free a row with `retread keys`.",
        )
    })?;
    if let Some((list, key)) = entry
        .and_then(|entry| entry.given.row)
        .filter(|_| reached.changed_data)
    {
        leave_row_uncertain(&fix.workspace, &list, &key).await?;
    }
    Ok(reached)
}

/// A secret that was hidden in the history is of no use, and is asked for again.
fn take_arguments(fix: &mut Fix, entry: &Entry, expanded: &Expanded) {
    for input in &expanded.routine.inputs {
        let value = entry.report.inputs.get(&input.name);
        if let Some(value) = value.filter(|value| !value.contains(REDACTED))
            && !fix.arguments.inputs.contains_key(&input.name)
        {
            let arguments = &mut fix.arguments;
            arguments.inputs.insert(input.name.clone(), value.clone());
            arguments.resolved.insert(input.name.clone());
        }
    }
    fix.arguments.base_url = fix
        .arguments
        .base_url
        .take()
        .or(entry.given.base_url.clone());
    fix.profile = fix.profile.take().or(entry.given.profile.clone());
}

fn plan_for(index: usize, entry: Option<&Entry>) -> FixPlan {
    let failure = entry.and_then(|entry| entry.report.error.as_ref());
    let failure = failure.filter(|failure| failure.step == Some(index + 1));
    let outputs = entry.iter().flat_map(|entry| &entry.report.outputs);
    let as_variable = |(name, value): (&String, &serde_json::Value)| {
        let value = value.as_str()?.to_owned();
        Some(Variable {
            name: name.clone(),
            value,
        })
    };

    FixPlan {
        destination: Destination {
            index,
            rows: failure
                .map(|failure| failure.rows.clone())
                .unwrap_or_default(),
        },
        address: failure.and_then(|failure| failure.address.clone()),
        outputs: outputs.filter_map(as_variable).collect(),
        failed_by: failure.map(|failure| failure.kind),
    }
}

/// Gives nothing if the run ends without coming to the step.
async fn replay(fix: &Fix, expanded: &Expanded, plan: FixPlan) -> Outcome<Option<Reached>> {
    let (workspace, routine) = (&fix.workspace, &expanded.routine);
    let values = RunValues::new(routine, &fix.arguments, workspace, &Config::load()?).await?;
    let ledger = Arc::new(FileLedger::new(workspace));
    let names = expanded.key_lists(workspace, &fix.arguments.site());
    ledger.reserve(names.values()).await?;
    let gate = Gate::new(vec![fix.progress.clone()], KeyLists { ledger, names })
        .asking(fix.consent.clone());

    // The job is not being done, so what is downloaded on the way is thrown away.
    let scratch = downloads::staging_folder(&workspace.runs().join("downloads"))?;
    let mut setup = values.setup(routine);
    setup.records = true;
    setup.downloads = Some(scratch.path().to_owned());
    let could_leak = routine.profile.is_some() || routine.browser.proxy.is_some();
    setup.isolated = could_leak && matches!(fix.source, Source::Running(_));
    let browser = Browser::start(&fix.source, &routine.browser).await?;
    let page = Page::open(&browser, setup).await?;
    let mut profile = match &routine.profile {
        Some(name) => Some(Profile::load(name, &page).await?),
        None => None,
    };

    let mut stand_in = StandIn::new(
        expanded.clone(),
        fix.listener.clone(),
        fix.interrupted.clone(),
    );
    stand_in.plan = Some(plan);
    let stand_in = Arc::new(stand_in);
    let resources = Resources {
        downloads: scratch.path().join("kept"),
        attendant: Some(stand_in.clone()),
        ..Resources::default()
    };
    let cache = Cache::of(workspace, &expanded.sources);
    let steps = Plan::with_history(
        routine,
        &cache.read().unwrap_or_default(),
        &cache.rejected()?,
    );
    let mut runner = Runner::new(&page, &steps, values, Mode::default(), gate, resources);
    let result = tokio::select! {
        biased;
        result = runner.run() => result,
        () = stopped_on_the_way(fix, &stand_in) => Err(Failure::new(FailureKind::Interrupted, "stopped before the step")),
    };

    let finished = runner.finish();
    let secrets = &finished.values.redactor;
    if let Some(profile) = &mut profile {
        // The window may have been closed, and the repair matters more.
        let _ = profile.save(&page, secrets).await;
    }
    if !browser.is_own() {
        page.close().await;
    }
    browser.close().await;

    match result {
        _ if stand_in.has_taken_over() => Ok(Some(Reached {
            repairs: stand_in.repairs(),
            changed_data: finished.report.changed_data,
        })),
        Ok(()) => Ok(None),
        Err(failure) => Err(secrets.clean(on_the_way(fix, expanded, *failure)).into()),
    }
}

/// Completes at Ctrl-C, unless the person is showing the step, whom that lets finish.
async fn stopped_on_the_way(fix: &Fix, stand_in: &StandIn) {
    let mut interrupted = fix.interrupted.clone();
    let is_set = interrupted.wait_for(|is_set| *is_set).await.is_ok();
    if !is_set || stand_in.has_taken_over() {
        std::future::pending().await
    }
}

fn on_the_way(fix: &Fix, expanded: &Expanded, failure: Failure) -> Failure {
    let mut failure = expanded.with_source_file(failure);
    if let Some(number) = failure
        .step
        .filter(|_| failure.kind != FailureKind::NeedsSignIn)
    {
        let routine = fix.routine.to_string_lossy();
        let routine = shlex::try_quote(&routine).unwrap_or_default();
        failure.hint = Some(format!(
            "That step comes first: retread fix {routine} --step {number}"
        ));
    }
    failure
}

/// A batch must not send again what was sent for its row here.
async fn leave_row_uncertain(workspace: &Workspace, list: &str, key: &str) -> Outcome<()> {
    let ledger = FileLedger::new(workspace);
    if ledger.marks(list).await?.contains_key(key) {
        return Ok(());
    }
    ledger.mark(list, key, Some(Mark::Begun)).await
}
