//! What each verb does. A step reads its [`StepContext`], and writes into its [`StepOutcome`].

pub mod by_hand;
mod capture;
pub mod cookies;
mod deliver;
pub mod download;
mod expect;
pub mod for_each;
mod gesture;
pub mod http;
mod navigate;
pub mod read;
pub mod repeat;
pub mod save;
pub mod task;
pub mod values;

use super::context::StepContext;
use super::outcome::StepOutcome;
use crate::browser::downloads;
use crate::domain::report::Outcome;
use crate::domain::routine::{Action, Check, Gesture};
use crate::model::Model;

/// Does a step that works on the page.
pub async fn in_browser(
    context: &StepContext<'_>,
    model: Option<&mut Model>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let step = context.step();
    // These are about the page as a whole, and have no one element to find.
    if let Action::ExpectAddress(check)
    | Action::ExpectTitle(check)
    | Action::On(_, Gesture::Expect(check @ (Check::Absent | Check::Count(_)))) = &step.action
    {
        return expect::of_page(context, check).await;
    }

    if let Action::Capture(kind, name) = &step.action {
        return capture::run(context, *kind, name, outcome).await;
    }

    let downloads = step.then.download.is_some();
    if downloads {
        downloads::save_pdfs(context.page, true).await;
    }
    let result = match step.gesture() {
        Some(gesture) => gesture::run(context, gesture, model, outcome).await,
        None => navigate::run(context, outcome).await,
    };
    if downloads {
        downloads::save_pdfs(context.page, false).await;
    }
    result
}
