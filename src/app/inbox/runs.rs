//! The inbox's items about runs, rows and keys.

use std::path::Path;
use std::sync::Arc;

use super::again;
use super::item::{Choice, Item, Kind, SignIn, Subject};
use crate::domain::routine::{Routine, Step};
use crate::domain::trail::RowKey;
use crate::store::history::{Concern, Entry, OpenConcern, State, Trigger, short_id};
use crate::store::ledger::ListName;
use crate::store::workspace::name_of;

const CHECK_THE_SITE: &str = "Check on the site whether it arrived.";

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
        _ => keys.is_empty(),
    };
    let sent = (entry.last_write.clone()).filter(|sent| is_its_own(&sent.at.keys));
    item.sent = sent.map(|sent| sent.write);
    if let (Concern::Key(key), Kind::UncertainKey) = (concern, kind) {
        item.key = Some(key.key.clone());
    }

    item.sign_in =
        (routine.filter(|_| kind == Kind::SignIn)).and_then(|routine| sign_in_for(entry, routine));
    item.advice = Vec::from_iter(advice(kind, entry));
    if item.choices.contains(&Choice::SendAgain) && has_passed_since(entry, history) {
        let warning = "A later run with the same inputs has passed, and may have sent it.";
        item.advice.push(warning.to_owned());
    }
    item
}

/// A key that was left begun by a run that the history no longer has, or by `fix`.
pub fn of_bare_key(key: RowKey) -> Item {
    let list = ListName::parse(&key.list);
    let owner = list.owner.as_ref();
    let title = format!("A row of {} may or may not have gone through", list.title);
    Item {
        routine: owner.map(|owner| name_of(Path::new(&owner.routine))),
        message: "A run stopped in the middle of it, and no run repeats it.".to_owned(),
        key: Some(key.key.clone()),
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
    }
}

fn choices(concern: &Concern, entry: &Entry) -> Vec<Choice> {
    use Choice::{Allow, AllowAndSend, Dismiss, NotSent, SendAgain, WentThrough};
    let failure = entry.report.error.as_ref();
    let names_fields = failure.is_some_and(|failure| !failure.differing_fields.is_empty());

    let mut choices = match concern {
        Concern::Uncertain | Concern::Key(_) => vec![WentThrough, SendAgain, NotSent],
        Concern::Difference if names_fields => vec![AllowAndSend, Allow, SendAgain, Dismiss],
        Concern::Difference | Concern::Refused | Concern::Unsent => vec![SendAgain, Dismiss],
        Concern::SignIn => vec![Dismiss],
    };
    // What a run did send is decided in the item about that, and nowhere else.
    let is_about_what_was_sent = matches!(concern, Concern::Uncertain | Concern::Key(_));
    let row_is_untouched = entry.given.row.is_none() && !entry.keys().is_empty();
    let would_repeat = entry.report.changed_data && !is_about_what_was_sent && !row_is_untouched;
    if would_repeat || !again::is_possible(entry) {
        choices.retain(|choice| !matches!(choice, SendAgain | AllowAndSend));
    }
    choices
}

fn advice(kind: Kind, entry: &Entry) -> Option<String> {
    let failure = entry.report.error.as_ref()?;
    Some(match kind {
        Kind::UncertainRun if entry.trigger == Trigger::Fleet => format!(
            "{CHECK_THE_SITE} It ran in the fleet, where `retread keys --queue` settles its keys."
        ),
        Kind::UncertainRun => format!("{CHECK_THE_SITE} Sending it again repeats the whole run."),
        Kind::UncertainRow | Kind::UncertainKey => {
            format!("{CHECK_THE_SITE} No run repeats it until you say so.")
        }
        Kind::Refused if entry.given.line.is_some() => {
            "The site kept nothing. Mend the row in its file, and run that again.".to_owned()
        }
        Kind::Refused => "The site kept nothing of that write.".to_owned(),
        Kind::Difference if !failure.differing_fields.is_empty() => format!(
            "That write was not sent. Allowing it lets these differ in every run: {}.",
            failure.differing_fields.join(", ")
        ),
        _ => failure.hint.clone()?,
    })
}

fn has_passed_since(entry: &Entry, history: &[Arc<Entry>]) -> bool {
    let mut later = history.iter().take_while(|other| other.id != entry.id);
    // A row's key says what has become of it.
    entry.keys().is_empty()
        && later.any(|other| {
            other.state == State::Passed
                && other.trigger != Trigger::DryRun
                && other.report.inputs == entry.report.inputs
        })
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
