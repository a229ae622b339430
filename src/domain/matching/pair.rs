//! The recorded element beside one candidate, and the comparisons that features are made of.

use std::collections::BTreeSet;

use super::actions;
use super::neighbours::Neighbours;
use super::prepared::{PreparedElement, flag};
use crate::domain::element::{Element, Kind};
use crate::domain::words::{self, fold, lexicon};

/// How many levels of two elements' ancestry are compared.
const PATH_LEVELS: usize = 6;

/// How many of the page's usable elements share each trait. A trait that only one has says more.
#[derive(Default)]
pub struct PageCounts {
    /// Those with the recorded name.
    pub same_name: usize,
    /// Those with the recorded link address.
    pub same_href: usize,
    /// Those of the recorded kind.
    pub same_kind: usize,
    /// Rich-text and code editors.
    pub editors: usize,
    /// Those that submit a form.
    pub submitting: usize,
    /// Tables that have the recorded table's first column.
    pub tables: usize,
}

impl PageCounts {
    pub fn among<'a>(
        old: &PreparedElement<'_>,
        elements: impl Iterator<Item = &'a PreparedElement<'a>>,
    ) -> Self {
        // A table's hint lists its columns.
        let first_column = old.element.hint.split(' ').next().unwrap_or_default();
        let mut counts = Self::default();

        for new in elements {
            let element = new.element;
            if element.outside || !element.is_in_front() {
                continue;
            }
            let has_column = element.is_collection() && element.hint.contains(first_column);

            counts.same_name += usize::from(old.name.matches(new.name));
            counts.same_href += usize::from(old.href.matches(new.href));
            counts.same_kind += usize::from(old.element.kind() == element.kind());
            counts.editors += usize::from(element.is_editor());
            counts.submitting += usize::from(element.submits);
            counts.tables += usize::from(has_column);
        }
        counts
    }
}

/// A recorded element and a candidate, with what is known about their page.
pub struct Pair<'a> {
    pub old: &'a PreparedElement<'a>,
    pub new: &'a PreparedElement<'a>,
    pub neighbours: &'a Neighbours<'a>,
    pub counts: &'a PageCounts,
    /// Whether the page has changed its words as a whole, and the recorded element had any.
    pub is_translated: bool,
    /// Whether the candidate is the only control with a related name and no veto.
    pub is_only_related: bool,
}

/// Names.
impl Pair<'_> {
    pub fn same_name(&self) -> bool {
        self.old.name.matches(self.new.name)
    }

    fn both_labelled(&self) -> bool {
        !self.old.element.label.is_empty() && !self.new.element.label.is_empty()
    }

    fn shared_words(&self) -> usize {
        self.old.label_words.shared_count(&self.new.label_words)
    }

    /// How alike the labels are by their pairs of letters, which survive a change of spelling.
    pub fn letter_likeness(&self) -> f32 {
        if !self.both_labelled() {
            return 0.0;
        }
        let old = fold(self.old.element.wording());
        let new = fold(self.new.element.wording());
        strsim::sorensen_dice(&old, &new) as f32
    }

    /// One name is the other with words added, as "Export CSV" is to "Export".
    pub fn name_extended(&self) -> bool {
        let shared = self.shared_words();
        let shorter = self.old.label_words.len().min(self.new.label_words.len());
        !self.same_name() && shared > 0 && shared == shorter
    }

    /// The names differ, but start with the same word. What is added to a name usually follows it.
    pub fn same_first_word(&self) -> bool {
        if self.same_name() {
            return false;
        }
        let old = words::stems(self.old.element.wording());
        let new = words::stems(self.new.element.wording());
        !old.is_empty() && old.first() == new.first()
    }

    /// The names share a word, and each has one of its own, as in "Billing city" and "Home city".
    pub fn swaps_a_word(&self) -> bool {
        let shared = self.shared_words();
        shared > 0
            && shared < self.old.label_words.len()
            && shared < self.new.label_words.len()
            && !self.same_action()
    }

    pub fn names_unrelated(&self) -> bool {
        self.both_labelled()
            && self.shared_words() == 0
            && !self.same_action()
            && !self.is_translated
    }

    /// Where the names differ: how much of either is among all the words about the other element.
    pub fn name_in_markup(&self) -> f32 {
        let old_in_new = self.old.label_words.share_in(&self.new.all_words);
        let new_in_old = self.new.label_words.share_in(&self.old.all_words);
        flag(!self.same_name()) * old_in_new.max(new_in_old)
    }

    /// The names are synonyms for one action, as "Remove" is for "Delete".
    pub fn same_action(&self) -> bool {
        !self.same_name() && actions(self.old.element).overlaps(actions(self.new.element))
    }

    /// Two fields whose names are synonyms for one thing, as "Surname" is for "Last name".
    pub fn asks_the_same(&self) -> bool {
        let both_short = self.old.label_words.len() < 3 && self.new.label_words.len() < 3;
        self.old.element.kind() == Kind::Text
            && !self.same_name()
            && !self.name_extended()
            && both_short
            && lexicon::ask_for_same_thing(&self.old.element.label, &self.new.element.label)
                == Some(true)
    }

    /// The names differ, but a text of one is a text of the other: a label became a tooltip, say.
    pub fn shares_a_text(&self) -> bool {
        if self.same_name() || self.old.element.kind() == Kind::Content {
            return false;
        }
        let new_texts = squashed_texts(self.new.element);
        squashed_texts(self.old.element)
            .iter()
            .any(|text| !text.is_empty() && new_texts.contains(text))
    }

    /// The recorded element has no name, and the words that introduced it introduce the candidate.
    pub fn same_lead_in(&self) -> bool {
        let new = self.new.element;
        let lead_in = &self.old.element.caption;
        if !self.old.name.is_absent() || lead_in.is_empty() {
            return false;
        }

        let lead_in = words::squash(lead_in);
        if words::squash(&new.label) == lead_in {
            // Plain text with those words is the lead-in itself, and not what it introduces.
            new.role != "text"
        } else {
            words::squash(&new.caption) == lead_in
        }
    }
}

