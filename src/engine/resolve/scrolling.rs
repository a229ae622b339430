//! Brings a target into a list or a grid that draws only what is in view.

use std::time::Duration;

use super::target::StepTarget;
use crate::browser::{Dom, OrMoved};
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;

/// A call that takes a minute counts as hung, so scrolling through a list stays under that.
const LONGEST_SCROLL: Duration = Duration::from_secs(50);
/// Scrolling leaves the rest of the step's time for the other tiers.
const SCROLL_SHARE: f32 = 0.7;

/// Scrolls what was scrolled when the step was recorded: down to its row, and then across to its
/// column. Returns whether that has brought either into the page.
pub async fn search(
    dom: &Dom<'_>,
    target: &StepTarget<'_>,
    queries: &[Query],
    time_left: Duration,
) -> Outcome<bool> {
    // With its row in view, a target that has changed can still be healed.
    let row = target.scope().filter(|scope| scope.role == "row");
    let sought = row.as_ref().map_or(queries, std::slice::from_ref);
    let mut has_found = false;

    if let Some(scroll) = &target.fingerprint.scroll {
        let limit = time_left.min(LONGEST_SCROLL).mul_f32(SCROLL_SHARE);
        has_found = dom.scroll_to_find(sought, scroll, limit).await.or_moved()? == Some(true);
    }
    if let Some(scroll) = &target.fingerprint.sideways {
        has_found |= dom
            .scroll_across_to_find(queries, scroll)
            .await
            .or_moved()?
            == Some(true);
    }
    Ok(has_found)
}
