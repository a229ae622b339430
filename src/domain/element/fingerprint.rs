//! What a routine keeps about a step's target, to recognise it after a redesign.

use serde::{Deserialize, Serialize};

use super::{Element, sparse};
use crate::domain::evidence::Effect;
use crate::domain::words;

sparse! {
    /// An element and how it differs from the rest of its page, as the page reports it.
    pub struct Description {
        /// The element.
        pub element: Element,
        /// CSS that matches it alone.
        pub selector: String,
        /// CSS of its own traits, which may match others.
        pub own_selector: String,
        /// Others of the same role and label.
        pub twins: Vec<Element>,
        /// Others of the same role and label that are hidden.
        pub unseen: Vec<Element>,
        /// Its index among them, and their number with it.
        pub place: (i32, u32),
        /// The controls around it.
        pub near: Vec<Element>,
        /// The labels of other controls on the page.
        pub rivals: Vec<String>,
        /// The rows that it stands in, innermost first.
        pub rows: Vec<Row>,
        /// The scrolled box around it.
        pub scroll: Option<Scroll>,
        /// Its frame's origin.
        pub origin: String,
    }
}

sparse! {
    /// A row around an element.
    pub struct Row {
        /// `table`, `list`, or `repeat` for look-alike siblings.
        pub kind: String,
        /// The role and name of the table or list that it is in, or `css` and a selector.
        pub list: (String, String),
        /// The name or position of the element's column.
        pub column: String,
        /// How many of the element's twins are in this row too.
        pub twins_inside: usize,
        /// Its pieces of text.
        pub cells: Vec<Cell>,
        /// For other rows, which of those texts they have too.
        pub peers: Vec<Vec<String>>,
    }
}

sparse! {
    /// A piece of text in a row.
    pub struct Cell {
        /// The text.
        pub text: String,
        /// Whether it is the element's own text.
        pub own: bool,
        /// The role of the control that it labels, if any.
        pub control: String,
    }
}

sparse! {
    /// How far a box was scrolled.
    pub struct Scroll {
        /// The box; empty for the page.
        pub selector: String,
        /// Pixels from its top.
        pub top: i64,
    }
}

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
    /// The recorded evidence about one element.
    pub struct Fingerprint {
        /// The element.
        pub element: Element,
        /// The cached selector.
        pub selector: String,
        /// Look-alikes, hidden ones too, that the target's own words don't rule out.
        pub twins: Vec<Element>,
        /// Its index among the twins, and their number with it.
        pub place: Option<(u32, u32)>,
        /// The controls around it.
        pub near: Vec<Element>,
        /// Labels that other controls already had.
        pub rivals: Vec<String>,
        /// Whether its label names a record, and so can't be reworded.
        pub keyed: bool,
        /// The scrolled box around it.
        pub scroll: Option<Scroll>,
        /// For a secret: the origin on which it was typed.
        pub origin: String,
        /// Where in it the pointer pressed, if that matters.
        pub at: Option<(i32, i32)>,
        /// How long the pointer was held down on it, where that was longer than a click.
        pub held_ms: u64,
        /// Whether it reformats what is typed.
        pub masked: bool,
        /// Where the page listened.
        pub wiring: ListenerScope,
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
    /// Keeps what will still be true on another day. With `scoped`, the step's `in` rules out the twins.
    pub fn new(description: &Description, scoped: bool) -> Self {
        let durable = |element: &Element| Element {
            node: 0,
            hidden: false,
            disabled: false,
            open: false,
            outside: false,
            in_row: false,
            behind: false,
            ..element.clone()
        };
        let brief = |element: &Element| Element {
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
        };
        let twins = if scoped { &[][..] } else { &description.twins };
        let (index, count) = description.place;
        let own_cell = description.rows.first().is_some_and(|row| {
            row.kind != "list" && !scoped && row.cells.iter().any(|cell| cell.own)
        });
        let mut fingerprint = Self {
            element: durable(&description.element),
            selector: description.selector.clone(),
            twins: twins
                .iter()
                .chain(description.unseen.iter().filter(|_| !scoped))
                .map(|twin| Element {
                    hidden: twin.hidden,
                    ..durable(twin)
                })
                .collect(),
            place: u32::try_from(index)
                .ok()
                .filter(|_| !twins.is_empty())
                .map(|index| (index, count)),
            near: description.near.iter().map(brief).collect(),
            rivals: description.rivals.clone(),
            keyed: description.element.role == "option"
                || (own_cell && words::lexicon::Actions::of(&description.element.label).is_empty()),
            scroll: description.scroll.clone(),
            origin: description.origin.clone(),
            ..Self::default()
        };
        fingerprint.forget(&[]);
        fingerprint
    }

    /// Takes out echoes of typed values, and tokens in addresses.
    pub fn forget(&mut self, values: &[&str]) {
        let echoes = |text: &str| {
            values
                .iter()
                .any(|value| value.len() > 2 && words::contains_words(text, value))
        };
        self.rivals.retain(|label| !echoes(label));
        self.near.retain(|element| !echoes(&element.label));
        for element in std::iter::once(&mut self.element)
            .chain(&mut self.near)
            .chain(&mut self.twins)
        {
            if let Some((path, query)) = element.href.split_once('?') {
                let passing = |pair: &&str| {
                    let plain = percent_encoding::percent_decode_str(pair).decode_utf8_lossy();
                    echoes(&plain)
                        || plain
                            .rsplit('=')
                            .next()
                            .is_some_and(|value| value.len() >= 20 && !value.contains([' ', '+']))
                };
                let kept: Vec<_> = query.split('&').filter(|pair| !passing(pair)).collect();
                element.href = if kept.is_empty() {
                    path.to_owned()
                } else {
                    format!("{path}?{}", kept.join("&"))
                };
            }
            for text in [&mut element.section, &mut element.text, &mut element.hint] {
                if echoes(text) {
                    text.clear();
                }
            }
        }
    }
}
