//! Whether it means anything that a target is not there.
//!
//! Everything is absent from a sign-in page, an error page or the wrong page. So a check of
//! absence, an `if`, an `optional` step and an empty loop count only on the page that was meant.

use super::place;
use crate::browser::{Dom, OrMoved, frames};
use crate::domain::address::without_query;
use crate::domain::arrival::{Arrival, PageFacts};
use crate::domain::failures::needs_sign_in;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Check, Gesture, Step};
use crate::domain::words::lexicon::Actions;
use crate::engine::context::StepContext;

const IF_RIGHT_PAGE: &str =
    "If it is the right page, `expect` something that only it has just before this step.";

/// Why absence shows nothing here, if it does not.
pub async fn doubt(context: &StepContext<'_>) -> Outcome<Option<Box<Failure>>> {
    place::check_record(context)?;
    let neighbours = Neighbours::of(context);

    if let Some(request) = failed_read(context)
        && !neighbours.next_needs_element()
    {
        let message = format!("the page is not whole: the site answered {request}");
        return Ok(Some(Failure::site_down(message)));
    }
    if neighbours.last_has_seen_page() {
        return Ok(None);
    }

    let page = context.page;
    let frame = frames::one_named(page, context.step().frame.as_deref()).await?;
    let dom = Dom::new(page, &frame.unwrap_or_else(|| page.main_frame()));
    let Some(facts) = dom.page_facts().await.or_moved()? else {
        return Ok(Some(Failure::site_down("the page kept loading".to_owned())));
    };

    if is_unwanted_sign_in(context, &neighbours, &facts) {
        let message = "the site asks for a sign-in in place of the page".to_owned();
        return Ok(Some(needs_sign_in(context.routine(), message)));
    }
    if !neighbours.next_needs_element()
        && let Some(challenge) = dom.challenge().await.or_moved()?
        && let Some(failure) = challenge.in_place_of_page()
    {
        return Ok(Some(failure));
    }
    Ok(error_page(&neighbours, &facts).or_else(|| other_page(context, &neighbours, &facts)))
}

/// A request for the page's data that the server failed at, and has not answered since.
fn failed_read(context: &StepContext<'_>) -> Option<String> {
    let responses = context.page.observed().responses;

    responses.iter().enumerate().find_map(|(index, response)| {
        let status = response
            .result
            .clone()
            .ok()
            .filter(|status| *status >= 500)?;
        let was_retried = responses[index + 1..]
            .iter()
            .any(|later| later.request == response.request);
        (!response.request.is_write() && !was_retried)
            .then(|| format!("{} with status {status}", response.request))
    })
}

fn is_unwanted_sign_in(
    context: &StepContext<'_>,
    neighbours: &Neighbours<'_>,
    facts: &PageFacts,
) -> bool {
    let arrival = place::current_arrival(context);
    let is_sign_in = facts.is_sign_in() || arrival.is_some_and(Arrival::was_sent_to_sign_in);
    let is_wanted = context.step().sign_in
        || neighbours.sign_in_later()
        || neighbours.last_signed_out()
        || arrival.is_some_and(Arrival::was_meant_for_sign_in);

    is_sign_in && !is_wanted
}

fn error_page(neighbours: &Neighbours<'_>, facts: &PageFacts) -> Option<Box<Failure>> {
    // Single-page sites serve working pages with a 404. The next step will show whether this is one.
    let may_work = facts.status == 404 && neighbours.next_needs_element();
    if facts.status < 400 || may_work {
        return None;
    }
    let message = format!("this is an error page, with status {}", facts.status);
    Some(Failure::site_down(message).hint(IF_RIGHT_PAGE))
}

