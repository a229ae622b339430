//! Which moves a search may make, and in which order. None of them answers a question, agrees to
//! anything, or follows a link that may change data.

use super::survey::Survey;
use super::target::StepTarget;
use crate::domain::address::{acts_on_record_of, segments};
use crate::domain::element::{Element, Kind};
use crate::domain::matching;
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{fold, share_a_word, stems};

/// The kinds of move, the least intrusive first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    /// Opens a menu, a tab or a section.
    Open,
    /// Goes on to a form's next part.
    Forward,
    /// Follows a link to another of the site's pages.
    Visit,
}

/// The moves on a page, the likeliest first.
pub fn on_page<'a>(target: &StepTarget<'_>, survey: &'a Survey) -> Vec<(Way, &'a Element)> {
    let is_in_reach = |element: &&Element| {
        let is_for_other_record =
            element.outside || (element.in_row && target.step.within.is_none());
        element.kind() == Kind::Button
            && element.is_usable()
            && !element.open
            && !is_for_other_record
    };
    let elements = survey.snapshot.elements.iter().filter(is_in_reach);
    let mut ways: Vec<_> = elements
        .filter_map(|element| Some((way_by(target, survey, element)?, element)))
        .collect();

    let [left, top, ..] = target.element().rect;
    ways.sort_by_key(|(way, element)| {
        let [x, y, ..] = element.rect;
        let distance = x.abs_diff(left).saturating_add(y.abs_diff(top));
        let is_named_for_it = says_more(element) || shares_a_word(target.element(), element);
        (*way, !is_named_for_it, distance)
    });
    ways
}

fn way_by(target: &StepTarget<'_>, survey: &Survey, element: &Element) -> Option<Way> {
    // What was there at recording, and was not used then, is no new part of the way.
    let is_new = target.fingerprint.is_new(element);
    if only_opens(element) || (is_new && may_open(element)) {
        return (is_new || says_more(element) || element.role == "tab").then_some(Way::Open);
    }
    if !is_new || !only_shows(&element.href) {
        return None;
    }

    if goes_forward(&element.label) {
        Some(Way::Forward)
    } else {
        may_lead_to(target, &survey.snapshot.address, element).then_some(Way::Visit)
    }
}

fn says_more(element: &Element) -> bool {
    Actions::of(&element.label).includes("more")
}

fn shares_a_word(target: &Element, element: &Element) -> bool {
    let known = format!("{} {} {}", target.label, target.section, target.href);
    share_a_word(&known, &element.label)
}

fn stays_on_page(element: &Element) -> bool {
    let is_route = element.href.starts_with("#/") || element.href.starts_with("#!");
    (element.href.is_empty() || element.href.starts_with('#')) && !is_route && !element.submits
}

/// Whether an element says by its markup that a click can do nothing but show more of the page.
pub fn only_opens(element: &Element) -> bool {
    let is_dots = !element.label.is_empty()
        && element
            .label
            .chars()
            .all(|letter| "⋮⋯…•·.".contains(letter));
    let is_opener =
        (element.opens || is_dots) && element.kind() == Kind::Button && !element.disabled;
    let has_safe_name = element.role == "tab" || lexicon::only_looks(&element.label);

    is_opener && stays_on_page(element) && has_safe_name && !matching::actions(element).is_harmful()
}

/// Whether it says so by its words, as "Filter" and "Show details" do.
fn may_open(element: &Element) -> bool {
    let actions = matching::actions(element);
    let shows = ["more", "view", "search", "settings"]
        .iter()
        .any(|action| actions.includes(action));
    shows && stays_on_page(element) && lexicon::only_looks(&element.label) && !actions.is_harmful()
}

/// "Next" and "Continue" do. "OK" and "Submit" may as well hand the form in.
pub fn goes_forward(label: &str) -> bool {
    let actions = Actions::of(label);
    let says_next = actions.includes("proceed") || fold(label).starts_with("review");
    says_next
        && !actions.includes("commit")
        && !actions.includes("run")
        && lexicon::only_looks(label)
}

/// Whether an address is on this site, and by its words only shows a page.
pub fn only_shows(href: &str) -> bool {
    let is_local = href.is_empty() || href.starts_with(['/', '#']);
    let nouns_aside = stems(href)
        .into_iter()
        .filter(|word| !lexicon::is_also_noun(word));
    let wording: Vec<_> = nouns_aside.collect();
    let acts = |word: &String| {
        let actions = Actions::of(word);
        // In an address, "cancel" and "close" are done to a record.
        !lexicon::only_looks(word)
            || actions.includes("cancel")
            || word == "token"
            || word == "toggle"
    };
    is_local && !wording.iter().any(acts) && !Actions::of(&wording.join(" ")).includes("sign out")
}

/// A link's target may have moved one page further into the site. Any other may only be on another
/// page of the same record, since a like-named field or button elsewhere is another one.
fn may_lead_to(target: &StepTarget<'_>, page: &str, link: &Element) -> bool {
    let old = target.element();
    let actions = Actions::of(&link.label);
    if link.href.is_empty() || !lexicon::only_looks(&link.label) || actions.includes("cancel") {
        return false;
    }
    if acts_on_record_of(page, &link.href) {
        // Most links on a record's page do something to it, in words that no list has.
        return actions.includes("edit") || actions.includes("view") || link.role == "tab";
    }

    let is_plain = !link.href.contains('?') && !link.href.contains(char::is_numeric);
    let (above, below) = (segments(&link.href), segments(&old.href));
    let is_above_it = !above.is_empty() && above != below && below.starts_with(&above);
    let is_sought_link = old.href.starts_with('/') && !target.step.is_changing();
    is_sought_link && is_plain && (is_above_it || link.area == "navigation")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_is_followed_only_if_its_address_names_no_action() {
        for (href, is_safe) in [
            ("/orders/7/edit", true),
            ("/billing/invoices", true),
            ("/orders/7/delete", false),
            ("/orders/7/cancel", false),
            ("/orders?do=approve", false),
            ("/log-out", false),
            ("/orders/7?token=1", false),
            ("https://elsewhere.example/", false),
        ] {
            assert_eq!(only_shows(href), is_safe, "{href}");
        }
    }

    #[test]
    fn only_a_label_that_hands_nothing_in_goes_forward() {
        for (label, expected) in [
            ("Next", true),
            ("Continue to address", true),
            ("Review order", true),
            ("Submit", false),
            ("Accept and continue", false),
            ("Continue and pay", false),
        ] {
            assert_eq!(goes_forward(label), expected, "{label}");
        }
    }
}
