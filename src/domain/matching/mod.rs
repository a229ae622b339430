//! Finds a recorded element again on a changed page, or refuses.
//!
//! Each candidate gets a score from its [`features`], among them its place between the recorded neighbours.
//! A softmax over the candidates and a "no match" option turns the scores into confidences. A [`Veto`] rules a
//! candidate out whatever its score. `examples/fit.rs` fits the weights.

mod features;
mod joint;
mod profile;
#[cfg(test)]
mod tests;
mod veto;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use features::{FEATURES, actions};
use features::{PageFacts, Pair};
use joint::Anchors;
use profile::{Profile, same};
pub use veto::{Veto, veto};

use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::words;

/// The confidence that a heal needs.
pub const SURE: f32 = 0.75;
/// The confidence that it needs where the step changes data.
const SURE_TO_CHANGE: f32 = 0.85;
/// How many candidates get the full comparison.
const SHORTLIST: usize = 24;

static WEIGHTS: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let fitted: HashMap<&str, f32> =
        serde_json::from_str(include_str!("weights.json")).unwrap_or_default();
    FEATURES
        .iter()
        .map(|feature| fitted.get(feature.name).copied().unwrap_or(feature.prior))
        .collect()
});

/// What the step will do with the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Click, hover over or drag it.
    Point,
    /// Type in it.
    Enter,
    /// Choose among its options.
    Choose,
    /// Tick or untick it.
    Toggle,
    /// Read it.
    Read,
}

/// What is looked for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// The recorded evidence.
    pub fingerprint: &'a Fingerprint,
    /// What the step will do.
    pub purpose: Purpose,
    /// Whether the step changes data.
    pub changes: bool,
    /// Heals that a person has rejected, as `role "label"`.
    pub rejected: &'a [String],
}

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

/// The matcher's answer.
#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    /// This one.
    Match(&'a Candidate),
    /// Probably one of several.
    Ambiguous,
    /// Probably none.
    Missing,
}

impl Candidate {
    /// The strongest evidence in words.
    pub fn reasons(&self, wanted: &Wanted<'_>, page: &[Element]) -> String {
        let mut strong: Vec<_> = FEATURES
            .iter()
            .zip(&self.features)
            .zip(WEIGHTS.iter())
            .filter(|((feature, value), weight)| {
                !feature.reason.is_empty() && **value > 0.5 && **weight > 0.0
            })
            .collect();
        strong.sort_by(|((_, one), first), ((_, other), second)| {
            (*other * *second).total_cmp(&(*one * *first))
        });
        let mut reasons: Vec<String> = strong
            .iter()
            .map(|((feature, _), _)| feature.reason.to_owned())
            .collect();
        let mut said = std::collections::HashSet::new();
        reasons.retain(|reason| said.insert(reason.clone()));
        reasons.truncate(3);
        let (old, new) = (&wanted.fingerprint.element.label, &page[self.index].label);
        let renamed = (!old.is_empty() && words::fold(old) != words::fold(new))
            .then(|| format!("renamed from {}", words::excerpt(old, 40)));
        [
            Some(reasons.join(", ")).filter(|said| !said.is_empty()),
            renamed,
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join("; ")
    }
}

/// Scores the candidates with `weights` and sorts them, best first and vetoed ones last.
pub fn weigh(candidates: &mut [Candidate], weights: &[f32]) {
    for candidate in candidates.iter_mut() {
        candidate.score = candidate
            .features
            .iter()
            .zip(weights)
            .map(|(value, weight)| value * weight)
            .sum();
    }
    let odds: Vec<(usize, f64)> = candidates
        .iter()
        .filter(|each| each.veto.is_none())
        .map(|each| (each.group, f64::from(each.score).exp()))
        .collect();
    let total = 1.0 + odds.iter().map(|(_, odds)| odds).sum::<f64>();
    for candidate in candidates.iter_mut().filter(|each| each.veto.is_none()) {
        candidate.confidence = (odds
            .iter()
            .filter(|(group, _)| *group == candidate.group)
            .map(|(_, odds)| odds)
            .sum::<f64>()
            / total) as f32;
    }
    candidates.sort_by(|one, other| {
        one.veto
            .is_some()
            .cmp(&other.veto.is_some())
            .then(other.score.total_cmp(&one.score))
    });
}

/// The likeliest candidates, best first.
pub fn rank(wanted: &Wanted<'_>, page: &[Element]) -> Vec<Candidate> {
    let Fingerprint { element, near, .. } = wanted.fingerprint;
    let (profiles, recorded) = profile::profiles(page, std::iter::once(element).chain(near));
    let old = &recorded[0];
    let anchors = Anchors::find(old, &recorded[1..], &profiles);
    let fitting = || {
        profiles
            .iter()
            .enumerate()
            .filter(|(_, new)| veto::fits(wanted, new.element))
    };
    let count = |test: &dyn Fn(&Profile<'_>) -> bool| {
        fitting()
            .filter(|(_, new)| {
                !new.element.outside && !new.element.hidden && !new.element.behind && test(new)
            })
            .count()
    };
    let promise = |new: &Profile<'_>| {
        let traits = [
            element.kind() == new.element.kind(),
            element.submits && new.element.submits,
            new.element.focused,
            element.dialog.is_some() && new.element.dialog.is_some(),
        ];
        let same_lead_in = !element.caption.is_empty() && element.caption == new.element.caption;
        old.resemblance(new)
            + 3.0 * old.all_words.likeness(&new.all_words)
            + anchors.offset(new, 200.0)
            + 0.7 * (-old.distance(new) / 200.0).exp()
            + traits
                .into_iter()
                .chain([same_lead_in])
                .map(|holds| 0.6 * f32::from(u8::from(holds)))
                .sum::<f32>()
            - 0.5 * f32::from(u8::from(new.element.hidden))
            - 5.0 * f32::from(u8::from(new.element.outside))
    };
    let mut shortlist: Vec<_> = fitting()
        .map(|(index, new)| (promise(new), index, new))
        .collect();
    shortlist.sort_by(|one, other| other.0.total_cmp(&one.0));
    shortlist.truncate(SHORTLIST);
    let mut related = shortlist.iter().map(|(.., new)| new.element).filter(|new| {
        let both_submit = element.submits == new.submits || element.kind() != Kind::Button;
        new.kind() != Kind::Content
            && !new.hidden
            && !new.behind
            && both_submit
            && is_related(element, new)
            && veto(wanted, new).is_none()
    });
    let facts = PageFacts {
        named: count(&|new| same(old.name, new.name)),
        addressed: count(&|new| same(old.href, new.href)),
        of_its_kind: count(&|new| new.element.kind() == element.kind()),
        tables: count(&|new| {
            new.element.is_collection()
                && element
                    .hint
                    .split(' ')
                    .next()
                    .is_some_and(|first| new.element.hint.contains(first))
        }),
        editors: count(&|new| new.element.is_editor()),
        submitting: count(&|new| new.element.submits),
        only_related: related.next().filter(|_| related.next().is_none()),
    };
    let candidate = |&(_, index, new): &(f32, usize, &Profile<'_>)| {
        let pair = Pair {
            old,
            new,
            anchors: &anchors,
            page: &facts,
        };
        let group = shortlist
            .iter()
            .find(|(_, _, other)| other.is_duplicate_of(new))
            .map_or(index, |(_, first, _)| *first);
        Candidate {
            index,
            group,
            features: FEATURES
                .iter()
                .map(|feature| (feature.measure)(&pair))
                .collect(),
            score: 0.0,
            confidence: 0.0,
            veto: veto(wanted, new.element),
        }
    };
    let mut candidates: Vec<_> = shortlist.iter().map(candidate).collect();
    weigh(&mut candidates, &WEIGHTS);
    candidates
}

