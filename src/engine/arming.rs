//! Tells the gate what a step is about to do, and reads the form once more before a submit.

use std::collections::BTreeMap;

use super::context::StepContext;
use super::gate::Arming;
use super::outcome::StepOutcome;
use crate::browser::{Dom, Frame, OrMoved, ReadyElement};
use crate::domain::report::{Outcome, WriteReport, WriteStatus};
use crate::domain::routine::Action;
use crate::domain::write::{Destination, Entries, FormState, Passage, Purpose, Shape};

/// Called just before a step's input goes to an element. Fails if the page has taken an entered
/// value away, which the runner then enters again.
pub async fn before_input(
    context: &StepContext<'_>,
    element: &ReadyElement,
    purpose: Purpose,
) -> Outcome<()> {
    let step = context.step();
    let shapes = context.shapes();
    let has_writes = shapes.iter().flatten().any(Shape::changes_data);
    let submits = step.triggers() && (step.is_changing() || step.sign_in);

    let mut form = FormState::default();
    if submits || has_writes || step.deleting_link().is_some() {
        form = read_form(context, &element.frame).await?;
    }
    if submits {
        let gate = context.gate;
        let lost = gate.entries(|entries| entries.lost_from(&form, step, shapes.as_deref()));
        if !lost.is_empty() {
            gate.stop_for(lost, &form);
            return gate.check_open();
        }
    }

    arm(context, shapes, purpose, form, context.page.loads() + 1);
    let options = element.select.iter().flat_map(|select| &select.options);
    let destination = Destination {
        name: element.field.clone(),
        label: element.label.clone(),
        options: options
            .map(|option| (option.name().to_owned(), option.value.clone()))
            .collect(),
        is_guess: purpose == Purpose::Try,
    };
    let index = context.planned.index;
    context
        .gate
        .entries(|entries| entries.add(index, step, context.values(), &destination));
    Ok(())
}

/// Called before a step that has no element: a navigation, a call, or a task for the agent.
pub fn before_step(context: &StepContext<'_>) {
    let prompted_before = match context.step().action {
        // The agent gives input to every document that it comes to.
        Action::Do(_) => u64::MAX,
        _ => context.page.loads() + 1,
    };
    let form = FormState::default();
    arm(
        context,
        context.shapes(),
        Purpose::Exact,
        form,
        prompted_before,
    );
}

fn arm(
    context: &StepContext<'_>,
    shapes: Option<Vec<Shape>>,
    purpose: Purpose,
    form: FormState,
    prompted_before: u64,
) {
    let step = context.step();
    let gate = context.gate;
    let has_writes = shapes.iter().flatten().any(Shape::changes_data);

    gate.entries(|entries| entries.begin_step(step, context.values()));
    gate.arm(Arming {
        step: step.clone(),
        shapes,
        purpose,
        form,
        prompted_before,
    });
    // Until it has ended, there is only the routine's word for what it does.
    let is_call = matches!(step.action, Action::Http(_));
    let is_declared = step.changes == Some(true) && !has_writes;
    let may_change_unseen = is_declared || (is_call && step.is_changing());
    gate.set_unseen_change(may_change_unseen);

    let mut trail = gate.trail();
    trail.hide(&context.run.redactor);
    if is_declared && !is_call {
        trail.note_write(unseen_write(), true);
    }
}

/// The write of a step whose change does not pass through the gate.
fn unseen_write() -> WriteReport {
    WriteReport {
        request: "the step's change".to_owned(),
        status: WriteStatus::Unanswered,
        carried: BTreeMap::new(),
        readable: false,
    }
}

pub async fn read_form(context: &StepContext<'_>, frame: &Frame) -> Outcome<FormState> {
    let form = Dom::new(context.page, frame)
        .form_state()
        .await
        .or_moved()?;
    Ok(form.unwrap_or_default())
}

/// Called when an input turns out not to have reached the page.
pub fn not_sent(context: &StepContext<'_>) {
    let index = context.planned.index;
    context.gate.set_unseen_change(false);
    context.gate.entries(|entries| entries.take_back(index));
}

/// Called when a step has ended whose input was sent.
pub fn after_step(context: &StepContext<'_>, result: &Outcome<()>, outcome: &mut StepOutcome) {
    let (gate, page, step) = (context.gate, context.page, context.step());

    let observed = page.observed();
    let passages = gate.passages(page);
    // A step that is known to change data, and has set something off, may do so by GET now.
    let has_no_write = passages.iter().all(|each| each.is_background());
    if step.changes == Some(true) && has_no_write && observed.has_activity() {
        gate.set_unseen_change(true);
    }

    if let Err(failure) = result {
        gate.note_failure(page, failure);
    } else {
        // What a healed step sent is no evidence of what the routine means.
        let is_exact = outcome.heal.is_none() && context.cache.heals.is_empty();
        if is_exact && !matches!(step.action, Action::Do(_) | Action::Http(_)) {
            outcome.learned_writes = worth_learning(context);
        }
        if step.triggers() {
            gate.entries(Entries::note_trigger);
        }
        let has_written = passages.iter().any(Passage::is_substantial_change);
        let is_entry = step.gesture().is_some() && !step.triggers();
        if !is_entry && has_written {
            gate.forgive_owed();
            gate.entries(|entries| entries.is_rerouted = false);
        }
        gate.note_passed(page, !is_entry && (observed.loaded || has_written));
    }
}

/// The shapes of the step's writes, unless they are known already.
fn worth_learning(context: &StepContext<'_>) -> Vec<Shape> {
    let known = context.shapes();
    if known.iter().flatten().any(|shape| !shape.bare) {
        return Vec::new();
    }

    let mut learned = context.gate.learned_shapes(context.page);
    // A recording with no write may have missed one, but not one that the page has added since.
    if known.is_some_and(|known| known.is_empty()) {
        learned.retain(|shape| !shape.changes_data() || !shape.carries.is_empty());
    }
    learned
}
