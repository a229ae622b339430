//! Whether the site said no: by a reply, or by what its page shows afterwards.

use super::page_status::{LONGEST_COMPLAINT, MOST_COMPLAINTS, has_error_word};
use super::verdict::Refusal;
use super::{Aftermath, Awaited, Expected, Observation, Response, Verdict};
use crate::domain::timing::{IDLE_TO_GIVE_UP, IDLE_TO_READ};
use crate::domain::words::contains_phrase;
use crate::domain::write::Denial;

/// How far the step's recorded effect has come.
#[derive(Clone, Copy)]
pub struct Progress {
    pub is_as_recorded: bool,
    /// Whether the tab is where it was, though the recording led elsewhere.
    pub stayed_on_page: bool,
    /// Whether it has reached the recorded address.
    pub has_arrived: bool,
}

/// A reply that refuses the step's write, or an error status for its page.
pub fn in_replies(expected: &Expected<'_>, now: &Observation) -> Option<Verdict> {
    let step = expected.step;
    if let Some((write, denial)) = &now.activity.writes.denied
        && (step.is_changing() || step.sign_in || step.triggers())
    {
        // A page may try again by itself, as it does once it has renewed a token.
        let may_try_again = !now.activity.observed.loaded
            && !now.is_closed
            && now.network_idle < IDLE_TO_READ
            && now.since_in_flight < IDLE_TO_GIVE_UP;
        if may_try_again {
            return Some(Verdict::Waiting(Awaited::Effect));
        }

        if step.sign_in && denial.is_plain() {
            let status = match denial {
                Denial::Status(status, _) => u64::from(*status),
                _ => return Some(Verdict::Refused(Refusal::SignIn(denial.words()))),
            };
            let response = Response {
                request: write.clone(),
                is_main_document: false,
                result: Ok(status),
            };
            return Some(Verdict::Refused(Refusal::Unauthorised(response)));
        }

        // A form that is turned down has the site's words on its page, and not in its reply.
        let complaints = match &now.status {
            None if denial.is_plain() && !now.is_closed => {
                return Some(Verdict::Waiting(Awaited::Status));
            }
            status => status
                .iter()
                .flat_map(|status| status.complaints())
                .collect(),
        };
        let refusal = Refusal::Write(write.clone(), denial.clone(), complaints);
        return Some(Verdict::Refused(refusal));
    }

    let refused = refused_document(expected, now)?.clone();
    Some(Verdict::Refused(match refused.result {
        Ok(401 | 407) => Refusal::Unauthorised(refused),
        Ok(400..500) if step.sign_in => Refusal::Unauthorised(refused),
        _ => Refusal::Response(refused),
    }))
}

fn refused_document<'a>(expected: &Expected<'_>, now: &'a Observation) -> Option<&'a Response> {
    let document = now.activity.observed.last_document()?;
    // Single-page sites serve working pages with a 404 or the like. If this one does not work, the
    // next step will say so.
    let may_still_work = matches!(document.result, Ok(400 | 402 | 404..=406 | 408..=428));
    let decides = expected.is_last || !may_still_work;

    (decides && !expected.effect.complained && !document.is_accepted()).then_some(document)
}

/// What the page says against passing, or the request to read it.
pub fn on_page(expected: &Expected<'_>, now: &Observation, progress: Progress) -> Option<Verdict> {
    if !expected.fails_on_complaint() {
        return None;
    }
    read_page(expected, now, progress)
}

/// For a step whose written `then` has not come, and which so has not provoked an error on purpose:
/// that its form or its sign-in came back, or the request to read the page.
pub fn in_place_of_marker(
    expected: &Expected<'_>,
    now: &Observation,
    progress: Progress,
) -> Option<Verdict> {
    now.activity.writes.accepted.as_ref()?;
    read_page(expected, now, progress).filter(|verdict| {
        matches!(
            verdict,
            Verdict::Waiting(_) | Verdict::Refused(Refusal::FormCameBack(_) | Refusal::SignIn(_))
        )
    })
}

