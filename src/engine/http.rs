//! The `http` step.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::HeaderValue;
use reqwest::redirect::Policy;
use serde_json::{Value, json};
use url::Url;

use super::read::Output;
use super::step::Done;
use super::{CHECK_BY_HAND, Replay, needs_sign_in};
use crate::domain::address::origin_of;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Body, Http, Step, Template, Values};
use crate::domain::words::{excerpt, plain};
use crate::sys::sync::lock;

const LARGEST_REPLY: usize = 64 << 20;
const MOST_REDIRECTS: usize = 10;
/// A slow server gets this many of the step's time-outs.
const PATIENCE: u32 = 3;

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
    let mut parts = path
        .trim_start_matches('$')
        .split(['.', '[', ']'])
        .filter(|part| !part.is_empty());
    parts.try_fold(reply, |value, part| {
        value
            .get(part)
            .or_else(|| value.get(part.parse::<usize>().ok()?))
    })
}

fn stock(jar: &Jar, cookies: &[Value]) {
    let now = std::time::UNIX_EPOCH
        .elapsed()
        .unwrap_or_default()
        .as_secs_f64();
    for cookie in cookies.iter().filter(|cookie| {
        cookie["expires"]
            .as_f64()
            .is_none_or(|expires| expires <= 0.0 || expires > now)
    }) {
        let domain = cookie.text("domain");
        let scope = if domain.starts_with('.') {
            format!("; Domain={domain}")
        } else {
            String::new()
        };
        let secure = if cookie["secure"] == true {
            "; Secure"
        } else {
            ""
        };
        if let Ok(home) = Url::parse(&format!("https://{}/", domain.trim_start_matches('.'))) {
            jar.add_cookie_str(
                &format!(
                    "{}={}; Path={}{scope}{secure}",
                    cookie.text("name"),
                    cookie.text("value"),
                    cookie.text("path")
                ),
                &home,
            );
        }
    }
}

/// What the hops of one request leave behind.
#[derive(Default)]
struct Trail {
    jar: Arc<Jar>,
    /// The cookies that any of them set, as the browser takes them.
    renewed: Mutex<Vec<Value>>,
    /// Whether the first was answered with a redirect, and so has arrived whatever becomes of the next.
    redirected: AtomicBool,
}

impl CookieStore for Trail {
    fn set_cookies(&self, headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        for header in headers.filter_map(|header| header.to_str().ok()) {
            self.jar.add_cookie_str(header, url);
            let mut parts = header
                .split(';')
                .map(|part| part.trim().split_once('=').unwrap_or((part.trim(), "")));
            let (name, value) = parts.next().unwrap_or_default();
            let said = |wanted: &str| {
                parts
                    .clone()
                    .find(|(name, _)| name.eq_ignore_ascii_case(wanted))
                    .map(|(_, value)| value)
            };
            lock(&self.renewed).push(json!({
                "url": url.as_str(), "name": name, "value": value, "path": said("path").unwrap_or("/"),
                "httpOnly": said("httponly").is_some(), "secure": said("secure").is_some(),
            }));
        }
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        self.jar.cookies(url)
    }
}

