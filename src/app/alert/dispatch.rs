//! Decides which alerts a run calls for, and suppresses repeats.

use chrono::{DateTime, TimeDelta, Utc};

use super::channels::{Alert, Channel, send_heartbeat};
use super::log::{AlertLog, SentAlert};
use crate::store::config::{Alerts, Occasion};
use crate::store::history::{Entry, State};
use crate::store::workspace::Workspace;
use crate::sys::clock;

/// Trouble that lasts is told again once a day: not forgotten, and not a flood.
const REMINDER_INTERVAL: TimeDelta = TimeDelta::hours(24);

/// Something about a run that calls for an alert.
struct Event {
    occasion: Occasion,
    /// Two events with the same occasion and topic are the same news.
    topic: String,
}

/// Sends the alerts about one run.
struct Dispatcher<'a> {
    alerts: &'a Alerts,
    workspace: &'a Workspace,
    entry: &'a Entry,
    now: DateTime<Utc>,
    warnings: Vec<String>,
}

/// Sends whatever alerts an entry calls for, and its heartbeat. Returns what went wrong.
pub async fn announce(alerts: &Alerts, workspace: &Workspace, entry: &Entry) -> Vec<String> {
    let log_path = AlertLog::path(workspace, &entry.routine);
    let mut log = AlertLog::read(&log_path);
    let events = events_of(entry, &log);
    let mut dispatcher = Dispatcher {
        alerts,
        workspace,
        entry,
        now: clock::now(),
        warnings: Vec::new(),
    };

    // A missed slot says nothing about whether the routine works.
    if entry.report.error.is_some() {
        log.failing = true;
    } else if entry.state != State::Missed {
        log.failing = false;
        log.last_sent.remove(&Occasion::Failure);
        dispatcher.send_heartbeat().await;
    }

    for Event { occasion, topic } in events {
        if is_wanted(alerts, occasion) {
            let previous = log.last_sent.remove(&occasion);
            let sent = dispatcher.send(occasion, topic, previous).await;
            log.last_sent.insert(occasion, sent);
        }
    }

    let mut warnings = dispatcher.warnings;
    if let Err(error) = log.write(&log_path) {
        warnings.push(format!("can't write {}: {error}", log_path.display()));
    }
    warnings
}

/// What became of a run's notices.
pub struct Delivery {
    pub warnings: Vec<String>,
    /// Whether a channel failed to take one.
    pub has_failed: bool,
}

/// Sends what a run's `notify` steps said. None is held back as a repeat.
pub async fn send_notices(alerts: &Alerts, workspace: &Workspace, entry: &Entry) -> Delivery {
    let channels = Channel::all(alerts);
    if channels.is_empty() || !is_wanted(alerts, Occasion::Notice) {
        let warning = "a notice went nowhere, since the config has no `alerts` that take it";
        return Delivery {
            warnings: vec![warning.to_owned()],
            has_failed: false,
        };
    }

    let mut warnings = Vec::new();
    for channel in channels {
        for words in &entry.report.notices {
            let alert = Alert {
                occasion: Occasion::Notice,
                entry,
                repeats: 0,
                words,
            };
            if let Err(error) = channel.send(&alert, workspace).await {
                warnings.push(error.to_string());
                // Each further notice would wait through the same retries.
                break;
            }
        }
    }
    Delivery {
        has_failed: !warnings.is_empty(),
        warnings,
    }
}

fn is_wanted(alerts: &Alerts, occasion: Occasion) -> bool {
    let only = alerts.only.as_ref();
    only.is_none_or(|only| only.contains(&occasion))
}

fn events_of(entry: &Entry, log: &AlertLog) -> Vec<Event> {
    let event = |occasion, topic| Event { occasion, topic };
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

impl Dispatcher<'_> {
    async fn send_heartbeat(&mut self) {
        if let Some(address) = &self.alerts.heartbeat
            && let Err(error) = send_heartbeat(address, &self.entry.routine).await
        {
            self.warnings.push(error.to_string());
        }
    }

    /// Sends an alert, given the previous one on its occasion. Returns what the log must hold.
    async fn send(
        &mut self,
        occasion: Occasion,
        topic: String,
        previous: Option<SentAlert>,
    ) -> SentAlert {
        let previous = previous.filter(|previous| previous.topic == topic);
        let alert = Alert {
            occasion,
            entry: self.entry,
            repeats: previous.as_ref().map_or(0, |previous| previous.suppressed),
            words: "",
        };
        let mut channels = Channel::all(self.alerts);

        match previous {
            // A recent repeat goes only to the channels that have yet to get the news.
            Some(recent) if self.now - recent.sent_at < REMINDER_INTERVAL => {
                let missed_it = &recent.failed_channels;
                channels.retain(|channel| missed_it.iter().any(|name| name == channel.name()));
                SentAlert {
                    suppressed: recent.suppressed + 1,
                    failed_channels: self.deliver(&alert, channels).await,
                    ..recent
                }
            }
            _ => SentAlert {
                topic,
                sent_at: self.now,
                suppressed: 0,
                failed_channels: self.deliver(&alert, channels).await,
            },
        }
    }

    /// Sends an alert on each channel. Returns the names of those that failed.
    async fn deliver(&mut self, alert: &Alert<'_>, channels: Vec<Channel<'_>>) -> Vec<String> {
        let mut failed_channels = Vec::new();
        for channel in channels {
            if let Err(error) = channel.send(alert, self.workspace).await {
                self.warnings.push(error.to_string());
                failed_channels.push(channel.name().to_owned());
            }
        }
        failed_channels
    }
}
