//! `schedule`, `daemon`, `service`, `history` and `ui`.

use chrono::SecondsFormat;
use serde_json::json;
use tokio::sync::watch;

use super::args::{DaemonArgs, HistoryArgs, ScheduleArgs};
use super::interruption;
use super::print::{self, BOLD, DIM, GREEN, RED, YELLOW, paint, plain, result, say};
use crate::app::daemon::service::{self, Manager};
use crate::app::daemon::{Daemon, Phase};
use crate::browser::launch::Source;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::words::{duration, excerpt};
use crate::frontend::ui;
use crate::store::history::{self, Entry, History, State};
use crate::store::workspace::{Workspace, name_of};
use crate::sys::clock;
use crate::sys::files;

pub fn schedule(workspace: &Workspace, args: ScheduleArgs) -> Outcome<u8> {
    let (paths, mut code, mut listed) = (
        if args.routines.is_empty() {
            workspace.routines()
        } else {
            args.routines
        },
        0,
        Vec::new(),
    );
    for loaded in paths.iter().map(|path| workspace.load(path)) {
        let file = loaded
            .inspect_err(|failure| print::failure(failure))
            .inspect_err(|failure| code = failure.kind.exit_code());
        let Some((name, timing)) = file
            .ok()
            .and_then(|file| Some((file.name(), file.routine.schedule?)))
        else {
            continue;
        };
        let zone = timing.zone.unwrap_or_else(clock::zone);
        let slots: Vec<_> = timing
            .cron
            .slots(zone, args.from.unwrap_or_else(clock::now))
            .take(args.count as usize)
            .map(|slot| slot.with_timezone(&zone))
            .collect();
        if !args.json {
            result(format!(
                "{}  {} ({zone})",
                paint(BOLD, &name),
                timing.cron.in_words()
            ));
            slots
                .iter()
                .for_each(|slot| result(slot.format("  %a %Y-%m-%d %H:%M %Z")));
        }
        let next: Vec<_> = slots
            .iter()
            .map(|slot| slot.to_rfc3339_opts(SecondsFormat::Secs, true))
            .collect();
        listed.push(json!({ "routine": name, "next": next, "zone": zone.name(), "words": timing.cron.in_words() }));
    }
    if args.json {
        result(json!(listed));
    } else if listed.is_empty() {
        say("No routine has a schedule. Give one a line such as: schedule: \"0 8 * * MON-FRI\"");
    } else if !Daemon::is_running(workspace) {
        say("Nothing runs until `retread daemon` does.");
    }
    Ok(code)
}

/// A line of a long-running command's log.
pub fn log(line: String) {
    say(format!(
        "{} {}",
        paint(
            DIM,
            clock::now()
                .with_timezone(&clock::zone())
                .format("%Y-%m-%d %H:%M:%S")
        ),
        plain(line)
    ));
}

pub async fn daemon(workspace: Workspace, args: DaemonArgs) -> Outcome<()> {
    let ((phase, watched), first) = (watch::channel(Phase::Working), interruption());
    let daemon = Daemon::new(
        workspace,
        Source::chosen(args.cdp, false),
        args.jobs,
        watched,
        log,
    );
    let signals = async {
        first.await;
        let second = interruption();
        log("Letting running work finish. A second signal cuts it off.".into());
        phase.send_replace(Phase::Draining);
        second.await;
        phase.send_replace(Phase::Stopping);
        std::future::pending().await
    };
    tokio::select! { served = daemon.serve() => served, never = signals => never }
}

pub fn service(manager: Option<Manager>, print: bool) -> Outcome<()> {
    let lost = |error| Failure::new(FailureKind::Environment, error);
    let manager = manager.unwrap_or(if cfg!(target_os = "macos") {
        Manager::Launchd
    } else {
        Manager::Systemd
    });
    let kept = [
        "PATH",
        "CHROME",
        "TZ",
        "RETREAD_CONFIG",
        "RETREAD_MODEL",
        "RETREAD_API_BASE",
    ]
    .into_iter()
    .filter_map(|name| Some((name, crate::sys::env::variable(name)?)));
    let unit = service::unit(
        manager,
        &std::env::current_exe().map_err(lost)?,
        &std::env::current_dir().map_err(lost)?,
        &kept.collect::<Vec<_>>(),
    );
    if print {
        result(unit.text.trim_end());
        return Ok(());
    }
    std::fs::create_dir_all("runs")
        .and_then(|()| files::write(&unit.path, unit.text))
        .map_err(|error| files::write_failure(&unit.path, &error))?;
    say(format!(
        "Wrote {}. Start it with:\n  {}",
        unit.path.display(),
        unit.start
    ));
    say("It does not see this shell's secrets. Put them in .env or the keyring.");
    Ok(())
}

pub fn history(workspace: &Workspace, args: &HistoryArgs) {
    let history = History::of(workspace);
    let routines = args.routine.as_ref().map_or_else(
        || history.routines(),
        |routine| {
            vec![
                workspace
                    .find(routine)
                    .map_or_else(|_| routine.to_string_lossy().into(), |path| name_of(&path)),
            ]
        },
    );
    let wanted = |entry: &Entry| {
        (args.status.is_empty() || args.status.contains(&entry.state))
            && (!args.healed || entry.report.healed > 0)
            && args.since.is_none_or(|since| entry.began >= since)
    };
    let mut entries: Vec<_> = routines
        .iter()
        .flat_map(|routine| history.entries(routine).filter(wanted).take(args.limit))
        .collect();
    entries.sort_by(|one, other| (other.began, &other.id).cmp(&(one.began, &one.id)));
    entries.truncate(args.limit);
    if args.json || args.junit {
        return result(if args.json {
            json!(entries).to_string()
        } else {
            history::junit(&entries)
        });
    }
    let width = entries
        .iter()
        .map(|entry| entry.routine.chars().count())
        .max()
        .unwrap_or_default();
    for entry in &entries {
        let colour = match entry.state {
            State::Passed => GREEN,
            State::Failed | State::Uncertain => RED,
            State::Running | State::Missed => YELLOW,
        };
        let (began, state) = (
            entry
                .began
                .with_timezone(&clock::zone())
                .format("%Y-%m-%d %H:%M:%S"),
            paint(colour, format!("{:<9}", entry.state.word())),
        );
        result(
            format!(
                "{began}  {:<width$}  {state}  {:>8}  {}",
                plain(&entry.routine),
                duration(entry.report.ms),
                excerpt(&entry.summary(), 110)
            )
            .trim_end(),
        );
        entry
            .report
            .page
            .iter()
            .filter(|_| entry.report.error.is_some() || entry.report.healed > 0)
            .for_each(|page| result(paint(DIM, format!("{:21}{}", "", page.display()))));
    }
    if entries.is_empty() {
        say("There are no such runs.");
    }
}

pub async fn ui(workspace: Workspace, port: u16) -> Outcome<()> {
    let stop = interruption();
    tokio::select! { served = ui::serve(workspace, port, |address| say(format!("The dashboard is at {address}"))) => served, () = stop => Ok(()) }
}
