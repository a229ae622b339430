//! Turns drafts into finished steps: drops the needless ones, takes out what will differ on
//! another day, and adds effects and goals.

use std::collections::HashSet;
use std::time::Duration;

use super::draft::{Draft, Revealed};
use super::setting::Setting;
use super::variables::{Variable, Variables};
use super::{job, new_inputs, refreshes, rows, selections, sign_in, writes};
use crate::domain::element::Manner;
use crate::domain::evidence::Effect;
use crate::domain::routine::{
    Action, Caret, Gesture, LONGEST_TIMEOUT, Part, Step, Target, Template, goal,
};
use crate::domain::words;
use crate::domain::write::Request;
use crate::domain::write::learn::Cause;

/// The roles whose appearing best shows that a step worked, best first. They mean something to a
/// reader too, so they are written in the routine as `then: see`.
const ANNOUNCING_ROLES: [&str; 3] = ["heading", "status", "alert"];
/// A label with more bytes is prose, which is likely to be edited.
const LONGEST_EXPECTED_LABEL: usize = 60;

/// A wait this long would use up a step's usual time on a day that is a few times slower.
const LONG_WAIT_MS: u64 = 4000;
const WAIT_FACTOR: u64 = 6;

/// Something for a replay to wait for after a step.
struct Expected {
    target: Target,
    after_ms: u64,
}

/// What the drafts amount to.
pub struct Finished {
    pub steps: Vec<Step>,
    /// The draft of each step, but for the loops around them and any `save`.
    drafts: Vec<Draft>,
}

impl Finished {
    /// Each step that has a draft, with its number. The first step has this one.
    pub fn numbered(&self, first_number: usize) -> Vec<(usize, &Draft, &Step)> {
        let all = (first_number..).zip(&self.steps);
        let drafted = all
            .filter(|(_, step)| step.inner == 0 && !step.is_about_values())
            .zip(&self.drafts);
        drafted
            .map(|((number, step), draft)| (number, draft, step))
            .collect()
    }

    pub fn goal(&self, variables: &Variables) -> Option<String> {
        job::goal(&self.numbered(1), &entered_values(&self.drafts, variables))
    }
}

pub fn finish(
    drafts: &[Draft],
    variables: &Variables,
    polling: &HashSet<Request>,
    setting: Option<&Setting>,
) -> Finished {
    // A request is known to be polling only once it has recurred, so drafts may still list it.
    let mut drafts = drafts.to_vec();
    for draft in &mut drafts {
        draft
            .effect
            .requests
            .retain(|request| !polling.contains(request));
    }

    let drafts = selections::settled(&drafts, variables.secrets.distinctive());
    let mut drafts = refreshes::folded(&without_needless(&drafts));
    // A step can use the inputs, what a run has given, and what was copied before it.
    let mut available = variables.inputs.clone();
    if let Some(setting) = setting {
        available.extend(setting.variables.iter().cloned());
        enter_variables(&mut drafts, &setting.variables);
        rows::mark_current_row(&mut drafts, setting);
    }

    for index in 1..drafts.len() {
        let (earlier, later) = drafts.split_at_mut(index);
        new_inputs::follow_suggestion(&earlier[index - 1], &mut later[0], &available);
        if let Some((click, after)) = later.split_first_mut() {
            new_inputs::follow_redraw(&earlier[index - 1], click, after.first());
        }
        relate(&mut earlier[index - 1], &mut later[0]);
    }
    let mut entered = entered_values(&drafts, variables);
    let of_run = setting.iter().flat_map(|setting| &setting.variables);
    entered.extend(of_run.map(|variable| variable.value.as_str()));

    let mut steps = Vec::new();
    for draft in &drafts {
        steps.push(finished(draft, &entered, &available));
        if let Some(copied) = draft.copied() {
            available.push(copied);
        }
    }

    let entries = setting.map(|setting| setting.entries.clone());
    writes::attach_shapes(&mut steps, &drafts, &available, entries.unwrap_or_default());
    let purposes: Vec<_> = drafts.iter().map(|draft| draft.secret_purpose).collect();
    sign_in::mark(&mut steps, &purposes);
    for step in &mut steps {
        step.goal = Some(goal::describe(step));
        step.changes = step.is_changing().then_some(true);
        // A blank must not pass over a step that does a part of the job.
        if step.changes.is_some() && step.triggers() {
            step.when = None;
        }
    }
    Finished {
        steps: rows::with_loops(steps, &drafts, setting),
        drafts,
    }
}

/// Where the person has entered a variable's value, writes the variable instead. Of several with that
/// value, the first wins.
fn enter_variables(drafts: &mut [Draft], variables: &[Variable]) {
    for gesture in drafts.iter_mut().filter_map(Draft::gesture_mut) {
        for entry in gesture.entries_mut() {
            let is_entered = |each: &&Variable| entry.as_text() == Some(&each.value);
            if let Some(variable) = variables.iter().find(is_entered) {
                *entry = Template::of(Part::Variable(variable.name.clone()));
            }
        }
    }
}

