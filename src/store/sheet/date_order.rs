//! Settles whether a column's dates, such as `03/05/2031`, have the day or the month first.

use chrono::NaiveDate;

use crate::domain::routine::{Input, without_time};

const SEPARATORS: [char; 3] = ['/', '.', '-'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// The order in which every such date of a column exists, if just one is. A column that the
    /// input reads as it stands needs none.
    pub fn of_column<'a>(input: &Input, cells: impl Iterator<Item = &'a str>) -> Option<Self> {
        input.format.as_ref()?;
        let written: Vec<_> = cells.filter(|cell| numbers_in(cell).is_some()).collect();
        let is_read = |cell: &&str| input.resolve(cell, NaiveDate::default()).is_ok();
        // Dates that are written in two ways may have come from two countries.
        let separator = |cell: &&str| cell.chars().find(|letter| SEPARATORS.contains(letter));
        let is_mixed = (written.windows(2)).any(|pair| separator(&pair[0]) != separator(&pair[1]));
        if is_mixed || written.iter().all(is_read) {
            return None;
        }

        let days = |order: Self| -> Option<Vec<_>> {
            written.iter().map(|cell| order.read(cell)).collect()
        };
        match (days(Self::DayFirst), days(Self::MonthFirst)) {
            (Some(_), None) => Some(Self::DayFirst),
            (None, Some(_)) => Some(Self::MonthFirst),
            (Some(one), Some(other)) if one == other => Some(Self::DayFirst),
            _ => None,
        }
    }

    pub fn read(self, cell: &str) -> Option<NaiveDate> {
        let (first, second, year) = numbers_in(cell)?;
        match self {
            Self::DayFirst => NaiveDate::from_ymd_opt(year, second, first),
            Self::MonthFirst => NaiveDate::from_ymd_opt(year, first, second),
        }
    }

    pub fn in_words(self) -> &'static str {
        match self {
            Self::DayFirst => "day, month, year",
            Self::MonthFirst => "month, day, year",
        }
    }
}

/// A date's three numbers. A year of two digits could stand at either end, so it must have four.
pub fn numbers_in(cell: &str) -> Option<(u32, u32, i32)> {
    let parts: Vec<_> = without_time(cell)
        .split(SEPARATORS)
        .map(str::trim)
        .collect();
    match parts[..] {
        [first, second, year] if year.len() == 4 => Some((
            first.parse().ok()?,
            second.parse().ok()?,
            year.parse().ok()?,
        )),
        _ => None,
    }
}
