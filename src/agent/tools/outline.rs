//! The lines of a page's outline, which is what an agent sees of it.

use serde_json::json;

use crate::browser::Frame;
use crate::browser::dom::OutlineItem;

/// These have refs so that their text can be read, but they take no input.
const READ_ONLY_ROLES: [&str; 3] = ["heading", "alert", "status"];

/// An item, with where it is and its ref.
#[derive(Clone, Debug)]
pub struct OutlineEntry {
    pub item: OutlineItem,
    pub frame: Frame,
    /// Tells a frame's successive documents apart.
    pub document: u64,
    /// The 14 in `e14`.
    pub ref_number: Option<usize>,
}

impl OutlineEntry {
    pub fn is_control(&self) -> bool {
        self.ref_number.is_some() && !self.has_role_in(&READ_ONLY_ROLES)
    }

    pub fn has_role_in(&self, roles: &[&str]) -> bool {
        roles.contains(&self.item.role.as_str())
    }

    /// Such as `button "Save"`.
    pub fn role_and_name(&self) -> String {
        if self.item.name.is_empty() {
            self.item.role.clone()
        } else {
            format!("{} {}", self.item.role, json!(self.item.name))
        }
    }

    /// Its role, name, ref and details.
    pub fn summary(&self) -> String {
        let mut text = self.role_and_name();
        if let Some(number) = self.ref_number {
            text += &format!(" [ref=e{number}]");
        }
        text + &self.item.details
    }

    /// Its line in a snapshot.
    pub fn line(&self) -> String {
        format!("{}- {}", "  ".repeat(self.item.depth), self.summary())
    }
}
