//! Keeps a step from working on another page or record than the one that was meant.
//!
//! [`arrival_after`] notes where each navigation ended. While that is where it should be, the checks
//! here ask the page nothing.

use crate::browser::{Dom, OrMoved, Page};
use crate::domain::address::without_query;
use crate::domain::arrival::{Arrival, KnownPage};
use crate::domain::element::Fingerprint;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Step, Target, record_varies};
use crate::engine::context::StepContext;
use crate::engine::outcome::{Skip, StepOutcome};

const IF_RIGHTLY_MOVED: &str = "Nothing was done there. If it is the right page, give the step that \
                                leads to it `then: { address: … }`.";

/// The run's last navigation, once this step is over.
pub fn arrival_after(
    page: &Page,
    step: &Step,
    outcome: &StepOutcome,
    last: Option<Arrival>,
) -> Option<Arrival> {
    // The page that was recorded here belongs to steps that this run does without.
    if matches!(
        outcome.skipped,
        Some(
            Skip::SignedIn | Skip::NoLongerNeeded | Skip::CachedAsNotNeeded | Skip::DoneByPrevious
        )
    ) {
        return last.map(|last| Arrival {
            recorded: None,
            ..last
        });
    }
    if !outcome.sent || step.is_browserless() {
        return last;
    }
    // A written `then` has said which page is meant, and it has held.
    if says_where_it_leads(step) {
        return None;
    }
    let observed = page.observed();
    if observed.addresses.is_empty() {
        return last;
    }

    // A link that wrote is an action, and may lead anywhere afterwards.
    let follows_write = step.triggers() && observed.accepted_writes().next().is_some();
    let asked = outcome.asked.clone().filter(|_| !follows_write);
    let (asked, link) = asked.map(|link| (link.address, link.label)).unzip();
    Some(Arrival {
        address: page.address(),
        asked,
        link: link.unwrap_or_default(),
        recorded: recorded_page(step),
        follows_write,
    })
}

/// Whether a person has written what must follow a step.
pub(super) fn says_where_it_leads(step: &Step) -> bool {
    let recorded = step.effect().map_or("", |effect| &effect.see);
    let has_written_marker = step
        .then
        .see
        .as_ref()
        .is_some_and(|see| see.to_string() != recorded);
    step.then.address.is_some() || has_written_marker
}

fn recorded_page(step: &Step) -> Option<KnownPage> {
    let effect = step.effect().filter(|effect| !effect.address.is_empty())?;
    let marker = Target::parse(&effect.see).ok();
    let heading = marker.filter(|marker| marker.role == "heading");
    let names = heading.iter().flat_map(|heading| &heading.names);

    Some(KnownPage {
        pattern: effect.address.clone(),
        headings: names
            .filter_map(|name| name.as_text())
            .map(str::to_owned)
            .collect(),
    })
}

/// The last navigation, if the tab is still where that left it.
pub(super) fn current_arrival<'a>(context: &StepContext<'a>) -> Option<&'a Arrival> {
    let arrival = context.site.arrival.as_ref()?;
    arrival.is_at(&context.page.address()).then_some(arrival)
}

/// Fails on the page of another record than the one that was asked for.
pub fn check_record(context: &StepContext<'_>) -> Outcome<()> {
    let Some(arrival) = current_arrival(context) else {
        return Ok(());
    };
    if !arrival.is_other_record(context.values().variables.values()) {
        return Ok(());
    }

    let asked = arrival.asked.as_deref().unwrap_or_default();
    let message = format!(
        "{} led to another record, at {}",
        without_query(asked),
        without_query(&arrival.address)
    );
    Err(Failure::new(FailureKind::TargetGone, message).hint(IF_RIGHTLY_MOVED))
}

/// Fails where a step that changes or reads data has found its target on another page. Any other
/// step may still be on the way to the right one.
pub async fn check_page(
    context: &StepContext<'_>,
    fingerprint: Option<&Fingerprint>,
) -> Outcome<()> {
    let step = context.step();
    let Some(arrival) = current_arrival(context) else {
        return Ok(());
    };
    let Some(known) = known_page(context, arrival, fingerprint) else {
        return Ok(());
    };

    let reads = step.is_passive() || step.inner > 0;
    let is_at_stake = if step.is_changing() {
        // A site puts its sign-in wherever it likes.
        !arrival.was_sent_to_sign_in()
    } else {
        // The site itself says which page answers a write, and which record a link such as
        // "Latest" stands for.
        let is_sites_choice =
            arrival.follows_write || (arrival.is_beside(&known) && !arrival.was_redirected());
        reads && !is_sites_choice
    };
    if !is_at_stake || !has_moved(context, arrival, &known) {
        return Ok(());
    }

    match Dom::main(context.page).page_facts().await.or_moved()? {
        Some(page) if !arrival.looks_like(&known, &page) => Err(other_page(arrival, &known)),
        _ => Ok(()),
    }
}

/// What the page was like at recording. A hand-written step knows only where its own target was
/// found, and that counts only after a redirect, since the steps before it may have been edited.
fn known_page(
    context: &StepContext<'_>,
    arrival: &Arrival,
    fingerprint: Option<&Fingerprint>,
) -> Option<KnownPage> {
    let learned = fingerprint.filter(|known| !known.page.is_empty() && arrival.was_redirected());
    let mut known = arrival
        .recorded
        .clone()
        .or(learned.map(|learned| KnownPage {
            pattern: learned.page.clone(),
            headings: Vec::new(),
        }))?;

    if let Some(fingerprint) = fingerprint
        && context.step().frame.is_none()
        && !fingerprint.element.section.is_empty()
    {
        known.headings.push(fingerprint.element.section.clone());
    }
    Some(known)
}

pub(super) fn has_moved(context: &StepContext<'_>, arrival: &Arrival, known: &KnownPage) -> bool {
    let earlier = &context.routine().steps[..context.planned.index];
    arrival.has_moved_from(known, record_varies(earlier, context.values()))
}

pub(super) fn other_page(arrival: &Arrival, known: &KnownPage) -> Box<Failure> {
    let mut message = format!(
        "this is another page: {} in place of {}",
        without_query(&arrival.address),
        known.pattern
    );
    if let Some(heading) = known.headings.first() {
        message += &format!(", which was headed {heading:?}");
    }
    Failure::new(FailureKind::TargetGone, message).hint(IF_RIGHTLY_MOVED)
}
