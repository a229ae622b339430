//! The `print` and `screenshot` steps.

use crate::browser::{downloads, idle, screenshot};
use crate::domain::report::Outcome;
use crate::domain::routine::{Capture, Template};
use crate::domain::timing::IDLE_TO_READ;
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;
use crate::engine::resolve::absence;

pub async fn run(
    context: &StepContext<'_>,
    kind: Capture,
    name: &Template,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let (page, secrets) = (context.page, &context.run.redactor);
    idle::wait(page, IDLE_TO_READ, context.timeout()).await?;
    super::read::await_whole_list(context, &page.main_frame()).await?;

    // Any page can be printed, so a sign-in or an error page would pass for the document.
    if let Some(doubt) = absence::doubt(context).await? {
        return Err(doubt);
    }

    let bytes = match kind {
        Capture::Pdf => screenshot::pdf(page, secrets).await?,
        Capture::Picture => screenshot::whole_page(page, secrets).await?,
    };
    let made = downloads::stage(page, "", Some(bytes))?;
    super::download::keep(context, &made, Some(name), outcome)
}
