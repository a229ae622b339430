//! What the page scripts report about one element, and about all the elements of a frame.

use serde::{Deserialize, Serialize};

use super::sparse;
use crate::domain::words;

/// How many characters of a label are displayed.
const LONGEST_LABEL: usize = 100;

sparse! {
    /// One element. It never holds what was typed into it.
    pub struct Element {
        /// Its number in its frame, for as long as it lives.
        pub node: u32,
        /// Its ARIA role; `text` for other things with words, and `element` for the rest.
        pub role: String,
        /// Its accessible name, or else the caption or text that a person sees.
        pub label: String,
        /// Its tag.
        pub tag: String,
        /// An input's type.
        pub r#type: String,
        /// Its id, unless that looks generated.
        pub id: String,
        /// Its `name` attribute.
        pub field: String,
        /// Its classes, without generated ones and those that mark a state.
        pub class: String,
        /// A link's address.
        pub href: String,
        /// Its `data-testid` or the like.
        pub test_id: String,
        /// A button's or checkbox's `value` attribute.
        pub value: String,
        /// The name or outline of its picture.
        pub icon: String,
        /// Its visible text, where that is not its label.
        pub text: String,
        /// Its placeholder or tooltip, where that is not its label.
        pub hint: String,
        /// The words beside a field or above its column, where those are not its label.
        pub caption: String,
        /// The heading that it stands under.
        pub section: String,
        /// The title, possibly empty, of the dialog that it is in.
        pub dialog: Option<String>,
        /// The landmark that it stands in.
        pub area: String,
        /// Its form's id, or `form`.
        pub form: String,
        /// Whether it submits its form.
        pub submits: bool,
        /// Whether it declares that it opens a menu, tab or section.
        pub opens: bool,
        /// Whether it is a button that stays pressed, and so is on or off.
        pub toggles: bool,
        /// Its place in the tree.
        pub path: String,
        /// Left, top, width and height on the page.
        pub rect: [i32; 4],
        /// Whether it is a field for a secret.
        pub secret: bool,
        /// Whether it has the focus. In a fingerprint: whether the page had put the focus there.
        pub focused: bool,
        /// Whether it is not visible.
        pub hidden: bool,
        /// Whether it is disabled.
        pub disabled: bool,
        /// Whether what it opens is open.
        pub open: bool,
        /// Whether it lies outside the row or container that the step names.
        pub outside: bool,
        /// Whether it stands in one of a list's or table's rows.
        pub in_row: bool,
        /// In a snapshot with all of the page's text: what that row says.
        pub row: String,
        /// Whether it submits the form that a value was last entered into.
        pub submits_entry: bool,
        /// Whether a modal dialog is in front of it.
        pub behind: bool,
    }
}

/// What can be done with an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It takes text.
    Text,
    /// It offers options.
    Choice,
    /// It is on or off.
    Toggle,
    /// It is there to be pressed.
    Button,
    /// Anything else.
    Content,
}

impl Element {
    /// What can be done with it.
    pub fn kind(&self) -> Kind {
        match self.role.as_str() {
            "combobox" if self.tag == "input" || self.tag == "textarea" => Kind::Text,
            "textbox" | "searchbox" | "spinbutton" | "slider" => Kind::Text,
            "combobox" | "listbox" | "radiogroup" | "group" => Kind::Choice,
            "checkbox" | "radio" | "switch" | "menuitemcheckbox" | "menuitemradio" => Kind::Toggle,
            "button" | "link" | "menuitem" | "option" | "tab" | "treeitem" => Kind::Button,
            _ => Kind::Content,
        }
    }

    /// Whether it is a rich-text or code editor: it takes text, and is not a native field.
    pub fn is_editor(&self) -> bool {
        self.role == "textbox" && !matches!(self.tag.as_str(), "" | "input" | "textarea")
    }

    /// What it says to a person: its label, or its tooltip where the label is only a symbol.
    pub fn wording(&self) -> &str {
        let is_symbol = self.kind() == Kind::Button && !self.label.contains(char::is_alphanumeric);
        if is_symbol && !self.hint.is_empty() {
            &self.hint
        } else {
            &self.label
        }
    }

    /// What tells it from the rest of its page, and is the same when that is loaded again.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.path, self.label, self.href)
    }

    /// Whether it is on show, with no modal dialog in front of it.
    pub fn is_in_front(&self) -> bool {
        !self.hidden && !self.behind
    }

    /// Whether it is in front and enabled.
    pub fn is_usable(&self) -> bool {
        self.is_in_front() && !self.disabled
    }

    /// Whether it holds a value.
    pub fn is_field(&self) -> bool {
        !matches!(self.kind(), Kind::Button | Kind::Content)
    }

    /// Whether it is a table or a list.
    pub fn is_collection(&self) -> bool {
        matches!(self.role.as_str(), "table" | "grid" | "treegrid" | "list")
    }

    /// Whether it is an option, or stands in a landmark that holds commands and not records.
    pub fn is_in_menu(&self) -> bool {
        self.role == "option"
            || matches!(
                self.area.as_str(),
                "navigation"
                    | "menu"
                    | "menubar"
                    | "tablist"
                    | "toolbar"
                    | "banner"
                    | "contentinfo"
            )
    }

    /// The facts that say what an element is for, each with the name that the page scripts use.
    pub fn meanings(&self) -> [(&'static str, &str); 6] {
        [
            ("test_id", &self.test_id),
            ("href", &self.href),
            ("value", &self.value),
            ("caption", &self.caption),
            ("section", &self.section),
            ("icon", &self.icon),
        ]
    }

    /// The facts that only tell it apart, and may be generated.
    pub fn marks(&self) -> [(&'static str, &str); 4] {
        [
            ("field", &self.field),
            ("id", &self.id),
            ("class", &self.class),
            ("area", &self.area),
        ]
    }
}

/// As a target is written: `button "Sign in"`.
impl std::fmt::Display for Element {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.label.as_str() {
            "" => write!(out, "{}", self.role),
            label => write!(
                out,
                "{} {:?}",
                self.role,
                words::excerpt(label, LONGEST_LABEL)
            ),
        }
    }
}

/// A frame's controls and text at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    /// The frame's address.
    pub address: String,
    /// Its title.
    pub title: String,
    /// The language that it declares, if any.
    pub language: String,
    /// How many rows or containers the step's `in` matched; 1 when it has none.
    pub scopes: usize,
    /// The number of the modal dialog in front, if there is one.
    pub modal: Option<u32>,
    /// Whether rows of a long table are left out.
    pub is_partial: bool,
    /// Its elements, in the page's order.
    pub elements: Vec<Element>,
}
