//! Types on an on-screen keypad, by clicking the key for each character.
//!
//! The text is usually a secret, so no message here says which key it is about.

use super::pointer;
use super::send::{self, Delivery, RESPOND_WITHIN};
use crate::browser::dom::{Dom, Readiness, ReadyElement};
use crate::browser::error::PageError;
use crate::browser::page::Page;
use crate::domain::element::query::Query;

pub async fn click_keys(
    page: &Page,
    pad: &ReadyElement,
    text: &str,
) -> Result<Delivery, PageError> {
    send::disarm(page, pad).await;
    let dom = Dom::new(page, &pad.frame);

    // Half a code could count as a wrong attempt.
    let keys = dom.keypad_keys(pad.node).await?;
    if !text.chars().all(|letter| keys.contains_key(&letter)) {
        let why = "the keypad has no key for one of the characters";
        return Ok(Delivery::NotSent(why.into()));
    }

    for (index, letter) in text.chars().enumerate() {
        match click_key(page, pad, letter).await? {
            Delivery::Sent => {}
            // Part of the text is in, so a miss must not lead to starting again.
            Delivery::NotSent(why) if index > 0 => return Ok(Delivery::Refused(why)),
            other => return Ok(other),
        }
    }
    Ok(Delivery::Sent)
}

/// The key is looked up afresh, since some pads shuffle their keys after each click.
async fn click_key(page: &Page, pad: &ReadyElement, letter: char) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &pad.frame);
    let keys = dom.keypad_keys(pad.node).await?;

    if let Some(node) = keys.get(&letter) {
        let query = [Query::node(*node)];
        if let Some(key) = dom
            .ready(&query, Readiness::Pointer, RESPOND_WITHIN)
            .await?
        {
            return pointer::click(page, &key).await;
        }
    }
    let why = "one of the keypad's keys takes no click";
    Ok(Delivery::NotSent(why.into()))
}
