//! Permissions, locks and names of files.
//!
//! A file takes its permissions from its folder here, and the user's own folders are private.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use sha2::{Digest, Sha256};

/// `FILE_SHARE_READ | FILE_SHARE_DELETE`. A lock would keep readers out too.
const SHARE_ALL_BUT_WRITING: u32 = 0x1 | 0x4;
const ERROR_SHARING_VIOLATION: i32 = 32;
const LOCK_NAME_BYTES: usize = 10;

pub fn private_folder() -> Option<Permissions> {
    None
}

pub fn private_file() -> Option<Permissions> {
    None
}

pub fn permissions_for(_path: &Path) -> Option<Permissions> {
    None
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

/// A file that is opened to append can't be cut, so writers seek to its end.
pub fn try_hold(path: &Path) -> Result<File, TryLockError> {
    let mut options = File::options();
    options.create(true).read(true).write(true).truncate(false);

    options
        .share_mode(SHARE_ALL_BUT_WRITING)
        .open(path)
        .map_err(|error| match is_in_use(&error) {
            true => TryLockError::WouldBlock,
            false => TryLockError::Error(error),
        })
}

pub fn is_held(path: &Path) -> bool {
    let opened = File::options()
        .read(true)
        .share_mode(SHARE_ALL_BUT_WRITING)
        .open(path);
    opened.is_err_and(|error| is_in_use(&error))
}

fn is_in_use(error: &io::Error) -> bool {
    error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
}

/// A folder can't be locked, so a file in the user's temporary folder stands for it.
pub fn folder_as_lock(folder: &Path) -> io::Result<File> {
    let hash = Sha256::digest(folder.canonicalize()?.as_os_str().as_encoded_bytes());
    let locks = std::env::temp_dir().join("retread-locks");
    fs::create_dir_all(&locks)?;

    let path = locks.join(data_encoding::HEXLOWER.encode(&hash[..LOCK_NAME_BYTES]));
    File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path)
}

/// Such a name means the device whatever extension follows it.
pub fn is_reserved_name(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or_default()
        .trim_end()
        .to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));

    port.is_some_and(|number| number.parse().is_ok_and(char::is_numeric))
        || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&stem.as_str())
}
