//! Whether a failure is a site turning automation away.
//!
//! This chooses the words for a run that has failed, and keeps a test of the visitor from passing for
//! a page on which something is absent. It decides no action.

use serde::Deserialize;

use super::report::{Failure, FailureKind};
use super::words::{contains_words, excerpt};

/// What a site calls the visitors that it does not want, and what it asks of the others.
const SIGNS: [&str; 22] = [
    "automated",
    "automation",
    "webdriver",
    "headless",
    "bot",
    "bots",
    "robot",
    "robots",
    "captcha",
    "are human",
    "are a human",
    "unusual traffic",
    "checking your browser",
    "enable javascript and cookies to continue",
    "automatisierte",
    "automatisierten",
    "roboter",
    "ein mensch",
    "automatisé",
    "automatisés",
    "automatizado",
    "automatizados",
];
/// With no refusing status, a page must also say that it keeps the visitor out.
const REFUSALS: [&str; 16] = [
    "denied",
    "blocked",
    "not allowed",
    "forbidden",
    "detected",
    "verify",
    "verifying",
    "confirm",
    "prove",
    "not a robot",
    "checking",
    "unusual traffic",
    "verweigert",
    "gesperrt",
    "refusé",
    "denegado",
];
/// What no page says but one that tests its visitor.
const TESTS: [&str; 4] = [
    "you are human",
    "you are a human",
    "checking your browser",
    "enable javascript and cookies to continue",
];
/// The statuses with which guards answer.
const REFUSING_STATUSES: [u64; 4] = [403, 405, 429, 503];
const LONGEST_QUOTE: usize = 100;

/// What a page shows of its doubts.
#[derive(Debug, Default, Deserialize)]
pub struct Challenge {
    /// All its text, if that is short.
    pub notice: String,
    pub has_open_captcha: bool,
    /// The status of its document.
    pub status: u64,
}

impl Challenge {
    fn says(&self, phrases: &[&str]) -> bool {
        phrases
            .iter()
            .any(|words| contains_words(&self.notice, words))
    }

    /// Why the site keeps the run out, if it does.
    fn reason(&self) -> Option<String> {
        let refuses = REFUSING_STATUSES.contains(&self.status) || self.says(&REFUSALS);

        if self.has_open_captcha {
            Some("the site asks for a captcha".to_owned())
        } else if refuses && self.says(&SIGNS) {
            let quote = excerpt(&self.notice, LONGEST_QUOTE);
            Some(format!(
                "the site turned the automated browser away, saying {quote:?}"
            ))
        } else {
            None
        }
    }

    /// The failure for a page that stands in the place of the one that was asked for.
    pub fn in_place_of_page(&self) -> Option<Box<Failure>> {
        let reason = self.reason().filter(|_| self.says(&TESTS))?;
        Some(Failure::new(FailureKind::TurnedAway, reason))
    }

    /// Rewords a failure that this explains.
    pub fn explain(&self, failure: &mut Failure) {
        use FailureKind::{
            Expectation, NeedsSignIn, NoEffect, SiteDown, TargetBlocked, TargetGone,
        };
        let may_be_cause = matches!(
            failure.kind,
            SiteDown | TargetGone | TargetBlocked | NoEffect | NeedsSignIn | Expectation
        );
        // A page with much else on it may have a captcha for some other form.
        let is_in_the_way = !self.notice.is_empty() || failure.kind == NeedsSignIn;

        if may_be_cause
            && is_in_the_way
            && let Some(reason) = self.reason()
        {
            failure.kind = FailureKind::TurnedAway;
            failure.message = format!("{reason}; {}", failure.message);
            failure.candidates.clear();
            failure.hint = None;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind_after(notice: &str, status: u64) -> FailureKind {
        let challenge = Challenge {
            notice: notice.to_owned(),
            status,
            has_open_captcha: false,
        };
        let mut failure = Failure::new(FailureKind::SiteDown, "no");
        challenge.explain(&mut failure);
        failure.kind
    }

    #[test]
    fn a_refusal_that_names_automation_is_a_turning_away() {
        for (notice, status) in [
            ("No robots here", 403),
            ("Please verify you are human", 200),
        ] {
            assert_eq!(
                kind_after(notice, status),
                FailureKind::TurnedAway,
                "{notice}"
            );
        }
    }

    #[test]
    fn an_outage_or_a_mention_of_robots_is_none() {
        for (notice, status) in [
            ("Down for maintenance", 503),
            ("Robot vacuum cleaners", 200),
            ("Access denied", 403),
        ] {
            assert_eq!(
                kind_after(notice, status),
                FailureKind::SiteDown,
                "{notice}"
            );
        }
    }
}
