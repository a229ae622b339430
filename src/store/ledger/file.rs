//! The ledger of one workspace.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

use super::key_file::KeyFile;
use super::lines::{self, Line};
use super::marks::{Ledger, Mark, Marks};
use super::name::{ListName, Owner};
use crate::domain::report::Outcome;
use crate::store::workspace::Workspace;

type OpenFiles = HashMap<PathBuf, KeyFile>;

/// Keeps marks in `runs/keys/`. A file that it has read stays locked until the ledger is dropped,
/// so that two runs never work from the same reading.
pub struct FileLedger {
    workspace: Workspace,
    open_files: Mutex<OpenFiles>,
}

impl FileLedger {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            workspace: workspace.clone(),
            open_files: Mutex::default(),
        }
    }

    /// Locks and checks all of a run's lists, before the run sends anything. Every run takes them
    /// in one order, so no two wait for each other.
    pub async fn reserve(&self, lists: impl Iterator<Item = &String>) -> Outcome<()> {
        let mut lists: Vec<_> = lists.map(|list| ListName::parse(list)).collect();
        lists.sort();
        for list in &lists {
            self.read(list).await?;
        }
        Ok(())
    }

    /// Everyone who has marked a key under a list's title.
    pub async fn owners(&self, list: &ListName) -> Outcome<Vec<Owner>> {
        let mut open_files = self.open_files.lock().await;
        let lines = self.open(&mut open_files, list).await?.read(list)?;
        Ok(lines::owners(&lines).into_iter().cloned().collect())
    }

    /// Makes a damaged file usable again. Returns where the damaged one is kept, if it was damaged.
    pub async fn repair(&self, list: &ListName) -> Outcome<Option<PathBuf>> {
        let mut open_files = self.open_files.lock().await;
        self.open(&mut open_files, list).await?.repair()
    }

    async fn read(&self, list: &ListName) -> Outcome<Marks> {
        let mut open_files = self.open_files.lock().await;
        let file = self.open(&mut open_files, list).await?;
        let mut lines = file.read(list)?;

        if let Some(owner) = &list.owner {
            let is_gone = |routine: &str| !self.workspace.root().join(routine).exists();
            let moved = lines::after_move(&lines, owner, is_gone);
            if !moved.is_empty() {
                file.append(&moved)?;
                lines.extend(moved);
            }
        }
        Ok(lines::marks_for(&lines, list.owner.as_ref()))
    }

    async fn write(&self, list: &ListName, key: &str, mark: Option<Mark>) -> Outcome<()> {
        let mut open_files = self.open_files.lock().await;
        let line = Line::new(list.owner.as_ref(), key, mark);
        self.open(&mut open_files, list).await?.append(&[line])
    }

    async fn open<'a>(
        &self,
        open_files: &'a mut OpenFiles,
        list: &ListName,
    ) -> Outcome<&'a mut KeyFile> {
        match open_files.entry(KeyFile::path_of(&self.workspace, &list.title)) {
            Entry::Occupied(open) => Ok(open.into_mut()),
            Entry::Vacant(slot) => {
                Ok(slot.insert(KeyFile::lock(&self.workspace, &list.title).await?))
            }
        }
    }
}

impl Ledger for FileLedger {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(async move { self.read(&ListName::parse(list)).await })
    }

    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        Box::pin(async move { self.write(&ListName::parse(list), key, mark).await })
    }
}
