//! A headless browser and a blocking DevTools connection to it, which share no code with retread.

use std::fs::File;
use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};

use async_tungstenite::tungstenite::{self, Message, WebSocket};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::wait::{GIVE_UP_AFTER, until_some};

const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-port=0",
    "--window-size=1280,900",
    "--password-store=basic",
    // As in retread's own launch: this sampling memory checker can crash fontconfig.
    "--disable-features=GwpAsanMalloc,GwpAsanPartitionAlloc",
];

/// The browser's standard error, in its user data.
const LOG: &str = "stderr.log";

/// A browser that retread did not launch. Dropping it kills it.
pub struct Browser {
    pub endpoint: String,
    socket: WebSocket<TcpStream>,
    last_id: u64,
    /// Replies and events that have been read, and that nobody has asked for yet.
    inbox: Vec<Value>,
    process: Child,
    data: TempDir,
}

impl Browser {
    pub fn launch() -> Self {
        let data = tempfile::tempdir().unwrap();
        let process = spawn(data.path());

        let (host, path) = until_some("the browser listens", || debugging_address(data.path()));
        let stream = TcpStream::connect(&host).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(GIVE_UP_AFTER)).unwrap();
        let (socket, _) = tungstenite::client(format!("ws://{host}{path}"), stream).unwrap();

        Self {
            endpoint: format!("http://{host}"),
            socket,
            last_id: 0,
            inbox: Vec::new(),
            process,
            data,
        }
    }

    /// Sends a command to a tab or frame, or with no `cdp_session` to the browser. Returns its id.
    pub fn send(&mut self, cdp_session: Option<&str>, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        let mut command = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(cdp_session) = cdp_session {
            command["sessionId"] = cdp_session.into();
        }
        self.socket
            .send(Message::text(command.to_string()))
            .unwrap();
        self.last_id
    }

    /// Waits for a command's result. It is null if the command failed.
    pub fn result(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id)["result"].take()
    }

    /// Sends a command, and waits for its result.
    pub fn call(&mut self, cdp_session: Option<&str>, method: &str, params: Value) -> Value {
        let id = self.send(cdp_session, method, params);
        self.result(id)
    }

    /// Waits for an event, and gives its parameters.
    pub fn event(&mut self, method: &str) -> Value {
        self.receive(|message| message["method"] == method)["params"].take()
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.inbox.iter().position(&is_wanted) {
                return self.inbox.remove(index);
            }
            let message = match self.socket.read() {
                Ok(message) => message,
                Err(error) => panic!("the browser is silent: {error}\n{}", self.last_words()),
            };
            self.inbox
                .push(serde_json::from_str(message.to_text().unwrap()).unwrap());
        }
    }

    /// How the process ended, if it has, and what it printed.
    fn last_words(&mut self) -> String {
        let printed = std::fs::read(self.data.path().join(LOG)).unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        format!("{:?}\n{printed}", self.process.try_wait())
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        let _ = self.process.wait();
    }
}

fn spawn(data: &Path) -> Child {
    let mut command = Command::new(retread::unstable::browser_executable().unwrap());
    if geteuid().is_root() {
        command.arg("--no-sandbox");
    }
    command
        .args(FLAGS)
        .arg(format!("--user-data-dir={}", data.display()))
        .arg("about:blank")
        .env("TMPDIR", data)
        .stderr(File::create(data.join(LOG)).unwrap())
        .process_group(0)
        .spawn()
        .unwrap()
}

/// The host and the path of the browser's socket, once it has written them down.
fn debugging_address(data: &Path) -> Option<(String, String)> {
    let written = std::fs::read_to_string(data.join("DevToolsActivePort")).ok()?;
    let (port, path) = written.trim().split_once('\n')?;
    Some((format!("127.0.0.1:{port}"), path.to_owned()))
}
