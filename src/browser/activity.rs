//! What the tabs have done since the last mark, and whether they are still at it.

use crate::domain::evidence::Request;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::network::Answered;
use super::state::{Cause, DialogAnswerer, Download, PageEvent};
use super::{Frame, Page};
use crate::domain::address::address_pattern;

/// Everything that has followed a step so far.
#[derive(Debug, Default)]
pub struct Observed {
    /// Whether a tab got a new document.
    pub loaded: bool,
    /// The addresses that tabs have reached.
    pub addresses: Vec<String>,
    /// The requests that began, as effects list them.
    pub requested: Vec<Request>,
    pub answered: Vec<Answered>,
    /// The requests that are still on their way.
    pub open: Vec<Request>,
    pub loading: bool,
    pub opened_tab: Option<usize>,
    pub closed_tab: bool,
    /// What the dialogs said.
    pub dialogs: Vec<String>,
    /// Why a dialog was dismissed against the plan.
    pub unanswered: Option<String>,
    pub downloading: bool,
    /// The requests that were held back.
    pub held: Vec<String>,
}

impl Observed {
    /// The answers to the requests, other than GET, that began since the mark.
    pub fn writes(&self) -> impl Iterator<Item = &Answered> {
        self.answered.iter().filter(|answered| {
            answered.pattern.is_write() && self.requested.contains(&answered.pattern)
        })
    }

    /// A page or some data that the site failed to give, and has not given since.
    pub fn outage(&self) -> Option<String> {
        let mut answers = self.answered.iter().enumerate();
        answers.find_map(|(index, answered)| {
            let is_outage = answered.main || !matches!(answered.result, Ok(400..429));
            let mended = self.answered[index + 1..]
                .iter()
                .any(|later| later.pattern == answered.pattern);
            let why = answered.refusal().filter(|_| is_outage && !mended)?;
            Some(format!("the site answered {} with {why}", answered.pattern))
        })
    }

    /// Whether anything at all happened outside the document.
    pub fn is_some(&self) -> bool {
        !(self.addresses.is_empty() && self.requested.is_empty() && self.dialogs.is_empty())
            || self.opened_tab.is_some()
            || self.closed_tab
            || self.downloading
    }
}

fn path_to(value: &Value, shown: &str) -> Option<String> {
    let amount = || {
        shown
            .replace(
                |letter: char| !letter.is_ascii_digit() && letter != '.' && letter != '-',
                "",
            )
            .parse()
            .ok()
    };
    match value {
        Value::String(text) if text.len() > 1 && text.trim() == shown => Some(String::new()),
        Value::Number(number) if number.as_f64() == amount() => Some(String::new()),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| Some(format!("[{index}]{}", path_to(item, shown)?))),
        Value::Object(fields) => fields
            .iter()
            .find_map(|(name, field)| Some(format!(".{name}{}", path_to(field, shown)?))),
        _ => None,
    }
}

impl Page {
    /// Starts a new account of what happens, and plans the answers to the dialogs that will come.
    pub fn mark(&self, answers: Vec<DialogAnswerer>) {
        let mut state = self.state();
        state.log.clear();
        state.answers = answers.into();
        state.network.note_input();
    }

    /// What has happened since the mark.
    pub fn observed(&self) -> Observed {
        let state = self.state();
        let mut observed = Observed {
            open: state
                .network
                .open()
                .filter_map(|request| request.pattern.clone())
                .collect(),
            loading: state.network.open().next().is_some(),
            ..Observed::default()
        };
        for (_, tab, signal) in &state.log {
            match signal {
                PageEvent::Arrived { address, loads, .. } => {
                    observed.loaded |= loads;
                    observed.addresses.push(address.clone());
                }
                PageEvent::Requested(pattern) => observed.requested.push(pattern.clone()),
                PageEvent::Answered(answered) => observed.answered.push(answered.clone()),
                PageEvent::TabOpened => observed.opened_tab = Some(*tab),
                PageEvent::TabClosed => observed.closed_tab = true,
                PageEvent::Dialog { message, .. } => observed.dialogs.push(message.clone()),
                PageEvent::Unanswered(why) => observed.unanswered = Some(why.clone()),
                PageEvent::Download => observed.downloading = true,
                PageEvent::Held(request) => observed.held.push(request.clone()),
                _ => {}
            }
        }
        observed
    }

    /// Waits until a tab has reached another address since the mark. Returns whether one did.
    pub async fn arrival(&self, limit: Duration) -> bool {
        self.until(limit, |state| {
            state
                .log
                .iter()
                .any(|(_, _, signal)| matches!(signal, PageEvent::Arrived { .. }))
                .then_some(())
        })
        .await
        .is_some()
    }

    /// Whether the last address that was opened led to another page.
    pub fn was_redirected(&self) -> bool {
        let entered = self.state().log.iter().find_map(|(_, _, signal)| {
            if let PageEvent::Arrived {
                cause: Cause::Entered(asked),
                ..
            } = signal
            {
                Some(asked.clone())
            } else {
                None
            }
        });
        entered.is_some_and(|asked| address_pattern(&asked) != address_pattern(&self.address()))
    }

    /// Whether the frame's document, or its tab's, is about to be replaced.
    pub fn is_navigating(&self, frame: &Frame) -> bool {
        let state = self.state();
        std::iter::successors(Some(&frame.0), |id| state.frames.get(*id)?.parent.as_ref())
            .any(|id| state.is_navigating(id))
    }

    /// How long the current tab has had no input and no request that counts. Zero while it is busy.
    pub fn idle_for(&self) -> Duration {
        let state = self.state();
        if state.is_busy() {
            Duration::ZERO
        } else {
            state
                .network
                .active
                .as_ref()
                .map_or(Duration::MAX, Instant::elapsed)
        }
    }

    /// Hands over the downloads that have ended, and tells when one that has not last made progress.
    pub fn take_downloads(&self) -> (Vec<Download>, Option<Instant>) {
        let mut state = self.state();
        let ended = state
            .downloads
            .extract_if(.., |download| download.complete.is_some())
            .collect();
        (
            ended,
            state
                .downloads
                .iter()
                .map(|download| download.progressed)
                .max(),
        )
    }

    /// Hands over what has happened since the mark, as it came.
    pub fn take_signals(&self) -> Vec<super::TimedEvent> {
        std::mem::take(&mut self.state().log)
    }

    /// The address of a recent JSON reply that holds a text which the page shows, and the path to it there.
    pub async fn json_source(&self, shown: &str) -> Option<(String, String)> {
        let tab = self.tab().ok()?;
        let replies = self.state().network.json_replies.clone();
        for (_, id, address) in replies
            .into_iter()
            .filter(|(own, ..)| *own == self.current_tab())
        {
            let reply = tokio::time::timeout(
                Duration::from_millis(300),
                tab.call("Network.getResponseBody", json!({ "requestId": id })),
            )
            .await
            .ok()?;
            if let Some(path) = reply.ok().and_then(|reply| {
                path_to(&serde_json::from_str(reply["body"].as_str()?).ok()?, shown)
            }) {
                return Some((
                    address.split('?').next()?.to_owned(),
                    path.trim_start_matches('.').to_owned(),
                ));
            }
        }
        None
    }

    /// The latest console and network errors.
    pub fn errors(&self) -> Vec<String> {
        self.state().errors.iter().cloned().collect()
    }
}
