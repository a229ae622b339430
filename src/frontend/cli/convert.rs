//! `import` and `export`: routines from and to the formats of other tools.

use std::fmt::Display;
use std::path::Path;

use super::args::{ExportArgs, ImportArgs};
use super::terminal::{result, warning};
use super::{output_file, print};
use crate::domain::convert;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{self, LARGEST_FILE, write};
use crate::domain::words::excerpt;
use crate::store::expand::Expanded;
use crate::store::workspace::Workspace;
use crate::sys::files;

/// The most of a note that goes into the comment at the top of an imported routine.
const NOTE_CHARS: usize = 300;

pub fn import(args: &ImportArgs) -> Outcome<()> {
    output_file::refuse_existing(&args.output, args.force)?;
    let refused = |cause: &dyn Display| {
        Failure::usage(format!("can't import {}: {cause}", args.file.display()))
    };

    let source = files::read_text(&args.file, LARGEST_FILE).map_err(|error| refused(&error))?;
    let imported =
        convert::import(&source, args.test.as_deref()).map_err(|error| refused(&error))?;

    let mut text = String::new();
    for note in &imported.notes {
        text += &format!("# {}\n", excerpt(note, NOTE_CHARS));
    }
    text += &write::routine(&imported.result);

    // Only a file that `run` would accept is written.
    routine::parse(&text).map_err(|problems| refused(&problems[0].message))?;
    output_file::write(&args.output, &text)?;

    for note in &imported.notes {
        warning(note);
    }
    print::saved_routine(imported.result.steps.len(), &args.output);
    Ok(())
}

pub fn export(workspace: &Workspace, args: &ExportArgs) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let routine = Expanded::of(workspace, &file)?.routine;

    let exported = if wants_recorder_format(args) {
        convert::to_devtools(&file.name(), &routine)
    } else {
        convert::to_playwright(&file.name(), &routine)
    };
    for note in &exported.notes {
        warning(note);
    }

    match &args.output {
        Some(path) => {
            output_file::refuse_existing(path, args.force)?;
            output_file::write(path, &exported.result)?;
        }
        None => result(exported.result.trim_end()),
    }
    Ok(())
}

fn wants_recorder_format(args: &ExportArgs) -> bool {
    if let Some(format) = &args.format {
        return format == "recorder";
    }
    let extension = args.output.as_deref().and_then(Path::extension);
    extension.is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