/// Whether the names, or the markup of a nameless one, say that both do the same.
pub fn is_related(old: &Element, new: &Element) -> bool {
    let stems = |element: &Element| {
        words::stems(
            &[&element.label, &element.text, &element.hint]
                .map(String::as_str)
                .join(" "),
        )
    };
    let (olds, news) = (stems(old), stems(new));
    let kept = |these: &[String], those: &[String]| {
        !these.is_empty() && these.iter().all(|word| those.contains(word))
    };
    let same_markup = || {
        [(&old.icon, &new.icon), (&old.test_id, &new.test_id)]
            .iter()
            .any(|(was, is)| !was.is_empty() && was == is)
    };
    let in_markup = || {
        words::stems(
            &[&new.id, &new.class, &new.icon, &new.test_id, &new.field]
                .map(String::as_str)
                .join(" "),
        )
        .iter()
        .any(|word| olds.first() == Some(word))
    };
    kept(&words::stems(&old.label), &news)
        || kept(&words::stems(&new.label), &olds)
        || actions(old).overlaps(actions(new))
        || ((olds.is_empty() || news.is_empty())
            && (same_markup() || in_markup() || (old.submits && new.submits)))
}

/// Decides among ranked candidates.
pub fn decide<'a>(wanted: &Wanted<'_>, page: &[Element], ranked: &'a [Candidate]) -> Verdict<'a> {
    let Some(best) = ranked.first().filter(|best| best.veto.is_none()) else {
        return Verdict::Missing;
    };
    let (old, new) = (&wanted.fingerprint.element, &page[best.index]);
    // A button that took over another's id and place is not that button, so place alone never commits anything.
    let commits = wanted.changes && wanted.purpose == Purpose::Point && old.kind() != Kind::Text;
    if commits && !is_related(old, new) {
        Verdict::Missing
    } else if best.confidence >= if wanted.changes { SURE_TO_CHANGE } else { SURE } {
        Verdict::Match(best)
    } else if ranked.iter().any(|other| {
        other.group != best.group
            && other.confidence + best.confidence >= SURE
            && other.confidence > 0.1
    }) {
        Verdict::Ambiguous
    } else {
        Verdict::Missing
    }
}
