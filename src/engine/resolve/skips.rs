//! Steps that a site can do without now.

use super::healer::Healer;
use super::target::StepTarget;
use super::{choices, ways};
use crate::browser::{OrMoved, history, idle};
use crate::domain::address::is_same_link;
use crate::domain::element::Kind;
use crate::domain::report::Outcome;
use crate::domain::routine::{Gesture, Step};
use crate::domain::timing::IDLE_TO_EXPLORE;
use crate::domain::write::Shape;

/// Why the step, whose target is gone, is no longer needed, if there is evidence of that.
///
/// That the next step's target is there shows little by itself: it is on a list that was not
/// filtered, too.
pub async fn reason(healer: &Healer<'_>) -> Outcome<Option<&'static str>> {
    let target = healer.target;
    if target.is_skip_rejected() || !target.has_evidence {
        return Ok(None);
    }

    if !target.step.is_changing() && choices::only_opened_list(healer).await? {
        return Ok(Some("it opened a list that has become a plain select"));
    }

    let reason = if target.step.is_changing() {
        "the step before it has sent its write"
    } else if target.only_opens() || only_led_to_next(target) {
        "it only opened the way to the next step's target, which is there without it"
    } else if only_focused_next(target) && is_followed_by_fill(target) {
        "it only put the focus in the next step's field"
    } else if only_leads_on(target) && is_at_its_page(healer) {
        "the page that it led to is on show already"
    } else {
        return Ok(None);
    };
    Ok(healer.can_go_on_without_step().await?.then_some(reason))
}

fn only_leads_on(target: &StepTarget<'_>) -> bool {
    let step = target.step;
    let picks_record = step.within.is_some() || target.fingerprint.names_record;
    matches!(step.gesture(), Some(Gesture::Click(..)))
        && !picks_record
        && step.then.download.is_none()
}

/// Whether it was a click on an editor's ground, which hands the focus to a field inside it.
pub fn only_focused_next(target: &StepTarget<'_>) -> bool {
    let Some(next) = target.of_step(target.index + 1) else {
        return false;
    };
    let (own, field) = (target.element(), next.element());
    let ([left, top, width, height], [x, y, ..]) = (own.rect, field.rect);
    let is_inside = (left..=left.saturating_add(width)).contains(&x)
        && (top..=top.saturating_add(height)).contains(&y);
    let asked_nothing = target
        .step
        .effect()
        .is_some_and(|effect| !effect.loads && effect.requests.is_empty());

    only_leads_on(target)
        && own.kind() == Kind::Content
        && field.kind() == Kind::Text
        && is_inside
        && asked_nothing
}

/// Keys that are added to a text need the caret where the click put it.
fn is_followed_by_fill(target: &StepTarget<'_>) -> bool {
    let next = target.routine.steps.get(target.index + 1);
    matches!(next.and_then(Step::gesture), Some(Gesture::Fill(_)))
}

fn is_at_its_page(healer: &Healer<'_>) -> bool {
    let href = &healer.target.element().href;
    href.starts_with('/') && is_same_link(href, &healer.context.page.address())
}

/// Whether it led to a link that has its own address, to the next part of one form, or from a
/// menu to a dialog.
fn only_led_to_next(target: &StepTarget<'_>) -> bool {
    let next = target.of_step(target.index + 1);
    let Some(next) = next.filter(|_| only_leads_on(target)) else {
        return false;
    };
    let (own, following) = (target.element(), next.element());

    let is_menu_page =
        own.href.starts_with('/') && !own.href.contains('?') && following.href.starts_with('/');
    let turns_page = ways::goes_forward(&own.label) || own.role == "tab";
    let is_same_form = !following.field.is_empty() && following.is_field();
    // The menu's own button now opens the dialog that this item did.
    let was_in_menu =
        own.role == "menuitem" && target.follows_click() && following.dialog.is_some();
    // A click that came before a target which was there already has set a mode or a filter.
    let brought_it = target.fingerprint.is_new(following);
    next.step.within.is_none()
        && brought_it
        && (is_menu_page || was_in_menu || (turns_page && is_same_form))
}

/// Whether the step before has sent this step's write, so that it must not be sent again.
pub async fn is_done_already(healer: &Healer<'_>) -> Outcome<bool> {
    let context = healer.context;
    if !context.site.differs {
        return Ok(false);
    }
    let can_be_told = |shape: &Shape| shape.can_prove() && shape.carries_entry();
    if !context.shapes().unwrap_or_default().iter().any(can_be_told) {
        return Ok(false);
    }

    // A page reads a file before it sends it.
    let previous = healer.target.previous_step().and_then(Step::gesture);
    if matches!(previous, Some(Gesture::Upload(_))) {
        idle::wait(context.page, IDLE_TO_EXPLORE, context.timeout()).await?;
    }
    Ok(healer.was_done_by_previous_step())
}

/// Whether this step begins a sign-in, none is asked for, and what follows it is there.
pub async fn is_signed_in_already(healer: &Healer<'_>) -> Outcome<bool> {
    let target = healer.target;
    let follows_sign_in = target.previous_step().is_some_and(|step| step.sign_in);
    if !target.step.sign_in || follows_sign_in {
        return Ok(false);
    }

    let steps = &target.routine.steps;
    let after = (target.index..steps.len()).find(|later| !steps[*later].sign_in);
    let is_past_sign_in = match after.and_then(|after| target.of_step(after)) {
        Some(after) => healer.is_reachable(&after).await?,
        // With no target to go by, only a redirect away from the form shows it.
        None => history::was_redirected(healer.context.page),
    };
    if !is_past_sign_in {
        return Ok(false);
    }

    let status = healer.dom().status().await.or_moved()?;
    Ok(status.is_some_and(|status| !status.asks_password))
}
