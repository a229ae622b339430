//! `check`, `heals`, `accept`, `reject` and `keys`: looking after routines and what they have learned.

use std::path::PathBuf;

use super::args::{KeysArgs, ReviewArgs};
use super::print::{self, BOLD, GREEN, RED, paint, plain, result, say};
use crate::app::review::{self, Choice};
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::store::expand::Expanded;
use crate::store::ledger::{Ledger, Mark};
use crate::store::workspace::{RoutineFile, Workspace, name_of};

pub fn check(workspace: &Workspace, named: Vec<PathBuf>) -> Outcome<u8> {
    let paths = if named.is_empty() {
        workspace.routines()
    } else {
        named
    };
    if paths.is_empty() {
        return Err(
            Failure::usage("there are no routines in routines/").hint("Name a file to check.")
        );
    }
    let check_one = |path: &PathBuf| match workspace
        .load(path)
        .and_then(|file| Expanded::of(workspace, &file).map(|_| file))
    {
        Ok(file) => {
            result(format!(
                "{} {}: {}",
                paint(GREEN, "✓"),
                file.path.display(),
                count(file.routine.steps.len(), "step")
            ));
            0
        }
        Err(failure) => {
            print::failure(&failure);
            failure.kind.exit_code()
        }
    };
    Ok(paths.iter().map(check_one).fold(0, u8::max))
}

pub fn heals(workspace: &Workspace, routine: Option<PathBuf>, json: bool) -> Outcome<()> {
    let files = match routine {
        Some(routine) => {
            let homes = Expanded::of(workspace, &workspace.load(&routine)?)?.homes;
            let paths: std::collections::BTreeSet<_> =
                homes.into_iter().map(|home| home.path).collect();
            paths
                .into_iter()
                .map(|path| workspace.load_file(path))
                .collect::<Outcome<Vec<_>>>()?
        }
        None => workspace
            .routines()
            .iter()
            .filter_map(|path| workspace.load(path).map_err(print::warning).ok())
            .collect(),
    };
    let entries = files
        .iter()
        .map(|file| review::list(workspace, file))
        .collect::<Outcome<Vec<_>>>()?
        .concat();
    if json {
        result(serde_json::json!(entries));
        return Ok(());
    }
    for entry in &entries {
        let variant = if entry.variant > 1 {
            format!(", variant {}", entry.variant)
        } else {
            String::new()
        };
        result(paint(
            BOLD,
            format!(
                "{}, step {}{variant}: {}",
                entry.routine, entry.step, entry.goal
            ),
        ));
        result(paint(RED, format!("  - {}", entry.before)));
        entry
            .after
            .iter()
            .for_each(|line| result(paint(GREEN, format!("  + {line}"))));
        result(plain(format!(
            "  why:   {} ({:.0}%)\n  proof: {}\n",
            entry.reasons,
            entry.confidence * 100.0,
            entry.proof
        )));
    }
    say(if entries.is_empty() {
        "No heals are cached."
    } else {
        "`retread accept ROUTINE` writes them into the file; `retread reject ROUTINE --step N` rules one out."
    });
    Ok(())
}

pub fn decide(
    workspace: &Workspace,
    args: &ReviewArgs,
    decision: fn(&Workspace, &RoutineFile, Choice) -> Outcome<usize>,
    done: &str,
) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let decided = decision(
        workspace,
        &file,
        Choice {
            step: args.step,
            variant: args.variant,
        },
    )?;
    say(format!(
        "{} {done} {}",
        count(decided, "heal"),
        file.path.display()
    ));
    Ok(())
}

pub async fn keys(workspace: &Workspace, ledger: &dyn Ledger, args: KeysArgs) -> Outcome<()> {
    let KeysArgs {
        routine,
        done,
        forget,
        forget_all,
        ..
    } = args;
    // A list's name is its routine's, and may go on to name a site, a loop or a file.
    let own = [" at ", " loop ", " for "]
        .iter()
        .filter_map(|word| routine.find(word))
        .min();
    let routine = match workspace.find(routine.as_ref()) {
        Ok(path) => name_of(&path),
        Err(failure) => own.map(|_| routine).ok_or(failure)?,
    };
    let marks = ledger.marks(&routine).await?;
    if let Some(unknown) = forget.iter().find(|key| !marks.contains_key(*key)) {
        return Err(Failure::usage(format!("{routine} has no key {unknown:?}"))
            .hint(format!("`retread keys {routine:?}` lists them.")));
    }
    let forgotten = marks
        .keys()
        .filter(|key| forget_all || forget.contains(key))
        .map(|key| (key, None));
    let changes: Vec<_> = forgotten
        .chain(
            done.iter()
                .map(|key| (key, Some(Mark::Done(serde_json::Value::Null)))),
        )
        .collect();
    for (key, mark) in &changes {
        ledger.mark(&routine, key, mark.clone()).await?;
    }
    for (key, mark) in marks.iter().filter(|_| changes.is_empty()) {
        result(plain(format!(
            "{:<9}  {key}",
            if *mark == Mark::Begun {
                "uncertain"
            } else {
                "done"
            }
        )));
    }
    say(if changes.is_empty() {
        count(marks.len(), "key")
    } else {
        format!("{} changed", count(changes.len(), "key"))
    });
    Ok(())
}
