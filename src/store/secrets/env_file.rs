//! Reads a `.env` file. Quotes work as in a shell, but nothing is expanded, so a `$` in a password
//! is just that.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::Path;

use shlex::Shlex;

use crate::domain::report::{Failure, Outcome};
use crate::sys::files;

const LARGEST_FILE: usize = 1 << 20;

/// A variable's value, unless the file or the variable is missing, or the value is empty.
pub fn read_variable(path: &Path, variable: &str) -> Outcome<Option<String>> {
    let unreadable =
        |cause: &dyn Display| Failure::usage(format!("can't read {}: {cause}", path.display()));
    match files::read_text(path, LARGEST_FILE) {
        Ok(text) => value_in(&text, variable).map_err(|error| unreadable(&error)),
        // A folder named `.env` is usually a Python virtual environment.
        Err(error) if error.kind() == ErrorKind::NotFound || path.is_dir() => Ok(None),
        Err(error) => Err(unreadable(&error)),
    }
}

#[derive(Debug, thiserror::Error)]
enum SyntaxError {
    #[error("the quote in the value of {0} is never closed")]
    OpenQuote(String),
    #[error("the value of {0} has words after its closing quote; put all of it in quotes")]
    SeveralWords(String),
}

/// The value of the variable's last assignment. A fault in another's value is no matter.
fn value_in(text: &str, variable: &str) -> Result<Option<String>, SyntaxError> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut found = Ok(String::new());
    let mut rest = text.as_str();

    while !rest.is_empty() {
        let (line, next_lines) = rest.split_once('\n').unwrap_or((rest, ""));
        let assignment = line
            .split_once('=')
            .filter(|_| !line.trim_start().starts_with('#'));
        let Some((name, _)) = assignment else {
            rest = next_lines;
            continue;
        };

        let written = &rest[name.len() + 1..];
        let name = name.trim().trim_start_matches("export").trim();
        let value = split_value(name, written);
        rest = value.as_ref().map_or(next_lines, |(_, after)| after);
        if name.eq_ignore_ascii_case(variable) {
            found = value.map(|(value, _)| value);
        }
    }
    found.map(|value| (!value.is_empty()).then_some(value))
}

/// The value that `text` starts with, and the lines after it.
fn split_value<'a>(name: &str, text: &'a str) -> Result<(String, &'a str), SyntaxError> {
    let start = text.trim_start_matches([' ', '\t']);
    if !start.starts_with(['"', '\'']) {
        // Other programs read a bare value to the end of its line, spaces and backslashes too.
        let (line, after) = text.split_once('\n').unwrap_or((text, ""));
        let value = line.split(" #").next().unwrap_or(line);
        return Ok((
            value.split("\t#").next().unwrap_or(value).trim().to_owned(),
            after,
        ));
    }

    let mut words = Shlex::new(start);
    let value = words
        .next()
        .ok_or_else(|| SyntaxError::OpenQuote(name.to_owned()))?;
    // It has counted the line break that ended the word, if one did.
    let is_whole =
        |lines: &&str| shlex::split(lines).is_some_and(|words| words == [value.as_str()]);
    let ends = start
        .match_indices('\n')
        .map(|(at, _)| at)
        .chain([start.len()]);
    let mut whole_lines = ends
        .skip(words.line_no.saturating_sub(2))
        .take(2)
        .map(|end| &start[..end]);

    match whole_lines.find(is_whole) {
        Some(lines) => Ok((value, &start[lines.len()..])),
        None => Err(SyntaxError::SeveralWords(name.to_owned())),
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
    fn quotes_work_as_in_a_shell() {
        for (written, wanted) in [
            (r#""ab\"cd""#, r#"ab"cd"#),
            (r#""a\\b \$c $d \n""#, r"a\b $c $d \n"),
            (r"'a\b'", r"a\b"),
            (r"'it'\''s'", "it's"),
            (r#""one" # say "two""#, "one"),
            ("\"first\r\nA=second\"", "first\nA=second"),
        ] {
            let value = value_in(&format!("A={written}\nB=1\n"), "A").unwrap();
            assert_eq!(value.as_deref(), Some(wanted), "{written}");
        }
    }

    #[test]
    fn a_fault_is_named_without_the_value_and_spoils_no_other() {
        for text in ["A=\"hunter2\nB=1", "A='hunter2' too\nB=1"] {
            let message = value_in(text, "A").unwrap_err().to_string();

            assert!(
                message.contains("value of A") && !message.contains("hunter2"),
                "{message}"
            );
            assert_eq!(value_in(text, "B").unwrap().as_deref(), Some("1"));
        }
    }

    #[test]
    fn an_empty_value_is_unset() {
        assert_eq!(read("D"), None);
    }
}
