//! A test on a piece of text, as `is`, `count` and `where` write it: `Open`, `!= Paid`, `> 100`, `contains Acme`.

use std::cmp::Ordering;
use std::fmt;

use super::template::{Template, TemplateError, Values};
use crate::domain::words::{self, excerpt, fold};

/// Longer ones first, so that `>=` is not read as `>`.
const OPERATORS: [&str; 7] = [">=", "<=", "!=", ">", "<", "=", "contains "];
/// Languages that write 1.180,50.
const DECIMAL_COMMA: &str =
    "bg ca cs da de el es et fi fr hr hu id it lt lv nb nl no pl pt ro ru sk sl sr sv tr uk vi";

/// An operator and what to compare with.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    operator: &'static str,
    pub value: Template,
}

/// Text that can't be put in order.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not one number")]
pub struct NotANumber(String);

/// The one number in a text such as `€1,180.50`, `1.180,50 kr` or `(12)`. The locale settles `1.180` and `1,180`.
fn number(text: &str, locale: Option<&str>) -> Option<f64> {
    let (start, end) = (
        text.find(|letter: char| letter.is_ascii_digit())?,
        text.rfind(|letter: char| letter.is_ascii_digit())?,
    );
    let (before, digits, after) = (&text[..start], &text[start..=end], &text[end + 1..]);
    let groups: Vec<&str> = digits
        .split([',', '.', ' ', '\'', '’', '\u{a0}', '\u{202f}'])
        .collect();
    let marks: Vec<char> = digits
        .chars()
        .filter(|letter| !letter.is_ascii_digit())
        .collect();
    let comma = locale.is_some_and(|locale| {
        DECIMAL_COMMA
            .split(' ')
            .any(|language| locale.split('-').next() == Some(language))
    });
    let has_decimals = match marks[..] {
        [only @ (',' | '.')] => {
            groups.get(1)?.len() != 3
                || groups[0] == "0"
                || groups[0].len() > 3
                || comma == (only == ',')
        }
        [.., other, last @ (',' | '.')] => other != last,
        _ => false,
    };
    let (whole, decimals) = groups.split_at(groups.len().checked_sub(usize::from(has_decimals))?);
    if marks.len() + 1 != groups.len()
        || whole.len() > 1
            && (whole.last()?.len() != 3 || whole.iter().any(|group| group.len() > 3))
    {
        return None;
    }
    let bare_point = marks.is_empty()
        && before.ends_with('.')
        && !before.trim_end_matches('.').ends_with(char::is_alphabetic);
    let size: f64 = if bare_point {
        format!("0.{digits}")
    } else {
        format!("{}.{}0", whole.concat(), decimals.concat())
    }
    .parse()
    .ok()?;
    let sign = before.rsplit(char::is_alphabetic).next()?;
    let hyphenated = sign.starts_with('-') && sign.len() < before.len();
    let unit = after.split(|letter: char| !letter.is_alphabetic()).next()?;
    let bracketed = sign.contains('(') && after.starts_with(')')
        || before.starts_with('(') && after.ends_with(')');
    let trailing = after.split(' ').next() == Some("-");
    // "Due – 5" has a dash, and no minus.
    let negative = (sign.contains(['-', '−']) && !hyphenated)
        || sign.trim_end_matches(['$', '€', '£']).ends_with('–')
        || trailing
        || bracketed;
    (!["K", "k", "M", "B", "bn"].contains(&unit)).then_some(if negative { -size } else { size })
}

impl Condition {
    pub fn parse(source: &str) -> Result<Self, TemplateError> {
        let (operator, rest) = OPERATORS
            .into_iter()
            .find_map(|operator| Some((operator, source.strip_prefix(operator)?)))
            .unwrap_or(("=", source));
        Ok(Self {
            operator: operator.trim_end(),
            value: Template::parse(rest.trim())?,
        })
    }

    /// The text must be this and no more.
    pub fn equal_to(value: Template) -> Self {
        Self {
            operator: "=",
            value,
        }
    }

    /// Whether `text` meets it. A routine writes its own numbers as 1180.50, whatever the page's locale.
    pub fn holds(
        &self,
        text: &str,
        values: &Values,
        locale: Option<&str>,
    ) -> Result<bool, NotANumber> {
        let wanted = self.value.render(values);
        let own_locale = locale.filter(|_| self.value.as_text().is_none());
        let is_date =
            |text: &str| chrono::NaiveDate::parse_from_str(text.trim(), "%Y-%m-%d").is_ok();
        let order = || {
            let read = |text: &str, locale| {
                number(text, locale).ok_or_else(|| NotANumber(excerpt(text, 60)))
            };
            if is_date(text) && is_date(&wanted) {
                return Ok(text.trim().cmp(wanted.trim()));
            }
            Ok(read(text, locale)?
                .partial_cmp(&read(&wanted, own_locale)?)
                .unwrap_or(Ordering::Equal))
        };
        // `007` and `INV-7` are names, and only an amount may be spelled in another way.
        let amounts = wanted.parse::<f64>().is_ok()
            && !text.contains(char::is_alphabetic)
            && [text, &wanted].iter().all(|each| {
                words::numbers(each)
                    .first()
                    .is_some_and(|run| run.len() == 1 || (!run.starts_with('0') && run.len() < 15))
            });
        let equal = || fold(text) == fold(&wanted) || (amounts && order() == Ok(Ordering::Equal));
        Ok(match self.operator {
            "=" => equal(),
            "!=" => !equal(),
            ">" => order()?.is_gt(),
            ">=" => order()?.is_ge(),
            "<" => order()?.is_lt(),
            "<=" => order()?.is_le(),
            _ => words::contains_phrase(text, &wanted),
        })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.value.to_string();
        let bare = self.operator == "="
            && !value.is_empty()
            && !OPERATORS.iter().any(|operator| value.starts_with(operator));
        if bare {
            out.write_str(&value)
        } else {
            write!(out, "{} {value}", self.operator)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_pages_write_them() {
        let plain = [
            ("€1,180.50", 1180.5),
            ("1.180,50 kr", 1180.5),
            ("1,180", 1180.0),
            ("1 180", 1180.0),
            ("0.125", 0.125),
            ("12,5%", 12.5),
        ];
        for (text, wanted) in plain.into_iter().chain([
            ("-$5", -5.0),
            ("(12)", -12.0),
            ("Due: −3", -3.0),
            ("INV-7", 7.0),
            ("$.50", 0.5),
        ]) {
            assert_eq!(number(text, None), Some(wanted), "{text}");
        }
        for text in ["$(250.00)", "–250.00", "(250.00) USD", "250,00- EUR"] {
            assert_eq!(number(text, None), Some(-250.0), "{text}");
        }
        assert_eq!(number("1.180", Some("de-DE")), Some(1180.0));
        for text in ["3 of 12", "2031-05-02", "1.2.3", "none", "5 7", "$1.2K"] {
            assert_eq!(number(text, None), None, "{text}");
        }
    }

    #[test]
    fn conditions_compare_amounts_dates_and_names() {
        let holds = |condition, text| {
            Condition::parse(condition)
                .unwrap()
                .holds(text, &Values::default(), None)
        };
        for (condition, text) in [
            ("open", "Open"),
            ("1180", "$1,180.00"),
            (">= 5", "5 left"),
            ("< 2031-06-01", "2031-05-30"),
            ("!= 7", "007"),
            ("contains acme", "Acme Ltd"),
        ] {
            assert_eq!(holds(condition, text), Ok(true), "{condition}");
        }
        assert!(holds("> 5", "n/a").is_err());
    }
}
