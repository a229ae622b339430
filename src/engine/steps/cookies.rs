//! The cookies of `http` steps, and their way to and from the browser.

use std::sync::{Arc, Mutex};

use cookie::SameSite;
use cookie::time::OffsetDateTime;
use cookie_store::{Cookie, CookieDomain, CookieExpiration};
use reqwest::cookie::{CookieStore, Jar};
use reqwest::header::HeaderValue;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::sys::sync::lock;

/// A cookie as the protocol and a profile describe it.
#[derive(Deserialize)]
struct BrowserCookie {
    name: String,
    value: String,
    /// With a leading dot, it is for subdomains too.
    domain: String,
    path: String,
    /// Seconds since 1970. One that lasts as long as the browser has none, or -1.
    expires: Option<f64>,
    #[serde(default)]
    secure: bool,
}

/// A jar that also remembers what servers have set, so that the browser can be told.
#[derive(Clone, Default)]
pub struct CookieJar {
    jar: Arc<Jar>,
    received: Arc<Mutex<Vec<Value>>>,
}

impl CookieJar {
    /// A jar with cookies as the protocol describes them.
    pub fn with(cookies: &[Value]) -> Self {
        let filled = Self::default();
        for cookie in cookies
            .iter()
            .filter_map(|cookie| BrowserCookie::deserialize(cookie).ok())
        {
            filled.add(cookie);
        }
        filled
    }

    fn add(&self, stored: BrowserCookie) {
        let Ok(home) = Url::parse(&format!(
            "https://{}/",
            stored.domain.trim_start_matches('.')
        )) else {
            return;
        };

        let mut cookie = cookie::Cookie::new(stored.name, stored.value);
        cookie.set_path(stored.path);
        cookie.set_secure(stored.secure);
        if stored.domain.starts_with('.') {
            cookie.set_domain(stored.domain);
        }
        if let Some(seconds) = stored.expires.filter(|seconds| *seconds > 0.0) {
            cookie.set_expires(OffsetDateTime::from_unix_timestamp(seconds as i64).ok());
        }
        self.jar.add_cookie_str(&cookie.to_string(), &home);
    }

    /// Hands over the cookies that servers have set, as the protocol takes them.
    pub fn take_received(&self) -> Vec<Value> {
        std::mem::take(&mut lock(&self.received))
    }
}

impl CookieStore for CookieJar {
    fn set_cookies(&self, headers: &mut dyn Iterator<Item = &HeaderValue>, url: &Url) {
        for header in headers.filter_map(|header| header.to_str().ok()) {
            self.jar.add_cookie_str(header, url);
            // Parsing also refuses a cookie for a domain that is not the server's.
            if let Ok(cookie) = Cookie::parse(header, url) {
                lock(&self.received).push(for_browser(&cookie, url));
            }
        }
    }

    fn cookies(&self, url: &Url) -> Option<HeaderValue> {
        self.jar.cookies(url)
    }
}

fn for_browser(cookie: &Cookie<'_>, url: &Url) -> Value {
    let is_secure = cookie.secure() == Some(true);
    let mut params = json!({
        "url": url.as_str(),
        "name": cookie.name(),
        "value": cookie.value(),
        // A sign-in by `http` is meant for the site's pages, and not only for its own folder.
        "path": cookie.path().unwrap_or("/"),
        "httpOnly": cookie.http_only() == Some(true),
        "secure": is_secure,
    });

    // An IP address has no subdomains.
    if url.domain().is_some()
        && let CookieDomain::Suffix(domain) = &cookie.domain
    {
        params["domain"] = format!(".{domain}").into();
    }
    // The protocol reads a time below 1 as no expiry at all.
    if let CookieExpiration::AtUtc(time) = cookie.expires {
        params["expires"] = time.unix_timestamp().max(1).into();
    }
    match cookie.same_site() {
        // The browser would refuse the whole cookie.
        Some(SameSite::None) if !is_secure => {}
        Some(same_site) => params["sameSite"] = same_site.to_string().into(),
        None => {}
    }
    params
}

#[cfg(test)]
mod tests {
    use super::*;

    fn received(header: &'static str) -> Vec<Value> {
        let jar = CookieJar::default();
        let url = Url::parse("https://api.a.example/login").unwrap();
        jar.set_cookies(&mut [&HeaderValue::from_static(header)].into_iter(), &url);
        jar.take_received()
    }

    fn sent(stored: Value, address: &str) -> Option<HeaderValue> {
        CookieJar::with(&[stored]).cookies(&Url::parse(address).unwrap())
    }

    #[test]
    fn a_cookie_reaches_the_browser_with_its_domain_expiry_and_same_site() {
        let cookies = received(
            "id=7; Domain=a.example; Expires=Tue, 01 Jan 2097 00:00:00 GMT; SameSite=Strict",
        );

        assert_eq!(cookies[0]["domain"], ".a.example");
        assert_eq!(cookies[0]["expires"], 4_007_836_800_i64);
        assert_eq!(cookies[0]["sameSite"], "Strict");
    }

    #[test]
    fn a_deleted_cookie_reaches_the_browser_as_expired() {
        assert_eq!(received("id=; Max-Age=0")[0]["expires"], 1);
    }

    #[test]
    fn a_cookie_for_another_site_does_not_reach_the_browser() {
        assert!(received("id=7; Domain=b.example").is_empty());
    }

    #[test]
    fn a_browser_cookie_goes_only_where_and_while_the_browser_would_send_it() {
        let cases = [
            ("a.example", -1, "https://a.example/", true),
            ("a.example", -1, "https://api.a.example/", false),
            (".a.example", -1, "https://api.a.example/", true),
            ("a.example", 1000, "https://a.example/", false),
        ];

        for (domain, expires, address, is_sent) in cases {
            let stored = json!({
                "name": "id",
                "value": "7",
                "domain": domain,
                "path": "/",
                "expires": expires,
            });
            assert_eq!(
                sent(stored, address).is_some(),
                is_sent,
                "{domain} {expires} {address}"
            );
        }
    }
}
