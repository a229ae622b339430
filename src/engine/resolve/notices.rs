//! Which control puts a notice away without agreeing to anything.

use crate::browser::dom::Cover;
use crate::browser::{Dom, OrMoved};
use crate::domain::element::{Element, Kind};
use crate::domain::report::Outcome;
use crate::domain::words::contains_words;
use crate::domain::words::lexicon::{self, Actions};

/// [`lexicon::dismissal_rank`] of a control that declines, which is the best way to dismiss.
const DECLINES: usize = 0;
/// The rank of a nameless control that is marked as a closing cross.
const NAMELESS_CLOSE: usize = 2;

/// The control that puts away the notice around `node`.
pub async fn dismisser(dom: &Dom<'_>, node: u32) -> Outcome<Option<Element>> {
    Ok(dom.cover(node).await.or_moved()?.and_then(best_dismisser))
}

/// Whether `node` is the control that puts away a notice which floats over the page.
pub async fn is_dismisser(dom: &Dom<'_>, node: u32) -> Outcome<bool> {
    let notice = dom.cover(node).await.or_moved()?;
    let control = notice
        .filter(|notice| notice.floats)
        .and_then(best_dismisser);
    Ok(control.is_some_and(|control| control.node == node))
}

fn best_dismisser(cover: Cover) -> Option<Element> {
    let is_consent = lexicon::is_about_consent(&cover.text);
    let asks_for_input = cover
        .controls
        .iter()
        .any(|control| control.secret || control.tag == "textarea");
    let may_be_closed = !lexicon::needs_a_person(&cover.text) && !asks_for_input;
    let asks_for_decision = cover.controls.iter().any(decides);

    let is_allowed = |rank: usize, control: &Element| {
        if is_consent {
            return rank == DECLINES || may_be_closed;
        }
        // Anywhere else, a refusal may refuse something real.
        let label = &control.label;
        let answers_nothing = if asks_for_decision {
            rank == NAMELESS_CLOSE || lexicon::postpones(label)
        } else {
            rank != DECLINES || lexicon::declines_offer(label)
        };
        may_be_closed && answers_nothing && !leads_away(control)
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

/// Whether a control approves or rejects. "Allow" only grants the site a permission.
fn decides(control: &Element) -> bool {
    let actions = Actions::of(&control.label);
    let approves = actions.includes("approve") && !contains_words(&control.label, "allow");
    approves || actions.includes("reject")
}

/// A link may change data by GET, which nothing would hold back.
fn leads_away(control: &Element) -> bool {
    !control.href.is_empty() && !control.href.starts_with('#')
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
        let cases: [(&str, &[&str], Option<&str>); 9] = [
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
            ("Ada has sent an invoice", &["Pay", "Do not accept"], None),
            ("Ada has reported a post", &["Approve", "Dismiss"], None),
            (
                "Ada invites you",
                &["Accept", "No thanks", "Later"],
                Some("Later"),
            ),
            (
                "Get our newsletter",
                &["Subscribe", "No thanks"],
                Some("No thanks"),
            ),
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
                floats: true,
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
