//! "Make input": turns what the person entered or chose into an input.

use super::draft::{Draft, Intent};
use super::drafts::Drafts;
use super::variables::{Variable, Variables};
use crate::domain::element::Element;
use crate::domain::routine::{Action, Criterion, Gesture, NameMatch, Part, Step, Target, Template};
use crate::domain::words::{excerpt, fold};

/// How much of a label and of a value a button in the toolbar shows.
const LONGEST_SHOWN: usize = 24;

/// The literal value that a step enters or chooses.
fn value_of(step: &Step) -> Option<&str> {
    match &step.action {
        Action::On(target, _) if is_choice(step) => target.names.first()?.as_text(),
        Action::On(..) => step.entries().first()?.as_text(),
        _ => None,
    }
}

/// Whether it chooses by clicking, so that its value is its target's name.
fn is_choice(step: &Step) -> bool {
    let role = step.target().map_or("", |target| target.role.as_str());
    matches!(
        (step.gesture(), role),
        (Some(Gesture::Check(true)), "radio") | (Some(Gesture::Click(..)), "option" | "radio")
    )
}

fn element_of(draft: &Draft) -> Option<&Element> {
    Some(&draft.step.fingerprint()?.element)
}

/// The drafts that could become inputs, each with the words by which a person knows it.
pub fn candidates(drafts: &Drafts) -> Vec<(usize, String)> {
    let described = |(index, draft): (usize, &Draft)| {
        let value = excerpt(value_of(&draft.step)?, LONGEST_SHOWN);
        let label = excerpt(&field_of(drafts, index)?.label, LONGEST_SHOWN);
        let words = if label.is_empty() || label == value {
            value
        } else {
            format!("{label}: {value}")
        };
        (!follows_typing(drafts, index)).then_some((index, words))
    };
    drafts
        .list
        .iter()
        .enumerate()
        .filter_map(described)
        .collect()
}

/// The field that a draft gives its value to. An option's is the list that was opened for it.
fn field_of(drafts: &Drafts, index: usize) -> Option<&Element> {
    let own = element_of(&drafts.list[index])?;
    let opener = drafts.list[..index].last().and_then(element_of);
    Some(opener.filter(|_| own.role == "option").unwrap_or(own))
}

/// Whether it picks a suggestion for what the draft before it typed.
fn follows_typing(drafts: &Drafts, index: usize) -> bool {
    let typed = drafts.list[..index]
        .last()
        .is_some_and(|last| !last.step.entries().is_empty());
    typed && element_of(&drafts.list[index]).is_some_and(|own| own.role == "option")
}

/// The last draft that gave a field a value. The page may have drawn the field anew since, or have
/// changed its name.
pub fn last_for(drafts: &Drafts, field: &Element) -> Option<usize> {
    let same = |one: &str, other: &str| !one.is_empty() && one == other;
    let is_field = |index: &usize| {
        let Some(known) = field_of(drafts, *index) else {
            return false;
        };
        // An element's number is unique only within one document.
        let is_same_node = known.node == field.node || drafts.list[*index].node == field.node;
        let has_loaded = drafts.list[*index..].iter().any(|draft| draft.effect.loads);
        (is_same_node && !has_loaded)
            || same(&known.field, &field.field)
            || same(&known.id, &field.id)
            || (same(&known.label, &field.label)
                && (is_same_node || known.role != field.role || known.path == field.path))
    };

    let all = candidates(drafts);
    let mut latest_first = all.iter().rev().map(|(index, _)| *index);
    let is_very_element = |index: &usize| drafts.list[*index].node == field.node && is_field(index);
    latest_first
        .clone()
        .find(is_very_element)
        .or_else(|| latest_first.find(is_field))
}

