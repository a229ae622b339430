//! Fits the matcher's weights on the relocation benchmark, and cross-validates them by site.
//!
//!     zcat dev.jsonl.gz | cargo run --release --example fit > src/domain/matching/weights.json
//!
//! The weights maximise the softmax's likelihood on each page as it is and with its target removed,
//! pulled toward the priors. Features that the benchmark never shows, such as test ids and dialogs,
//! keep their priors. `--misses` also lists the cases that the fitted weights get wrong.

mod cases;
mod descent;
#[path = "../relocation/mod.rs"]
mod relocation;
mod scores;

use cases::Case;
use retread::unstable::FEATURES;
use scores::Answer;
use serde_json::Value;

const FOLDS: usize = 7;

/// Each case's answer under weights that were fitted without its site.
fn cross_validate(cases: &[Case]) -> Vec<Answer> {
    let mut answers = Vec::new();
    for fold in 0..FOLDS {
        let (tested, trained): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| case.site % FOLDS == fold);
        let weights = descent::fit(&trained);
        answers.extend(tested.iter().map(|case| Answer::of(case, &weights)));
    }
    answers
}

/// The contents of `weights.json`.
fn by_name(weights: &[f32]) -> Value {
    let rounded = |weight: f32| (f64::from(weight) * 100.0).round() / 100.0;
    FEATURES
        .iter()
        .zip(weights)
        .map(|(feature, weight)| (feature.name, rounded(*weight)))
        .collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut cases = Vec::new();
    for (site, line) in std::io::stdin().lines().enumerate() {
        cases.extend(cases::of_site(site, &line?)?);
    }

    scores::print("cross-validated by site", &cross_validate(&cases));

    let weights = descent::fit(&cases.iter().collect::<Vec<_>>());
    let answers: Vec<_> = cases
        .iter()
        .map(|case| Answer::of(case, &weights))
        .collect();
    scores::print("fitted on every site", &answers);

    if std::env::args().any(|argument| argument == "--misses") {
        for case in &cases {
            scores::print_if_missed(case, &weights);
        }
    }
    println!("{:#}", by_name(&weights));
    Ok(())
}
