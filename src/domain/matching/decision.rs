//! Decides whether the best candidate is good enough to act on.

use super::evidence::{
    is_same_command, is_same_field, is_shortened_field, leads_to_same_page, opens_same_list,
};
use super::{Candidate, Purpose, Wanted, is_related};
use crate::domain::element::{Element, Kind};

/// The confidence that a heal needs.
pub const SURE: f32 = 0.75;
/// The confidence that it needs where the step changes data.
const SURE_TO_CHANGE: f32 = 0.85;
/// The confidence that a field needs whose `name` attribute is nearly the recorded one.
const LIKELIER_THAN_NOT: f32 = 0.5;
/// Above this confidence, another candidate is a serious alternative to the best.
const PLAUSIBLE: f32 = 0.1;

/// The matcher's answer.
#[derive(Clone, Copy, Debug)]
pub enum Decision<'a> {
    /// This one.
    Match(&'a Candidate),
    /// Probably one of several.
    Ambiguous,
    /// Probably none.
    Missing,
}

/// The link on show that leads where the recorded one did, whatever its words. Or else the one
/// command that has the recorded name, the one field that has the recorded `name` attribute, or the
/// one opener of the recorded list.
fn evident<'a>(
    wanted: &Wanted<'_>,
    page: &[Element],
    ranked: &'a [Candidate],
) -> Option<&'a Candidate> {
    let only = |is_it: &dyn Fn(&Element) -> bool| {
        let mut found = ranked
            .iter()
            .filter(|each| each.veto.is_none() && is_it(&page[each.index]));
        found.next().filter(|_| found.next().is_none())
    };
    let is_link = |link: &Element| !link.hidden && leads_to_same_page(wanted, link);
    // In rows, scripts may make links to one address act on different records.
    let is_plain_link = |each: &&Candidate| {
        each.veto.is_none() && is_link(&page[each.index]) && !page[each.index].in_row
    };

    let is_shortened = |field: &Element| is_shortened_field(&wanted.fingerprint.element, field);

    only(&is_link)
        .or_else(|| ranked.iter().find(is_plain_link))
        .or_else(|| only(&|control| is_same_command(wanted, control)))
        .or_else(|| only(&|field| is_same_field(wanted, field)))
        .or_else(|| only(&is_shortened).filter(|only| only.confidence >= LIKELIER_THAN_NOT))
        .or_else(|| only(&|opener| opens_same_list(&wanted.fingerprint.element, opener)))
}

/// Decides among ranked candidates.
pub fn decide<'a>(wanted: &Wanted<'_>, page: &[Element], ranked: &'a [Candidate]) -> Decision<'a> {
    let Some(best) = ranked.first().filter(|best| best.veto.is_none()) else {
        return Decision::Missing;
    };

    if best.confidence < SURE
        && !wanted.changes
        && let Some(evident) = evident(wanted, page, ranked)
    {
        return Decision::Match(evident);
    }

    // Another button may have taken over the recorded one's id and place. So a click that changes
    // data also needs a related name.
    let old = &wanted.fingerprint.element;
    let commits = wanted.changes && wanted.purpose == Purpose::Point && old.kind() != Kind::Text;
    if commits && !is_related(old, &page[best.index]) {
        return Decision::Missing;
    }

    let needed = if wanted.changes { SURE_TO_CHANGE } else { SURE };
    if best.confidence >= needed {
        return Decision::Match(best);
    }

    let splits_confidence = |other: &Candidate| {
        other.group != best.group
            && other.confidence > PLAUSIBLE
            && other.confidence + best.confidence >= SURE
    };
    if ranked.iter().any(splits_confidence) {
        Decision::Ambiguous
    } else {
        Decision::Missing
    }
}
