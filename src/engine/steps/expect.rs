//! The `expect` step.

use std::time::Instant;

use super::read::REDRAWN;
use crate::browser::{Delivery, Dom, OrMoved, ReadyElement, frames, idle};
use crate::domain::element::query::Query;
use crate::domain::failures::EXPECTATIONS_NEVER_HEAL;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Check, Target};
use crate::domain::timing::{IDLE_TO_BELIEVE_ABSENCE, POLL_INTERVAL};
use crate::domain::words::{contains_phrase, excerpt, fold};
use crate::engine::context::StepContext;
use crate::engine::resolve::{absence, place};

/// Checks what an element says.
pub async fn of_element(
    context: &StepContext<'_>,
    check: &Check,
    element: &ReadyElement,
) -> Outcome<Delivery> {
    let text = Dom::new(context.page, &element.frame)
        .read(element.node)
        .await
        .or_moved()?;
    let why = match text {
        Some(text) => objection(context, check, &text),
        None => Some(REDRAWN.to_owned()),
    };
    Ok(why.map_or(Delivery::Sent, Delivery::NotSent))
}

/// Checks the address, the title, or how often a target is on show, once the page is idle.
pub async fn of_page(context: &StepContext<'_>, check: &Check) -> Outcome<()> {
    let deadline = Instant::now() + context.timeout();
    let target = context.step().target();

    loop {
        idle::wait(context.page, IDLE_TO_BELIEVE_ABSENCE, context.timeout()).await?;
        let why = match target {
            Some(target) => count_objection(context, check, target).await?,
            None if is_of_title(context) => title_objection(context, check).await?,
            None => address_objection(context, check),
        };
        // A page in doubt may be on its way to the right one, so it gets the step's time too.
        let failure = match (why, target) {
            (Some(why), _) => Some(unmet(context, &why)),
            (None, Some(target)) => doubt_of_count(context, target).await?,
            (None, None) => None,
        };

        match failure {
            None => return Ok(()),
            Some(failure) if Instant::now() > deadline => return Err(failure),
            Some(_) => context.page.next_event(POLL_INTERVAL).await,
        }
    }
}

fn unmet(context: &StepContext<'_>, why: &str) -> Box<Failure> {
    let subject = match context.step().target() {
        Some(target) => target.rendered(context.values()).to_string(),
        None => format!("the {}", context.step().subject()),
    };
    Failure::new(FailureKind::Expectation, format!("{subject}: {why}"))
        .hint(EXPECTATIONS_NEVER_HEAL)
}

/// Why a count that meets its check shows nothing, if it does not.
async fn doubt_of_count(
    context: &StepContext<'_>,
    target: &Target,
) -> Outcome<Option<Box<Failure>>> {
    if count_matches(context, target).await?.unwrap_or_default() == 0 {
        return absence::doubt(context).await;
    }
    place::check_record(context)?;
    place::check_page(context, None).await?;
    Ok(None)
}

fn is_of_title(context: &StepContext<'_>) -> bool {
    matches!(context.step().action, Action::ExpectTitle(_))
}

async fn title_objection(context: &StepContext<'_>, check: &Check) -> Outcome<Option<String>> {
    Ok(match Dom::main(context.page).title().await.or_moved()? {
        Some(title) => objection(context, check, &title),
        None => Some("the page has not loaded".to_owned()),
    })
}

fn address_objection(context: &StepContext<'_>, check: &Check) -> Option<String> {
    let address = context.page.address();
    if let Check::Says(part) = check
        && address.contains(&part.render(context.values()))
    {
        return None;
    }
    objection(context, check, &address)
}

async fn count_objection(
    context: &StepContext<'_>,
    check: &Check,
    target: &Target,
) -> Outcome<Option<String>> {
    Ok(match count_matches(context, target).await? {
        Some(count) => objection(context, check, &count.to_string()),
        None => Some("its page or frame has not loaded".to_owned()),
    })
}

/// The matches in the step's frame, or with none in all frames. There is no count while a frame
/// can't be asked, since nothing would then seem to be there.
async fn count_matches(context: &StepContext<'_>, target: &Target) -> Outcome<Option<usize>> {
    let page = context.page;
    let step = context.step();
    let frames = match &step.frame {
        None => frames::of_current_tab(page),
        Some(name) => frames::named(page, Some(name)).await?,
    };
    if frames.is_empty() || page.is_navigating(&page.main_frame()) {
        return Ok(None);
    }

    let query = Query::written(target, step.within.as_ref(), context.values());
    let mut total = 0;
    for frame in &frames {
        let Some(count) = Dom::new(page, frame).count(&query).await.or_moved()? else {
            return Ok(None);
        };
        total += count;
    }
    Ok(Some(total))
}

/// Why a text does not meet a check, if it does not. For a count, the text is the number.
fn objection(context: &StepContext<'_>, check: &Check, text: &str) -> Option<String> {
    let said = format!("it says {:?}", excerpt(text, 100));
    let locale = context.routine().browser.locale.as_deref();

    match check {
        Check::Present => None,
        Check::Absent => (text != "0").then(|| "it is there".to_owned()),
        Check::Says(wanted) => {
            let wanted = wanted.render(context.values());
            let says_it = fold(text) == fold(&wanted) || contains_phrase(text, &wanted);
            (!says_it).then(|| format!("{said}, not {wanted:?}"))
        }
        Check::Is(condition) | Check::Count(condition) => {
            match (condition.holds(text, context.values(), locale), check) {
                (Ok(true), _) => None,
                (Ok(false), Check::Count(_)) => Some(format!("there are {text}, not {condition}")),
                (Ok(false), _) => Some(format!("{said}, which is not {condition}")),
                (Err(error), _) => Some(error.to_string()),
            }
        }
    }
}
