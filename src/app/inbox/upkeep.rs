//! The inbox's items about the workspace itself: its daemon, its files, its alerts and its heals.

use std::path::{Path, PathBuf};

use super::item::{Choice, Item, Kind, Subject};
use crate::app::alert::Outbox;
use crate::app::daemon::presence;
use crate::app::review::ListedHeal;
use crate::domain::report::Failure;
use crate::domain::words::count;
use crate::store::catalogue::{self, ListedRoutine};
use crate::store::config::Config;
use crate::store::history::short_id;
use crate::store::workspace::{Workspace, name_of};

/// How many waiting alerts, and how many routines that wait for a daemon, are named.
const MOST_NAMED: usize = 5;

pub fn broken_config() -> Option<Item> {
    let failure = Config::load().err()?;
    let title = "Nothing can run, since the config can't be read";
    Some(with_failure(
        short_id(&"config"),
        Kind::Config,
        title,
        &failure,
    ))
}

pub fn invalid_routine(routine: &ListedRoutine) -> Option<Item> {
    let failure = routine.loaded.as_ref().err()?;
    let id = short_id(&("routine", &routine.name));
    Some(Item {
        routine: Some(routine.name.clone()),
        ..with_failure(id, Kind::InvalidRoutine, "The routine is invalid", failure)
    })
}

fn with_failure(id: String, kind: Kind, title: &str, failure: &Failure) -> Item {
    Item {
        message: failure.message.clone(),
        advice: Vec::from_iter(failure.hint.clone()),
        ..Item::new(id, kind, title)
    }
}

pub fn stopped_daemon(workspace: &Workspace, routines: &[ListedRoutine]) -> Option<Item> {
    let valid = catalogue::valid(routines).into_iter();
    let scheduled = valid.filter(|routine| routine.file.routine.active_schedule().is_some());
    let names: Vec<_> = scheduled.map(|routine| routine.file.name()).collect();
    if names.is_empty() || presence::is_running(workspace) || presence::is_in_fleet(workspace) {
        return None;
    }

    let advice = "A daemon that is started here lasts until the machine restarts. `retread service` \
                  keeps one running.";
    Some(Item {
        message: format!("Nothing runs on schedule: {}", first_few(&names, ", ")),
        advice: vec![advice.to_owned()],
        choices: vec![Choice::Start],
        ..Item::new(
            short_id(&"daemon"),
            Kind::Daemon,
            "The daemon is not running",
        )
    })
}

pub fn undelivered_alerts(workspace: &Workspace) -> Option<Item> {
    let backlog = Outbox(workspace).backlog()?;
    let title = format!("{} not delivered", count(backlog.headlines.len(), "alert"));
    let id = short_id(&("alerts", backlog.since, &backlog.files));
    let advice = "The daemon and the dashboard keep trying. Dismissing gives them up.";
    Some(Item {
        message: format!("{}\n{}", backlog.why, first_few(&backlog.headlines, "\n")),
        at: Some(backlog.since),
        advice: vec![advice.to_owned()],
        choices: vec![Choice::Dismiss],
        subject: Subject::Files(backlog.files),
        ..Item::new(id, Kind::Alerts, title)
    })
}

fn first_few(all: &[String], separator: &str) -> String {
    match all.split_at_checked(MOST_NAMED) {
        Some((few, more)) if !more.is_empty() => {
            format!("{}{separator}and {} more", few.join(separator), more.len())
        }
        _ => all.join(separator),
    }
}

/// A file of the history or the outbox, which nothing depends on any more.
pub fn damaged_file(path: PathBuf, message: String, routine: Option<&str>) -> Item {
    let advice =
        "What it held is not known. Dismissing keeps it, under a name that ends in .damaged.";
    Item {
        routine: routine.map(str::to_owned),
        message,
        advice: vec![advice.to_owned()],
        choices: vec![Choice::Dismiss],
        subject: Subject::Files(vec![path.clone()]),
        ..Item::new(path_id(&path), Kind::DamagedFile, "A file can't be read")
    }
}

/// It can't be dismissed, since its routine does not run until it is mended.
pub fn damaged_key_file(path: &Path, line: usize) -> Item {
    let advice = format!(
        "Restore it from a backup, or keep what can be read with `retread keys {:?} --repair`.",
        name_of(path)
    );
    Item {
        message: format!("line {line} of {} can't be read", path.display()),
        advice: vec![advice],
        ..Item::new(path_id(path), Kind::DamagedFile, "A key file is damaged")
    }
}

fn path_id(path: &Path) -> String {
    short_id(&path.to_string_lossy())
}

/// Its id holds what the heal does, so a choice is never taken for one that has replaced it.
pub fn heal(heal: &ListedHeal) -> Item {
    let id = short_id(&(&heal.routine, heal.step, &heal.before, &heal.after));
    let title = format!("Healed in {}: {}", heal.place(), heal.goal);
    Item {
        routine: Some(heal.routine.clone()),
        message: format!("Why: {}. Proof: {}.", heal.reasons, heal.proof),
        choices: vec![Choice::Accept, Choice::Reject],
        heal: Some(heal.clone()),
        ..Item::new(id, Kind::Heal, title)
    }
}
