//! The inbox's items about runs, rows and keys.

use std::path::Path;
use std::sync::Arc;

use super::advice::{CHECK_THE_SITE, next_step, warnings};
use super::again;
use super::item::{Choice, Item, Kind, SignIn, Subject};
use crate::domain::routine::{Routine, Step};
use crate::domain::trail::RowKey;
use crate::domain::words::count;
use crate::store::history::{Concern, Entry, OpenConcern, RowStatus, State, short_id};
use crate::store::ledger::ListName;
use crate::store::workspace::name_of;

/// `history` is the routine's, newest first.
pub fn of_concern(
    open: &OpenConcern<'_>,
    history: &[Arc<Entry>],
    routine: Option<&Routine>,
) -> Item {
    let (concern, entry) = (&open.concern, open.newest);
    let (kind, title) = heading(concern, entry);
    let entries = open.entries().map(|entry| Arc::new(entry.clone()));
    let failure = entry.report.error.as_ref();

    let mut item = Item {
        routine: Some(entry.routine.clone()),
        message: failure.map(ToString::to_string).unwrap_or_default(),
        at: Some(entry.began),
        run: Some(entry.id.clone()),
        times: 1 + open.earlier.len(),
        place: entry.place.as_ref().map(|place| place.in_words()),
        key: entry
            .place
            .as_ref()
            .and_then(|place| Some(place.keys.last()?.key.clone())),
        inputs: entry.report.inputs.clone(),
        choices: choices(concern, entry),
        subject: Subject::Runs(concern.clone(), entries.collect()),
        ..Item::new(concern.id(&entry.routine, &entry.id), kind, title)
    };
    // In a loop, the last write may be that of an earlier row, which is finished.
    let is_its_own = |keys: &[RowKey]| match concern {
        Concern::Uncertain => true,
        Concern::Key(key) => kind == Kind::UncertainRow || keys.contains(key),
        Concern::UnsentKey(_) => false,
        _ => keys.is_empty(),
    };
    let sent = (entry.last_write.clone()).filter(|sent| is_its_own(&sent.at.keys));
    item.sent = sent.map(|sent| sent.write);
    match (concern, kind) {
        (Concern::Key(key), Kind::UncertainKey) => item.key = Some(key.key.clone()),
        // The run may have stopped at another row.
        (Concern::UnsentKey(key), _) => (item.key, item.place) = (Some(key.key.clone()), None),
        _ => {}
    }
    if item.sent.is_some() {
        item.sent_before = entry.earlier_writes.lines();
    }

    item.sign_in =
        (routine.filter(|_| kind == Kind::SignIn)).and_then(|routine| sign_in_for(entry, routine));
    if entry.has_left_its_file && concern.has_sent_nothing() {
        item.choices.retain(|choice| !choice.sends());
    } else {
        item.advice.extend(next_step(kind, entry));
    }
    let warnings = warnings(&item, entry, history);
    item.advice.extend(warnings.into_iter().map(str::to_owned));
    item
}

/// A key that was left begun by a run that the history no longer has, or by `fix`. If its routine
/// has moved and taken it along, one of `runs` has it under the former owner.
pub fn of_bare_key<'a>(key: RowKey, runs: impl Iterator<Item = &'a Entry>) -> Item {
    let list = ListName::parse(&key.list);
    let is_that_key = |other: &RowKey| {
        let other_list = ListName::parse(&other.list);
        let profile_of = |list: &ListName| list.owner.clone().map(|owner| owner.profile);
        other.key == key.key
            && other_list.title == list.title
            && profile_of(&other_list) == profile_of(&list)
    };
    let of_that_key = |run: &&Entry| run.report.changed_data && run.keys().iter().any(is_that_key);
    let run = runs.filter(of_that_key).max_by_key(|run| run.began);

    let owner = list.owner.as_ref();
    let title = format!("A row of {} may or may not have gone through", list.title);
    Item {
        routine: owner.map(|owner| name_of(Path::new(&owner.routine))),
        message: "A run stopped in the middle of it, and no run repeats it.".to_owned(),
        key: Some(key.key.clone()),
        at: run.map(|run| run.began),
        run: run.map(|run| run.id.clone()),
        inputs: run.map(|run| run.report.inputs.clone()).unwrap_or_default(),
        advice: vec![CHECK_THE_SITE.to_owned()],
        choices: vec![Choice::WentThrough, Choice::NotSent],
        subject: Subject::Key(key.clone()),
        ..Item::new(short_id(&key), Kind::UncertainKey, title)
    }
}

