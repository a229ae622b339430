//! Copies of routines as they were before retread set steps aside: `runs/backups/`.

use std::path::{Path, PathBuf};

use crate::domain::report::Outcome;
use crate::store::workspace::{Workspace, name_of};
use crate::sys::{clock, files};

pub fn keep(workspace: &Workspace, routine: &Path) -> Outcome<PathBuf> {
    let time = clock::now().format("%Y%m%d-%H%M%S-%3f");
    let name = files::safe_name(&format!("{}-{time}.yaml", name_of(routine)));
    let copy = workspace.runs().join("backups").join(name);

    std::fs::read(routine)
        .and_then(|bytes| files::write(&copy, bytes))
        .map_err(|error| files::write_failure(&copy, &error))?;
    Ok(copy)
}
