//! The evidence for and against a candidate, as numbers that the weights turn into a score.

use super::joint::Anchors;
use super::profile::{Profile, same};
use crate::domain::element::{Element, Kind};
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{self, fold};

/// A recorded element and a candidate, with what is known about their page.
pub struct Pair<'a> {
    pub old: &'a Profile<'a>,
    pub new: &'a Profile<'a>,
    pub anchors: &'a Anchors<'a>,
    pub page: &'a PageFacts<'a>,
}

/// What the rest of the page says about the recorded element.
pub struct PageFacts<'a> {
    /// How many candidates have its very name.
    pub named: usize,
    /// How many have its very address.
    pub addressed: usize,
    /// How many are of its kind and stand where it did, in or out of a dialog.
    pub of_its_kind: usize,
    /// How many are rich-text or code editors.
    pub editors: usize,
    /// How many submit a form.
    pub submitting: usize,
    /// How many tables have its first column.
    pub tables: usize,
    /// The one control, if there is just one, that no veto rules out and whose name is related to its own.
    pub only_related: Option<&'a Element>,
}

/// One piece of evidence.
pub struct Feature {
    /// Its key in `weights.json`.
    pub name: &'static str,
    /// Its weight before fitting. Fitting moves it only as far as the data speaks.
    pub prior: f32,
    /// What it says in words when it counts for the candidate.
    pub reason: &'static str,
    pub(super) measure: fn(&Pair<'_>) -> f32,
}

fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

impl Pair<'_> {
    fn both(&self, fact: fn(&Element) -> &str) -> Option<(&str, &str)> {
        Some((fact(self.old.element), fact(self.new.element)))
            .filter(|(old, new)| !old.is_empty() && !new.is_empty())
    }

    fn agree(&self, fact: fn(&Element) -> &str) -> f32 {
        flag(
            self.both(fact)
                .is_some_and(|(old, new)| fold(old) == fold(new)),
        )
    }

    fn same_name(&self) -> bool {
        same(self.old.name, self.new.name)
    }

    fn linked(&self) -> bool {
        self.old.href != 0 && self.new.href != 0
    }

    fn shared_words(&self) -> usize {
        self.old.label_words.shared(&self.new.label_words).0
    }

    /// One name is the other with words added, as "Export CSV" is to "Export".
    fn extends(&self) -> bool {
        let shared = self.shared_words();
        !self.same_name()
            && shared > 0
            && shared == self.old.label_words.len().min(self.new.label_words.len())
    }

    /// The names differ, and start with the same word. What is added to a name usually follows it.
    fn opens_alike(&self) -> bool {
        let first = |profile: &Profile<'_>| words::stems(&profile.element.label).into_iter().next();
        !self.same_name() && first(self.old).is_some_and(|word| Some(word) == first(self.new))
    }

    fn is_only_related(&self) -> bool {
        self.page
            .only_related
            .is_some_and(|only| std::ptr::eq(only, self.new.element))
            && !self.linked()
            && !self.same_name()
    }

    fn swaps_a_word(&self) -> bool {
        let shared = self.shared_words();
        shared > 0
            && shared < self.old.label_words.len()
            && shared < self.new.label_words.len()
            && !self.same_action()
    }

    fn same_action(&self) -> bool {
        !self.same_name() && actions(self.old.element).overlaps(actions(self.new.element))
    }

    /// Two fields whose names are other words for one thing, as "Surname" is for "Last name".
    fn asks_the_same(&self) -> bool {
        let (old, new) = (self.old.element, self.new.element);
        let is_brief = |profile: &Profile<'_>| profile.label_words.len() < 3;
        old.kind() == Kind::Text
            && !self.same_name()
            && !self.extends()
            && is_brief(self.old)
            && is_brief(self.new)
            && lexicon::ask_alike(&old.label, &new.label) == Some(true)
    }

    /// Any text that one shows is text that the other shows: a label turned into a tooltip, say.
    fn shares_a_text(&self) -> bool {
        let texts = |element: &Element| {
            [
                &element.label,
                &element.text,
                &element.hint,
                &element.caption,
            ]
            .map(|text| words::squash(text))
        };
        let theirs = texts(self.new.element);
        !self.same_name()
            && self.old.element.kind() != Kind::Content
            && texts(self.old.element)
                .iter()
                .any(|text| !text.is_empty() && theirs.contains(text))
    }

