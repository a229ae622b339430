//! One file of `runs/keys/`, locked against other runs for as long as it is open.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use super::length::Length;
use super::lines::{self, Contents, Ending, Fault, Line};
use super::name::ListName;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::words::REDACTED;
use crate::store::workspace::Workspace;
use crate::sys::files;

pub struct KeyFile {
    path: PathBuf,
    file: File,
    length_path: PathBuf,
    length: Length,
}

impl KeyFile {
    pub fn path_of(workspace: &Workspace, title: &str) -> PathBuf {
        let name = files::safe_name(&format!("{title}.jsonl"));
        workspace.runs().join("keys").join(name)
    }

    /// Waits until no other run has the file.
    pub async fn lock(workspace: &Workspace, title: &str) -> Outcome<Self> {
        let path = Self::path_of(workspace, title);
        let length_name = files::safe_name(&format!("{title}.json"));
        let length_path = workspace.runs().join("key-lengths").join(length_name);
        let failed = |error| files::write_failure(&path, &error);

        if !path.exists()
            && let Some(former) = named_with_password(&path)
        {
            // Another run may have been first.
            if let Err(error) = fs::rename(former, &path)
                && !path.exists()
            {
                return Err(failed(error));
            }
        }

        let is_new = !path.exists();
        if is_new {
            // Deleting the file is a way to forget its keys, so its length is forgotten too.
            let _ = fs::remove_file(&length_path);
        }
        let holding = files::wait_for_lock(|| files::try_hold(&path));
        let file = holding.await.map_err(failed)?;
        if is_new {
            files::sync_folder_of(&path);
        }

        Ok(Self {
            length: Length::read(&length_path),
            length_path,
            path,
            file,
        })
    }

    /// Reads every line, or fails if any may be missing. `list` is for the failure's hint.
    pub fn read(&mut self, list: &ListName) -> Outcome<Vec<Line>> {
        let mut bytes = self.read_bytes().map_err(|error| self.failed(&error))?;
        let contents = lines::parse(&bytes);
        self.check_not_newer(&contents)?;
        if let Some((number, _)) = contents.faults.first() {
            return Err(self.damaged(list, &format!("line {number} can't be read")));
        }

        match contents.ending {
            Ending::Whole => {}
            Ending::Unterminated => bytes.push(b'\n'),
            // That loses nothing, since work only goes on once its line is whole.
            Ending::Torn(length) => bytes.truncate(bytes.len() - length),
        }
        if self.length.is_cut_short(&bytes) {
            return Err(self.damaged(list, "it is shorter than it was"));
        }

        self.mend_ending(contents.ending, &bytes)
            .map_err(|error| self.failed(&error))?;
        Ok(contents.lines)
    }

    /// Returns once the lines are on disk.
    pub fn append(&mut self, lines: &[Line]) -> Outcome<()> {
        self.try_append(lines).map_err(|error| {
            // Half a line, as a full disk leaves it, would spoil the next one.
            let _ = self.file.set_len(self.length.bytes());
            self.failed(&error)
        })
    }

    /// Keeps the lines that can be read, and takes them for all that there are. Returns where a
    /// copy of the file as it was has been put, or nothing if it was sound.
    pub fn repair(&mut self) -> Outcome<Option<PathBuf>> {
        let bytes = self.read_bytes().map_err(|error| self.failed(&error))?;
        let contents = lines::parse(&bytes);
        self.check_not_newer(&contents)?;
        if contents.faults.is_empty() && !self.length.is_cut_short(whole_lines(&bytes)) {
            return Ok(None);
        }

        let copy = self
            .keep_copy(&bytes)
            .map_err(|error| self.failed(&error))?;
        // It is rewritten in place, since other runs may be waiting for this very file's lock. If
        // that is cut off, the file is shorter than its noted length, and so still counts as damaged.
        self.file.set_len(0).map_err(|error| self.failed(&error))?;
        self.length = Length::of(b"");
        self.append(&contents.lines)?;
        Ok(Some(copy))
    }

    fn read_bytes(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn mend_ending(&mut self, ending: Ending, mended: &[u8]) -> io::Result<()> {
        match ending {
            Ending::Whole => {}
            Ending::Unterminated => files::append(&self.file, b"\n")?,
            Ending::Torn(_) => self.file.set_len(mended.len() as u64)?,
        }

        let noted = std::mem::replace(&mut self.length, Length::of(mended));
        if noted != self.length {
            self.file.sync_data()?;
            self.length.write(&self.length_path)?;
        }
        Ok(())
    }

    fn try_append(&mut self, lines: &[Line]) -> io::Result<()> {
        let text = lines::to_text(lines)?;
        files::append(&self.file, text.as_bytes())?;
        self.file.sync_data()?;

        self.length.add(text.as_bytes());
        // The mark is made, and a note that is too low is still true.
        let _ = self.length.write(&self.length_path);
        Ok(())
    }

    fn keep_copy(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        let staged = self.path.with_extension("copy");
        files::write(&staged, bytes)?;
        files::move_without_overwriting(&staged, &self.path.with_extension("damaged"))
    }

    fn check_not_newer(&self, contents: &Contents) -> Outcome<()> {
        let mut faults = contents.faults.iter();
        match faults.find(|(_, fault)| *fault == Fault::FromNewerRelease) {
            Some((number, _)) => Err(from_newer_release(&self.path, *number)),
            None => Ok(()),
        }
    }

    fn damaged(&self, list: &ListName, how: &str) -> Box<Failure> {
        let message = format!("the key file {} is damaged: {how}", self.path.display());
        Failure::new(FailureKind::Environment, message).hint(format!(
            "Finished work could be sent again, so the run stops. Restore the file from a backup. \
             Or keep what can be read with `retread keys {:?} --repair`, check on the site, and \
             pass `--done KEY` for what else is finished.",
            list.to_string()
        ))
    }

    fn failed(&self, error: &io::Error) -> Box<Failure> {
        files::write_failure(&self.path, error)
    }
}

/// The file that has this one's name, but with the password of a `--base-url` where this one has
/// the placeholder. Earlier releases named it so. Of several, the latest is in use.
fn named_with_password(path: &Path) -> Option<PathBuf> {
    let (before, after) = path.file_name()?.to_str()?.split_once(REDACTED)?;
    let is_namesake = |other: &PathBuf| {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(before) && name.ends_with(after) && !name.contains(REDACTED)
    };
    let namesakes = files::paths_in(path.parent()?)
        .into_iter()
        .filter(is_namesake);
    namesakes.max_by_key(|other| other.metadata().and_then(|file| file.modified()).ok())
}

fn whole_lines(bytes: &[u8]) -> &[u8] {
    let last_break = bytes.iter().rposition(|byte| *byte == b'\n');
    &bytes[..last_break.map_or(0, |index| index + 1)]
}

fn from_newer_release(path: &Path, number: usize) -> Box<Failure> {
    let path = path.display();
    let message = format!("line {number} of the key file {path} is from a newer retread");
    Failure::new(FailureKind::Environment, message).hint("Upgrade retread.")
}
