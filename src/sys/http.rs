//! Addresses as people type them, and the HTTP client for whatever is not a browser's or a model's.

use crate::domain::report::{Failure, Outcome};

/// A client for an address. One on this machine is never reached through the system's proxy.
pub fn client(address: &str) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .user_agent(concat!("retread/", env!("CARGO_PKG_VERSION")))
        .retry(reqwest::retry::never());
    if url::Url::parse(address).is_ok_and(|url| is_local(&url)) {
        client.no_proxy()
    } else {
        client
    }
}

/// Whether an address is on this machine.
pub fn is_local(url: &url::Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost"
        || host
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
}

/// An error's innermost cause, which does not repeat the address and any token in it.
pub fn cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(std::error::Error::source(error), |cause| cause.source());
    causes
        .last()
        .map(ToString::to_string)
        .or(error.status().map(|status| format!("status {status}")))
        .unwrap_or_else(|| "no reason was given".into())
}

/// An address as a person types it: with no scheme, it is https, or http on this machine.
pub fn entered_address(address: &str) -> Outcome<String> {
    let local = ["localhost", "127.", "[::1]"]
        .iter()
        .any(|host| address.starts_with(host));
    let whole = if address.contains("://") {
        address.to_owned()
    } else {
        format!("{}://{address}", if local { "http" } else { "https" })
    };
    match url::Url::parse(&whole) {
        Ok(url) if url.password().is_some() => Err(Failure::usage(
            "an address with a password in it would be stored",
        )
        .hint("Leave it out; the browser will ask.")),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.into()),
        _ => Err(Failure::usage(format!(
            "`{address}` is not an http or https address"
        ))),
    }
}
