//! Reading the text files that people save, locking, and writing so that a crash loses nothing.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tempfile::TempDir;

use super::{os, text};
use crate::domain::report::{Failure, FailureKind};

/// Short enough that a person does not notice the wait for a lock that has come free.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Another run adds its rows to a file in far less.
const HOLD_WITHIN: Duration = Duration::from_secs(30);

/// File systems allow 255 bytes for a name. This leaves room for an extension and a number.
const LONGEST_STEM: usize = 180;
/// What follows a name's last dot is part of its stem if it is longer than this.
const LONGEST_EXTENSION: usize = 11;

/// Whether a write waits until the disk has it.
#[derive(Clone, Copy, PartialEq)]
enum Durability {
    Synced,
    Buffered,
}

/// What shows that a file has been edited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileVersion {
    modified: SystemTime,
    length: u64,
}

impl FileVersion {
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            modified: metadata.modified().ok()?,
            length: metadata.len(),
        })
    }
}

/// A new folder in `parent` that only its owner may enter. Dropping it deletes it.
pub fn private_temporary_folder(parent: &Path) -> io::Result<TempDir> {
    temporary("retread-", os::fs::private_folder()).tempdir_in(parent)
}

fn temporary(prefix: &str, permissions: Option<Permissions>) -> tempfile::Builder<'_, '_> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix);
    if let Some(permissions) = permissions {
        builder.permissions(permissions);
    }
    builder
}

/// A path with its links followed, in a form that other programs take.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// A path as it is stored, with `/` on every system.
pub fn portable(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// Reads a file or a stream, and refuses more than `most` bytes without reading on.
pub fn read_bytes(path: &Path, most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(most as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > most {
        let message = format!("it is larger than the limit of {} MB", most >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// Reads text in UTF-8, or in UTF-16 with a byte order mark, and refuses more than `most` bytes.
pub fn read_text(path: &Path, most: usize) -> io::Result<String> {
    match text::decode(&read_bytes(path, most)?, Some(encoding_rs::UTF_8)) {
        Ok(decoded) => Ok(decoded.text),
        Err(error) => Err(io::Error::new(io::ErrorKind::InvalidData, error)),
    }
}

fn folder_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Writes a temporary file beside `path`, and renames it to `path`.
fn replace(
    path: &Path,
    contents: &[u8],
    permissions: Option<Permissions>,
    durability: Durability,
) -> io::Result<()> {
    // Renaming over a symbolic link would replace it, and leave the file that it points to as is.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());

    let mut file = temporary(".retread-", permissions).tempfile_in(folder_of(&path))?;
    file.write_all(contents)?;
    if durability == Durability::Synced {
        file.as_file().sync_all()?;
    }

    // On Windows, `rename` can replace a file that is being read, and `persist` can't.
    let (_, written) = file.keep().map_err(|failed| failed.error)?;
    fs::rename(&written, &path).inspect_err(|_| _ = fs::remove_file(&written))
}

/// Replaces a file atomically, so that it is always either the old or the new.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let permissions = os::fs::permissions_for(path);
    replace(path, contents.as_ref(), permissions, Durability::Synced)
}

/// Replaces a file atomically, without waiting for the disk. A power cut may lose the change.
pub fn write_unsynced(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    let permissions = os::fs::permissions_for(path);
    replace(path, contents.as_ref(), permissions, Durability::Buffered)
}

/// Replaces a file atomically with one that only its owner may read.
pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    os::fs::create_private_folder(folder_of(path))?;
    let permissions = os::fs::private_file();
    replace(path, contents.as_ref(), permissions, Durability::Synced)
}

/// Opens a file that serves as a lock between processes. It is not locked yet.
pub fn lock_file(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
}

/// Locks the folder of a file that is about to be read and replaced, until the result is dropped.
pub fn lock_folder_of(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    let folder = os::fs::folder_as_lock(folder_of(path))?;
    folder.lock()?;
    Ok(folder)
}

/// Whether something holds the lock of a file that serves as one.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}

/// Waits for a lock without blocking the runtime, whose other tasks may be the ones that hold it.
pub async fn wait_for_lock<T>(try_lock: impl Fn() -> Result<T, TryLockError>) -> io::Result<T> {
    loop {
        match try_lock() {
            Ok(locked) => return Ok(locked),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_POLL_INTERVAL).await,
        }
    }
}

/// Waits for the lock of a file that serves as one, and holds it until the result is dropped.
pub async fn take_lock(path: &Path) -> Result<File, Box<Failure>> {
    let failed = |error| write_failure(path, &error);
    let file = lock_file(path).map_err(failed)?;
    wait_for_lock(|| file.try_lock()).await.map_err(failed)?;
    Ok(file)
}

/// Opens a file of data, and keeps other writers out until it is dropped. It can still be read.
pub fn try_hold(path: &Path) -> Result<File, TryLockError> {
    fs::create_dir_all(folder_of(path)).map_err(TryLockError::Error)?;
    os::fs::try_hold(path)
}

/// The same, after waiting for a moment. A person's spreadsheet may hold it for hours.
pub fn hold_soon(path: &Path) -> io::Result<File> {
    let deadline = Instant::now() + HOLD_WITHIN;
    loop {
        match try_hold(path) {
            Ok(file) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if Instant::now() > deadline => {
                return Err(io::Error::other("another program has it open"));
            }
            Err(_) => std::thread::sleep(LOCK_POLL_INTERVAL),
        }
    }
}

/// Adds to the end of a file that is held.
pub fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::End(0))?;
    file.write_all(bytes)
}

