//! Input as the person gave it, for pages that take no short cut: a pointer that arrives and rests,
//! every key of a text, and a list that is opened.

use std::time::Duration;

use super::fill::{self, Entry};
use super::send::{self, Delivery, RESPOND_WITHIN};
use super::{keyboard, pointer};
use crate::browser::dom::{Dom, Readiness, ReadyElement};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::page::Page;
use crate::domain::element::Manner;
use crate::domain::element::query::Query;
use crate::domain::options::NamedBy;

/// About how long a finger stays on a button.
const PRESS_LASTS: Duration = Duration::from_millis(80);

pub async fn click(page: &Page, element: &ReadyElement) -> Result<Delivery, PageError> {
    pointer::hover(page, element).await?;
    tokio::time::sleep(PRESS_LASTS).await;
    pointer::hold(page, element, PRESS_LASTS).await
}

/// Clicks into a field, types over its text, and leaves it, as far as the person did each.
pub async fn fill(
    page: &Page,
    field: &ReadyElement,
    entry: Entry<'_>,
    manner: &Manner,
) -> Result<Delivery, PageError> {
    if manner.pressed.is_some() && field.control.picker_type().is_none() {
        click_into(page, field).await?;
    }
    let Some(field) = ready(page, field, Readiness::Fill).await? else {
        return Ok(Delivery::NotSent("it takes no text after a click".into()));
    };

    let key_by_key = Entry {
        keyed: manner.keyed,
        ..entry
    };
    let delivery = fill::fill(page, &field, key_by_key).await?;
    if delivery == Delivery::Sent
        && manner.tabbed
        && let Some(field) = ready(page, &field, Readiness::Keys).await?
    {
        send::guarded(page, &field, keyboard::named("Tab")).await?;
    }
    Ok(delivery)
}

/// Clicks a control that was readied for something else. Returns whether the click arrived.
async fn click_into(page: &Page, control: &ReadyElement) -> Result<bool, PageError> {
    let Some(control) = ready(page, control, Readiness::Pointer).await? else {
        return Ok(false);
    };
    let delivery = pointer::click(page, &control).await?;
    Dom::new(page, &control.frame)
        .next_frame()
        .await
        .or_moved()?;
    Ok(delivery == Delivery::Sent)
}

/// Chooses one option of a native select with the pointer and the keys.
pub async fn choose(
    page: &Page,
    select: &ReadyElement,
    label: &str,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &select.frame);
    dom.undo_selection(select.node).await?;

    let listed = Query {
        role: "option".into(),
        name: Some(label.into()),
        within: Some(Box::new(Query::node(select.node))),
        ..Query::default()
    };
    if let Some(option) = dom
        .ready(&[listed], Readiness::Pointer, Duration::ZERO)
        .await?
    {
        return pointer::click(page, &option).await;
    }

    if !click_into(page, select).await? {
        return Ok(Delivery::NotSent("its list does not open".into()));
    }
    let Some(moves) = moves_to_option(page, select, label).await? else {
        send::unguarded(page, keyboard::named("Escape")).await?;
        return Ok(Delivery::NotSent(format!(
            "its list does not open on {label:?}"
        )));
    };

    // An open list is the browser's own, and the page sees none of these keys.
    let downs = std::iter::repeat_n("ArrowDown", moves);
    for key in ["Home"].into_iter().chain(downs).chain(["Enter"]) {
        send::unguarded(page, keyboard::named(key)).await?;
    }
    Ok(Delivery::Sent)
}

/// The page may have filled the list as it opened, so its options are read again.
async fn moves_to_option(
    page: &Page,
    select: &ReadyElement,
    label: &str,
) -> Result<Option<usize>, PageError> {
    let opened = ready(page, select, Readiness::Choice).await?;
    send::disarm(page, select).await;

    let offered = opened.and_then(|opened| opened.select).unwrap_or_default();
    match offered
        .choose(&[label.to_owned()], NamedBy::Label)
        .as_deref()
    {
        Some([option]) => {
            Dom::new(page, &select.frame)
                .keys_to_option(select.node, option)
                .await
        }
        _ => Ok(None),
    }
}

async fn ready(
    page: &Page,
    element: &ReadyElement,
    readiness: Readiness,
) -> Result<Option<ReadyElement>, PageError> {
    let dom = Dom::new(page, &element.frame);
    dom.ready(&[Query::node(element.node)], readiness, RESPOND_WITHIN)
        .await
}
