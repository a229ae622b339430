//! Healing with no model: the element that the matcher is sure of, or else a way to uncover one.

use super::explore;
use super::healer::{Healer, Survey};
use super::resolution::Proposal;
use super::target::StepTarget;
use crate::domain::matching::Candidate;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::words::fold;

/// Whether the page has been idle for long enough that healing may click on it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exploring {
    Allowed,
    NotYet,
}

pub async fn heal(healer: &mut Healer<'_>, exploring: Exploring) -> Outcome<Proposal> {
    let target = healer.target;
    let Some(survey) = healer.survey().await? else {
        return Ok(Proposal::LookAgain);
    };
    // A position was a person's choice among the target's own matches, and no likeness can stand
    // for it. Nor can one choose among several rows of the same name.
    if target.written.nth.is_some() || (target.is_in_named_row() && survey.snapshot.scopes > 1) {
        return Ok(Proposal::Nothing);
    }

    let best = believable_match(target, &survey);
    if let Some(best) = best
        && !survey.element(best).hidden
    {
        let reasons = best.reasons(&target.wanted(), &survey.snapshot.elements);
        return healer
            .propose(
                survey.element(best),
                FoundBy::Matcher,
                best.confidence,
                reasons,
            )
            .await;
    }

    match exploring {
        Exploring::Allowed => uncover(healer, &survey, best).await,
        Exploring::NotYet => Ok(Proposal::Nothing),
    }
}

/// A target that was never seen has only its name to go by, so that must be the same.
fn believable_match<'a>(target: &StepTarget<'_>, survey: &'a Survey) -> Option<&'a Candidate> {
    let best = survey.best_match(target)?;
    let label = &survey.element(best).label;
    let has_same_name = !label.is_empty() && fold(label) == fold(&target.element().label);

    (target.has_evidence || has_same_name).then_some(best)
}

/// Tries each way in which the page may be keeping the target out of sight.
async fn uncover(
    healer: &mut Healer<'_>,
    survey: &Survey,
    hidden_match: Option<&Candidate>,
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

    if target.only_opens() && !target.is_skip_rejected() && healer.can_go_on_without_step().await? {
        let reasons = "it only opened the way to the next step's target, which is there without it";
        return Ok(healer.propose_skip(FoundBy::Matcher, reasons.to_owned()));
    }

    if target.has_evidence && survey.has_scope() && explore::open_new_menus(healer, survey).await? {
        return Ok(Proposal::LookAgain);
    }
    Ok(Proposal::Nothing)
}
