//! Finds a loop's table or list again after it has been renamed or rebuilt.
//!
//! A page may leave out a list that has no rows today, and still show another with the same
//! columns. So the columns count only if no other list had them.

use serde::Deserialize;

use crate::domain::element::naming::is_state;
use crate::domain::element::{Element, Fingerprint};
use crate::domain::matching::is_related;
use crate::domain::routine::Target;
use crate::domain::words::{figures, lexicon, stems, words};

/// A table or a list on show.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ListFacts {
    /// A table's `hint` has its columns.
    pub element: Element,
    /// Its role and name, or `css` and a selector.
    pub name: (String, String),
}

impl ListFacts {
    pub fn target(&self) -> Target {
        Target::named(&self.name.0, &self.name.1)
    }

    /// What a later run needs to know it among `all` of its page's lists.
    pub fn fingerprint(&self, all: &[Self]) -> Fingerprint {
        let own = &self.element;
        let is_alike =
            |other: &&Self| other.element.node != own.node && has_columns_of(own, &other.element);
        fingerprint(&own.label, &own.hint, all.iter().filter(is_alike).count())
    }
}

/// The evidence about a list: its name, its columns, and how many others have those too.
pub fn fingerprint(label: &str, columns: &str, alike: usize) -> Fingerprint {
    Fingerprint {
        element: Element {
            label: label.to_owned(),
            hint: columns.to_owned(),
            ..Element::default()
        },
        place: (alike > 0).then_some((0, alike as u32 + 1)),
        ..Fingerprint::default()
    }
}

/// The one list that is the recorded one.
pub fn find<'a>(recorded: &Fingerprint, lists: &'a [ListFacts]) -> Option<&'a ListFacts> {
    let old = &recorded.element;
    let columns = words(&old.hint);
    let is_it = |list: &&ListFacts| {
        let new = &list.element;
        let is_told_by_columns = columns.len() > 1 && recorded.place.is_none();
        let is_told_by_name = !old.label.is_empty() && has_related_name(old, new);
        has_columns_of(old, new)
            && (is_told_by_columns || is_told_by_name)
            && !names_other_rows(old, new)
    };

    let mut found = lists.iter().filter(is_it);
    found.next().filter(|_| found.next().is_none())
}

fn has_columns_of(old: &Element, new: &Element) -> bool {
    let columns = words(&new.hint);
    words(&old.hint).iter().all(|word| columns.contains(word))
}

fn has_related_name(old: &Element, new: &Element) -> bool {
    let by_label = |element: &Element| Element {
        label: element.label.clone(),
        ..Element::default()
    };
    !new.label.is_empty() && is_related(&by_label(old), &by_label(new))
}

/// "Paid invoices" are neither "Open invoices" nor all "Invoices".
fn names_other_rows(old: &Element, new: &Element) -> bool {
    if old.label.is_empty() || new.label.is_empty() {
        return false;
    }
    let (before, now) = (stems(&old.label), stems(&new.label));
    let gained: Vec<_> = now.iter().filter(|word| !before.contains(word)).collect();
    let lost: Vec<_> = before.iter().filter(|word| !now.contains(word)).collect();
    let swaps_a_word = !gained.is_empty() && !lost.is_empty() && lost.len() < before.len();

    swaps_a_word
        || gained.iter().chain(&lost).any(|word| is_state(word))
        || figures(&old.label) != figures(&new.label)
        || lexicon::are_opposites(&old.label, &new.label)
}

#[cfg(test)]
mod tests {
    use super::*;

    const COLUMNS: &str = "Number Amount";

    fn is_found(recorded: &Fingerprint, lists: &[(&str, &str)]) -> bool {
        let list = |(label, columns): &(&str, &str)| ListFacts {
            element: fingerprint(label, columns, 0).element,
            ..ListFacts::default()
        };
        find(recorded, &lists.iter().map(list).collect::<Vec<_>>()).is_some()
    }

    #[test]
    fn a_list_is_known_by_its_columns_unless_its_name_says_other_rows() {
        let recorded = fingerprint("Invoices", COLUMNS, 0);

        assert!(is_found(&recorded, &[("Bills", "Number Customer Amount")]));
        assert!(is_found(&recorded, &[("", COLUMNS), ("Users", "Name")]));
        assert!(!is_found(&recorded, &[("Paid invoices", COLUMNS)]));
        assert!(!is_found(&recorded, &[("Bills", "Number")]));
        assert!(!is_found(&recorded, &[("A", COLUMNS), ("B", COLUMNS)]));
    }

    #[test]
    fn columns_that_another_list_had_too_show_nothing() {
        let recorded = fingerprint("Invoices", COLUMNS, 1);

        assert!(!is_found(&recorded, &[("Credit notes", COLUMNS)]));
        assert!(is_found(&recorded, &[("Your invoices", COLUMNS)]));
    }
}
