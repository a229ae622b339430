//! What `when` and `if` ask of a value: `${parent}`, `${amount} > 1000` or `${balance} changed`.

use std::fmt;

use super::compute::{Computed, ValueError, compute};
use super::quoted::split_quoted;
use super::values::PREVIOUS_PREFIX;
use super::{Condition, Filter, Part, Template, TemplateError, Values};
use crate::domain::words;

const CHANGED: &str = "changed";

/// What people write from habit, and that would otherwise be compared as a part of the value.
const FOREIGN_OPERATORS: [&str; 6] = ["==", "=>", "=<", "<>", "is ", "not "];
const CONNECTIVES: [&str; 4] = [" and ${", " or ${", "&&", "||"];

#[derive(Clone, Debug, PartialEq)]
enum Demand {
    NotBlank,
    /// It differs from what it was in the last run that passed.
    Changed,
    /// With the condition as it was written.
    Meets(Condition, String),
}

/// A variable, with any filters, and what is asked of it.
#[derive(Clone, Debug, PartialEq)]
pub struct Criterion {
    /// One placeholder.
    pub subject: Template,
    demand: Demand,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CriterionError {
    #[error(
        "this starts with a variable, as in `${{amount}} > 100`. To ask whether something is on \
         the page, give `if` its target"
    )]
    NoVariable,
    #[error("a secret can't be tested, because the answer would tell of it")]
    Secret,
    #[error(
        "after the variable comes `changed`, a value, or one of =, !=, <, <=, >, >= and `contains`"
    )]
    Operator,
    #[error(
        "there is no `and` or `or`; put one `if` inside another, or write two. Text that has such a word goes in quotes"
    )]
    Connective,
    #[error("only a number or a date such as 2031-05-28 can be put in order, and `{0}` is neither")]
    Unordered(String),
    #[error(transparent)]
    Template(#[from] TemplateError),
}

impl Criterion {
    pub fn parse(source: &str) -> Result<Self, CriterionError> {
        let inside = source.trim().strip_prefix("${");
        let (part, rest) = Part::split_off(inside.ok_or(CriterionError::NoVariable)?)?;
        let criterion = Self {
            subject: Template::of(part),
            demand: parse_demand(rest)?,
        };

        if criterion.templates().any(Template::has_secret) {
            return Err(CriterionError::Secret);
        }
        Ok(criterion)
    }

    /// The variable must not be blank.
    pub fn given(name: &str) -> Self {
        Self {
            subject: Template::of(Part::Variable(name.to_owned())),
            demand: Demand::NotBlank,
        }
    }

    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        let compared = match &self.demand {
            Demand::Meets(condition, _) => Some(&condition.value),
            Demand::NotBlank | Demand::Changed => None,
        };
        std::iter::once(&self.subject).chain(compared)
    }

    /// The variable that it compares with the last run's.
    pub fn watched(&self) -> Option<&str> {
        let name = self.subject.variables().next();
        name.filter(|_| self.demand == Demand::Changed)
    }

    /// Whether it asks for a change, and there is no earlier value to compare with.
    pub fn lacks_earlier_value(&self, values: &Values) -> bool {
        self.watched()
            .is_some_and(|name| !values.previous.contains_key(name))
    }

    pub fn holds(&self, values: &Values) -> Result<bool, ValueError> {
        let Some((name, filters)) = self.subject.parts().first().and_then(Part::computation) else {
            return Ok(false);
        };
        let value = blank_unless_matched(name, filters, values)?;

        match &self.demand {
            Demand::NotBlank => Ok(!is_blank(&value.text)),
            Demand::Meets(condition, _) => {
                condition.holds(&value.text, values, value.locale(values))
            }
            Demand::Changed if self.lacks_earlier_value(values) => Ok(false),
            Demand::Changed if filters.is_empty() => {
                let earlier = format!("{PREVIOUS_PREFIX}{name}");
                Ok(values.text(&earlier) != value.text
                    || values.records(&earlier) != values.records(name))
            }
            Demand::Changed => {
                // An earlier value that the filters can't take is not the present one.
                let earlier = format!("{PREVIOUS_PREFIX}{name}");
                let earlier = blank_unless_matched(&earlier, filters, values).ok();
                Ok(earlier.is_none_or(|earlier| earlier.text != value.text))
            }
        }
    }
}

/// A table with no rows is blank too.
fn is_blank(text: &str) -> bool {
    matches!(text.trim(), "" | "[]")
}

fn blank_unless_matched(
    name: &str,
    filters: &[Filter],
    values: &Values,
) -> Result<Computed, ValueError> {
    match compute(name, filters, values) {
        Err(ValueError::NoMatch(_)) => Ok(Computed {
            text: String::new(),
            is_plain: true,
        }),
        result => result,
    }
}

fn parse_demand(text: &str) -> Result<Demand, CriterionError> {
    if CONNECTIVES.iter().any(|word| text.contains(word)) {
        return Err(CriterionError::Connective);
    }
    let text = text.trim();
    if text.is_empty() {
        return Ok(Demand::NotBlank);
    }
    if text.eq_ignore_ascii_case(CHANGED) {
        return Ok(Demand::Changed);
    }

    let last_word = text.rsplit(' ').next().unwrap_or(text);
    let means_changed = text.starts_with(char::is_lowercase)
        && !text.starts_with("contains ")
        && words::closest(last_word, [CHANGED]).is_some();
    if means_changed || FOREIGN_OPERATORS.iter().any(|word| text.starts_with(word)) {
        return Err(CriterionError::Operator);
    }

    let mut condition = Condition::parse(text)?;
    let value = condition.value.to_string();
    // Targets and filters put their text in quotes, so people do here too.
    match split_quoted(&value, |_| true) {
        Some((inside, "")) => condition.value = Template::parse(&inside)?,
        _ if value.contains(" or ") => return Err(CriterionError::Connective),
        _ => {}
    }
    match condition.unordered_literal() {
        Some(literal) => Err(CriterionError::Unordered(literal.to_owned())),
        None => Ok(Demand::Meets(condition, text.to_owned())),
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.demand {
            Demand::NotBlank => write!(out, "{}", self.subject),
            Demand::Changed => write!(out, "{} {CHANGED}", self.subject),
            Demand::Meets(_, written) => write!(out, "{} {written}", self.subject),
        }
    }
}
