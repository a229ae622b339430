use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;
use fastrand::Rng;

use super::due::Due;
use super::fields::CronError;
use super::{Cron, Slots, due};

const NEW_YORK: Tz = Tz::America__New_York;

/// A Sunday, far from any change of the clocks.
const JUNE_1: &str = "2031-06-01T12:00:00Z";

fn at(time: &str) -> DateTime<Utc> {
    DateTime::parse_from_rfc3339(time).unwrap().to_utc()
}

/// The first slots after a time, as the clocks in New York show them.
fn slots(line: &str, after: &str, count: usize) -> Vec<String> {
    let cron = Cron::parse(line).unwrap();
    let shown = |slot: DateTime<Utc>| slot.with_timezone(&NEW_YORK).format("%a %d %H:%M %Z");

    cron.slots(NEW_YORK, at(after))
        .take(count)
        .map(|slot| shown(slot).to_string())
        .collect()
}

#[test]
fn sunday_is_both_0_and_7() {
    assert_eq!(slots("0 0 * * 0", JUNE_1, 1), slots("0 0 * * 7", JUNE_1, 1));
}

#[test]
fn a_range_of_weekdays_can_end_on_sunday() {
    assert_eq!(
        slots("0 0 * * fri-SUN", JUNE_1, 3),
        ["Fri 06 00:00 EDT", "Sat 07 00:00 EDT", "Sun 08 00:00 EDT"]
    );
}

#[test]
fn either_of_two_restricted_day_fields_suffices() {
    assert_eq!(
        slots("0 0 3 * FRI", JUNE_1, 2),
        ["Tue 03 00:00 EDT", "Fri 06 00:00 EDT"]
    );
}

#[test]
fn both_day_fields_must_match_if_one_starts_with_a_star() {
    assert_eq!(slots("0 0 */2 * FRI", JUNE_1, 1), ["Fri 13 00:00 EDT"]);
}

#[test]
fn an_alias_is_read_in_any_letter_case() {
    assert_eq!(slots("@Monthly", JUNE_1, 1), ["Tue 01 00:00 EDT"]);
}

#[test]
fn times_of_day_that_the_clocks_skip_fire_once_after_the_gap() {
    assert_eq!(
        slots("15,30 2 * * *", "2031-03-09T00:00:00Z", 2),
        ["Sun 09 03:00 EDT", "Mon 10 02:15 EDT"]
    );
}

#[test]
fn a_time_of_day_that_comes_twice_fires_only_the_first_time() {
    assert_eq!(
        slots("30 1 * * *", "2031-11-02T00:00:00Z", 2),
        ["Sun 02 01:30 EDT", "Mon 03 01:30 EST"]
    );
    assert_eq!(
        slots("30 1 * * *", "2031-11-02T01:10:00-05:00", 1),
        ["Mon 03 01:30 EST"]
    );
}

#[test]
fn an_interval_keeps_its_pace_when_the_clocks_go_back() {
    assert_eq!(
        slots("*/30 * * * *", "2031-11-02T01:10:00-04:00", 4),
        [
            "Sun 02 01:30 EDT",
            "Sun 02 01:00 EST",
            "Sun 02 01:30 EST",
            "Sun 02 02:00 EST"
        ]
    );
}

#[test]
fn an_interval_keeps_its_pace_when_the_clocks_go_forward() {
    assert_eq!(
        slots("30 * * * *", "2031-03-09T01:40:00-05:00", 1),
        ["Sun 09 03:30 EDT"]
    );
}

#[test]
fn a_schedule_that_never_fires_is_refused() {
    assert_eq!(Cron::parse("0 0 30 2 *"), Err(CronError::Never));
}

#[test]
fn a_schedule_for_leap_days_is_accepted() {
    assert!(Cron::parse("0 0 29 2 *").is_ok());
}

#[test]
fn a_line_that_is_no_schedule_is_refused() {
    for line in [
        "@reboot",
        "* * * * * *",
        "60 * * * *",
        "* 22-2 * * *",
        "*/0 * * * *",
        "* * L * *",
        "é * * * *",
        "",
    ] {
        assert!(Cron::parse(line).is_err(), "{line}");
    }
}

