//! Sends an alert to a webhook, to Slack, to a command or by email. Also sends heartbeats.

use std::time::Duration;

use lettre::message::Mailbox;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::email::{self, EmailError};
use super::message::Message;
use crate::store::config::{Alerts, Config, Email};
use crate::store::workspace::Workspace;
use crate::sys::http;
use crate::sys::program::{self, ProgramError};

/// Ample for a working channel, and short enough that a dead one does not hold up later alerts.
const SEND_TIMEOUT: Duration = Duration::from_secs(20);

/// What is encoded where a routine's name goes into a heartbeat's address.
const ENCODED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Why an alert or a heartbeat did not get through. The address is a credential, so it is left out.
#[derive(Debug, thiserror::Error)]
pub enum DeliveryError {
    #[error("the {channel} alert was not sent: {}", http::cause(error))]
    Request {
        channel: String,
        error: reqwest::Error,
    },
    #[error("the alert command failed: {0}")]
    Command(ProgramError),
    #[error("the {channel} was not sent: {error}")]
    Email { channel: String, error: EmailError },
    #[error("the heartbeat was not sent: {}", http::cause(.0))]
    Heartbeat(reqwest::Error),
}

impl DeliveryError {
    /// Whether the channel works and has turned this one alert down, so that the next may do better.
    pub fn is_rejection(&self) -> bool {
        match self {
            Self::Request { error, .. } => error.status().is_some_and(|status| {
                status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS
            }),
            Self::Email { error, .. } => error.is_rejection(),
            Self::Command(_) | Self::Heartbeat(_) => false,
        }
    }
}

/// Somewhere that alerts go.
#[derive(Clone, Copy)]
pub enum Channel<'a> {
    Webhook(&'a str),
    Slack(&'a str),
    Command(&'a [String]),
    /// Each recipient is a channel, since one address that is refused stops a whole letter.
    Email(&'a Email, &'a Mailbox),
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
        if let Some(email) = &alerts.email {
            channels.extend(email.to.iter().map(|to| Self::Email(email, to)));
        }
        channels
    }

    /// Its name in messages, and in the outbox.
    pub fn name(self) -> String {
        match self {
            Self::Webhook(_) => "webhook".to_owned(),
            Self::Slack(_) => "Slack".to_owned(),
            Self::Command(_) => "command".to_owned(),
            Self::Email(_, to) => format!("email to {}", to.email),
        }
    }

    /// Makes one try.
    pub async fn send(
        self,
        message: &Message,
        config: &Config,
        workspace: &Workspace,
    ) -> Result<(), DeliveryError> {
        let channel = self.name();
        let (address, body) = match self {
            Self::Webhook(address) => (address, message.json.clone()),
            Self::Slack(address) => (address, for_slack(message)),
            Self::Command(command) => return run_command(command, message, workspace).await,
            Self::Email(settings, to) => {
                let sending = email::send(settings, to, message, config, workspace);
                let sent = tokio::time::timeout(SEND_TIMEOUT, Box::pin(sending)).await;
                return sent
                    .unwrap_or(Err(EmailError::NoAnswer))
                    .map_err(|error| DeliveryError::Email { channel, error });
            }
        };

        post(address, &body)
            .await
            .map_err(|error| DeliveryError::Request { channel, error })
    }
}

/// The text may quote a page, so Slack must take none of it as a mention, a link or markup.
fn for_slack(message: &Message) -> Value {
    let text = html_escape::encode_text(&message.headline);
    json!({ "text": text, "mrkdwn": false, "unfurl_links": false })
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
    message: &Message,
    workspace: &Workspace,
) -> Result<(), DeliveryError> {
    let input = message.json.to_string();
    let routine = &message.routine;
    program::run_with_input(command, &input, routine, workspace.root(), SEND_TIMEOUT)
        .await
        .map_err(DeliveryError::Command)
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
