//! Runs as JUnit XML, for CI. The markup is in `junit.xml`.

use askama::Template;

use super::entry::{Entry, State};

#[derive(Template)]
#[template(path = "store/history/junit.xml")]
struct TestSuite<'a> {
    cases: Vec<TestCase<'a>>,
}

struct TestCase<'a> {
    entry: &'a Entry,
    verdict: Verdict,
    seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Passed,
    Failed,
    Skipped,
}

/// One test case for each run, in one suite.
pub fn junit(entries: &[Entry]) -> String {
    let cases = entries.iter().map(TestCase::of).collect();
    format!("{}\n", TestSuite { cases })
}

impl TestSuite<'_> {
    fn count(&self, verdict: Verdict) -> usize {
        let cases = self.cases.iter();
        cases.filter(|case| case.verdict == verdict).count()
    }
}

impl<'a> TestCase<'a> {
    fn of(entry: &'a Entry) -> Self {
        let verdict = match entry.state {
            State::Passed => Verdict::Passed,
            State::Failed | State::Uncertain => Verdict::Failed,
            State::Missed | State::Running => Verdict::Skipped,
        };
        Self {
            entry,
            verdict,
            seconds: entry.report.ms as f64 / 1000.0,
        }
    }
}
