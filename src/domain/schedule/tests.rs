use chrono_tz::America::New_York;

use super::*;

fn at(time: &str) -> DateTime<Utc> {
    DateTime::parse_from_rfc3339(time).unwrap().to_utc()
}

fn slots(line: &str, after: &str, count: usize) -> Vec<String> {
    Cron::parse(line)
        .unwrap()
        .slots(New_York, at(after))
        .take(count)
        .map(|slot| {
            slot.with_timezone(&New_York)
                .format("%a %d %H:%M %Z")
                .to_string()
        })
        .collect()
}

#[test]
fn days_mean_what_they_do_in_a_crontab() {
    let after = "2031-06-01T12:00:00Z";
    assert_eq!(slots("0 0 * * 0", after, 1), slots("0 0 * * 7", after, 1));
    assert_eq!(
        slots("0 0 * * fri-SUN", after, 3),
        ["Fri 06 00:00 EDT", "Sat 07 00:00 EDT", "Sun 08 00:00 EDT"]
    );
    assert_eq!(
        slots("0 0 3 * FRI", after, 2),
        ["Tue 03 00:00 EDT", "Fri 06 00:00 EDT"]
    );
    assert_eq!(slots("0 0 */2 * FRI", after, 1), ["Fri 13 00:00 EDT"]);
    assert_eq!(slots("@Monthly", after, 1), ["Tue 01 00:00 EDT"]);
}

#[test]
fn a_time_of_day_fires_once_across_a_change_of_the_clocks_and_an_interval_keeps_its_pace() {
    assert_eq!(
        slots("15,30 2 * * *", "2031-03-09T00:00:00Z", 2),
        ["Sun 09 03:00 EDT", "Mon 10 02:15 EDT"]
    );
    assert_eq!(
        slots("30 1 * * *", "2031-11-02T00:00:00Z", 2),
        ["Sun 02 01:30 EDT", "Mon 03 01:30 EST"]
    );
    assert_eq!(
        slots("30 1 * * *", "2031-11-02T01:10:00-05:00", 1),
        ["Mon 03 01:30 EST"]
    );
    assert_eq!(
        slots("*/30 * * * *", "2031-11-02T01:10:00-04:00", 4),
        [
            "Sun 02 01:30 EDT",
            "Sun 02 01:00 EST",
            "Sun 02 01:30 EST",
            "Sun 02 02:00 EST"
        ]
    );
    assert_eq!(
        slots("30 * * * *", "2031-03-09T01:40:00-05:00", 1),
        ["Sun 09 03:30 EDT"]
    );
}

#[test]
fn what_can_never_fire_or_is_no_schedule_is_refused() {
    assert_eq!(Cron::parse("0 0 30 2 *"), Err(CronError::Never));
    assert!(Cron::parse("0 0 29 2 *").is_ok());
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

#[test]
fn random_schedules_agree_with_an_independent_implementation() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..600 {
        let fields = [(0, 59), (0, 23), (1, 28), (1, 12), (0, 6)].map(|(least, most)| {
            let from = random.u32(least..most);
            let to = random.u32(from + 1..=most);
            // croner ORs a stepped `*` in one day field with the other; crontab does not.
            let stepped = if least == 0 && most > 6 {
                format!("*/{}", to)
            } else {
                "*".into()
            };
            [
                stepped,
                from.to_string(),
                format!("{from}-{to}"),
                format!("{from},{to}"),
                format!("{from}-{to}/2"),
            ][random.usize(..5)]
            .clone()
        });
        let (line, zone) = (
            fields.join(" "),
            random
                .choice([
                    Tz::UTC,
                    New_York,
                    Tz::Europe__Berlin,
                    Tz::Asia__Kolkata,
                    Tz::Australia__Sydney,
                ])
                .unwrap(),
        );
        let now = at("2031-01-01T00:00:00Z") + TimeDelta::seconds(random.i64(0..40_000_000));
        let theirs = line
            .parse::<croner::Cron>()
            .unwrap()
            .find_next_occurrence(&now.with_timezone(&zone), false)
            .unwrap();
        assert_eq!(
            Cron::parse(&line).unwrap().next(zone, now),
            Some(theirs.to_utc()),
            "{line} in {zone} after {now}"
        );
    }
}

#[test]
fn after_downtime_only_the_latest_slot_can_run() {
    let (hourly, handled) = (Cron::parse("@hourly").unwrap(), at("2031-01-01T08:00:00Z"));
    let hour = |hour| handled + TimeDelta::hours(hour);
    let due = |skips, minutes| {
        due(
            &hourly,
            Tz::UTC,
            skips,
            handled,
            handled + TimeDelta::minutes(minutes),
        )
    };
    assert_eq!(due(false, 59), Due::default());
    assert_eq!(due(false, -90), Due::default());
    assert_eq!(
        due(true, 61),
        Due {
            missed: None,
            run: Some(hour(1))
        }
    );
    assert_eq!(
        due(false, 210),
        Due {
            missed: Some((hour(1), hour(2), 2)),
            run: Some(hour(3))
        }
    );
    assert_eq!(
        due(true, 210),
        Due {
            missed: Some((hour(1), hour(3), 3)),
            run: None
        }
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
            "At minute 5 of every hour, on day 1 and 15 of the month, and on every Sunday, in January",
        ),
    ] {
        assert_eq!(Cron::parse(line).unwrap().in_words(), words);
    }
}
