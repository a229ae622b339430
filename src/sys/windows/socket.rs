//! A named pipe, known by a file that holds its name.
//!
//! Only its maker can write to a pipe, but anyone can make one of a name that is free. So the name
//! is random, and the file is in the user's own folder.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::net::windows::named_pipe::{
    ClientOptions, NamedPipeClient, NamedPipeServer, ServerOptions,
};

use crate::sys::files;

const ERROR_PIPE_BUSY: i32 = 231;
const BUSY_POLL_INTERVAL: Duration = Duration::from_millis(20);

pub type Client = NamedPipeClient;
pub type Connection = NamedPipeServer;

pub fn folder() -> io::Result<PathBuf> {
    let parent = dirs::data_local_dir().unwrap_or_else(std::env::temp_dir);
    let folder = parent.join(r"retread\sessions");
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// A pipe has no queue, so a client waits for its turn by trying again.
pub async fn connect(path: &Path) -> io::Result<Client> {
    let name = std::fs::read_to_string(path)?;
    loop {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() == Some(ERROR_PIPE_BUSY) => {
                tokio::time::sleep(BUSY_POLL_INTERVAL).await;
            }
            opened => return opened,
        }
    }
}

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let name = format!(r"\\.\pipe\retread-{random:016x}");
        let next = ServerOptions::new()
            .first_pipe_instance(true)
            .create(&name)?;

        files::write_private(path, &name)?;
        Ok(Self { name, next })
    }

    pub async fn accept(&mut self) -> io::Result<Connection> {
        self.next.connect().await?;
        let fresh = ServerOptions::new().create(&self.name)?;
        Ok(std::mem::replace(&mut self.next, fresh))
    }
}
