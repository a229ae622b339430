//! The model's server: its address, its API key, and posting a request to it.

use std::path::Path;
use std::time::{Duration, Instant};

use chrono::DateTime;
use reqwest::header::RETRY_AFTER;
use reqwest::{Response, StatusCode};
use serde_json::Value;
use url::Url;

use super::error::ModelError;
use super::reply;
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, Outcome};
use crate::domain::secrets::KnownSecrets;
use crate::store::config::Config;
use crate::store::secrets;
use crate::sys::env::variable;
use crate::sys::{clock, http};

const OPENAI_BASE: &str = "https://api.openai.com/v1";

/// The pauses before each further try, where the server asks for no other.
const PAUSES: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_millis(750),
    Duration::from_secs(2),
];
/// No answer is this long.
const LARGEST_REPLY: usize = 16 << 20;

/// An OpenAI-compatible server. It has no `Debug`, as it holds an API key.
pub struct Endpoint {
    pub base: String,
    /// Empty for a server that needs none.
    api_key: String,
}

impl Endpoint {
    /// The server that the environment names, or else the config, or else OpenAI's.
    pub async fn configured(config: &Config, workspace: &Path) -> Outcome<Self> {
        let base = variable("RETREAD_API_BASE")
            .or(config.model.api_base.clone())
            .unwrap_or_else(openai_base);
        let base = base.trim().trim_end_matches('/').to_owned();

        let api_key = find_api_key(&base, config, workspace).await?;
        let api_key = api_key.trim().to_owned();
        if !api_key.bytes().all(|byte| byte.is_ascii_graphic()) {
            let message = "the model's API key holds a space or a character that no key has";
            return Err(Failure::usage(message).hint("Set RETREAD_API_KEY again."));
        }

        if !Url::parse(&base).is_ok_and(|url| url.scheme().starts_with("http")) {
            let message = format!("the model's address `{base}` is not an http or https address");
            let hint = "Set RETREAD_API_BASE, such as http://127.0.0.1:11434/v1.";
            return Err(Failure::usage(message).hint(hint));
        }
        Ok(Self { base, api_key })
    }

    /// Posts a chat completion request, and again while the server is busy and `deadline` allows.
    pub async fn post(&self, body: &Value, deadline: Instant) -> Result<Value, ModelError> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let sent = self.send(body).await;
            let (is_passing, asked) = match &sent {
                Ok(response) => (is_busy(response.status()), asked_pause(response)),
                Err(error) => (!error.is_builder(), None),
            };
            let pause = pauses.next().map(|usual| asked.unwrap_or(usual));
            let time_left = deadline.saturating_duration_since(Instant::now());

            match pause.filter(|pause| is_passing && *pause < time_left) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    return self
                        .read(sent.map_err(|error| self.unreachable(&error))?)
                        .await;
                }
            }
        }
    }

    async fn send(&self, body: &Value) -> reqwest::Result<Response> {
        let client = http::client(&self.base).build()?;
        let request = client
            .post(format!("{}/chat/completions", self.base))
            .json(body);
        match self.api_key.as_str() {
            "" => request.send().await,
            key => request.bearer_auth(key).send().await,
        }
    }

    /// The reply is plain JSON, since compatible servers differ in its details.
    async fn read(&self, mut response: Response) -> Result<Value, ModelError> {
        let bytes = http::body(&mut response, LARGEST_REPLY)
            .await
            .map_err(|error| self.unreachable(&error))?
            .ok_or_else(|| ModelError::Malformed("it is far too long".into()))?;

        let status = response.status();
        let json = serde_json::from_slice::<Value>(&bytes).ok();
        let error = json.as_ref().and_then(reply::error_in);
        let said = |error: Option<String>| {
            let text = error.unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
            reply::quoted_error(&self.hide_api_key(text))
        };

        match (json, status) {
            (Some(json), _) if status.is_success() && error.is_none() => Ok(json),
            (None, _) if status.is_success() => Err(reply::malformed(&said(None))),
            (_, StatusCode::UNAUTHORIZED) => Err(ModelError::Unauthorized(said(error))),
            _ if status.is_success() => Err(ModelError::Refused(said(error))),
            _ => {
                let wait = asked_pause(&response)
                    .map(|pause| format!("; it asks for a wait of {} s", pause.as_secs()));
                let (said, status) = (said(error), status.as_u16());
                Err(ModelError::Refused(format!(
                    "{said} (status {status}{})",
                    wait.unwrap_or_default()
                )))
            }
        }
    }

    fn unreachable(&self, error: &reqwest::Error) -> ModelError {
        ModelError::Unreachable(format!(
            "{} ({})",
            origin_of(&self.base),
            http::cause(error)
        ))
    }

    /// Some servers quote the API key that they refuse.
    fn hide_api_key(&self, text: String) -> String {
        if self.api_key.is_empty() {
            return text;
        }
        let mut encoded = KnownSecrets::default();
        encoded.add(&self.api_key);
        encoded.text(&text.replace(&self.api_key, "[key]"))
    }
}

/// Whether the same request may well be answered later.
fn is_busy(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500 | 502..=599)
}

/// `Retry-After`, which is a number of seconds or a time.
fn asked_pause(response: &Response) -> Option<Duration> {
    let asked = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = asked.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let time = DateTime::parse_from_rfc2822(asked).ok()?;
    (time.to_utc() - clock::now()).to_std().ok()
}

fn openai_base() -> String {
    variable("OPENAI_BASE_URL").unwrap_or_else(|| OPENAI_BASE.into())
}

async fn find_api_key(base: &str, config: &Config, workspace: &Path) -> Outcome<String> {
    if let Some(api_key) = variable("RETREAD_API_KEY") {
        return Ok(api_key);
    }
    if let Some(secret) = &config.model.api_key_secret {
        return secrets::find(secret, workspace, config).await;
    }

    // OPENAI_API_KEY goes only to the server that it was set for.
    if base == OPENAI_BASE || base == openai_base().trim_end_matches('/') {
        Ok(variable("OPENAI_API_KEY").unwrap_or_default())
    } else {
        Ok(String::new())
    }
}
