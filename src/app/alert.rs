//! Tells people what became of an unattended run. Nothing here can fail a run.

use std::collections::BTreeMap;
use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::store::config::{Alerts, Occasion};
use crate::store::history::{Entry, State};
use crate::store::workspace::Workspace;
use crate::sys::clock;
use crate::sys::files;
use crate::sys::http;
use crate::sys::program;

const VERSION: u64 = 1;
const SEND_WITHIN: Duration = Duration::from_secs(20);
/// A channel that fails is tried again after these pauses.
const RESEND_AFTER: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(10)];
/// The same trouble is told again this often.
const REMIND_AFTER: TimeDelta = TimeDelta::hours(24);

/// The last alert of one kind.
#[derive(Clone, Serialize, Deserialize)]
struct Told {
    /// What made it this trouble and not another.
    about: String,
    at: DateTime<Utc>,
    /// How many like it have been held back since.
    folded: u32,
    /// The channels that it did not get through on, which the next like it tries again.
    #[serde(default)]
    unsent: Vec<String>,
}

/// What has been told about one routine.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    retread: u64,
    failing: bool,
    told: BTreeMap<Occasion, Told>,
}

async fn send(address: &str, body: Option<&Value>) -> Result<(), String> {
    let sending = async {
        let client = http::client(address).timeout(SEND_WITHIN).build()?;
        body.map_or_else(
            || client.get(address),
            |body| client.post(address).json(body),
        )
        .send()
        .await?
        .error_for_status()
    };
    // The address is a credential, so only the cause is told.
    sending.await.map(drop).map_err(|error| http::cause(&error))
}

/// Sends one alert on every channel, or on `only` some. Returns each channel that failed, with why.
async fn deliver(
    alerts: &Alerts,
    workspace: &Workspace,
    occasion: Occasion,
    entry: &Entry,
    repeats: u32,
    only: Option<&[String]>,
) -> Vec<(String, String)> {
    let (name, summary) = (&entry.routine, entry.summary());
    let text = match occasion {
        Occasion::Failure if entry.state == State::Uncertain => {
            format!("{name} may or may not have done its work: {summary}")
        }
        Occasion::Failure => format!("{name} failed: {summary}"),
        Occasion::Recovery => format!("{name} passes again"),
        Occasion::Heal => format!("{name}: {summary}. Review with `retread heals`"),
        Occasion::Missed => format!("{name}: {summary}"),
    } + &if repeats > 0 {
        format!(" ({repeats} more since the last alert)")
    } else {
        String::new()
    };
    let page = entry
        .report
        .page
        .as_ref()
        .and_then(|page| page.canonicalize().ok());
    let body = json!({ "event": occasion, "routine": name, "run": entry.id, "state": entry.state, "began": entry.began, "text": text, "repeats": repeats, "error": entry.report.error, "page": page.map(|page| page.to_string_lossy().into_owned()) });
    let for_slack = json!({ "text": text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"), "mrkdwn": false, "unfurl_links": false });
    let (mut troubles, wanted) = (Vec::new(), |channel: &str| {
        only.is_none_or(|only| only.iter().any(|own| own == channel))
    });
    for (channel, address, body) in [
        ("webhook", &alerts.webhook, &body),
        ("Slack", &alerts.slack, &for_slack),
    ] {
        if let Some(address) = address.as_ref().filter(|_| wanted(channel)) {
            let mut sent = send(address, Some(body)).await;
            for pause in RESEND_AFTER {
                if sent.is_err() {
                    clock::sleep(pause).await;
                    sent = send(address, Some(body)).await;
                }
            }
            troubles.extend(sent.err().map(|why| {
                (
                    channel.into(),
                    format!("the {channel} alert was not sent: {why}"),
                )
            }));
        }
    }
    if !alerts.command.is_empty() && wanted("command") {
        let fed = program::feed(
            &alerts.command,
            &body.to_string(),
            name,
            &workspace.0,
            SEND_WITHIN,
        )
        .await;
        troubles.extend(
            fed.err()
                .map(|why| ("command".into(), format!("the alert command failed: {why}"))),
        );
    }
    troubles
}

/// Sends whatever alerts an entry calls for, folding repeats. Returns what went wrong.
pub async fn announce(alerts: &Alerts, workspace: &Workspace, entry: &Entry) -> Vec<String> {
    let path = workspace
        .runs()
        .join("alerts")
        .join(files::safe_name(&format!("{}.json", entry.routine)));
    let mut memory: Memory = std::fs::read(&path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default();
    let (mut occasions, mut troubles, now) = (Vec::new(), Vec::new(), clock::now());
    match &entry.report.error {
        _ if entry.state == State::Missed => occasions.push((Occasion::Missed, String::new())),
        // Each run that may have half happened needs a look of its own.
        Some(_) if entry.state == State::Uncertain && entry.report.changed_data => {
            occasions.push((Occasion::Failure, entry.id.clone()))
        }
        Some(failure) => occasions.push((
            Occasion::Failure,
            format!("{:?} {:?}", failure.kind, failure.step),
        )),
        None => {
            memory.told.remove(&Occasion::Failure);
            occasions.extend(
                memory
                    .failing
                    .then(|| (Occasion::Recovery, entry.id.clone())),
            );
            let heals: Vec<_> = entry
                .report
                .steps
                .iter()
                .filter_map(|step| Some((step.step, &step.heal.as_ref()?.to)))
                .collect();
            occasions.extend((!heals.is_empty()).then(|| (Occasion::Heal, format!("{heals:?}"))));
            if let Some(address) = &alerts.heartbeat {
                let address = address.replace(
                    "{routine}",
                    &utf8_percent_encode(&entry.routine, NON_ALPHANUMERIC)
                        .to_string()
                        .replace("%2D", "-")
                        .replace("%5F", "_"),
                );
                troubles.extend(
                    send(&address, None)
                        .await
                        .err()
                        .map(|why| format!("the heartbeat was not sent: {why}")),
                );
            }
        }
    }
    memory.failing =
        entry.report.error.is_some() || (memory.failing && entry.state == State::Missed);
    for (occasion, about) in occasions.into_iter().filter(|(occasion, _)| {
        alerts
            .only
            .as_ref()
            .is_none_or(|only| only.contains(occasion))
    }) {
        let earlier = memory
            .told
            .remove(&occasion)
            .filter(|told| told.about == about);
        let recent = earlier.as_ref().filter(|told| now - told.at < REMIND_AFTER);
        let (repeats, only) = (
            earlier.as_ref().map_or(0, |told| told.folded),
            recent.map(|told| &told.unsent[..]),
        );
        let (unsent, failed): (Vec<_>, Vec<_>) =
            deliver(alerts, workspace, occasion, entry, repeats, only)
                .await
                .into_iter()
                .unzip();
        let (at, folded) = recent.map_or((now, 0), |told| (told.at, told.folded + 1));
        memory.told.insert(
            occasion,
            Told {
                about,
                at,
                folded,
                unsent,
            },
        );
        troubles.extend(failed);
    }
    troubles.extend(
        files::write_lightly(
            &path,
            json!(Memory {
                retread: VERSION,
                ..memory
            })
            .to_string(),
        )
        .err()
        .map(|error| format!("can't write {}: {error}", path.display())),
    );
    troubles
}
