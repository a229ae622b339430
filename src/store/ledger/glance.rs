//! Reads `runs/keys/` without its locks, for showing. A run may hold one for hours.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::key_file::KeyFile;
use super::lines;
use super::marks::{Mark, Marks};
use super::name::{ListName, Owner};
use crate::domain::trail::RowKey;
use crate::store::workspace::{Workspace, name_of};
use crate::sys::files::{self, FileVersion};
use crate::sys::os;

/// What the key files say. Each is read again only when it has changed.
pub struct KeyGlance {
    workspace: Workspace,
    files: HashMap<PathBuf, SeenFile>,
}

struct SeenFile {
    version: Option<FileVersion>,
    marks: BTreeMap<Option<Owner>, Marks>,
    /// The number of its first line that can't be read.
    bad_line: Option<usize>,
}

impl KeyGlance {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.clone(),
            files: HashMap::new(),
        }
    }

    /// A key's mark: its owner's, or else one from before keys had owners.
    pub fn mark_of(&mut self, key: &RowKey) -> Option<&Mark> {
        let list = ListName::parse(&key.list);
        let file = self.seen(&KeyFile::path_of(&self.workspace, &list.title));
        let mark_for = |owner: &Option<Owner>| file.marks.get(owner)?.get(&key.key);
        mark_for(&list.owner).or_else(|| mark_for(&None))
    }

    /// Whether two keys are one, though a file's name may spell a list's title otherwise.
    pub fn is_same(&self, one: &RowKey, other: &RowKey) -> bool {
        let place = |key: &RowKey| {
            let list = ListName::parse(&key.list);
            (KeyFile::path_of(&self.workspace, &list.title), list.owner)
        };
        one.key == other.key && place(one) == place(other)
    }

    /// Every list, with its marks. A title is as its file's name spells it.
    pub fn lists(&mut self) -> Vec<(ListName, &Marks)> {
        let paths = self.paths();
        for path in &paths {
            self.seen(path);
        }

        let mut lists = Vec::new();
        for path in paths {
            for (owner, marks) in &self.files[&path].marks {
                let (title, owner) = (name_of(&path), owner.clone());
                lists.push((ListName { title, owner }, marks));
            }
        }
        lists
    }

    /// The keys that were begun and not finished, in the files that no run is working from.
    pub fn left_begun(&mut self) -> Vec<RowKey> {
        let workspace = self.workspace.clone();
        let mut begun = Vec::new();
        for (list, marks) in self.lists() {
            let keys = marks.iter().filter(|(_, mark)| **mark == Mark::Begun);
            let mut keys = keys.peekable();
            let path = KeyFile::path_of(&workspace, &list.title);
            if keys.peek().is_some() && !os::fs::is_held(&path) {
                begun.extend(keys.map(|(key, _)| RowKey {
                    list: list.to_string(),
                    key: key.clone(),
                }));
            }
        }
        begun
    }

    /// Each file with a line that can't be read, and that line's number.
    pub fn damaged(&mut self) -> Vec<(PathBuf, usize)> {
        let paths = self.paths();
        let bad_line = |path: PathBuf| Some((path.clone(), self.seen(&path).bad_line?));
        paths.into_iter().filter_map(bad_line).collect()
    }

    fn paths(&self) -> Vec<PathBuf> {
        let mut paths = files::paths_in(&self.workspace.runs().join("keys"));
        paths.retain(|path| files::has_extension(path, &["jsonl"]));
        paths.sort();
        paths
    }

    fn seen(&mut self, path: &Path) -> &SeenFile {
        let version = FileVersion::of(path);
        let known = self.files.get(path);
        if known.is_none_or(|seen| seen.version != version) {
            let contents = lines::parse(&fs::read(path).unwrap_or_default());
            let seen = SeenFile {
                version,
                marks: lines::marks_by_owner(&contents.lines),
                bad_line: contents.faults.first().map(|(number, _)| *number),
            };
            self.files.insert(path.to_owned(), seen);
        }
        &self.files[path]
    }
}
