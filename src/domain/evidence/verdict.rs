//! The answers that [`judge`](super::judge) can give, and the words in which users read them.

use std::fmt;
use std::time::Duration;

use super::Response;
use crate::domain::failures::{self, CHECK_BY_HAND};
use crate::domain::report::{Failure, FailureKind};
use crate::domain::routine::{Routine, Target};
use crate::domain::write::{Denial, Request};

/// How a step stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It is too early to say.
    Waiting(Awaited),
    /// The step did its job. With a proof, the heals that led here may be cached.
    Passed(Option<Proof>),
    /// The site turned it down.
    Refused(Refusal),
    /// What should have followed did not.
    Failed(Fault),
    /// Its write was sent, and has no answer.
    Uncertain,
}

/// What a verdict waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A navigation or a write to end.
    Response,
    /// The effect to come, or the page to go idle.
    Effect,
    /// Healing to look for a new confirmation: the page is idle, and the recorded write is unsent
    /// or has brought another page.
    Confirmation,
    /// The step to be done again as the person did it: its effect is missing, and nothing was sent.
    Redo,
    /// One frame, in which the page can render the data that it has just fetched.
    Frame,
    /// The page's error messages, which cost a round trip and so are read only when they decide.
    Status,
    /// What has become of the form, and the text that is new. The same holds for these.
    Aftermath,
}

/// Something that went from false to true, and shows that the steps so far did what was meant.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    WriteAccepted(Request),
    /// The pattern of the address that the step led to.
    Arrived(String),
    /// A target, as the routine writes it.
    Appeared(String),
    RequestSent(Request),
    Downloaded,
    /// A loop has taken its steps for its rows, to the end.
    RowsHandled,
}

/// How the site said no.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// With an error status for a page, or by not answering.
    Response(Response),
    /// By its reply to a write, and with these errors on the page.
    Write(Request, Denial, Vec<String>),
    /// By sending the form back, with these words.
    FormCameBack(Vec<String>),
    /// With a status that asks for a sign-in.
    Unauthorised(Response),
    /// By showing its sign-in form again, with these errors.
    SignIn(Vec<String>),
    /// With these errors on the page.
    Complaints(Vec<String>),
}

/// What is missing after a step.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// A dialog was dismissed, for this reason.
    UnansweredDialog(String),
    /// The written `then: see` is not on show.
    NoMarker(Target),
    /// The address does not contain the written `then: address`.
    WrongAddress(String),
    /// No write was sent, where the recording has this one.
    NoWrite(Request),
    /// The same, and this other write was dropped.
    OtherWrite(Request, Request),
    /// A field saved itself with this write when it was recorded, and has not by the end.
    NeverSaved(Request),
    /// This write went out, and the page does not show what it showed after the recorded one.
    Unconfirmed(Request),
    NoDialog,
    /// The form came back, where the recording went on to this address.
    SamePage(String),
    NothingFollowed,
    /// The page was still loading after this long.
    NeverLoaded(Duration),
}

impl Verdict {
    /// The failure that ends the run, if the verdict is one.
    pub fn failure(&self, routine: &Routine) -> Option<Box<Failure>> {
        match self {
            Self::Waiting(_) | Self::Passed(_) => None,
            Self::Refused(refusal) => Some(refusal.failure(routine)),
            Self::Failed(fault) => Some(fault.failure()),
            Self::Uncertain => {
                let message = "the step was sent, and the site has not answered";
                Some(Failure::new(FailureKind::Uncertain, message).hint(CHECK_BY_HAND))
            }
        }
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WriteAccepted(write) => write!(out, "{write} succeeded"),
            Self::Arrived(address) => write!(out, "it led to {address}"),
            Self::Appeared(target) => write!(out, "{target} appeared"),
            Self::RequestSent(request) => write!(out, "{request} was sent as recorded"),
            Self::RowsHandled => write!(out, "its rows were handled"),
            Self::Downloaded => write!(out, "the download arrived"),
        }
    }
}

