//! Reads `fingerprints`, and gives each step the evidence that was recorded for it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use crate::domain::element::{Evidence, Fingerprint};
use crate::domain::routine::yaml::tree::Node;
use crate::domain::routine::{Problem, Routine, StepId};

/// Gives each step its evidence. An entry whose step was edited or removed is ignored.
pub fn attach(routine: &mut Routine, fingerprints: &Node) -> Result<(), Problem> {
    let mut recorded = HashMap::new();
    for node in fingerprints.items().iter().filter(|node| !node.is_absent()) {
        let (id, evidence) = read_entry(&node.to_json()).map_err(|error| {
            node.problem(format!(
                "this fingerprint is damaged ({error}); delete its line, and the step runs from \
                 its target"
            ))
        })?;
        recorded.insert(id, evidence);
    }

    let ids = routine.step_ids();
    for (step, id) in routine.steps.iter_mut().zip(ids) {
        step.evidence = recorded.remove(&id);
    }
    Ok(())
}

/// An entry is one flat map of the step's identity, its target's fingerprint, `to` and `effect`.
fn read_entry(entry: &Value) -> Result<(StepId, Evidence), serde_json::Error> {
    let mut evidence = Evidence {
        fingerprint: None,
        to: None,
        effect: Default::default(),
    };

    if entry.get("element").is_some() {
        evidence.fingerprint = Some(Fingerprint::deserialize(entry)?);
    }
    if let Some(destination) = entry.get("to") {
        evidence.to = Some(Fingerprint::deserialize(destination)?);
    }
    if let Some(effect) = entry.get("effect") {
        evidence.effect = Deserialize::deserialize(effect)?;
    }

    Ok((StepId::deserialize(entry)?, evidence))
}
