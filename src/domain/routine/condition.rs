//! A test on a piece of text, as `is`, `count` and `where` write it: `Open`, `!= Paid`, `> 100`,
//! `contains Acme`.

use std::cmp::Ordering;
use std::fmt;

use chrono::NaiveDate;

use super::{Template, TemplateError, ValueError, Values, number};
use crate::domain::words::{self, fold};

/// More digits than this are an identifier, which a float may not hold exactly.
const MOST_AMOUNT_DIGITS: usize = 14;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    AtLeast,
    AtMost,
    NotEqual,
    Greater,
    Less,
    Equal,
    Contains,
}

impl Operator {
    /// Longer ones first, so that `>=` is not read as `>`.
    const ALL: [Self; 7] = [
        Self::AtLeast,
        Self::AtMost,
        Self::NotEqual,
        Self::Greater,
        Self::Less,
        Self::Equal,
        Self::Contains,
    ];

    /// What a condition with this operator starts with.
    fn prefix(self) -> &'static str {
        match self {
            Self::AtLeast => ">=",
            Self::AtMost => "<=",
            Self::NotEqual => "!=",
            Self::Greater => ">",
            Self::Less => "<",
            Self::Equal => "=",
            Self::Contains => "contains ",
        }
    }

    /// The operator that `text` starts with, and the rest.
    fn split_off(text: &str) -> Option<(Self, &str)> {
        Self::ALL.into_iter().find_map(|operator| {
            let rest = text.strip_prefix(operator.prefix())?;
            Some((operator, rest))
        })
    }
}

/// An operator and what to compare with.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    operator: Operator,
    /// What the page's text is compared with.
    pub value: Template,
}

impl Condition {
    /// Reads a condition. With no operator, it asks for equality.
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        let (operator, rest) = Operator::split_off(source).unwrap_or((Operator::Equal, source));
        Ok(Self {
            operator,
            value: Template::parse(rest.trim())?,
        })
    }

    /// The text must be this and no more.
    pub fn equal_to(value: Template) -> Self {
        Self {
            operator: Operator::Equal,
            value,
        }
    }

    /// Its value, if that is written out and can't be put in the order that it asks for.
    pub fn unordered_literal(&self) -> Option<&str> {
        let is_order = !matches!(
            self.operator,
            Operator::Equal | Operator::NotEqual | Operator::Contains
        );
        let text = self.value.as_text().filter(|_| is_order)?;
        let literal = Operand { text, locale: None };
        (!literal.is_iso_date() && literal.number().is_err()).then_some(text)
    }

    /// Whether `text`, from a page in `locale`, meets it.
    pub fn holds(
        &self,
        text: &str,
        values: &Values,
        locale: Option<&str>,
    ) -> Result<bool, ValueError> {
        // A routine writes its own numbers as 1180.50, whatever the page's locale. A variable may
        // have been read from the page.
        let value = self.value.compute(values)?;
        let wanted = Operand {
            text: &value.text,
            locale: value.locale(values),
        };
        let found = Operand { text, locale };

        Ok(match self.operator {
            Operator::Equal => are_equal(found, wanted),
            Operator::NotEqual => !are_equal(found, wanted),
            Operator::Greater => compare(found, wanted)?.is_gt(),
            Operator::AtLeast => compare(found, wanted)?.is_ge(),
            Operator::Less => compare(found, wanted)?.is_lt(),
            Operator::AtMost => compare(found, wanted)?.is_le(),
            Operator::Contains => words::contains_phrase(found.text, wanted.text),
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value.to_string();
        let reads_back_alone = !value.is_empty() && Operator::split_off(&value).is_none();

        if self.operator == Operator::Equal && reads_back_alone {
            out.write_str(&value)
        } else {
            write!(out, "{} {value}", self.operator.prefix().trim_end())
        }
    }
}

/// One side of a comparison, with the locale in which its numbers are written.
#[derive(Clone, Copy)]
struct Operand<'a> {
    text: &'a str,
    locale: Option<&'a str>,
}

impl Operand<'_> {
    fn number(self) -> Result<f64, ValueError> {
        number::parse(self.text, self.locale)
            .ok_or_else(|| ValueError::NotANumber(self.text.to_owned()))
    }

    fn is_iso_date(self) -> bool {
        NaiveDate::parse_from_str(self.text.trim(), "%Y-%m-%d").is_ok()
    }

    /// Whether its digits look like an amount, and not like an identifier such as `007`.
    fn has_digits_of_amount(self) -> bool {
        words::numbers(self.text).first().is_some_and(|digits| {
            let has_leading_zero = digits.len() > 1 && digits.starts_with('0');
            !has_leading_zero && digits.len() <= MOST_AMOUNT_DIGITS
        })
    }
}

/// The order of two ISO dates or two numbers.
fn compare(found: Operand<'_>, wanted: Operand<'_>) -> Result<Ordering, ValueError> {
    if found.is_iso_date() && wanted.is_iso_date() {
        return Ok(found.text.trim().cmp(wanted.text.trim()));
    }

    let order = found.number()?.partial_cmp(&wanted.number()?);
    Ok(order.unwrap_or(Ordering::Equal))
}

/// Whether two texts are the same words, or the same amount.
fn are_equal(found: Operand<'_>, wanted: Operand<'_>) -> bool {
    if fold(found.text) == fold(wanted.text) {
        return true;
    }

    // Only an amount may be spelled in another way: `$7.00` equals 7, and `INV-7` does not.
    let are_amounts = wanted.text.parse::<f64>().is_ok()
        && !found.text.contains(char::is_alphabetic)
        && found.has_digits_of_amount()
        && wanted.has_digits_of_amount();
    are_amounts && compare(found, wanted) == Ok(Ordering::Equal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(condition: &str, text: &str) -> Result<bool, ValueError> {
        let condition = Condition::parse(condition).unwrap();
        condition.holds(text, &Values::default(), None)
    }

    #[test]
    fn words_are_compared_in_any_letter_case() {
        assert_eq!(holds("open", "Open"), Ok(true));
        assert_eq!(holds("contains acme", "Acme Ltd"), Ok(true));
    }

    #[test]
    fn amounts_are_compared_as_numbers() {
        assert_eq!(holds("1180", "$1,180.00"), Ok(true));
        assert_eq!(holds(">= 5", "5 left"), Ok(true));
    }

    #[test]
    fn iso_dates_are_put_in_order() {
        assert_eq!(holds("< 2031-06-01", "2031-05-30"), Ok(true));
    }

    #[test]
    fn digits_with_a_leading_zero_are_no_amount() {
        assert_eq!(holds("!= 7", "007"), Ok(true));
    }

    #[test]
    fn text_with_no_number_has_no_order() {
        assert!(holds("> 5", "n/a").is_err());
    }
}
