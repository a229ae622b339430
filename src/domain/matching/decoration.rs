//! Words that a design added to every label of a menu, such as "opens a submenu".
//!
//! They are no part of any name. The neighbours show it: they ended in those words too, and are
//! now on the page without them.

use std::collections::HashSet;

use crate::domain::element::{Element, Fingerprint};
use crate::domain::words::fold;

/// How many neighbours must have lost the same ending.
const FEWEST_WITNESSES: usize = 2;

/// The fingerprint without an ending that the page has dropped, if there is one.
pub fn without_dropped_ending(fingerprint: &Fingerprint, page: &[Element]) -> Option<Fingerprint> {
    let label = &fingerprint.element.label;
    let mut endings = label
        .match_indices(' ')
        .map(|(at, _)| &label[at..])
        .peekable();
    endings.peek()?;

    let shown: HashSet<String> = page.iter().map(|each| fold(&each.label)).collect();
    let was_dropped = |ending: &&str| {
        let has_lost_it = |label: &&String| {
            let rest = label.strip_suffix(*ending);
            rest.is_some_and(|rest| shown.contains(&fold(rest)) && !shown.contains(&fold(label)))
        };
        let witnesses: HashSet<_> = fingerprint.rivals.iter().filter(has_lost_it).collect();
        witnesses.len() >= FEWEST_WITNESSES && !ending.contains(char::is_numeric)
    };
    let ending = endings.find(was_dropped)?;

    let drop_ending = |label: &mut String| {
        label.truncate(label.strip_suffix(ending).unwrap_or(label).len());
    };
    let mut bare = fingerprint.clone();
    let elements = [&mut bare.element].into_iter().chain(&mut bare.near);
    elements.map(|each| &mut each.label).for_each(drop_ending);
    bare.rival_lists().flatten().for_each(drop_ending);
    Some(bare)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_that_was_there_already_stays_a_rival_without_its_ending() {
        let field = |label: &str| Element {
            role: "textbox".into(),
            label: label.into(),
            ..Element::default()
        };
        let rivals = vec!["City (optional)".to_owned(), "Phone (optional)".to_owned()];
        let mut recorded = Fingerprint {
            element: field("Street (optional)"),
            rivals: rivals.clone(),
            ..Fingerprint::default()
        };
        recorded.rival_kinds.get_or_insert_default().fields = rivals;

        let bare = without_dropped_ending(&recorded, &[field("City"), field("Phone")]).unwrap();

        assert_eq!(bare.element.label, "Street");
        assert!(!bare.is_new(&field("City")));
    }
}
