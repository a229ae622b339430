//! Works out a value through its filters. Arithmetic is decimal, and nothing is guessed: text that
//! is no number or no date is an error.

use regex_lite::Regex;
use rust_decimal::{Decimal, RoundingStrategy};

use super::filter::{Argument, Filter, Kind, MOST_PLACES};
use super::row::cell;
use super::values::Values;
use super::{dates, number};
use crate::domain::words::excerpt;

/// How much of a value a message quotes.
const LONGEST_QUOTED: usize = 60;

/// Why a filter gives no value.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("{:?} is not one number", excerpt(.0, LONGEST_QUOTED))]
    NotANumber(String),
    #[error("a blank is no number; `default(0)` counts it as zero")]
    Blank,
    #[error(
        "{:?} is not a date in the format {format}",
        excerpt(text, LONGEST_QUOTED)
    )]
    NotADate { text: String, format: String },
    #[error("{:?} does not match the pattern", excerpt(.0, LONGEST_QUOTED))]
    NoMatch(String),
    #[error("{:?} is not a regular expression", excerpt(.0, LONGEST_QUOTED))]
    Pattern(String),
    #[error("it divides by zero")]
    DivisionByZero,
    #[error("the result has over {MOST_PLACES} digits")]
    TooLarge,
    #[error("`{0}` is not a table or a list")]
    NotRecords(String),
    #[error("the records have no column `{wanted}`; they have {known}")]
    NoColumn { wanted: String, known: String },
}

/// A value on its way through the filters.
#[derive(Clone)]
pub struct Computed {
    pub text: String,
    /// Whether a number in it is written as 1180.50, whatever the page's locale.
    pub is_plain: bool,
}

impl Computed {
    fn of_variable(name: &str, values: &Values) -> Self {
        Self {
            text: values.text(name).to_owned(),
            is_plain: values.is_plain(name),
        }
    }

    fn of_argument(argument: &Argument, values: &Values) -> Self {
        match argument {
            Argument::Variable(name) => Self::of_variable(name, values),
            Argument::Literal(text) => Self::plain(text),
        }
    }

    fn plain(value: impl ToString) -> Self {
        Self {
            text: value.to_string(),
            is_plain: true,
        }
    }

    fn of_number(mut number: Decimal) -> Self {
        if number.is_zero() {
            number.set_sign_positive(true);
        }
        Self::plain(number)
    }

    fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// The locale in which its numbers are written.
    pub fn locale<'a>(&self, values: &'a Values) -> Option<&'a str> {
        values.locale.as_deref().filter(|_| !self.is_plain)
    }

    fn number(&self, values: &Values) -> Result<Decimal, ValueError> {
        if self.is_blank() {
            return Err(ValueError::Blank);
        }
        number::exact(&self.text, self.locale(values))
            .ok_or_else(|| ValueError::NotANumber(self.text.clone()))
    }
}

/// The variable `name` after `filters`.
pub fn compute(name: &str, filters: &[Filter], values: &Values) -> Result<Computed, ValueError> {
    let mut value = Computed::of_variable(name, values);

    for (index, filter) in filters.iter().enumerate() {
        let arguments = filter.arguments.iter();
        let arguments: Vec<_> = arguments
            .map(|argument| Computed::of_argument(argument, values))
            .collect();
        let has_default = filters[index..]
            .iter()
            .any(|later| later.kind == Kind::Default);

        value = match apply(filter.kind, name, value, &arguments, values) {
            Err(ValueError::NoMatch(_) | ValueError::Blank) if has_default => Computed::plain(""),
            result => result?,
        };
    }
    Ok(value)
}

