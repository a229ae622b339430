//! What the toolbar asks the person, and what an answer does to the drafts.

use serde::Serialize;

use super::drafts::Drafts;
use super::variables::Variables;
use super::{new_inputs, rows};
use crate::domain::routine::{Gesture, has_sheet_extension};
use crate::domain::words::{excerpt, identifier};

/// How much of a value that was read is shown.
const LONGEST_VALUE: usize = 120;
/// The toolbar has room for this many buttons.
const MOST_CHOICES: usize = 24;
/// How much of a cell a button shows.
const LONGEST_CELL: usize = 24;
const STALE: &str = "That step has been taken back.";

#[derive(Clone, Debug, PartialEq)]
pub enum Topic {
    /// What to call the last `read`, which gave this.
    Name(String),
    /// Which entry becomes an input.
    Input,
    /// Which column tells a loop's rows apart.
    Key,
    /// Which file the rows or the values go to.
    Sheet,
}

#[derive(Debug, Serialize)]
pub struct Question {
    pub text: String,
    /// For an answer that is typed: what it starts as.
    pub typed: Option<String>,
    pub choices: Vec<String>,
}

pub fn question(topic: &Topic, drafts: &Drafts) -> Option<Question> {
    let typed = |text: String, start: String| Question {
        text,
        typed: Some(start),
        choices: Vec::new(),
    };
    let choice = |text: &str, choices: Vec<String>| Question {
        text: text.to_owned(),
        typed: None,
        choices: choices.into_iter().take(MOST_CHOICES).collect(),
    };

    Some(match topic {
        Topic::Name(value) => {
            let name = drafts.steps().flat_map(|step| step.outputs()).last()?;
            let text = format!("Read “{}”. Call it:", excerpt(value, LONGEST_VALUE));
            typed(text, name.to_owned())
        }
        Topic::Input => {
            let all = new_inputs::candidates(drafts).into_iter().rev();
            choice(
                "Click a field that you filled in, or choose here:",
                all.map(|(_, words)| words).collect(),
            )
        }
        Topic::Key => {
            let row = drafts.list[rows::last_loop(&drafts.list)?].row.as_ref()?;
            let columns = row.own_columns().into_iter();
            choice(
                "Which of these will no other row ever have?",
                columns.map(column_in_words).collect(),
            )
        }
        Topic::Sheet => {
            let draft = &drafts.list[rows::sheet_owner(&drafts.list)?];
            let list = draft.row.as_ref().map(|row| row.list_evidence.0.as_str());
            let name = format!("{}.csv", identifier(list.unwrap_or_default(), "records"));
            typed(
                "Add to this file, .csv or .xlsx:".to_owned(),
                draft.sheet.clone().unwrap_or(name),
            )
        }
    })
}

fn column_in_words((column, text): (String, String)) -> String {
    format!("{column}: {}", excerpt(&text, LONGEST_CELL))
}

/// Gives what to tell the person, or why they must answer again.
pub fn answer(
    topic: &Topic,
    given: &str,
    drafts: &mut Drafts,
    variables: &mut Variables,
) -> Result<String, &'static str> {
    match topic {
        Topic::Name(_) => name_reading(given, drafts, variables),
        Topic::Input => {
            let all = new_inputs::candidates(drafts);
            let (index, _) = all.iter().rfind(|(_, words)| words == given).ok_or(STALE)?;
            let name = new_inputs::make(drafts, variables, *index).ok_or(STALE)?;
            Ok(format!("That is now the input `{name}`."))
        }
        Topic::Key => {
            let start = rows::last_loop(&drafts.list).ok_or(STALE)?;
            let draft = &mut drafts.list[start];
            let mut columns = draft.row.iter().flat_map(|row| row.own_columns());
            let (column, _) = columns
                .find(|each| column_in_words(each.clone()) == given)
                .ok_or(STALE)?;
            let told =
                format!("A run skips each row whose “{column}” an earlier run has finished.");
            draft.key = Some(column);
            Ok(told)
        }
        Topic::Sheet => {
            let name = sheet_name(given)?;
            let owner = rows::sheet_owner(&drafts.list).ok_or(STALE)?;
            let told = format!("A run adds to {name}, in the workspace.");
            drafts.list[owner].sheet = Some(name);
            Ok(told)
        }
    }
}

fn name_reading(
    given: &str,
    drafts: &mut Drafts,
    variables: &Variables,
) -> Result<String, &'static str> {
    let name = identifier(given, "");
    if name.is_empty() {
        return Err("A name needs a letter from a to z.");
    }
    let index = drafts
        .list
        .iter()
        .rposition(|draft| !draft.step.outputs().is_empty());
    let index = index.ok_or(STALE)?;
    if variables
        .taken_names(drafts.steps().take(index))
        .contains(&name.as_str())
    {
        return Err("That name is taken.");
    }

    if let Some(Gesture::Read(reading)) = drafts.list[index].gesture_mut() {
        reading.name.clone_from(&name);
    }
    Ok(format!("That is now the output `{name}`."))
}

fn sheet_name(given: &str) -> Result<String, &'static str> {
    let given = given.trim();
    let mut segments = given.split(['/', '\\']);
    if segments.any(|segment| segment.is_empty() || segment.starts_with('.')) {
        return Err("Give a file inside the workspace, such as invoices.csv.");
    }

    if has_sheet_extension(given) {
        Ok(given.to_owned())
    } else if given.contains('.') {
        Err("The file's name ends in .csv, .tsv, .xlsx or .jsonl.")
    } else {
        Ok(format!("{given}.csv"))
    }
}