    fn size(&self) -> f32 {
        let ratio = |side: usize| {
            let (old, new) = (
                self.old.element.rect[side].max(1) as f32,
                self.new.element.rect[side].max(1) as f32,
            );
            old.min(new) / old.max(new)
        };
        ratio(2) * ratio(3)
    }

    fn path(&self) -> f32 {
        let tags = |profile: &Profile<'_>| {
            profile
                .element
                .path
                .rsplit('/')
                .take(6)
                .map(|step| step.split('[').next().unwrap_or_default().to_owned())
                .collect::<Vec<_>>()
        };
        tags(self.old)
            .iter()
            .zip(tags(self.new))
            .filter(|(old, new)| *old == new)
            .count() as f32
            / 6.0
    }
}

/// The actions that an element's label names, or its markup where it has no label.
pub fn actions(element: &Element) -> Actions {
    if element.label.contains(char::is_alphabetic) {
        Actions::of(&element.label)
    } else {
        Actions::of(
            &[&element.class, &element.id, &element.icon, &element.test_id]
                .map(String::as_str)
                .join(" "),
        )
    }
}

macro_rules! features {
    ($($name:ident, $prior:literal, $reason:literal, $measure:expr;)*) => {
        /// Every feature, in the order of the weights.
        pub const FEATURES: &[Feature] = &[$(Feature { name: stringify!($name), prior: $prior, reason: $reason, measure: $measure }),*];
    };
}

