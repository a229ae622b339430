//! Healing with no model: the element that the matcher is sure of, or else a way to uncover one.

use super::escalation::Stage;
use super::healer::Healer;
use super::resolution::Proposal;
use super::survey::Survey;
use super::target::StepTarget;
use super::ways::Way;
use super::{choices, explore, search, skips, tries};
use crate::browser::OrMoved;
use crate::domain::element::{Element, Kind};
use crate::domain::matching::{Candidate, names_its_own_record};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::words::{contains_phrase, fold};

pub async fn heal(healer: &mut Healer<'_>, stage: Stage) -> Outcome<Proposal> {
    let target = healer.target;
    let Some(survey) = healer.survey().await? else {
        return Ok(Proposal::LookAgain);
    };
    // A position was a person's choice among the target's own matches, and no likeness can stand
    // for it. Nor can one choose among several rows of the same name.
    if target.written.nth.is_some() || (target.is_in_named_row() && survey.snapshot.scopes > 1) {
        return Ok(Proposal::Nothing);
    }

    let has_focus = |each: &&Element| each.focused && each.kind() == Kind::Text && !each.outside;
    if target.goes_on_typing()
        && healer.context.site.differs
        && let Some(field) = survey.snapshot.elements.iter().find(has_focus)
        && healer.dom().was_typed_in(field.node).await.or_moved()? == Some(true)
    {
        let reasons = "the step before it has typed there".to_owned();
        return healer.propose(field, FoundBy::Matcher, 1.0, reasons).await;
    }

    let best = believable_match(target, &survey);
    if let Some(best) = best.filter(|best| !survey.element(best).hidden) {
        return propose(healer, &survey, best).await;
    }
    let is_known_anywhere = !target.is_in_named_row() || names_its_own_record(&target.fingerprint);
    let lacks_container = !survey.has_scope() && is_known_anywhere && target.has_evidence;
    if (target.fingerprint.in_layout_row || lacks_container)
        && let Some(proposal) = find_outside_row(healer).await?
    {
        return Ok(proposal);
    }

    match stage {
        Stage::Match => Ok(Proposal::Nothing),
        _ => find_another_way(healer, &survey, best, stage).await,
    }
}

async fn propose(healer: &mut Healer<'_>, survey: &Survey, best: &Candidate) -> Outcome<Proposal> {
    let reasons = best.reasons(&healer.target.wanted(), &survey.snapshot.elements);
    let element = survey.element(best);
    healer
        .propose(element, FoundBy::Matcher, best.confidence, reasons)
        .await
}

/// A section, or a row that laid out a form or a menu, only told like-named controls apart. So does
/// a field's `name` or a link's address, in any layout.
async fn find_outside_row(healer: &mut Healer<'_>) -> Outcome<Option<Proposal>> {
    let within = healer.target.step.within.as_ref();
    if within.is_some_and(|within| within.variables().next().is_some()) {
        return Ok(None);
    }
    let Some(survey) = healer.survey_of_page().await? else {
        return Ok(None);
    };
    let Some(only) = known_without_row(healer.target, &survey) else {
        return Ok(None);
    };

    healer.has_left_row = true;
    propose(healer, &survey, only).await.map(Some)
}

