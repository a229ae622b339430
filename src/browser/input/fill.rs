//! Replaces a field's text or adds to it, and checks that the field kept it.

use std::time::Duration;

use super::keyboard;
use super::send::{self, Delivery, RESPOND_WITHIN};
use crate::browser::dom::{Control, Dom, Readiness, ReadyElement};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::page::Page;
use crate::domain::element::query::Query;
use crate::domain::entry::is_kept;
use crate::domain::routine::{Caret, KeyPress};
use crate::domain::words::{excerpt, squash};

/// Text for a field.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub text: &'a str,
    /// Whether the field reformats what is typed, and so gets it key by key.
    pub masked: bool,
    /// Whether it gets it key by key for another reason.
    pub keyed: bool,
    /// A secret is never typed twice, and never quoted.
    pub secret: bool,
}

pub async fn fill(
    page: &Page,
    field: &ReadyElement,
    entry: Entry<'_>,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &field.frame);
    if let Some(kind) = field.control.picker_type() {
        return set_picker(&dom, field, kind, entry.text).await;
    }
    if entry.secret {
        dom.mark_secret(field.node).await?;
    }
    if field.takes_one_character && entry.text.chars().count() > 1 {
        return fill_code_boxes(page, field, entry.text).await;
    }

    let delivery = enter(page, field, entry).await?;
    if delivery != Delivery::Sent || wrong_value(&dom, field, entry).await?.is_none() {
        return Ok(delivery);
    }
    recover(page, field, entry).await
}

pub async fn put_caret(
    page: &Page,
    field: &ReadyElement,
    caret: &Caret,
) -> Result<Delivery, PageError> {
    if Dom::new(page, &field.frame)
        .put_caret(field.node, caret)
        .await?
    {
        return Ok(Delivery::Sent);
    }
    let words = excerpt(caret.words().unwrap_or_default(), 60);
    Ok(Delivery::NotSent(format!(
        "it does not have {words:?} exactly once"
    )))
}

/// Adds text at a place in what a focused field or editor holds.
pub async fn add(
    page: &Page,
    field: &ReadyElement,
    text: &str,
    caret: &Caret,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &field.frame);
    let placed = put_caret(page, field, caret).await?;
    let replaced = match caret {
        Caret::Over(words) => words,
        _ => "",
    };
    if placed != Delivery::Sent || (text.is_empty() && replaced.is_empty()) {
        send::disarm(page, field).await;
        return Ok(placed);
    }

    let before = dom.typed_value(field.node).await?.unwrap_or_default();
    let delivery = send::guarded(page, field, keyboard::replace_selection(text)).await?;
    let after = dom.typed_value(field.node).await.or_moved()?.flatten();
    let length = |text: &str| squash(text).len();
    let is_short = after
        .is_some_and(|after| length(&after) + length(replaced) < length(&before) + length(text));
    if delivery == Delivery::Sent && is_short && !page.observed().has_activity() {
        return Ok(Delivery::Refused(
            "the field did not keep both its text and the addition".into(),
        ));
    }
    Ok(delivery)
}

/// Presses the key that pastes. A plain field that stays empty shows that nothing had been copied.
pub async fn paste(
    page: &Page,
    field: &ReadyElement,
    key: &KeyPress,
) -> Result<Delivery, PageError> {
    let delivery = send::guarded(page, field, keyboard::press(key)).await?;
    let dom = Dom::new(page, &field.frame);
    let changes = dom.next_frame().await.or_moved()?.unwrap_or_default();
    let value = dom.typed_value(field.node).await.or_moved()?.flatten();

    let was_taken = changes.changed || page.observed().has_activity();
    if delivery == Delivery::Sent && value.as_deref() == Some("") && !was_taken {
        return Ok(Delivery::Refused("there was nothing to paste".into()));
    }
    Ok(delivery)
}

