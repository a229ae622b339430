//! Asks the model a question, within its budgets.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::budget::{Limit, Usage};
use super::endpoint::Endpoint;
use super::error::ModelError;
use super::reply;
use crate::domain::report::Outcome;
use crate::domain::routine::LONGEST_TIMEOUT;
use crate::store::config::Config;
use crate::store::secrets::Redactor;
use crate::sys::env::variable;

/// For one question, with any further tries.
const DEFAULT_CALL_TIMEOUT: Duration = Duration::from_secs(60);
/// The estimate for a server that reports no usage.
const BYTES_PER_TOKEN: u64 = 4;

/// A configured model. It has no `Debug`, as it holds an API key.
pub struct Model {
    pub name: String,
    /// Where it is served.
    pub base: String,
    /// Whether it takes pictures.
    pub has_vision: bool,
    /// What this run has used.
    pub used: Usage,
    used_in_step: Usage,
    run_limit: Limit,
    step_limit: Limit,
    call_timeout: Duration,
    endpoint: Endpoint,
}

impl Model {
    /// The model that the environment or the config names, if either does.
    pub async fn configured(config: &Config, workspace: &Path) -> Outcome<Option<Self>> {
        let Some(name) = variable("RETREAD_MODEL").or(config.model.name.clone()) else {
            return Ok(None);
        };
        let endpoint = Endpoint::configured(config, workspace).await?;
        let call_timeout = config.model.timeout.map(Duration::from_secs);

        Ok(Some(Self {
            name,
            base: endpoint.base.clone(),
            has_vision: config.model.vision,
            used: Usage::default(),
            used_in_step: Usage::default(),
            run_limit: Limit::for_run(config.run_budget),
            step_limit: Limit::for_step(config.step_budget),
            call_timeout: call_timeout
                .unwrap_or(DEFAULT_CALL_TIMEOUT)
                .min(LONGEST_TIMEOUT),
            endpoint,
        }))
    }

    /// Starts a step's budget afresh.
    pub fn begin_step(&mut self) {
        self.used_in_step = Usage::default();
    }

    /// Asks for one JSON object with these properties. Secrets that `redactor` knows are taken out
    /// of the question.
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

    /// Asks as [`Model::ask`] does, and shows the model a PNG if there is one.
    pub async fn ask_about(
        &mut self,
        instructions: &str,
        question: &str,
        png: Option<&[u8]>,
        properties: Value,
        redactor: &Redactor,
    ) -> Result<Value, ModelError> {
        let timeout = self.time_for_next_call()?;
        let messages = json!([
            { "role": "system", "content": instructions },
            { "role": "user", "content": user_content(&redactor.text(question), png) },
        ]);

        // The turn is counted first, since a call that is cancelled was still made.
        self.used_in_step.turns += 1;
        self.used.turns += 1;

        let began = Instant::now();
        let asking = self.complete(messages, properties, began + timeout);
        let reply = match tokio::time::timeout(timeout, asking).await {
            Ok(reply) => reply,
            Err(_) => Err(ModelError::Slow(timeout.as_secs_f32().ceil() as u64)),
        };

        let estimate = (instructions.len() + question.len()) as u64 / BYTES_PER_TOKEN;
        let tokens = match &reply {
            Ok(reply) => reply["usage"]["total_tokens"].as_u64().unwrap_or(estimate),
            Err(_) => 0,
        };
        self.charge(tokens, began.elapsed());

        reply::answer(&reply?)
    }

    fn time_for_next_call(&self) -> Result<Duration, ModelError> {
        let left_in_step = self.step_limit.time_left(self.used_in_step)?;
        let left_in_run = self.run_limit.time_left(self.used)?;
        Ok(self.call_timeout.min(left_in_step).min(left_in_run))
    }

    fn charge(&mut self, tokens: u64, time: Duration) {
        for usage in [&mut self.used_in_step, &mut self.used] {
            usage.tokens = usage.tokens.saturating_add(tokens);
            usage.time += time;
        }
    }

    /// Asks with a JSON schema, and then without one if the server does not support that.
    async fn complete(
        &self,
        messages: Value,
        properties: Value,
        deadline: Instant,
    ) -> Result<Value, ModelError> {
        let plain_request = json!({ "model": self.name, "messages": messages });
        let mut strict_request = plain_request.clone();
        strict_request["response_format"] = response_format(properties);

        match self.endpoint.post(&strict_request, deadline).await {
            Err(ModelError::Refused(reason)) if is_about_schema(&reason) => {
                self.endpoint.post(&plain_request, deadline).await
            }
            other => other,
        }
    }
}

fn is_about_schema(reason: &str) -> bool {
    reason.contains("response_format") || reason.contains("json_schema")
}

fn user_content(question: &str, png: Option<&[u8]>) -> Value {
    let Some(png) = png else {
        return json!(question);
    };
    let base64 = data_encoding::BASE64.encode(png);
    json!([
        { "type": "text", "text": question },
        { "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{base64}") } },
    ])
}

/// Asks for an object with all of these properties and no others.
fn response_format(mut properties: Value) -> Value {
    let definitions = lift_definitions(&mut properties);
    let required: Vec<&String> = match properties.as_object() {
        Some(properties) => properties.keys().collect(),
        None => Vec::new(),
    };
    let mut schema = json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    });
    for (keyword, named) in definitions {
        schema[keyword] = named;
    }

    json!({
        "type": "json_schema",
        "json_schema": { "name": "answer", "strict": true, "schema": schema },
    })
}

/// Takes the definitions out of each property's schema. A reference such as `#/$defs/Item` is looked
/// up from the root, so that is where they must go.
fn lift_definitions(properties: &mut Value) -> Vec<(&'static str, Value)> {
    let schemas = properties
        .as_object_mut()
        .into_iter()
        .flat_map(|all| all.values_mut());
    let mut lifted = Vec::new();
    for schema in schemas.filter_map(Value::as_object_mut) {
        for keyword in ["$defs", "definitions"] {
            lifted.extend(schema.shift_remove(keyword).map(|named| (keyword, named)));
        }
    }
    lifted
}