/// Settles what a draft can only be given once the one next to it is known.
fn relate(draft: &mut Draft, next: &mut Draft) {
    // The person waited for the target, and a slower day must have time for that too.
    let waited_ms = next
        .came_at_ms
        .unwrap_or(0)
        .saturating_sub(draft.input_at_ms);
    if waited_ms > LONG_WAIT_MS && draft.repeat.is_none() {
        let seconds = (waited_ms * WAIT_FACTOR).div_ceil(10_000) * 10;
        next.step.timeout = Some(Duration::from_secs(seconds).min(LONGEST_TIMEOUT));
    }

    // Another value has other suggestions.
    let typed = draft.step.entries();
    if typed.iter().any(|value| value.as_text().is_none()) {
        next.step.picks = None;
    }

    let moves_caret_anyway = match next.step.gesture() {
        Some(Gesture::Press(key)) => {
            key.modifiers.is_command() && matches!(key.name.as_str(), "A" | "a" | "Home" | "End")
        }
        _ => false,
    };
    if moves_caret_anyway && let Some(fingerprint) = draft.fingerprint_mut() {
        fingerprint.caret = None;
    }
}

fn without_needless(drafts: &[Draft]) -> Vec<Draft> {
    let mut kept = Vec::new();
    for (index, draft) in drafts.iter().enumerate() {
        let later = &drafts[index + 1..];
        let closes_picker = kept.last().is_some_and(|last| closes_picker(last, draft));
        let is_needless = (is_needless_focus(draft, later.first()) && !closes_picker)
            || is_unused_copy(draft, later)
            || adds_nothing(draft);
        if !is_needless || draft.ends_loop {
            kept.push(draft.clone());
        } else if let Some(last) = kept
            .last_mut()
            .filter(|last: &&mut Draft| last.node == draft.node)
            && let Some(fingerprint) = last.fingerprint_mut()
        {
            fingerprint.manner.tabbed |= draft.is_tab();
        }
    }
    kept
}

/// Whether a draft only moved the focus, and the next step can do without that.
fn is_needless_focus(draft: &Draft, next: Option<&Draft>) -> bool {
    if !draft.only_moved_focus() {
        return false;
    }
    // At the very end a click into a field does nothing, but Tab may commit the field's value.
    let Some(next) = next else {
        return draft.is_pointer_press();
    };

    let uses_what_came = next.came_at_ms.is_some() && next.node != draft.node;
    let opened_for_next = uses_what_came
        || (draft.is_pointer_press() && !draft.revealed.is_empty() && next.step.triggers());
    let next_had_focus = next
        .step
        .fingerprint()
        .is_some_and(|known| known.element.focused);
    let next_needs_focus =
        next.step.target().is_none() || (next.node == draft.node && next_had_focus);

    !opened_for_next && !next_needs_focus
}

/// Whether a second click on a field may have closed what the first one opened, which would
/// otherwise cover the next target.
fn closes_picker(opener: &Draft, draft: &Draft) -> bool {
    let are_clicks = opener.is_pointer_press() && draft.is_pointer_press();
    are_clicks && opener.node == draft.node && !opener.revealed.is_empty() && draft.effect.redraws
}

fn adds_nothing(draft: &Draft) -> bool {
    matches!(draft.step.gesture(), Some(Gesture::Add(text, caret)) if text.as_text() == Some("") && !matches!(caret, Caret::Over(_)))
}

/// Whether a draft copied text that was never pasted.
fn is_unused_copy(draft: &Draft, later: &[Draft]) -> bool {
    let Some(copied) = draft.copied() else {
        return false;
    };
    let mut entries = later.iter().flat_map(|draft| draft.step.entries());
    !entries.any(|entry| entry.variables().any(|name| name == copied.name))
}

/// Every value that was typed, given or copied. A page that echoes one will show something else
/// on another run, so no evidence may rest on it.
fn entered_values<'a>(drafts: &'a [Draft], variables: &'a Variables) -> Vec<&'a str> {
    let entries = drafts.iter().flat_map(|draft| draft.step.entries());
    let mut values: Vec<&str> = entries.filter_map(Template::as_text).collect();

    values.extend(variables.inputs.iter().map(|input| input.value.as_str()));
    values.extend(
        drafts
            .iter()
            .filter_map(|draft| draft.copied_text.as_deref()),
    );
    values.extend(variables.secrets.values());
    values
}

