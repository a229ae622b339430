//! A window that nothing drives, for a person to sign in with.
//!
//! A browser that is being debugged says so to every page, and some sign-ins refuse it. So this one
//! is not. Once it has closed, its user data is opened again with no window and no network.

use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStdin, ChildStdout, Command};

use super::browser::{Browser, Source};
use super::error::BrowserError;
use super::find::{executable, has_display};
use super::process::{self, Process};
use crate::browser::cdp::CdpError;

/// Each line of input asks the browser to quit, as a person would. At the end of input retread has
/// gone, and nothing may stay behind. A line of output says that the browser has closed.
const WRAPPER: &str = r#"data=$1; shift
exec 3<&0 </dev/null
"$@" 3<&- >/dev/null &
browser=$!
(
  while read -r _; do kill -HUP $browser; done
  trap '' TERM; kill 0; sleep 1; rm -rf "$data"
) <&3 >/dev/null &
wait $browser
echo"#;

/// A browser writes its cookies out as it quits, which a busy disk can make slow.
const QUIT_WITHIN: Duration = Duration::from_secs(15);

pub struct OrdinaryWindow {
    group: Box<dyn ChildWrapper>,
    requests: ChildStdin,
    news: ChildStdout,
    has_closed: bool,
    user_data: tempfile::TempDir,
}

impl OrdinaryWindow {
    pub fn open(address: &str) -> Result<Self, BrowserError> {
        let program = executable()?;
        if !has_display() {
            return Err(BrowserError::NoDisplay);
        }
        // Only a browser that will go on where it left off keeps session cookies and storage.
        let user_data = process::new_user_data(json!({ "restore_on_startup": 1 }))?;

        let mut command = Command::new("/bin/sh");
        command.args(["-c", WRAPPER, "sh"]);
        process::add_browser(&mut command, &program, user_data.path());
        command
            .arg(address)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut group = CommandWrap::from(command)
            .wrap(ProcessGroup::leader())
            .spawn()?;

        Ok(Self {
            requests: group.stdin().take().ok_or(CdpError::Closed)?,
            news: group.stdout().take().ok_or(CdpError::Closed)?,
            group,
            has_closed: false,
            user_data,
        })
    }

    /// Waits until the person has closed it.
    pub async fn closed(&mut self) {
        if !self.has_closed {
            let _ = self.news.read_u8().await;
            self.has_closed = true;
        }
    }

    /// Closes it, and opens what it has stored in a browser that can reach no site.
    pub async fn reopen(mut self) -> Result<Browser, BrowserError> {
        if !self.has_closed {
            let _ = self.requests.write_all(b"\n").await;
            let _ = tokio::time::timeout(QUIT_WITHIN, self.closed()).await;
        }
        let _ = self.group.start_kill();
        let _ = self.group.wait().await;

        let (process, pipes) = Process::restore(self.user_data)?;
        Browser::of_process(process, pipes, &Source::Headless).await
    }
}
