//! The folder that holds `routines/`, `cache/` and `runs/`, and how routines are found in it.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{self, Routine};
use crate::domain::words;
pub use crate::store::routine_file::{RoutineFile, name_of};
use crate::sys::files;

const ROUTINES_FOLDER: &str = "routines";
const MOST_PROBLEMS_SHOWN: usize = 20;
/// How much of an unknown name is quoted in a message.
const LONGEST_QUOTED_NAME: usize = 60;

/// A workspace, by its root.
#[derive(Clone, Debug, Default)]
pub struct Workspace(pub PathBuf);

impl Workspace {
    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn cache(&self) -> PathBuf {
        self.root().join("cache")
    }

    pub fn runs(&self) -> PathBuf {
        self.root().join("runs")
    }

    /// Opens a routine's run lock, without taking it. A scheduled run holds it exclusively, and
    /// other runs share it.
    pub fn open_run_lock(&self, routine: &str) -> Outcome<File> {
        let name = files::safe_name(&format!("{routine}.lock"));
        let path = self.runs().join("locks").join(name);
        files::lock_file(&path).map_err(|error| files::write_failure(&path, &error))
    }

    /// Takes a routine's run lock, shared: waits until no scheduled run of it is going on, and
    /// keeps one from starting until the file is dropped.
    pub async fn share_run_lock(&self, routine: &str) -> Outcome<File> {
        let run_lock = self.open_run_lock(routine)?;
        files::wait_for_lock(|| run_lock.try_lock_shared())
            .await
            .map_err(|error| files::write_failure(&self.runs(), &error))?;
        Ok(run_lock)
    }

    /// The routine files in `routines/`, sorted by name.
    pub fn routines(&self) -> Vec<PathBuf> {
        let mut paths = files::paths_in(&self.routines_folder());
        paths.retain(|path| is_routine_file(path));
        paths.sort();
        paths
    }

    /// Finds a routine by its path, or by its name in `routines/`.
    pub fn find(&self, routine: &Path) -> Outcome<PathBuf> {
        for folder in [self.root(), &self.routines_folder()] {
            let path = folder.join(routine);
            if path.is_file() {
                return Ok(path);
            }
        }

        self.find_by_name(&routine.to_string_lossy())
            .ok_or_else(|| self.not_found(routine))
    }

    /// Finds and reads a routine, or says everything that is wrong with it.
    pub fn load(&self, routine: &Path) -> Outcome<RoutineFile> {
        self.load_file(self.find(routine)?)
    }

    /// Reads a routine of `routines/` by its name alone, for callers that must not name a path.
    pub fn named(&self, name: &str) -> Outcome<RoutineFile> {
        let Some(path) = self.find_by_name(name) else {
            let name = words::excerpt(name, LONGEST_QUOTED_NAME);
            let message = format!("there is no routine `{name}` in routines/");
            return Err(Failure::usage(message));
        };
        self.load_file(path)
    }

    /// Reads a file that has been found.
    pub fn load_file(&self, path: PathBuf) -> Outcome<RoutineFile> {
        let source = files::read_text(&path, routine::LARGEST_FILE).map_err(|error| {
            let message = format!("can't read {}: {error}", path.display());
            invalid_routine(&path, None, message)
        })?;
        let routine = parse(&path, &source)?;

        Ok(RoutineFile {
            identity: self.identity_of(&path),
            path,
            source,
            routine,
        })
    }

    /// A routine's path for what must outlast a deployment. It is the routine's identity, except
    /// that one in `routines/` stays there even as a symbolic link, whose target may change.
    pub fn lasting_path(&self, routine: &Path) -> String {
        let identity = self.identity_of(routine);
        let listed = Path::new(ROUTINES_FOLDER).join(routine.file_name().unwrap_or_default());
        if self.identity_of(&self.root().join(&listed)) == identity {
            return files::portable(&listed);
        }
        identity
    }

    /// Whether such a path is that of a file in `routines/` itself, which its name alone finds.
    pub fn is_listed(lasting_path: &Path) -> bool {
        lasting_path.parent() == Some(Path::new(ROUTINES_FOLDER)) && is_routine_file(lasting_path)
    }

    fn routines_folder(&self) -> PathBuf {
        self.root().join(ROUTINES_FOLDER)
    }

    pub fn find_by_name(&self, name: &str) -> Option<PathBuf> {
        let mut paths = self.routines().into_iter();
        paths.find(|path| name_of(path) == name)
    }

    fn not_found(&self, routine: &Path) -> Box<Failure> {
        let wanted = name_of(routine);
        let names: Vec<_> = self.routines().iter().map(|path| name_of(path)).collect();
        let hint = match words::closest(&wanted, names.iter().map(String::as_str)) {
            Some(name) => format!("Did you mean `{name}`?"),
            None => {
                format!("Record one with `retread record URL --output routines/{wanted}.yaml`.")
            }
        };

        let given = routine.display();
        let message = format!("there is no routine `{given}`, as a file or in routines/");
        Failure::usage(message).hint(hint)
    }

    /// A file's path from the root, or its absolute path if it is outside the workspace.
    fn identity_of(&self, path: &Path) -> String {
        let absolute = files::real_path(path).unwrap_or_else(|_| path.to_owned());
        // The default root is the empty path, which can't be canonicalised.
        let root = files::real_path(&self.root().join(".")).unwrap_or_default();

        let relative = absolute.strip_prefix(root).unwrap_or(&absolute);
        files::portable(relative)
    }
}

fn is_routine_file(path: &Path) -> bool {
    files::has_extension(path, &["yaml", "yml"]) && !name_of(path).starts_with('.')
}

fn parse(path: &Path, source: &str) -> Outcome<Routine> {
    routine::parse(source).map_err(|problems| {
        let shown: Vec<_> = problems
            .iter()
            .take(MOST_PROBLEMS_SHOWN)
            .map(|problem| problem.show(&path.to_string_lossy(), source))
            .collect();
        let first_line = problems.first().map(|problem| problem.line);
        invalid_routine(path, first_line, shown.join("\n"))
    })
}

/// A failure that points into a routine's file.
pub(super) fn invalid_routine(path: &Path, line: Option<usize>, message: String) -> Box<Failure> {
    let mut failure = Failure::new(FailureKind::InvalidRoutine, message);
    failure.file = Some(path.to_owned());
    failure.line = line;
    failure
}
