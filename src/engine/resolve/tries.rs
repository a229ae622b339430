//! Candidates that the matcher is not sure of, and whose own effect can show them to be right.
//!
//! | The step | Is proven by |
//! |---|---|
//! | Changes data | Its paused write being the very one that was recorded |
//! | Leads on | The recorded address, or the next step's target coming into view |
//! | Enters a value | A later write having that value in its recorded field |

use super::healer::Healer;
use super::resolution::Proposal;
use super::survey::Survey;
use super::target::StepTarget;
use super::ways;
use crate::domain::element::{Element, Kind};
use crate::domain::matching::{self, Candidate, Veto};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::Gesture;
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::stems;
use crate::domain::write::Shape;

/// How many candidates of one step are pressed.
const MOST_TRIES: usize = 3;
/// The confidence that a click needs, where nothing is sent that could refute it.
const WORTH_FOLLOWING: f32 = 0.1;
/// The confidence that stands for a tie, where one of the two has no words.
const LIKELY: f32 = 0.5;
/// The confidence that a field needs. There is no second try, since the value stays in it.
const WORTH_FILLING: f32 = 0.3;

/// Proposes the likeliest control that has not been pressed yet.
pub async fn press_next(healer: &mut Healer<'_>, survey: &Survey) -> Outcome<Proposal> {
    let target = healer.target;
    let is_click = matches!(target.step.gesture(), Some(Gesture::Click(..)));
    if !is_click || !target.has_evidence || healer.refuted >= MOST_TRIES {
        return Ok(Proposal::Nothing);
    }

    let mut candidates: Vec<_> = survey.ranked.iter().collect();
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
    let shapes = healer.context.shapes().unwrap_or_default();
    let is_worth_it = |candidate: &&Candidate| {
        let element = survey.element(candidate);
        let may_be_proven = if target.step.is_changing() {
            may_send_recorded_write(target, survey, element, &shapes)
        } else {
            may_lead_on(target, survey, candidate)
        };
        may_be_proven
            && may_be_pressed(healer, survey, element)
            && (matching::has_ties(&survey.wanted(target), element)
                || is_likely(candidate, target.element(), element)
                || is_likely_submit(candidate, target.element(), element)
                || (target.element().submits && is_only_submit(survey, element)))
    };
    let Some(candidate) = candidates.into_iter().find(is_worth_it) else {
        return Ok(Proposal::Nothing);
    };

    let proof = if target.step.is_changing() {
        "it sends the recorded write"
    } else if healer.can_show_progress().await? {
        "it leads on as the recorded one did"
    } else {
        return Ok(Proposal::Nothing);
    };
    propose(healer, survey, candidate, proof).await
}

/// Proposes the likeliest field, if a later write will show whether it was the right one.
pub async fn guess_field(healer: &mut Healer<'_>, survey: &Survey) -> Outcome<Proposal> {
    let target = healer.target;
    let is_worth_it = |best: &&Candidate| {
        let field = survey.element(best);
        // The page may itself have put the focus there, as in an editor that the last step opened.
        let is_offered = field.focused && best.veto.is_none() && target.follows_click();
        (best.confidence >= WORTH_FILLING || is_offered)
            && field.is_in_front()
            && !is_numbered_sibling(target.element(), field)
    };
    match survey.ranked.first().filter(is_worth_it) {
        Some(best) if target.is_carried_by_later_write() => {
            propose(
                healer,
                survey,
                best,
                "its value is sent in the recorded field",
            )
            .await
        }
        _ => Ok(Proposal::Nothing),
    }
}

/// `custom[1]` and `custom[2]` are one field to a write's shape, which so can't tell them apart.
fn is_numbered_sibling(old: &Element, new: &Element) -> bool {
    let without_numbers = |field: &str| field.replace(char::is_numeric, "");
    old.field != new.field && without_numbers(&old.field) == without_numbers(&new.field)
}

async fn propose(
    healer: &mut Healer<'_>,
    survey: &Survey,
    candidate: &Candidate,
    proof: &str,
) -> Outcome<Proposal> {
    let element = survey.element(candidate);
    let likeness = candidate.reasons(&healer.target.wanted(), &survey.snapshot.elements);
    let reasons = format!("{proof}; {likeness}");
    let reasons = reasons.trim_end_matches([';', ' ']).to_owned();

    healer.note_tried(element);
    let proposing = healer.propose(element, FoundBy::Matcher, candidate.confidence, reasons);
    Ok(proposing.await?.as_try())
}

/// Whether pressing an element would show by its write that it is the step's own.
pub fn can_be_proven(healer: &Healer<'_>, survey: &Survey, element: &Element) -> bool {
    let (target, shapes) = (healer.target, healer.context.shapes().unwrap_or_default());
    let is_only_one = target.written.nth.is_none() && survey.snapshot.scopes == 1;
    target.step.triggers()
        && is_only_one
        && may_send_recorded_write(target, survey, element, &shapes)
        && may_be_pressed(healer, survey, element)
}

