//! Which keys have been begun and finished, kept so that a crash neither repeats nor loses one.
//!
//! Each list is a file of JSON lines in `runs/keys/` that only grows, and each line is on disk before work goes on.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;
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

pub type Marks = BTreeMap<String, Mark>;

/// Where marks are kept between runs.
pub trait Ledger: Send + Sync {
    /// A list's marks. The list is this ledger's alone from then on.
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>>;
    /// Sets a key's mark for good, or takes it away.
    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>>;
}

#[derive(Serialize, Deserialize)]
struct Line {
    retread: u64,
    key: String,
    mark: Option<Mark>,
}

/// The ledger of one workspace.
pub struct FileLedger {
    folder: PathBuf,
    /// The lists in use, each locked.
    open: Mutex<HashMap<String, File>>,
}

impl FileLedger {
    pub fn new(workspace: &Workspace) -> Self {
        Self {
            folder: workspace.runs().join("keys"),
            open: Mutex::default(),
        }
    }

    fn path(&self, list: &str) -> PathBuf {
        self.folder.join(files::safe_name(&format!("{list}.jsonl")))
    }

    async fn read(&self, list: &str) -> Outcome<Marks> {
        let path = self.path(list);
        let failed = |error| files::write_failure(&path, &error);
        lock(&self.open).remove(list);
        let mut file = files::open_to_append(&path).map_err(failed)?;
        files::wait_for_lock(|| file.try_lock())
            .await
            .map_err(failed)?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        // A crash may have cut the last line short. Nothing was done on the strength of it.
        let whole = bytes
            .iter()
            .rposition(|byte| *byte == b'\n')
            .map_or(0, |last| last + 1);
        file.set_len(whole as u64).map_err(failed)?;
        let mut marks = Marks::new();
        for (number, line) in (1..)
            .zip(String::from_utf8_lossy(&bytes[..whole]).lines())
            .filter(|(_, line)| !line.trim().is_empty())
        {
            let Line { key, mark, .. } =
                serde_json::from_str(line).ok().filter(|line: &Line| line.retread <= VERSION).ok_or_else(|| {
                    Failure::new(
                        FailureKind::Environment,
                        format!("line {number} of {} is damaged, or from a newer retread", path.display()),
                    )
                    .hint("It records finished work, so nothing ran. Mend or delete that line, or upgrade retread.")
                })?;
            match mark {
                Some(mark) => marks.insert(key, mark),
                None => marks.remove(&key),
            };
        }
        lock(&self.open).insert(list.to_owned(), file);
        Ok(marks)
    }

    fn append(&self, list: &str, key: &str, mark: Option<Mark>) -> std::io::Result<()> {
        let line = format!(
            "{}\n",
            serde_json::to_string(&Line {
                retread: VERSION,
                key: key.to_owned(),
                mark
            })?
        );
        let mut open = lock(&self.open);
        let file = open.get_mut(list).ok_or(std::io::ErrorKind::NotFound)?;
        file.write_all(line.as_bytes())
            .and_then(|()| file.sync_data())
    }
}

impl Ledger for FileLedger {
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>> {
        Box::pin(self.read(list))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn marks_outlive_a_torn_line() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = FileLedger::new(&Workspace(folder.path().into()));
        ledger.marks("a").await.unwrap();
        ledger
            .mark("a", "one\n", Some(Mark::Done(Value::Null)))
            .await
            .unwrap();
        files::open_to_append(&ledger.path("a"))
            .unwrap()
            .write_all(b"{\"retread\":1,\"ke")
            .unwrap();
        ledger.marks("a").await.unwrap();
        ledger.mark("a", "two", Some(Mark::Begun)).await.unwrap();
        assert_eq!(
            ledger.marks("a").await.unwrap(),
            [
                ("one\n".into(), Mark::Done(Value::Null)),
                ("two".into(), Mark::Begun)
            ]
            .into()
        );
    }
}
