//! Why the gate drops a write, and the words in which users read it.

use crate::domain::report::{Failure, FailureKind};
use crate::domain::words::excerpt;

const LONGEST_VALUE: usize = 80;
/// More would bury the first. The command that allows them names them all.
const MOST_LISTED: usize = 5;

/// One field, as it should be and as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub field: String,
    pub recorded: String,
    pub present: String,
}

/// An entered value that the write, or the form, does not have.
#[derive(Clone, Debug, PartialEq)]
pub struct LostEntry {
    /// The index of the step that entered it.
    pub step: usize,
    /// `recorded` is what was entered.
    pub difference: Difference,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Objection {
    Lost(Vec<LostEntry>),
    /// `recorded` is the record that was meant.
    OtherRecord(Difference),
    /// It does something else than this, the recorded write.
    OtherOperation(String),
    /// It has another word where the recorded write said what to do.
    OtherIntent(Difference),
    /// It differs in things that the person left alone.
    Preset(Vec<Difference>),
    /// A healed step would send it, where the recorded one changed nothing.
    Unrecorded,
}

impl Objection {
    /// The fields that a step's `varies` would have to name, for the write to go.
    pub fn allowable_fields(&self) -> Vec<&str> {
        match self {
            Self::Preset(all) => all.iter().map(|each| each.field.as_str()).collect(),
            Self::Lost(all) => all
                .iter()
                .map(|each| each.difference.field.as_str())
                .collect(),
            Self::OtherRecord(difference) | Self::OtherIntent(difference) => {
                vec![&difference.field]
            }
            Self::OtherOperation(_) | Self::Unrecorded => Vec::new(),
        }
    }

    /// The failure for a write, by its title, that was dropped for this reason.
    pub fn failure(&self, write: &str) -> Box<Failure> {
        let why = match self {
            Self::Lost(all) => {
                let all = all.iter().map(|each| &each.difference);
                format!("lacks what was entered: {}", listed(all, "entered"))
            }
            Self::OtherRecord(difference) => {
                format!("names another record: {}", listed([difference], "meant"))
            }
            Self::OtherIntent(difference) => {
                format!(
                    "asks for something else: {}",
                    listed([difference], "recorded")
                )
            }
            Self::OtherOperation(recorded) => format!("is not the recorded {recorded}"),
            Self::Preset(all) => format!(
                "differs in what was left alone: {}",
                listed(all, "recorded")
            ),
            Self::Unrecorded => "would change data, which the recorded step did not".to_owned(),
        };

        let message = format!("{write} {why}; it was not sent");
        let mut failure = Failure::new(FailureKind::WriteDiffers, message);
        failure.differing_fields = self
            .allowable_fields()
            .into_iter()
            .map(str::to_owned)
            .collect();
        failure
    }
}

fn listed<'a>(all: impl IntoIterator<Item = &'a Difference>, was: &str) -> String {
    let quoted = |value: &str| format!("{:?}", excerpt(value, LONGEST_VALUE));
    let lines: Vec<String> = all
        .into_iter()
        .take(MOST_LISTED)
        .map(|each| {
            let field = excerpt(&each.field, LONGEST_VALUE);
            let (recorded, present) = (quoted(&each.recorded), quoted(&each.present));
            format!("`{field}` {was} {recorded}, now {present}")
        })
        .collect();
    lines.join(", and ")
}
