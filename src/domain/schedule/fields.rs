//! Reads a crontab line, and expands each of its five fields into the values that it allows.

/// The months, from January.
pub const MONTH_NAMES: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The days of the week, from Sunday.
pub const WEEKDAY_NAMES: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

/// Sunday as the end of the week. A crontab takes this as well as 0.
pub const SUNDAY_AT_END: u32 = 7;

const ALIASES: [(&str, &str); 7] = [
    ("@hourly", "0 * * * *"),
    ("@daily", "0 0 * * *"),
    ("@midnight", "0 0 * * *"),
    ("@weekly", "0 0 * * 0"),
    ("@monthly", "0 0 1 * *"),
    ("@yearly", "0 0 1 1 *"),
    ("@annually", "0 0 1 1 *"),
];

/// Why a line is no schedule.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum CronError {
    #[error(
        "a schedule has five fields (minute, hour, day, month, weekday), such as \
         \"0 8 * * MON-FRI\", or is one of @hourly, @daily, @weekly, @monthly and @yearly"
    )]
    FieldCount,
    #[error(
        "`{written}` is no {unit}; write `*`, a number from {least} to {most}, a rising range \
         such as {least}-5, a step such as */2, or a list of these"
    )]
    Value {
        written: String,
        unit: &'static str,
        least: u32,
        most: u32,
    },
    #[error("this schedule never fires: its months have no such day")]
    Never,
}

/// One field of a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The values that it allows, in rising order.
    pub values: Vec<u32>,
    /// Whether it starts with `*`, as `*/2` does too. A crontab counts that as unrestricted.
    is_starred: bool,
}

/// The five fields of a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields {
    pub minutes: Field,
    pub hours: Field,
    pub days: Field,
    pub months: Field,
    /// Sunday is 0.
    pub weekdays: Field,
}

impl Fields {
    /// Reads five fields, or an alias such as `@daily`.
    pub fn parse(written: &str) -> Result<Self, CronError> {
        let line = ALIASES
            .iter()
            .find(|(alias, _)| alias.eq_ignore_ascii_case(written.trim()))
            .map_or(written, |(_, line)| line);

        let fields: Vec<&str> = line.split_whitespace().collect();
        let [minutes, hours, days, months, weekdays] = fields[..] else {
            return Err(CronError::FieldCount);
        };

        Ok(Self {
            minutes: Unit::Minute.parse_field(minutes)?,
            hours: Unit::Hour.parse_field(hours)?,
            days: Unit::Day.parse_field(days)?,
            months: Unit::Month.parse_field(months)?,
            weekdays: Unit::Weekday.parse_field(weekdays)?,
        })
    }

    /// Whether a day needs to match only one of the two day fields. That is a crontab's rule when
    /// both are restricted.
    pub fn either_day_field_suffices(&self) -> bool {
        !self.days.is_starred && !self.weekdays.is_starred
    }

    /// Whether it is an interval, such as every 30 minutes, and not a fixed time of day.
    pub fn is_interval(&self) -> bool {
        self.minutes.is_starred || self.hours.is_starred
    }
}

/// What a field counts.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Minute,
    Hour,
    Day,
    Month,
    Weekday,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Minute => "minute",
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Month => "month",
            Self::Weekday => "weekday",
        }
    }

    /// Its least and its greatest value.
    fn bounds(self) -> (u32, u32) {
        match self {
            Self::Minute => (0, 59),
            Self::Hour => (0, 23),
            Self::Day => (1, 31),
            Self::Month => (1, 12),
            Self::Weekday => (0, SUNDAY_AT_END),
        }
    }

    /// The names of its values, from the least.
    fn value_names(self) -> &'static [&'static str] {
        match self {
            Self::Month => &MONTH_NAMES,
            Self::Weekday => &WEEKDAY_NAMES,
            Self::Minute | Self::Hour | Self::Day => &[],
        }
    }

    /// Reads a list of terms, such as `1,10-20/2`.
    fn parse_field(self, field: &str) -> Result<Field, CronError> {
        let (least, most) = self.bounds();
        let mut values = Vec::new();

        for term in field.split(',') {
            let invalid = || CronError::Value {
                written: term.to_owned(),
                unit: self.name(),
                least,
                most,
            };
            values.extend(self.parse_term(term).ok_or_else(invalid)?);
        }

        values.sort_unstable();
        values.dedup();
        Ok(Field {
            values,
            is_starred: field.starts_with('*'),
        })
    }

    /// Reads `*`, a value or a range, each with an optional `/step`.
    fn parse_term(self, term: &str) -> Option<Vec<u32>> {
        let (least, most) = self.bounds();
        let (range, step) = match term.split_once('/') {
            Some((range, step)) => (range, Some(step.parse::<usize>().ok()?)),
            None => (term, None),
        };

        let (first, mut last) = if range == "*" {
            (least, most)
        } else if let Some((first, last)) = range.split_once('-') {
            (self.parse_value(first)?, self.parse_value(last)?)
        } else {
            // With a step, as in `5/10`, a single value is where the steps start.
            let value = self.parse_value(range)?;
            (value, if step.is_some() { most } else { value })
        };

        // `FRI-SUN` rises only if its Sunday ends the week.
        if self == Self::Weekday && last == 0 && first > 0 {
            last = SUNDAY_AT_END;
        }
        if first > last || step == Some(0) {
            return None;
        }

        let values = (first..=last).step_by(step.unwrap_or(1));
        Some(match self {
            Self::Weekday => values.map(|day| day % SUNDAY_AT_END).collect(),
            _ => values.collect(),
        })
    }

    /// Reads a number, a name, or a name's first three letters.
    fn parse_value(self, word: &str) -> Option<u32> {
        let (least, most) = self.bounds();

        for (value, name) in (least..).zip(self.value_names()) {
            if name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word) {
                return Some(value);
            }
        }

        let value = word.parse().ok()?;
        (least..=most).contains(&value).then_some(value)
    }
}
