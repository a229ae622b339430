//! The page at one moment, with its elements ranked against a target.

use std::collections::HashSet;

use super::target::StepTarget;
use crate::domain::element::{Element, Snapshot};
use crate::domain::matching::{self, Candidate, Wanted};

/// How many near misses are logged, and named in a failure.
const MOST_CLOSEST: usize = 3;

pub struct Survey {
    pub snapshot: Snapshot,
    pub ranked: Vec<Candidate>,
    /// Whether the page has changed its words as a whole.
    pub is_translated: bool,
}

impl Survey {
    pub fn new(snapshot: Snapshot, target: &StepTarget<'_>) -> Self {
        let mut survey = Self {
            is_translated: target.is_site_translated
                || matching::is_translated(&target.fingerprint, &snapshot),
            snapshot,
            ranked: Vec::new(),
        };
        survey.ranked = matching::rank(&survey.wanted(target), &survey.snapshot.elements);
        survey
    }

    /// What the matcher looks for, on this page.
    pub fn wanted<'a>(&'a self, target: &'a StepTarget<'_>) -> Wanted<'a> {
        Wanted {
            page: &self.snapshot.address,
            is_translated: self.is_translated,
            ..target.wanted()
        }
    }

    /// The keys of the elements on show.
    pub fn on_show(&self) -> HashSet<String> {
        let shown = self.snapshot.elements.iter().filter(|each| !each.hidden);
        shown.map(Element::key).collect()
    }

    pub fn element(&self, candidate: &Candidate) -> &Element {
        &self.snapshot.elements[candidate.index]
    }

    /// Whether an element is the one of the page's elements that passes a test.
    pub fn is_only(&self, element: &Element, test: impl Fn(&Element) -> bool) -> bool {
        let passing = self.snapshot.elements.iter().filter(|each| test(each));
        passing.map(|each| each.node).eq([element.node])
    }

    /// Whether the step's row or container is there.
    pub fn has_scope(&self) -> bool {
        self.snapshot.scopes > 0
    }

    /// The candidate that the matcher is sure of, if there is one. It may be hidden.
    pub fn best_match(&self, target: &StepTarget<'_>) -> Option<&Candidate> {
        match matching::decide(&self.wanted(target), &self.snapshot.elements, &self.ranked) {
            matching::Decision::Match(best) => Some(best),
            _ => None,
        }
    }

    /// The elements on show that came closest.
    fn closest(&self) -> Vec<&Candidate> {
        let mut shown: Vec<_> = self
            .ranked
            .iter()
            .filter(|each| !self.element(each).hidden)
            .collect();
        shown.sort_by(|one, other| other.score.total_cmp(&one.score));
        shown.truncate(MOST_CLOSEST);
        shown
    }

    pub fn findings(&self) -> Findings {
        let mut near_misses = Vec::new();
        for candidate in self.closest() {
            let element = self.element(candidate);
            near_misses.push(match &candidate.veto {
                Some(veto) => format!("{element}: {veto}"),
                None if candidate.confidence >= matching::SURE => {
                    format!("{element}: a likely match, which was not taken")
                }
                None => format!(
                    "{element}: not alike enough ({:.0}%)",
                    candidate.confidence * 100.0
                ),
            });
        }
        near_misses.dedup();

        Findings {
            near_misses,
            closest: self.closest().first().map(|best| self.element(best).node),
            lacks_scope: !self.has_scope(),
        }
    }

    pub fn log(&self, target: &StepTarget<'_>) {
        for candidate @ Candidate {
            score,
            veto,
            features,
            ..
        } in self.closest()
        {
            let present = matching::FEATURES
                .iter()
                .zip(features)
                .filter(|(_, value)| **value > 0.05);
            let evidence: Vec<_> = present
                .map(|(feature, value)| format!("{} {value:.1}", feature.name))
                .collect();
            let element = self.element(candidate);
            tracing::debug!(
                "{element} for {}: {score:.1} {veto:?}: {}",
                target.written,
                evidence.join(", ")
            );
        }
    }
}

/// What the latest survey found, for the message of a failure.
#[derive(Default)]
pub struct Findings {
    /// The closest elements, each with why it was not taken.
    pub near_misses: Vec<String>,
    /// The node of the first of them.
    pub closest: Option<u32>,
    /// Whether the step's row or container was not there.
    pub lacks_scope: bool,
}
