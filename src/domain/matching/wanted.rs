//! What the matcher is asked to find, and which elements could take the step's gesture at all.

use crate::domain::element::{Element, Fingerprint, Kind};

/// What the step will do with the element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Click, hover over or drag it.
    Point,
    /// Type in it.
    Enter,
    /// Choose among its options.
    Choose,
    /// Tick or untick it.
    Toggle,
    /// Read it.
    Read,
}

/// What is looked for.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// The recorded evidence.
    pub fingerprint: &'a Fingerprint,
    /// What the step will do.
    pub purpose: Purpose,
    /// Whether the step changes data.
    pub changes: bool,
    /// Whether the step names its row, or a loop gives it one. That says which record is meant.
    pub scoped: bool,
    /// The run's own values, which a dialog may rightly repeat.
    pub values: &'a [String],
    /// The address of the page that is searched. It may be empty.
    pub page: &'a str,
    /// Whether that page has changed its words as a whole.
    pub is_translated: bool,
    /// What the page said and sent after the recorded step. It tells what a nameless control does.
    pub consequence: &'a str,
    /// Heals that a person has rejected, as `role "label"`.
    pub rejected: &'a [String],
}

impl Wanted<'_> {
    /// Whether the step's gesture can be made on `new`.
    pub(super) fn fits(&self, new: &Element) -> bool {
        let old = &self.fingerprint.element;
        if old.is_collection() != new.is_collection() {
            return false;
        }
        let became_group =
            old.role != new.role && matches!(new.role.as_str(), "radiogroup" | "group");
        if became_group {
            return self.purpose == Purpose::Choose;
        }

        let kind = new.kind();
        match self.purpose {
            Purpose::Point => can_take_click(old, new),
            Purpose::Enter => kind == Kind::Text,
            Purpose::Choose => {
                let opens_options = new.role == "combobox" || (new.role == "button" && new.opens);
                kind == Kind::Choice || opens_options
            }
            Purpose::Toggle => kind == Kind::Toggle || new.toggles,
            Purpose::Read => !new.secret && (old.kind() == kind || kind != Kind::Button),
        }
    }
}

/// Whether a click that was recorded on `old` makes sense on `new`.
fn can_take_click(old: &Element, new: &Element) -> bool {
    match (old.kind(), new.kind()) {
        // A cell that happens to say what a button did is data.
        (Kind::Button, Kind::Content) => {
            let is_links_name = !old.href.is_empty() && old.label == new.label;
            is_links_name || !(new.in_row && new.role == "cell")
        }
        (Kind::Button | Kind::Content, Kind::Button) => true,
        (Kind::Content, Kind::Content | Kind::Text) => true,
        (Kind::Button | Kind::Content, Kind::Choice) => old.opens,
        (Kind::Button | Kind::Content, _) => false,
        (old_kind, new_kind) => {
            let still_opens = old.role == "combobox" && (new.role == "combobox" || new.opens);
            old_kind == new_kind || still_opens
        }
    }
}
