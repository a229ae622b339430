//! Detours that need no model: putting notices away, and opening what hides the target.
//!
//! Each function returns whether it changed the page, so that the target is worth another look.

use super::healer::Healer;
use super::notices;
use super::ways::only_opens;
use crate::browser::{OrMoved, frames};
use crate::domain::element::Element;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::step_cache::Move;
use crate::domain::words::lexicon;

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

/// Makes a detour, and keeps it in the heal. Returns whether it was made.
pub async fn add_detour(healer: &mut Healer<'_>, element: &Element, action: Move) -> Outcome<bool> {
    let Some(detour) = healer.try_detour(element, action, &[]).await? else {
        return Ok(false);
    };
    healer.heal_by(FoundBy::Matcher).before.push(detour);
    Ok(true)
}
