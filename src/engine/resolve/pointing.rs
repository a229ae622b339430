//! Moves the pointer as the person did on the way to a target. None of this is a heal.
//!
//! Each function returns whether the target is worth another look.

use std::time::Duration;

use super::healer::Healer;
use crate::browser::{Delivery, InputAction, OrMoved, Readiness, input};
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;

/// What has been done for one step. Each is done once.
#[derive(Default)]
pub struct Pointing {
    has_clicked: bool,
    has_pointed: bool,
}

impl Pointing {
    /// Some fields take text only once they have been clicked.
    pub async fn click_field(&mut self, healer: &Healer<'_>, node: u32) -> Outcome<bool> {
        if healer.target.fingerprint.manner.pressed.is_none() || self.has_clicked {
            return Ok(false);
        }
        let (dom, query) = (healer.dom(), [Query::node(node)]);
        let Some(field) = dom
            .ready(&query, Readiness::Pointer, Duration::ZERO)
            .await?
        else {
            return Ok(false);
        };

        self.has_clicked = true;
        let clicking = input::perform(healer.context.page, &field, &InputAction::CLICK);
        let clicked = healer.context.gate.with_writes_held(clicking).await;
        Ok(clicked.or_moved()? == Some(Delivery::Sent))
    }

    /// The recorder saw the target under the pointer, where it may have another name or icon.
    pub async fn point_at_recorded_place(&mut self, healer: &Healer<'_>) -> Outcome<bool> {
        let has_pointed = std::mem::replace(&mut self.has_pointed, true);
        if has_pointed || healer.target.fingerprint.manner.pressed.is_none() {
            return Ok(false);
        }
        let Some(in_its_place) = healer.target.query_by_place() else {
            return Ok(false);
        };

        if !point_at(healer, in_its_place).await? {
            return point_at_menu_in_row(healer).await;
        }

        // Most elements stay as they are, and waiting for those would hold up every heal.
        let dom = healer.dom();
        let changes = dom.next_frame().await.or_moved()?;
        Ok(changes.is_none_or(|changes| changes.changed)
            || dom.present(&healer.target.query()).await?.is_some())
    }
}

/// A row's menu may be drawn only while the pointer is on the box around it. That is the innermost
/// of the target's recorded ancestors that is there.
async fn point_at_menu_in_row(healer: &Healer<'_>) -> Outcome<bool> {
    let target = healer.target;
    let Some(row) = target
        .step
        .within
        .as_ref()
        .filter(|_| target.is_in_named_row())
    else {
        return Ok(false);
    };
    let row = Query::written(row, None, target.values);

    for css in ancestors_in_row(&target.element().path) {
        let ancestor = Query {
            css: Some(css),
            within: Some(Box::new(row.clone())),
            ..Query::default()
        };
        if point_at(healer, ancestor).await? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Selectors for the ancestors that a path has below its table's row, the innermost first.
fn ancestors_in_row(path: &str) -> Vec<String> {
    let as_selector = |part: &str| match part.split_once('[') {
        Some((tag, place)) => format!("{tag}:nth-of-type({})", place.trim_end_matches(']')),
        None => format!("{part}:first-of-type"),
    };
    let Some(cell) = path.rfind("/td") else {
        return Vec::new();
    };
    let parts: Vec<_> = path[cell + 1..].split('/').map(as_selector).collect();
    (1..parts.len())
        .rev()
        .map(|length| parts[..length].join(" > "))
        .collect()
}

/// Many rows show their controls only under the pointer, which passes over a row on its way.
pub async fn point_at_row(healer: &Healer<'_>) -> Outcome<bool> {
    match &healer.target.step.within {
        Some(row) => point_at(healer, Query::written(row, None, healer.target.values)).await,
        None => Ok(false),
    }
}

async fn point_at(healer: &Healer<'_>, query: Query) -> Outcome<bool> {
    let (dom, query) = (healer.dom(), [query]);
    let Some(element) = dom.ready(&query, Readiness::Hover, Duration::ZERO).await? else {
        return Ok(false);
    };
    let pointing = input::perform(healer.context.page, &element, &InputAction::Hover);
    Ok(pointing.await.or_moved()? == Some(Delivery::Sent))
}
