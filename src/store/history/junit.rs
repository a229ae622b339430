//! Runs as JUnit XML, for CI.

use std::fmt::Write;

use super::html::escape;
use super::{Entry, State};

/// One test case for each run, in one suite.
pub fn junit(entries: &[Entry]) -> String {
    let count = |states: &[State]| {
        entries
            .iter()
            .filter(|entry| states.contains(&entry.state))
            .count()
    };
    let (failures, skipped) = (
        count(&[State::Failed, State::Uncertain]),
        count(&[State::Missed, State::Running]),
    );
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"retread\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{skipped}\">\n",
        entries.len()
    );
    for entry in entries {
        let (name, summary) = (escape(&entry.routine), escape(&entry.summary()));
        let verdict = match entry.state {
            State::Passed => String::new(),
            State::Missed | State::Running => "<skipped/>".to_owned(),
            state => format!(
                "<failure type=\"{}\" message=\"{summary}\">{summary}</failure>",
                state.word()
            ),
        };
        let steps: String = entry
            .report
            .steps
            .iter()
            .map(|step| {
                format!(
                    "{}. {} ({:?}, {} ms)\n",
                    step.step, step.goal, step.status, step.ms
                )
            })
            .collect();
        let seconds = entry.report.ms as f64 / 1000.0;
        let _ = writeln!(
            xml,
            "<testcase classname=\"retread\" name=\"{name}\" time=\"{seconds:.3}\">{verdict}<system-out>{}</system-out></testcase>",
            escape(&steps)
        );
    }
    xml + "</testsuite>\n</testsuites>\n"
}
