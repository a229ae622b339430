//! A routine's inputs.

use chrono::NaiveDate;

use super::dates::{self, DateError};

/// A value that a run is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// The name by which templates use it.
    pub name: String,
    /// Its value when none is given. With no default, it must be given.
    pub default: Option<String>,
    /// Whether that is only an example, which serves a single run and no row of a batch.
    pub is_example: bool,
    /// What it is, for people and agents.
    pub description: Option<String>,
    /// For a date: how to write it. An input with a format is a date.
    pub format: Option<String>,
}

impl Input {
    /// An input for plain text.
    pub fn new(name: &str, default: Option<&str>) -> Self {
        Self {
            name: name.to_owned(),
            default: default.map(str::to_owned),
            ..Self::default()
        }
    }

    /// An input whose value was typed at recording.
    pub fn with_example(name: &str, example: &str) -> Self {
        Self {
            is_example: true,
            ..Self::new(name, Some(example))
        }
    }

    /// The text that a given value stands for. A date may be given in words, or in the input's
    /// own format.
    pub fn resolve(&self, given: &str, today: NaiveDate) -> Result<String, DateError> {
        let Some(format) = &self.format else {
            return Ok(given.to_owned());
        };
        if self.is_example && given.is_empty() {
            return Ok(String::new());
        }
        let own_pattern = dates::chrono_pattern(format);

        // The ISO form comes first, since spreadsheets give dates in it. The input's own format
        // comes before other spellings, since it says which part is the day.
        let written = ["%Y-%m-%d", &own_pattern]
            .into_iter()
            .find_map(|pattern| dates::parse_with(given, pattern));
        let day = match written {
            Some(day) => day,
            None => dates::parse_date(given, today)?,
        };

        Ok(day.format(&own_pattern).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::routine::dates::ISO_FORMAT;

    fn resolve(format: &str, given: &str) -> Result<String, DateError> {
        let input = Input {
            format: Some(format.into()),
            ..Input::default()
        };
        input.resolve(given, "2032-03-31".parse().unwrap())
    }

    #[test]
    fn a_date_may_be_named_in_words() {
        for (given, wanted) in [
            ("Yesterday", "2032-03-30"),
            ("end of last quarter", "2031-12-31"),
            ("1 month ago", "2032-02-29"),
        ] {
            assert_eq!(resolve(ISO_FORMAT, given).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn a_date_is_written_in_the_inputs_format() {
        for (format, given, wanted) in [
            ("dd.mm.yyyy", "the start of last month", "01.02.2032"),
            ("M/D/YY", "end of last month", "2/29/32"),
            ("DDD D MMMM 100%", "start of this week", "Mon 29 March 100%"),
        ] {
            assert_eq!(resolve(format, given).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn any_unambiguous_spelling_is_read() {
        for (given, wanted) in [
            ("2 May 2031", "2031-05-02"),
            ("Sep 2, 2031", "2031-09-02"),
            ("2031/5/2", "2031-05-02"),
            ("2031-05-02 14:30", "2031-05-02"),
            ("2031-05-02T14:30:00.000", "2031-05-02"),
            ("May 2, 2031, 2:30 PM", "2031-05-02"),
        ] {
            assert_eq!(resolve(ISO_FORMAT, given).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn the_inputs_own_format_says_which_part_is_the_day() {
        for (format, given, wanted) in [
            ("YYYY/DD/MM", "2031/05/02", "2031/05/02"),
            ("DD/MM/YYYY", "2/5/2031", "02/05/2031"),
        ] {
            assert_eq!(resolve(format, given).as_deref(), Ok(wanted));
        }
    }

    #[test]
    fn an_ambiguous_date_is_refused() {
        assert!(resolve(ISO_FORMAT, "2/5/2031").is_err());
    }

    #[test]
    fn a_date_beyond_the_calendar_is_refused() {
        assert!(resolve(ISO_FORMAT, "in 2000000000 years").is_err());
    }
}
