//! Sends the protocol's input commands, and learns from the guard whether they arrived.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;

use crate::browser::dom::{Dom, ReadyElement};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::events::{PageEvent, ScriptMessage};
use crate::browser::frames;
use crate::browser::page::Page;
use crate::browser::state::State;

/// The guard reports as the first event arrives, so this is only reached if the event went nowhere.
const GUARD_REPORTS_WITHIN: Duration = Duration::from_secs(2);
/// How long a checkbox, a file chooser or a list of options may take to respond. A list may have to
/// ask its server.
pub const RESPOND_WITHIN: Duration = Duration::from_secs(3);
/// A swallowed key is sent again. A page that takes the focus this often in a row will keep it.
const MOST_TRIES_OF_A_KEY: usize = 3;

/// Whether input arrived. Only `NotSent` may ever be tried again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Nothing reached the page, for this reason.
    NotSent(String),
    Sent,
    /// It arrived, and the control did not take it.
    Refused(String),
    Unknown,
}

/// One of the protocol's input commands.
#[derive(Clone)]
pub struct InputCommand {
    pub method: &'static str,
    pub params: Value,
}

/// Sends commands all at once. Awaited one by one, each mouse move would wait for the next frame.
pub async fn unguarded(page: &Page, commands: Vec<InputCommand>) -> Result<(), PageError> {
    let tab = page.tab()?;
    let calls = commands
        .into_iter()
        .map(|command| tab.call(command.method, command.params));

    for reply in join_all(calls).await {
        // A tab that the input closed answers with an error.
        reply.map_err(PageError::from).or_moved()?;
    }
    Ok(())
}

/// Sends commands to an element whose guard is armed.
pub async fn guarded(
    page: &Page,
    element: &ReadyElement,
    commands: Vec<InputCommand>,
) -> Result<Delivery, PageError> {
    unguarded(page, commands).await?;

    let report = |state: &mut State| {
        state.events().find_map(|event| match event {
            PageEvent::Message(_, ScriptMessage::Guard { token, hit })
                if *token == element.token =>
            {
                Some(*hit)
            }
            _ => None,
        })
    };
    let delivery = match page.until(GUARD_REPORTS_WITHIN, report).await {
        Some(true) => Delivery::Sent,
        Some(false) => Delivery::NotSent("something else got in the way".into()),
        None => Delivery::Unknown,
    };

    // A guard that is hit disarms itself as the input ends. Those of the frames around it saw nothing.
    let has_outer_guards =
        frames::is_nested(page, &element.frame) && !page.is_navigating(&element.frame);
    if delivery != Delivery::Sent || has_outer_guards {
        disarm(page, element).await;
    }
    Ok(delivery)
}

/// Takes the guards off an element's frame and those around it.
pub async fn disarm(page: &Page, element: &ReadyElement) {
    let mut next = Some(element.frame.clone());
    while let Some(frame) = next {
        // A frame that has gone has no guard.
        let _ = Dom::new(page, &frame).disarm_guard().await;
        next = frames::parent(page, &frame);
    }
}

/// Sends each key's commands after the page has dealt with the last, as editors and masks expect.
pub async fn one_by_one(
    page: &Page,
    element: &ReadyElement,
    presses: Vec<Vec<InputCommand>>,
    pause: Duration,
) -> Result<Delivery, PageError> {
    let mut presses = presses.into_iter();
    let Some(first) = presses.next() else {
        disarm(page, element).await;
        return Ok(Delivery::Sent);
    };

    let delivery = guarded(page, element, first).await?;
    if delivery != Delivery::Sent {
        return Ok(delivery);
    }

    for press in presses {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        let delivery = next_key(page, element, press).await?;
        if delivery != Delivery::Sent {
            return Ok(delivery);
        }
    }

    let dom = Dom::new(page, &element.frame);
    if !page.is_navigating(&element.frame) && dom.was_cut_short().await.or_moved()? == Some(true) {
        return Ok(lost_focus());
    }
    Ok(Delivery::Sent)
}

/// Sends a key after the first. Part of the text is in, so it never gives `NotSent`.
async fn next_key(
    page: &Page,
    element: &ReadyElement,
    press: Vec<InputCommand>,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &element.frame);

    for _ in 0..MOST_TRIES_OF_A_KEY {
        let next = with_new_token(page, element);
        if dom.arm_for_next_key(next.token).await.or_moved()? != Some(true) {
            break;
        }
        match guarded(page, &next, press.clone()).await? {
            Delivery::NotSent(_) => {}
            delivery => return Ok(delivery),
        }
    }
    Ok(lost_focus())
}

fn lost_focus() -> Delivery {
    let why = "the page took the focus away during the typing; the rest of the text was not typed";
    Delivery::Refused(why.into())
}

/// The same element, for a further input that its guard reports on separately.
pub fn with_new_token(page: &Page, element: &ReadyElement) -> ReadyElement {
    ReadyElement {
        token: page.token(),
        ..element.clone()
    }
}
