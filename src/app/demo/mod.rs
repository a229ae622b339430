//! The whole story on a built-in site, through the same code as any other recording and run.

mod site;

pub use site::{PASSWORD, Site};

use crate::app::record::Record;
use crate::app::run::Run;
use crate::domain::report::{Failure, FailureKind, Outcome, Report, StepReport};
use crate::domain::routine::write::FINGERPRINTS_NOTE;

const ROUTINE: &str = "routines/approve.yaml";
const DECISION: &str = "INV-2032 approved";

/// Where the story is told.
pub struct Narrator {
    pub chapter: fn(&str),
    pub text: fn(&str),
    pub step: fn(&StepReport),
}

fn broken(message: String) -> Box<Failure> {
    Failure::new(FailureKind::Expectation, message).hint("This is a fault in retread, or in how it works with this browser. Please report it with the output of `retread doctor`.")
}

/// Tells the story, and fails if any part of it does not come true.
pub async fn tell(headless: bool, narrator: &Narrator) -> Outcome<()> {
    let environment = |error: std::io::Error| {
        Failure::new(
            FailureKind::Environment,
            format!("the demo can't start: {error}"),
        )
    };
    let (site, workspace) = (
        Site::start(0).await.map_err(environment)?,
        tempfile::tempdir().map_err(environment)?,
    );
    let received = || match site.take_decisions() {
        decisions if decisions == [DECISION] => Ok(()),
        decisions => Err(broken(format!(
            "the site received {decisions:?}, not exactly {DECISION:?}"
        ))),
    };
    let replay = async |heals: bool| -> Outcome<Report> {
        let run = Run::new(ROUTINE)
            .workspace(workspace.path())
            .secret("password", PASSWORD)
            .no_agent()
            .on_step(narrator.step);
        let report = if headless { run } else { run.headed() }.execute().await;
        match &report.error {
            Some(failure) => {
                return Err(Box::new(Failure {
                    screenshot: None,
                    ..failure.clone()
                }));
            }
            None if (report.healed > 0) != heals => {
                return Err(broken(format!("{} steps healed", report.healed)));
            }
            None => received()?,
        }
        (narrator.text)(&format!(
            "The site received: {DECISION}. {} healed, {} model calls.",
            report.healed, report.model_calls
        ));
        Ok(report)
    };

    (narrator.chapter)("1. Record: scripted input signs in and approves one invoice");
    let record = Record::new(&site.address, ROUTINE)
        .workspace(workspace.path())
        .no_agent();
    let mut recording = if headless { record.headless() } else { record }
        .start()
        .await?;
    let script = format!(
        "- {{ fill: textbox \"Email\", with: demo@example.com }}\n- {{ fill: textbox \"Password\", with: {PASSWORD} }}\n- click: button \"Sign in\"\n- {{ click: button \"Approve\", in: row \"INV-2032\" }}"
    );
    recording.play(&script).await?;
    let text = std::fs::read_to_string(recording.finish().await?).map_err(environment)?;
    received()?;
    if text.contains(PASSWORD) {
        return Err(broken("the routine holds the password".into()));
    }
    (narrator.text)(
        text.split(FINGERPRINTS_NOTE)
            .next()
            .unwrap_or_default()
            .trim_end(),
    );

    (narrator.chapter)("2. Replay: from cached selectors, with no model");
    replay(false).await?;
    (narrator.chapter)(
        "3. Redesign: the table becomes cards, the rows and buttons swap places, the words change",
    );
    site.redesign();
    (narrator.chapter)("4. Heal: find each target again, prove it, and cache it");
    replay(true).await?;
    (narrator.chapter)("5. Replay again: every step is a cache hit");
    replay(false).await.map(drop)
}
