//! Turns drafts into finished steps: drops what only moved the focus, and adds effects, inputs and goals.

use super::{Draft, Transcript, sign_in};
use crate::domain::element::Evidence;
use crate::domain::routine::{Action, Gesture, Step, Target, Template, goal};
use crate::domain::words;

/// What best shows that a step worked, and whether it is worth a line in the file.
const SIGNS: [(&str, bool); 5] = [
    ("heading", true),
    ("status", true),
    ("alert", true),
    ("option", false),
    ("", false),
];

/// Picks what to wait for among the things that appeared. Digits and typed values differ from run to run.
fn sign(draft: &Draft, typed: &[&str]) -> Option<(Target, bool, u64)> {
    let lasting = |label: &str| {
        label.len() <= 60
            && words::numbers(label).is_empty()
            && !typed
                .iter()
                .any(|value| value.len() > 2 && words::contains_words(label, value))
    };
    SIGNS.iter().find_map(|&(role, written)| {
        let mut alike = draft
            .appeared
            .iter()
            .filter(|(seen, _)| seen.role == role || (role.is_empty() && seen.role != "element"));
        let named = alike
            .clone()
            .find(|(seen, _)| seen.label.contains(char::is_alphabetic) && lasting(&seen.label));
        match named {
            Some((seen, after_ms)) => {
                Some((Target::named(&seen.role, &seen.label), written, *after_ms))
            }
            None => alike
                .next()
                .filter(|_| role == "option")
                .map(|(_, after_ms)| (Target::named(role, ""), false, *after_ms)),
        }
    })
}

fn parameterise(target: &mut Target, inputs: &[(String, String)]) {
    for name in target.names.iter_mut().filter(|_| target.role != "css") {
        let found = inputs.iter().find(|(_, value)| {
            name.as_text().is_some_and(|text| {
                text == value || (value.len() > 2 && words::contains_words(text, value))
            })
        });
        if let Some(((input, value), text)) = found.zip(name.as_text()) {
            *name = Template::abstracting(text, input, value);
        }
    }
}

impl Transcript {
    pub(super) fn polished(&self) -> Vec<Step> {
        let mut drafts = self.drafts.clone();
        for draft in &mut drafts {
            draft
                .effect
                .requests
                .retain(|request| !self.polling.contains(request));
        }
        let mut kept: Vec<Draft> = Vec::new();
        for (index, draft) in drafts.iter().enumerate() {
            let next = drafts.get(index + 1);
            let opened_something = draft.pressed_at.is_some()
                && !draft.appeared.is_empty()
                && next.is_some_and(|next| next.step.triggers());
            let leads_on = next.is_some_and(|next| {
                next.step.target().is_some()
                    && !next
                        .step
                        .fingerprint()
                        .is_some_and(|known| known.element.focused && next.node == draft.node)
            });
            let needless = draft.focusing
                && !draft.had_consequence()
                && !opened_something
                && (leads_on || (next.is_none() && draft.pressed_at.is_some()));
            let unpasted = draft.copy().is_some_and(|(name, _)| {
                let mut entries = drafts[index..]
                    .iter()
                    .flat_map(|later| later.step.entries());
                !entries.any(|entry| entry.variables().any(|used| used == name))
            });
            if !(needless || unpasted) || draft.ends_loop {
                kept.push(draft.clone());
            }
        }
        let entered = kept
            .iter()
            .flat_map(|draft| draft.step.entries())
            .filter_map(Template::as_text);
        let typed: Vec<&str> = entered
            .chain(self.inputs.iter().map(|(_, value)| value.as_str()))
            .chain(kept.iter().filter_map(|draft| draft.copied.as_deref()))
            .chain(self.disowned.iter().map(String::as_str))
            .collect();
        let (mut variables, mut steps) = (self.inputs.clone(), Vec::new());
        for draft in &kept {
            steps.push(finish(draft, &typed, &variables));
            variables.extend(draft.copy());
        }
        sign_in::mark(
            &mut steps,
            &kept
                .iter()
                .map(|draft| draft.purpose.as_str())
                .collect::<Vec<_>>(),
        );
        for step in &mut steps {
            (step.changes, step.goal) = (
                step.is_changing().then_some(true),
                Some(goal::describe(step)),
            );
        }
        super::rows::looped(steps, &kept)
    }
}

fn finish(draft: &Draft, typed: &[&str], variables: &[(String, String)]) -> Step {
    let (mut step, mut effect) = (draft.step.clone(), draft.effect.clone());
    // What hovering reveals is the next step's target.
    if let Some((target, written, after_ms)) =
        sign(draft, typed).filter(|_| step.gesture() != Some(&Gesture::Hover))
    {
        effect.see = target.to_string();
        effect.after_ms = effect.after_ms.max(after_ms);
        step.then.see = written.then_some(target);
    }
    if effect.late_ms > 0 {
        effect.after_ms = effect
            .after_ms
            .max(draft.late_at_ms.saturating_sub(draft.at_ms));
    }
    if typed
        .iter()
        .any(|value| value.len() > 2 && effect.address.split(['/', '#']).any(|part| part == *value))
    {
        effect.address.clear();
    }
    if let Action::On(target, gesture) = &mut step.action {
        if !matches!(gesture, Gesture::Fill(_) | Gesture::Select(_)) {
            parameterise(target, variables);
        }
        step.within
            .iter_mut()
            .for_each(|within| parameterise(within, variables));
    }
    let secret = !step.secrets().is_empty();
    let mut evidence = Evidence {
        effect,
        ..step.evidence.take().unwrap_or_default()
    };
    for fingerprint in evidence.fingerprint.iter_mut().chain(&mut evidence.to) {
        fingerprint.forget(typed);
        if !secret {
            fingerprint.origin.clear();
        }
    }
    step.evidence = Some(evidence);
    step
}

/// The routine's goal is that of its last step that changes or fetches something.
pub(super) fn overall_goal(steps: &[Step]) -> Option<String> {
    let main = steps.iter().rfind(|step| {
        step.is_changing()
            || step.then.download.is_some()
            || matches!(step.gesture(), Some(Gesture::Read(_)))
    });
    let step = main.or(steps.last())?;
    let goal = step.goal.clone()?;
    match step
        .fingerprint()
        .map(|fingerprint| fingerprint.element.section.as_str())
    {
        Some(section) if !section.is_empty() && !goal.contains(' ') => {
            Some(format!("{section}: {}", goal.to_lowercase()))
        }
        _ => Some(goal),
    }
}
