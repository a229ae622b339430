//! Writing the files that a command was asked for.

use std::path::Path;

use crate::domain::report::{Failure, Outcome};
use crate::sys::files;

pub fn write(path: &Path, text: &str) -> Outcome<()> {
    files::write(path, text).map_err(|error| files::write_failure(path, &error))
}

/// Fails if the file exists, unless `--force` was given.
pub fn refuse_existing(path: &Path, force: bool) -> Outcome<()> {
    if path.exists() && !force {
        return Err(Failure::usage(format!("{} already exists", path.display()))
            .hint("Choose another name, or pass --force to replace it."));
    }
    Ok(())
}
