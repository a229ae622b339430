//! What a run does with values alone: `when`, `if` on a value, `set`, `notify` and `fail`.

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Criterion, Step, Template, Values};
use crate::engine::context::StepContext;
use crate::engine::filters::{check_filters, failure};
use crate::engine::outcome::{Output, Skip, StepOutcome};

fn holds(criterion: &Criterion, values: &Values) -> Outcome<bool> {
    criterion
        .holds(values)
        .map_err(|error| Failure::new(FailureKind::Expectation, format!("{criterion}: {error}")))
}

/// Why a step is left out, if its `when` or its `if` says that it is.
pub fn reason_to_skip(step: &Step, values: &Values) -> Outcome<Option<Skip>> {
    if let Some(when) = &step.when
        && !holds(when, values)?
    {
        return Ok(Some(Skip::When {
            is_first_run: when.lacks_earlier_value(values),
        }));
    }
    if let Action::If(criterion) = &step.action {
        return Ok((!holds(criterion, values)?).then_some(Skip::NotMet));
    }

    check_filters(step, values)?;
    Ok(None)
}

pub fn set(name: &str, to: &Template, values: &Values, outcome: &mut StepOutcome) -> Outcome<()> {
    let value = to.compute(values).map_err(|error| failure(to, &error))?;
    let output = if value.is_plain {
        Output::Plain(value.text)
    } else {
        Output::Json(value.text.into())
    };
    outcome.outputs.push((name.to_owned(), output));
    Ok(())
}

/// The notice goes out when the run ends, however it ends.
pub fn notify(context: &StepContext<'_>, words: &Template, outcome: &mut StepOutcome) {
    let text = words.render(context.values());
    outcome.notes.push(text.clone());
    if context.mode.dry_run {
        outcome.skipped = Some(Skip::DryRunSendsNothing);
    } else {
        outcome.notice = Some(text);
    }
}

pub fn fail(words: &Template, values: &Values) -> Outcome<()> {
    Err(Failure::new(FailureKind::Expectation, words.render(values))
        .hint("The routine's own `fail` step says so."))
}
