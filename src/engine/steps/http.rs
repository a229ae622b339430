//! The `http` step.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::{Encoding, UTF_8};
use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::Value;

use super::cookies::CookieJar;
use super::read;
use crate::browser::{Setup, storage};
use crate::domain::address::{origin_of, without_query};
use crate::domain::failures::{CHECK_BY_HAND, needs_sign_in};
use crate::domain::report::{Failure, FailureKind, Outcome, WriteReport, WriteStatus};
use crate::domain::routine::{Action, Body, Http, Reading, Routine, Template, Values};
use crate::domain::timing::SLOW_SERVER_FACTOR;
use crate::domain::words::{excerpt, plain};
use crate::domain::write::{denial_in, has_password_field, structured_json};
use crate::engine::arming;
use crate::engine::context::StepContext;
use crate::engine::outcome::{Output, StepOutcome};
use crate::sys::http;

const LARGEST_REPLY: usize = 64 << 20;
const MOST_REDIRECTS: usize = 10;
/// How much of each of a write's fields the history keeps.
const LONGEST_CARRIED: usize = 200;
/// Words in the name of a header that signs a request in.
const CREDENTIAL_HEADERS: [&str; 4] = ["auth", "token", "key", "cookie"];

pub async fn run(
    context: &StepContext<'_>,
    http: &Http,
    cookies: &mut CookieJar,
    outcome: &mut StepOutcome,
) -> Outcome<()> {
    let page = context.page;
    let call = Call {
        context,
        http,
        address: context.run.address(&http.address, &page.address())?,
        redirected: Arc::default(),
    };
    call.check_secret_origin()?;

    if page.is_connected() {
        *cookies = CookieJar::with(&storage::cookies(page).await?);
    }
    // The requests of the step before are no part of this one's effect.
    page.begin_observing(Vec::new());

    let request = call
        .request(cookies)
        .map_err(|error| call.broke_off(&error))?;
    arming::before_step(context);
    call.note_write(WriteStatus::Unanswered);
    let sent = request.send().await;
    outcome.sent = sent
        .as_ref()
        .err()
        .is_none_or(|error| call.may_have_arrived(error));
    if !outcome.sent {
        context.gate.set_unseen_change(false);
        call.note_write(WriteStatus::NotSent);
    }
    let received = cookies.take_received();
    let response = sent.map_err(|error| call.broke_off(&error))?;
    storage::set_cookies(page, received).await;

    let reply = call.read(response).await?;
    let checked = call.check(&reply);
    call.note_write(match &checked {
        Ok(()) => WriteStatus::Accepted,
        Err(failure) if failure.kind == FailureKind::Refused => WriteStatus::Refused,
        Err(_) => WriteStatus::Failed,
    });
    checked?;
    call.keep(&reply, outcome)
}

/// The values among a step's outputs that are sent on in a header that signs a request in. They are
/// secrets from then on.
pub fn credentials(routine: &Routine, outputs: &[(String, Output)]) -> Vec<String> {
    if outputs.is_empty() {
        return Vec::new();
    }
    let mut names = Vec::new();
    for step in &routine.steps {
        let Action::Http(http) = &step.action else {
            continue;
        };
        for (header, value) in &http.headers {
            if CREDENTIAL_HEADERS
                .iter()
                .any(|word| header.to_lowercase().contains(word))
            {
                names.extend(value.variables());
            }
        }
    }

    let kept = outputs
        .iter()
        .filter(|(name, _)| names.contains(&name.as_str()));
    kept.map(|(_, output)| plain(&output.to_json())).collect()
}

struct Call<'a> {
    context: &'a StepContext<'a>,
    http: &'a Http,
    address: String,
    /// Whether the first request was answered with a redirect, and so has arrived whatever becomes
    /// of the next.
    redirected: Arc<AtomicBool>,
}

struct Reply {
    status: u16,
    body: String,
    is_said_to_be_json: bool,
}

