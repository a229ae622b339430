//! What a step did when it was recorded, without the parts that change from run to run.

use url::Url;

use super::sparse;
use crate::words;

sparse! {
    /// What followed a step.
    pub struct Effect {
        /// Whether a new document loaded.
        pub loads: bool,
        /// The pattern of the address that it led to, if that was another one.
        pub address: String,
        /// Its requests, as `METHOD /path/pattern`.
        pub requests: Vec<String>,
        /// Something that came into view, written as a target.
        pub see: String,
        /// Whether the page changed at once.
        pub changed: bool,
        /// Whether the page or the server showed an error even then, so that one is no sign of failure.
        pub complained: bool,
        /// Whether a tab opened.
        pub opens_tab: bool,
        /// Whether its tab closed.
        pub closes_tab: bool,
        /// What the dialogs that it raised said.
        pub dialogs: Vec<String>,
        /// How long after the step the last of these began.
        pub after_ms: u64,
        /// How long after the input or reply before it the page last changed, where a timer did that.
        pub late_ms: u64,
        /// The timer that its typing set.
        pub debounce_ms: u64,
    }
}

impl Effect {
    /// The requests that can change data.
    pub fn writes(&self) -> impl Iterator<Item = &str> {
        self.requests.iter().map(String::as_str).filter(|request| !request.starts_with("GET "))
    }

    /// Whether anything at all followed.
    pub fn is_some(&self) -> bool {
        *self
            != Self { after_ms: self.after_ms, late_ms: self.late_ms, debounce_ms: self.debounce_ms, ..Self::default() }
    }
}

/// An address's path and fragment, with `*` for each part that holds a digit or looks like a token.
pub fn address_pattern(address: &str) -> String {
    let Ok(url) = Url::parse(address) else { return String::new() };
    if url.cannot_be_a_base() {
        return format!("{}:", url.scheme());
    }
    let general = |path: &str| {
        let varies = |part: &str| {
            part.len() > 32 || part.contains(|letter: char| letter.is_ascii_digit() || "%=;@".contains(letter))
        };
        path.split('/').map(|part| if varies(part) { "*" } else { part }).collect::<Vec<_>>().join("/")
    };
    match url.fragment().filter(|fragment| !fragment.is_empty()) {
        Some(fragment) => format!("{}#{}", general(url.path()), general(fragment)),
        None => general(url.path()),
    }
}

/// A request as an [`Effect`] lists it.
pub fn request_pattern(method: &str, address: &str) -> String {
    format!("{method} {}", address_pattern(address.split('#').next().unwrap_or_default()))
}

/// Whether a request only reports on the visitor. Such requests are no part of a step's effect.
pub fn is_tracking(address: &str) -> bool {
    const SIGNS: [&str; 12] = [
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
    const ENDINGS: [&str; 5] = ["/collect", "/track", "/ping", "/metrics", "/csp-report"];
    Url::parse(address).is_ok_and(|url| {
        let last = url.path().rsplit('/').next().unwrap_or_default();
        let mut parts = words::split(url.host_str().unwrap_or_default()).chain([last]);
        parts.any(|word| SIGNS.contains(&word)) || ENDINGS.iter().any(|ending| url.path().ends_with(ending))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_leave_out_ids_tokens_and_queries() {
        assert_eq!(address_pattern("https://a.example/orders/1041/edit?token=abc"), "/orders/*/edit");
        assert_eq!(address_pattern("https://a.example/#/orders/7"), "/#/orders/*");
        assert_eq!(request_pattern("POST", "https://a.example/save;jsessionid=x#top"), "POST /*");
    }

    #[test]
    fn a_page_about_analytics_is_not_tracking() {
        assert!(is_tracking("https://www.google-analytics.com/g/collect?v=2"));
        assert!(!is_tracking("https://a.example/analytics/reports/save"));
    }
}