impl Refusal {
    fn failure(&self, routine: &Routine) -> Box<Failure> {
        let answered = |response: &Response| {
            let why = response.refusal().unwrap_or_default();
            format!("the site answered {} with {why}", response.request)
        };

        match self {
            Self::Unauthorised(response) => failures::needs_sign_in(routine, answered(response)),
            Self::Response(response) => Failure::site_down(answered(response)),
            Self::Write(write, denial, complaints) => denied(routine, write, denial, complaints),
            Self::FormCameBack(words) => {
                refused(&format!("the site sent the form back{}", saying(words)))
            }
            Self::SignIn(complaints) => {
                let saying = saying(complaints);
                let message =
                    format!("the site did not accept the sign-in{saying}; it was tried once");
                failures::needs_sign_in(routine, message)
            }
            Self::Complaints(complaints) => {
                let message = format!(
                    "the page shows an error after the step: {}",
                    quoted(complaints)
                );
                Failure::new(FailureKind::NoEffect, message)
                    .hint("See the screenshot, and check the values of the steps before it.")
            }
        }
    }
}

fn denied(routine: &Routine, write: &Request, denial: &Denial, shown: &[String]) -> Box<Failure> {
    let words = |own: Option<&String>| match shown {
        [] => saying(own.map(std::slice::from_ref).unwrap_or_default()),
        _ => saying(shown),
    };
    let message = match denial {
        Denial::Status(status, own) => {
            format!(
                "the site answered {write} with status {status}{}",
                words(own.as_ref())
            )
        }
        Denial::Network(error) => format!("the site answered {write} with {error}"),
        Denial::Body(own) => format!("the site turned {write} down{}", words(Some(own))),
        Denial::Partial(own) => {
            format!(
                "the site answered {write} with a result and an error{}",
                words(Some(own))
            )
        }
        Denial::SignIn => format!("the site answered {write} with its sign-in page"),
    };

    match denial {
        Denial::SignIn | Denial::Status(401 | 407, _) => failures::needs_sign_in(routine, message),
        // Too many requests is about the moment, and not about the values.
        Denial::Status(429, _) => Failure::site_down(message),
        Denial::Partial(_) => Failure::new(FailureKind::Uncertain, message).hint(CHECK_BY_HAND),
        _ if denial.is_plain() => refused(&message),
        _ => Failure::site_down(message).hint(CHECK_BY_HAND),
    }
}

fn refused(message: &str) -> Box<Failure> {
    Failure::new(FailureKind::Refused, message)
        .hint("See the screenshot, and check the values of the steps before it.")
}

fn saying(texts: &[String]) -> String {
    match texts {
        [] => String::new(),
        some => format!(", saying {}", quoted(some)),
    }
}

fn quoted(texts: &[String]) -> String {
    let quoted: Vec<_> = texts.iter().map(|text| format!("{text:?}")).collect();
    quoted.join(", ")
}

impl Fault {
    fn failure(&self) -> Box<Failure> {
        let unmet = |message: &str| {
            Failure::new(FailureKind::Expectation, message)
                .hint("If the site has rightly changed, edit the step's `then`.")
        };
        let no_effect = |message: &str| {
            Failure::new(FailureKind::NoEffect, message).hint(
                "The step was sent once and not repeated. See the screenshot; the site may now \
                 want something more.",
            )
        };

        match self {
            Self::UnansweredDialog(why) => Failure::new(
                FailureKind::Dialog,
                format!("{why}, so it was dismissed"),
            )
            .hint("If the question is right, give the step `dialog: accept` or `dialog: dismiss`."),
            Self::NoMarker(target) => unmet(&format!("{target} did not appear after the step")),
            Self::WrongAddress(part) => {
                unmet(&format!("the address did not come to contain {part:?}"))
            }
            Self::NoWrite(write) => no_effect(&format!(
                "the step sent {write} when it was recorded, and now sent nothing like it"
            )),
            Self::OtherWrite(recorded, held) => no_effect(&format!(
                "the step sent {recorded} when it was recorded, and now would send {held}, which \
                 was dropped"
            )),
            Self::NeverSaved(write) => {
                let message = format!("the page sent {write} when it was recorded, and not now");
                Failure::new(FailureKind::NoEffect, message)
                    .hint("See the screenshot. What was entered may not have been saved.")
            }
            Self::Unconfirmed(write) => {
                let message = format!("{write} was sent, and the page does not say that it worked");
                Failure::new(FailureKind::Uncertain, message).hint(CHECK_BY_HAND)
            }
            Self::NoDialog => no_effect("the dialog that the step answers did not appear"),
            Self::SamePage(address) => no_effect(&format!(
                "the same page came back, where the step used to lead to {address}"
            )),
            Self::NothingFollowed => {
                no_effect("nothing followed the step, though something did when it was recorded")
            }
            Self::NeverLoaded(waited) => Failure::site_down(format!(
                "the page did not load within {} s",
                waited.as_secs()
            )),
        }
    }
}
