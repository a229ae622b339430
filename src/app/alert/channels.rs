//! Words an alert, and sends it to a webhook, to Slack or to a command. Also sends heartbeats.

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::store::config::{Alerts, Occasion};
use crate::store::history::{Entry, State};
use crate::store::workspace::Workspace;
use crate::sys::program::{self, ProgramError};
use crate::sys::{clock, http};

/// Ample for a working channel, and short enough that a dead one does not hold up later alerts.
const SEND_TIMEOUT: Duration = Duration::from_secs(20);
/// The pause before each new try at a request: one for a blip, and one for a server's restart.
const RETRY_DELAYS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

/// What is encoded where a routine's name goes into a heartbeat's address.
const ENCODED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Why an alert or a heartbeat did not get through. The address is a credential, so it is left out.
#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error("the {channel} alert was not sent: {}", http::cause(error))]
    Request {
        channel: &'static str,
        error: reqwest::Error,
    },
    #[error("the alert command failed: {0}")]
    Command(ProgramError),
    #[error("the heartbeat was not sent: {}", http::cause(.0))]
    Heartbeat(reqwest::Error),
}

/// One alert about a run.
pub struct Alert<'a> {
    pub occasion: Occasion,
    pub entry: &'a Entry,
    /// How many like it have been suppressed since the last that was sent.
    pub repeats: u32,
    /// For a notice: the routine's own words.
    pub words: &'a str,
}

/// Somewhere that alerts go.
#[derive(Clone, Copy)]
pub enum Channel<'a> {
    Webhook(&'a str),
    Slack(&'a str),
    Command(&'a [String]),
}

impl Alert<'_> {
    fn text(&self) -> String {
        let name = &self.entry.routine;
        let summary = self.entry.summary();
        let text = match self.occasion {
            Occasion::Failure if self.entry.state == State::Uncertain => {
                format!("{name} may or may not have done its work: {summary}")
            }
            Occasion::Failure => format!("{name} failed: {summary}"),
            Occasion::Recovery => format!("{name} passes again"),
            Occasion::Heal => format!("{name}: {summary}. Review with `retread heals`"),
            Occasion::Notice => self.words.to_owned(),
            Occasion::Missed => format!("{name}: {summary}"),
        };

        match self.repeats {
            0 => text,
            repeats => format!("{text} ({repeats} more since the last alert)"),
        }
    }

    /// What a webhook or a command gets.
    fn to_json(&self) -> Value {
        let entry = self.entry;
        let page = entry.report.page.as_ref();
        let absolute_page = page.and_then(|page| page.canonicalize().ok());

        json!({
            "event": self.occasion,
            "routine": entry.routine,
            "run": entry.id,
            "state": entry.state,
            "began": entry.began,
            "text": self.text(),
            "repeats": self.repeats,
            "error": entry.report.error,
            "page": absolute_page.map(|page| page.to_string_lossy().into_owned()),
        })
    }

    /// The text may quote a page, so Slack must take none of it as a mention, a link or markup.
    fn to_slack_message(&self) -> Value {
        let text = match self.occasion {
            Occasion::Notice => format!("{}: {}", self.entry.routine, self.words),
            _ => self.text(),
        };
        let text = text
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        json!({ "text": text, "mrkdwn": false, "unfurl_links": false })
    }
}

impl<'a> Channel<'a> {
    /// The channels that the config names.
    pub fn all(alerts: &'a Alerts) -> Vec<Self> {
        let mut channels = Vec::new();
        if let Some(address) = &alerts.webhook {
            channels.push(Self::Webhook(address));
        }
        if let Some(address) = &alerts.slack {
            channels.push(Self::Slack(address));
        }
        if !alerts.command.is_empty() {
            channels.push(Self::Command(&alerts.command));
        }
        channels
    }

    /// Its name in messages, and in the alert log.
    pub fn name(self) -> &'static str {
        match self {
            Self::Webhook(_) => "webhook",
            Self::Slack(_) => "Slack",
            Self::Command(_) => "command",
        }
    }

    pub async fn send(self, alert: &Alert<'_>, workspace: &Workspace) -> Result<(), DeliveryError> {
        let (address, body) = match self {
            Self::Webhook(address) => (address, alert.to_json()),
            Self::Slack(address) => (address, alert.to_slack_message()),
            Self::Command(command) => return run_command(command, alert, workspace).await,
        };

        let channel = self.name();
        post_with_retries(address, &body)
            .await
            .map_err(|error| DeliveryError::Request { channel, error })
    }
}

/// Fetches the heartbeat's address, in which `{routine}` stands for the routine's name.
pub async fn send_heartbeat(address: &str, routine: &str) -> Result<(), DeliveryError> {
    let name = utf8_percent_encode(routine, ENCODED_IN_NAME).to_string();
    get(&address.replace("{routine}", &name))
        .await
        .map_err(DeliveryError::Heartbeat)
}

async fn run_command(
    command: &[String],
    alert: &Alert<'_>,
    workspace: &Workspace,
) -> Result<(), DeliveryError> {
    let input = alert.to_json().to_string();
    let routine = &alert.entry.routine;
    program::run_with_input(command, &input, routine, workspace.root(), SEND_TIMEOUT)
        .await
        .map_err(DeliveryError::Command)
}

async fn post_with_retries(address: &str, body: &Value) -> reqwest::Result<()> {
    for delay in RETRY_DELAYS {
        if post(address, body).await.is_ok() {
            return Ok(());
        }
        clock::sleep(delay).await;
    }
    post(address, body).await
}

async fn post(address: &str, body: &Value) -> reqwest::Result<()> {
    let response = client(address)?.post(address).json(body).send().await?;
    response.error_for_status()?;
    Ok(())
}

async fn get(address: &str) -> reqwest::Result<()> {
    let response = client(address)?.get(address).send().await?;
    response.error_for_status()?;
    Ok(())
}

fn client(address: &str) -> reqwest::Result<reqwest::Client> {
    http::client(address).timeout(SEND_TIMEOUT).build()
}
