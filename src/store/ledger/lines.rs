//! The JSON lines of a key file, and the marks that they add up to.
//!
//! Every owner of a title shares one file. A key's mark is given by its last line that has that
//! owner, or none.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::marks::{Mark, Marks};
use super::name::Owner;

const VERSION: u64 = 1;
/// How every line begins.
const LINE_START: &[u8] = br#"{"retread":"#;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    #[serde(rename = "retread")]
    version: u64,
    key: String,
    /// Null removes the mark. Serde would otherwise take a missing field for that too.
    #[serde(deserialize_with = "Option::deserialize")]
    mark: Option<Mark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    owner: Option<Owner>,
    /// Who had the key before its routine was moved, and has it no longer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moved_from: Option<Owner>,
}

impl Line {
    pub fn new(owner: Option<&Owner>, key: &str, mark: Option<Mark>) -> Self {
        Self {
            version: VERSION,
            key: key.to_owned(),
            mark,
            owner: owner.cloned(),
            moved_from: None,
        }
    }
}

/// How a file ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Whole,
    /// Its last line is whole but for the line break, which some editors drop.
    Unterminated,
    /// Its last line, of this many bytes, is what a crash leaves of one that was being written.
    Torn(usize),
}

/// Why a line can't be used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Damaged,
    FromNewerRelease,
}

/// What a file holds.
pub struct Contents {
    pub lines: Vec<Line>,
    /// The number of each line that can't be used, and why.
    pub faults: Vec<(usize, Fault)>,
    pub ending: Ending,
}

pub fn parse(bytes: &[u8]) -> Contents {
    let mut contents = Contents {
        lines: Vec::new(),
        faults: Vec::new(),
        ending: Ending::Whole,
    };

    for (number, text) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
        let is_terminated = text.ends_with(b"\n");
        if is_terminated && text.trim_ascii().is_empty() {
            continue;
        }
        if !is_terminated && is_torn(text) {
            contents.ending = Ending::Torn(text.len());
            continue;
        }

        if !is_terminated {
            contents.ending = Ending::Unterminated;
        }
        match parse_line(text) {
            Ok(line) => contents.lines.push(line),
            Err(fault) => contents.faults.push((number, fault)),
        }
    }
    contents
}

fn parse_line(text: &[u8]) -> Result<Line, Fault> {
    #[derive(Deserialize)]
    struct Versioned {
        retread: u64,
    }

    match serde_json::from_slice::<Line>(text) {
        Ok(line) if line.version <= VERSION => Ok(line),
        _ => match serde_json::from_slice::<Versioned>(text) {
            Ok(line) if line.retread > VERSION => Err(Fault::FromNewerRelease),
            _ => Err(Fault::Damaged),
        },
    }
}

/// Whether text is the beginning of one line, and nothing else. Zeros or garbage could stand in
/// place of any number of lines.
fn is_torn(text: &[u8]) -> bool {
    let starts_as_line = text.starts_with(LINE_START) || LINE_START.starts_with(text);
    starts_as_line && serde_json::from_slice::<Line>(text).is_err_and(|error| error.is_eof())
}

pub fn to_text(lines: &[Line]) -> serde_json::Result<String> {
    lines
        .iter()
        .map(|line| Ok(serde_json::to_string(line)? + "\n"))
        .collect()
}

/// The marks that count for an owner: its own, and those that have no owner.
pub fn marks_for(lines: &[Line], owner: Option<&Owner>) -> Marks {
    let counts = |line: &&Line| line.owner.is_none() || line.owner.as_ref() == owner;
    let mut marks = Marks::new();
    for line in lines.iter().filter(counts) {
        apply(&mut marks, line);
    }
    marks
}

/// The marks that an owner has made and still has.
fn own_marks(lines: &[Line], owner: &Owner) -> Marks {
    let mut marks = Marks::new();
    for line in lines {
        if line.owner.as_ref() == Some(owner) {
            apply(&mut marks, line);
        } else if line.moved_from.as_ref() == Some(owner) {
            marks.remove(&line.key);
        }
    }
    marks
}

/// Each mark under one owner only. An owner's line takes over a key that had none.
pub fn marks_by_owner(lines: &[Line]) -> BTreeMap<Option<Owner>, Marks> {
    let mut all: BTreeMap<Option<Owner>, Marks> = BTreeMap::new();
    for line in lines {
        for (owner, marks) in &mut all {
            if owner.is_none() || line.owner.is_none() || *owner == line.moved_from {
                marks.remove(&line.key);
            }
        }
        apply(all.entry(line.owner.clone()).or_default(), line);
    }
    all
}

fn apply(marks: &mut Marks, line: &Line) {
    match &line.mark {
        Some(mark) => marks.insert(line.key.clone(), mark.clone()),
        None => marks.remove(&line.key),
    };
}

pub fn owners(lines: &[Line]) -> BTreeSet<&Owner> {
    lines
        .iter()
        .filter_map(|line| line.owner.as_ref())
        .collect()
}

/// The lines that give a moved routine the keys that it had at its former path.
///
/// A routine counts as moved if it has no keys of its own, and one with its file name and profile
/// is gone. One that has keys already lived beside the other, and so is another routine.
pub fn after_move(lines: &[Line], owner: &Owner, is_gone: impl Fn(&str) -> bool) -> Vec<Line> {
    let is_former = |other: &&Owner| {
        *other != owner && other.profile == owner.profile && is_gone(&other.routine)
    };
    let former_owners: Vec<_> = owners(lines).into_iter().filter(is_former).collect();
    if former_owners.is_empty() || !own_marks(lines, owner).is_empty() {
        return Vec::new();
    }

    let mut added = Vec::new();
    for former in former_owners {
        added.extend(
            own_marks(lines, former)
                .into_iter()
                .map(|(key, mark)| Line {
                    moved_from: Some(former.clone()),
                    ..Line::new(Some(owner), &key, Some(mark))
                }),
        );
    }
    added
}