fn heading(concern: &Concern, entry: &Entry) -> (Kind, String) {
    let what = match (&entry.given.line, entry.keys().is_empty()) {
        (Some((file, line)), _) => {
            let name = file.file_name().unwrap_or_default();
            format!("Row {line} of {}", name.display())
        }
        (None, false) => "A row".to_owned(),
        (None, true) => "A run".to_owned(),
    };
    let in_doubt = format!("{what} may or may not have gone through");
    let is_batch_row = |key: &RowKey| (entry.given.row.iter()).any(|(list, _)| *list == key.list);

    match concern {
        Concern::Uncertain if entry.state == State::Uncertain => (Kind::UncertainRun, in_doubt),
        Concern::Uncertain => {
            let title = format!("{what} failed after it had sent a write");
            (Kind::UncertainRun, title)
        }
        Concern::Key(key) if is_batch_row(key) => (Kind::UncertainRow, in_doubt),
        Concern::Key(key) => {
            let title = format!("The row {:?} may or may not have gone through", key.key);
            (Kind::UncertainKey, title)
        }
        Concern::Refused => (Kind::Refused, format!("{what} was refused by the site")),
        Concern::Difference => {
            let title = format!("{what} was stopped, since its write was not as recorded");
            (Kind::Difference, title)
        }
        Concern::SignIn => (Kind::SignIn, "The site wants a new sign-in".to_owned()),
        Concern::Unsent => (Kind::Unsent, format!("{what} has still not been sent")),
        Concern::UnsentKey(key) => {
            let title = format!("The row {:?} has still not been sent", key.key);
            (Kind::Unsent, title)
        }
        Concern::RowsLeft => (Kind::RowsLeft, rows_left(entry).unwrap_or(what)),
    }
}

fn rows_left(entry: &Entry) -> Option<String> {
    let batch = entry.batch.as_ref()?;
    let (name, left) = (batch.file_name(), batch.count(RowStatus::NotRun));
    Some(format!(
        "The batch of {name} ended with {} not run",
        count(left, "row")
    ))
}

fn choices(concern: &Concern, entry: &Entry) -> Vec<Choice> {
    use Choice::{Allow, AllowAndSend, Dismiss, NotSent, SendAgain, WentThrough};
    let failure = entry.report.error.as_ref();
    let names_fields = failure.is_some_and(|failure| !failure.differing_fields.is_empty());

    let mut choices = match concern {
        Concern::Uncertain | Concern::Key(_) => vec![WentThrough, SendAgain, NotSent],
        Concern::Difference if names_fields => vec![AllowAndSend, Allow, SendAgain, Dismiss],
        Concern::SignIn | Concern::RowsLeft => vec![Dismiss],
        Concern::Difference | Concern::Refused | Concern::Unsent | Concern::UnsentKey(_) => {
            vec![SendAgain, Dismiss]
        }
    };
    // What a run did send is decided in the item about that, and nowhere else.
    let is_about_what_was_sent = matches!(concern, Concern::Uncertain | Concern::Key(_));
    let is_in_keyed_loop = !entry.keys().is_empty() || entry.given.again_key.is_some();
    let row_is_untouched = entry.given.row.is_none() && is_in_keyed_loop;
    let would_repeat = entry.report.changed_data && !is_about_what_was_sent && !row_is_untouched;
    if would_repeat || !again::is_possible(entry) {
        choices.retain(|choice| !choice.sends());
    }
    choices
}

/// The page at which a run stopped may be good for one visit only, so the routine's first is better.
fn sign_in_for(entry: &Entry, routine: &Routine) -> Option<SignIn> {
    let first = routine.steps.iter().find_map(Step::address);
    let first = first.map(ToString::to_string);
    let first = first.filter(|address| address.starts_with("http") && !address.contains("${"));
    let last = entry.report.error.as_ref()?.address.clone();

    Some(SignIn {
        address: entry.given.base_url.clone().or(first).or(last)?,
        profile: entry.given.profile.clone().or(routine.profile.clone())?,
    })
}
