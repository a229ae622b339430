//! Takes what belongs to the recorded row out of a loop's steps.
//!
//! A name that holds one of the row's cells gets that cell's variable. One that holds data which the
//! row does not show, such as a file's name on the row's own page, becomes a pattern.

use crate::domain::element::Row;
use crate::domain::routine::{
    Action, CELL_PREFIX, Gesture, NameMatch, Part, Step, Target, Template, goal,
};
use crate::domain::words;

/// The length of a file name's ending, as in `.gz` and `.xlsx`.
const EXTENSION_LENGTHS: std::ops::RangeInclusive<usize> = 2..=4;

/// The row that a loop was recorded on.
#[derive(Clone, Debug, Default)]
pub struct Example {
    /// The variable and the text of each cell that is this row's alone, longest first.
    cells: Vec<(String, String)>,
}

impl Example {
    pub fn of(row: &Row) -> Self {
        Self::of_cells(row.own_columns())
    }

    /// `cells` are the columns' names with their texts.
    pub fn of_cells(cells: Vec<(String, String)>) -> Self {
        let as_variable = |(column, text): (String, String)| {
            (format!("{CELL_PREFIX}{}", column.replace('}', "")), text)
        };
        let mut cells: Vec<_> = cells.into_iter().map(as_variable).collect();
        // A single word, such as a state, may be a button's name by chance.
        cells.retain(|(_, text)| text.contains(char::is_numeric) || text.contains(' '));
        cells.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        Self { cells }
    }

    fn variable_in(&self, text: &str) -> Option<Template> {
        let mut cells = self.cells.iter();
        let (name, value) = cells.find(|(_, value)| words::echoes(text, &[value]))?;
        Some(Template::abstracting(text, name, value)).filter(|name| name.as_text().is_none())
    }

    /// Rewrites a step that was recorded in the loop, and not on the row itself. `has_left_list`
    /// says whether the row has led to a page of its own by then.
    pub fn generalise(&self, step: &mut Step, has_left_list: bool) {
        let before = step.action.clone();
        let rivals = step.fingerprint().map(|known| known.rivals.clone());
        let rivals = rivals.unwrap_or_default();

        if let Action::On(target, gesture) = &mut step.action {
            if let Gesture::Fill(value) | Gesture::Type(value) = gesture {
                self.generalise_entry(value);
            } else if matches!(
                gesture,
                Gesture::Click(..) | Gesture::Hover | Gesture::Expect(_) | Gesture::Read(_)
            ) {
                self.generalise_target(target, &rivals, has_left_list);
            }
        }
        if let Some(within) = step.within.as_mut().filter(|within| within.role == "row") {
            self.generalise_target(within, &rivals, has_left_list);
        }

        let marker = step.effect().map(|effect| effect.see.as_str());
        if marker.is_some_and(|marker| self.variable_in(marker).is_some()) {
            forget_marker(step);
        }
        if step.action != before {
            forget_marker(step);
        }
        step.goal = Some(goal::describe(step));
    }

    pub fn generalise_entry(&self, value: &mut Template) {
        let is_cell = |(_, text): &&(String, String)| {
            Some(text.as_str()) == value.as_text() && text.len() > 2
        };
        if let Some((name, _)) = self.cells.iter().find(is_cell) {
            *value = Template::of(Part::Variable(name.clone()));
        }
    }

    fn generalise_target(&self, target: &mut Target, rivals: &[String], has_left_list: bool) {
        let [name] = target.names.as_slice() else {
            return;
        };
        let Some(text) = name
            .as_text()
            .filter(|_| !target.is_selector() && !target.is_rule())
        else {
            return;
        };

        if let Some(name) = self.variable_in(text) {
            target.names = vec![name];
        } else if has_left_list && let Some(pattern) = pattern_for(text, rivals) {
            target.names = vec![Template::text(&pattern)];
            target.name_match = NameMatch::Like;
        }
    }
}

pub fn forget_marker(step: &mut Step) {
    step.then.see = None;
    if let Some(evidence) = &mut step.evidence {
        evidence.effect.see.clear();
    }
}

/// The widest pattern for a name with data in it that none of the page's other names fits.
fn pattern_for(name: &str, rivals: &[String]) -> Option<String> {
    let by_ending = extension_of(name).filter(|ending| {
        let has_it = |rival: &String| extension_of(rival) == Some(ending);
        !rivals.iter().any(has_it)
    });
    if let Some(ending) = by_ending {
        return Some(format!("*.{ending}"));
    }

    let pattern = without_figures(name);
    let keeps_words = pattern != name && pattern.contains(char::is_alphabetic);
    let is_alone = rivals.iter().all(|rival| without_figures(rival) != pattern);
    (keeps_words && is_alone && !name.contains(['*', '?'])).then_some(pattern)
}

fn extension_of(name: &str) -> Option<&str> {
    let (stem, ending) = name.rsplit_once('.')?;
    let is_ending = EXTENSION_LENGTHS.contains(&ending.len())
        && ending.starts_with(|letter: char| letter.is_ascii_alphabetic())
        && ending.chars().all(|letter| letter.is_ascii_alphanumeric());
    (is_ending && !stem.is_empty() && !stem.contains('@')).then_some(ending)
}

/// A name with a `*` for each number in it, be that a date or an amount.
fn without_figures(name: &str) -> String {
    let mut pattern = String::new();
    for letter in name.chars() {
        if !letter.is_ascii_digit() {
            pattern.push(letter);
        } else if !pattern.ends_with('*') {
            let joined = pattern.strip_suffix(['.', ',', '-', '/', ':']);
            match joined.filter(|start| start.ends_with('*')) {
                Some(start) => pattern.truncate(start.len()),
                None => pattern.push('*'),
            }
        }
    }
    pattern
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_data_becomes_the_widest_pattern_that_no_rival_fits() {
        let cases = [
            ("scan_0042.pdf", "Edit", Some("*.pdf")),
            ("INV-1.pdf", "terms.pdf", Some("INV-*.pdf")),
            ("Pay 1,180.50 now", "Cancel", Some("Pay * now")),
            ("Page 2", "Page 3", None),
            ("Approve", "Reject", None),
            ("1041", "Back", None),
        ];
        for (name, rival, pattern) in cases {
            assert_eq!(
                pattern_for(name, &[rival.to_owned()]).as_deref(),
                pattern,
                "{name}"
            );
        }
    }
}
