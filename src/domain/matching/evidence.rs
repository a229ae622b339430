//! What ties a candidate to the recorded element, apart from its score.

use super::identity::is_name_in_list;
use super::{Wanted, actions, is_related};
use crate::domain::address::{acts_on_record_of, differ_only_in_ids, is_same_link, segments};
use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::words;
use crate::domain::words::lexicon::{self, Actions};

/// Whether a link leads where the recorded one did, and that says which link it is.
pub fn leads_to_same_page(wanted: &Wanted<'_>, new: &Element) -> bool {
    let old = &wanted.fingerprint.element;
    let mut others = wanted.fingerprint.near.iter();
    // Links that scripts work often share an address, such as the page's own.
    let is_telling = (old.href.starts_with('/') || old.href.starts_with("#/"))
        && !others.any(|other| other.href == old.href)
        && !is_same_link(&old.href, wanted.page);
    // A number may be a position, or may have passed to another record.
    let names_no_record =
        !old.href.contains(char::is_numeric) || words::contains_phrase(&new.label, &old.label);

    // Ids differ between copies of a site. The steps before this one have chosen the page's record.
    let is_same_for_this_record =
        acts_on_record_of(wanted.page, &new.href) && differ_only_in_ids(&old.href, &new.href);
    let is_same = (wanted.scoped || names_no_record)
        && is_same_link(&old.href, &new.href)
        && (wanted.is_translated || segments(&old.href) == segments(&new.href));

    is_telling && (is_same || is_same_for_this_record)
}

/// Whether a link that acts has become a button of the same name, or the like. Where the recorded
/// one had no twin, that is as much as an exact look-up asks for.
pub fn is_same_command(wanted: &Wanted<'_>, new: &Element) -> bool {
    let Fingerprint {
        element: old,
        twins,
        ..
    } = wanted.fingerprint;
    // A link that only leads to a page is no command, and a button of its name may do anything.
    let was_command =
        old.kind() == Kind::Button && (old.href.is_empty() || !lexicon::only_looks(&old.href));
    let is_button = new.kind() == Kind::Button && new.href.is_empty();
    let was_only_one = twins.iter().all(|twin| twin.hidden);

    was_command
        && is_button
        && was_only_one
        && !words::stems(old.wording()).is_empty()
        && words::stems(old.wording()) == words::stems(new.wording())
        && old.dialog.is_some() == new.dialog.is_some()
}

/// Whether both open one field's list of options. An opener may be named with its value, or without.
pub fn opens_same_list(old: &Element, new: &Element) -> bool {
    let without_value = old.label.strip_suffix(&old.text).unwrap_or_default();
    let has_same_name =
        new.opens && !new.label.is_empty() && words::fold(without_value) == words::fold(&new.label);
    let has_same_id = !old.id.is_empty() && old.id == new.id && is_related(old, new);

    old.opens && ((has_same_id && new.is_field()) || (has_same_name && !old.text.is_empty()))
}

/// Whether a field sends its value under the recorded name, which no other had.
pub fn is_same_field(wanted: &Wanted<'_>, new: &Element) -> bool {
    let Fingerprint {
        element: old,
        near,
        twins,
        ..
    } = wanted.fingerprint;
    let is_like_old = |other: &Element| other.field == old.field && other.value == old.value;
    // The number in `lines-1-price` is a position.
    let is_telling = !old.field.is_empty() && !old.field.contains(char::is_numeric);

    is_telling && old.is_field() && is_like_old(new) && !near.iter().chain(twins).any(is_like_old)
}

/// Whether a field has lost an ending both in its label and in its `name` attribute.
pub fn is_shortened_field(old: &Element, new: &Element) -> bool {
    let has_lost_ending = |one: &str, other: &str| {
        let (ones, others) = (words::stems(one), words::stems(other));
        !others.is_empty()
            && ones.starts_with(&others)
            && words::numbers(one) == words::numbers(other)
    };
    old.is_field()
        && old.role == new.role
        && old.field != new.field
        && has_lost_ending(&old.field, &new.field)
        && has_lost_ending(&old.label, &new.label)
}

/// Whether a candidate that the matcher is not sure of is worth a try.
pub fn has_ties(wanted: &Wanted<'_>, new: &Element) -> bool {
    let old = &wanted.fingerprint.element;
    let is_same = |fact: fn(&Element) -> &String| !fact(old).is_empty() && fact(old) == fact(new);
    let is_in_place = is_same(|each| &each.path) && old.class == new.class;
    let shares_a_mark = is_same(|each| &each.id)
        || is_same(|each| &each.href)
        || is_same(|each| &each.field)
        || is_same(|each| &each.test_id)
        || is_same(|each| &each.icon)
        || has_same_selector(old, new);
    // Any other form's button may do anything, and by GET too: sign out, say.
    let both_submit = old.submits && (new.submits_entry || (new.submits && wanted.scoped));

    // Another record's name has the same markup, and may have the same place.
    if is_name_in_list(wanted.fingerprint) && !wanted.scoped && !both_submit {
        return old.label == new.label || is_same(|each| &each.id) || has_same_selector(old, new);
    }
    // A translation may also order a bar of like buttons in another way.
    let is_peer = wanted.is_translated && old.class == new.class && parent(old) == parent(new);
    is_related(old, new) || shares_a_mark || is_in_place || both_submit || is_peer
}

/// Whether an element that was known by its markup alone still has that, and has gained words.
pub fn has_same_selector(old: &Element, new: &Element) -> bool {
    let mut classes = old.class.split(' ');
    old.label.is_empty()
        && !old.class.is_empty()
        && (&old.tag, &old.icon) == (&new.tag, &new.icon)
        && classes.all(|class| new.class.split(' ').any(|other| other == class))
}

/// Whether a candidate says what a nameless control was seen to do.
pub fn was_seen_to_do(wanted: &Wanted<'_>, new: &Element) -> bool {
    let is_nameless = wanted.fingerprint.element.wording().is_empty();
    is_nameless && actions(new).overlaps(Actions::of(wanted.consequence))
}

fn parent(element: &Element) -> &str {
    element
        .path
        .rsplit_once('/')
        .map_or("", |(parent, _)| parent)
}
