//! A step's identity, which survives edits to the rest of its routine.

use serde::{Deserialize, Serialize};

use super::{Step, Target};

/// What ties evidence and heals to a step. Its goal, values and number are no part of it.
///
/// The cache finds an entry by a hash of this as JSON, so the stored names and the order of the
/// fields must not change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct StepId {
    /// The target as written, or the verb's value.
    #[serde(rename = "for")]
    pub subject: String,
    /// The verb.
    #[serde(rename = "step")]
    pub verb: String,
    /// The row or container.
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The frame.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<String>,
    /// How many earlier steps agree in all of the above.
    #[serde(rename = "repeat", skip_serializing_if = "is_zero")]
    pub occurrence: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl StepId {
    /// The identity of a step that has no earlier one like it.
    pub(super) fn of_first(step: &Step) -> Self {
        Self {
            subject: step.subject(),
            verb: step.verb().to_owned(),
            within: step.within.as_ref().map(Target::to_string),
            frame: step.frame.clone(),
            occurrence: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_names_and_their_order_are_fixed() {
        let id = StepId {
            subject: "link".into(),
            verb: "click".into(),
            within: Some("row".into()),
            frame: Some("Pay".into()),
            occurrence: 2,
        };

        assert_eq!(
            serde_json::to_string(&id).unwrap(),
            r#"{"for":"link","step":"click","in":"row","frame":"Pay","repeat":2}"#
        );
    }

    #[test]
    fn parts_that_say_nothing_are_not_stored() {
        let stored = serde_json::to_string(&StepId::default()).unwrap();

        assert_eq!(stored, r#"{"for":"","step":""}"#);
    }
}