async fn enter(page: &Page, field: &ReadyElement, entry: Entry<'_>) -> Result<Delivery, PageError> {
    if field.control == Control::Editor {
        let replace = match entry.text {
            "" => keyboard::named("Delete"),
            text => keyboard::insert(text),
        };
        send::one_by_one(
            page,
            field,
            vec![keyboard::select_all(), replace],
            Duration::ZERO,
        )
        .await
    } else if entry.masked || entry.keyed {
        type_over_selection(page, field, entry.text).await
    } else {
        send::guarded(page, field, keyboard::replace_selection(entry.text)).await
    }
}

async fn type_over_selection(
    page: &Page,
    field: &ReadyElement,
    text: &str,
) -> Result<Delivery, PageError> {
    let mut presses = vec![keyboard::named("Delete")];
    presses.extend(text.chars().map(keyboard::character));
    send::one_by_one(page, field, presses, Duration::ZERO).await
}

/// Deals with a field that does not hold what was entered.
async fn recover(
    page: &Page,
    field: &ReadyElement,
    entry: Entry<'_>,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &field.frame);

    // A mask that was not recorded may take real key presses only. Typing again is safe only while
    // nothing has come of the first time.
    let was_inserted = !entry.masked && !entry.keyed && field.control != Control::Editor;
    if was_inserted && !entry.secret && !page.observed().has_activity() {
        let again = dom
            .ready(&[Query::node(field.node)], Readiness::Fill, Duration::ZERO)
            .await?;
        if let Some(field) = again {
            type_over_selection(page, &field, entry.text).await?;
        }
    }
    dom.next_frame().await.or_moved()?;

    let Some(value) = wrong_value(&dom, field, entry).await? else {
        return Ok(Delivery::Sent);
    };
    // A field that submits itself when it is full, as for a code, is then emptied.
    if value.is_empty() && page.observed().has_activity() {
        return Ok(Delivery::Sent);
    }
    Ok(Delivery::Refused(if entry.secret {
        "the field did not keep the secret as it was typed".into()
    } else {
        format!(
            "the field holds {:?} after typing {:?}",
            excerpt(&value, 60),
            excerpt(entry.text, 60)
        )
    }))
}

/// What the field holds, if it is still there and that is not the entry.
async fn wrong_value(
    dom: &Dom<'_>,
    field: &ReadyElement,
    entry: Entry<'_>,
) -> Result<Option<String>, PageError> {
    let value = dom.typed_value(field.node).await.or_moved()?.flatten();
    Ok(value.filter(|value| !is_kept(value, entry.text, entry.masked)))
}

async fn set_picker(
    dom: &Dom<'_>,
    field: &ReadyElement,
    kind: &str,
    text: &str,
) -> Result<Delivery, PageError> {
    if dom.set_value(field.node, text).await? {
        return Ok(Delivery::Sent);
    }
    Ok(Delivery::Refused(format!(
        "a {kind} field does not take that value; write dates as 2031-05-28 and times as 14:30"
    )))
}

async fn fill_code_boxes(
    page: &Page,
    first: &ReadyElement,
    code: &str,
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &first.frame);
    let boxes = dom.code_boxes(first.node).await?;
    let length = code.chars().count();
    if boxes.len() != length {
        let why = format!(
            "there are {} boxes for a code of {length} characters",
            boxes.len()
        );
        return Ok(Delivery::NotSent(why));
    }

    for (node, letter) in boxes.into_iter().zip(code.chars()) {
        let ready = dom
            .ready(&[Query::node(node)], Readiness::Fill, RESPOND_WITHIN)
            .await?;
        let Some(field) = ready else {
            return Ok(Delivery::Refused(
                "one of the code's boxes takes no input".into(),
            ));
        };
        dom.mark_secret(node).await?;

        // Part of the code is in, so a miss must not lead to starting again.
        if send::guarded(page, &field, keyboard::character(letter)).await? != Delivery::Sent {
            return Ok(Delivery::Unknown);
        }
    }
    Ok(Delivery::Sent)
}