/// Opens a file that several may add to, creating it if need be.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)
}

/// Asks the disk to keep a new file's name, which syncing the file itself does not. Some file
/// systems can't, and are left to their own ways.
pub fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// The paths in a folder, in no particular order. A folder that can't be read has none.
pub fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Whether a path has one of these extensions, in any case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let Some(actual) = path.extension() else {
        return false;
    };
    extensions
        .iter()
        .any(|extension| actual.eq_ignore_ascii_case(extension))
}

/// A name from a page or an input, made safe as one part of a path on any system.
pub fn safe_name(name: &str) -> String {
    let name = name.replace(is_unsafe_in_name, "_");
    let name = name
        .trim_start_matches(['.', ' ', '-'])
        .trim_end_matches(['.', ' ']);

    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if extension.len() <= LONGEST_EXTENSION => {
            name.split_at(stem.len())
        }
        _ => (name, ""),
    };
    let stem = &stem[..stem.floor_char_boundary(LONGEST_STEM)];
    let stem = if stem.is_empty() { "download" } else { stem };
    let guard = if os::fs::is_reserved_name(name) {
        "_"
    } else {
        ""
    };
    format!("{guard}{stem}{extension}")
}

fn is_unsafe_in_name(letter: char) -> bool {
    // These reverse the direction of text, which can disguise an extension.
    let is_bidi_control = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    letter.is_control() || "/\\:*?\"<>|".contains(letter) || is_bidi_control
}

/// Moves a file to `wanted`, or to `name (2).ext` and so on if that is taken. Returns where it
/// went.
pub fn move_without_overwriting(from: &Path, wanted: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder_of(wanted))?;
    let mut file = tempfile::TempPath::try_from_path(from)?;
    let mut destination = wanted.to_owned();
    let mut number = 1;

    loop {
        let Err(failed) = file.persist_noclobber(&destination) else {
            return Ok(destination);
        };
        if failed.error.kind() != io::ErrorKind::AlreadyExists {
            return Err(failed.error);
        }

        file = failed.path;
        number += 1;
        destination = numbered(wanted, number);
    }
}

/// `name.ext` as `name (number).ext`.
fn numbered(path: &Path, number: u32) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = match path.extension() {
        Some(extension) => format!("{stem} ({number}).{}", extension.to_string_lossy()),
        None => format!("{stem} ({number})"),
    };
    path.with_file_name(name)
}

/// A failure to write, as the environment's fault.
pub fn write_failure(path: &Path, error: &io::Error) -> Box<Failure> {
    let message = format!("can't write {}: {error}", path.display());
    Failure::new(FailureKind::Environment, message)
        .hint("Check that the folder is writable and the disk is not full.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_safe_name_cannot_leave_its_folder() {
        assert_eq!(safe_name("../../etc/passwd"), "_.._etc_passwd");
        assert_eq!(safe_name(".."), "download");
    }

    #[test]
    fn a_long_name_is_shortened() {
        let long_name = format!("{}.pdf", "é".repeat(300));

        assert_eq!(safe_name(&long_name).len(), 184);
    }

    #[test]
    fn moving_never_overwrites() {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().join("part");

        let moved = ["one", "two"].map(|text| {
            fs::write(&source, text).unwrap();
            move_without_overwriting(&source, &folder.path().join("a.pdf")).unwrap()
        });

        assert_eq!(moved[1], folder.path().join("a (2).pdf"));
        let contents = moved.map(|path| fs::read_to_string(path).unwrap());
        assert_eq!(contents, ["one", "two"]);
    }
}
