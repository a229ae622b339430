//! Carries out what a person has decided about an item.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::again::{self, Again};
use super::item::{Choice, Item, Kind, Subject};
use super::lookout::Lookout;
use crate::app::batch::amend_row;
use crate::app::daemon::presence;
use crate::app::fix::failed_step;
use crate::app::review::{self, ListedHeal};
use crate::domain::report::{Failure, Outcome};
use crate::domain::trail::RowKey;
use crate::store::expand::Expanded;
use crate::store::history::{Concern, Entry, History, Resolution, RowStatus, Trigger};
use crate::store::ledger::{FileLedger, Ledger, Mark};
use crate::store::workspace::{RoutineFile, Workspace};
use crate::sys::files;

/// A run may hold its keys for hours, and a person should not wait for that.
const KEYS_WITHIN: Duration = Duration::from_secs(2);

pub struct Settled {
    pub words: String,
    /// The run that the choice calls for, which the caller must execute.
    pub again: Option<Again>,
}

/// Fails with nothing changed unless the item is still in the inbox, and offers this choice.
/// `trigger` is for any run that it starts.
pub async fn settle(
    lookout: &Lookout,
    id: &str,
    choice: Choice,
    trigger: Trigger,
) -> Outcome<Settled> {
    let workspace = &lookout.workspace;
    // Two people, or two clicks, must not both send one thing again.
    let _lock = files::take_lock(&workspace.runs().join("inbox.lock")).await?;
    lookout.doubt().await?;
    let items = lookout.look().await?.items;
    let item = find(&items, id, choice)?;

    let mut again = None;
    let words = match (&item.subject, &item.heal) {
        (Subject::Runs(concern, entries), _) => {
            again = settle_runs(workspace, concern, entries, choice, trigger).await?;
            words_for(choice, concern).to_owned()
        }
        (Subject::Key(key), _) => {
            let ledger = lock_key(workspace, key, Some(Mark::Begun)).await?;
            ledger.mark(&key.list, &key.key, mark_for(choice)).await?;
            words_for(choice, &Concern::Key(key.clone())).to_owned()
        }
        (Subject::Files(paths), _) => put_away(workspace, item.kind, paths).await?,
        (Subject::Other, Some(heal)) => review_heal(workspace, heal, choice)?,
        (Subject::Other, None) => {
            let log = presence::start(workspace).await?;
            format!("The daemon is running. Its log is {}.", log.display())
        }
    };
    lookout.doubt().await?;
    Ok(Settled { words, again })
}

fn find<'a>(items: &'a [Item], id: &str, choice: Choice) -> Outcome<&'a Item> {
    let Some(item) = items.iter().find(|item| item.has_id(id)) else {
        let failure = Failure::usage(format!("the inbox has no item `{id}`"));
        return Err(
            failure.hint("It may have been settled already. `retread inbox` lists the rest.")
        );
    };
    if !item.choices.contains(&choice) {
        let failure = Failure::usage(format!("the item `{id}` can't be settled that way"));
        return Err(failure.hint("`retread inbox` shows how each can."));
    }
    Ok(item)
}

/// The new run's entry is begun before the old ones are settled, so that a crash in between leaves
/// the job in the inbox.
async fn settle_runs(
    workspace: &Workspace,
    concern: &Concern,
    entries: &[Arc<Entry>],
    choice: Choice,
    trigger: Trigger,
) -> Outcome<Option<Again>> {
    let newest = &entries[0];
    let sends = choice.sends();
    let key = match concern {
        Concern::Key(key) | Concern::UnsentKey(key) => Some(key.clone()),
        Concern::Uncertain => None,
        _ => newest.keys().pop(),
    };
    let ledger = match (concern, &key) {
        (Concern::Key(key), _) => lock_key(workspace, key, Some(Mark::Begun)).await?,
        (_, Some(key)) if sends => lock_key(workspace, key, None).await?,
        _ => Arc::new(FileLedger::new(workspace)),
    };

    if matches!(choice, Choice::Allow | Choice::AllowAndSend) {
        let (file, number, fields) = difference_of(workspace, newest)?;
        review::allow(&file, number, &fields)?;
    }
    let again = sends.then(|| Again::prepare(workspace, newest, key.as_ref(), trigger, &ledger));
    let again = again.transpose()?;

    if let Concern::Key(key) = concern {
        ledger.mark(&key.list, &key.key, mark_for(choice)).await?;
    }
    note(workspace, concern, entries, resolution_for(choice))?;
    if let Concern::Key(key) = concern
        && newest.given.row.is_some()
    {
        tell_batch(workspace, &newest.routine, key, choice)?;
    }
    Ok(again)
}

/// A row that is sent again tells its batch itself, when it has run.
fn tell_batch(workspace: &Workspace, routine: &str, row: &RowKey, choice: Choice) -> Outcome<()> {
    let (status, error) = match choice {
        Choice::WentThrough => (RowStatus::FinishedEarlier, None),
        Choice::NotSent => (RowStatus::Failed, Some(Resolution::NotSent.words())),
        _ => return Ok(()),
    };
    amend_row(&History::of(workspace), routine, row, |record| {
        record.result.status = status;
        record.result.error = error.map(str::to_owned);
    })
}

