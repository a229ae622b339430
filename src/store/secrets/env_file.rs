//! Reads a `.env` file. Nothing in a value is expanded, so a `$` in a password is just that.

use std::io::ErrorKind;
use std::path::Path;

use crate::domain::report::{Failure, Outcome};
use crate::sys::files;

const LARGEST_FILE: usize = 1 << 20;

/// A variable's value, unless the file or the variable is missing, or the value is empty.
pub fn read_variable(path: &Path, variable: &str) -> Outcome<Option<String>> {
    match files::read_text(path, LARGEST_FILE) {
        Ok(text) => Ok(value_in(&text, variable).map(str::to_owned)),
        // A folder named `.env` is usually a Python virtual environment.
        Err(error) if error.kind() == ErrorKind::NotFound || path.is_dir() => Ok(None),
        Err(error) => {
            let message = format!("can't read {}: {error}", path.display());
            Err(Failure::usage(message))
        }
    }
}

/// The value of the variable's last assignment.
fn value_in<'a>(text: &'a str, variable: &str) -> Option<&'a str> {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let (_, written) = lines
        .filter_map(|line| line.trim().trim_start_matches("export ").split_once('='))
        .rfind(|(name, _)| name.trim().eq_ignore_ascii_case(variable))?;

    match written.trim() {
        "" => None,
        written => Some(without_quotes_or_comment(written)),
    }
}

fn without_quotes_or_comment(written: &str) -> &str {
    for quote in ['"', '\''] {
        if let Some(rest) = written.strip_prefix(quote)
            && let Some((quoted, _)) = rest.rsplit_once(quote)
        {
            return quoted;
        }
    }

    match written.split_once(" #") {
        Some((value, _comment)) => value.trim_end(),
        None => written,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variable: &str) -> Option<String> {
        let text = "\u{feff}A=pa$$word#1 # mine\r\n\
                    # B=no\r\n\
                    export b = \"two words # too\"\r\n\
                    C='it'\r\n\
                    D=\r\n";
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_variable(file.path(), variable).unwrap()
    }

    #[test]
    fn a_bare_value_is_literal_up_to_its_comment() {
        assert_eq!(read("A").as_deref(), Some("pa$$word#1"));
    }

    #[test]
    fn a_quoted_value_is_all_that_stands_between_its_quotes() {
        assert_eq!(read("B").as_deref(), Some("two words # too"));
        assert_eq!(read("C").as_deref(), Some("it"));
    }

    #[test]
    fn an_empty_value_is_unset() {
        assert_eq!(read("D"), None);
    }
}
