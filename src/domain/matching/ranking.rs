//! Shortlists a page's elements by a cheap score, and gives only those the full comparison.

use super::decoration::without_dropped_ending;
use super::features::{FEATURES, WEIGHTS};
use super::neighbours::Neighbours;
use super::pair::{PageCounts, Pair};
use super::prepared::{PreparedElement, flag};
use super::{Candidate, Wanted, is_related, veto, weigh};
use crate::domain::element::{Element, Kind};

/// How many candidates get the full comparison.
const SHORTLIST_LENGTH: usize = 24;

/// An element that could take the step's gesture.
struct Entry<'a> {
    /// Its index in the page.
    index: usize,
    prepared: &'a PreparedElement<'a>,
    rough_score: f32,
}

/// The likeliest candidates, best first.
pub fn rank(wanted: &Wanted<'_>, page: &[Element]) -> Vec<Candidate> {
    let bare = without_dropped_ending(wanted.fingerprint, page);
    let wanted = &Wanted {
        fingerprint: bare.as_ref().unwrap_or(wanted.fingerprint),
        ..*wanted
    };

    let (page, frequencies) = PreparedElement::page(page);
    let prepare = |element| PreparedElement::recorded(element, &frequencies);
    let old = prepare(&wanted.fingerprint.element);
    let neighbours: Vec<_> = wanted.fingerprint.near.iter().map(prepare).collect();
    let neighbours = Neighbours::find(&old, &neighbours, &page, wanted.is_translated);

    let mut entries: Vec<_> = page
        .iter()
        .enumerate()
        .filter(|(_, new)| wanted.fits(new.element))
        .map(|(index, new)| Entry {
            index,
            prepared: new,
            rough_score: rough_score(&old, new, &neighbours),
        })
        .collect();
    let counts = PageCounts::among(&old, entries.iter().map(|entry| entry.prepared));

    entries.sort_by(|one, other| other.rough_score.total_cmp(&one.rough_score));
    entries.truncate(SHORTLIST_LENGTH);
    drop_hidden_copies(&mut entries);
    let only_related = only_related(wanted, &entries);

    let mut candidates = Vec::with_capacity(entries.len());
    for entry in &entries {
        let pair = Pair {
            old: &old,
            new: entry.prepared,
            neighbours: &neighbours,
            counts: &counts,
            is_translated: wanted.is_translated && !old.name.is_absent(),
            is_only_related: only_related == Some(entry.index),
        };
        candidates.push(Candidate {
            index: entry.index,
            group: group_of(entry, &entries),
            features: FEATURES.iter().map(|each| each.measure(&pair)).collect(),
            score: 0.0,
            confidence: 0.0,
            veto: veto(wanted, entry.prepared.element),
        });
    }

    weigh(&mut candidates, &WEIGHTS);
    candidates
}

/// A page may keep a second copy of a control out of sight, to measure it or for a narrow screen.
fn drop_hidden_copies(entries: &mut Vec<Entry<'_>>) {
    let shown = entries.iter().map(|entry| entry.prepared);
    let shown: Vec<_> = shown.filter(|each| !each.element.hidden).collect();
    entries.retain(|Entry { prepared, .. }| {
        !prepared.element.hidden || !shown.iter().any(|other| prepared.is_copy_of(other))
    });
}

/// Cheap enough for every element. It only has to get the right one onto the shortlist.
fn rough_score(
    old: &PreparedElement<'_>,
    new: &PreparedElement<'_>,
    neighbours: &Neighbours<'_>,
) -> f32 {
    let shared_traits = shared_traits(old.element, new.element);
    let trait_bonus: f32 = shared_traits.iter().map(|&holds| 0.6 * flag(holds)).sum();

    old.resemblance(new)
        + 3.0 * old.all_words.likeness(&new.all_words)
        + neighbours.offset_kept(new, 200.0)
        + 0.7 * old.nearness(new, 200.0)
        + trait_bonus
        + 2.0 * flag(old.is_in_place_of(new))
        - 0.5 * flag(new.element.hidden)
        - 5.0 * flag(new.element.outside)
}

/// Evidence that needs no words, so that an element with none in common can be shortlisted.
fn shared_traits(old: &Element, new: &Element) -> [bool; 5] {
    [
        old.kind() == new.kind(),
        old.submits && new.submits,
        new.focused,
        old.dialog.is_some() && new.dialog.is_some(),
        !old.caption.is_empty() && old.caption == new.caption,
    ]
}

/// The index of the one usable control with a related name and no veto, if there is just one.
fn only_related(wanted: &Wanted<'_>, shortlist: &[Entry<'_>]) -> Option<usize> {
    let old = &wanted.fingerprint.element;
    let mut related = shortlist.iter().filter(|entry| {
        let new = entry.prepared.element;
        let is_usable_control = new.kind() != Kind::Content && new.is_in_front();
        let submits_alike = old.submits == new.submits || old.kind() != Kind::Button;
        is_usable_control && submits_alike && is_related(old, new) && veto(wanted, new).is_none()
    });

    match (related.next(), related.next()) {
        (Some(only), None) => Some(only.index),
        _ => None,
    }
}

/// The index of the first shortlisted element that does the very same thing.
fn group_of(entry: &Entry<'_>, shortlist: &[Entry<'_>]) -> usize {
    let first_duplicate = shortlist
        .iter()
        .find(|other| other.prepared.is_duplicate_of(entry.prepared));
    first_duplicate.unwrap_or(entry).index
}
