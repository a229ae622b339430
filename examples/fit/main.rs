//! Fits the matcher's weights, and cross-validates them by site and by application.
//!
//!     zcat dev.jsonl.gz | cargo run --release --example fit harvest.jsonl > weights.rs
//!
//! Standard input is the relocation benchmark, and the arguments are what `bench/harvest.mjs`
//! wrote. The result replaces `src/domain/matching/weights.rs`. The weights maximise the softmax's
//! likelihood on each page as it is and with its target removed, pulled toward the priors.
//! `--misses` also lists the cases that the fitted weights get wrong.

mod cases;
mod descent;
mod harvest;
#[path = "../relocation/mod.rs"]
mod relocation;
mod scores;

use std::error::Error;

use cases::Case;
use retread::unstable::FEATURES;
use scores::Answer;

const FOLDS: usize = 7;
/// A feature that fewer cases have keeps much of its prior, and is named.
const FEW_CASES: usize = 10;

/// The cases that are held out, answered under weights that were fitted on all the others.
fn held_out(cases: &[Case], is_held_out: impl Fn(usize) -> bool) -> Vec<Answer> {
    let (tested, trained): (Vec<_>, Vec<_>) = cases.iter().partition(|case| is_held_out(case.site));
    let weights = descent::fit(&trained);
    tested
        .iter()
        .map(|case| Answer::of(case, &weights))
        .collect()
}

/// Adds the harvests' cases, with a site for each application from `first` on. Gives their names.
fn add_harvests(
    files: &[String],
    first: usize,
    cases: &mut Vec<Case>,
) -> Result<Vec<String>, Box<dyn Error>> {
    let mut applications: Vec<String> = Vec::new();
    for file in files {
        for line in std::fs::read_to_string(file)?.lines() {
            let page: harvest::Page = serde_json::from_str(line)?;
            if applications.last() != Some(&page.application) {
                applications.push(page.application.clone());
            }
            cases.extend(harvest::cases_of(first + applications.len() - 1, &page));
        }
    }
    Ok(applications)
}

fn print_thin_features(cases: &[Case]) {
    for (index, feature) in FEATURES.iter().enumerate() {
        let has_it = |case: &&Case| {
            let mut candidates = case.ranking.candidates.iter();
            candidates.any(|each| each.veto.is_none() && each.features[index] != 0.0)
        };
        let count = cases.iter().filter(has_it).count();
        if count < FEW_CASES {
            eprintln!("only {count} cases have {}", feature.name);
        }
    }
}

fn print_source(weights: &[f32]) {
    println!("//! The matcher's weights, as `examples/fit` writes them.\n");
    println!("// A weight may come near a mathematical constant by chance.");
    println!("#[allow(clippy::approx_constant)]");
    println!("pub const FITTED: &[(&str, f32)] = &[");
    for (feature, weight) in FEATURES.iter().zip(weights) {
        println!("    ({:?}, {weight:.2}),", feature.name);
    }
    println!("];");
}

fn main() -> Result<(), Box<dyn Error>> {
    let (flags, files): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|each| each.starts_with("--"));
    let mut cases = Vec::new();
    let mut sites = 0;
    for line in std::io::stdin().lines() {
        cases.extend(cases::of_site(sites, &line?)?);
        sites += 1;
    }
    let applications = add_harvests(&files, sites, &mut cases)?;

    let by_fold = |fold| held_out(&cases, |site| site < sites && site % FOLDS == fold);
    let answers: Vec<_> = (0..FOLDS).flat_map(by_fold).collect();
    scores::print("benchmark, cross-validated by site", &answers);

    let mut answers = Vec::new();
    for (own, name) in (sites..).zip(&applications) {
        let own_answers = held_out(&cases, |site| site == own);
        scores::print_line(name, &own_answers);
        answers.extend(own_answers);
    }
    scores::print("applications, each held out", &answers);

    let weights = descent::fit(&cases.iter().collect::<Vec<_>>());
    print_thin_features(&cases);
    if flags.iter().any(|flag| flag == "--misses") {
        for case in &cases {
            scores::print_if_missed(case, &weights);
        }
    }
    print_source(&weights);
    Ok(())
}
