//! Finds a run's values in a write.

use super::body::Field;
use super::date::is_read_day_first;
use super::entries::{Content, Entries, Entry};
use super::form::FormState;
use super::outgoing::Outgoing;
use super::shape::{Carried, Fit};
use super::spelling::{holds, is_distinctive, is_in_cents, is_same};
use crate::domain::words::{contains_phrase, stems};

/// A value that many fields repeat is known well enough by the first few.
const MOST_FIELDS: usize = 4;

/// What is known when a write is sent.
#[derive(Clone, Copy)]
pub struct Known<'a> {
    pub entries: &'a Entries,
    pub form: &'a FormState,
}

impl Known<'_> {
    /// Where a write carries this run's values.
    pub fn carried_by(&self, write: &Outgoing) -> Vec<Carried> {
        let mut all = self.entries_in(write);
        for selector in self.entries.selectors() {
            let mut texts = selector.names();
            texts.retain(|text| is_distinctive(text));

            let fields = keys_where(write, |field| spells(field, &texts, Fit::Whole));
            if !fields.is_empty() {
                all.push(Carried {
                    from: selector.source.clone(),
                    back: 0,
                    fields,
                    fit: Fit::Word,
                });
            }
        }
        all
    }

    /// Where it carries what steps entered.
    pub fn entries_in(&self, write: &Outgoing) -> Vec<Carried> {
        let entries = self.entries.all();
        let mut all: Vec<Carried> = Vec::new();

        for (place, entry) in entries.iter().enumerate().rev() {
            let later = &entries[place + 1..];
            let again = || later.iter().filter(|other| other.source == entry.source);
            // What was entered twice is one value, and what was overwritten on a page long gone
            // is none.
            if again().any(|other| other.content == entry.content || !entry.is_pending) {
                continue;
            }
            if let Some((fields, fit)) = self.place_of(entry, write) {
                all.push(Carried {
                    from: entry.source.clone(),
                    back: again().count(),
                    fit: date_order(entry, &fields, write).unwrap_or(fit),
                    fields,
                });
            }
        }
        all.reverse();
        all
    }

    /// Whether it carries a value whose control was a guess.
    pub fn carries_guess(&self, write: &Outgoing) -> bool {
        let mut entries = self.entries.all().iter();
        entries.any(|entry| {
            entry.is_guess && entry.is_pending && self.place_of(entry, write).is_some()
        })
    }

    /// The fields that hold an entry, by the best evidence that there is.
    fn place_of(&self, entry: &Entry, write: &Outgoing) -> Option<(Vec<String>, Fit)> {
        let text = entry.text().filter(|text| !text.trim().is_empty())?;
        let texts = entry.spellings();
        let is_own = |field: &Field| field.is_from_control(&entry.name);
        // The site may complete what was only a part, or look up what an earlier page was given.
        let loosen = |fit: Fit, is_loose: bool| match fit {
            Fit::Whole if is_loose => Fit::Part,
            other => other,
        };
        let is_part = matches!(entry.content, Content::Part(_));

        for fit in [Fit::Whole, Fit::Cents, Fit::Part] {
            let own = keys_where(write, |field| is_own(field) && spells(field, &texts, fit));
            if !own.is_empty() {
                return Some((own, loosen(fit, is_part)));
            }
        }

        // An option's value is often a small number, which says nothing outside a field that is
        // named after its control.
        let mut texts = texts;
        texts.retain(|each| is_distinctive(each) || (each == text && entry.is_pending));
        for fit in [Fit::Whole, Fit::Cents, Fit::Part] {
            if fit != Fit::Whole && !is_distinctive(text) {
                break;
            }
            let fields = keys_where(write, |field| {
                let is_route = field.is_in_path() && (fit != Fit::Whole || !is_distinctive(text));
                !is_route && spells(field, &texts, fit)
            });
            if !fields.is_empty() {
                return Some((fields, loosen(fit, is_part || !entry.is_pending)));
            }
        }

        let texts = entry.spellings();
        let named = keys_where(write, |field| {
            entry.is_pending && is_named_after(field, entry) && spells(field, &texts, Fit::Whole)
        });
        (!named.is_empty()).then_some((named, Fit::Whole))
    }
}

/// Whether a field's name has a word of a control's name or label, as `statusId` has of "Status".
fn is_named_after(field: &Field, entry: &Entry) -> bool {
    let own = stems(&format!("{} {}", entry.name, entry.label));
    let words = stems(field.leaf());
    words
        .iter()
        .any(|word| is_distinctive(word) && own.contains(word))
}

/// How the page read an entered date, if the fields that hold it tell.
fn date_order(entry: &Entry, keys: &[String], write: &Outgoing) -> Option<Fit> {
    let text = entry.text()?;
    let holding = keys.iter().flat_map(|key| write.with_key(key));
    let is_day_first = holding
        .filter(|field| is_same(&field.value, text))
        .find_map(|field| is_read_day_first(&field.value, text))?;

    Some(if is_day_first {
        Fit::DayFirst
    } else {
        Fit::MonthFirst
    })
}

/// Whether a field holds one of the texts.
pub fn spells(field: &Field, texts: &[String], fit: Fit) -> bool {
    texts.iter().any(|text| match fit {
        Fit::Whole => is_same(&field.value, text),
        Fit::DayFirst | Fit::MonthFirst => {
            let order = is_read_day_first(&field.value, text);
            is_same(&field.value, text) && order.is_none_or(|is| is == (fit == Fit::DayFirst))
        }
        Fit::Cents => is_in_cents(&field.value, text),
        Fit::Word => is_same(&field.value, text) || contains_phrase(&field.value, text),
        Fit::Part => holds(&field.value, text),
    })
}

fn keys_where(write: &Outgoing, test: impl Fn(&Field) -> bool) -> Vec<String> {
    let mut keys = Vec::new();
    for field in write.fields.iter().filter(|field| test(field)) {
        let key = field.key();
        if keys.len() < MOST_FIELDS && !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys
}
