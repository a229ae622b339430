//! Fits the matcher's weights on the relocation benchmark, and cross-validates them by site.
//!
//!     zcat dev.jsonl.gz | cargo run --release --example fit > src/domain/matching/weights.json
//!
//! The weights maximise the softmax's likelihood on each page as it is and with its target removed, pulled toward
//! the priors. Features that the benchmark never shows, such as test ids and dialogs, keep their priors.

mod relocation;

use relocation::{Captured, Ranking};
use retread::unstable::{FEATURES, SURE, weigh};
use serde::Deserialize;

/// How strongly a weight is pulled toward its prior.
const PULL: f32 = 1.0;
const ROUNDS: usize = 400;
const RATE: f32 = 0.03;
const FOLDS: usize = 7;

#[derive(Deserialize)]
struct Site {
    old: Vec<Captured>,
    new: Vec<Captured>,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    old: usize,
    new: Vec<usize>,
    remove: Vec<usize>,
    gap: usize,
    #[serde(default)]
    bad_label: bool,
}

struct Case {
    site: usize,
    ranking: Ranking,
    /// The acceptable answers; none where the target was removed.
    answers: Vec<usize>,
}

/// The page with the target cut out, and its later siblings moved up into the gap.
fn without(page: &[Captured], target: &Target) -> Vec<Captured> {
    let gap = &page[target.gap];
    let (stem, place) = gap
        .xpath
        .trim_end_matches(']')
        .rsplit_once('[')
        .unwrap_or_default();
    let place: usize = place.parse().unwrap_or_default();
    let follower = page
        .iter()
        .find(|each| each.xpath == format!("{stem}[{}]", place + 1))
        .unwrap_or(gap);
    let is_inside =
        |inner: &Captured, outer: &Captured| inner.xpath.starts_with(&format!("{}/", outer.xpath));
    let removed: Vec<_> = target.remove.iter().map(|&index| &page[index]).collect();
    let outermost: Vec<_> = removed
        .iter()
        .filter(|each| !each.text.is_empty() && !removed.iter().any(|outer| is_inside(each, outer)))
        .collect();
    let kept = page
        .iter()
        .enumerate()
        .filter(|(index, _)| !target.remove.contains(index));
    kept.map(|(_, original)| {
        let mut each = original.clone();
        for gone in outermost.iter().filter(|gone| is_inside(gone, original)) {
            each.text = each
                .text
                .replacen(&gone.text, "", 1)
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
        }
        let step = original
            .xpath
            .strip_prefix(stem)
            .and_then(|rest| rest.strip_prefix('[')?.split_once(']'));
        if let Some((number, rest)) = step.and_then(|(number, rest)| {
            Some((
                number
                    .parse::<usize>()
                    .ok()
                    .filter(|number| *number > place)?,
                rest,
            ))
        }) {
            each.xpath = format!("{stem}[{}]{rest}", number - 1);
            (each.x, each.y) = (each.x + gap.x - follower.x, each.y + gap.y - follower.y);
        }
        each
    })
    .collect()
}

/// Adds one case's gradient of the negative log likelihood.
fn add_gradient(case: &Case, weights: &[f32], gradient: &mut [f32]) {
    let allowed = case
        .ranking
        .candidates
        .iter()
        .filter(|candidate| candidate.veto.is_none());
    let odds: Vec<_> = allowed
        .map(|candidate| {
            let score: f32 = candidate
                .features
                .iter()
                .zip(weights)
                .map(|(value, weight)| value * weight)
                .sum();
            (
                &candidate.features,
                f64::from(score).exp(),
                case.answers
                    .contains(&case.ranking.indexes[candidate.index]),
            )
        })
        .collect();
    let all = 1.0 + odds.iter().map(|(_, odds, _)| odds).sum::<f64>();
    let right: f64 = odds
        .iter()
        .filter(|(.., right)| *right)
        .map(|(_, odds, _)| odds)
        .sum();
    for (features, odds, is_right) in odds {
        let error = (odds / all - if is_right { odds / right } else { 0.0 }) as f32;
        gradient
            .iter_mut()
            .zip(features)
            .for_each(|(slope, value)| *slope += error * value);
    }
}

/// Gradient descent with Adam's step sizes.
fn fit(cases: &[&Case]) -> Vec<f32> {
    let mut weights: Vec<f32> = FEATURES.iter().map(|feature| feature.prior).collect();
    let (mut means, mut squares) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
    for round in 0..ROUNDS {
        let mut gradient: Vec<f32> = weights
            .iter()
            .zip(FEATURES)
            .map(|(weight, feature)| PULL * (weight - feature.prior))
            .collect();
        cases
            .iter()
            .for_each(|case| add_gradient(case, &weights, &mut gradient));
        let rate = RATE * (1.0 - round as f32 / ROUNDS as f32);
        for (index, slope) in gradient.into_iter().enumerate() {
            means[index] = 0.9 * means[index] + 0.1 * slope;
            squares[index] = 0.99 * squares[index] + 0.01 * slope * slope;
            weights[index] -= rate * means[index] / (squares[index].sqrt() + 1e-6);
        }
    }
    weights
}

