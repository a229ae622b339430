//! Healing with a model. Its answer is a claim to be checked, never an order: it may be wrong, or
//! talked round by the page.

mod confirm;
mod moves;
mod navigate;
mod pick;
mod prompt;

use std::future::pending;

pub use confirm::confirm;

use super::healer::Healer;
use super::resolution::Proposal;
use crate::browser::{Dom, Located, Readiness};
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;
use crate::domain::timing::{IDLE_TO_ASK_MODEL, POLL_INTERVAL};
use crate::model::Model;

/// Asks the model for the element. Failing that, it may make a few moves to find it.
pub async fn heal(
    healer: &mut Healer<'_>,
    model: &mut Model,
    located: &Located,
) -> Outcome<Proposal> {
    // No model can find its way past a sign-in.
    if healer.is_signed_out().await {
        return Ok(Proposal::Nothing);
    }

    // A model takes seconds, in which a slow page may still bring the target itself.
    let dom = healer.dom();
    let exact = healer.target.query();
    let target_appears = async {
        if located.is_missing() {
            wait_for(&dom, exact).await
        } else {
            pending().await
        }
    };
    let picked = tokio::select! {
        picked = pick::pick(healer, model) => picked?,
        () = target_appears => Proposal::LookAgain,
    };

    match picked {
        Proposal::Nothing => navigate::navigate(healer, model).await,
        picked => Ok(picked),
    }
}

async fn wait_for(dom: &Dom<'_>, query: Query) {
    let queries = [query];
    while !matches!(
        dom.ready(&queries, Readiness::Presence, IDLE_TO_ASK_MODEL)
            .await,
        Ok(Some(_))
    ) {
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
