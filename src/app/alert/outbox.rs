//! The alerts that a channel has yet to take: one file each, in `runs/outbox/`.
//!
//! An alert is on disk before its first try, and is deleted after its last. So a crash may repeat
//! one, and never loses one. A file names its channels and not their addresses, which are secrets.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::channels::Channel;
use super::message::Message;
use crate::domain::report::Outcome;
use crate::store::config::Config;
use crate::store::workspace::{Workspace, name_of};
use crate::sys::{clock, files};

const VERSION: u64 = 1;
/// The pause after each failed try: for a blip, for a server's restart, and then for an outage.
const RETRY_SECONDS: [i64; 5] = [2, 10, 60, 300, 900];

#[derive(Serialize, Deserialize)]
struct Letter {
    #[serde(rename = "retread")]
    version: u64,
    posted: DateTime<Utc>,
    message: Message,
    /// By the channel's name.
    waiting: BTreeMap<String, Tries>,
}

#[derive(Default, Serialize, Deserialize)]
struct Tries {
    failed: usize,
    next: Option<DateTime<Utc>>,
    why: Option<String>,
    /// Whether the channel turned this very alert down, so that it holds no later one back.
    was_rejected: bool,
}

/// Whether a delivery waits for the pause after an earlier failure.
#[derive(Clone, Copy, PartialEq)]
pub enum When {
    Now,
    IfDue,
}

/// The alerts that have failed to get through.
pub struct Backlog {
    /// Oldest first.
    pub headlines: Vec<String>,
    pub since: DateTime<Utc>,
    pub why: String,
    pub files: Vec<PathBuf>,
}

pub struct Outbox<'a>(pub &'a Workspace);

impl Outbox<'_> {
    pub fn post(&self, message: Message, channels: &[Channel<'_>]) -> Outcome<()> {
        if channels.is_empty() {
            return Ok(());
        }
        let fresh = |channel: &Channel<'_>| (channel.name(), Tries::default());
        let letter = Letter {
            version: VERSION,
            posted: clock::now(),
            message,
            waiting: channels.iter().map(fresh).collect(),
        };

        // Files are numbered, since a clock may stand still or go back.
        let any_file = self.folder().join("0.json");
        let _lock = files::lock_folder_of(&any_file)
            .map_err(|error| files::write_failure(&self.folder(), &error))?;
        let numbers = self.paths().into_iter().map(|path| name_of(&path).parse());
        let last: u64 = numbers.flatten().max().unwrap_or_default();
        let name = format!("{:012}.json", last.saturating_add(1));
        write(&self.folder().join(name), &letter)
    }

    pub fn is_empty(&self) -> bool {
        self.paths().is_empty()
    }

    pub fn has_any_about(&self, routine: &str) -> bool {
        self.letters()
            .any(|(_, letter)| letter.message.routine == routine)
    }

    /// Sends each channel its alerts, in order. Returns what went wrong.
    pub async fn deliver(&self, config: &Config, when: When) -> Vec<String> {
        if self.is_empty() {
            return Vec::new();
        }
        let _lock = match files::take_lock(&self.0.runs().join("outbox.lock")).await {
            Ok(lock) => lock,
            Err(failure) => return vec![failure.message],
        };

        let mut warnings = Vec::new();
        for channel in Channel::all(&config.alerts) {
            if let Err(failure) = self.deliver_on(channel, config, when, &mut warnings).await {
                warnings.push(failure.message);
            }
        }
        warnings.dedup();
        warnings
    }

    async fn deliver_on(
        &self,
        channel: Channel<'_>,
        config: &Config,
        when: When,
        warnings: &mut Vec<String>,
    ) -> Outcome<()> {
        for (path, mut letter) in self.letters() {
            let Some(tries) = letter.waiting.get_mut(&channel.name()) else {
                continue;
            };
            let is_early = tries.next.is_some_and(|next| next > clock::now());
            match (is_early && when == When::IfDue, tries.was_rejected) {
                (true, true) => continue,
                (true, false) => break,
                (false, _) => {}
            }

            let Err(error) = channel.send(&letter.message, config, self.0).await else {
                letter.waiting.remove(&channel.name());
                write(&path, &letter)?;
                continue;
            };
            warnings.push(format!("{error}; it stays in the outbox"));
            let pause = RETRY_SECONDS[tries.failed.min(RETRY_SECONDS.len() - 1)];
            *tries = Tries {
                failed: tries.failed.saturating_add(1),
                next: Some(clock::now() + TimeDelta::seconds(pause)),
                why: Some(error.to_string()),
                was_rejected: error.is_rejection(),
            };
            write(&path, &letter)?;
            if !error.is_rejection() {
                break;
            }
        }
        Ok(())
    }

    /// All that waits, once any of it has had a try that failed.
    pub fn backlog(&self) -> Option<Backlog> {
        let (files, letters): (Vec<_>, Vec<_>) = self.letters().unzip();
        let mut causes = BTreeMap::new();
        for (channel, tries) in letters.iter().rev().flat_map(|letter| &letter.waiting) {
            causes.extend(tries.why.as_deref().map(|why| (channel, why)));
        }
        if causes.is_empty() {
            return None;
        }
        Some(Backlog {
            why: Vec::from_iter(causes.into_values()).join("\n"),
            since: letters.first()?.posted,
            headlines: (letters.into_iter().map(|letter| letter.message.headline)).collect(),
            files,
        })
    }

    /// The files that can't be read, and so will never be sent.
    pub fn unreadable(&self) -> Vec<PathBuf> {
        let mut paths = self.paths();
        paths.retain(|path| read(path).is_none() && path.exists());
        paths
    }

    fn folder(&self) -> PathBuf {
        self.0.runs().join("outbox")
    }

    fn paths(&self) -> Vec<PathBuf> {
        let mut paths = files::paths_in(&self.folder());
        paths.retain(|path| files::has_extension(path, &["json"]));
        paths.sort();
        paths
    }

    fn letters(&self) -> impl Iterator<Item = (PathBuf, Letter)> + use<> {
        let with_letter = |path: PathBuf| read(&path).map(|letter| (path, letter));
        self.paths().into_iter().filter_map(with_letter)
    }
}

fn read(path: &Path) -> Option<Letter> {
    let letter: Letter = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    (letter.version <= VERSION).then_some(letter)
}

/// A letter that no channel waits for is deleted.
fn write(path: &Path, letter: &Letter) -> Outcome<()> {
    let written = match letter.waiting.is_empty() {
        true => fs::remove_file(path),
        false => files::write(path, json!(letter).to_string()),
    };
    written.map_err(|error| files::write_failure(path, &error))
}
