//! A write as a run's report lists it.

use super::carried::{Known, spells};
use super::presets;
use super::reply::Stage;
use super::shape::title;
use super::tally::Passage;
use crate::domain::report::{WriteReport, WriteStatus};
use crate::domain::words::excerpt;

const LONGEST_VALUE: usize = 200;

/// It lists what steps entered and what the person left alone. Secrets are neither.
pub fn describe(passage: &Passage, known: Known<'_>) -> WriteReport {
    let write = &passage.exchange.write;
    let kept = presets::kept_in(write, known).into_iter();
    let mut carried: std::collections::BTreeMap<String, String> = kept
        .filter(|(_, kept)| !kept.value.is_empty())
        .map(|(field, kept)| (field, kept.value))
        .collect();

    for each in known.entries_in(write) {
        let Some(entry) = known.entries.find(&each.from, each.back) else {
            continue;
        };
        let texts = entry.spellings();
        let mut fields = write.fields.iter();
        // A field that holds more than the value may hold a secret too.
        if let Some(field) = fields
            .find(|field| each.fields.contains(&field.key()) && spells(field, &texts, each.fit))
        {
            carried.insert(field.name.clone(), excerpt(entry.shown(), LONGEST_VALUE));
        }
    }

    let status = match &passage.exchange.stage {
        _ if passage.identity.is_none() => WriteStatus::NotSent,
        _ if passage.is_turned_down && passage.is_substantial() => WriteStatus::Refused,
        Stage::Answered(reply) if !reply.is_cancelled() => match reply.denial() {
            None => WriteStatus::Accepted,
            Some(denial) if denial.is_plain() => WriteStatus::Refused,
            Some(_) => WriteStatus::Failed,
        },
        _ => WriteStatus::Unanswered,
    };
    WriteReport {
        request: title(&write.request, &write.operation.name),
        status,
        carried,
        readable: write.is_readable,
    }
}
