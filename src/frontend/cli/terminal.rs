//! Lines and colours. Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr, stdout};

use chrono::{DateTime, Utc};
use console::Style;

use crate::sys::{clock, env};

pub const RED: Style = Style::new().red();
pub const GREEN: Style = Style::new().green();
pub const YELLOW: Style = Style::new().yellow();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dim();

/// A time in the machine's zone, which it names.
pub fn local_time(time: DateTime<Utc>) -> String {
    let local = time.with_timezone(&clock::zone());
    local.format("%Y-%m-%d %H:%M:%S %Z").to_string()
}

/// Text without control characters, so that a page can't send escape sequences to the terminal.
pub fn printable(text: impl Display) -> String {
    text.to_string()
        .replace(|letter: char| letter.is_control() && letter != '\n', " ")
}

/// Printable text, in a style if colours are on.
pub fn paint(style: Style, text: impl Display) -> String {
    // The text may go to either stream, so both must be terminals.
    let uses_colour =
        stderr().is_terminal() && stdout().is_terminal() && env::variable("NO_COLOR").is_none();

    style
        .force_styling(uses_colour)
        .apply_to(printable(text))
        .to_string()
}

/// Writes a line to standard error. A closed pipe is no reason to stop a run.
pub fn say(line: impl Display) {
    let _ = writeln!(stderr(), "{line}");
}

/// Writes a line to standard output.
pub fn result(line: impl Display) {
    let _ = writeln!(stdout(), "{line}");
}

pub fn warning(text: impl Display) {
    say(format!("{} {}", paint(YELLOW, "warning:"), printable(text)));
}

/// Writes a line of a long-running command's log, with the time.
pub fn log(line: String) {
    let time = paint(DIM, local_time(clock::now()));
    say(format!("{time} {}", printable(line)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_the_control_characters_only_a_line_break_is_printed() {
        assert_eq!(printable("a\x1b[2J\tb\nc"), "a [2J b\nc");
    }
}
