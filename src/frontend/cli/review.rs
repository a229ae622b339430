//! `check`, `heals`, `accept`, `reject` and `allow`: reviewing routines and their cached heals.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::args::{AllowArgs, ReviewArgs};
use super::print;
use super::terminal::{BOLD, GREEN, RED, paint, printable, result, say, warning};
use crate::app::inbox;
use crate::app::review::{self, Choice};
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::store::catalogue::{self, Catalogue};
use crate::store::expand::Expanded;
use crate::store::workspace::{RoutineFile, Workspace};

/// Checks every routine, and gives the highest exit code.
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

    let mut code = 0;
    for path in &paths {
        if let Err(failure) = check_one(workspace, path) {
            print::failure(&failure);
            code = code.max(failure.kind.exit_code());
        }
    }
    Ok(code)
}

fn check_one(workspace: &Workspace, path: &Path) -> Outcome<()> {
    let file = workspace.load(path)?;
    Expanded::of(workspace, &file)?;

    let mark = paint(GREEN, "✓");
    let steps = count(file.routine.steps.len(), "step");
    result(format!("{mark} {}: {steps}", file.path.display()));
    Ok(())
}

pub fn heals(workspace: &Workspace, routine: Option<PathBuf>, json: bool) -> Outcome<()> {
    let files = match routine {
        Some(routine) => files_with_steps_of(workspace, &routine)?,
        None => all_valid_files(workspace),
    };
    let listed = Catalogue::default().refresh(workspace);
    let files = Vec::from_iter(&files);
    let heals = review::list_all(workspace, &files, &catalogue::valid(&listed))?;

    if json {
        result(json!(heals));
    } else if heals.is_empty() {
        say("No heals are cached.");
    } else {
        for heal in &heals {
            print_heal(heal);
        }
        say("`retread accept ROUTINE` writes them into the file; \
             `retread reject ROUTINE --step N` rules one out.");
    }
    Ok(())
}

/// The files that a routine's steps come from, once its `use` steps are expanded.
fn files_with_steps_of(workspace: &Workspace, routine: &Path) -> Outcome<Vec<RoutineFile>> {
    let mut files = Expanded::of(workspace, &workspace.load(routine)?)?.files;
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

/// The workspace's routines, with a warning for each that can't be read.
fn all_valid_files(workspace: &Workspace) -> Vec<RoutineFile> {
    let mut files = Vec::new();
    for path in workspace.routines() {
        match workspace.load(&path) {
            Ok(file) => files.push(file),
            Err(failure) => warning(failure),
        }
    }
    files
}

fn print_heal(heal: &review::ListedHeal) {
    let mut title = format!("{}, step {}", heal.routine, heal.step);
    if heal.variant > 1 {
        title += &format!(", variant {}", heal.variant);
    }
    result(paint(BOLD, format!("{title}: {}", heal.goal)));

    if !heal.in_runs.is_empty() {
        result(printable(format!("  in reports: {}", heal.place())));
    }
    result(paint(RED, format!("  - {}", heal.before)));
    for line in &heal.after {
        result(paint(GREEN, format!("  + {line}")));
    }

    let percent = heal.confidence * 100.0;
    result(format!(
        "  why:   {} ({percent:.0}%)",
        printable(&heal.reasons)
    ));
    result(format!("  proof: {}\n", printable(&heal.proof)));
}

pub fn accept(workspace: &Workspace, args: &ReviewArgs) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let heals = count(review::accept(workspace, &file, choice(args))?, "heal");
    say(format!("{heals} written into {}", file.path.display()));
    Ok(())
}

pub fn reject(workspace: &Workspace, args: &ReviewArgs) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let heals = count(review::reject(workspace, &file, choice(args))?, "heal");
    say(format!("{heals} rejected for {}", file.path.display()));
    Ok(())
}

pub async fn allow(workspace: &Workspace, args: &AllowArgs) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    review::allow(&file, args.step, &args.field)?;
    inbox::settle_allowed(workspace).await?;
    let fields = printable(args.field.join(", "));
    say(format!(
        "Step {} of {} now lets these vary: {fields}",
        args.step,
        file.path.display()
    ));
    Ok(())
}

fn choice(args: &ReviewArgs) -> Choice {
    Choice {
        step: args.step,
        variant: args.variant,
    }
}
