//! Decides which alerts a run calls for, and folds repeats.

use std::time::Duration;

use chrono::TimeDelta;

use super::channels::Channel;
use super::log::{AlertLog, SentAlert};
use super::message::Alert;
use super::outbox::{Outbox, When};
use crate::domain::report::Outcome;
use crate::domain::words::without_durations;
use crate::store::config::{Alerts, Config, Occasion};
use crate::store::history::{Entry, State, short_id};
use crate::store::workspace::Workspace;
use crate::sys::{clock, files};

/// Trouble that lasts is told again once a day: not forgotten, and not a flood.
const REMINDER_INTERVAL: TimeDelta = TimeDelta::hours(24);
/// A site may put a new reference number into each error page. One step's failures are told in at
/// most this many wordings a day.
const MOST_WORDINGS: usize = 10;
/// A run with no daemon beside it may be the last for days, so it tries its notices again itself.
const NOTICE_RETRY_DELAYS: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];

/// Something about a run that calls for an alert. Two that are equal are the same news.
struct Event {
    occasion: Occasion,
    topic: String,
    wording: String,
}

/// Puts the alerts that an entry calls for into the outbox.
pub fn post_alerts(alerts: &Alerts, workspace: &Workspace, entry: &Entry) -> Outcome<()> {
    let log_path = AlertLog::path(workspace, &entry.routine);
    let mut log = AlertLog::read(&log_path);
    let events = events_of(entry, &log);

    // A missed slot says nothing about whether the routine works.
    if entry.report.error.is_some() {
        log.failing = true;
    } else if entry.state != State::Missed {
        log.failing = false;
        log.last_sent.remove(&Occasion::Failure);
    }
    log.up_to = log.up_to.max(Some(entry.began));

    for event in events {
        if !is_wanted(alerts, event.occasion) {
            continue;
        }
        let mut channels = Channel::all(alerts);
        let previous = log.last_sent.remove(&event.occasion);
        let (sent, repeats) = fold(&event, previous, &mut channels);
        let alert = Alert {
            occasion: event.occasion,
            entry,
            repeats,
            words: "",
        };
        Outbox(workspace).post(alert.to_message(), &channels)?;
        log.last_sent.insert(event.occasion, sent);
    }

    log.write(&log_path)
        .map_err(|error| files::write_failure(&log_path, &error))
}

/// Whether a run failed, and its process ended before it had posted the alert.
pub fn is_untold(workspace: &Workspace, entry: &Entry) -> bool {
    let log = AlertLog::read(&AlertLog::path(workspace, &entry.routine));
    let is_new = log.up_to.map_or(!log.failing, |time| time < entry.began);
    entry.report.error.is_some() && entry.settled.is_empty() && is_new
}

/// Takes from `channels` those that have had this news. Gives what the log must hold, and how many
/// repeats the alert stands for.
fn fold(
    event: &Event,
    previous: Option<SentAlert>,
    channels: &mut Vec<Channel<'_>>,
) -> (SentAlert, u32) {
    let now = clock::now();
    let previous = previous.filter(|previous| previous.topic == event.topic);
    let repeats = previous.as_ref().map_or(0, |previous| previous.suppressed);

    let Some(mut recent) = previous.filter(|told| now - told.sent_at < REMINDER_INTERVAL) else {
        let sent = SentAlert {
            topic: event.topic.clone(),
            sent_at: now,
            suppressed: 0,
            wordings: vec![event.wording.clone()],
            failed_channels: Vec::new(),
        };
        return (sent, repeats);
    };

    let is_new = !recent.wordings.contains(&event.wording) && recent.wordings.len() < MOST_WORDINGS;
    // A log with no wordings does not say what was told, so this is taken to be that.
    let is_news = is_new && !recent.wordings.is_empty();
    if is_new {
        recent.wordings.push(event.wording.clone());
    }
    if is_news {
        return (recent, 0);
    }

    let lacking = std::mem::take(&mut recent.failed_channels);
    channels.retain(|channel| lacking.contains(&channel.name()));
    recent.suppressed += 1;
    (recent, repeats)
}

/// What became of a run's notices.
pub struct Delivery {
    pub warnings: Vec<String>,
    /// Whether one could not even be put into the outbox.
    pub is_lost: bool,
}

/// Sends what a run's `notify` steps said. None is held back as a repeat.
pub async fn send_notices(config: &Config, workspace: &Workspace, entry: &Entry) -> Delivery {
    let channels = Channel::all(&config.alerts);
    if channels.is_empty() || !is_wanted(&config.alerts, Occasion::Notice) {
        let warning = "a notice went nowhere, since the config has no `alerts` that take it";
        return Delivery {
            warnings: vec![warning.to_owned()],
            is_lost: false,
        };
    }

    let outbox = Outbox(workspace);
    let posted = entry.report.notices.iter().try_for_each(|words| {
        let alert = Alert {
            occasion: Occasion::Notice,
            entry,
            repeats: 0,
            words,
        };
        outbox.post(alert.to_message(), &channels)
    });

    let mut warnings = outbox.deliver(config, When::Now).await;
    for delay in NOTICE_RETRY_DELAYS {
        if !warnings.is_empty() {
            clock::sleep(delay).await;
            warnings = outbox.deliver(config, When::Now).await;
        }
    }
    let is_lost = posted.is_err();
    warnings.extend(posted.err().map(|failure| failure.message));
    Delivery { warnings, is_lost }
}

/// Has a run send what an earlier run of its routine had to leave in the outbox.
pub async fn send_left_over(config: &Config, workspace: &Workspace, routine: &str) -> Vec<String> {
    let outbox = Outbox(workspace);
    if !outbox.has_any_about(routine) {
        return Vec::new();
    }
    outbox.deliver(config, When::Now).await
}

fn is_wanted(alerts: &Alerts, occasion: Occasion) -> bool {
    let only = alerts.only.as_ref();
    only.is_none_or(|only| only.contains(&occasion))
}

fn events_of(entry: &Entry, log: &AlertLog) -> Vec<Event> {
    let message = entry.report.error.as_ref().map(|failure| &failure.message);
    let event = |occasion, topic| Event {
        occasion,
        topic,
        wording: short_id(&message.map(|message| without_durations(message))),
    };
    if entry.state == State::Missed {
        return vec![event(Occasion::Missed, String::new())];
    }

    if let Some(failure) = &entry.report.error {
        // Each run that may have half happened needs a look of its own, so none is a repeat.
        let topic = if entry.state == State::Uncertain && entry.report.changed_data {
            entry.id.clone()
        } else {
            format!("{:?} {:?}", failure.kind, failure.step)
        };
        return vec![event(Occasion::Failure, topic)];
    }

    let mut events = Vec::new();
    if log.failing {
        events.push(event(Occasion::Recovery, entry.id.clone()));
    }

    let steps = entry.report.steps.iter();
    let heals: Vec<_> = steps
        .filter_map(|step| Some((step.step, &step.heal.as_ref()?.to)))
        .collect();
    if !heals.is_empty() {
        events.push(event(Occasion::Heal, format!("{heals:?}")));
    }
    events
}
