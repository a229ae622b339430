//! What repairs would make of the routines' files, to be shown before it is saved.

use std::path::PathBuf;

use similar::TextDiff;

use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{self, Repair};
use crate::store::backups;
use crate::store::expand::StepSource;
use crate::store::workspace::Workspace;
use crate::sys::files;

/// How many unchanged lines are shown around a change.
const CONTEXT_LINES: usize = 2;

pub struct Change {
    pub path: PathBuf,
    before: String,
    after: String,
}

/// One change for each file. The files are read again, since a repair can take a while.
pub fn changes(
    workspace: &Workspace,
    mut repairs: Vec<(StepSource, Repair)>,
) -> Outcome<Vec<Change>> {
    // A later step goes first, since a repair may change which of several like steps is which.
    repairs.sort_by_key(|(source, _)| std::cmp::Reverse(source.number));
    let mut changes: Vec<Change> = Vec::new();

    for (source, repair) in repairs {
        let known = changes.iter().position(|change| change.path == source.path);
        if known.is_none() {
            let text = workspace.load_file(source.path.clone())?.source;
            changes.push(Change {
                path: source.path.clone(),
                before: text.clone(),
                after: text,
            });
        }
        let index = known.unwrap_or(changes.len() - 1);
        changes[index].apply(&source, &repair)?;
    }
    Ok(changes)
}

impl Change {
    fn apply(&mut self, source: &StepSource, repair: &Repair) -> Outcome<()> {
        let refused = |why: String| {
            Failure::usage(format!("{} was left as it is: {why}", self.path.display()))
        };
        let routine = routine::parse(&self.after).unwrap_or_default();
        let index = routine.step_ids().iter().position(|id| *id == source.id);
        let index = index
            .ok_or_else(|| refused(format!("step {} has been edited meanwhile", source.number)))?;

        self.after = repair
            .apply(&self.after, &routine, index)
            .map_err(|error| refused(error.to_string()))?;
        Ok(())
    }

    /// The lines that differ, as `diff -u` has them. Fingerprints are left out: nobody reads those.
    pub fn lines(&self) -> Vec<String> {
        let (before, after) = (
            without_fingerprints(&self.before),
            without_fingerprints(&self.after),
        );
        let diff = TextDiff::from_lines(&before, &after);
        let text = diff
            .unified_diff()
            .context_radius(CONTEXT_LINES)
            .to_string();
        text.lines().map(str::to_owned).collect()
    }

    /// Gives the path of a copy of the file as it was.
    pub fn save(&self, workspace: &Workspace) -> Outcome<PathBuf> {
        let copy = backups::keep(workspace, &self.path)?;
        files::write(&self.path, &self.after)
            .map_err(|error| files::write_failure(&self.path, &error))?;
        Ok(copy)
    }
}

fn without_fingerprints(text: &str) -> String {
    let is_theirs = |line: &str| {
        line.starts_with("fingerprints:")
            || line == routine::write::FINGERPRINTS_NOTE
            || line.trim_start().starts_with("- { for: ")
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_theirs(line)).collect();
    format!("{}\n", lines.join("\n").trim_end())
}
