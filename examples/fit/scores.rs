//! How well some weights do, printed on standard error.

use retread::unstable::{Candidate, Element, SURE, weigh};

use crate::cases::Case;
use crate::relocation;

/// The best candidate for a case.
pub struct Answer {
    /// Whether the target was on the page.
    is_present: bool,
    is_right: bool,
    confidence: f32,
}

impl Answer {
    pub fn of(case: &Case, weights: &[f32]) -> Self {
        let candidates = reweighed(case, weights);
        let best = relocation::best(&candidates);
        Self {
            is_present: !case.answers.is_empty(),
            is_right: best.is_some_and(|best| case.accepts(best.index)),
            confidence: best.map_or(0.0, |best| best.confidence),
        }
    }
}

fn reweighed(case: &Case, weights: &[f32]) -> Vec<Candidate> {
    let mut candidates = case.ranking.candidates.clone();
    weigh(&mut candidates, weights);
    candidates
}

fn count(answers: &[Answer], test: impl Fn(&Answer) -> bool) -> f32 {
    answers.iter().filter(|answer| test(answer)).count() as f32
}

/// Coverage, precision and false accepts at a threshold.
fn figures(answers: &[Answer], threshold: f32) -> String {
    let one_percent = count(answers, |answer| answer.is_present) / 100.0;
    let accepted = |test: fn(&Answer) -> bool| {
        count(answers, |answer| {
            answer.confidence >= threshold && test(answer)
        })
    };
    let right = accepted(|answer| answer.is_right);
    let coverage = right / one_percent;
    let precision = 100.0 * right / accepted(|answer| answer.is_present);
    let false_accepts = accepted(|answer| !answer.is_present) / one_percent;
    format!("coverage {coverage:.1}%, precision {precision:.1}%, false accepts {false_accepts:.1}%")
}

/// The figures at the threshold that a run uses.
pub fn print_line(title: &str, answers: &[Answer]) {
    let present = count(answers, |answer| answer.is_present);
    let top_1 = 100.0 * count(answers, |answer| answer.is_right) / present;
    eprintln!(
        "{title}: {present} cases, top-1 {top_1:.1}%, {}",
        figures(answers, SURE)
    );
}

pub fn print(title: &str, answers: &[Answer]) {
    print_line(title, answers);
    for threshold in [0.5, 0.6, 0.7, 0.8, 0.85, 0.9] {
        eprintln!("  at {threshold}: {}", figures(answers, threshold));
    }

    for band in [0.0..0.1, 0.1..0.5, 0.5..0.9, 0.9..1.01] {
        let is_within = |answer: &Answer| band.contains(&answer.confidence);
        let right = count(answers, |answer| answer.is_right && is_within(answer));
        let all = count(answers, is_within);
        eprintln!("  confidence from {}: {right} right of {all}", band.start);
    }
}

fn show(element: &Element) -> String {
    let href: String = element.href.chars().take(70).collect();
    format!("{element} {href}")
}

/// Prints a case that a run would get wrong, or would refuse though its target is there.
pub fn print_if_missed(case: &Case, weights: &[f32]) {
    let Answer {
        is_present,
        is_right,
        confidence,
    } = Answer::of(case, weights);
    let is_accepted = confidence >= SURE;
    let is_missed = if is_present {
        !is_right || !is_accepted
    } else {
        is_accepted
    };
    if !is_missed {
        return;
    }

    let page = &case.ranking.page;
    let candidates = reweighed(case, weights);
    let state = if is_present { "present" } else { "removed" };
    let wanted = show(&case.ranking.fingerprint.element);
    let best = candidates
        .first()
        .map_or_else(String::new, |best| show(&page[best.index]));
    eprint!("{} {state} {confidence:.2} {wanted} -> {best}", case.site);

    if !is_right && let Some(index) = (0..page.len()).find(|index| case.accepts(*index)) {
        let veto = candidates
            .iter()
            .find(|each| each.index == index)
            .map(|each| &each.veto);
        eprint!("; it is {} {veto:?}", show(&page[index]));
    }
    eprintln!();
}