/// Markup and function.
impl Pair<'_> {
    /// Whether both have this fact, and it is the same.
    pub fn agree_on(&self, fact: fn(&Element) -> &str) -> bool {
        let old = fact(self.old.element);
        let new = fact(self.new.element);
        !old.is_empty() && !new.is_empty() && fold(old) == fold(new)
    }

    /// Whether this is true of both.
    pub fn both(&self, holds: fn(&Element) -> bool) -> bool {
        holds(self.old.element) && holds(self.new.element)
    }

    /// For two links, the addresses say more than the names do.
    pub fn both_links(&self) -> bool {
        !self.old.href.is_absent() && !self.new.href.is_absent()
    }

    /// Whether both have one id, field name, address or test id.
    pub fn shares_a_mark(&self) -> bool {
        self.old.id.matches(self.new.id)
            || self.old.field.matches(self.new.field)
            || self.old.href.matches(self.new.href)
            || self.agree_on(|element| &element.test_id)
    }

    /// Whether the candidate has the recorded element's place in the tree, and its markup.
    pub fn keeps_markup_and_place(&self) -> bool {
        let (old, new) = (self.old.element, self.new.element);
        self.old.is_in_place_of(self.new)
            && (&old.class, &old.icon, &old.id) == (&new.class, &new.icon, &new.id)
            && (&old.field, &old.href) == (&new.field, &new.href)
    }

    pub fn both_submit(&self) -> bool {
        self.both(|element| element.submits)
    }

    pub fn same_kind(&self) -> bool {
        self.old.element.kind() == self.new.element.kind()
    }

    pub fn only_related_by_another_name(&self) -> bool {
        self.is_only_related && !self.both_links() && !self.same_name()
    }

    pub fn only_field_of_its_kind(&self) -> bool {
        let new = self.new.element;
        let is_field = !matches!(new.kind(), Kind::Button | Kind::Content);
        self.counts.same_kind == 1 && self.same_kind() && is_field && new.is_in_front()
    }

    pub fn only_editor(&self) -> bool {
        let either_is_nameless = self.old.name.is_absent() || self.new.name.is_absent();
        self.both(Element::is_editor)
            && self.counts.editors == 1
            && !self.new.element.hidden
            && either_is_nameless
    }

    /// The candidate has all the recorded table's columns, and no other table has the first.
    pub fn same_columns(&self) -> bool {
        if !self.old.element.is_collection() || self.counts.tables != 1 {
            return false;
        }
        let old = BTreeSet::from_iter(words::words(&self.old.element.hint));
        let new = BTreeSet::from_iter(words::words(&self.new.element.hint));
        old.len() > 1 && old.is_subset(&new)
    }
}

/// Layout. Each measure is from 0 to 1.
impl Pair<'_> {
    /// Compares how far down the page the two are. The scale is logarithmic, since an element
    /// further down is moved further by changes above it.
    pub fn height_likeness(&self) -> f32 {
        let depth = |prepared: &PreparedElement<'_>| (prepared.centre.y.max(0.0) + 100.0).ln();
        (-(depth(self.old) - depth(self.new)).abs() * 2.0).exp()
    }

    pub fn size_likeness(&self) -> f32 {
        let [.., old_width, old_height] = self.old.element.rect;
        let [.., new_width, new_height] = self.new.element.rect;
        ratio(old_width, new_width) * ratio(old_height, new_height)
    }

    /// The share of the innermost levels at which both paths have the same tag.
    pub fn path_likeness(&self) -> f32 {
        let levels = innermost_tags(self.old.element).zip(innermost_tags(self.new.element));
        let same = levels.filter(|(old, new)| old == new).count();
        same as f32 / PATH_LEVELS as f32
    }
}

fn squashed_texts(element: &Element) -> [String; 4] {
    let texts = [
        &element.label,
        &element.text,
        &element.hint,
        &element.caption,
    ];
    texts.map(|text| words::squash(text))
}

/// The smaller length over the larger.
fn ratio(one: i32, other: i32) -> f32 {
    let one = one.max(1) as f32;
    let other = other.max(1) as f32;
    one.min(other) / one.max(other)
}

/// From the element outwards. A level of a path is written `li` or `li[3]`.
fn innermost_tags(element: &Element) -> impl Iterator<Item = &str> {
    let levels = element.path.rsplit('/').take(PATH_LEVELS);
    levels.map(|level| level.split('[').next().unwrap_or_default())
}
