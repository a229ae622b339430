//! The chat client, for any OpenAI-compatible endpoint, and the budgets that bound its use.

use std::path::Path;
use std::time::{Duration, Instant};

use async_openai::Client;
use async_openai::config::OpenAIConfig;
use async_openai::error::OpenAIError;
use serde_json::{Value, json};

use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::words::excerpt;
use crate::store::config::{Budget, Config};
use crate::store::secrets::{self, Redactor};
use crate::sys::env::variable;

const OPENAI: &str = "https://api.openai.com/v1";
/// The client has no time-out of its own, and obeys any `Retry-After`.
const CALL_WITHIN: Duration = Duration::from_secs(60);
const STEP_BUDGET: Usage = Usage {
    turns: 8,
    tokens: 40_000,
    time: Duration::from_secs(180),
};
const RUN_BUDGET: Usage = Usage {
    turns: 30,
    tokens: 150_000,
    time: Duration::from_secs(600),
};

/// Why the model gave no usable answer.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model did not answer within {0} s")]
    Slow(u64),
    #[error("the model's server refused: {0}")]
    Refused(String),
    #[error("the model's server can't be reached: {0}")]
    Unreachable(String),
    #[error("the model's reply is not the JSON that was asked for: {0}")]
    Malformed(String),
    #[error("the model's budget of {0} is spent")]
    Spent(String),
}

impl From<ModelError> for Box<Failure> {
    fn from(error: ModelError) -> Self {
        let hint = if matches!(error, ModelError::Spent(_)) {
            "Record the step again, or raise the budget in the config file."
        } else {
            "`retread doctor` checks the model. With --no-agent, only local healing is tried."
        };
        Failure::new(FailureKind::Model, error).hint(hint)
    }
}

/// How much the model has been used, or may be.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub turns: u64,
    pub tokens: u64,
    pub time: Duration,
}

impl Usage {
    fn limited(self, budget: Option<Budget>) -> Self {
        let Some(Budget {
            turns,
            tokens,
            seconds,
        }) = budget
        else {
            return self;
        };
        Self {
            turns: turns.unwrap_or(self.turns),
            tokens: tokens.unwrap_or(self.tokens),
            time: seconds.map_or(self.time, Duration::from_secs),
        }
    }

    /// The time that is left of `budget`, unless some part of it is spent.
    fn within(self, budget: Self, scope: &str) -> Result<Duration, ModelError> {
        let parts = [
            (self.turns, budget.turns, "turns"),
            (self.tokens, budget.tokens, "tokens"),
            (self.time.as_secs(), budget.time.as_secs(), "seconds"),
        ];
        match parts.into_iter().find(|(used, most, _)| used >= most) {
            Some((_, most, unit)) => {
                Err(ModelError::Spent(format!("{most} {unit} for one {scope}")))
            }
            None => Ok(budget.time - self.time),
        }
    }
}

/// A configured model. It has no `Debug`, as it holds a key.
pub struct Model {
    pub name: String,
    /// Where it is served.
    pub base: String,
    /// Whether it takes pictures.
    pub sees: bool,
    key: String,
    timeout: Duration,
    budgets: (Usage, Usage),
    step: Usage,
    /// What this run has used.
    pub used: Usage,
}

/// The words of an error, wherever this kind of server puts them.
fn complaint(body: &Value) -> Option<String> {
    let error = body
        .get(0)
        .unwrap_or(body)
        .get("error")
        .filter(|error| !error.is_null())?;
    Some(excerpt(
        error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or(&error.to_string()),
        200,
    ))
}

/// The first JSON object in a reply, whether it came as text, as parts, or as a tool call.
fn answer(reply: &Value) -> Result<Value, ModelError> {
    if let Some(complaint) = complaint(reply) {
        return Err(ModelError::Refused(complaint));
    }
    let message = &reply["choices"][0]["message"];
    let text = match (
        &message["content"],
        &message["tool_calls"][0]["function"]["arguments"],
    ) {
        (_, Value::Object(_)) => message["tool_calls"][0]["function"]["arguments"].to_string(),
        (_, Value::String(text)) | (Value::String(text), _) => text.clone(),
        (Value::Array(parts), _) => parts.iter().map(|part| part.text("text")).collect(),
        _ => String::new(),
    };
    let said = text.rsplit("</think>").next().unwrap_or_default();
    let object = said.match_indices('{').take(20).find_map(|(at, _)| {
        serde_json::Deserializer::from_str(&said[at..])
            .into_iter::<Value>()
            .next()?
            .ok()
    });
    object.ok_or_else(|| {
        ModelError::Malformed(if said.trim().is_empty() {
            "it is empty".into()
        } else {
            format!("{:?}", excerpt(said, 120))
        })
    })
}

