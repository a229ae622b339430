//! The grammar of filters: `amount | times(1.19) | round(2)`.

use std::fmt;

use rust_decimal::Decimal;

use super::dates;
use super::quoted::{quote, split_quoted};
use crate::domain::words;

/// A decimal number has no more digits than this.
pub const MOST_PLACES: u32 = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Trim,
    Upper,
    Lower,
    Replace,
    Match,
    Default,
    Number,
    Plus,
    Minus,
    Times,
    DividedBy,
    Round,
    Sum,
    Count,
    Date,
}

/// Each filter with its name, the fewest and the most arguments that it takes, and an example.
const FILTERS: [(Kind, &str, usize, usize, &str); 15] = [
    (Kind::Trim, "trim", 0, 0, "trim"),
    (Kind::Upper, "upper", 0, 0, "upper"),
    (Kind::Lower, "lower", 0, 0, "lower"),
    (Kind::Replace, "replace", 2, 2, r#"replace(",", ".")"#),
    (Kind::Match, "match", 1, 1, r#"match("INV-(\d+)")"#),
    (Kind::Default, "default", 1, 1, r#"default("none")"#),
    (Kind::Number, "number", 0, 0, "number"),
    (Kind::Plus, "plus", 1, 1, "plus(5)"),
    (Kind::Minus, "minus", 1, 1, "minus(5)"),
    (Kind::Times, "times", 1, 1, "times(1.19)"),
    (Kind::DividedBy, "divided_by", 1, 1, "divided_by(12)"),
    (Kind::Round, "round", 0, 1, "round(2)"),
    (Kind::Sum, "sum", 0, 1, "sum(Amount)"),
    (Kind::Count, "count", 0, 0, "count"),
    (
        Kind::Date,
        "date",
        2,
        2,
        r#"date("MM/DD/YYYY", "YYYY-MM-DD")"#,
    ),
];

impl Kind {
    pub fn name(self) -> &'static str {
        FILTERS[self as usize].1
    }

    /// Whether it works on a list's records, and not on text.
    pub fn takes_records(self) -> bool {
        matches!(self, Self::Sum | Self::Count)
    }

    fn is_arithmetic(self) -> bool {
        matches!(
            self,
            Self::Plus | Self::Minus | Self::Times | Self::DividedBy
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// Text in quotes, or a number.
    Literal(String),
    Variable(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub kind: Kind,
    pub arguments: Vec<Argument>,
}

/// Why filters can't be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FilterError {
    #[error("`{0}` is not a filter; {advice}", advice = name_advice(.0))]
    Unknown(String),
    #[error("`{}` is written as in `{}`", .0.name(), FILTERS[*.0 as usize].4)]
    Usage(Kind),
    #[error("`{0}` is neither a number nor a variable's name; put text in quotes")]
    Unquoted(String),
    #[error("`{}` goes first, right after the name of the list", .0.name())]
    NotFirst(Kind),
    #[error("this is not a regular expression: {0}")]
    Pattern(String),
    #[error("`{0}` is not a date format; make one of YYYY, MM and DD, such as \"DD.MM.YYYY\"")]
    DateFormat(String),
    #[error("`${{` is never closed")]
    Unclosed,
}

fn name_advice(word: &str) -> String {
    let names = FILTERS.map(|(_, name, ..)| name);
    match words::closest(word, names) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("the filters are {}", names.join(", ")),
    }
}

fn split_name(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    text.split_at(end.unwrap_or(text.len()))
}

/// Whether what follows a `|` is meant as a filter. A column may be named `Debit | Credit`.
pub fn looks_like_filter(text: &str) -> bool {
    let (word, rest) = split_name(text);
    let is_known = FILTERS.iter().any(|(_, name, ..)| *name == word);
    let is_misspelt = word.starts_with(char::is_lowercase)
        && words::closest(word, FILTERS.map(|(_, name, ..)| name)).is_some();
    is_known || is_misspelt || rest.starts_with('(')
}

/// Reads the filters after a placeholder's first `|`, and gives what follows its `}`.
pub fn parse_all(
    text: &str,
    is_variable: fn(&str) -> bool,
) -> Result<(Vec<Filter>, &str), FilterError> {
    let mut filters = Vec::new();
    let mut rest = text;

    loop {
        let (filter, after) = Filter::parse(rest, is_variable)?;
        let kind = filter.kind;
        if kind.takes_records() && !filters.is_empty() {
            return Err(FilterError::NotFirst(kind));
        }
        filters.push(filter);

        match after.trim_start().split_at_checked(1) {
            Some(("}", after)) => return Ok((filters, after)),
            Some(("|", after)) => rest = after,
            _ if after.contains('}') => return Err(FilterError::Usage(kind)),
            _ => return Err(FilterError::Unclosed),
        }
    }
}

impl Filter {
    fn parse(text: &str, is_variable: fn(&str) -> bool) -> Result<(Self, &str), FilterError> {
        let (word, mut rest) = split_name(text);
        let known = FILTERS
            .iter()
            .find(|(_, name, ..)| name.eq_ignore_ascii_case(word));
        let &(kind, _, fewest, most, _) =
            known.ok_or_else(|| FilterError::Unknown(word.to_owned()))?;

        let mut arguments = Vec::new();
        if let Some(inside) = rest.trim_start().strip_prefix('(') {
            rest = inside.trim_start();
            while !rest.starts_with(')') {
                let (argument, after) = split_argument(kind, rest, is_variable)?;
                arguments.push(argument);
                rest = match after.strip_prefix(',') {
                    Some(next) => next.trim_start(),
                    None if after.starts_with(')') => after,
                    None => return Err(FilterError::Usage(kind)),
                };
            }
            rest = &rest[1..];
        }

        if !(fewest..=most).contains(&arguments.len()) {
            return Err(FilterError::Usage(kind));
        }
        let filter = Self { kind, arguments };
        filter.check_literals()?;
        Ok((filter, rest))
    }

    fn check_literals(&self) -> Result<(), FilterError> {
        for (index, argument) in self.arguments.iter().enumerate() {
            let Argument::Literal(text) = argument else {
                continue;
            };
            let is_usable = match self.kind {
                Kind::Match => regex_lite::Regex::new(text)
                    .map(|_| true)
                    .map_err(|error| FilterError::Pattern(error.to_string()))?,
                Kind::Date if !dates::is_format(text, index == 0) => {
                    return Err(FilterError::DateFormat(text.clone()));
                }
                Kind::Round => text.parse().is_ok_and(|places: u32| places <= MOST_PLACES),
                Kind::DividedBy => literal_number(text).is_some_and(|number| !number.is_zero()),
                Kind::Replace => index > 0 || !text.is_empty(),
                kind => !kind.is_arithmetic() || literal_number(text).is_some(),
            };
            if !is_usable {
                return Err(FilterError::Usage(self.kind));
            }
        }
        Ok(())
    }

    /// The variables among its arguments.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Variable(name) => Some(name.as_str()),
            Argument::Literal(_) => None,
        })
    }
}

