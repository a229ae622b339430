//! Works out which of a routine's concerns still stand. The inbox lists these, and retention spares
//! their entries.

use std::borrow::Borrow;
use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::batch::RowStatus;
use super::concern::Concern;
use super::entry::{Entry, State, Trigger};
use crate::domain::report::{FailureKind, WriteStatus};
use crate::domain::words::without_durations;
use crate::store::ledger::{KeyGlance, Mark};

/// One thing to decide, however many runs have met it.
pub struct OpenConcern<'a> {
    pub concern: Concern,
    pub newest: &'a Entry,
    /// The other runs that met it, newest first.
    pub earlier: Vec<&'a Entry>,
}

impl<'a> OpenConcern<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &'a Entry> {
        std::iter::once(self.newest).chain(self.earlier.clone())
    }

    /// The entries that must outlive retention: the newest, and any other that has sent something.
    pub fn needed_entries(&self) -> impl Iterator<Item = &'a Entry> {
        let has_sent = self.concern == Concern::Uncertain;
        self.entries().take(if has_sent { usize::MAX } else { 1 })
    }
}

/// What a run left for a person, whether or not that has been settled since.
pub(super) fn concerns_of(entry: &Entry) -> Vec<Concern> {
    let is_real_work = entry.trigger != Trigger::DryRun;
    let Some(failure) = entry.report.error.as_ref().filter(|_| is_real_work) else {
        return Vec::new();
    };
    // The rows that a batch has run have entries of their own.
    if let Some(batch) = &entry.batch {
        return Vec::from_iter((batch.count(RowStatus::NotRun) > 0).then_some(Concern::RowsLeft));
    }

    let (given, changed_data) = (&entry.given, entry.report.changed_data);
    let is_uncertain = is_uncertain_as_a_whole(entry);
    let mut concerns = Vec::from_iter(is_uncertain.then_some(Concern::Uncertain));
    concerns.extend(entry.keys().into_iter().map(Concern::Key));
    match failure.kind {
        FailureKind::Refused if !is_uncertain => concerns.push(Concern::Refused),
        FailureKind::WriteDiffers => concerns.push(Concern::Difference),
        _ if given.again_of.is_some() && given.again_key.is_none() && !changed_data => {
            concerns.push(Concern::Unsent);
        }
        _ => {}
    }
    if let Some(key) = &given.again_key {
        let was_stopped_there =
            entry.keys().contains(key) && concerns.iter().any(Concern::has_sent_nothing);
        concerns.extend((!was_stopped_there).then(|| Concern::UnsentKey(key.clone())));
    }
    if failure.kind == FailureKind::NeedsSignIn {
        concerns.push(Concern::SignIn);
    }
    concerns
}

/// Whether a failed run has sent something that no key accounts for.
fn is_uncertain_as_a_whole(entry: &Entry) -> bool {
    let Some(failure) = &entry.report.error else {
        return false;
    };
    let write_has_key = (entry.last_write.as_ref()).is_some_and(|sent| !sent.at.keys.is_empty());
    let is_keyed = match &entry.last_write {
        _ if entry.trigger == Trigger::Fleet => false,
        Some(_) => entry.given.row.is_some() || write_has_key,
        None => !entry.keys().is_empty(),
    };
    // Such a failure only reminds of an earlier run's keys.
    let is_reminder = !failure.uncertain_keys.is_empty();
    let may_have_sent =
        entry.report.changed_data || (failure.kind == FailureKind::Uncertain && !is_reminder);
    may_have_sent && !is_keyed
}

/// `entries` are one routine's, newest first, and so are the concerns.
pub fn open_concerns<'a>(
    entries: &'a [impl Borrow<Entry>],
    keys: &mut KeyGlance,
) -> Vec<OpenConcern<'a>> {
    let mut open: Vec<OpenConcern<'a>> = Vec::new();
    let mut by_topic = HashMap::new();
    let mut later = Later::default();

    for entry in entries.iter().map(Borrow::borrow) {
        for concern in concerns_of(entry) {
            if !later.leaves_open(entry, &concern, keys) {
                continue;
            }
            let index = *by_topic.entry(topic(entry, &concern)).or_insert(open.len());
            match open.get_mut(index) {
                Some(known) => known.earlier.push(entry),
                None => open.push(OpenConcern {
                    concern,
                    newest: entry,
                    earlier: Vec::new(),
                }),
            }
        }
        later.take_in(entry);
    }
    open
}

/// What the runs after an entry have shown.
#[derive(Default)]
struct Later<'a> {
    /// The profiles that have got in, each with its `--base-url`.
    signed_in: HashSet<(&'a Option<String>, &'a Option<String>)>,
    /// The keys that a later run has worked on, and so answers for.
    taken_over: HashSet<Concern>,
    /// The lists of the later batches.
    batches: HashSet<&'a str>,
}

impl<'a> Later<'a> {
    fn take_in(&mut self, entry: &'a Entry) {
        if entry.state == State::Passed && entry.batch.is_none() {
            let given = &entry.given;
            self.signed_in.insert((&given.profile, &given.base_url));
        }
        if entry.trigger != Trigger::DryRun {
            let keys = entry.keys().into_iter();
            self.taken_over.extend(keys.map(Concern::Key));
            let lists = entry.batch.iter().map(|batch| batch.list.as_str());
            self.batches.extend(lists);
        }
    }

    fn leaves_open(&self, entry: &Entry, concern: &Concern, keys: &mut KeyGlance) -> bool {
        let is_settled = entry.settled.iter().any(|done| done.concern == *concern);
        let given = &entry.given;
        match concern {
            // The ledger has the last word, since it is what keeps the row from running.
            Concern::Key(key) => {
                !self.taken_over.contains(concern) && keys.mark_of(key) == Some(&Mark::Begun)
            }
            _ if is_settled => false,
            Concern::Uncertain => true,
            Concern::SignIn => !self.signed_in.contains(&(&given.profile, &given.base_url)),
            Concern::RowsLeft => {
                (entry.batch.iter()).all(|batch| !self.batches.contains(batch.list.as_str()))
            }
            Concern::UnsentKey(key) => keys.mark_of(key).is_none(),
            // A row with a mark has been sent since, or is listed as uncertain.
            Concern::Refused | Concern::Difference | Concern::Unsent => {
                (entry.keys().last()).is_none_or(|key| keys.mark_of(key).is_none())
            }
        }
    }
}

/// Runs with the same topic have met the same thing.
fn topic(entry: &Entry, concern: &Concern) -> String {
    let given = &entry.given;
    let failure = entry.report.error.as_ref();
    let words = failure.map(|failure| (failure.step, without_durations(&failure.message)));
    let job = (&given.file, &entry.report.inputs, entry.keys());

    let last_write = entry.last_write.as_ref();
    let is_in_doubt = last_write.is_some_and(|sent| sent.write.status != WriteStatus::Accepted);

    let about = match concern {
        Concern::Key(_) | Concern::UnsentKey(_) | Concern::SignIn => json!(null),
        Concern::RowsLeft => json!(entry.id),
        // Each run that may have half happened needs a look of its own.
        Concern::Uncertain if entry.state == State::Uncertain || is_in_doubt => json!(entry.id),
        _ if entry.keys().is_empty() => json!((job, words)),
        _ => json!(entry.keys()),
    };
    json!((concern, &given.profile, &given.base_url, about)).to_string()
}
