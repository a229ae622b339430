//! Questions to the person at the terminal.

use std::io::{IsTerminal, stderr, stdin};

use futures_util::future::BoxFuture;

use super::terminal::{printable, say};
use crate::engine::Consent;
use crate::sys::os::process::interruption;

/// Asks for a yes or a no, of which `usual` is given by Enter alone. With nobody there it gives nothing.
pub async fn yes_or_no(question: &str, usual: bool) -> Option<bool> {
    if !stdin().is_terminal() || !stderr().is_terminal() {
        return None;
    }
    say(format!(
        "{} {}",
        printable(question),
        if usual { "[Y/n]" } else { "[y/N]" }
    ));

    let reading = tokio::task::spawn_blocking(|| stdin().lines().next());
    let answer = tokio::select! {
        line = reading => line.ok().flatten().and_then(Result::ok),
        () = interruption() => None,
    };
    Some(
        answer.is_some_and(|answer| match answer.trim().to_lowercase().as_str() {
            "" => usual,
            word => matches!(word, "y" | "yes"),
        }),
    )
}

/// Asks before an earlier step's write is sent again, unless a flag has said yes to all.
pub struct SendAgain {
    pub is_given: bool,
}

impl Consent for SendAgain {
    fn allows<'a>(&'a self, what: &'a str) -> BoxFuture<'a, bool> {
        Box::pin(async move {
            let question = format!("{what}, which the site may have had already. Send it again?");
            self.is_given || yes_or_no(&question, false).await == Some(true)
        })
    }
}
