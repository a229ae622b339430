use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::domain::report::Outcome;
use crate::store::workspace::Workspace;

const NORTH: &str = "job [job.yaml] as north";
const SOUTH: &str = "job [job.yaml] as south";
const DONE: Mark = Mark::Done(Value::Null);
const UNOWNED_LINE: &str = "{\"retread\":1,\"key\":\"old\",\"mark\":{\"done\":null}}\n";

/// A workspace with `job.yaml`, in which each call stands for a run of its own.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::create_dir_all(folder.path("runs/keys")).unwrap();
        fs::write(folder.path("job.yaml"), "").unwrap();
        folder
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn key_file(&self) -> PathBuf {
        self.path("runs/keys/job.jsonl")
    }

    fn ledger(&self) -> FileLedger {
        FileLedger::new(&Workspace(self.path("")))
    }

    async fn mark(&self, list: &str, key: &str, mark: Option<Mark>) {
        let ledger = self.ledger();
        ledger.marks(list).await.unwrap();
        ledger.mark(list, key, mark).await.unwrap();
    }

    async fn keys(&self, list: &str) -> Outcome<Vec<String>> {
        Ok(self.ledger().marks(list).await?.into_keys().collect())
    }

    /// Finishes two keys, and returns the file's bytes.
    async fn finish_two(&self) -> Vec<u8> {
        self.mark(NORTH, "één\n", Some(DONE)).await;
        self.mark(NORTH, "two", Some(DONE)).await;
        fs::read(self.key_file()).unwrap()
    }
}

#[test]
fn a_name_is_read_as_it_was_written() {
    const PIECES: [&str; 9] = ["a", " [", "]", " as ", "%5B", "%", "/", " ", "é"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = || -> String { (0..5).filter_map(|_| random.choice(PIECES)).collect() };

    for round in 0..500 {
        let owner = Owner {
            routine: text(),
            profile: (round % 2 == 0).then(&mut text),
        };
        let name = ListName::new(text(), owner);
        assert_eq!(ListName::parse(&name.to_string()), name);
    }
}

#[tokio::test]
async fn a_key_counts_only_for_its_owner() {
    let folder = Folder::new();
    folder.mark(NORTH, "1", Some(DONE)).await;

    assert_eq!(folder.keys(NORTH).await.unwrap(), ["1"]);
    for other in [SOUTH, "job [job.yaml]", "job [old/job.yaml] as north"] {
        assert!(folder.keys(other).await.unwrap().is_empty(), "{other}");
    }
}

#[tokio::test]
async fn a_key_with_no_owner_counts_for_all_but_who_forgot_it() {
    let folder = Folder::new();
    fs::write(folder.key_file(), UNOWNED_LINE).unwrap();

    folder.mark(SOUTH, "old", None).await;

    assert_eq!(folder.keys(NORTH).await.unwrap(), ["old"]);
    assert!(folder.keys(SOUTH).await.unwrap().is_empty());
}

#[tokio::test]
async fn keys_follow_a_routine_that_is_moved_there_and_back() {
    let folder = Folder::new();
    folder.mark(NORTH, "1", Some(DONE)).await;

    fs::rename(folder.path("job.yaml"), folder.path("job.yml")).unwrap();
    folder.mark("job [job.yml] as north", "2", Some(DONE)).await;
    fs::rename(folder.path("job.yml"), folder.path("job.yaml")).unwrap();

    assert_eq!(folder.keys(NORTH).await.unwrap(), ["1", "2"]);
}

#[tokio::test]
async fn a_routine_with_keys_takes_none_from_a_deleted_namesake() {
    let folder = Folder::new();
    fs::write(folder.path("job.yml"), "").unwrap();
    folder.mark("job [job.yml] as north", "1", Some(DONE)).await;
    folder.mark(NORTH, "2", Some(DONE)).await;

    fs::remove_file(folder.path("job.yml")).unwrap();

    assert_eq!(folder.keys(NORTH).await.unwrap(), ["2"]);
}

#[tokio::test]
async fn a_line_that_a_crash_tore_at_any_byte_is_dropped() {
    let folder = Folder::new();
    let whole = folder.finish_two().await;
    let line = whole.split(|byte| *byte == b'\n').next().unwrap();

    for length in 1..line.len() {
        fs::write(folder.key_file(), [&whole, &line[..length]].concat()).unwrap();

        assert_eq!(folder.keys(NORTH).await.unwrap().len(), 2, "{length}");
        assert_eq!(fs::read(folder.key_file()).unwrap(), whole);
    }
}

#[tokio::test]
async fn a_last_line_with_no_line_break_counts() {
    let folder = Folder::new();
    fs::write(folder.key_file(), UNOWNED_LINE.trim_end()).unwrap();

    folder.mark(NORTH, "new", Some(DONE)).await;

    assert_eq!(folder.keys(NORTH).await.unwrap(), ["new", "old"]);
}

#[tokio::test]
async fn a_file_that_is_cut_at_any_byte_is_refused() {
    let folder = Folder::new();
    let whole = folder.finish_two().await;

    for length in 0..whole.len() - 1 {
        fs::write(folder.key_file(), &whole[..length]).unwrap();

        assert!(folder.keys(NORTH).await.is_err(), "{length}");
        assert_eq!(fs::read(folder.key_file()).unwrap(), whole[..length]);
    }
}

#[tokio::test]
async fn zeros_or_garbage_anywhere_are_refused() {
    let folder = Folder::new();
    let whole = folder.finish_two().await;
    let mut random = fastrand::Rng::with_seed(2);

    for round in 0..300 {
        let start = random.usize(..whole.len());
        let end = random.usize(start + 1..=whole.len());
        let mut damaged = whole.clone();
        damaged[start..end].fill([0, 0xFF][round % 2]);
        fs::write(folder.key_file(), damaged).unwrap();

        assert!(folder.keys(NORTH).await.is_err(), "{start}..{end}");
    }
}

#[tokio::test]
async fn a_file_of_zeros_is_refused_with_no_note_of_its_length() {
    let folder = Folder::new();
    fs::write(folder.key_file(), [0; 90]).unwrap();

    assert!(folder.keys(NORTH).await.is_err());
}

#[tokio::test]
async fn deleting_a_file_forgets_its_keys() {
    let folder = Folder::new();
    folder.finish_two().await;

    fs::remove_file(folder.key_file()).unwrap();

    assert!(folder.keys(NORTH).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_repair_keeps_the_readable_lines_and_a_copy() {
    let folder = Folder::new();
    let mut damaged = folder.finish_two().await;
    damaged[..5].fill(0);
    fs::write(folder.key_file(), &damaged).unwrap();

    let copy = folder.ledger().repair(&ListName::parse(NORTH)).await;

    assert_eq!(fs::read(copy.unwrap().unwrap()).unwrap(), damaged);
    assert_eq!(folder.keys(NORTH).await.unwrap(), ["two"]);
}

#[tokio::test]
async fn a_newer_releases_file_is_not_repaired() {
    let folder = Folder::new();
    fs::write(folder.key_file(), "{\"retread\":2}\n").unwrap();

    let repaired = folder.ledger().repair(&ListName::parse(NORTH)).await;

    assert!(repaired.unwrap_err().message.contains("newer"));
}