fn finished(draft: &Draft, entered: &[&str], variables: &[Variable]) -> Step {
    let mut step = draft.step.clone();
    let mut effect = lasting_effect(draft, entered);

    // What hovering reveals is the next step's target, which is waited for anyway.
    let is_hover = step.gesture() == Some(&Gesture::Hover);
    let awaited =
        expected(&news_after_submit(draft), entered).or_else(|| expected(&draft.revealed, entered));
    if !is_hover && let Some(Expected { target, after_ms }) = awaited {
        effect.see = target.to_string();
        effect.after_ms = effect.after_ms.max(after_ms);
        let is_announcement = ANNOUNCING_ROLES.contains(&target.role.as_str());
        step.then.see = is_announcement.then_some(target);
    }

    if let Action::On(target, gesture) = &mut step.action {
        // A field's label that contains an input's value does so by chance.
        if !matches!(
            gesture,
            Gesture::Fill(_) | Gesture::Add(..) | Gesture::Caret(_) | Gesture::Select(_)
        ) {
            substitute_variables(target, variables);
        }
        if let Some(within) = &mut step.within {
            substitute_variables(within, variables);
        }
    }

    let writes = effect.changing_writes().next().is_some();
    let enters_secret = !step.secrets().is_empty();
    let evidence = step.evidence.get_or_insert_default();
    evidence.effect = effect;
    for fingerprint in [&mut evidence.fingerprint, &mut evidence.to]
        .into_iter()
        .flatten()
    {
        fingerprint.forget(entered);
        if !writes {
            fingerprint.question.clear();
        }
        // Only a secret is tied to the origin on which it was recorded. It is never typed twice.
        if enters_secret {
            fingerprint.manner = Manner::default();
        } else {
            fingerprint.origin.clear();
        }
    }
    step
}

/// The draft's effect, without an address that holds an entered value.
fn lasting_effect(draft: &Draft, entered: &[&str]) -> Effect {
    let mut effect = draft.effect.clone();

    if effect.late_ms > 0 {
        let revealed_after_ms = draft.revealed_at_ms.saturating_sub(draft.input_at_ms);
        effect.after_ms = effect.after_ms.max(revealed_after_ms);
    }

    let is_entered = |segment: &str| segment.len() > 2 && entered.contains(&segment);
    if effect.address.split(['/', '#']).any(is_entered) {
        effect.address.clear();
    }
    effect
}

/// What a page shows after a form has led back to it, and did not show before. Its heading is
/// there whether the site stored the form or not.
fn news_after_submit(draft: &Draft) -> Vec<Revealed> {
    let came_back = draft.effect.loads && draft.effect.address.is_empty();
    let mut writes = draft.writes.iter();
    let Some(submit) = writes.find(|write| came_back && write.cause == Cause::Input) else {
        return Vec::new();
    };

    let is_new = |each: &&Revealed| !submit.form.shows(&each.label);
    let is_message =
        |each: &&Revealed| each.role == "text" || ANNOUNCING_ROLES.contains(&each.role.as_str());
    let messages = draft.revealed.iter().filter(is_message);
    messages.filter(is_new).cloned().collect()
}

/// Picks what to wait for among the things that appeared: an announcement, or else an option, or
/// else anything with a lasting label.
fn expected(revealed: &[Revealed], entered: &[&str]) -> Option<Expected> {
    let lasting = || {
        revealed
            .iter()
            .filter(|each| is_lasting(&each.label, entered))
    };
    let by_label = |found: &Revealed| Expected {
        target: Target::named(&found.role, &found.label),
        after_ms: found.after_ms,
    };

    for role in ANNOUNCING_ROLES.into_iter().chain(["option"]) {
        if let Some(found) = lasting().find(|each| each.role == role) {
            return Some(by_label(found));
        }
    }

    // Suggestions echo what was typed, but that some option appears is still worth waiting for.
    if let Some(option) = revealed.iter().find(|each| each.role == "option") {
        return Some(Expected {
            target: Target::named("option", ""),
            after_ms: option.after_ms,
        });
    }

    lasting().find(|each| each.role != "element").map(by_label)
}

/// Whether a label will be the same on the next run. Digits and entered values won't.
fn is_lasting(label: &str, entered: &[&str]) -> bool {
    label.contains(char::is_alphabetic)
        && label.len() <= LONGEST_EXPECTED_LABEL
        && words::numbers(label).is_empty()
        && !words::echoes(label, entered)
        && !label.contains(words::REDACTED)
}

/// Where a target's name holds a variable's value, writes the variable instead.
fn substitute_variables(target: &mut Target, variables: &[Variable]) {
    if matches!(target.role.as_str(), "css" | "column") {
        return;
    }

    for name in &mut target.names {
        let Some(text) = name.as_text() else {
            continue;
        };
        let found = variables
            .iter()
            .find(|variable| text == variable.value || words::echoes(text, &[&variable.value]));
        if let Some(variable) = found {
            *name = Template::abstracting(text, &variable.name, &variable.value);
        }
    }
}
