//! Which control puts a notice away without agreeing to anything.

use crate::browser::dom::Cover;
use crate::browser::{Dom, OrMoved};
use crate::domain::element::{Element, Kind};
use crate::domain::report::Outcome;
use crate::domain::words::lexicon::{self, Actions};

/// [`lexicon::dismissal_rank`] of a control that declines, which is the best way to dismiss.
const DECLINES: usize = 0;
/// The rank of a nameless control that is marked as a closing cross.
const NAMELESS_CLOSE: usize = 2;

/// The control that puts away the notice around `node`.
pub async fn dismisser(dom: &Dom<'_>, node: u32) -> Outcome<Option<Element>> {
    Ok(dom.cover(node).await.or_moved()?.and_then(best_dismisser))
}

fn best_dismisser(cover: Cover) -> Option<Element> {
    let is_consent = lexicon::is_about_consent(&cover.text);
    let asks_for_input = cover
        .controls
        .iter()
        .any(|control| control.secret || control.tag == "textarea");
    let may_be_closed = !lexicon::needs_a_person(&cover.text) && !asks_for_input;

    let is_allowed = |rank: usize, control: &Element| {
        if rank != DECLINES {
            may_be_closed
        } else if Actions::of(&control.label).includes("reject") {
            // "Reject" on anything but a consent notice may reject something real.
            is_consent
        } else {
            may_be_closed || is_consent
        }
    };

    let ranked = cover
        .controls
        .into_iter()
        .filter_map(|control| Some((rank_of(&control)?, control)));
    let allowed = ranked.filter(|(rank, control)| is_allowed(*rank, control));
    allowed
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, control)| control)
}

fn rank_of(control: &Element) -> Option<usize> {
    if control.kind() != Kind::Button || control.disabled {
        return None;
    }
    let is_nameless_close = control.label.is_empty()
        && (control.class.contains("close") || control.icon.contains("close"));
    lexicon::dismissal_rank(&control.label).or(is_nameless_close.then_some(NAMELESS_CLOSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_notice_is_put_away_only_by_a_control_that_agrees_to_nothing() {
        let cases: [(&str, &[&str], Option<&str>); 5] = [
            (
                "We use cookies",
                &["Accept all", "Close", "Reject all"],
                Some("Reject all"),
            ),
            ("We use cookies", &["Accept all"], None),
            (
                "See what is new",
                &["Take the tour", "Close"],
                Some("Close"),
            ),
            ("Ada has sent an invoice", &["Approve", "Reject"], None),
            (
                "Please accept our new terms of service",
                &["Accept", "Close"],
                None,
            ),
        ];

        for (text, labels, expected) in cases {
            let button = |label: &&str| Element {
                role: "button".into(),
                label: label.to_string(),
                ..Element::default()
            };
            let cover = Cover {
                text: text.into(),
                controls: labels.iter().map(button).collect(),
            };

            assert_eq!(
                best_dismisser(cover)
                    .map(|control| control.label)
                    .as_deref(),
                expected,
                "{text}"
            );
        }
    }
}
