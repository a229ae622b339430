//! The folder that holds `routines/`, `cache/` and `runs/`, and the routine files in it.

use std::path::{Path, PathBuf};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{self, Routine};
use crate::domain::words;
use crate::sys::files;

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
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

impl Workspace {
    pub fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub fn runs(&self) -> PathBuf {
        self.0.join("runs")
    }

    /// The lock that a routine's runs hold: a scheduled one alone, and the others together.
    pub fn turn(&self, routine: &str) -> Outcome<std::fs::File> {
        let path = self
            .runs()
            .join("locks")
            .join(files::safe_name(&format!("{routine}.lock")));
        files::lock_file(&path).map_err(|error| files::write_failure(&path, &error))
    }

    /// Waits until no scheduled run of the routine is going on, and keeps one from starting.
    pub async fn share_turn(&self, routine: &str) -> Outcome<std::fs::File> {
        let turn = self.turn(routine)?;
        files::wait_for_lock(|| turn.try_lock_shared())
            .await
            .map_err(|error| files::write_failure(&self.runs(), &error))?;
        Ok(turn)
    }

    /// The routine files in `routines/`, by name.
    pub fn routines(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.0.join("routines"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let is_routine = |path: &PathBuf| {
            path.extension().is_some_and(|ending| {
                ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml")
            }) && !name_of(path).starts_with('.')
        };
        let mut paths: Vec<_> = entries.filter(is_routine).collect();
        paths.sort();
        paths
    }

    /// Finds a routine by its path, or by its name in `routines/`.
    pub fn find(&self, routine: &Path) -> Outcome<PathBuf> {
        let given = routine.to_string_lossy();
        let direct = [self.0.join(routine), self.0.join("routines").join(routine)]
            .into_iter()
            .find(|path| path.is_file());
        direct
            .or_else(|| {
                self.routines()
                    .into_iter()
                    .find(|path| name_of(path) == given)
            })
            .ok_or_else(|| {
                let names: Vec<_> = self.routines().iter().map(|path| name_of(path)).collect();
                let advice = words::closest(&name_of(routine), names.iter().map(String::as_str))
                    .map(|name| format!("Did you mean `{name}`?"));
                Failure::usage(format!(
                    "there is no routine `{given}`, as a file or in routines/"
                ))
                .hint(advice.unwrap_or_else(|| {
                    format!(
                        "Record one with `retread record URL --output routines/{}.yaml`.",
                        name_of(routine)
                    )
                }))
            })
    }

    /// Reads a routine, or says everything that is wrong with it.
    pub fn load(&self, routine: &Path) -> Outcome<RoutineFile> {
        self.load_file(self.find(routine)?)
    }

    /// Reads a routine of `routines/` by its name alone, for callers that must not name a path.
    pub fn named(&self, name: &str) -> Outcome<RoutineFile> {
        let path = self
            .routines()
            .into_iter()
            .find(|path| name_of(path) == name);
        self.load_file(path.ok_or_else(|| {
            Failure::usage(format!(
                "there is no routine `{}` in routines/",
                words::excerpt(name, 60)
            ))
        })?)
    }

    /// Reads a file that has been found.
    pub fn load_file(&self, path: PathBuf) -> Outcome<RoutineFile> {
        let invalid = |message: String, line| {
            Box::new(Failure {
                file: Some(path.clone()),
                line,
                ..*Failure::new(FailureKind::InvalidRoutine, message)
            })
        };
        let source = files::read_text(&path, routine::LARGEST_FILE)
            .map_err(|error| invalid(format!("can't read {}: {error}", path.display()), None))?;
        let routine = routine::parse(&source).map_err(|problems| {
            let shown: Vec<_> = problems
                .iter()
                .take(20)
                .map(|problem| problem.show(&path.to_string_lossy(), &source))
                .collect();
            invalid(
                shown.join("\n"),
                problems.first().map(|problem| problem.line),
            )
        })?;
        let (whole, root) = (
            path.canonicalize().unwrap_or_else(|_| path.clone()),
            self.0.join(".").canonicalize().unwrap_or_default(),
        );
        Ok(RoutineFile {
            identity: whole
                .strip_prefix(root)
                .unwrap_or(&whole)
                .to_string_lossy()
                .into_owned(),
            path,
            source,
            routine,
        })
    }
}
