//! Turns each step's outcome into its entry in the report.

use serde_json::Value;

use super::outcome::{Output, StepOutcome};
use super::plan::PlannedStep;
use crate::domain::report::{Heal, Report, StepReport, StepStatus};
use crate::domain::routine::{Step, Values, goal};
use crate::domain::step_cache::{CachedHeal, Replacement};
use crate::domain::words::plain;

/// Makes a step's outputs known to later steps and to the report.
pub fn keep_outputs(
    planned: &PlannedStep<'_>,
    outcome: &mut StepOutcome,
    values: &mut Values,
    report: &mut Report,
) {
    let in_loop = values.row.is_some();
    let mut outputs = std::mem::take(&mut outcome.outputs);

    // What a row lacks must not keep the value of the row before it.
    if in_loop && outcome.skipped.is_some() {
        for name in planned
            .with_descendants()
            .into_iter()
            .flat_map(Step::outputs)
        {
            outputs.push((name.to_owned(), Output::Json(Value::Null)));
        }
    }

    for (name, output) in outputs {
        let json = output.to_json();
        values.variables.insert(name.clone(), plain(&json));
        values.records.insert(name.clone(), output.into_rows());

        match report.outputs.entry(name).or_default() {
            Value::Array(earlier_rows) if in_loop => earlier_rows.push(json),
            first_row if in_loop => *first_row = vec![json].into(),
            only => *only = json,
        }
    }
}

/// The heal that a step used. Detours that led to nothing are none.
pub fn used_heal(outcome: &mut StepOutcome) -> Option<CachedHeal> {
    if outcome.found_by.is_none() && outcome.skipped.is_none() {
        return None;
    }

    let mut heal = outcome.heal.take()?;
    // A heal that is only detours is explained by the notes on them.
    if heal.reasons.is_empty() {
        heal.reasons = outcome.notes.join("; ");
    }
    Some(heal)
}

/// A step's entry, without its measurements.
pub fn step_report(
    planned: &PlannedStep<'_>,
    outcome: &StepOutcome,
    heal: Option<&CachedHeal>,
    passed: bool,
) -> StepReport {
    let status = match (passed, outcome.skipped) {
        (false, _) => StepStatus::Failed,
        (true, Some(_)) => StepStatus::Skipped,
        (true, None) => StepStatus::Passed,
    };

    let mut notes = outcome.notes.clone();
    if let Some(skip) = outcome.skipped {
        notes.push(skip.note().to_owned());
    }

    StepReport {
        step: planned.index + 1,
        goal: goal::of(planned.step),
        status,
        found_by: outcome.found_by.or(heal.map(|heal| heal.by)),
        ms: 0,
        round_trips: 0,
        heal: heal.map(|heal| reported_heal(planned.step, heal)),
        notes,
    }
}

fn reported_heal(step: &Step, heal: &CachedHeal) -> Heal {
    let to = match &heal.replacement {
        Replacement::Same => Some(step.subject()),
        Replacement::Other(target, _) => Some(target.clone()),
        Replacement::Skip => None,
    };
    Heal {
        from: step.subject(),
        to,
        confidence: heal.confidence,
        reasons: heal.reasons.clone(),
        kept: false,
    }
}
