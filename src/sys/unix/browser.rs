//! Starts a browser so that it ends with retread, even if that is killed, and leaves nothing behind.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use process_wrap::tokio::{ChildWrapper, CommandWrap, ProcessGroup};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// Chromium takes the pipe on descriptors 3 and 4, and quits when it closes, even if retread was
/// killed. The shell outlives it only to delete the user data.
const DRIVEN_WRAPPER: &str = r#"data=$1; shift
exec 3<&0 4>&1 </dev/null >/dev/null
"$@" &
exec 3<&- 4>&- 2>/dev/null
wait
rm -rf "$data" || { sleep 1; rm -rf "$data"; }"#;

/// Each line of input asks the browser to quit, as a person would. At the end of input retread has
/// gone, and nothing may stay behind. A line of output says that the browser has closed.
const WINDOW_WRAPPER: &str = r#"data=$1; shift
exec 3<&0 </dev/null
"$@" 3<&- >/dev/null &
browser=$!
(
  while read -r _; do kill -HUP $browser; done
  trap '' TERM; kill 0; sleep 1; rm -rf "$data"
) <&3 >/dev/null &
wait $browser
echo"#;

/// Chromium puts a socket in its temporary folder, and a socket's path must be short.
const LONGEST_TEMPORARY_PATH: usize = 50;

pub struct Pipes {
    pub commands: ChildStdin,
    pub messages: ChildStdout,
    pub errors: ChildStderr,
}

/// Starts a browser whose command has `--remote-debugging-pipe`. Killing the result kills all of
/// its processes.
pub fn start_driven(
    browser: Command,
    user_data: &Path,
) -> io::Result<(Box<dyn ChildWrapper>, Pipes)> {
    let mut group = start_wrapped(DRIVEN_WRAPPER, &browser, user_data, Stdio::piped())?;
    let pipes = Pipes {
        commands: piped(group.stdin())?,
        messages: piped(group.stdout())?,
        errors: piped(group.stderr())?,
    };
    Ok((group, pipes))
}

/// A browser that nothing drives.
pub struct Window {
    pub group: Box<dyn ChildWrapper>,
    requests: ChildStdin,
    news: ChildStdout,
}

impl Window {
    pub fn open(browser: Command, user_data: &Path) -> io::Result<Self> {
        let mut group = start_wrapped(WINDOW_WRAPPER, &browser, user_data, Stdio::null())?;
        Ok(Self {
            requests: piped(group.stdin())?,
            news: piped(group.stdout())?,
            group,
        })
    }

    /// Waits until it has quit.
    pub async fn closed(&mut self) {
        let _ = self.news.read_u8().await;
    }

    /// Asks it to quit as a person would, so that it writes out what it has stored.
    pub async fn ask_to_close(&mut self) {
        let _ = self.requests.write_all(b"\n").await;
    }
}

fn start_wrapped(
    script: &str,
    browser: &Command,
    user_data: &Path,
    errors: Stdio,
) -> io::Result<Box<dyn ChildWrapper>> {
    let mut shell = tokio::process::Command::new("/bin/sh");
    shell.args(["-c", script, "sh"]).arg(user_data);
    shell.arg(browser.get_program()).args(browser.get_args());
    // Chromium refuses to start its sandbox as root.
    if rustix::process::geteuid().is_root() {
        shell.arg("--no-sandbox");
    }

    for (name, value) in browser.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    // Chromium's own temporary files are then deleted with the user data.
    if user_data.as_os_str().len() < LONGEST_TEMPORARY_PATH {
        shell.env("TMPDIR", user_data);
    }

    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(errors);
    // In a group of its own, Ctrl-C reaches retread alone, which then saves and closes it.
    CommandWrap::from(shell)
        .wrap(ProcessGroup::leader())
        .spawn()
}

fn piped<T>(stream: &mut Option<T>) -> io::Result<T> {
    stream
        .take()
        .ok_or_else(|| io::ErrorKind::BrokenPipe.into())
}