/// Makes an input of the draft with this index, and gives the input's name.
pub fn make(drafts: &mut Drafts, variables: &mut Variables, index: usize) -> Option<String> {
    let value = value_of(&drafts.list[index].step)?.to_owned();
    let mut field = field_of(drafts, index)?.clone();
    if field.role == "radio" {
        field.label = field.field.clone();
    }
    let name = variables.unused_name(&field, "value", drafts.steps());
    let template = Template::of(Part::Variable(name.clone()));

    let step = &mut drafts.list[index].step;
    let chooses = is_choice(step);
    let Action::On(target, gesture) = &mut step.action else {
        return None;
    };
    // A blank is typed as it is. Where there is nothing to choose for one, the control is left alone.
    match gesture {
        Gesture::Fill(value) | Gesture::Type(value) | Gesture::Add(value, _) => *value = template,
        Gesture::Select(values) | Gesture::Upload(values) => {
            *values.first_mut()? = template;
            step.when = Some(Criterion::given(&name));
        }
        _ if chooses => {
            target.names = vec![template];
            step.when = Some(Criterion::given(&name));
            if field.role != "radio" && field.role != "option" {
                drafts.list[index - 1].step.when = Some(Criterion::given(&name));
            }
        }
        _ => return None,
    }

    variables.inputs.push(Variable {
        name: name.clone(),
        value,
    });
    Some(name)
}

/// Has a pick from the suggestions for a variable's value follow that value. Another value has other
/// suggestions, and a blank has none.
pub fn follow_suggestion(typing: &Draft, next: &mut Draft, variables: &[Variable]) {
    let typed = typing.step.entries();
    let name = typed.first().and_then(|value| value.variables().next());
    let Some(variable) = variables
        .iter()
        .find(|each| Some(each.name.as_str()) == name)
    else {
        return;
    };
    let has_value = |target: &Target| {
        let name = target.names.first().and_then(Template::as_text);
        !target.is_selector()
            && name.is_some_and(|name| fold(name).contains(&fold(&variable.value)))
    };

    if next.step.picks.is_some() {
        next.step.when = Some(Criterion::given(&variable.name));
    }
    let came_of_typing = next.came_at_ms.is_some() && !typing.effect.loads;
    let is_suggestion =
        came_of_typing || next.step.target().is_some_and(|own| own.role == "option");
    if let Action::On(target, Gesture::Click(..)) = &mut next.step.action
        && is_suggestion
        && has_value(target)
    {
        let shown = fold(target.names[0].as_text().unwrap_or_default());
        let (name_match, name) = pattern_for(&shown, variable);
        (target.name_match, target.names) = (name_match, vec![name]);
        next.step.within.take_if(|within| within.role == "row");
        // A search's result is the record to work on, and a blank must not go on without one.
        if !next.effect.loads && next.effect.address.is_empty() && !next.may_have_changed_data() {
            next.step.when = Some(Criterion::given(&variable.name));
        }
    }
}

/// A click into the next field may be there only for the redraw that leaving an entry sets off. With a
/// blank there is none, so the click shares the entry's condition. `after` is the draft after it.
pub fn follow_redraw(entry: &Draft, click: &mut Draft, after: Option<&Draft>) {
    let is_only_for_redraw = click.intent == Intent::Focus
        && click.may_have_changed_data()
        && after.is_some_and(|after| after.step.target().is_some());
    if !is_only_for_redraw {
        return;
    }

    let entries = entry.step.entries();
    let typed = entries.first().and_then(|value| value.variables().next());
    click.step.when = entry.step.when.clone().or(typed.map(Criterion::given));
}

/// The narrowest way to name a suggestion by the variable that was typed for it.
fn pattern_for(shown: &str, variable: &Variable) -> (NameMatch, Template) {
    let typed = fold(&variable.value);
    let name = Template::of(Part::Variable(variable.name.clone()));
    let starts_word = |(at, _)| !shown[..at].ends_with(char::is_lowercase);

    if shown == typed {
        (NameMatch::Whole, name)
    } else if shown.match_indices(&typed).any(starts_word) {
        (NameMatch::Containing, name)
    } else {
        let anywhere = Template::parse(&format!("*{name}*"));
        (NameMatch::Like, anywhere.unwrap_or(name))
    }
}
