//! The commands that only write files or text: `init`, `import`, `export`, `completions` and `man`.

use std::path::Path;

use clap::CommandFactory;

use super::args::{Cli, ExportArgs, ImportArgs};
use super::print::{GREEN, paint, result, say, warning};
use crate::domain::convert::{self, Converted};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{self, LARGEST_FILE, write};
use crate::domain::words::{count, excerpt};
use crate::store::expand::Expanded;
use crate::store::workspace::Workspace;

const FIRST_ROUTINE: &str = r#"# yaml-language-server: $schema=../routine.schema.json
# Start the practice site with `retread demo --serve`, then: retread run hello
retread: 1
goal: See that the practice site is up
steps:
  - open: http://127.0.0.1:8123/
  - expect: heading "Welcome"
"#;

fn write_file(path: &Path, text: &str) -> Outcome<()> {
    crate::sys::files::write(path, text)
        .map_err(|error| crate::sys::files::write_failure(path, &error))
}

pub fn refuse_existing(path: &Path, force: bool) -> Outcome<()> {
    if path.exists() && !force {
        Err(Failure::usage(format!("{} already exists", path.display()))
            .hint("Choose another name, or pass --force to replace it."))
    } else {
        Ok(())
    }
}

pub fn init(folder: &Path) -> Outcome<()> {
    let schema = format!("{:#}\n", routine::keys::schema());
    for (name, text) in [
        ("routines/hello.yaml", FIRST_ROUTINE),
        ("routine.schema.json", &schema),
        (".gitignore", "/cache\n/runs\n.env\n"),
    ] {
        let path = folder.join(name);
        let old = std::fs::read_to_string(&path).unwrap_or_default();
        let lacking: Vec<_> = text
            .lines()
            .filter(|line| {
                !old.lines()
                    .any(|own| own.trim_matches([' ', '/']) == line.trim_matches('/'))
            })
            .collect();
        if name == ".gitignore" && !old.is_empty() && !lacking.is_empty() {
            write_file(
                &path,
                &format!("{}\n{}\n", old.trim_end(), lacking.join("\n")),
            )?;
            say(format!(
                "Added {} to {}",
                lacking.join(", "),
                path.display()
            ));
        } else if path.exists() {
            say(format!("Kept {}", path.display()));
        } else {
            write_file(&path, text)?;
            say(format!("Wrote {}", path.display()));
        }
    }
    say("Record a routine with: retread record URL --output routines/NAME.yaml");
    Ok(())
}

pub fn import(args: &ImportArgs) -> Outcome<()> {
    refuse_existing(&args.output, args.force)?;
    let refused = |cause: &dyn std::fmt::Display| {
        Failure::usage(format!("can't import {}: {cause}", args.file.display()))
    };
    let source =
        crate::sys::files::read_text(&args.file, LARGEST_FILE).map_err(|error| refused(&error))?;
    let Converted {
        result: routine,
        notes,
    } = convert::import(&source, args.test.as_deref()).map_err(|error| refused(&error))?;
    let text = notes
        .iter()
        .map(|note| format!("# {}\n", excerpt(note, 300)))
        .collect::<String>()
        + &write::routine(&routine);
    routine::parse(&text).map_err(|problems| refused(&problems[0].message))?;
    write_file(&args.output, &text)?;
    notes.iter().for_each(warning);
    say(format!(
        "{} {} to {}",
        paint(GREEN, "Saved"),
        count(routine.steps.len(), "step"),
        args.output.display()
    ));
    Ok(())
}

pub fn export(workspace: &Workspace, args: &ExportArgs) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let is_json = args.output.as_ref().is_some_and(|path| {
        path.extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
    });
    let convert = if args
        .format
        .as_ref()
        .map_or(is_json, |format| format == "recorder")
    {
        convert::recorder
    } else {
        convert::playwright
    };
    let Converted {
        result: text,
        notes,
    } = convert(&file.name(), &Expanded::of(workspace, &file)?.routine);
    notes.iter().for_each(warning);
    match &args.output {
        Some(path) => refuse_existing(path, args.force).and_then(|()| write_file(path, &text))?,
        None => result(text.trim_end()),
    }
    Ok(())
}

pub fn completions(shell: clap_complete::Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "retread", &mut script);
    result(String::from_utf8_lossy(&script));
}

/// One page, with a section for each command.
pub fn man() {
    let (mut command, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    command.build();
    // Writing to memory can't fail.
    let _ = clap_mangen::Man::new(command.clone()).render(&mut page);
    let mut page = String::from_utf8_lossy(&page).into_owned();
    for own in command.get_subcommands().filter(|own| !own.is_hide_set()) {
        let (manual, mut section) = (clap_mangen::Man::new(own.clone()), Vec::new());
        let _ = manual
            .render_synopsis_section(&mut section)
            .and_then(|()| manual.render_options_section(&mut section));
        page += &String::from_utf8_lossy(&section)
            .replace(
                ".SH SYNOPSIS",
                &format!(".SH \"RETREAD {}\"", own.get_name().to_uppercase()),
            )
            .replace(".SH OPTIONS\n", "");
    }
    result(page);
}
