//! The folder that holds `routines/`, `cache/` and `runs/`, and the routine files in it.

use std::path::{Path, PathBuf};

use crate::report::{Failure, FailureKind, Outcome};
use crate::routine::{self, Routine};
use crate::{files, words};

/// A workspace, by its root.
#[derive(Clone, Debug, Default)]
pub struct Workspace(pub PathBuf);

/// A routine and the file that it came from.
#[derive(Clone, Debug)]
pub struct RoutineFile {
    pub path: PathBuf,
    /// Its path from the workspace, which stays the same when the workspace moves.
    pub identity: String,
    pub source: String,
    pub routine: Routine,
}

impl RoutineFile {
    /// Its file's name without the extension.
    pub fn name(&self) -> String {
        name_of(&self.path)
    }
}

/// A routine's name: that of its file, without the extension.
pub fn name_of(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

impl Workspace {
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    /// The routine files in `routines/`, by name.
    pub fn routines(&self) -> Vec<PathBuf> {
        let entries =
            std::fs::read_dir(self.0.join("routines")).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_routine = |path: &PathBuf| {
            path.extension()
                .is_some_and(|ending| ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml"))
                && !name_of(path).starts_with('.')
        };
        let mut paths: Vec<_> = entries.filter(is_routine).collect();
        paths.sort();
        paths
    }

    /// Finds a routine by its path, or by its name in `routines/`.
    pub fn find(&self, routine: &Path) -> Outcome<PathBuf> {
        let given = routine.to_string_lossy();
        let direct =
            [self.0.join(routine), self.0.join("routines").join(routine)].into_iter().find(|path| path.is_file());
        direct.or_else(|| self.routines().into_iter().find(|path| name_of(path) == given)).ok_or_else(|| {
            let names: Vec<_> = self.routines().iter().map(|path| name_of(path)).collect();
            let advice = words::closest(&name_of(routine), names.iter().map(String::as_str))
                .map(|name| format!("Did you mean `{name}`?"));
            Failure::new(FailureKind::Usage, format!("there is no routine `{given}`, as a file or in routines/")).hint(
                advice.unwrap_or_else(|| {
                    format!("Record one with `retread record URL --output routines/{}.yaml`.", name_of(routine))
                }),
            )
        })
    }

    /// Reads a routine, or says everything that is wrong with it.
    pub fn load(&self, routine: &Path) -> Outcome<RoutineFile> {
        let path = self.find(routine)?;
        let invalid = |message: String, line| {
            Box::new(Failure { file: Some(path.clone()), line, ..*Failure::new(FailureKind::InvalidRoutine, message) })
        };
        let source = files::read_text(&path, routine::LARGEST_FILE)
            .map_err(|error| invalid(format!("can't read {}: {error}", path.display()), None))?;
        let routine = routine::parse(&source).map_err(|problems| {
            let shown: Vec<_> =
                problems.iter().take(20).map(|problem| problem.show(&path.to_string_lossy(), &source)).collect();
            invalid(shown.join("\n"), problems.first().map(|problem| problem.line))
        })?;
        let (whole, root) =
            (path.canonicalize().unwrap_or_else(|_| path.clone()), self.0.join(".").canonicalize().unwrap_or_default());
        Ok(RoutineFile {
            identity: whole.strip_prefix(root).unwrap_or(&whole).to_string_lossy().into_owned(),
            path,
            source,
            routine,
        })
    }
}
