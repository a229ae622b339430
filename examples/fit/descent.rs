//! Gradient descent with Adam's step sizes.

use retread::unstable::{Candidate, FEATURES};

use crate::cases::Case;

/// How strongly a weight is pulled toward its prior.
const PULL: f32 = 1.0;
/// Taking something for a target that has gone is worse than missing one that is there.
const WEIGHT_OF_REMOVED: f32 = 1.3;
const ROUNDS: usize = 400;
/// The first round's learning rate. It falls to nothing by the last.
const RATE: f32 = 0.03;

pub fn fit(cases: &[&Case]) -> Vec<f32> {
    let mut weights: Vec<f32> = FEATURES.iter().map(|feature| feature.prior).collect();
    // Running averages of each weight's slope, and of its square.
    let mut means = vec![0.0; weights.len()];
    let mut squares = vec![0.0; weights.len()];

    for round in 0..ROUNDS {
        let mut gradient: Vec<f32> = weights
            .iter()
            .zip(FEATURES)
            .map(|(weight, feature)| PULL * (weight - feature.prior))
            .collect();
        for case in cases {
            add_gradient(case, &weights, &mut gradient);
        }

        let rate = RATE * (1.0 - round as f32 / ROUNDS as f32);
        for (index, slope) in gradient.into_iter().enumerate() {
            means[index] = 0.9 * means[index] + 0.1 * slope;
            squares[index] = 0.99 * squares[index] + 0.01 * slope * slope;
            weights[index] -= rate * means[index] / (squares[index].sqrt() + 1e-6);
        }
    }
    weights
}

/// A candidate's odds against "no match", whose own are 1.
fn odds(candidate: &Candidate, weights: &[f32]) -> f64 {
    let terms = candidate.features.iter().zip(weights);
    let score: f32 = terms.map(|(value, weight)| value * weight).sum();
    f64::from(score).exp()
}

/// Adds one case's gradient of the negative log likelihood.
fn add_gradient(case: &Case, weights: &[f32], gradient: &mut [f32]) {
    let allowed: Vec<_> = case
        .ranking
        .candidates
        .iter()
        .filter(|candidate| candidate.veto.is_none())
        .map(|candidate| (candidate, odds(candidate, weights)))
        .collect();
    let all_odds = 1.0 + allowed.iter().map(|(_, odds)| odds).sum::<f64>();
    let right_odds: f64 = allowed
        .iter()
        .filter(|(candidate, _)| case.accepts(candidate.index))
        .map(|(_, odds)| odds)
        .sum();

    // No weight can bring back an answer that is vetoed or not on the shortlist.
    if !case.answers.is_empty() && right_odds == 0.0 {
        return;
    }

    let is_removed = case.answers.is_empty();
    let weight = case.weight * if is_removed { WEIGHT_OF_REMOVED } else { 1.0 };
    for (candidate, odds) in allowed {
        let wanted = if case.accepts(candidate.index) {
            odds / right_odds
        } else {
            0.0
        };
        let error = weight * (odds / all_odds - wanted) as f32;
        for (slope, value) in gradient.iter_mut().zip(&candidate.features) {
            *slope += error * value;
        }
    }
}
