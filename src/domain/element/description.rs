//! An element with its surroundings, as `describe` in `describe.js` reports it.

use super::{Element, sparse};
use crate::domain::routine::{DataRow, column_names};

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
        /// Its index among the visible look-alikes (-1 if it is hidden), and how many those are.
        pub place: (i32, u32),
        /// The controls around it.
        pub near: Vec<Element>,
        /// The labels of other controls on the page.
        pub rivals: Vec<String>,
        /// Which of those are fields'.
        pub rival_kinds: RivalKinds,
        /// For a native select that is not long: the words and the value of each option.
        pub options: Vec<(String, String)>,
        /// The language that its page declares.
        pub language: String,
        /// The rows that it stands in, innermost first.
        pub rows: Vec<Row>,
        /// What its dialog says, if that only asks for a confirmation.
        pub question: String,
        /// The scrolled box around it.
        pub scroll: Option<Scroll>,
        /// The grid around it, if that is scrolled sideways.
        pub sideways: Option<Scroll>,
        /// How long ago it came into view, if that was since the gesture before.
        pub came_ms_ago: Option<u64>,
        /// Its page's main heading or title.
        pub page_name: String,
        /// What trying its target has shown.
        pub trial: Trial,
        /// Its frame's origin.
        pub origin: String,
    }
}

sparse! {
    /// Which of an element's rivals were fields.
    pub struct RivalKinds {
        /// The labels that fields had.
        pub fields: Vec<String>,
        /// Those of them that a link or a button had too.
        pub both: Vec<String>,
    }
}

/// How an element's target fared when a replay's look-up was tried on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trial {
    /// It was found, or the page moved on first.
    #[default]
    NoObjection,
    /// Its role and name don't find it, and its markup does.
    NeedsSelector,
    /// Nothing finds it.
    Failed,
}

sparse! {
    /// A row around an element.
    pub struct Row {
        /// `table`, `list`, `repeat` for look-alike siblings, or `line` where it only lays out a
        /// form.
        pub kind: String,
        /// The role and name of the table or list that it is in, or `css` and a selector.
        pub list: (String, String),
        /// The label of that list, the headings of its columns, and how many other lists have those.
        pub list_evidence: (String, String, usize),
        /// The name or position of the element's column.
        pub column: String,
        /// For a grid's cell: its column's heading.
        pub heading: String,
        /// How many of the element's twins are in this row too.
        pub twins_inside: usize,
        /// The first of those.
        pub twins: Vec<Element>,
        /// How many of them come before the element.
        pub twins_before: usize,
        /// Its pieces of text.
        pub cells: Vec<Cell>,
        /// For each other row, which of this row's texts it has too.
        pub peers: Vec<Vec<String>>,
        /// Its table's headings, and what it says in each column, as a loop reads them.
        pub headings: Vec<String>,
        pub texts: Vec<String>,
    }
}

impl Row {
    pub fn data(&self) -> DataRow {
        let names = column_names(&self.headings, self.texts.len());
        names.into_iter().zip(self.texts.iter().cloned()).collect()
    }

    /// The columns in which it says what no other row does.
    pub fn own_columns(&self) -> DataRow {
        let is_shared = |text: &String| self.peers.iter().flatten().any(|piece| piece == text);
        let has_own_piece = |text: &String| {
            let mut pieces = self.cells.iter();
            pieces.any(|piece| text.contains(&piece.text) && !is_shared(&piece.text))
        };
        let mut columns = self.data();
        columns.retain(|(_, text)| !is_shared(text) && has_own_piece(text));
        columns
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
        /// Pixels from its left edge.
        pub left: i64,
    }
}
