//! A step's `then: download`.

use crate::browser::downloads::{self, Demand};
use crate::browser::{Dom, Frame};
use crate::domain::evidence::Proof;
use crate::domain::failures::needs_sign_in;
use crate::domain::report::Outcome;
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
        let path = downloads::keep(
            download,
            name.take(),
            context.values(),
            &context.run.redactor,
            context.downloads,
        )?;
        outcome.downloads.push(path);
    }
    outcome.proof = Some(Proof::Downloaded);
    Ok(())
}
