//! The tools that move between pages and tabs: `visit`, `back` and `tabs`.

use std::time::{Duration, Instant};

use super::arguments::{LoadState, TabsArguments, VisitArguments};
use super::effects;
use super::state::ToolState;
use super::steps::AgentEvent;
use crate::browser::dom::ReadyState;
use crate::browser::{Dom, OrMoved, Page, history, idle};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::Go;
use crate::domain::timing::{IDLE_TO_READ, IDLE_WITHIN, LOAD_WITHIN};
use crate::domain::transcript::EventKind;

/// No event tells of a document's ready state, and every visit waits for it, so it is asked often.
const READY_STATE_INTERVAL: Duration = Duration::from_millis(25);
/// How long the browser gets to show its error page, so that the next call finds it at rest.
const ERROR_PAGE_WITHIN: Duration = Duration::from_secs(5);
/// What `networkidle` means in the other browser tools that agents know.
const NETWORK_IDLE: Duration = Duration::from_millis(500);

pub async fn visit(
    state: &mut ToolState,
    page: &Page,
    arguments: &VisitArguments,
) -> Outcome<String> {
    let address = state
        .bounds
        .address(arguments.url.trim(), &page.address())?;
    effects::begin(state, page, None).await;
    let at = Instant::now();

    let loading = load(page, &address, arguments.wait_until);
    let error = match tokio::time::timeout(LOAD_WITHIN, loading).await {
        Ok(loaded) => loaded?,
        Err(_) => Some("it did not load in time".into()),
    };
    if let Some(error) = error {
        idle::wait(page, IDLE_TO_READ, ERROR_PAGE_WITHIN).await?;
        return Err(Failure::site_down(format!("can't open {address}: {error}")));
    }

    if arguments.wait_until == Some(LoadState::NetworkIdle) {
        idle::wait(page, NETWORK_IDLE, LOAD_WITHIN).await?;
    }
    idle::wait(page, Duration::ZERO, IDLE_WITHIN).await?;

    // An address that gives a download leads to no page, so no page event would make its step.
    let reached_no_page = page.observed().addresses.is_empty();
    let event = reached_no_page.then(|| AgentEvent {
        at,
        tab: page.current_tab(),
        kind: EventKind::Opened(address),
    });
    effects::conclude(state, page, event).await
}

/// Opens an address and waits for its document. Gives the network's error, if there is one.
async fn load(page: &Page, address: &str, until: Option<LoadState>) -> Outcome<Option<String>> {
    if let Some(error) = page.navigate(address).await? {
        return Ok(Some(error));
    }

    let wanted = match until {
        Some(LoadState::Load) => ReadyState::Complete,
        _ => ReadyState::Interactive,
    };
    loop {
        let ready_state = Dom::main(page).ready_state().await.or_moved()?;
        if ready_state.is_some_and(|reached| reached >= wanted) {
            return Ok(None);
        }
        page.next_event(READY_STATE_INTERVAL).await;
    }
}

pub async fn back(state: &mut ToolState, page: &Page) -> Outcome<String> {
    effects::begin(state, page, None).await;
    if !history::go(page, Go::Back).await? {
        return Err(Failure::usage("there is no page to go back to"));
    }

    history::wait_for_arrival(page, IDLE_WITHIN).await;
    effects::conclude(state, page, None).await
}

/// Switches to a tab, closes the current one, or both. The snapshot that follows lists the tabs.
pub async fn tabs(page: &Page, arguments: &TabsArguments) -> Outcome<String> {
    if let Some(number) = arguments.number {
        let has_switched = number > 0 && page.switch_to(number, Duration::ZERO).await;
        if !has_switched {
            return Err(Failure::usage(format!("there is no tab {number}")));
        }
    }
    if !arguments.close {
        return Ok(String::new());
    }

    if page.tabs().len() == 1 {
        return Err(Failure::usage("this is the last tab").hint("Use browser_close."));
    }
    page.close_tab().await?;
    Ok("Closed the tab.\n".into())
}
