//! A schedule in words.

use super::{Cron, MONTHS, WEEKDAYS};

/// Values as a list, with each run of three or more as a range.
fn listed(values: &[u32], name: impl Fn(u32) -> String) -> String {
    let runs = values
        .chunk_by(|one, next| one + 1 == *next)
        .flat_map(|run| match run {
            [first, _, .., last] => vec![format!("{} to {}", name(*first), name(*last))],
            _ => run.iter().map(|value| name(*value)).collect(),
        });
    match runs.collect::<Vec<_>>().split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        only => only.map(|(only, _)| only.clone()).unwrap_or_default(),
    }
}

impl Cron {
    fn time_in_words(&self) -> String {
        let [minutes, hours, ..] = &self.values;
        if minutes.len() * hours.len() <= 6 {
            let times: Vec<_> = hours
                .iter()
                .flat_map(|hour| minutes.iter().map(move |minute| hour * 100 + minute))
                .collect();
            return format!(
                "At {}",
                listed(&times, |time| format!(
                    "{:02}:{:02}",
                    time / 100,
                    time % 100
                ))
            );
        }
        let step = 60 / minutes.len();
        let often = match step {
            _ if !minutes.iter().copied().eq((0..60).step_by(step)) => {
                format!(
                    "At minute {} of every hour",
                    listed(minutes, |minute| minute.to_string())
                )
            }
            1 => "Every minute".to_owned(),
            60 => "Every hour".to_owned(),
            _ => format!("Every {step} minutes"),
        };
        if hours.len() == 24 {
            often
        } else {
            format!(
                "{often} in the hours {}",
                listed(hours, |hour| format!("{hour:02}"))
            )
        }
    }

    /// Such as "At 08:00, on Monday to Friday".
    pub fn in_words(&self) -> String {
        let [.., days, months, weekdays] = &self.values;
        let mut weekdays: Vec<_> = weekdays
            .iter()
            .map(|day| if *day == 0 { 7 } else { *day })
            .collect();
        weekdays.sort_unstable();
        let by_date = (days.len() < 31)
            .then(|| format!("day {} of the month", listed(days, |day| day.to_string())));
        let by_weekday = (weekdays.len() < 7)
            .then(|| listed(&weekdays, |day| WEEKDAYS[day as usize % 7].to_owned()));
        let on = match (by_date, by_weekday, self.schedules.len() > 1) {
            (Some(date), Some(weekday), true) => format!("on {date}, and on every {weekday}"),
            (Some(date), Some(weekday), false) => format!("on {date} if it is a {weekday}"),
            (Some(only), None, false) | (None, Some(only), false) => format!("on {only}"),
            _ => "every day".to_owned(),
        };
        let during = (months.len() < 12).then(|| {
            format!(
                ", in {}",
                listed(months, |month| MONTHS[month as usize - 1].to_owned())
            )
        });
        format!(
            "{}, {on}{}",
            self.time_in_words(),
            during.unwrap_or_default()
        )
    }
}
