//! Who may use the dashboard: only its own pages, and only with the token.
//!
//! Listening on loopback is not enough. Another site can reach loopback through the visitor's
//! browser, and by DNS rebinding even under its own host name.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::env;

/// A report is shown inside the page, and needs inline styles and pictures. A route may set a policy
/// of its own.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'; \
    form-action 'none'";

const SECURITY_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
];

const LOOPBACK_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];
const TOKEN_BYTES: usize = 16;

pub struct Access {
    port: u16,
    token: String,
    /// A token that the user has set is a lasting secret, so it is never printed.
    token_is_configured: bool,
    /// Signs the addresses of files. It is not the token, which may be easy to guess from them.
    signing_key: String,
}

impl Access {
    pub fn new(port: u16) -> Outcome<Self> {
        let configured = env::variable("RETREAD_UI_TOKEN");
        let token_is_configured = configured.is_some();
        let token = match configured {
            Some(token) => token,
            None => random_token()?,
        };
        Ok(Self {
            port,
            token,
            token_is_configured,
            signing_key: random_token()?,
        })
    }

    /// The address for a person to open.
    pub fn address(&self) -> String {
        let token = if self.token_is_configured {
            "TOKEN"
        } else {
            &self.token
        };
        format!("http://127.0.0.1:{}/#{token}", self.port)
    }

    /// What opens one file and nothing else. A link can't send the token, and must not hold it.
    pub fn signature_of(&self, file: &impl Serialize) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.signing_key.as_bytes())
            .expect("HMAC takes a key of any length");
        mac.update(json!(file).to_string().as_bytes());
        data_encoding::HEXLOWER.encode(&mac.finalize().into_bytes())
    }

    pub fn is_signed(&self, file: &impl Serialize, signature: &str) -> bool {
        is_same_secret(signature, &self.signature_of(file))
    }

    fn is_same_origin(&self, headers: &HeaderMap) -> bool {
        let Some(host) = header_text(headers, header::HOST) else {
            return false;
        };
        let is_own_host = LOOPBACK_NAMES
            .iter()
            .any(|name| host == format!("{name}:{}", self.port));

        let origin = header_text(headers, header::ORIGIN);
        is_own_host && origin.is_none_or(|origin| origin.strip_prefix("http://") == Some(host))
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let given = header_text(headers, header::AUTHORIZATION).unwrap_or_default();
        is_same_secret(given, &format!("Bearer {}", self.token))
    }
}

/// Hashes are compared, so that the time taken tells nothing about the secret.
fn is_same_secret(given: &str, expected: &str) -> bool {
    Sha256::digest(given) == Sha256::digest(expected)
}

/// The page and its scripts hold no data, and the browser loads them before it can send the token.
/// A file has a signature in its place.
fn needs_token(path: &str) -> bool {
    let is_public = ["/", "/app.js", "/app.css"].contains(&path)
        || ["/page/", "/routines/", "/files/"]
            .iter()
            .any(|folder| path.starts_with(folder));
    !is_public
}

/// The middleware in front of every route.
pub async fn guard(State(access): State<Arc<Access>>, request: Request, next: Next) -> Response {
    let needs_token = needs_token(request.uri().path());

    let mut response = if !access.is_same_origin(request.headers()) {
        let reason = "The dashboard answers only its own pages.";
        (StatusCode::FORBIDDEN, reason).into_response()
    } else if needs_token && !access.has_token(request.headers()) {
        let reason = "Open the address that `retread ui` printed; it has the token.";
        (StatusCode::UNAUTHORIZED, reason).into_response()
    } else {
        next.run(request).await
    };

    for (name, value) in SECURITY_HEADERS {
        let header = response.headers_mut().entry(name);
        header.or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A header that is present but not text reads as empty, which matches nothing.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let value = headers.get(name)?;
    Some(value.to_str().unwrap_or_default())
}

fn random_token() -> Outcome<String> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| Failure::new(FailureKind::Environment, error))?;
    Ok(data_encoding::HEXLOWER.encode(&bytes))
}
