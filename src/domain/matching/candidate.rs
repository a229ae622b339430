//! A shortlisted element: its score, its confidence, and the reasons for them in words.

use super::features::{FEATURES, WEIGHTS};
use super::{Veto, Wanted};
use crate::domain::element::Element;
use crate::domain::words;

/// How many reasons a report gives for a heal.
const MOST_REASONS: usize = 3;
/// A feature is given as a reason only if its value is above this.
const CLEARLY_PRESENT: f32 = 0.5;

/// One element on the shortlist.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Its index in the page.
    pub index: usize,
    /// The index of the first candidate that does the very same thing.
    pub group: usize,
    /// Its evidence, in the order of [`FEATURES`].
    pub features: Vec<f32>,
    /// Its score. "No match" scores 0.
    pub score: f32,
    /// The chance that it, or a duplicate of it, is the recorded element.
    pub confidence: f32,
    /// Why it is ruled out.
    pub veto: Option<Veto>,
}

impl Candidate {
    /// The strongest evidence in words, and the old label if that has changed.
    pub fn reasons(&self, wanted: &Wanted<'_>, page: &[Element]) -> String {
        let mut parts = Vec::new();
        let strongest = self.strongest_reasons();
        if !strongest.is_empty() {
            parts.push(strongest.join(", "));
        }

        let old = &wanted.fingerprint.element.label;
        let new = &page[self.index].label;
        if !old.is_empty() && words::fold(old) != words::fold(new) {
            parts.push(format!("renamed from {}", words::excerpt(old, 40)));
        }
        parts.join("; ")
    }

    fn strongest_reasons(&self) -> Vec<&'static str> {
        let mut contributions = Vec::new();
        for ((feature, &value), &weight) in FEATURES.iter().zip(&self.features).zip(&WEIGHTS) {
            if !feature.reason.is_empty() && value > CLEARLY_PRESENT && weight > 0.0 {
                contributions.push((value * weight, feature.reason));
            }
        }
        contributions.sort_by(|(one, _), (other, _)| other.total_cmp(one));

        // Several features share one reason.
        let mut reasons = Vec::new();
        for (_, reason) in contributions {
            if !reasons.contains(&reason) {
                reasons.push(reason);
            }
        }
        reasons.truncate(MOST_REASONS);
        reasons
    }
}

/// Scores the candidates with `weights` and sorts them, best first and vetoed ones last.
pub fn weigh(candidates: &mut [Candidate], weights: &[f32]) {
    for candidate in candidates.iter_mut() {
        let terms = candidate.features.iter().zip(weights);
        candidate.score = terms.map(|(value, weight)| value * weight).sum();
    }

    set_confidences(candidates);

    candidates.sort_by(|one, other| {
        let by_veto = one.veto.is_some().cmp(&other.veto.is_some());
        by_veto.then(other.score.total_cmp(&one.score))
    });
}

/// A softmax over the candidates that have no veto. Duplicates pool their shares, so that two links
/// to one page don't halve each other's confidence.
fn set_confidences(candidates: &mut [Candidate]) {
    /// "No match" scores 0, and e⁰ is 1.
    const ODDS_OF_NO_MATCH: f64 = 1.0;

    let odds_by_group: Vec<(usize, f64)> = candidates
        .iter()
        .filter(|candidate| candidate.veto.is_none())
        .map(|candidate| (candidate.group, f64::from(candidate.score).exp()))
        .collect();
    let total = ODDS_OF_NO_MATCH + odds_by_group.iter().map(|(_, odds)| odds).sum::<f64>();

    for candidate in candidates.iter_mut().filter(|each| each.veto.is_none()) {
        let pooled: f64 = odds_by_group
            .iter()
            .filter(|(group, _)| *group == candidate.group)
            .map(|(_, odds)| odds)
            .sum();
        candidate.confidence = (pooled / total) as f32;
    }
}
