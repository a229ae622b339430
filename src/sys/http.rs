//! Addresses as people type them, and the HTTP client for requests that the browser does not make.

use std::error::Error;
use std::net::IpAddr;

use url::Url;

use crate::domain::report::{Failure, Outcome};

/// A client for an address. One on this machine is never reached through the system's proxy.
pub fn client(address: &str) -> reqwest::ClientBuilder {
    let client = reqwest::Client::builder()
        .user_agent(concat!("retread/", env!("CARGO_PKG_VERSION")))
        .retry(reqwest::retry::never());

    if Url::parse(address).is_ok_and(|url| is_local(&url)) {
        client.no_proxy()
    } else {
        client
    }
}

/// Whether an address is on this machine.
pub fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// A reply's body, or nothing as soon as it is over `most` bytes.
pub async fn body(
    response: &mut reqwest::Response,
    most: usize,
) -> reqwest::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > most {
            return Ok(None);
        }
    }
    Ok(Some(bytes))
}

/// An error's innermost cause. Unlike the error itself, it leaves out the address, which may hold
/// a token.
pub fn cause(error: &reqwest::Error) -> String {
    let innermost = std::iter::successors(error.source(), |&cause| cause.source()).last();
    match (innermost, error.status()) {
        (Some(cause), _) => cause.to_string(),
        (None, Some(status)) => format!("status {status}"),
        (None, None) => "no reason was given".into(),
    }
}

/// Checks and completes an address as a person types it.
pub fn entered_address(address: &str) -> Outcome<String> {
    match Url::parse(&with_scheme(address)) {
        Ok(url) if url.password().is_some() => {
            let failure = Failure::usage("an address with a password in it would be stored");
            Err(failure.hint("Leave it out; the browser will ask."))
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url.into()),
        _ => Err(Failure::usage(format!(
            "`{address}` is not an http or https address"
        ))),
    }
}

/// An address with no scheme is https, or http on this machine.
pub fn with_scheme(address: &str) -> String {
    if address.contains("://") {
        return address.to_owned();
    }

    let local_hosts = ["localhost", "127.", "[::1]"];
    let authority = address.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    if local_hosts.iter().any(|local| host.starts_with(local)) {
        format!("http://{address}")
    } else {
        format!("https://{address}")
    }
}