impl Model {
    /// The model that the environment or the config names, if either does.
    pub async fn configured(config: &Config, workspace: &Path) -> Outcome<Option<Self>> {
        let Some(name) = variable("RETREAD_MODEL").or(config.model.name.clone()) else {
            return Ok(None);
        };
        let openai_base = variable("OPENAI_BASE_URL").unwrap_or_else(|| OPENAI.into());
        let base = variable("RETREAD_API_BASE")
            .or(config.model.api_base.clone())
            .unwrap_or_else(|| openai_base.clone())
            .trim()
            .trim_end_matches('/')
            .to_owned();
        let key = match (variable("RETREAD_API_KEY"), &config.model.api_key_secret) {
            (Some(key), _) => key,
            (None, Some(secret)) => secrets::find(secret, workspace, config).await?,
            (None, None) => variable("OPENAI_API_KEY")
                .filter(|_| base == OPENAI || base == openai_base.trim_end_matches('/'))
                .unwrap_or_default(),
        };
        if !key.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Failure::usage(
                "the model's API key holds a space or a character that no key has",
            )
            .hint("Set RETREAD_API_KEY again."));
        }
        if !url::Url::parse(&base).is_ok_and(|url| url.scheme().starts_with("http")) {
            return Err(Failure::usage(format!(
                "the model's address `{base}` is not an http or https address"
            ))
            .hint("Set RETREAD_API_BASE, such as http://127.0.0.1:11434/v1."));
        }
        let timeout = config
            .model
            .timeout
            .map_or(CALL_WITHIN, Duration::from_secs);
        let budgets = (
            STEP_BUDGET.limited(config.step_budget),
            RUN_BUDGET.limited(config.run_budget),
        );
        Ok(Some(Self {
            name,
            base,
            sees: config.model.vision,
            key: key.trim().to_owned(),
            timeout,
            budgets,
            step: Usage::default(),
            used: Usage::default(),
        }))
    }

    /// Starts a step's budget afresh.
    pub fn begin_step(&mut self) {
        self.step = Usage::default();
    }

    async fn post(&self, body: &Value) -> Result<Value, ModelError> {
        // Every part is set, or the client would fill it from the user's OPENAI_ variables.
        let config = OpenAIConfig::new()
            .with_api_base(&self.base)
            .with_api_key(&self.key)
            .with_org_id("")
            .with_project_id("");
        let hide_key = |said: String| {
            if self.key.is_empty() {
                said
            } else {
                said.replace(&self.key, "[key]")
            }
        };
        Client::with_config(config)
            .chat()
            .create_byot::<_, Value>(body)
            .await
            .map_err(|error| match error {
                OpenAIError::JSONDeserialize(_, body) => {
                    match serde_json::from_str(&hide_key(body.clone()))
                        .ok()
                        .as_ref()
                        .and_then(complaint)
                    {
                        Some(complaint) => ModelError::Refused(complaint),
                        None => {
                            ModelError::Malformed(format!("{:?}", excerpt(&hide_key(body), 120)))
                        }
                    }
                }
                OpenAIError::Reqwest(_) => {
                    ModelError::Unreachable(crate::domain::address::origin_of(&self.base))
                }
                other => ModelError::Refused(excerpt(&hide_key(other.to_string()), 200)),
            })
    }

    /// Asks for one JSON object with these properties. No secret that `redactor` knows leaves the machine.
    pub async fn ask(
        &mut self,
        instructions: &str,
        question: &str,
        properties: Value,
        redactor: &Redactor,
    ) -> Result<Value, ModelError> {
        self.ask_about(instructions, question, None, properties, redactor)
            .await
    }

    /// The same, showing it a PNG.
    pub async fn ask_about(
        &mut self,
        instructions: &str,
        question: &str,
        picture: Option<&[u8]>,
        properties: Value,
        redactor: &Redactor,
    ) -> Result<Value, ModelError> {
        let limit = self
            .timeout
            .min(self.step.within(self.budgets.0, "step")?)
            .min(self.used.within(self.budgets.1, "run")?);
        let required: Vec<_> = properties
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().cloned())
            .collect();
        let schema = json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false });
        let content = picture.map_or_else(|| json!(redactor.text(question)), |png| {
let url = format!("data:image/png;base64,{}", data_encoding::BASE64.encode(png));
json!([{ "type": "text", "text": redactor.text(question) }, { "type": "image_url", "image_url": { "url": url } }])
});
        let messages = json!([{ "role": "system", "content": instructions }, { "role": "user", "content": content }]);
        let plain = json!({ "model": self.name, "messages": messages });
        let mut strict = plain.clone();
        strict["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": "answer", "strict": true, "schema": schema } });
        // Counted first, since a call that is cancelled was still made.
        (self.step.turns, self.used.turns) = (self.step.turns + 1, self.used.turns + 1);
        let began = Instant::now();
        let asked = tokio::time::timeout(limit, async {
            match self.post(&strict).await {
                Err(ModelError::Refused(why))
                    if why.contains("response_format") || why.contains("json_schema") =>
                {
                    self.post(&plain).await
                }
                other => other,
            }
        });
        let reply = asked
            .await
            .unwrap_or(Err(ModelError::Slow(limit.as_secs_f32().ceil() as u64)));
        // A server that reports no usage is charged four characters a token.
        let tokens = reply.as_ref().map_or(0, |reply| {
            reply["usage"]["total_tokens"]
                .as_u64()
                .unwrap_or((instructions.len() + question.len()) as u64 / 4)
        });
        for usage in [&mut self.step, &mut self.used] {
            usage.tokens = usage.tokens.saturating_add(tokens);
            usage.time += began.elapsed();
        }
        answer(&reply?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_found_however_a_server_wraps_it() {
        let messages = [
            json!({ "content": "<think>{no}</think>Sure: ```json\n{\"ref\": \"e1\"}\n```" }),
            json!({ "content": [{ "type": "text", "text": "{\"ref\":" }, { "text": "\"e1\"}" }] }),
            json!({ "content": null, "tool_calls": [{ "function": { "arguments": { "ref": "e1" } } }] }),
            json!({ "content": "", "tool_calls": [{ "function": { "arguments": "{\"ref\":\"e1\"}" } }] }),
        ];
        for message in messages {
            assert_eq!(
                answer(&json!({ "choices": [{ "message": message }] })).unwrap()["ref"],
                "e1"
            );
        }
        assert!(
            matches!(answer(&json!([{ "error": { "code": 429, "message": "quota" } }])), Err(ModelError::Refused(why)) if why == "quota")
        );
        assert!(matches!(
            answer(&json!({ "choices": [] })),
            Err(ModelError::Malformed(_))
        ));
    }
}
