//! What comes before and after every action: watching for its effects, and judging them.

use std::time::Duration;

use super::arguments::DialogAnswer;
use super::permission::name_of;
use super::state::ToolState;
use super::steps::AgentEvent;
use crate::browser::downloads::{self, Demand};
use crate::browser::{DialogAnswerer, Page, idle};
use crate::domain::evidence::Observed;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Values;
use crate::domain::timing::{IDLE_TO_READ, IDLE_WITHIN};
use crate::domain::write::learn::only_asks;
use crate::domain::write::{Denial, Exchange, Stage};

/// Longer than the usual delay after which a field saves itself.
const AUTOSAVE_WITHIN: Duration = Duration::from_secs(2);
/// How long a download that an action began may take, so that the agent is not kept waiting.
const DOWNLOAD_WITHIN: Duration = Duration::from_secs(10);

/// Starts to watch for an action's effects. What came earlier belongs to the step before.
pub async fn begin(state: &mut ToolState, page: &Page, dialog: Option<&DialogAnswer>) {
    state.steps.add_page_events(page).await;

    let mut answerers: Vec<DialogAnswerer> = Vec::new();
    if let Some(answer) = dialog {
        let reply = answer.reply();
        answerers.push(Box::new(move |_: &str, _| Ok(reply.clone())));
    }
    page.begin_observing(answerers);
}

/// Waits for an action's effects, and gives notes on them for the agent.
///
/// `event` is the action, unless the browser's own events tell of it. It is logged only if it
/// worked.
pub async fn conclude(
    state: &mut ToolState,
    page: &Page,
    event: Option<AgentEvent>,
) -> Outcome<String> {
    wait_until_idle(page).await?;
    let observed = page.observed();

    let mut notes = String::new();
    for text in &observed.dialogs {
        notes += &format!("A dialog said {text:?}.\n");
    }

    let failure = held_request_failure(state, &observed)
        .or_else(|| dialog_failure(&observed))
        .or_else(|| site_failure(&observed, event.as_ref()));
    let accepted_write = observed.accepted_writes().next();
    match (failure, accepted_write) {
        (Some(failure), None) => return Err(failure),
        // The action is done, whatever followed. An error would make the agent try it again.
        (Some(failure), Some(request)) => {
            notes += &format!("{request} was sent; do not repeat it. After it, {failure}.\n");
        }
        (None, Some(_)) => state.denied = None,
        (None, None) => {}
    }

    notes += &keep_downloads(state, page).await?;
    if let Some(event) = event {
        state.steps.add(event);
    }
    state.steps.add_page_events(page).await;
    Ok(notes)
}

/// Leaves time for a field that was just filled to save itself.
pub async fn wait_for_autosave(state: &mut ToolState, page: &Page) -> Outcome<()> {
    if let Some(entered_at) = state.value_entered_at.take() {
        tokio::time::sleep(AUTOSAVE_WITHIN.saturating_sub(entered_at.elapsed())).await;
        conclude(state, page, None).await?;
    }
    Ok(())
}

/// Waits for the page, and follows the action into a tab that it opened.
async fn wait_until_idle(page: &Page) -> Outcome<()> {
    idle::wait(page, IDLE_TO_READ, IDLE_WITHIN).await?;

    let observed = page.observed();
    if let Some(tab) = observed.opened_tab
        && observed.held_origins.is_empty()
        && dropped_write(&observed).is_none()
    {
        page.switch_to(tab, Duration::ZERO).await;
        idle::wait(page, IDLE_TO_READ, IDLE_WITHIN).await?;
    }
    Ok(())
}

/// The failure for a request that was not let out. A write that was denied is noted in the state.
fn held_request_failure(state: &mut ToolState, observed: &Observed) -> Option<Box<Failure>> {
    if let Some(origin) = observed.held_origins.first() {
        return Some(state.bounds.out_of_bounds(origin));
    }

    let request = name_of(&dropped_write(observed)?.write);
    let message =
        format!("{request} would change data, and the user did not allow it; it was not sent");
    state.denied = Some(request);
    Some(Failure::usage(message))
}

fn dropped_write(observed: &Observed) -> Option<&Exchange> {
    let mut writes = observed.writes.iter();
    writes.find(|each| each.stage == Stage::Dropped)
}

fn dialog_failure(observed: &Observed) -> Option<Box<Failure>> {
    let why = observed.unanswered_dialog.as_ref()?;
    let failure = Failure::new(FailureKind::Dialog, format!("{why}, so it was dismissed"));
    Some(failure.hint("Do it again with `dialog` to answer it."))
}

/// The failure for a page that the site refused, or for a refused write of the agent's own.
fn site_failure(observed: &Observed, event: Option<&AgentEvent>) -> Option<Box<Failure>> {
    let document = observed.last_document();
    if let Some((response, why)) = document.and_then(|each| Some((each, each.refusal()?))) {
        let message = format!("the site answered {} with {why}", response.request);
        return Some(Failure::site_down(message));
    }

    // Writes that a page sends as it loads are not the agent's doing.
    event?;
    let writes = observed.writes.iter();
    writes
        .filter(|each| !only_asks(None, &each.write, false))
        .find_map(write_failure)
}

fn write_failure(exchange: &Exchange) -> Option<Box<Failure>> {
    let why = match exchange.reply()?.denial()? {
        Denial::Status(status, _) => format!("status {status}"),
        Denial::Network(error) => error,
        Denial::Body(words) | Denial::Partial(words) => format!("a refusal, {words:?}"),
        Denial::SignIn => "its sign-in page".to_owned(),
    };
    let request = &exchange.write.request;
    Some(Failure::site_down(format!(
        "the site answered {request} with {why}"
    )))
}

/// Moves finished downloads into place, and gives a note for each.
async fn keep_downloads(state: &mut ToolState, page: &Page) -> Outcome<String> {
    let mut notes = String::new();
    for download in downloads::wait(page, Demand::Optional, DOWNLOAD_WITHIN).await? {
        let path = downloads::keep(
            &download,
            None,
            &Values::default(),
            &state.redactor,
            &state.download_folder,
        )?;
        notes += &format!("Downloaded {}.\n", path.display());
        state.downloads.push(path);
    }
    Ok(notes)
}