impl Replay<'_> {
    fn request(
        &self,
        step: &Step,
        http: &Http,
        address: &str,
        trail: Arc<Trail>,
    ) -> reqwest::Result<reqwest::RequestBuilder> {
        let (values, settings, home) = (
            &self.prepared.values,
            &self.routine.browser,
            origin_of(address),
        );
        let (confined, setup) = (
            !step.secrets().is_empty(),
            self.prepared.setup(self.routine),
        );
        let http_login = setup
            .http_login
            .filter(|login| login.origins.iter().flatten().any(|origin| *origin == home));
        let jar = trail.clone();
        let redirects = Policy::custom(move |attempt| {
            trail.redirected.store(true, Ordering::Relaxed);
            let strays = confined && origin_of(attempt.url().as_str()) != home;
            if strays || attempt.previous().len() > MOST_REDIRECTS {
                attempt.stop()
            } else {
                attempt.follow()
            }
        });
        let mut client = crate::sys::http::client(address)
            .cookie_provider(jar)
            .redirect(redirects)
            .timeout(self.timeout(step) * PATIENCE)
            .tls_danger_accept_invalid_certs(settings.ignore_certificate_errors);
        if let Some(proxy) = &settings.proxy {
            let proxy = reqwest::Proxy::all(proxy)?;
            client = client.proxy(setup.proxy_login.iter().fold(proxy, |proxy, login| {
                proxy.basic_auth(&login.username, &login.password)
            }));
        }
        let request = client
            .build()?
            .request(http.method.parse().unwrap_or_default(), address);
        let request = http_login.iter().fold(request, |request, login| {
            request.basic_auth(&login.username, Some(&login.password))
        });
        let request = http.headers.iter().fold(request, |request, (name, value)| {
            request.header(name, value.render(values))
        });
        Ok(match &http.body {
            Body::None => request,
            Body::Form(form) => request.form(
                &form
                    .iter()
                    .map(|(name, value)| (name, value.render(values)))
                    .collect::<Vec<_>>(),
            ),
            Body::Json(body) => request.json(&filled(body, values)),
        })
    }

    /// Whether an output is sent on in a header that signs a request in.
    fn is_credential(&self, output: &str) -> bool {
        let calls = self.routine.steps.iter().filter_map(|step| {
            if let Action::Http(http) = &step.action {
                Some(http)
            } else {
                None
            }
        });
        calls.flat_map(|http| &http.headers).any(|(header, value)| {
            ["auth", "token", "key", "cookie"]
                .iter()
                .any(|word| header.to_lowercase().contains(word))
                && value.variables().any(|name| name == output)
        })
    }

    pub(super) async fn call(&mut self, step: &Step, http: &Http, done: &mut Done) -> Outcome<()> {
        let address = self.prepared.address(&http.address, &self.page.address())?;
        let called = format!(
            "{} {}",
            http.method,
            address.split('?').next().unwrap_or_default()
        );
        if let Some(name) = step.secrets().first().filter(|_| {
            !self
                .prepared
                .opened_origins(self.routine)
                .contains(&origin_of(&address))
        }) {
            return Err(Failure::new(
                FailureKind::SecretOrigin,
                format!(
                    "the secret `{name}` would go to {}, which the routine does not name; it was not sent",
                    origin_of(&address)
                ),
            ));
        }
        if self.page.is_connected() {
            (self.cookies, self.jar) = (self.page.cookies().await?, None);
        }
        let jar = self.jar.get_or_insert_default().clone();
        stock(&jar, &std::mem::take(&mut self.cookies));
        self.page.mark(Vec::new());
        let trail = Arc::new(Trail {
            jar,
            ..Trail::default()
        });
        let redirected = || trail.redirected.load(Ordering::Relaxed);
        let broke_off = |error: reqwest::Error| match crate::sys::http::cause(&error) {
            cause if error.is_builder() && !redirected() => {
                Failure::usage(format!("{called} can't be sent: {cause}"))
                    .hint("Check the step's headers.")
            }
            cause if step.is_changing() && (redirected() || !error.is_connect()) => Failure::new(
                FailureKind::Uncertain,
                format!("{called} was sent, and no answer came: {cause}"),
            )
            .hint(CHECK_BY_HAND),
            cause => Failure::site_down(format!("{called} failed: {cause}")),
        };
        let sent = self
            .request(step, http, &address, trail.clone())
            .map_err(broke_off)?
            .send()
            .await;
        done.sent = redirected()
            || !sent
                .as_ref()
                .is_err_and(|error| error.is_connect() || error.is_builder());
        let mut response = sent.map_err(broke_off)?;
        let renewed = std::mem::take(&mut *lock(&trail.renewed));
        self.page.set_cookies(renewed).await;
        let (status, mut body) = (response.status().as_u16(), Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
            body.extend(chunk);
            if body.len() > LARGEST_REPLY {
                return Err(Failure::new(
                    FailureKind::Expectation,
                    format!(
                        "the reply to {called} is over the limit of {} MB",
                        LARGEST_REPLY >> 20
                    ),
                ));
            }
        }
        let body = String::from_utf8_lossy(&body);
        let answered = format!(
            "{called} was answered with status {status}: {}",
            excerpt(&self.prepared.redactor.text(&body), 120)
        );
        // A plain GET of the sign-in page itself is a fair thing to ask for.
        let wants_more = redirected() || step.is_changing() || !http.keep.is_empty();
        match status {
            _ if wants_more
                && crate::browser::downloads::asks_password(&body)
                && body.trim_start().starts_with('<') =>
            {
                return Err(needs_sign_in(
                    self.routine,
                    format!("{called} was answered with a sign-in page"),
                ));
            }
            200..300 => {}
            401 | 403 | 407 => return Err(needs_sign_in(self.routine, answered)),
            300..429 => {
                return Err(Failure::new(FailureKind::NoEffect, answered)
                    .hint("Check the step's address and values."));
            }
            _ => return Err(Failure::site_down(answered)),
        }
        let reply = serde_json::from_str::<Value>(body.trim_start_matches('\u{feff}'))
            .ok()
            .filter(|_| !http.keep.is_empty());
        for (name, path) in &http.keep {
            let lacks = || {
                Failure::new(
                    FailureKind::Expectation,
                    format!("the reply has no JSON at `{path}`; {answered}"),
                )
                .hint("If the API has rightly changed, edit the step's `keep`.")
            };
            let kept = reply
                .as_ref()
                .and_then(|reply| at_path(reply, path))
                .ok_or_else(lacks)?;
            if self.is_credential(name) {
                self.prepared.redactor.add(&plain(kept));
            }
            done.outputs
                .push((name.clone(), Output::Json(kept.clone())));
        }
        Ok(())
    }
}