impl Call<'_> {
    /// As messages name it.
    fn name(&self) -> String {
        format!("{} {}", self.http.method, without_query(&self.address))
    }

    /// The request does not pass through the gate, so the step itself tells the trail of it.
    fn note_write(&self, status: WriteStatus) {
        if !self.context.step().is_changing() {
            return;
        }
        let write = WriteReport {
            request: self.name(),
            status,
            carried: self.carried(),
            readable: true,
        };
        self.context.gate.trail().note_write(write, true);
    }

    fn carried(&self) -> BTreeMap<String, String> {
        let values = self.context.values();
        let fields: Vec<(String, String)> = match &self.http.body {
            Body::None => Vec::new(),
            Body::Form(form) => (form.iter())
                .map(|(name, value)| (name.clone(), value.render(values)))
                .collect(),
            Body::Json(Value::Object(fields)) => (fields.iter())
                .map(|(name, value)| (name.clone(), plain(&filled(value, values))))
                .collect(),
            Body::Json(body) => vec![("body".to_owned(), plain(&filled(body, values)))],
        };
        // A value is redacted before it is cut, or the cut could leave half a secret.
        let shown = |value: &str| excerpt(&self.context.run.redactor.text(value), LONGEST_CARRIED);
        let fields = fields.into_iter();
        fields.map(|(name, value)| (name, shown(&value))).collect()
    }

    fn was_redirected(&self) -> bool {
        self.redirected.load(Ordering::Relaxed)
    }

    fn check_secret_origin(&self) -> Outcome<()> {
        let origin = origin_of(&self.address);
        if let Some(name) = self.context.step().secrets().first()
            && !self
                .context
                .run
                .own_origins(self.context.routine())
                .contains(&origin)
        {
            let message = format!(
                "the secret `{name}` would go to {origin}, which the routine does not name; it was \
                 not sent"
            );
            return Err(Failure::new(FailureKind::SecretOrigin, message));
        }
        Ok(())
    }

    fn request(&self, cookies: &CookieJar) -> reqwest::Result<RequestBuilder> {
        let values = self.context.values();
        let setup = self.context.run.setup(self.context.routine());
        let method = self.http.method.parse().unwrap_or_default();
        let mut request = self.client(&setup, cookies)?.request(method, &self.address);

        if let Some(login) = &setup.http_login
            && login.is_for(&origin_of(&self.address))
        {
            request = request.basic_auth(&login.username, Some(&login.password));
        }
        for (name, value) in &self.http.headers {
            request = request.header(name, value.render(values));
        }

        Ok(match &self.http.body {
            Body::None => request,
            Body::Form(form) => {
                let fields: Vec<_> = form
                    .iter()
                    .map(|(name, value)| (name, value.render(values)))
                    .collect();
                request.form(&fields)
            }
            Body::Json(body) => request.json(&filled(body, values)),
        })
    }

    fn client(&self, setup: &Setup, cookies: &CookieJar) -> reqwest::Result<Client> {
        let mut client = http::client(&self.address)
            .cookie_provider(Arc::new(cookies.clone()))
            .redirect(self.redirect_policy())
            .timeout(self.context.timeout() * SLOW_SERVER_FACTOR)
            .tls_danger_accept_invalid_certs(setup.settings.ignore_certificate_errors);

        if let Some(name) = &setup.settings.user_agent {
            client = client.user_agent(name);
        }
        if let Some(address) = &setup.settings.proxy {
            let mut proxy = reqwest::Proxy::all(address)?;
            if let Some(login) = &setup.proxy_login {
                proxy = proxy.basic_auth(&login.username, &login.password);
            }
            client = client.proxy(proxy);
        }
        client.build()
    }

    /// A request that carries a secret follows no redirect to another origin.
    fn redirect_policy(&self) -> Policy {
        let has_secret = !self.context.step().secrets().is_empty();
        let origin = origin_of(&self.address);
        let redirected = self.redirected.clone();

        Policy::custom(move |attempt| {
            redirected.store(true, Ordering::Relaxed);
            let would_leak = has_secret && origin_of(attempt.url().as_str()) != origin;
            if would_leak || attempt.previous().len() > MOST_REDIRECTS {
                attempt.stop()
            } else {
                attempt.follow()
            }
        })
    }

    fn may_have_arrived(&self, error: &reqwest::Error) -> bool {
        self.was_redirected() || !(error.is_connect() || error.is_builder())
    }

    fn broke_off(&self, error: &reqwest::Error) -> Box<Failure> {
        let name = self.name();
        let cause = http::cause(error);

        if error.is_builder() && !self.was_redirected() {
            Failure::usage(format!("{name} can't be sent: {cause}"))
                .hint("Check the step's headers.")
        } else if self.context.step().is_changing() && self.may_have_arrived(error) {
            let message = format!("{name} was sent, and no answer came: {cause}");
            Failure::new(FailureKind::Uncertain, message).hint(CHECK_BY_HAND)
        } else {
            Failure::site_down(format!("{name} failed: {cause}"))
        }
    }

    async fn read(&self, mut response: Response) -> Outcome<Reply> {
        let content_type = response.headers().get(CONTENT_TYPE);
        let content_type = content_type.and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or_default().to_lowercase();
        let charset = content_type
            .split_once("charset=")
            .map(|(_, name)| name.trim_matches('"'));
        let encoding = charset.and_then(|name| Encoding::for_label(name.as_bytes()));

        let body = http::body(&mut response, LARGEST_REPLY).await;
        let Some(body) = body.map_err(|error| self.broke_off(&error))? else {
            let limit = LARGEST_REPLY >> 20;
            let message = format!(
                "the reply to {} is over the limit of {limit} MB",
                self.name()
            );
            return Err(Failure::new(FailureKind::Expectation, message));
        };
        Ok(Reply {
            status: response.status().as_u16(),
            body: encoding.unwrap_or(UTF_8).decode(&body).0.into_owned(),
            is_said_to_be_json: content_type.contains("json"),
        })
    }

    /// The reply in words. It is redacted before it is cut, or the cut could leave half a secret.
    fn describe(&self, reply: &Reply) -> String {
        let start = excerpt(&self.context.run.redactor.text(&reply.body), 120);
        format!(
            "{} was answered with status {}: {start}",
            self.name(),
            reply.status
        )
    }

    fn check(&self, reply: &Reply) -> Outcome<()> {
        let routine = self.context.routine();
        let described = || self.describe(reply);

        // A plain GET of the sign-in page itself is a fair thing to ask for.
        let wants_something_else = self.was_redirected()
            || self.context.step().is_changing()
            || !self.http.keep.is_empty();
        let is_sign_in_page =
            reply.body.trim_start().starts_with('<') && has_password_field(&reply.body);
        if wants_something_else && is_sign_in_page {
            let message = format!("{} was answered with a sign-in page", self.name());
            return Err(needs_sign_in(routine, message));
        }

        let is_write = self.context.step().is_changing();
        let denial = structured_json(&reply.body).and_then(|json| denial_in(&json));
        let refused = || {
            Failure::new(FailureKind::Refused, described())
                .hint("Check the step's address and values.")
        };
        match reply.status {
            200..300 => match denial.filter(|_| is_write) {
                Some(denial) if denial.is_plain() => Err(refused()),
                Some(_) => {
                    Err(Failure::new(FailureKind::Uncertain, described()).hint(CHECK_BY_HAND))
                }
                None => Ok(()),
            },
            401 | 403 | 407 => Err(needs_sign_in(routine, described())),
            400..408 | 409..429 if is_write && !self.was_redirected() => Err(refused()),
            300..429 => Err(Failure::new(FailureKind::NoEffect, described())
                .hint("Check the step's address and values.")),
            _ => Err(Failure::site_down(described())),
        }
    }

    fn keep(&self, reply: &Reply, outcome: &mut StepOutcome) -> Outcome<()> {
        if let Some(Reading { name, pattern, .. }) = &self.http.text {
            // A cut could leave a part of a secret, which would no longer be known for one.
            let text = self.context.run.redactor.text(reply.body.trim());
            let output = read::matching_part(text, pattern.as_deref()).map_err(|why| {
                Failure::new(
                    FailureKind::Expectation,
                    format!("the reply to {}: {why}", self.name()),
                )
            })?;
            outcome.outputs.push((name.clone(), output));
        }
        if self.http.keep.is_empty() {
            return Ok(());
        }

        // A web page or broken JSON is how an API fails. Other text is what it has to say.
        let text = reply.body.trim();
        let is_text = !reply.is_said_to_be_json && !text.is_empty() && !text.starts_with('<');
        let json = serde_json::from_str::<Value>(text).ok();
        let json = json.or_else(|| is_text.then(|| text.into()));

        for (name, path) in &self.http.keep {
            let Some(kept) = json.as_ref().and_then(|json| at_path(json, path)) else {
                let described = self.describe(reply);
                let message = format!("the reply has no JSON at `{path}`; {described}");
                return Err(Failure::new(FailureKind::Expectation, message).hint(
                    "If the API has rightly changed, edit the step's `keep`. `as` takes any text.",
                ));
            };
            outcome
                .outputs
                .push((name.clone(), Output::Json(kept.clone())));
        }
        Ok(())
    }
}

/// A JSON body with its strings filled in. A value stays a string, whatever it holds.
fn filled(body: &Value, values: &Values) -> Value {
    match body {
        Value::String(text) => Template::parse(text)
            .unwrap_or_default()
            .render(values)
            .into(),
        Value::Array(items) => items.iter().map(|item| filled(item, values)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, value)| (name, filled(value, values)))
            .collect(),
        other => other.clone(),
    }
}

/// The value at a path such as `data.items[0].id`. `.` is the whole.
fn at_path<'a>(reply: &'a Value, path: &str) -> Option<&'a Value> {
    let parts = path.trim_start_matches('$').split(['.', '[', ']']);
    parts
        .filter(|part| !part.is_empty())
        .try_fold(reply, |value, part| {
            value
                .get(part)
                .or_else(|| value.get(part.parse::<usize>().ok()?))
        })
}
