//! Keeps secrets out of the debug log, whichever code writes to it.
//!
//! A process has one log for all of its runs, so the secrets of them all are gathered here.

use std::io::{self, Write};
use std::sync::{Mutex, OnceLock};

use crate::domain::secrets::KnownSecrets;
use crate::sys::sync::lock;

/// It is set only in a process that has a log. Any other keeps no secret beyond its run.
static HIDDEN: OnceLock<Mutex<KnownSecrets>> = OnceLock::new();

/// Standard error, with secrets taken out. Each write must be a whole entry.
#[derive(Clone, Copy)]
pub struct RedactedLog(&'static Mutex<KnownSecrets>);

impl RedactedLog {
    /// Call this before any secret is looked up.
    pub fn start() -> Self {
        Self(HIDDEN.get_or_init(Mutex::default))
    }
}

impl Write for RedactedLog {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let redacted = lock(self.0).text(&String::from_utf8_lossy(entry));
        io::stderr().write_all(redacted.as_bytes())?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

pub(super) fn hide(secret: &str) {
    if let Some(hidden) = HIDDEN.get() {
        lock(hidden).add(secret);
    }
}
