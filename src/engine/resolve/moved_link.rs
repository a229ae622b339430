//! A link that has kept its name and given its address to an item of the menu that it now opens.
//!
//! The exact look-up still finds it, so this is asked before the step acts on it.

use super::cached::CachedDetours;
use super::exact::ExactSearch;
use super::explore;
use super::healer::Healer;
use super::resolution::{Proposal, Source};
use super::target::StepTarget;
use crate::browser::{Readiness, ReadyElement};
use crate::domain::address::is_same_link;
use crate::domain::element::Element;
use crate::domain::matching::leads_to_same_page;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::step_cache::Move;

/// Whether the recorded link led to another page, and the one that was found does not.
pub fn has_lost_address(
    target: &StepTarget<'_>,
    found: &ReadyElement,
    readiness: Readiness,
) -> bool {
    readiness == Readiness::Pointer
        && target.element().href.starts_with('/')
        && found.link.is_none()
}

/// Has the search go on to the menu's item in place of `namesake`. Returns whether there is one.
pub async fn follow(
    healer: &mut Healer<'_>,
    exact: &mut ExactSearch<'_>,
    cached: &CachedDetours<'_>,
    namesake: u32,
) -> Outcome<bool> {
    if !cached.has_any_behind(&healer.target.element().label) {
        let Proposal::Use(node) = find_item(healer, namesake).await? else {
            return Ok(false);
        };
        exact.propose(node, Source::Proposed);
    }
    exact.pass_over(namesake);
    Ok(true)
}

/// Finds the link with the recorded address, where the one of its name has come to open a menu.
async fn find_item(healer: &mut Healer<'_>, namesake: u32) -> Outcome<Proposal> {
    // A link to the page on show has no other address to lose, and looking costs a snapshot.
    let target = healer.target;
    let is_main = healer.frame == healer.context.page.main_frame();
    if is_main && is_same_link(&target.element().href, &healer.context.page.address()) {
        return Ok(Proposal::Nothing);
    }

    let Some(survey) = healer.survey().await? else {
        return Ok(Proposal::Nothing);
    };
    let wanted = survey.wanted(target);
    let is_it = |link: &&Element| {
        !link.outside
            && leads_to_same_page(&wanted, link)
            && !wanted.rejected.contains(&link.to_string())
    };
    let elements = &survey.snapshot.elements;
    let opener = elements
        .iter()
        .find(|each| each.node == namesake && each.opens);
    let (Some(opener), Some(link)) = (opener, elements.iter().find(is_it)) else {
        return Ok(Proposal::Nothing);
    };
    if !link.hidden || !explore::add_detour(healer, opener, Move::Click).await? {
        return Ok(Proposal::Nothing);
    }
    let reasons = "same link address, in a menu that the recorded link now opens".to_owned();
    healer.propose(link, FoundBy::Matcher, 1.0, reasons).await
}
