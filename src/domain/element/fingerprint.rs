//! What a routine keeps about a step's target, to recognise it after a redesign.

use serde::{Deserialize, Serialize};

use super::description::{RivalKinds, Scroll};
use super::{Description, Element, Kind, sparse};
use crate::domain::evidence::Effect;
use crate::domain::routine::Offset;
use crate::domain::words::{self, REDACTED, lexicon::Actions};

/// A query value this long, with no spaces, is taken for a token that differs on each visit.
const SHORTEST_TOKEN: usize = 20;

/// The nearest place at which the page listens for a gesture on an element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ListenerScope {
    /// Nowhere, or not known.
    #[default]
    None,
    /// On the document.
    Document,
    /// On an ancestor.
    Ancestor,
    /// On the element itself.
    Own,
}

sparse! {
    /// How the person made a gesture, for when the tidy step does not have its effect.
    pub struct Manner {
        /// Where in the element they pressed first, if they did.
        pub pressed: Option<Offset>,
        /// Whether they typed its text key by key.
        pub keyed: bool,
        /// Whether they left it with Tab.
        pub tabbed: bool,
    }
}

sparse! {
    /// A place in an editor's text. Its words are not kept, since they may be anything.
    pub struct TextPlace {
        /// A digest of the characters next to it.
        pub digest: u32,
        /// How many those are. With none, it is the text's end.
        pub length: usize,
        /// Whether it is before them.
        pub is_before: bool,
    }
}

sparse! {
    /// The recorded evidence about one element.
    pub struct Fingerprint {
        /// The element.
        pub element: Element,
        /// The cached selector.
        pub selector: String,
        /// Look-alikes, hidden ones too, that the target's own words don't rule out.
        pub twins: Vec<Element>,
        /// Its index among the visible look-alikes, and how many those are, itself included.
        pub place: Option<(u32, u32)>,
        /// The controls around it.
        pub near: Vec<Element>,
        /// Labels that other controls already had.
        pub rivals: Vec<String>,
        /// Which of those were fields', if that is known.
        pub rival_kinds: Option<RivalKinds>,
        /// For a native select that is not long: the words and the value of each option.
        pub options: Vec<(String, String)>,
        /// The language that its page declared.
        pub language: String,
        /// Whether the step's row only lays out a form or a menu, and is no record.
        pub in_layout_row: bool,
        /// For a link in the step's row: whether no other row had one of its label.
        pub has_own_label: bool,
        /// Whether its label names a record, and so can't be reworded.
        #[serde(rename = "keyed")]
        pub names_record: bool,
        /// Whether it stood in the item that a loop was at. It is then never looked for outside.
        pub in_loop_row: bool,
        /// For a step that changes data by confirming a dialog of the page: what that asked.
        pub question: String,
        /// For a hand-written step: the pattern of the address at which it was found.
        pub page: String,
        /// The scrolled box around it.
        pub scroll: Option<Scroll>,
        /// The grid around it, if that was scrolled sideways.
        pub sideways: Option<Scroll>,
        /// For a secret: the origin on which it was typed.
        pub origin: String,
        /// Where in it the pointer pressed, if that matters.
        pub at: Option<(i32, i32)>,
        /// CSS for the part of it that was pressed, if that matters.
        pub part: String,
        /// For an editor: the place in its text that was pressed.
        pub caret: Option<TextPlace>,
        /// How the person did it.
        pub manner: Manner,
        /// How long the pointer was held down on it, where that was longer than a click.
        pub held_ms: u64,
        /// Whether it reformats what is typed.
        pub masked: bool,
        /// Where the page listened for the gesture.
        #[serde(rename = "wiring")]
        pub listener: ListenerScope,
    }
}

/// Everything recorded about one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Evidence {
    /// Its target.
    pub fingerprint: Option<Fingerprint>,
    /// A drag's destination.
    pub to: Option<Fingerprint>,
    /// What followed.
    pub effect: Effect,
}

impl Fingerprint {
    /// Keeps what will still be true on another day. With `scoped`, the step's `in` already rules
    /// out the twins, so they are not kept.
    pub fn new(description: &Description, scoped: bool) -> Self {
        let mut fingerprint = Self {
            element: without_state(&description.element),
            selector: description.selector.clone(),
            near: description.near.iter().map(as_neighbour).collect(),
            rivals: description.rivals.clone(),
            rival_kinds: Some(description.rival_kinds.clone()),
            options: description.options.clone(),
            language: description.language.clone(),
            names_record: description.element.role == "option",
            scroll: description.scroll.clone(),
            sideways: description.sideways.clone(),
            origin: description.origin.clone(),
            ..Self::default()
        };

        if scoped {
            let is_link = !description.element.href.is_empty();
            fingerprint.has_own_label = is_link && description.twins.is_empty();
        } else {
            let twins = description.twins.iter().chain(&description.unseen);
            fingerprint.twins = twins.map(as_twin).collect();
            fingerprint.place = place_among_twins(description);
            fingerprint.names_record |= label_names_its_row(description);
        }

        fingerprint.forget(&[]);
        fingerprint
    }

