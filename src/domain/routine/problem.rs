//! What is wrong with a routine file, and where.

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
        // A line that gives a password away is not repeated.
        if line.trim().is_empty() || line.len() > 160 || self.message.contains("${secrets.") {
            return format!("{file}:{self}");
        }
        let line: String = line
            .chars()
            .map(|letter| if letter.is_control() { ' ' } else { letter })
            .collect();
        format!(
            "{file}:{self}\n    {line}\n    {}^",
            " ".repeat(self.column.saturating_sub(1))
        )
    }
}
