//! Named browser sessions that outlive a shell call.
//!
//! A session is a background process that holds the tools, and listens on a private socket. Each
//! connection carries one call: the client writes a line of JSON, and the session writes a JSON reply.
//! A client that goes away before that has cancelled its call.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::time::{sleep, timeout};

use crate::agent::tools::{Tool, ToolReply};
use crate::app::toolbox::{ToolOptions, Tools};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::files;
use crate::sys::os::process::spawn_detached;
use crate::sys::os::socket::{self, Client, Connection, Listener};

/// How long a new session's process may take to listen, even on a busy machine.
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// The pause between tries to connect to a new session. Short, as the first call waits for it.
const CONNECT_INTERVAL: Duration = Duration::from_millis(10);
/// How long a client may take to send its request, so that a silent one can't block the session.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a new session waits for the previous one of its name to close its browser.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// How much of a hash names a socket. A socket's whole path is limited to about 100 bytes.
const SOCKET_NAME_BYTES: usize = 10;

/// A session of the working directory, by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub name: String,
    #[serde(rename = "outfit")]
    pub options: ToolOptions,
    pub idle_seconds: u64,
}

#[derive(Serialize, Deserialize)]
struct Request {
    #[serde(rename = "outfit")]
    options: ToolOptions,
    tool: String,
    arguments: Value,
}

impl Session {
    /// Calls a tool in the session, and starts the session if need be.
    pub async fn call(&self, tool: &str, arguments: Value) -> ToolReply {
        self.try_call(tool, arguments)
            .await
            .unwrap_or_else(ToolReply::from)
    }

    async fn try_call(&self, name: &str, arguments: Value) -> Outcome<ToolReply> {
        let tool = Tool::named(name)?;
        let socket = self.socket_path()?;

        // Wrong arguments are refused before a session is started for them.
        tool.parse(&arguments)?;
        let request = Request {
            options: self.options.clone(),
            tool: name.to_owned(),
            arguments,
        };

        if let Ok(stream) = socket::connect(&socket).await {
            return exchange(stream, &request).await;
        }
        match tool {
            // Only these make sense with no page open.
            Tool::Visit | Tool::Batch | Tool::ListRoutines | Tool::RunRoutine => {
                let stream = self.start(&socket).await.map_err(unusable)?;
                exchange(stream, &request).await
            }
            Tool::Close => Ok("Closed.".to_owned().into()),
            _ => {
                let message = format!(
                    "there is no session `{}` here, or it has expired",
                    self.name
                );
                Err(Failure::usage(message).hint("Visit an address to start one."))
            }
        }
    }

    /// Starts the session's process, and connects to it.
    async fn start(&self, socket: &Path) -> io::Result<Client> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        command
            .arg("browser-session")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut process = spawn_detached(&mut command)?;

        // Its settings may hold a token, which a command line would show to every user.
        if let Some(mut input) = process.stdin.take() {
            input.write_all(json!(self).to_string().as_bytes()).await?;
        }

        Ok(timeout(START_TIMEOUT, connect_when_listening(socket)).await?)
    }

    /// Holds the session until it is closed, has been idle for too long, or `stop` completes.
    pub async fn serve(&self, stop: impl Future<Output = ()>) -> Outcome<()> {
        let socket = self.socket_path()?;
        let lock = files::lock_file(&socket.with_extension("lock")).map_err(unusable)?;
        let locked = timeout(LOCK_TIMEOUT, files::wait_for_lock(|| lock.try_lock())).await;
        if locked.is_err() {
            // Another process started this session at the same moment, and serves it.
            return Ok(());
        }

        remove_socket(&socket);
        let mut listener = Listener::bind(&socket).map_err(unusable)?;
        let mut tools = Tools::with(self.options.clone());
        let mut stop = Box::pin(stop);

        loop {
            let client = tokio::select! {
                client = self.next_client(&mut listener) => client,
                () = &mut stop => None,
            };
            let Some(mut stream) = client else { break };
            let Some((request, can_cancel)) = read_request(&mut stream).await else {
                continue;
            };

            if Tool::named(&request.tool) == Ok(Tool::Close) {
                let reply = tools.call(&request.tool, request.arguments).await;
                // Before the reply, so that the client's next call starts a new session.
                remove_socket(&socket);
                write_reply(&mut stream, &reply).await;
                break;
            }
            let reply = self
                .answer(&mut tools, request, client_gone(&mut stream, can_cancel))
                .await;
            write_reply(&mut stream, &reply).await;
        }

        remove_socket(&socket);
        tools.close().await
    }

    /// `None` once the session has been idle for too long, or the socket has failed.
    async fn next_client(&self, listener: &mut Listener) -> Option<Connection> {
        let idle_timeout = Duration::from_secs(self.idle_seconds);
        let accepted = timeout(idle_timeout, listener.accept()).await.ok()?;
        accepted.ok()
    }

    /// A call may repeat the session's options or leave them out, but it can't change them.
    async fn answer(
        &self,
        tools: &mut Tools,
        request: Request,
        cancelled: impl Future<Output = ()>,
    ) -> ToolReply {
        if request.options != ToolOptions::default() && request.options != self.options {
            return Failure::usage("this session was started with other options")
                .hint("Close it first, or name another with --session.")
                .into();
        }
        tools
            .call_until(&request.tool, request.arguments, None, cancelled)
            .await
    }

    fn socket_path(&self) -> Outcome<PathBuf> {
        let folder = socket::folder().map_err(unusable)?;
        let working_directory = std::env::current_dir().map_err(unusable)?;

        let hash = Sha256::digest(format!("{}\0{}", working_directory.display(), self.name));
        Ok(folder.join(data_encoding::HEXLOWER.encode(&hash[..SOCKET_NAME_BYTES])))
    }
}

fn remove_socket(socket: &Path) {
    // There may be none.
    let _ = std::fs::remove_file(socket);
}

async fn connect_when_listening(socket: &Path) -> Client {
    loop {
        if let Ok(stream) = socket::connect(socket).await {
            return stream;
        }
        sleep(CONNECT_INTERVAL).await;
    }
}

/// The client's side of one call.
async fn exchange(mut stream: Client, request: &Request) -> Outcome<ToolReply> {
    let request = format!("{}\n", json!(request));
    stream
        .write_all(request.as_bytes())
        .await
        .map_err(unusable)?;

    let mut reply = Vec::new();
    stream.read_to_end(&mut reply).await.map_err(unusable)?;
    serde_json::from_slice(&reply).map_err(|_| unusable("it ended before it answered"))
}

/// Also gives whether the client keeps its side open. That of an earlier release closes it at once.
async fn read_request(stream: &mut Connection) -> Option<(Request, bool)> {
    let mut line = Vec::new();
    // A request that was cut short is no valid JSON, so parsing catches every failure here.
    let _ = timeout(
        REQUEST_TIMEOUT,
        BufReader::new(stream).read_until(b'\n', &mut line),
    )
    .await;
    Some((serde_json::from_slice(&line).ok()?, line.ends_with(b"\n")))
}

async fn client_gone(stream: &mut Connection, can_tell: bool) {
    if !can_tell {
        return std::future::pending().await;
    }
    let _ = stream.read_u8().await;
}

async fn write_reply(stream: &mut Connection, reply: &ToolReply) {
    // A client that has gone is no reason to end the session.
    let _ = stream.write_all(json!(reply).to_string().as_bytes()).await;
}

fn unusable(cause: impl Display) -> Box<Failure> {
    let message = format!("the browser session can't be used: {cause}");
    Failure::new(FailureKind::Environment, message)
}