/// The one element of the whole page that is the target by its markup, or by its place.
fn known_without_row<'a>(target: &StepTarget<'_>, survey: &'a Survey) -> Option<&'a Candidate> {
    let (old, twins) = (target.element(), &target.fingerprint.twins);
    let has_its_mark = |new: &Element| {
        let has_mark = !old.field.is_empty() || !old.href.is_empty();
        has_mark && (&new.field, &new.value, &new.href) == (&old.field, &old.value, &old.href)
    };
    let is_told_by_mark = !twins.iter().any(has_its_mark);
    // A record's address may have passed to another, which has another name.
    let is_in_record = target.is_in_named_row() && !target.fingerprint.in_layout_row;
    let has_its_name = |new: &Element| !is_in_record || contains_phrase(&new.label, &old.label);
    // Sections that are records keep their headings in any language.
    let is_still_headed = |twin: &Element| {
        let mut elements = survey.snapshot.elements.iter();
        !twin.section.is_empty() && elements.any(|each| each.section == twin.section)
    };
    let is_told_by_place = survey.is_translated
        && !is_in_record
        && (target.fingerprint.in_layout_row || !twins.is_empty())
        && !twins.iter().any(is_still_headed);
    // A section that only told it from other kinds of thing of its name held no record.
    let is_unlike = |twin: &Element| twin.tag != old.tag;
    let is_told_by_look = !target.is_in_named_row()
        && !target.step.is_changing()
        && !twins.is_empty()
        && twins.iter().all(is_unlike);
    let likest = survey.best_match(target).map(|best| survey.element(best));
    let is_it = |new: &Element| {
        (is_told_by_look && likest == Some(new) && new.label == old.label)
            || (is_told_by_mark && has_its_mark(new) && has_its_name(new))
            || (is_told_by_place
                && (&new.path, &new.class, &new.field) == (&old.path, &old.class, &old.field))
    };

    let mut marked: Vec<_> = survey.ranked.iter().collect();
    marked.retain(|candidate| {
        let new = survey.element(candidate);
        candidate.veto.is_none() && !new.hidden && is_it(new)
    });
    if marked.len() > 1 {
        marked.retain(|candidate| fold(&survey.element(candidate).label) == fold(&old.label));
    }
    match marked[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// A target that was never seen has only its name to go by, so that must be the same.
fn believable_match<'a>(target: &StepTarget<'_>, survey: &'a Survey) -> Option<&'a Candidate> {
    let best = survey.best_match(target)?;
    let label = &survey.element(best).label;
    let has_same_name = !label.is_empty() && fold(label) == fold(&target.element().label);

    // A click does nothing to a native select. The step after it makes the choice there.
    let only_opened_it = target.step.triggers()
        && survey.element(best).tag == "select"
        && target.element().tag != "select";

    ((target.has_evidence || has_same_name) && !only_opened_it).then_some(best)
}

/// An editor's ground is named by the hint or the text that it shows, and known by its place.
async fn find_editors_ground(healer: &mut Healer<'_>) -> Outcome<Option<Proposal>> {
    let target = healer.target;
    let query = target.query_by_place();
    let Some(query) =
        query.filter(|_| skips::only_focused_next(target) && target.step.within.is_none())
    else {
        return Ok(None);
    };
    let Some(found) = healer.dom().present(&query).await? else {
        return Ok(None);
    };

    let ground = Element {
        node: found.node,
        ..Element::default()
    };
    let reasons = "same place, around the next step's field".to_owned();
    healer
        .propose(&ground, FoundBy::Matcher, 1.0, reasons)
        .await
        .map(Some)
}

/// Tries each way in which the page may be keeping the target out of sight, the surest first.
async fn find_another_way(
    healer: &mut Healer<'_>,
    survey: &Survey,
    hidden_match: Option<&Candidate>,
    stage: Stage,
) -> Outcome<Proposal> {
    let target = healer.target;

    // A dialog in front is in the way, unless the target was in one.
    if target.element().dialog.is_none()
        && let Some(modal) = survey.snapshot.modal
        && explore::clear_notice(healer, modal).await?
    {
        return Ok(Proposal::LookAgain);
    }
    if let Some(hidden) = hidden_match
        && explore::reveal(healer, survey.element(hidden).node).await?
    {
        return Ok(Proposal::LookAgain);
    }
    if let Some(proposal) = find_editors_ground(healer).await? {
        return Ok(proposal);
    }
    if let Some(reason) = skips::reason(healer).await? {
        return Ok(healer.propose_skip(FoundBy::Matcher, reason.to_owned()));
    }
    if !target.has_evidence || !survey.has_scope() {
        return Ok(Proposal::Nothing);
    }

    let mut proposal = tries::press_next(healer, survey).await?;
    if proposal == Proposal::Nothing {
        proposal = choices::choose_instead(healer).await?.unwrap_or(proposal);
    }
    if proposal == Proposal::Nothing {
        proposal = search::search(healer, Way::Open).await?;
    }
    // What can't be taken back as easily waits until the page is surely done.
    if proposal != Proposal::Nothing || stage < Stage::AskModel {
        return Ok(proposal);
    }

    proposal = tries::guess_field(healer, survey).await?;
    if proposal == Proposal::Nothing && !healer.is_signed_out().await {
        proposal = search::search(healer, Way::Visit).await?;
    }
    Ok(proposal)
}