fn other_page(
    context: &StepContext<'_>,
    neighbours: &Neighbours<'_>,
    facts: &PageFacts,
) -> Option<Box<Failure>> {
    let arrival = place::current_arrival(context)?;
    // The step's frame has not said which page the tab is at.
    if context.step().frame.is_some() {
        return None;
    }

    if let Some(known) = &arrival.recorded {
        let is_other =
            place::has_moved(context, arrival, known) && !arrival.looks_like(known, facts);
        return (is_other && !neighbours.next_needs_element())
            .then(|| place::other_page(arrival, known));
    }
    if arrival.fits_what_was_asked(facts)
        || neighbours.next_needs_element()
        || neighbours.last_signed_out()
    {
        return None;
    }
    let message = format!(
        "{} led to another page, {}",
        without_query(arrival.asked.as_deref()?),
        without_query(&arrival.address)
    );
    Some(Failure::new(FailureKind::TargetGone, message).hint(IF_RIGHT_PAGE))
}

/// The steps around the one that has found nothing.
struct Neighbours<'a> {
    /// Those before it that a run must have passed, nearest first.
    earlier: Vec<&'a Step>,
    /// Those after it and the steps inside it.
    later: &'a [Step],
}

impl<'a> Neighbours<'a> {
    fn of(context: &StepContext<'a>) -> Self {
        Self::at(&context.routine().steps, context.planned.index)
    }

    fn at(steps: &'a [Step], own: usize) -> Self {
        let mut earlier = Vec::new();
        let mut index = 0;
        while index < own {
            let step = &steps[index];
            let is_around_own = index + step.inner >= own;
            if is_around_own || matches!(step.action, Action::Use(..)) {
                earlier.push(step);
                index += 1;
                continue;
            }

            // A branch or a loop may have led anywhere, so what came before it says nothing.
            if step.inner > 0 {
                earlier.clear();
            } else if !proves_nothing(step) {
                earlier.push(step);
            }
            index += 1 + step.inner;
        }
        earlier.reverse();

        let later = steps.get(own + 1 + steps[own].inner..).unwrap_or_default();
        Self { earlier, later }
    }

    /// Whether the step before has found something on this very page.
    fn last_has_seen_page(&self) -> bool {
        self.earlier.first().is_some_and(|last| {
            let stays = last.is_passive() || matches!(last.gesture(), Some(Gesture::Fill(_)));
            let checks_page = matches!(
                last.action,
                Action::ExpectAddress(_) | Action::ExpectTitle(_)
            );
            (stays && last.target().is_some())
                || checks_page
                || (matches!(last.action, Action::Each(_)) && !last.is_about_values())
                || place::says_where_it_leads(last)
        })
    }

    fn last_signed_out(&self) -> bool {
        self.earlier
            .first()
            .is_some_and(|last| Actions::of(&last.subject()).includes("sign out"))
    }

    /// Whether a later step signs in, before any opens another page.
    fn sign_in_later(&self) -> bool {
        let mut on_page = self
            .later
            .iter()
            .take_while(|step| !matches!(step.action, Action::Open(_)));
        on_page.any(|step| step.sign_in || (step.target().is_some() && !step.secrets().is_empty()))
    }

    /// Whether the run will next need an element of this page, and so stop if it is the wrong one.
    fn next_needs_element(&self) -> bool {
        let mut index = 0;
        while let Some(step) = self.later.get(index) {
            if matches!(step.action, Action::Use(..)) {
                index += 1;
            } else if proves_nothing(step) {
                index += 1 + step.inner;
            } else {
                return step.target().is_some() || step.within.is_some();
            }
        }
        false
    }
}

/// Whether a step can pass on any page.
fn proves_nothing(step: &Step) -> bool {
    let may_find_nothing = matches!(
        step.gesture(),
        Some(Gesture::If | Gesture::Expect(Check::Absent | Check::Count(_)))
    );
    let may_be_left_out = step.optional || step.when.is_some();
    let takes_any_page = step.is_browserless() || matches!(step.action, Action::Capture(..));
    may_find_nothing || may_be_left_out || takes_any_page
}
