//! Tells a run's observers where it is and what it sends, with no secret in either.

use std::sync::Arc;

use super::marks::Progress;
use crate::domain::report::{Outcome, WriteReport};
use crate::domain::secrets::KnownSecrets;
use crate::domain::trail::{Place, RowKey, SentWrite};

pub struct Trail {
    observers: Vec<Arc<dyn Progress>>,
    secrets: KnownSecrets,
    /// The row of each loop that the run is inside, outermost first.
    rows: Vec<(String, Option<RowKey>)>,
    place: Place,
    has_sent: bool,
}

impl Trail {
    pub fn new(observers: Vec<Arc<dyn Progress>>) -> Self {
        Self {
            observers,
            secrets: KnownSecrets::default(),
            rows: Vec::new(),
            place: Place::default(),
            has_sent: false,
        }
    }

    /// Takes in the secrets that the run knows by now. They only ever grow in number.
    pub fn hide(&mut self, secrets: &KnownSecrets) {
        if secrets.values().count() > self.secrets.values().count() {
            self.secrets = secrets.clone();
        }
    }

    pub fn enter_row(&mut self, name: &str, key: Option<RowKey>) {
        self.rows.push((name.to_owned(), key));
    }

    pub fn leave_row(&mut self) {
        self.rows.pop();
    }

    /// Fails if an observer wants the run to stop before this step.
    pub fn begin_step(&mut self, number: usize, goal: &str) -> Outcome<()> {
        // A list's name is retread's own, and must still name that list afterwards.
        let hidden = |key: &RowKey| RowKey {
            list: key.list.clone(),
            key: self.secrets.text(&key.key),
        };
        let rows = self.rows.iter();
        self.place = Place {
            step: number,
            goal: self.secrets.text(goal),
            rows: rows
                .clone()
                .map(|(row, _)| self.secrets.text(row))
                .collect(),
            keys: rows.flat_map(|(_, key)| key).map(hidden).collect(),
        };

        let mut observers = self.observers.iter();
        observers.try_for_each(|observer| observer.begins(&self.place))
    }

    /// A write that may be only the page's statistics must not take the place of one that matters.
    pub fn note_write(&mut self, write: WriteReport, is_surely_meant: bool) {
        if self.has_sent && !is_surely_meant {
            return;
        }
        let Some(write) = self.secrets.clean(Some(write)) else {
            return;
        };

        self.has_sent = true;
        let at = self.place.clone();
        let sent = SentWrite { at, write };
        for observer in &self.observers {
            observer.sends(&sent);
        }
    }
}
