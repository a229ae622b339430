//! Which keys have been begun and finished, kept so that a crash neither repeats nor loses one.
//!
//! Each list is a file of JSON lines in `runs/keys/` that only grows. Each line is on disk before
//! work goes on, and a key's last line gives its mark.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::workspace::Workspace;
use crate::sys::files;
use crate::sys::sync::lock;

const VERSION: u64 = 1;

/// How far the work for one key got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A step that changes data was about to be sent.
    Begun,
    /// It is finished, with this result.
    Done(Value),
}

/// The mark of each key in a list.
pub type Marks = BTreeMap<String, Mark>;

/// Where marks are kept between runs.
pub trait Ledger: Send + Sync {
    /// Reads a list's marks. This comes before any [`Ledger::mark`] in that list, since a ledger
    /// may lock the list here.
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>>;

    /// Durably sets a key's mark, or with `None` removes it.
    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>>;
}

/// One line of a list's file.
#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(rename = "retread")]
    version: u64,
    key: String,
    mark: Option<Mark>,
}

/// The ledger of one workspace.
pub struct FileLedger {
    folder: PathBuf,
    /// The file of each list that has been read. Each stays locked until the ledger is dropped.
    open_lists: Mutex<HashMap<String, File>>,
}

impl FileLedger {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            folder: workspace.runs().join("keys"),
            open_lists: Mutex::default(),
        }
    }

    fn path(&self, list: &str) -> PathBuf {
        self.folder.join(files::safe_name(&format!("{list}.jsonl")))
    }

    async fn lock_and_read(&self, list: &str) -> Outcome<Marks> {
        let path = self.path(list);
        let failed = |error| files::write_failure(&path, &error);

        // If this ledger holds the list already, it would otherwise wait for its own lock.
        lock(&self.open_lists).remove(list);
        let mut file = files::open_to_append(&path).map_err(failed)?;
        files::wait_for_lock(|| file.try_lock())
            .await
            .map_err(failed)?;

        let text = read_whole_lines(&mut file).map_err(failed)?;
        let marks = parse_marks(&text, &path)?;
        lock(&self.open_lists).insert(list.to_owned(), file);
        Ok(marks)
    }

    fn append(&self, list: &str, key: &str, mark: Option<Mark>) -> io::Result<()> {
        let line = Line {
            version: VERSION,
            key: key.to_owned(),
            mark,
        };
        let text = serde_json::to_string(&line)? + "\n";

        let mut open_lists = lock(&self.open_lists);
        let file = open_lists.get_mut(list).ok_or(io::ErrorKind::NotFound)?;
        file.write_all(text.as_bytes())?;
        file.sync_data()
    }
}

impl Ledger for FileLedger {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(self.lock_and_read(list))
    }

    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>> {
        Box::pin(async move {
            self.append(list, key, mark)
                .map_err(|error| files::write_failure(&self.path(list), &error))
        })
    }
}

/// Reads a file, and truncates a last line that a crash cut short. That loses nothing, since work
/// only goes on once its line is whole.
fn read_whole_lines(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;

    let last_line_end = bytes.iter().rposition(|byte| *byte == b'\n');
    let whole_length = last_line_end.map_or(0, |index| index + 1);
    file.set_len(whole_length as u64)?;
    Ok(String::from_utf8_lossy(&bytes[..whole_length]).into_owned())
}

fn parse_marks(text: &str, path: &Path) -> Outcome<Marks> {
    let mut marks = Marks::new();
    for (number, json) in (1..).zip(text.lines()) {
        if json.trim().is_empty() {
            continue;
        }

        let line = match serde_json::from_str::<Line>(json) {
            Ok(line) if line.version <= VERSION => line,
            _ => return Err(unreadable_line(path, number)),
        };
        match line.mark {
            Some(mark) => marks.insert(line.key, mark),
            None => marks.remove(&line.key),
        };
    }
    Ok(marks)
}

fn unreadable_line(path: &Path, number: usize) -> Box<Failure> {
    let path = path.display();
    let message = format!("line {number} of {path} is damaged, or from a newer retread");
    Failure::new(FailureKind::Environment, message).hint(
        "It records finished work, so nothing ran. Mend or delete that line, or upgrade retread.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn marks_survive_a_line_that_was_cut_short() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = FileLedger::new(&Workspace(folder.path().into()));
        let done = Mark::Done(Value::Null);
        ledger.marks("a").await.unwrap();
        ledger.mark("a", "one\n", Some(done.clone())).await.unwrap();

        let mut file = files::open_to_append(&ledger.path("a")).unwrap();
        file.write_all(b"{\"retread\":1,\"ke").unwrap();
        ledger.marks("a").await.unwrap();
        ledger.mark("a", "two", Some(Mark::Begun)).await.unwrap();

        let expected = Marks::from([("one\n".into(), done), ("two".into(), Mark::Begun)]);
        assert_eq!(ledger.marks("a").await.unwrap(), expected);
    }
}