fn apply(
    kind: Kind,
    name: &str,
    value: Computed,
    arguments: &[Computed],
    values: &Values,
) -> Result<Computed, ValueError> {
    let reworded = |text: String| Ok(Computed { text, ..value });

    match (kind, arguments) {
        (Kind::Trim, _) => reworded(value.text.trim().to_owned()),
        (Kind::Upper, _) => reworded(value.text.to_uppercase()),
        (Kind::Lower, _) => reworded(value.text.to_lowercase()),
        // Whoever turns a decimal comma into a point has left the page's locale.
        (Kind::Replace, [old, new]) if old.text == "," && new.text == "." => {
            Ok(Computed::plain(value.text.replace(',', ".")))
        }
        (Kind::Replace, [old, new]) if !old.text.is_empty() => {
            reworded(value.text.replace(&old.text, &new.text))
        }
        (Kind::Match, [pattern]) => reworded(matching_part(&value.text, &pattern.text)?),
        (Kind::Default, [other]) if value.is_blank() => Ok(other.clone()),
        (Kind::Date, [from, to]) if !value.is_blank() => {
            reworded(reformat_date(&value.text, &from.text, &to.text)?)
        }
        (Kind::Replace | Kind::Match | Kind::Default | Kind::Date, _) => Ok(value),

        (Kind::Count, _) => Ok(Computed::plain(records(name, values)?.len())),
        (Kind::Sum, _) => sum(name, arguments.first(), values).map(Computed::of_number),
        (_, arguments) => {
            let other = arguments.first().map(|other| other.number(values));
            let other = other.transpose()?.unwrap_or_default();
            calculate(kind, value.number(values)?, other).map(Computed::of_number)
        }
    }
}

/// The pattern's first group that took part, or else its whole match.
pub fn matching_part(text: &str, pattern: &str) -> Result<String, ValueError> {
    let pattern = Regex::new(pattern).map_err(|_| ValueError::Pattern(pattern.to_owned()))?;
    let found = pattern.captures(text);
    let part = found.and_then(|found| found.iter().skip(1).flatten().next().or(found.get(0)));
    part.map(|part| part.as_str().to_owned())
        .ok_or_else(|| ValueError::NoMatch(text.to_owned()))
}

fn reformat_date(text: &str, from: &str, to: &str) -> Result<String, ValueError> {
    let day = dates::parse_with(text, &dates::chrono_pattern(from));
    let day = day.ok_or_else(|| ValueError::NotADate {
        text: text.to_owned(),
        format: from.to_owned(),
    })?;
    Ok(day.format(&dates::chrono_pattern(to)).to_string())
}

fn calculate(kind: Kind, number: Decimal, other: Decimal) -> Result<Decimal, ValueError> {
    // `100.00` times `1.19` is `119.00`, and not `119.0000`.
    let with_own_places = |result: Decimal| {
        let mut result = result.normalize();
        result.rescale(result.scale().max(number.scale()));
        result
    };

    let result = match kind {
        Kind::Plus => number.checked_add(other),
        Kind::Minus => number.checked_sub(other),
        Kind::Times => number.checked_mul(other).map(with_own_places),
        Kind::DividedBy if other.is_zero() => return Err(ValueError::DivisionByZero),
        Kind::DividedBy => number.checked_div(other).map(with_own_places),
        Kind::Round => rounded(number, other),
        _ => Some(number),
    };
    result.ok_or(ValueError::TooLarge)
}

/// A half goes away from zero, as on an invoice.
fn rounded(number: Decimal, places: Decimal) -> Option<Decimal> {
    let places = u32::try_from(places).ok()?;
    let mut result = number.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero);
    result.rescale(places);
    (result.scale() == places).then_some(result)
}

fn records<'a>(name: &str, values: &'a Values) -> Result<&'a [super::DataRow], ValueError> {
    match values.records(name) {
        Some(records) => Ok(records),
        // Its step was skipped.
        None if values.text(name).is_empty() => Ok(&[]),
        None => Err(ValueError::NotRecords(name.to_owned())),
    }
}

/// Blank cells add nothing. Records of one column need not name it.
fn sum(name: &str, column: Option<&Computed>, values: &Values) -> Result<Decimal, ValueError> {
    let mut total = Decimal::ZERO;

    for record in records(name, values)? {
        let text = match (column, record.as_slice()) {
            (Some(column), _) => cell(record, &column.text),
            (None, [(_, only)]) => Some(only.as_str()),
            (None, _) => None,
        };
        let text = text.ok_or_else(|| {
            let known: Vec<_> = record.iter().map(|(name, _)| name.as_str()).collect();
            ValueError::NoColumn {
                wanted: column.map_or("value", |column| &column.text).to_owned(),
                known: known.join(", "),
            }
        })?;

        let amount = Computed {
            text: text.to_owned(),
            is_plain: values.is_plain(name),
        };
        if !amount.is_blank() {
            total = calculate(Kind::Plus, total, amount.number(values)?)?;
        }
    }
    Ok(total)
}
