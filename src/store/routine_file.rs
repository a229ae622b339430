//! A routine together with the file that it was read from.

use std::path::{Path, PathBuf};

use crate::domain::routine::{Routine, StepId};

/// A routine and the file that it came from.
#[derive(Clone, Debug)]
pub struct RoutineFile {
    pub path: PathBuf,
    /// Its path from the workspace, which stays the same when the workspace moves.
    pub identity: String,
    /// The file's text.
    pub source: String,
    pub routine: Routine,
}

/// Where a step is written. Its heals belong to that routine, whichever other routine uses it.
#[derive(Clone, Debug)]
pub struct StepSource {
    pub path: PathBuf,
    /// The [`RoutineFile::identity`] of that routine.
    pub identity: String,
    pub id: StepId,
    /// Its number in that routine, from 1.
    pub number: usize,
}

impl RoutineFile {
    /// Its file's name without the extension.
    pub fn name(&self) -> String {
        name_of(&self.path)
    }

    /// The source of each of its own steps.
    pub fn step_sources(&self) -> Vec<StepSource> {
        let source_of = |(id, number)| StepSource {
            path: self.path.clone(),
            identity: self.identity.clone(),
            id,
            number,
        };
        self.routine
            .step_ids()
            .into_iter()
            .zip(1..)
            .map(source_of)
            .collect()
    }
}

/// A routine's name: that of its file, without the extension.
pub fn name_of(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}