fn may_be_pressed(healer: &Healer<'_>, survey: &Survey, element: &Element) -> bool {
    let target = healer.target;
    let old = target.element();
    // Nothing holds back what a link does by GET.
    let is_safe_link = element.href == old.href
        || element.href.is_empty()
        || (matching::is_related(old, element) && ways::only_shows(&element.href));
    let swaps_object = !survey.is_translated && lexicon::swaps_object(&old.label, &element.label);
    let is_in_unnamed_row = element.in_row
        && target.scope().is_none()
        && element.label != old.label
        && !element.submits_entry
        && !is_likely_page_submit(survey, old, element)
        && !is_only_one_of_its_markup(survey, old, element);

    element.is_usable()
        && !swaps_object
        && !is_in_unnamed_row
        && is_safe_link
        && !healer.has_tried(element)
}

fn may_send_recorded_write(
    target: &StepTarget<'_>,
    survey: &Survey,
    new: &Element,
    shapes: &[Shape],
) -> bool {
    let old = target.element();
    let Some(shape) = shapes.iter().find(|shape| shape.can_prove()) else {
        return false;
    };

    let has_values = shape.carries_entry();
    let has_no_veto = match matching::veto(&survey.wanted(target), new) {
        None => true,
        Some(Veto::OtherAction) => has_values && lexicon::only_submits(&new.label),
        Some(_) => false,
    };
    // One bare request may lock what is open and open what is locked. Then only words can tell.
    let request_speaks = has_values
        || survey.is_translated
        || matching::is_related(old, new)
        || names_action_of(shape, old)
        || matching::was_seen_to_do(&survey.wanted(target), new);

    new.kind() == Kind::Button
        && has_no_veto
        && request_speaks
        && !differs_only_in_label(survey, old, new)
}

fn names_action_of(shape: &Shape, button: &Element) -> bool {
    let wording = shape.wording();
    let verb = stems(&button.label).into_iter().next();
    let named = Actions::of(wording.trim_start_matches("POST"));
    // A delete is one in any state.
    named.includes("delete")
        || named.overlaps(matching::actions(button))
        || verb.is_some_and(|verb| stems(&wording).contains(&verb))
}

/// Buttons of one `name` may send nothing different but their labels, which prove nothing.
fn differs_only_in_label(survey: &Survey, old: &Element, new: &Element) -> bool {
    let is_namesake = |other: &&Element| {
        other.submits && other.field == new.field && !other.outside && !other.hidden
    };
    let namesakes = survey.snapshot.elements.iter().filter(is_namesake);
    let keeps_its_place = survey.is_translated && old.path == new.path;

    let sends_label = old.tag == "input" || old.value == old.label;
    sends_label && !old.field.is_empty() && namesakes.count() > 1 && !keeps_its_place
}

fn is_only_one_of_its_markup(survey: &Survey, old: &Element, new: &Element) -> bool {
    survey.is_only(new, |each| {
        !each.hidden && !each.outside && matching::has_same_selector(old, each)
    })
}

fn is_only_submit(survey: &Survey, button: &Element) -> bool {
    survey.is_only(button, |each| each.submits && !each.hidden)
}

/// A panel may pass for a row. A list's rows would each have the button.
fn is_likely_page_submit(survey: &Survey, old: &Element, new: &Element) -> bool {
    let is_it = |best: &Candidate| {
        survey.element(best).node == new.node && is_likely_submit(best, old, new)
    };
    survey.ranked.first().is_some_and(is_it) && survey.is_only(new, |each| each.label == new.label)
}

/// Two icons have no words that could tie them or tell them apart.
fn is_likely(candidate: &Candidate, old: &Element, new: &Element) -> bool {
    candidate.confidence >= LIKELY && (old.label.is_empty() || new.label.is_empty())
}

/// A form with nothing to enter is known only by its button's look and place.
fn is_likely_submit(candidate: &Candidate, old: &Element, new: &Element) -> bool {
    candidate.confidence >= LIKELY && old.submits && new.submits
}

fn may_lead_on(target: &StepTarget<'_>, survey: &Survey, candidate: &Candidate) -> bool {
    let (old, new) = (target.element(), survey.element(candidate));
    // Another command may have taken the recorded one's place, and lead to a form much like its own.
    let has_own_tie = survey.is_translated
        || is_likely(candidate, old, new)
        || matching::is_related(old, new)
        || (!old.id.is_empty() && old.id == new.id);

    // A form that only asks is known by where it leads.
    let leads_away = target
        .step
        .effect()
        .is_some_and(|effect| !effect.address.is_empty());
    let submits_too =
        old.submits && leads_away && (new.submits_entry || is_only_submit(survey, new));

    // A row that opens its record needs no link around the record's name.
    let is_rows_own_name = leads_away && target.is_in_named_row() && old.label == new.label;

    candidate.veto.is_none()
        && (submits_too
            || is_rows_own_name
            || is_only_one_of_its_markup(survey, old, new)
            || (candidate.confidence >= WORTH_FOLLOWING && has_own_tie))
}
