//! Replaces a field's text, and checks that the field kept it.

use std::time::Duration;

use serde_json::{Value, json};

use super::perform::RESPOND_WITHIN;
use super::{Delivery, OrMoved, Page, PageError, Readiness, ReadyElement, keyboard};
use crate::domain::element::query::Query;
use crate::domain::words;

/// Inputs whose parts depend on the locale, and which take no typed text.
const PICKERS: [&str; 7] = [
    "date",
    "time",
    "datetime-local",
    "month",
    "week",
    "color",
    "range",
];

/// Whether a field holds what was typed, allowing for the punctuation, case and decimals that it adds.
fn holds(value: &str, typed: &str, masked: bool) -> bool {
    let number = |text: &str| text.replace(',', "").trim().parse::<f64>().ok();
    let (held, wanted) = (words::squash(value), words::squash(typed));
    match number(value).zip(number(typed)).filter(|_| !masked) {
        Some((held, wanted)) => held == wanted,
        None => {
            held == wanted
                || (masked
                    && !wanted.is_empty()
                    && held.contains(&wanted)
                    && held.len() - wanted.len() <= 3)
        }
    }
}

impl Page {
    pub(super) async fn fill(
        &self,
        spot: &ReadyElement,
        text: &str,
        masked: bool,
        secret: bool,
    ) -> Result<Delivery, PageError> {
        if PICKERS.contains(&spot.control.as_str()) {
            let taken: bool = self
                .call(&spot.frame, "setValue", json!([spot.node, text]))
                .await?;
            return Ok(if taken {
                Delivery::Sent
            } else {
                Delivery::Refused(format!(
                    "a {} field does not take that value; write dates as 2031-05-28 and times as 14:30",
                    spot.control
                ))
            });
        }
        if secret {
            self.call::<Value>(&spot.frame, "markSecret", json!([spot.node]))
                .await?;
        }
        if spot.one_character && text.chars().count() > 1 {
            return self.fill_boxes(spot, text).await;
        }
        let by_keys = || {
            std::iter::once(keyboard::named("Delete"))
                .chain(text.chars().map(keyboard::character))
                .collect()
        };
        let delivery = match spot.control.as_str() {
            "editor" => {
                self.type_keys(
                    spot,
                    vec![
                        keyboard::select_all(),
                        if text.is_empty() {
                            keyboard::named("Delete")
                        } else {
                            keyboard::insert(text)
                        },
                    ],
                    Duration::ZERO,
                )
                .await?
            }
            _ if masked => self.type_keys(spot, by_keys(), Duration::ZERO).await?,
            _ => self.guarded(spot, keyboard::quickly(text)).await?,
        };
        let wrong_value = async || {
            Ok::<_, PageError>(
                self.call::<Option<String>>(&spot.frame, "typedValue", json!([spot.node]))
                    .await
                    .or_moved()?
                    .flatten()
                    .filter(|value| !holds(value, text, masked)),
            )
        };
        if delivery != Delivery::Sent || wrong_value().await?.is_none() {
            return Ok(delivery);
        }
        // A mask that was not recorded may take real keys only. Typing again is safe only while nothing has come of the first time.
        let again = !(secret || masked || spot.control == "editor" || self.observed().is_some());
        if again
            && let Some(spot) = self
                .ready(
                    spot,
                    &[Query::node(spot.node)],
                    Readiness::Fill,
                    Duration::ZERO,
                )
                .await?
        {
            self.type_keys(&spot, by_keys(), Duration::ZERO).await?;
        }
        self.drain(&spot.frame).await.or_moved()?;
        Ok(
            match wrong_value()
                .await?
                .filter(|value| !(value.is_empty() && self.observed().is_some()))
            {
                Some(_) if secret => {
                    Delivery::Refused("the field did not keep the secret as it was typed".into())
                }
                Some(value) => Delivery::Refused(format!(
                    "the field holds {:?} after typing {:?}",
                    words::excerpt(&value, 60),
                    words::excerpt(text, 60)
                )),
                None => Delivery::Sent,
            },
        )
    }

    async fn fill_boxes(&self, first: &ReadyElement, code: &str) -> Result<Delivery, PageError> {
        let boxes: Vec<u32> = self
            .call(&first.frame, "codeBoxes", json!([first.node]))
            .await?;
        if boxes.len() != code.chars().count() {
            return Ok(Delivery::NotSent(format!(
                "there are {} boxes for a code of {} characters",
                boxes.len(),
                code.chars().count()
            )));
        }
        for (node, letter) in boxes.into_iter().zip(code.chars()) {
            let Some(spot) = self
                .ready(first, &[Query::node(node)], Readiness::Fill, RESPOND_WITHIN)
                .await?
            else {
                return Ok(Delivery::Refused(
                    "one of the code's boxes takes no input".into(),
                ));
            };
            self.call::<Value>(&spot.frame, "markSecret", json!([node]))
                .await?;
            if self.guarded(&spot, keyboard::character(letter)).await? != Delivery::Sent {
                return Ok(Delivery::Unknown);
            }
        }
        Ok(Delivery::Sent)
    }
}

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn a_field_may_reformat_a_value_but_not_change_it() {
        assert!(
            holds("1,200.00", "1200", false)
                && holds("AB-12", "ab12", false)
                && holds("+1 (415) 555-0132", "4155550132", true)
        );
        assert!(
            !holds("1.00", "100", false)
                && !holds("10125", "125", false)
                && !holds("Hea", "Head", false)
                && !holds("-5", "5", false)
        );
    }
}
