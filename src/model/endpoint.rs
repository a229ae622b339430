//! The model's server: its address, its API key, and posting a request to it.

use std::path::Path;

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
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

const OPENAI_BASE: &str = "https://api.openai.com/v1";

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

    /// Posts a chat completion request. The reply is plain JSON, since the client's own types
    /// reject what many compatible servers send.
    pub async fn post(&self, body: &Value) -> Result<Value, ModelError> {
        // Every part is set, or the client would fill it from the user's OPENAI_ variables.
        let config = OpenAIConfig::new()
            .with_api_base(&self.base)
            .with_api_key(&self.api_key)
            .with_org_id("")
            .with_project_id("");

        let client = Client::with_config(config);
        let reply = client.chat().create_byot::<_, Value>(body).await;
        reply.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: OpenAIError) -> ModelError {
        match error {
            OpenAIError::JSONDeserialize(_, body) => {
                let body = self.hide_api_key(body);
                let json = serde_json::from_str(&body).unwrap_or(Value::Null);
                reply::refusal_in(&json).unwrap_or_else(|| reply::malformed(&body))
            }
            OpenAIError::Reqwest(_) => ModelError::Unreachable(origin_of(&self.base)),
            other => reply::refused(&self.hide_api_key(other.to_string())),
        }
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