fn random_field(random: &mut Rng, least: u32, most: u32) -> String {
    let from = random.u32(least..most);
    let to = random.u32(from + 1..=most);

    // croner ORs a stepped `*` in one day field with the other, and a crontab does not.
    let is_minute_or_hour = least == 0 && most > 6;
    match random.usize(..5) {
        0 if is_minute_or_hour => format!("*/{to}"),
        0 => "*".to_owned(),
        1 => from.to_string(),
        2 => format!("{from}-{to}"),
        3 => format!("{from},{to}"),
        _ => format!("{from}-{to}/2"),
    }
}

#[test]
fn random_schedules_agree_with_an_independent_implementation() {
    let bounds = [(0, 59), (0, 23), (1, 28), (1, 12), (0, 6)];
    let zones = [
        Tz::UTC,
        NEW_YORK,
        Tz::Europe__Berlin,
        Tz::Asia__Kolkata,
        Tz::Australia__Sydney,
    ];
    let mut random = Rng::with_seed(6);

    for _ in 0..600 {
        let fields = bounds.map(|(least, most)| random_field(&mut random, least, most));
        let line = fields.join(" ");
        let zone = random.choice(zones).unwrap();
        let now = at("2031-01-01T00:00:00Z") + TimeDelta::seconds(random.i64(0..40_000_000));

        let ours = Cron::parse(&line).unwrap().next(zone, now);
        let theirs = line
            .parse::<croner::Cron>()
            .unwrap()
            .find_next_occurrence(&now.with_timezone(&zone), false)
            .unwrap();

        assert_eq!(ours, Some(theirs.to_utc()), "{line} in {zone} after {now}");
    }
}

const RUNS_MISSED: bool = false;
const SKIPS_MISSED: bool = true;

/// A slot of an hourly schedule. Slot 0 is the last that was handled.
fn slot(number: i64) -> DateTime<Utc> {
    at("2031-01-01T08:00:00Z") + TimeDelta::hours(number)
}

/// What is due some minutes after slot 0.
fn due_after(minutes: i64, skips_missed: bool) -> Due {
    let hourly = Cron::parse("@hourly").unwrap();
    let now = slot(0) + TimeDelta::minutes(minutes);
    due(&hourly, Tz::UTC, skips_missed, slot(0), now)
}

#[test]
fn nothing_is_due_before_the_next_slot() {
    assert_eq!(due_after(59, RUNS_MISSED), Due::default());
}

#[test]
fn nothing_is_due_after_the_clock_is_set_back() {
    assert_eq!(due_after(-90, RUNS_MISSED), Due::default());
}

#[test]
fn a_slot_that_is_a_minute_old_is_on_time() {
    let due = due_after(61, SKIPS_MISSED);

    assert_eq!(due.run, Some(slot(1)));
    assert_eq!(due.missed, None);
}

#[test]
fn after_downtime_only_the_latest_slot_runs() {
    let due = due_after(210, RUNS_MISSED);

    assert_eq!(due.run, Some(slot(3)));
    assert_eq!(
        due.missed,
        Some(Slots {
            first: slot(1),
            last: slot(2),
            count: 2
        })
    );
}

#[test]
fn after_downtime_no_slot_runs_if_missed_ones_are_skipped() {
    let due = due_after(210, SKIPS_MISSED);

    assert_eq!(due.run, None);
    assert_eq!(
        due.missed,
        Some(Slots {
            first: slot(1),
            last: slot(3),
            count: 3
        })
    );
}

#[test]
fn schedules_are_said_in_words() {
    for (line, words) in [
        ("0 8 * * MON-FRI", "At 08:00, on Monday to Friday"),
        (
            "*/15 9-17 * * *",
            "Every 15 minutes in the hours 09 to 17, every day",
        ),
        (
            "5 * 1,15 JAN SUN",
            "At minute 5 of every hour, on day 1 and 15 of the month, and on every Sunday, in \
             January",
        ),
    ] {
        assert_eq!(Cron::parse(line).unwrap().in_words(), words);
    }
}
