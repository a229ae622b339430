//! Failures that several parts of retread report in the same words.

use super::address::without_query;
use super::report::{Failure, FailureKind};
use super::routine::Routine;

/// The hint for anything that was sent and may or may not have arrived.
pub const CHECK_BY_HAND: &str =
    "Check on the site whether it took effect before you run this again.";

/// The hint for an `expect` step that does not hold.
pub const EXPECTATIONS_NEVER_HEAL: &str =
    "An expectation never heals. If the site has rightly changed, edit the step.";

/// The site wants a sign-in.
pub fn needs_sign_in(routine: &Routine, message: String) -> Box<Failure> {
    let mut failure = Failure::new(FailureKind::NeedsSignIn, message);
    if let Some(secret) = routine.secrets().first() {
        failure.hint = Some(format!("Check the user name, and the secret `{secret}`."));
    }
    failure
}

/// An address can't be reached at all. `error` is the browser's, such as `net::ERR_CERT_INVALID`.
pub fn cannot_open(routine: &Routine, address: &str, error: &str) -> Box<Failure> {
    let message = format!("can't open {}: {error}", without_query(address));

    if error.contains("_CERT_") {
        Failure::site_down(message).hint(
            "If you trust this certificate, set `ignore_certificate_errors: true` under `browser`.",
        )
    } else if error.contains("AUTH") {
        needs_sign_in(routine, message)
            .hint("Give the user name and password as `http_auth` under `browser`.")
    } else {
        Failure::site_down(message)
    }
}
