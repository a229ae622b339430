//! `completions` and `man`, which are generated from the definitions of the flags.

use std::io;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::args::Cli;
use super::terminal::result;

pub fn completions(shell: Shell) {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "retread", &mut script);
    result(String::from_utf8_lossy(&script));
}

/// Prints one page, with a section for each command.
pub fn man() {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();

    let mut page = render(|out| Man::new(program.clone()).render(out));
    for command in program.get_subcommands() {
        if !command.is_hide_set() {
            page += &section(command);
        }
    }
    result(page);
}

/// A command's synopsis and options, under one heading with its name.
fn section(command: &Command) -> String {
    let manual = Man::new(command.clone());
    let roff = render(|out| {
        manual.render_synopsis_section(out)?;
        manual.render_options_section(out)
    });

    let heading = format!(".SH \"RETREAD {}\"", command.get_name().to_uppercase());
    roff.replace(".SH SYNOPSIS", &heading)
        .replace(".SH OPTIONS\n", "")
}

fn render(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    // Writing to memory can't fail.
    let _ = write(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}
