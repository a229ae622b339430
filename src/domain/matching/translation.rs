//! Whether a page has changed its words as a whole, as it does in another language.
//!
//! A new name then says nothing against an element, and its markup and its place say the more.

use std::collections::HashSet;

use crate::domain::element::{Element, Fingerprint, Snapshot};
use crate::domain::words::{fold, share_a_word};

/// One reworded neighbour may be chance.
const FEWEST_REWORDED: usize = 2;

/// Pages often keep their `lang` whatever they show, so the words themselves are evidence too.
pub fn is_translated(fingerprint: &Fingerprint, page: &Snapshot) -> bool {
    let language = |tag: &str| tag.split(['-', '_']).next().unwrap_or("").to_lowercase();
    let (before, now) = (language(&fingerprint.language), language(&page.language));
    if !before.is_empty() && !now.is_empty() && before != now {
        return true;
    }

    let labels: HashSet<String> = page.elements.iter().map(|each| fold(&each.label)).collect();
    let count = |is_same: fn(&Element, &Element) -> bool| {
        Rewordings::among(&fingerprint.near, &page.elements, &labels, is_same)
    };
    count(has_same_mark).prevail()
        || (count(has_same_place).prevail() && has_lost_its_labels(fingerprint, &labels))
}

/// How many of the recorded neighbours are still there with their words, and with others.
#[derive(Default)]
struct Rewordings {
    kept: usize,
    reworded: usize,
}

impl Rewordings {
    fn among(
        neighbours: &[Element],
        page: &[Element],
        labels: &HashSet<String>,
        is_same: fn(&Element, &Element) -> bool,
    ) -> Self {
        let mut counts = Self::default();
        for old in neighbours {
            let is_it = |new: &&Element| new.role == old.role && is_same(old, new);
            let Some(new) = page.iter().find(is_it) else {
                continue;
            };
            // A label that is elsewhere on the page has only moved.
            if share_a_word(&old.label, &new.label) || labels.contains(&fold(&old.label)) {
                counts.kept += 1;
            } else if !new.label.is_empty() {
                counts.reworded += 1;
            }
        }
        counts
    }

    fn prevail(&self) -> bool {
        self.reworded >= FEWEST_REWORDED && self.reworded >= self.kept
    }
}

/// An address with a number in it may have passed to another record.
fn has_same_mark(old: &Element, new: &Element) -> bool {
    [
        (&old.field, &new.field),
        (&old.id, &new.id),
        (&old.href, &new.href),
    ]
    .iter()
    .any(|(old, new)| !old.is_empty() && old == new && !old.contains(char::is_numeric))
}

fn has_same_place(old: &Element, new: &Element) -> bool {
    old.path == new.path && old.href == new.href && old.field == new.field
}

/// Other records in the same places leave the page's menus and buttons as they were.
fn has_lost_its_labels(fingerprint: &Fingerprint, labels: &HashSet<String>) -> bool {
    let recorded = &fingerprint.rivals;
    let kept = recorded.iter().filter(|old| labels.contains(&fold(old)));
    3 * kept.count() < recorded.len()
}