fn note(
    workspace: &Workspace,
    concern: &Concern,
    entries: &[Arc<Entry>],
    how: Resolution,
) -> Outcome<()> {
    let history = History::of(workspace);
    let mut oldest_first = entries.iter().rev();
    oldest_first.try_for_each(|entry| history.settle(entry, concern, how))
}

/// Locks a key's list, and makes sure that the key's mark is still as the inbox saw it.
async fn lock_key(
    workspace: &Workspace,
    key: &RowKey,
    expected: Option<Mark>,
) -> Outcome<Arc<FileLedger>> {
    let ledger = Arc::new(FileLedger::new(workspace));
    let Ok(marks) = tokio::time::timeout(KEYS_WITHIN, ledger.marks(&key.list)).await else {
        let failure = Failure::usage("a run is working from this list of keys just now");
        return Err(failure.hint("Settle it when that run has ended."));
    };
    if marks?.remove(&key.key) != expected {
        let failure = Failure::usage("that row has been dealt with meanwhile");
        return Err(failure.hint("Look at the inbox again."));
    }
    Ok(ledger)
}

fn mark_for(choice: Choice) -> Option<Mark> {
    (choice == Choice::WentThrough).then_some(Mark::Done(Value::Null))
}

fn resolution_for(choice: Choice) -> Resolution {
    match choice {
        Choice::WentThrough => Resolution::WentThrough,
        Choice::SendAgain | Choice::AllowAndSend => Resolution::SentAgain,
        Choice::NotSent => Resolution::NotSent,
        Choice::Allow => Resolution::Allowed,
        Choice::Accept | Choice::Reject | Choice::Start | Choice::Dismiss => Resolution::Dismissed,
    }
}

fn words_for(choice: Choice, concern: &Concern) -> &'static str {
    match (choice, concern) {
        (Choice::WentThrough, Concern::Key(_)) => "It went through, so no run will send it.",
        (Choice::WentThrough, _) => "Noted that it went through.",
        (Choice::NotSent, Concern::Key(_)) => "The next run that comes to this row will send it.",
        (Choice::NotSent, _) => "Noted that it did not go through. Nothing was sent.",
        (Choice::SendAgain, _) => "Sending it again.",
        (Choice::AllowAndSend, _) => "Allowed. Sending it again.",
        (Choice::Allow, _) => "Allowed for later runs. Nothing was sent.",
        _ => "Dismissed.",
    }
}

/// The file and the step in it whose write differed, and the fields in which it did.
fn difference_of(
    workspace: &Workspace,
    entry: &Entry,
) -> Outcome<(RoutineFile, usize, Vec<String>)> {
    let expanded = Expanded::of(workspace, &again::routine_of(workspace, entry)?)?;
    let (Some(index), Some(failure)) = (failed_step(entry, &expanded.routine), &entry.report.error)
    else {
        let failure = Failure::usage("the routine no longer has the step that was stopped");
        return Err(failure.hint("Dismiss this, and run the routine again."));
    };

    let source = &expanded.sources[index];
    let file = workspace.load_file(source.path.clone())?;
    Ok((file, source.number, failure.differing_fields.clone()))
}

/// Settles each difference that the routines allow by now.
pub async fn settle_allowed(workspace: &Workspace) -> Outcome<()> {
    let is_allowed = |entry: &Entry| {
        difference_of(workspace, entry).is_ok_and(|(file, number, fields)| {
            let varies = file.routine.steps.get(number - 1).map(|step| &step.varies);
            let has = |field| varies.is_some_and(|varies| varies.contains(field));
            !fields.is_empty() && fields.iter().all(has)
        })
    };
    for item in Lookout::new(workspace).look().await?.items {
        if let Subject::Runs(concern @ Concern::Difference, entries) = &item.subject
            && is_allowed(&entries[0])
        {
            note(workspace, concern, entries, Resolution::Allowed)?;
        }
    }
    Ok(())
}

/// Settles the items that asked for a profile to be signed in again.
pub async fn note_signed_in(lookout: &Lookout, profile: &str) -> Outcome<()> {
    for item in lookout.look().await?.items {
        if let (Subject::Runs(concern, entries), Some(sign_in)) = (&item.subject, &item.sign_in)
            && sign_in.profile == profile
        {
            note(&lookout.workspace, concern, entries, Resolution::SignedIn)?;
        }
    }
    Ok(())
}

async fn put_away(workspace: &Workspace, kind: Kind, paths: &[PathBuf]) -> Outcome<String> {
    // A delivery that is under way would write its alert back.
    let _lock = files::take_lock(&workspace.runs().join("outbox.lock")).await?;
    for path in paths.iter().filter(|path| path.exists()) {
        let result = match kind {
            Kind::Alerts => fs::remove_file(path),
            _ => files::move_without_overwriting(path, &path.with_extension("damaged")).map(drop),
        };
        result.map_err(|error| files::write_failure(path, &error))?;
    }
    Ok("Dismissed.".to_owned())
}

fn review_heal(workspace: &Workspace, heal: &ListedHeal, choice: Choice) -> Outcome<String> {
    let file = workspace.load_file(heal.file.clone())?;
    let which = review::Choice {
        step: Some(heal.step),
        variant: Some(heal.variant),
    };
    if choice == Choice::Accept {
        review::accept(workspace, &file, which)?;
        return Ok(format!("The heal is written into {}.", file.path.display()));
    }
    review::reject(workspace, &file, which)?;
    Ok("The heal is rejected, and will not be chosen again.".to_owned())
}
