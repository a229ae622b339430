//! A note of how long a key file has been.
//!
//! A file that has lost its end looks just like one that was never longer, and its lost keys would
//! be sent again. The note is written after the file, so a crash can only leave it too low.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::sys::files;

const VERSION: u64 = 1;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Length {
    #[serde(rename = "retread")]
    version: u64,
    bytes: u64,
    /// A hash of the first line. It tells the file from another that a person put in its place.
    first_line: Option<String>,
}

impl Length {
    pub fn of(contents: &[u8]) -> Self {
        Self {
            version: VERSION,
            bytes: contents.len() as u64,
            first_line: hash_of_first_line(contents),
        }
    }

    /// A note that is missing or unreadable says nothing, like that of an empty file.
    pub fn read(path: &Path) -> Self {
        let json = std::fs::read(path).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_else(|_| Self::of(b""))
    }

    pub fn write(&self, path: &Path) -> io::Result<()> {
        files::write_unsynced(path, serde_json::to_string(self)?)
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn add(&mut self, appended: &[u8]) {
        if self.bytes == 0 {
            self.first_line = hash_of_first_line(appended);
        }
        self.bytes += appended.len() as u64;
    }

    /// Whether these contents are less than the file had.
    pub fn is_cut_short(&self, contents: &[u8]) -> bool {
        let now = Self::of(contents);
        let is_same_file = now.first_line.is_none() || now.first_line == self.first_line;
        is_same_file && now.bytes < self.bytes
    }
}

fn hash_of_first_line(contents: &[u8]) -> Option<String> {
    let end = contents.iter().position(|byte| *byte == b'\n')?;
    Some(data_encoding::HEXLOWER.encode(&Sha256::digest(&contents[..end])))
}
