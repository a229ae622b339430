//! The demo's five stages, each checked against what the site received.

use std::io;

use tempfile::TempDir;

use super::site::{PASSWORD, Site};
use crate::app::record::Record;
use crate::app::run::Run;
use crate::domain::report::{Failure, FailureKind, Outcome, StepReport};
use crate::domain::routine::write::FINGERPRINTS_NOTE;

const ROUTINE: &str = "routines/approve.yaml";
/// What the site must receive from the recording, and from each replay.
const DECISION: &str = "INV-2032 approved";

/// How the demo's progress is shown.
pub struct Printer {
    /// Shows a stage's heading.
    pub heading: fn(&str),
    pub text: fn(&str),
    pub step: fn(&StepReport),
}

/// What a replay is meant to show.
#[derive(Clone, Copy)]
enum Expected {
    NoHeals,
    Heals,
}

struct Demo<'a> {
    site: Site,
    workspace: TempDir,
    headless: bool,
    printer: &'a Printer,
}

/// Runs the demo, and fails if any stage does not do what it says.
pub async fn run(headless: bool, printer: &Printer) -> Outcome<()> {
    let demo = Demo {
        site: Site::start(0).await.map_err(cannot_start)?,
        workspace: tempfile::tempdir().map_err(cannot_start)?,
        headless,
        printer,
    };
    let heading = printer.heading;

    heading("1. Record: scripted input signs in and approves one invoice");
    demo.record().await?;

    heading("2. Replay: from cached selectors, with no model");
    demo.replay(Expected::NoHeals).await?;

    heading(
        "3. Redesign: the table becomes cards, the rows and buttons swap places, the words change",
    );
    demo.site.redesign();

    heading("4. Heal: find each target again, prove it, and cache it");
    demo.replay(Expected::Heals).await?;

    heading("5. Replay again: every step is a cache hit");
    demo.replay(Expected::NoHeals).await
}

impl Demo<'_> {
    async fn record(&self) -> Outcome<()> {
        let mut record = Record::new(&self.site.address, ROUTINE)
            .workspace(self.workspace.path())
            .no_agent();
        if self.headless {
            record = record.headless();
        }

        let mut recording = record.start().await?;
        recording.play(&scripted_input()).await?;
        let path = recording.finish().await?;

        let text = std::fs::read_to_string(path).map_err(cannot_start)?;
        self.check_decision()?;
        if text.contains(PASSWORD) {
            return Err(demo_fault("the routine holds the password".into()));
        }

        let without_fingerprints = text.split(FINGERPRINTS_NOTE).next().unwrap_or_default();
        (self.printer.text)(without_fingerprints.trim_end());
        Ok(())
    }

    async fn replay(&self, expected: Expected) -> Outcome<()> {
        let mut run = Run::new(ROUTINE)
            .workspace(self.workspace.path())
            .secret("password", PASSWORD)
            .no_agent()
            .on_step(self.printer.step);
        if !self.headless {
            run = run.headed();
        }

        let report = run.execute().await;
        if let Some(mut failure) = report.error {
            // The screenshot is in the temporary workspace, which is about to be deleted.
            failure.screenshot = None;
            return Err(Box::new(failure));
        }

        let is_as_expected = match expected {
            Expected::NoHeals => report.healed == 0,
            Expected::Heals => report.healed > 0,
        };
        if !is_as_expected {
            return Err(demo_fault(format!("{} steps healed", report.healed)));
        }
        self.check_decision()?;

        (self.printer.text)(&format!(
            "The site received: {DECISION}. {} healed, {} model calls.",
            report.healed, report.model_calls
        ));
        Ok(())
    }

    fn check_decision(&self) -> Outcome<()> {
        let decisions = self.site.take_decisions();
        if decisions != [DECISION] {
            let message = format!("the site received {decisions:?}, not exactly {DECISION:?}");
            return Err(demo_fault(message));
        }
        Ok(())
    }
}

/// The steps that stand in for a person's input.
fn scripted_input() -> String {
    let steps = [
        r#"- { fill: textbox "Email", with: demo@example.com }"#,
        &format!(r#"- {{ fill: textbox "Password", with: {PASSWORD} }}"#),
        r#"- click: button "Sign in""#,
        r#"- { click: button "Approve", in: row "INV-2032" }"#,
    ];
    steps.join("\n")
}

fn cannot_start(error: io::Error) -> Box<Failure> {
    let message = format!("the demo can't start: {error}");
    Failure::new(FailureKind::Environment, message)
}

fn demo_fault(message: String) -> Box<Failure> {
    Failure::new(FailureKind::Expectation, message).hint(
        "This is a fault in retread, or in how it works with this browser. Please report it with \
         the output of `retread doctor`.",
    )
}
