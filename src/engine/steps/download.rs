//! A step's `then: download`.

use crate::browser::downloads::{self, Demand, Download};
use crate::browser::{Dom, Frame};
use crate::domain::evidence::Proof;
use crate::domain::failures::needs_sign_in;
use crate::domain::report::Outcome;
use crate::domain::routine::Template;
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;

/// Waits for the download that a step in `frame` must bring, if it must, and keeps it.
pub async fn collect(
    context: &StepContext<'_>,
    frame: &Frame,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let Some(name) = &context.step().then.download else {
        return Ok(());
    };

    let ended =
        match downloads::wait(context.page, Demand::Required(frame), context.timeout()).await {
            Ok(ended) => ended,
            Err(failure) => {
                if !Dom::main(context.page).asks_password().await {
                    return Err(failure);
                }
                let message = format!("{failure}, and the site asks for a sign-in");
                return Err(needs_sign_in(context.routine(), message));
            }
        };

    // Further files keep the names that the site gave them.
    let mut name = Some(name);
    for download in &ended {
        keep(context, download, name.take(), outcome)?;
    }
    outcome.proof = Some(Proof::Downloaded);
    Ok(())
}

/// Puts a file among the run's downloads, under `name` or else the site's own.
pub fn keep(
    context: &StepContext<'_>,
    download: &Download,
    name: Option<&Template>,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let (values, secrets) = (context.values(), &context.run.redactor);
    let path = downloads::keep(download, name, values, secrets, context.downloads)?;
    outcome.downloads.push(path);
    Ok(())
}
