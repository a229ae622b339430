//! A connected browser, launched or found running.

use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::ChildStderr;

use super::error::BrowserError;
use super::flags::BackForwardCache;
use super::process::Process;
use crate::browser::cdp::{self, CdpError, CdpSession};
use crate::domain::json::TextFields;
use crate::domain::routine::Settings;
use crate::domain::words::excerpt;
use crate::sys::env;
use crate::sys::os::browser::Pipes;

/// How long a window gets to close by itself before it is killed.
const CLOSE_WITHIN: Duration = Duration::from_secs(3);
/// A browser that has quit may have left a child that keeps its standard error open.
const STDERR_CLOSES_WITHIN: Duration = Duration::from_secs(1);
const KEPT_ERROR_BYTES: u64 = 1 << 14;

/// Which browser to use.
#[derive(Clone, Debug, Default)]
pub enum Source {
    /// A new one with no window.
    #[default]
    Headless,
    /// A new one with a window.
    Headed,
    /// The one that is running at this address.
    Running(String),
}

impl Source {
    /// The running browser if there is an address, or else a new one.
    pub fn chosen(endpoint: Option<String>, headed: bool) -> Self {
        match endpoint {
            Some(endpoint) => Self::Running(endpoint),
            None if headed => Self::Headed,
            None => Self::Headless,
        }
    }
}

pub struct Browser {
    pub session: CdpSession,
    /// Its product and version.
    pub product: String,
    pub user_agent: String,
    pub source: Source,
    process: Option<Process>,
}

impl Browser {
    /// Launches a browser or attaches to one.
    pub async fn start(source: &Source, settings: &Settings) -> Result<Self, BrowserError> {
        Self::start_with(source, settings, BackForwardCache::On).await
    }

    /// The same, where it is known whether the browser will have to go back.
    pub async fn start_with(
        source: &Source,
        settings: &Settings,
        cache: BackForwardCache,
    ) -> Result<Self, BrowserError> {
        if let Source::Running(endpoint) = source {
            let headers = env::variable("RETREAD_CDP_HEADERS").unwrap_or_default();
            let session = cdp::connect_socket(endpoint, &headers).await?;
            return Ok(Self::connected(session, source, None).await?);
        }

        let (process, pipes) = Process::spawn(matches!(source, Source::Headed), settings, cache)?;
        Self::of_process(process, pipes, source).await
    }

    pub(super) async fn of_process(
        process: Process,
        pipes: Pipes,
        source: &Source,
    ) -> Result<Self, BrowserError> {
        let program = process.program.clone();
        let errors = tokio::spawn(read_errors(pipes.errors));
        let session = cdp::connect_pipe(pipes.commands, pipes.messages);

        match Self::connected(session, source, Some(process)).await {
            Err(CdpError::Closed) => {
                let errors = tokio::time::timeout(STDERR_CLOSES_WITHIN, errors).await;
                let errors = errors.ok().and_then(Result::ok).unwrap_or_default();
                let last = errors.lines().rfind(|line| !line.trim().is_empty());
                let said = excerpt(last.unwrap_or("it gave no reason"), 300);
                Err(BrowserError::Quit { program, said })
            }
            started => Ok(started?),
        }
    }

    async fn connected(
        session: CdpSession,
        source: &Source,
        process: Option<Process>,
    ) -> Result<Self, CdpError> {
        let version = session.call("Browser.getVersion", json!({})).await?;
        Ok(Self {
            session,
            product: version.text("product").to_owned(),
            user_agent: version.text("userAgent").to_owned(),
            source: source.clone(),
            process,
        })
    }

    /// Whether retread launched it, so that everything in it is retread's.
    pub fn is_own(&self) -> bool {
        self.process.is_some()
    }

    /// Ends a launched browser at once.
    pub(super) fn kill(&self) {
        if let Some(process) = &self.process {
            process.kill();
        }
    }

    /// Ends a launched browser and waits until it has gone. One that was running is left as it is.
    pub async fn close(self) {
        let Some(mut process) = self.process else {
            return;
        };

        // Only a window is worth an orderly exit: the user data is thrown away either way.
        if matches!(self.source, Source::Headed) {
            self.session.post("Browser.close", json!({}));
            let _ = tokio::time::timeout(CLOSE_WITHIN, process.wait()).await;
        }
        process.kill();
        process.wait().await;
    }
}

/// Keeps the start of a browser's standard error. The rest is read too, or the browser would block.
async fn read_errors(mut errors: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = (&mut errors)
        .take(KEPT_ERROR_BYTES)
        .read_to_end(&mut start)
        .await;
    let _ = tokio::io::copy(&mut errors, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}