features! {
    same_name, 3.0, "same name", |pair| flag(pair.same_name());
    only_such_name, 1.0, "", |pair| flag(pair.same_name() && pair.page.named == 1);
    same_name_unlinked, 1.5, "", |pair| flag(pair.same_name() && !pair.linked());
    name_words, 2.0, "", |pair| pair.old.label_words.likeness(&pair.new.label_words);
    name_kept, 1.0, "", |pair| pair.old.label_words.share_in(&pair.new.label_words);
    name_letters, 1.0, "", |pair| pair.both(|element| &element.label).map_or(0.0, |(old, new)| strsim::sorensen_dice(&fold(old), &fold(new)) as f32);
    name_extended, 0.5, "the name has gained or lost words", |pair| flag(pair.extends());
    control_name_extended, 3.0, "the name has gained or lost words", |pair| flag(pair.extends() && !pair.linked() && pair.new.element.kind() != Kind::Content);
    same_opening, 1.0, "the name has gained or lost words", |pair| flag(pair.opens_alike());
    name_swaps_a_word, -1.0, "", |pair| flag(pair.swaps_a_word());
    name_unrelated, -1.0, "", |pair| flag(pair.both(|element| &element.label).is_some() && pair.shared_words() == 0 && !pair.same_action());
    name_elsewhere, -2.0, "", |pair| flag(!pair.same_name() && pair.page.named > 0);
    name_in_markup, 1.5, "its markup has the name", |pair| {
        flag(!pair.same_name()) * pair.old.label_words.share_in(&pair.new.all_words).max(pair.new.label_words.share_in(&pair.old.all_words))
    };
    both_nameless, 1.0, "", |pair| flag(pair.old.name == 0 && pair.new.name == 0);
    same_action, 2.0, "the name means the same", |pair| flag(pair.same_action());
    same_action_unlinked, 2.5, "the name means the same", |pair| flag(pair.same_action() && !pair.linked() && pair.new.element.kind() == Kind::Button);
    same_thing, 6.0, "the name means the same", |pair| flag(pair.asks_the_same());
    shared_text, 5.0, "same words in its text or tooltip", |pair| flag(pair.shares_a_text());
    same_href, 3.0, "same link address", |pair| flag(same(pair.old.href, pair.new.href));
    same_address, 1.0, "links to the same page", |pair| flag(same(pair.old.address, pair.new.address));
    same_page, 1.0, "links to the same page", |pair| flag(same(pair.old.page, pair.new.page));
    href_words, 2.0, "similar link address", |pair| pair.old.href_words.likeness(&pair.new.href_words);
    other_href, -1.0, "", |pair| flag(pair.linked() && pair.old.href != pair.new.href);
    href_elsewhere, -1.5, "", |pair| flag(pair.page.addressed > 0 && pair.old.href != pair.new.href);
    same_id, 2.0, "same id", |pair| flag(same(pair.old.id, pair.new.id));
    same_field, 4.0, "same form field", |pair| flag(same(pair.old.field, pair.new.field));
    id_words, 1.5, "", |pair| pair.old.id_words.likeness(&pair.new.id_words);
    same_test_id, 5.0, "same test id", |pair| pair.agree(|element| &element.test_id);
    same_icon, 1.5, "same icon", |pair| pair.agree(|element| &element.icon);
    class_words, 1.5, "similar classes", |pair| pair.old.class_words.likeness(&pair.new.class_words);
    all_words, 2.0, "", |pair| pair.old.all_words.likeness(&pair.new.all_words);
    same_role, 1.0, "", |pair| pair.agree(|element| &element.role);
    same_kind, 1.0, "", |pair| flag(pair.old.element.kind() == pair.new.element.kind());
    only_field_of_its_kind, 5.0, "the only such field there", |pair| {
        let (old, new) = (pair.old.element, pair.new.element);
        flag(pair.page.of_its_kind == 1 && old.kind() == new.kind() && !matches!(old.kind(), Kind::Button | Kind::Content) && !new.hidden && !new.behind)
    };
    only_editor, 5.5, "the only editor there", |pair| {
        let (old, new) = (pair.old.element, pair.new.element);
        flag(old.is_editor() && new.is_editor() && pair.page.editors == 1 && !new.hidden && (pair.old.name == 0 || pair.new.name == 0))
    };
    only_related, 3.0, "the only control with such a name", |pair| flag(pair.is_only_related());
    only_related_submit, 2.0, "", |pair| flag(pair.is_only_related() && pair.old.element.submits && pair.new.element.submits);
    both_submit, 2.0, "submits its form too", |pair| flag(pair.old.element.submits && pair.new.element.submits);
    only_submit, 2.0, "", |pair| flag(pair.old.element.submits && pair.new.element.submits && pair.page.submitting == 1);
    both_open, 2.0, "opens a menu or section too", |pair| flag(pair.old.element.opens && pair.new.element.opens);
    given_focus, 7.0, "the page put the focus there", |pair| flag(pair.old.element.focused && pair.new.element.focused && pair.new.element.kind() == Kind::Text);
    same_lead_in, 7.0, "introduced by the same words", |pair| {
        let introduces = |text: &str| words::squash(text) == words::squash(&pair.old.element.caption);
        flag(pair.old.name == 0 && !pair.old.element.caption.is_empty() && [&pair.new.element.caption, &pair.new.element.label].iter().any(|text| introduces(text)))
            * flag(pair.new.element.role != "text" || !introduces(&pair.new.element.label))
    };
    same_columns, 8.0, "same columns", |pair| {
        let columns = |element: &Element| words::words(&element.hint).into_iter().collect::<std::collections::BTreeSet<_>>();
        let (old, new) = (columns(pair.old.element), columns(pair.new.element));
        flag(pair.old.element.is_collection() && old.len() > 1 && old.is_subset(&new) && pair.page.tables == 1)
    };
    same_section, 1.0, "under the same heading", |pair| pair.agree(|element| &element.section);
    same_area, 0.5, "", |pair| pair.agree(|element| &element.area);
    both_in_dialog, 1.5, "in a dialog too", |pair| flag(pair.old.element.dialog.is_some() && pair.new.element.dialog.is_some());
    dialog_differs, -1.5, "", |pair| flag(pair.old.element.dialog.is_some() != pair.new.element.dialog.is_some());
    hidden, -2.5, "", |pair| flag(pair.new.element.hidden);
    behind_dialog, -2.5, "", |pair| flag(pair.new.element.behind);
    same_place, 1.0, "in the same place", |pair| flag(!pair.new.element.hidden) * (-pair.old.distance(pair.new) / 150.0).exp();
    same_height, 1.0, "", |pair| {
        let depth = |profile: &Profile<'_>| (profile.centre.1.max(0.0) + 100.0).ln();
        (-(depth(pair.old) - depth(pair.new)).abs() * 2.0).exp()
    };
    same_size, 0.5, "", |pair| pair.size();
    same_path, 0.5, "", |pair| pair.path();
    claimed, -4.0, "", |pair| flag(pair.anchors.claim(pair.new));
    close_offset, 1.0, "same place among its neighbours", |pair| pair.anchors.offset(pair.new, 50.0);
    loose_offset, 1.0, "", |pair| pair.anchors.offset(pair.new, 300.0);
    same_order, 0.5, "", |pair| pair.anchors.order(pair.new);
    same_kin, 1.0, "", |pair| pair.anchors.kinship(pair.new);
    neighbours_found, -1.0, "", |pair| (pair.anchors.count() as f32 / 4.0).min(1.0);
    any_match, -8.0, "", |_| 1.0;
}