/// A case's best candidate: whether the target was there, whether that is it, and its confidence.
fn answer(case: &Case, weights: &[f32]) -> (bool, bool, f32) {
    let mut candidates = case.ranking.candidates.clone();
    weigh(&mut candidates, weights);
    let best = relocation::best(&candidates);
    (
        !case.answers.is_empty(),
        best.is_some_and(|best| case.answers.contains(&case.ranking.indexes[best.index])),
        best.map_or(0.0, |best| best.confidence),
    )
}

fn report(title: &str, answers: &[(bool, bool, f32)]) {
    let count = |test: &dyn Fn(bool, bool, f32) -> bool| {
        answers
            .iter()
            .filter(|&&(present, right, confidence)| test(present, right, confidence))
            .count() as f32
    };
    let targets = count(&|present, _, _| present) / 100.0;
    eprintln!(
        "{title}: top-1 {:.1}%",
        count(&|_, right, _| right) / targets
    );
    for threshold in [0.5, 0.6, SURE, 0.85, 0.9] {
        let covered = count(&|_, right, confidence| right && confidence >= threshold);
        let precision =
            100.0 * covered / count(&|present, _, confidence| present && confidence >= threshold);
        let false_accepts =
            count(&|present, _, confidence| !present && confidence >= threshold) / targets;
        let mark = if threshold == SURE { "  <- run" } else { "" };
        eprintln!(
            "  at {threshold}: coverage {:.1}%, precision {precision:.1}%, false accepts {false_accepts:.1}%{mark}",
            covered / targets
        );
    }
    for (from, to) in [(0.0, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 1.01)] {
        let within = |confidence: f32| (from..to).contains(&confidence);
        eprintln!(
            "  confidence from {from}: {} right of {}",
            count(&|_, right, confidence| right && within(confidence)),
            count(&|_, _, confidence| within(confidence))
        );
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut cases = Vec::new();
    for (site, line) in std::io::stdin().lines().enumerate() {
        let Site { old, new, targets } = serde_json::from_str(&line?)?;
        for target in targets.iter().filter(|target| !target.bad_label) {
            cases.push(Case {
                site,
                ranking: relocation::ask(&old, &new, target.old),
                answers: target.new.clone(),
            });
            cases.push(Case {
                site,
                ranking: relocation::ask(&old, &without(&new, target), target.old),
                answers: Vec::new(),
            });
        }
    }
    let held_out = (0..FOLDS).flat_map(|fold| {
        let (tested, trained): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.site % FOLDS == fold);
        let weights = fit(&trained);
        tested.into_iter().map(move |case| answer(case, &weights))
    });
    report("cross-validated by site", &held_out.collect::<Vec<_>>());
    let weights = fit(&cases.iter().collect::<Vec<_>>());
    report(
        "fitted on every site",
        &cases
            .iter()
            .map(|case| answer(case, &weights))
            .collect::<Vec<_>>(),
    );
    for case in cases
        .iter()
        .filter(|_| std::env::args().any(|word| word == "--misses"))
    {
        let (present, right, confidence) = answer(case, &weights);
        if (present && !right) || (confidence >= SURE) != present {
            let mut candidates = case.ranking.candidates.clone();
            weigh(&mut candidates, &weights);
            let show = |element: &retread::unstable::Element| {
                format!(
                    "{element} {}",
                    element.href.chars().take(70).collect::<String>()
                )
            };
            let truth = case
                .ranking
                .indexes
                .iter()
                .position(|index| case.answers.contains(index))
                .filter(|_| !right);
            let truth = truth.map(|index| {
                format!(
                    "; it is {} {:?}",
                    show(&case.ranking.page[index]),
                    candidates
                        .iter()
                        .find(|each| each.index == index)
                        .map(|each| &each.veto)
                )
            });
            let best = candidates
                .first()
                .map(|best| show(&case.ranking.page[best.index]));
            eprintln!(
                "{} {confidence:.2} {} -> {}{}",
                if present { "present" } else { "removed" },
                show(&case.ranking.fingerprint.element),
                best.unwrap_or_default(),
                truth.unwrap_or_default()
            );
        }
    }
    let named: serde_json::Map<_, _> = FEATURES
        .iter()
        .zip(weights)
        .map(|(feature, weight)| {
            (
                feature.name.to_owned(),
                ((f64::from(weight) * 100.0).round() / 100.0).into(),
            )
        })
        .collect();
    println!("{:#}", serde_json::Value::from(named));
    Ok(())
}