    /// The labels of the controls that were there already, and that an element could be. A field
    /// is no link, whatever the two are called.
    pub fn rivals_of(&self, element: &Element) -> impl Iterator<Item = &String> {
        let is_field = element.is_field();
        // Plain text may be the label of either.
        let kinds = self
            .rival_kinds
            .as_ref()
            .filter(|_| element.kind() != Kind::Content);
        self.rivals.iter().filter(move |label| {
            kinds.is_none_or(|kinds| {
                kinds.fields.contains(label) == is_field || kinds.both.contains(label)
            })
        })
    }

    /// Whether no control of this kind and label was there at recording.
    pub fn is_new(&self, element: &Element) -> bool {
        !self.rivals_of(element).any(|label| *label == element.label)
    }

    /// Every list of rivals' labels. A change to a label must be made in all of them.
    pub fn rival_lists(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        let by_kind = self
            .rival_kinds
            .iter_mut()
            .flat_map(|kinds| [&mut kinds.fields, &mut kinds.both]);
        by_kind.chain([&mut self.rivals])
    }

    /// Removes text that echoes one of the typed `values` or a secret, and tokens in addresses.
    pub fn forget(&mut self, values: &[&str]) {
        for labels in self.rival_lists() {
            labels.retain(|label| !is_echo(label, values));
        }
        self.options
            .retain(|(label, value)| !label.contains(REDACTED) && !value.contains(REDACTED));
        self.near.retain(|element| !is_echo(&element.label, values));
        if self.selector.contains(REDACTED) {
            self.selector.clear();
        }

        for text in [&mut self.page, &mut self.question] {
            if words::echoes(text, values) {
                text.clear();
            }
        }
        forget_in(&mut self.element, values);
        for other in self.near.iter_mut().chain(&mut self.twins) {
            forget_in(other, values);
        }
    }
}

/// The element without the facts that only held at the moment of recording.
fn without_state(element: &Element) -> Element {
    Element {
        node: 0,
        hidden: false,
        disabled: false,
        open: false,
        outside: false,
        in_row: false,
        submits_entry: false,
        row: String::new(),
        behind: false,
        ..element.clone()
    }
}

/// A twin keeps `hidden`, which tells it from the target.
fn as_twin(twin: &Element) -> Element {
    Element {
        hidden: twin.hidden,
        ..without_state(twin)
    }
}

/// Only the facts that the matcher needs to find a neighbour again.
fn as_neighbour(element: &Element) -> Element {
    Element {
        role: element.role.clone(),
        label: element.label.clone(),
        tag: element.tag.clone(),
        id: element.id.clone(),
        field: element.field.clone(),
        href: element.href.clone(),
        path: element.path.clone(),
        rect: element.rect,
        secret: element.secret,
        ..Element::default()
    }
}

fn place_among_twins(description: &Description) -> Option<(u32, u32)> {
    if description.twins.is_empty() {
        return None;
    }
    let (index, count) = description.place;
    Some((u32::try_from(index).ok()?, count))
}

/// Whether the element's label is a row's data, such as an invoice number, and not an action.
fn label_names_its_row(description: &Description) -> bool {
    let Some(row) = description.rows.first() else {
        return false;
    };
    let is_cell =
        !matches!(row.kind.as_str(), "list" | "line") && row.cells.iter().any(|cell| cell.own);
    is_cell && Actions::of(&description.element.label).is_empty()
}

fn forget_in(element: &mut Element, values: &[&str]) {
    if let Some((path, query)) = element.href.split_once('?') {
        let kept: Vec<_> = query
            .split('&')
            .filter(|parameter| !varies_by_run(parameter, values))
            .collect();
        element.href = if kept.is_empty() {
            path.to_owned()
        } else {
            format!("{path}?{}", kept.join("&"))
        };
    }

    if element.href.contains(REDACTED) {
        element.href.clear();
    }

    for text in [&mut element.section, &mut element.text, &mut element.hint] {
        if is_echo(text, values) {
            text.clear();
        }
    }
}

/// Whether a text repeats a typed value, or had a secret taken out of it.
fn is_echo(text: &str, values: &[&str]) -> bool {
    words::echoes(text, values) || text.contains(REDACTED)
}

/// Whether a query's `name=value` holds a typed value or a token.
fn varies_by_run(parameter: &str, values: &[&str]) -> bool {
    let decoded = percent_encoding::percent_decode_str(parameter).decode_utf8_lossy();
    let value = decoded.rsplit('=').next().unwrap_or_default();
    let is_token = value.len() >= SHORTEST_TOKEN && !value.contains([' ', '+']);
    is_echo(&decoded, values) || is_token
}
