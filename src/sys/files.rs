//! Reading what people save, and writing so that a crash loses nothing.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::domain::report::{Failure, FailureKind};

/// The permissions of a folder that only its owner may enter.
pub fn private_folder() -> Permissions {
    Permissions::from_mode(0o700)
}

/// Creates a folder, and any above it, that only its owner may enter.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
}

/// Reads text in UTF-8, or in UTF-16 with a byte order mark, and refuses more than `most` bytes.
pub fn read_text(path: &Path, most: usize) -> io::Result<String> {
    let invalid = |message: String| io::Error::new(io::ErrorKind::InvalidData, message);
    let mut bytes = Vec::new();
    File::open(path)?
        .take(most as u64 + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() > most {
        return Err(invalid(format!(
            "it is larger than the limit of {} MB",
            most >> 20
        )));
    }
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16(
            &bytes
                .as_chunks()
                .0
                .iter()
                .map(|pair| unit(*pair))
                .collect::<Vec<_>>(),
        )
        .map_err(|error| invalid(error.to_string()))
    };
    match bytes.as_slice() {
        [0xFF, 0xFE, ..] => wide(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8(bytes).map_err(|error| {
            let line = 1 + error.as_bytes()[..error.utf8_error().valid_up_to()]
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count();
            invalid(format!("line {line} is not UTF-8; save the file as UTF-8"))
        }),
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn replace(path: &Path, contents: &[u8], permissions: Permissions, syncs: bool) -> io::Result<()> {
    // Writing through a link changes the file that it points to.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut file = tempfile::Builder::new()
        .prefix(".retread-")
        .permissions(permissions)
        .tempfile_in(folder_of(path))?;
    file.write_all(contents)?;
    if syncs {
        file.as_file().sync_all()?;
    }
    file.persist(path).map(drop).map_err(|failed| failed.error)
}

/// Replaces a file in one step, so that it is always either the old or the new.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(
        path,
        contents.as_ref(),
        fs::metadata(path).map_or_else(|_| Permissions::from_mode(0o666), |old| old.permissions()),
        true,
    )
}

/// The same, for a file that a power cut may lose, and that is not worth waiting for the disk.
pub fn write_lightly(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    replace(
        path,
        contents.as_ref(),
        Permissions::from_mode(0o666),
        false,
    )
}

/// The same, for a file that only its owner may read.
pub fn write_private(path: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    create_private_folder(folder_of(path))?;
    replace(path, contents.as_ref(), Permissions::from_mode(0o600), true)
}

/// Opens a file that serves as a lock between processes.
pub fn lock_file(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
}

/// Opens a file to be read and added to, creating it if need be.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    fs::create_dir_all(folder_of(path))?;
    File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)
}

/// Waits for a lock without holding up the runtime, whose other tasks may be the ones that have it.
pub async fn wait_for_lock(attempt: impl Fn() -> Result<(), fs::TryLockError>) -> io::Result<()> {
    loop {
        match attempt() {
            Err(fs::TryLockError::WouldBlock) => {
                tokio::time::sleep(std::time::Duration::from_millis(20)).await
            }
            other => return Ok(other?),
        }
    }
}

/// A name from a page or an input, made safe as one part of a path on any system.
pub fn safe_name(name: &str) -> String {
    let unsafe_letter = |letter: char| {
        letter.is_control()
            || "/\\:*?\"<>|".contains(letter)
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let name = name.replace(unsafe_letter, "_");
    let name = name
        .trim_start_matches(['.', ' ', '-'])
        .trim_end_matches(['.', ' ']);
    let (stem, extension) = name
        .rsplit_once('.')
        .filter(|(_, extension)| extension.len() < 12)
        .map_or((name, String::new()), |(stem, extension)| {
            (stem, format!(".{extension}"))
        });
    let stem = &stem[..stem.floor_char_boundary(180)];
    format!(
        "{}{extension}",
        if stem.is_empty() { "download" } else { stem }
    )
}

/// Moves a file to `wanted`, or to `name (2).ext` and so on if that is taken. Returns where it went.
pub fn move_without_overwriting(from: &Path, wanted: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder_of(wanted))?;
    let stem = wanted.file_stem().unwrap_or_default().to_string_lossy();
    let extension = wanted
        .extension()
        .map(|extension| format!(".{}", extension.to_string_lossy()))
        .unwrap_or_default();
    let mut file = tempfile::TempPath::try_from_path(from)?;
    let mut path = wanted.to_owned();
    for number in 2.. {
        match file.persist_noclobber(&path) {
            Ok(()) => break,
            Err(failed) if failed.error.kind() == io::ErrorKind::AlreadyExists => {
                file = failed.path
            }
            Err(failed) => return Err(failed.error),
        }
        path = wanted.with_file_name(format!("{stem} ({number}){extension}"));
    }
    Ok(path)
}

/// A failure to write, as the environment's fault.
pub fn write_failure(path: &Path, error: &io::Error) -> Box<Failure> {
    Failure::new(
        FailureKind::Environment,
        format!("can't write {}: {error}", path.display()),
    )
    .hint("Check that the folder is writable and the disk is not full.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_a_page_stays_one_plain_name() {
        assert_eq!(safe_name("../../etc/passwd"), "_.._etc_passwd");
        assert_eq!(safe_name(".."), "download");
        assert_eq!(safe_name(&format!("{}.pdf", "é".repeat(300))).len(), 184);
    }

    #[test]
    fn moving_never_overwrites() {
        let folder = tempfile::tempdir().unwrap();
        let moved = ["one", "two"].map(|text| {
            fs::write(folder.path().join("part"), text).unwrap();
            move_without_overwriting(&folder.path().join("part"), &folder.path().join("a.pdf"))
                .unwrap()
        });
        assert_eq!(moved[1], folder.path().join("a (2).pdf"));
        assert_eq!(
            moved.map(|path| fs::read_to_string(path).unwrap()),
            ["one", "two"]
        );
    }
}
