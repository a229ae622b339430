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

    let mut bare = fingerprint.clone();
    let elements = [&mut bare.element].into_iter().chain(&mut bare.near);
    for label in elements.map(|each| &mut each.label).chain(&mut bare.rivals) {
        label.truncate(label.strip_suffix(ending).unwrap_or(label).len());
    }
    Some(bare)
}
