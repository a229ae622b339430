//! Detours that need no model: putting notices away, and opening what hides the target.
//!
//! Each function returns whether it changed the page, so that the target is worth another look.

use super::healer::{Healer, Survey};
use super::notices;
use super::target::StepTarget;
use crate::browser::{OrMoved, frames, input};
use crate::domain::element::{Element, Kind};
use crate::domain::matching;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::step_cache::Move;
use crate::domain::words::lexicon::{self, Actions};

/// How many menus, tabs and sections are opened in search of one target.
const MOST_OPENED: usize = 6;

/// Declines or closes the notice that `cover` is, or is in.
pub async fn clear_notice(healer: &mut Healer<'_>, cover: u32) -> Outcome<bool> {
    match notices::dismisser(&healer.dom(), cover).await? {
        Some(control) => add_detour(healer, &control, Move::Dismiss).await,
        None => clear_framed_consent(healer, cover).await,
    }
}

/// Declines a consent notice that has a frame of its own. No detour is cached for that, since a
/// step names only its own frame.
async fn clear_framed_consent(healer: &mut Healer<'_>, cover: u32) -> Outcome<bool> {
    let page = healer.context.page;

    for frame in frames::of_current_tab(page) {
        // A frame that is not in the way is none of this step's business, whatever it says.
        let Some(child) = frames::child_around(page, &healer.frame, &frame) else {
            continue;
        };
        if healer
            .dom()
            .child_is_notice(&child, cover)
            .await
            .or_moved()?
            != Some(true)
        {
            continue;
        }

        let mut inside = Healer::new(healer.context, healer.target, frame);
        let dom = inside.dom();
        let Some(body) = dom.body().await.or_moved()? else {
            continue;
        };

        let notice = dom.cover(body).await.or_moved()?;
        if notice.is_some_and(|notice| lexicon::is_about_consent(&notice.text))
            && let Some(control) = notices::dismisser(&dom, body).await?
            && add_detour(&mut inside, &control, Move::Dismiss).await?
        {
            healer.notes.append(&mut inside.notes);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Opens the menu, tab or section that hides an element.
pub async fn reveal(healer: &mut Healer<'_>, node: u32) -> Outcome<bool> {
    let Some(openers) = healer.dom().openers(node).await.or_moved()? else {
        return Ok(false);
    };

    for opener in openers
        .clicks
        .iter()
        .filter(|opener| only_opens(opener) && !opener.open)
    {
        if add_detour(healer, opener, Move::Click).await? {
            return Ok(true);
        }
    }
    match &openers.hover {
        Some(trigger) => add_detour(healer, trigger, Move::Hover).await,
        None => Ok(false),
    }
}

/// Opens menus and tabs that were not there at recording, since many draw their items only once
/// they are open. Each that does not show the target is closed again.
pub async fn open_new_menus(healer: &mut Healer<'_>, before: &Survey) -> Outcome<bool> {
    let target = healer.target;

    for opener in likely_openers(target, &before.snapshot.elements) {
        if healer.tried_count() >= MOST_OPENED {
            break;
        }
        let Some(detour) = healer.try_detour(opener, Move::Click, &[]).await? else {
            continue;
        };
        let Some(after) = healer.survey().await? else {
            continue;
        };
        if after
            .best_match(target)
            .is_some_and(|best| !after.element(best).hidden)
        {
            healer.heal_by(FoundBy::Matcher).before.push(detour);
            return Ok(true);
        }

        // The report need not tell of a click that led nowhere.
        healer.notes.pop();
        let is_open = after
            .snapshot
            .elements
            .iter()
            .any(|each| each.node == opener.node && each.open);
        if is_open && opener.role != "tab" {
            input::close_popup(healer.context.page, &healer.frame, opener.node)
                .await
                .or_moved()?;
        }
    }
    Ok(false)
}

/// The closed menus that the target may have moved into: those called "More" first, and then the
/// nearest to where it was.
fn likely_openers<'a>(target: &StepTarget<'_>, elements: &'a [Element]) -> Vec<&'a Element> {
    let says_more = |element: &Element| Actions::of(&element.label).includes("more");
    let may_hide_target = |element: &&Element| {
        let is_new = !target.fingerprint.rivals.contains(&element.label) || says_more(element);
        let is_for_other_record =
            element.outside || (element.in_row && target.step.within.is_none());
        let can_be_opened = !element.open && !element.hidden && !element.behind;
        only_opens(element) && can_be_opened && is_new && !is_for_other_record
    };
    let [left, top, ..] = target.element().rect;
    let distance = |element: &Element| {
        element.rect[0]
            .abs_diff(left)
            .saturating_add(element.rect[1].abs_diff(top))
    };

    let mut openers: Vec<_> = elements.iter().filter(may_hide_target).collect();
    openers.sort_by_key(|opener| (!says_more(opener), distance(opener)));
    openers
}

/// Whether clicking an element can do nothing but show more of the page.
fn only_opens(element: &Element) -> bool {
    let is_dots = !element.label.is_empty()
        && element
            .label
            .chars()
            .all(|letter| "⋮⋯…•·.".contains(letter));
    let is_opener =
        (element.opens || is_dots) && element.kind() == Kind::Button && !element.disabled;
    let stays_on_page =
        (element.href.is_empty() || element.href.starts_with('#')) && !element.submits;
    let has_safe_name = element.role == "tab" || lexicon::only_looks(&element.label);

    is_opener && stays_on_page && has_safe_name && !matching::actions(element).is_harmful()
}

async fn add_detour(healer: &mut Healer<'_>, element: &Element, action: Move) -> Outcome<bool> {
    let Some(detour) = healer.try_detour(element, action, &[]).await? else {
        return Ok(false);
    };
    healer.heal_by(FoundBy::Matcher).before.push(detour);
    Ok(true)
}
