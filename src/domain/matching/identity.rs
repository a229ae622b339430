//! Tells a reworded control from the control of another record or option.

use super::{Purpose, Wanted};
use crate::domain::address::{acts_on_record_of, names_other_record};
use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::words::{self, lexicon::Actions};

/// A number with this many digits is taken for an id.
const SHORTEST_ID: usize = 3;
/// With this many neighbours in the same markup, an element is one of a list.
const FEWEST_PEERS: usize = 2;

/// Whether a candidate with another label stands for another record or value than the recorded.
pub fn differs(wanted: &Wanted<'_>, new: &Element) -> bool {
    let old = &wanted.fingerprint.element;
    // A menu's item may have been taken for a record's name. Its address is the same in any language.
    let is_translation =
        wanted.is_translated && is_same_thing(old, new) && !old.href.contains(char::is_numeric);
    // A card's link says more than the name that it leads to.
    let says_more = !old.href.is_empty()
        && old.href == new.href
        && words::contains_phrase(&new.label, &old.label);
    let may_be_renamed = !is_translation && !says_more;
    if has_other_figures(old, new) || (may_be_renamed && has_other_name(wanted.fingerprint, new)) {
        return true;
    }
    // Within a row, an address or a value follows from the row.
    if wanted.scoped {
        return false;
    }

    let picks = matches!(wanted.purpose, Purpose::Point | Purpose::Toggle);
    // Ids differ between copies of a site. The steps before this one have chosen the page's record.
    let leads_elsewhere =
        names_other_record(&old.href, &new.href) && !acts_on_record_of(wanted.page, &new.href);
    leads_elsewhere
        || is_other_choice(old, new)
        || (picks && is_longer_name_in_list(wanted.fingerprint, new))
}

/// Whether the label has lost a number, or has it as part of another: `$20` is not in `$20.50`.
fn has_other_figures(old: &Element, new: &Element) -> bool {
    let new_figures = words::figures(&new.label);
    words::figures(&old.label)
        .iter()
        .any(|figure| !new_figures.contains(figure))
}

/// Whether a label that is known to be a record's name has words added or removed.
fn has_other_name(fingerprint: &Fingerprint, new: &Element) -> bool {
    let old_label = &fingerprint.element.label;
    let has_id = words::numbers(old_label)
        .iter()
        .any(|number| number.len() >= SHORTEST_ID);

    (fingerprint.names_record || has_id)
        && stems_without_actions(old_label) != stems_without_actions(&new.label)
}

fn stems_without_actions(label: &str) -> Vec<String> {
    let mut stems = words::stems(label);
    stems.retain(|word| Actions::of(word).is_empty());
    stems
}

/// Whether it is a checkbox or radio button of the same group that sends another value.
fn is_other_choice(old: &Element, new: &Element) -> bool {
    let both_have_values = !old.value.is_empty() && !new.value.is_empty();
    old.kind() == Kind::Toggle
        && old.field == new.field
        && both_have_values
        && old.value != new.value
}

/// Whether the recorded element was a name in a list of them, and the candidate's is that name made
/// longer or shorter. Only the same address, value or test id shows that to be a rewording.
fn is_longer_name_in_list(fingerprint: &Fingerprint, new: &Element) -> bool {
    let old = &fingerprint.element;
    if !is_name_in_list(fingerprint) {
        return false;
    }

    let old_stems = words::stems(&old.label);
    let new_stems = words::stems(&new.label);
    let is_within = |part: &[String], whole: &[String]| {
        !part.is_empty() && part.len() < whole.len() && part.iter().all(|word| whole.contains(word))
    };

    !is_same_thing(old, new)
        && (is_within(&old_stems, &new_stems) || is_within(&new_stems, &old_stems))
}

/// Whether the recorded element may be one record's name among others.
pub fn is_name_in_list(fingerprint: &Fingerprint) -> bool {
    let old = &fingerprint.element;
    let is_name =
        !matches!(old.kind(), Kind::Text | Kind::Choice) && !starts_with_action(&old.label);
    is_name && !old.is_in_menu() && is_listed(fingerprint)
}

/// Whether a link says which record it is, by a name and by an address of its own.
pub fn names_its_own_record(fingerprint: &Fingerprint) -> bool {
    let Element { label, href, .. } = &fingerprint.element;
    // A title may have any word in it. A command is the same in each row.
    let is_title = fingerprint.has_own_label && !starts_with_action(label);
    let is_name =
        label.contains(char::is_alphabetic) && (is_title || Actions::of(label).is_empty());

    is_name && href.starts_with('/') && href.contains(char::is_numeric)
}

/// Whether both have one address, value or test id.
fn is_same_thing(old: &Element, new: &Element) -> bool {
    [
        (&old.href, &new.href),
        (&old.value, &new.value),
        (&old.test_id, &new.test_id),
    ]
    .iter()
    .any(|(old, new)| !old.is_empty() && old == new)
}

fn starts_with_action(label: &str) -> bool {
    let all = words::words(label);
    let first_word = all.first().map_or("", String::as_str);
    // An action may take two words, as "Sign in" does.
    let is_phrase = all.get(1).is_some_and(|second| {
        Actions::of(second).is_empty() && !Actions::of(&format!("{first_word} {second}")).is_empty()
    });
    is_phrase || !Actions::of(first_word).is_empty()
}

/// Whether the element was a list's item, or had several neighbours in the same markup.
fn is_listed(Fingerprint { element, near, .. }: &Fingerprint) -> bool {
    let tags = |path: &str| -> Vec<String> {
        let tag = |part: &str| part.split('[').next().unwrap_or_default().to_owned();
        path.split('/').map(tag).collect()
    };
    let own = tags(&element.path);
    let peers = near
        .iter()
        .filter(|other| other.role == element.role && tags(&other.path) == own);

    own.iter().any(|tag| tag == "li") || (!element.path.is_empty() && peers.count() >= FEWEST_PEERS)
}