/// A number as a routine writes it.
fn literal_number(text: &str) -> Option<Decimal> {
    let is_plain = |letter: char| letter.is_ascii_digit() || matches!(letter, '.' | '-');
    Decimal::from_str_exact(text)
        .ok()
        .filter(|_| text.chars().all(is_plain))
}

fn split_argument(
    kind: Kind,
    text: &str,
    is_variable: fn(&str) -> bool,
) -> Result<(Argument, &str), FilterError> {
    if let Some((quoted, rest)) = split_quoted(text, |_| true) {
        return Ok((Argument::Literal(quoted), rest));
    }

    let end = text.find([',', ')', '}']).ok_or(FilterError::Unclosed)?;
    let word = text[..end].trim().to_owned();
    let argument = if word.is_empty() {
        return Err(FilterError::Usage(kind));
    } else if kind == Kind::Sum || literal_number(&word).is_some() {
        Argument::Literal(word)
    } else if is_variable(&word) {
        Argument::Variable(word)
    } else {
        return Err(FilterError::Unquoted(word));
    };
    Ok((argument, &text[end..]))
}

impl fmt::Display for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.kind.name())?;
        if self.arguments.is_empty() {
            return Ok(());
        }

        let written = |argument: &Argument| match argument {
            Argument::Literal(text) if literal_number(text).is_none() => quote(text),
            Argument::Literal(word) | Argument::Variable(word) => word.clone(),
        };
        let arguments: Vec<_> = self.arguments.iter().map(written).collect();
        write!(out, "({})", arguments.join(", "))
    }
}
