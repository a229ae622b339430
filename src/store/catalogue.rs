//! The routines of `routines/`, kept in memory until they, or those that they use, are edited.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use crate::domain::report::Outcome;
use crate::store::expand::Expanded;
use crate::store::workspace::{RoutineFile, Workspace, name_of};
use crate::sys::files::FileVersion;

/// A valid routine, whose `use` steps all lead to valid routines.
pub struct LoadedRoutine {
    pub file: RoutineFile,
    pub expanded: Expanded,
    pub read_at: Instant,
    /// The files that it was made from.
    versions: Vec<(PathBuf, Option<FileVersion>)>,
}

/// A file of `routines/`.
pub struct ListedRoutine {
    pub name: String,
    pub loaded: Outcome<Arc<LoadedRoutine>>,
}

#[derive(Default)]
pub struct Catalogue {
    loaded: HashMap<PathBuf, Arc<LoadedRoutine>>,
}

impl LoadedRoutine {
    pub fn of(workspace: &Workspace, path: &Path) -> Outcome<Self> {
        let own_version = FileVersion::of(path);
        let file = workspace.load_file(path.to_owned())?;
        let expanded = Expanded::of(workspace, &file)?;

        let with_version = |used: &RoutineFile| (used.path.clone(), FileVersion::of(&used.path));
        let mut versions: Vec<_> = expanded.files.iter().map(with_version).collect();
        versions.push((path.to_owned(), own_version));
        Ok(Self {
            file,
            expanded,
            read_at: Instant::now(),
            versions,
        })
    }

    fn is_current(&self) -> bool {
        let mut versions = self.versions.iter();
        versions.all(|(path, version)| FileVersion::of(path) == *version)
    }
}

impl Catalogue {
    /// Every routine, by name. An invalid one is read each time, since any file may mend it.
    pub fn refresh(&mut self, workspace: &Workspace) -> Vec<ListedRoutine> {
        let mut before = std::mem::take(&mut self.loaded);
        let mut listed = Vec::new();

        for path in workspace.routines() {
            let loaded = match before.remove(&path) {
                Some(known) if known.is_current() => Ok(known),
                _ => LoadedRoutine::of(workspace, &path).map(Arc::new),
            };
            let name = name_of(&path);
            if let Ok(routine) = &loaded {
                self.loaded.insert(path, routine.clone());
            }
            listed.push(ListedRoutine { name, loaded });
        }
        listed
    }
}

/// Those of them that are valid.
pub fn valid(listed: &[ListedRoutine]) -> Vec<&LoadedRoutine> {
    let loaded = listed.iter().map(|routine| routine.loaded.as_deref());
    loaded.flatten().collect()
}

/// Every file that these routines take steps from, once each. A used one may be outside `routines/`.
pub fn files_of<'a>(routines: &[&'a LoadedRoutine]) -> Vec<&'a RoutineFile> {
    let files = routines.iter().flat_map(|routine| &routine.expanded.files);
    let by_identity: BTreeMap<_, _> = files.map(|file| (&file.identity, file)).collect();
    by_identity.into_values().collect()
}
