//! A request, as recordings and replays compare them.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::domain::address::address_pattern;
use crate::domain::words;

/// A request's method and path, without the ids and tokens that differ from run to run.
///
/// It is stored and shown as one string, such as `POST /orders/*/approve`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Request {
    method: String,
    path: String,
}

impl Request {
    /// The request with this method to this whole address.
    pub fn new(method: &str, address: &str) -> Self {
        // A fragment never reaches the server.
        let address = address.split('#').next().unwrap_or_default();
        Self {
            method: method.to_owned(),
            path: address_pattern(address),
        }
    }

    pub fn method(&self) -> &str {
        &self.method
    }

    /// The parts of its path, with `*` for each that varies.
    pub fn segments(&self) -> Vec<&str> {
        let parts = self.path.split('/');
        parts.filter(|part| !part.is_empty()).collect()
    }

    /// The same with `*` for the segment at this place, counted from 1.
    pub fn with_any_segment(&self, place: usize) -> Self {
        let parts = self.path.split('/').enumerate();
        let general: Vec<_> = parts
            .map(|(index, part)| if index == place { "*" } else { part })
            .collect();
        Self {
            method: self.method.clone(),
            path: general.join("/"),
        }
    }

    /// Whether `sent` is this request, with anything in the place of each `*`.
    pub fn covers(&self, sent: &Self) -> bool {
        let own = self.segments();
        let others = sent.segments();
        let mut pairs = own.iter().zip(&others);

        self.method == sent.method
            && own.len() == others.len()
            && pairs.all(|(own, other)| *own == "*" || own == other)
    }

    /// Whether its method can change data.
    pub fn is_write(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS")
    }
}

impl fmt::Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path)
    }
}

impl From<&str> for Request {
    fn from(stored: &str) -> Self {
        let (method, path) = stored.split_once(' ').unwrap_or((stored, ""));
        Self {
            method: method.to_owned(),
            path: path.to_owned(),
        }
    }
}

impl From<String> for Request {
    fn from(stored: String) -> Self {
        stored.as_str().into()
    }
}

impl From<Request> for String {
    fn from(request: Request) -> Self {
        request.to_string()
    }
}

/// Whether a word of an address speaks of nothing but reports on the visitor.
pub fn is_named_for_tracking(word: &str) -> bool {
    const TRACKER_WORDS: [&str; 12] = [
        "analytics",
        "beacon",
        "telemetry",
        "heartbeat",
        "keepalive",
        "rum",
        "sentry",
        "doubleclick",
        "googletagmanager",
        "hotjar",
        "mixpanel",
        "pageview",
    ];
    TRACKER_WORDS.contains(&word)
}

/// Whether an address is named like one that only reports on the visitor. Nobody waits for such a
/// request, but one that writes still passes the gate.
pub fn is_tracking(address: &str) -> bool {
    const ENDINGS: [&str; 5] = ["/collect", "/track", "/ping", "/metrics", "/csp-report"];
    Url::parse(address).is_ok_and(|url| {
        let last = url.path().rsplit('/').next().unwrap_or_default();
        let mut parts = words::split(url.host_str().unwrap_or_default()).chain([last]);
        parts.any(is_named_for_tracking)
            || ENDINGS.iter().any(|ending| url.path().ends_with(ending))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_stored_without_its_tokens() {
        let request = Request::new("POST", "https://a.example/save;jsessionid=x#top");
        assert_eq!(serde_json::json!(request), "POST /*");
    }

    #[test]
    fn a_stored_request_equals_the_same_one_sent_for_another_id() {
        let sent = Request::new("PUT", "https://a.example/orders/7?token=abc");
        assert_eq!(Request::from("PUT /orders/*"), sent);
    }

    #[test]
    fn only_unsafe_methods_are_writes() {
        for (method, is_write) in [
            ("GET", false),
            ("HEAD", false),
            ("POST", true),
            ("DELETE", true),
        ] {
            assert_eq!(
                Request::new(method, "https://a.example/").is_write(),
                is_write,
                "{method}"
            );
        }
    }

    #[test]
    fn a_page_about_analytics_is_not_tracking() {
        assert!(is_tracking(
            "https://www.google-analytics.com/g/collect?v=2"
        ));
        assert!(!is_tracking("https://a.example/analytics/reports/save"));
    }
}
