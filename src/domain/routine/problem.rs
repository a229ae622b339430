//! What is wrong with a routine file, and where.

/// A line of more bytes than this is not quoted, as it would wrap and misplace the caret.
const LONGEST_QUOTED_LINE: usize = 160;

/// One mistake in a routine.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Problem {
    /// Its line, from 1.
    pub line: usize,
    /// Its column, from 1.
    pub column: usize,
    /// The cause, and the fix where one is known.
    pub message: String,
}

impl Problem {
    /// The problem as a compiler would show it: place, message, the line, and a caret.
    pub fn show(&self, file: &str, source: &str) -> String {
        let line = source
            .trim_start_matches('\u{feff}')
            .lines()
            .nth(self.line.saturating_sub(1))
            .unwrap_or_default();

        // Advice to use a secret means that the line has a password in plain text.
        let shows_password = self.message.contains("${secrets.");
        if line.trim().is_empty() || line.len() > LONGEST_QUOTED_LINE || shows_password {
            return format!("{file}:{self}");
        }

        let printable = line.replace(char::is_control, " ");
        let margin = " ".repeat(self.column.saturating_sub(1));
        format!("{file}:{self}\n    {printable}\n    {margin}^")
    }
}
