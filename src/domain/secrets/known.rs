//! A set of secrets' values, and the ways to keep them out of what is said or stored.

use std::collections::BTreeSet;
use std::ops::Range;

use super::clean::{self, Redactable};
use super::search::Search;
use super::spellings::is_commonplace;
use crate::domain::address_login::passwords_in;
use crate::domain::routine::Step;
use crate::domain::words::REDACTED;

/// The values to hide. The password in an address such as `https://pat:word@host` is hidden without
/// being known. It has no `Debug`, as it holds secrets.
#[derive(Clone, Default)]
pub struct KnownSecrets {
    values: BTreeSet<String>,
    search: Search,
}

impl KnownSecrets {
    /// Hides this value from here on.
    pub fn add(&mut self, secret: &str) {
        if self.values.insert(secret.to_owned()) {
            self.search.add(secret);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.values.iter().map(String::as_str)
    }

    /// Those that can't stand in a text by chance.
    pub fn distinctive(&self) -> Self {
        let mut distinctive = Self::default();
        for value in self.values().filter(|value| !is_commonplace(value)) {
            distinctive.add(value);
        }
        distinctive
    }

    /// Whether a text holds one of them, in any encoding.
    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// Whether a text holds one of them with no encoding at all.
    pub fn is_in_as_written(&self, text: &str) -> bool {
        let mut spellings = self.spellings_in(text).into_iter();
        spellings.any(|spelling| self.values().any(|value| spelling.contains(value)))
    }

    /// The parts of a text that stand for one of them.
    pub fn spellings_in<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let ranges = self.find(text).into_iter();
        ranges.map(|range| &text[range]).collect()
    }

    /// Text with the placeholder in place of each secret.
    pub fn text(&self, text: &str) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for range in self.find(text) {
            redacted += &text[copied..range.start];
            redacted += REDACTED;
            copied = range.end;
        }
        redacted + &text[copied..]
    }

    /// A value with the secrets taken out of all its text. If that can't be done, all of its text
    /// is withheld.
    pub fn clean<T: Redactable>(&self, value: T) -> T {
        let copy = clean::redacted_copy(&value, &|text| self.text(text));
        match copy {
            Ok(Some(copy)) => copy,
            Ok(None) => value,
            Err(_) => value.withheld(),
        }
    }

    /// Takes any echo of a secret out of what was recorded about some steps.
    pub fn clean_evidence(&self, steps: &mut [Step]) {
        for evidence in steps.iter_mut().filter_map(|step| step.evidence.as_mut()) {
            evidence.fingerprint = self.clean(evidence.fingerprint.take());
            evidence.to = self.clean(evidence.to.take());
            let effect = std::mem::take(&mut evidence.effect);
            evidence.effect = self.clean(Some(effect)).unwrap_or_default();
        }
    }

    /// Where they stand in a text: whole characters, in order and apart.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = self.search.find(text);
        found.extend(passwords_in(text));
        found.sort_by_key(|range| range.start);

        // Text may be redacted twice, and a secret may be part of the placeholder's own word.
        found.retain(|range| !is_inside_placeholder(text, range));

        let mut merged: Vec<Range<usize>> = Vec::new();
        for range in found {
            let start = text.floor_char_boundary(range.start);
            let end = text.ceil_char_boundary(range.end);
            match merged.last_mut() {
                Some(last) if start <= last.end => last.end = last.end.max(end),
                _ => merged.push(start..end),
            }
        }
        merged
    }
}

fn is_inside_placeholder(text: &str, range: &Range<usize>) -> bool {
    let mut starts = range.end.saturating_sub(REDACTED.len())..=range.start;
    starts.any(|start| text.as_bytes()[start..].starts_with(REDACTED.as_bytes()))
}
