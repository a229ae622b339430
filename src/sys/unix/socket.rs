//! A local socket that only this user can reach, known by a path.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};

use super::fs::create_private_folder;

const GROUP_AND_OTHER_PERMISSIONS: u32 = 0o077;

pub type Client = UnixStream;
pub type Connection = UnixStream;

/// The folder for sockets, which only this user can enter. A workspace's path may be too long.
pub fn folder() -> io::Result<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let parent = dirs::runtime_dir().unwrap_or_else(std::env::temp_dir);
    let folder = parent.join(format!("retread-{user}"));
    create_private_folder(&folder)?;

    // In a shared temporary folder, another user may have made it first.
    let is_private = folder.symlink_metadata().is_ok_and(|metadata| {
        metadata.is_dir()
            && metadata.uid() == user
            && metadata.mode() & GROUP_AND_OTHER_PERMISSIONS == 0
    });
    if !is_private {
        let message = format!("{} is not this user's alone", folder.display());
        return Err(io::Error::other(message));
    }
    Ok(folder)
}

pub async fn connect(path: &Path) -> io::Result<Client> {
    UnixStream::connect(path).await
}

/// Deleting its path keeps further clients away.
pub struct Listener(UnixListener);

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        UnixListener::bind(path).map(Self)
    }

    pub async fn accept(&mut self) -> io::Result<Connection> {
        Ok(self.0.accept().await?.0)
    }
}
