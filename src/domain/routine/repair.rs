//! Puts the steps that a person has shown into a routine, in the place of one of its own.
//!
//! The person shows how a thing is done. What the old step said about the job stays: its values, its
//! output, its file's name and its conditions.

use super::variables::undefined_variables;
use super::yaml::edit::{self, Edit, EditError};
use super::{Action, Check, Gesture, Input, Routine, Step, Template, Values};
use crate::domain::write::source_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// With no steps, the old one is taken out.
    Instead,
    Before,
}

/// What a person has shown for a step.
#[derive(Clone)]
pub struct Repair {
    pub steps: Vec<Step>,
    pub placing: Placing,
    /// The inputs that they made on the way.
    pub inputs: Vec<Input>,
    /// The run's variables at the step.
    pub values: Values,
    /// Whether it was the old step's own `then` that did not hold.
    pub drops_then: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RepairError {
    #[error("step {0} is the only one inside step {1}, which would have nothing left to do")]
    OnlyStep(usize, usize),
    #[error("without the old step, a later one lacks a value: {0}")]
    LostOutput(String),
    #[error(transparent)]
    Edit(#[from] EditError),
}

impl Repair {
    /// The text of `routine`'s file, `source`, with the step at `index` repaired.
    pub fn apply(
        &self,
        source: &str,
        routine: &Routine,
        index: usize,
    ) -> Result<String, RepairError> {
        let old = &routine.steps[index];
        let mut meant = routine.clone();
        meant.inputs.extend(self.inputs.iter().cloned());
        let mut steps = self.steps.clone();
        let mut edits = Vec::new();

        let is_removed = self.placing == Placing::Instead && steps.is_empty();
        let stays = !is_removed && (self.placing == Placing::Before || old.inner > 0);
        if stays {
            edits.extend(retarget_block(&mut meant.steps[index], index, &mut steps));
        } else if is_removed {
            check_has_siblings(routine, index)?;
        } else {
            self.inherit(old, &mut steps);
            follow_entry(old, &steps, &mut meant.steps[index + 1..]);
        }
        share_conditions(old, &mut steps);

        let removed = if stays { 0 } else { 1 + old.inner };
        for outer in routine.enclosing(index) {
            meant.steps[outer].inner = meant.steps[outer].inner + steps.len() - removed;
        }
        meant.steps.splice(index..index + removed, steps.clone());
        edits.insert(
            0,
            match stays {
                true => Edit::InsertAll(index, steps),
                false => Edit::Replace(index, steps),
            },
        );

        // A used routine's outputs are unknown here, and were before.
        let known = undefined_variables(routine);
        let mut undefined = undefined_variables(&meant)
            .into_iter()
            .map(|(_, cause)| cause);
        if let Some(cause) = undefined.find(|cause| known.iter().all(|(_, old)| old != cause)) {
            return Err(RepairError::LostOutput(cause));
        }
        Ok(edit::apply(source, &edits, &meant)?)
    }

    /// Gives the new steps what the old one said beyond how it is done.
    fn inherit(&self, old: &Step, steps: &mut [Step]) {
        self.inherit_entry(old, steps);

        let same_verb = steps.iter_mut().rfind(|step| step.verb() == old.verb());
        if let (Some(Action::On(_, new)), Some(gesture)) =
            (same_verb.map(|step| &mut step.action), old.gesture())
        {
            let has_check = matches!(gesture, Gesture::Expect(Check::Says(_) | Check::Is(_)));
            if has_check || matches!(gesture, Gesture::Read(_)) {
                *new = gesture.clone();
            }
        }
        if let Some(step) = steps.iter_mut().rfind(|step| step.then.download.is_some()) {
            step.then.download = old.then.download.clone().or(step.then.download.take());
        }
        for step in steps.iter_mut().filter(|step| step.is_changing()) {
            step.varies.clone_from(&old.varies);
        }

        let is_only_one = steps.len() == 1;
        let Some(last) = steps.last_mut() else {
            return;
        };
        last.timeout = old.timeout.max(last.timeout);
        if is_only_one && last.verb() == old.verb() && old.goal.is_some() {
            last.goal.clone_from(&old.goal);
        }
        if !self.drops_then {
            let recorded = old.effect().map_or("", |effect| &effect.see);
            let written = old
                .then
                .see
                .clone()
                .filter(|see| see.to_string() != recorded);
            last.then.see = written.or(last.then.see.take());
            last.then.address.clone_from(&old.then.address);
        }
    }

    /// Where the old step entered a variable, what the person entered was only this run's value of it,
    /// or a stand-in.
    fn inherit_entry(&self, old: &Step, steps: &mut [Step]) {
        let entries = old.action.entries();
        let [template] = entries[..] else {
            return;
        };
        if template.as_text().is_some() {
            return;
        }

        let value = template.render(&self.values);
        let is_secret = template.has_secret();
        let mut entered: Vec<&mut Template> = steps.iter_mut().flat_map(entries_mut).collect();
        entered.retain(|entry| is_secret || !entry.has_secret());
        let has_value = |entry: &&mut Template| entry.render(&self.values) == value;
        let only = (entered.len() == 1
            && !entered[0].variables().any(|name| self.is_new_input(name)))
        .then_some(0);

        if let Some(place) = entered.iter().position(has_value).or(only) {
            *entered[place] = template.clone();
            return;
        }
        // A field may have become a list to choose from.
        for step in steps.iter_mut().filter(|_| !is_secret) {
            if let Action::On(target, Gesture::Click(..) | Gesture::Check(_)) = &mut step.action
                && let [name] = target.names.as_mut_slice()
                && name.render(&self.values) == value
            {
                *name = template.clone();
            }
        }
    }

    fn is_new_input(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input.name == name)
    }
}

fn entries_mut(step: &mut Step) -> &mut [Template] {
    match &mut step.action {
        Action::On(_, gesture) => gesture.entries_mut(),
        _ => &mut [],
    }
}

/// The new steps are taken when the old one would have been.
fn share_conditions(old: &Step, steps: &mut [Step]) {
    let was_in_row = old.fingerprint().is_some_and(|known| known.in_loop_row);
    let mut index = 0;
    while let Some(step) = steps.get_mut(index) {
        step.when = old.when.clone().or(step.when.take());
        step.is_else = old.is_else;
        if step.inner == 0 && !step.is_browserless() {
            step.sign_in |= old.sign_in;
            step.optional |= old.optional;
            step.changes = step.changes.filter(|_| !old.sign_in);
            step.within
                .take_if(|within| was_in_row && within.role == "row");
        }
        index += 1 + step.inner;
    }
}

/// A loop or a branch keeps its steps. If the person has ended by pointing at something, that is its
/// new list or its new target, and no step.
fn retarget_block(block: &mut Step, index: usize, steps: &mut Vec<Step>) -> Option<Edit> {
    let points =
        |step: &mut Step| matches!(step.gesture(), Some(Gesture::Read(_) | Gesture::Expect(_)));
    let has_target = block.inner > 0 && (block.target().is_some() || block.within.is_some());
    let pointed = steps.pop_if(|last| has_target && points(last))?;
    let target = pointed.target()?.clone();

    block.evidence = None;
    match &mut block.action {
        Action::On(own, _) => {
            *own = target.clone();
            Some(Edit::Retarget(index, target))
        }
        _ => {
            block.within = Some(target.clone());
            Some(Edit::Set(index, "in", target.to_string()))
        }
    }
}

fn check_has_siblings(routine: &Routine, index: usize) -> Result<(), RepairError> {
    let Some(outer) = routine.enclosing(index).next_back() else {
        return Ok(());
    };
    let is_sibling = |other: &usize| {
        *other != index
            && routine.enclosing(*other).next_back() == Some(outer)
            && routine.steps[*other].is_else == routine.steps[index].is_else
    };
    let mut inside = outer + 1..=outer + routine.steps[outer].inner;
    match inside.any(|other| is_sibling(&other)) {
        true => Ok(()),
        false => Err(RepairError::OnlyStep(index + 1, outer + 1)),
    }
}

/// Has later writes expect the old step's value from the step that now enters it.
fn follow_entry(old: &Step, steps: &[Step], later: &mut [Step]) {
    let entries = old.entries();
    let Some(new) = steps
        .iter()
        .find(|step| !entries.is_empty() && step.entries() == entries)
    else {
        return;
    };
    let (from, to) = (source_of(old), source_of(new));

    let evidence = later.iter_mut().filter_map(|step| step.evidence.as_mut());
    for shape in evidence.flat_map(|evidence| &mut evidence.effect.writes) {
        for carried in shape
            .carries
            .iter_mut()
            .filter(|carried| carried.from == from)
        {
            carried.from.clone_from(&to);
        }
    }
}
