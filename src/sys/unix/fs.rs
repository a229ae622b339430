//! Permissions, locks and names of files.

use std::fs::{self, File, Permissions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;

const PRIVATE_FOLDER_MODE: u32 = 0o700;
const PRIVATE_FILE_MODE: u32 = 0o600;
/// The process's umask narrows this.
const DEFAULT_FILE_MODE: u32 = 0o666;

/// The permissions of a folder that only its owner may enter, on a system that has such.
pub fn private_folder() -> Option<Permissions> {
    Some(Permissions::from_mode(PRIVATE_FOLDER_MODE))
}

pub fn private_file() -> Option<Permissions> {
    Some(Permissions::from_mode(PRIVATE_FILE_MODE))
}

/// The permissions that a file has, or else those of a new one.
pub fn permissions_for(path: &Path) -> Option<Permissions> {
    let existing = fs::metadata(path).map(|metadata| metadata.permissions());
    Some(existing.unwrap_or(Permissions::from_mode(DEFAULT_FILE_MODE)))
}

/// Creates a folder, and any above it, that only its owner may enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE_FOLDER_MODE)
        .create(path)
}

/// Opens a file to be read, added to and cut, and keeps other writers out until it is dropped.
/// Readers are never kept out.
pub fn try_hold(path: &Path) -> Result<File, TryLockError> {
    let opened = File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path);
    let file = opened.map_err(TryLockError::Error)?;
    file.try_lock()?;
    Ok(file)
}

/// Whether a file is held in that way.
pub fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// What to lock in order to lock a folder.
pub fn folder_as_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Whether the system keeps a name for a device.
pub fn is_reserved_name(_name: &str) -> bool {
    false
}