fn read_page(expected: &Expected<'_>, now: &Observation, progress: Progress) -> Option<Verdict> {
    if now.is_closed {
        return None;
    }
    let Some(status) = &now.status else {
        return Some(Verdict::Waiting(Awaited::Status));
    };

    let complaints = status.complaints();
    let is_stuck_at_sign_in =
        expected.ends_sign_in() && progress.stayed_on_page && !progress.is_as_recorded;
    let asks_again = status.asks_password && expected.submits_secret();
    if asks_again && (is_stuck_at_sign_in || !complaints.is_empty()) {
        return Some(Verdict::Refused(Refusal::SignIn(complaints)));
    }

    let writes = &now.activity.writes;
    let shows_marker = now.document.shows_marker;
    let lacks_marker = expected.marker.is_some() && !shows_marker;
    let may_be_signed_out = status.asks_password
        && (writes.was_redirected || writes.brought_page)
        && !(shows_marker || progress.has_arrived || expected.may_lead_to_sign_in());
    // A marker that every page has says nothing at another address than the recorded one.
    let is_vouched_for =
        shows_marker && (progress.has_arrived || expected.effect.address.is_empty());
    let may_be_sent_back = writes.brought_page && !is_vouched_for && !complaints.is_empty();

    let Some(write) = &writes.accepted else {
        return complained(complaints);
    };
    if !(may_be_signed_out || may_be_sent_back || lacks_marker) {
        return complained(complaints);
    }
    let Some(aftermath) = &now.aftermath else {
        return Some(Verdict::Waiting(Awaited::Aftermath));
    };

    // A box that offers a sign-in says nothing if it was there before, and a page that demands one does.
    let is_news =
        !aftermath.had_password || (aftermath.had_sign_in_box && status.demands_sign_in());
    if may_be_signed_out && is_news {
        let refusal = Refusal::Write(write.clone(), Denial::SignIn, Vec::new());
        Some(Verdict::Refused(refusal))
    } else if may_be_sent_back && is_form_sent_back(aftermath, &complaints, progress) {
        Some(Verdict::Refused(Refusal::FormCameBack(fullest_words(
            complaints, aftermath,
        ))))
    } else if complaints.is_empty() && lacks_marker && !progress.has_arrived {
        // In place of its usual words, the page has said that something failed.
        complained(lines_of_failure(aftermath))
    } else {
        complained(complaints)
    }
}

fn complained(complaints: Vec<String>) -> Option<Verdict> {
    (!complaints.is_empty()).then_some(Verdict::Refused(Refusal::Complaints(complaints)))
}

/// A site that has stored a form may show a fresh one, with a warning about something else. That
/// must not count as a refusal, or the form would be sent again.
fn is_form_sent_back(aftermath: &Aftermath, complaints: &[String], progress: Progress) -> bool {
    aftermath.fields.iter().any(|(label, holds_value)| {
        let is_named = complaints.iter().any(|text| contains_phrase(text, label));
        *holds_value || is_named || progress.stayed_on_page
    })
}

/// A site may mark a field's label as an error, and say what is wrong with the field elsewhere.
fn fullest_words(complaints: Vec<String>, aftermath: &Aftermath) -> Vec<String> {
    let lines = lines_of_failure(aftermath);
    let mut words = Vec::new();
    for complaint in complaints {
        let mut fuller = lines
            .iter()
            .filter(|line| contains_phrase(line, &complaint));
        let fullest = fuller.find(|line| line.len() > complaint.len()).cloned();
        words.push(fullest.unwrap_or(complaint));
    }
    words.dedup();
    words
}

fn lines_of_failure(aftermath: &Aftermath) -> Vec<String> {
    let lines = aftermath.new_lines.iter();
    let short = lines.filter(|line| line.chars().count() <= LONGEST_COMPLAINT);
    let failing = short.filter(|line| has_error_word(line) || aftermath.red_lines.contains(line));
    failing.take(MOST_COMPLAINTS).cloned().collect()
}
