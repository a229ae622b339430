//! Named browser sessions that outlive a shell call: a process that holds the tools behind a private socket.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{UnixListener, UnixStream};

use crate::agent::tools::ToolReply;
use crate::agent::tools::table::Tool;
use crate::app::toolbox::{ToolOptions, Tools};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::files;

const START_WITHIN: Duration = Duration::from_secs(20);
/// A client that has connected says what it wants within this long.
const ASK_WITHIN: Duration = Duration::from_secs(5);

/// A session of the working directory, by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub name: String,
    pub outfit: ToolOptions,
    pub idle_seconds: u64,
}

#[derive(Serialize, Deserialize)]
struct Request {
    outfit: ToolOptions,
    tool: String,
    arguments: Value,
}

fn broken(error: impl std::fmt::Display) -> Box<Failure> {
    Failure::new(
        FailureKind::Environment,
        format!("the browser session can't be used: {error}"),
    )
}

impl Session {
    /// Its socket, in a folder that only this user can enter. A socket's path must be short, so that is a temporary one.
    fn socket(&self) -> Outcome<PathBuf> {
        let user = rustix::process::geteuid().as_raw();
        let folder = dirs::runtime_dir()
            .unwrap_or_else(std::env::temp_dir)
            .join(format!("retread-{user}"));
        files::create_private_folder(&folder).map_err(broken)?;
        if !folder
            .symlink_metadata()
            .is_ok_and(|facts| facts.is_dir() && facts.uid() == user && facts.mode() & 0o077 == 0)
        {
            return Err(broken(format!(
                "{} is not this user's alone",
                folder.display()
            )));
        }
        let place = format!(
            "{}\0{}",
            std::env::current_dir().map_err(broken)?.display(),
            self.name
        );
        Ok(folder.join(data_encoding::HEXLOWER.encode(&Sha256::digest(place)[..10])))
    }

    async fn start(&self, socket: &PathBuf) -> std::io::Result<UnixStream> {
        let mut command = tokio::process::Command::new(std::env::current_exe()?);
        let mut server = command
            .arg("browser-session")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        // Its settings may hold a token, which a command line would show to every user.
        if let Some(mut input) = server.stdin.take() {
            input.write_all(json!(self).to_string().as_bytes()).await?;
        }
        let connecting = async {
            loop {
                match UnixStream::connect(socket).await {
                    Ok(stream) => break stream,
                    Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
                }
            }
        };
        Ok(tokio::time::timeout(START_WITHIN, connecting).await?)
    }

    /// Calls a tool in the session, starting that if need be.
    pub async fn call(&self, tool: &str, arguments: Value) -> ToolReply {
        let calling = async {
            let (known, socket) = (Tool::named(tool)?, self.socket()?);
            let request = Request {
                outfit: self.outfit.clone(),
                tool: tool.to_owned(),
                arguments: known.check(&arguments)?,
            };
            let mut stream = match UnixStream::connect(&socket).await {
                Ok(stream) => stream,
                Err(_)
                    if ["visit", "act", "list_routines", "run_routine"].contains(&known.verb()) =>
                {
                    self.start(&socket).await.map_err(broken)?
                }
                Err(_) if known.verb() == "close" => return Ok("Closed.".to_owned().into()),
                Err(_) => {
                    return Err(Failure::usage(format!(
                        "there is no session `{}` here, or it has expired",
                        self.name
                    ))
                    .hint("Visit an address to start one."));
                }
            };
            stream
                .write_all(json!(request).to_string().as_bytes())
                .await
                .and(stream.shutdown().await)
                .map_err(broken)?;
            let mut reply = Vec::new();
            stream.read_to_end(&mut reply).await.map_err(broken)?;
            serde_json::from_slice(&reply).map_err(|_| broken("it ended before it answered"))
        };
        calling.await.unwrap_or_else(ToolReply::from)
    }

    /// Holds the session until it is closed, has been idle for too long, or `stop` comes.
    pub async fn serve(&self, stop: impl Future<Output = ()>) -> Outcome<()> {
        let (socket, mut stop) = (self.socket()?, Box::pin(stop));
        let lock = files::lock_file(&socket.with_extension("lock")).map_err(broken)?;
        // The last holder may still be closing its browser, or another may have won the start.
        if tokio::time::timeout(ASK_WITHIN, files::wait_for_lock(|| lock.try_lock()))
            .await
            .is_err()
        {
            return Ok(());
        }
        let _ = std::fs::remove_file(&socket);
        let (listener, mut tools) = (
            UnixListener::bind(&socket).map_err(broken)?,
            Tools::with(self.outfit.clone()),
        );
        loop {
            let accepted = tokio::select! { accepted = tokio::time::timeout(Duration::from_secs(self.idle_seconds), listener.accept()) => accepted, () = &mut stop => break };
            let (Ok(Ok((mut stream, _))), mut asked) = (accepted, Vec::new()) else {
                break;
            };
            let _ = tokio::time::timeout(ASK_WITHIN, stream.read_to_end(&mut asked)).await;
            let Ok(Request {
                outfit,
                tool,
                arguments,
            }) = serde_json::from_slice(&asked)
            else {
                continue;
            };
            let closes = Tool::named(&tool).is_ok_and(|tool| tool.verb() == "close");
            let reply = if closes || outfit == ToolOptions::default() || outfit == self.outfit {
                tools.call(&tool, arguments).await
            } else {
                Failure::usage("this session was started with other options")
                    .hint("Close it first, or name another with --session.")
                    .into()
            };
            if closes {
                let _ = std::fs::remove_file(&socket);
            }
            let _ = stream.write_all(json!(reply).to_string().as_bytes()).await;
            if closes {
                break;
            }
        }
        let _ = std::fs::remove_file(&socket);
        tools.close().await
    }
}
