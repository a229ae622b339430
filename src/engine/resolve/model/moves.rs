//! Which moves a model may make on its way to a step. They are safe whoever chooses them.

use crate::domain::element::{Element, Kind};
use crate::domain::matching::{self, Veto};
use crate::domain::routine::{Gesture, Template};
use crate::domain::step_cache::{Detour, Move};
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{self, fold, squash};
use crate::engine::resolve::target::StepTarget;

/// The move that a model asks for, or why it is not safe.
pub fn permit(
    target: &StepTarget<'_>,
    action: &str,
    element: &Element,
    value: &str,
) -> Result<Move, &'static str> {
    let veto = matching::veto(&target.wanted(), element);
    check_element(target, element, veto.as_ref())?;

    let own_value = || own_value(target, value, element).map(|value| value.to_string());
    match action {
        "hover" => Ok(Move::Hover),
        "click" => permit_click(target, element, veto.as_ref()),
        "fill" if element.kind() == Kind::Text => own_value()
            .map(Move::Fill)
            .ok_or("the step has no such value for that field"),
        "select" if element.role == "combobox" || element.kind() == Kind::Choice => own_value()
            .map(Move::Select)
            .ok_or("the step has no such value for that list"),
        _ => Err("that action does not suit that element"),
    }
}

/// Refuses the elements that no move may touch.
fn check_element(
    target: &StepTarget<'_>,
    element: &Element,
    veto: Option<&Veto>,
) -> Result<(), &'static str> {
    let is_in_other_row = element.in_row && (element.outside || target.fingerprint.names_record);
    let has_other_number =
        veto == Some(&Veto::OtherRecord) && !words::numbers(&element.label).is_empty();

    if is_in_other_row || has_other_number {
        Err("it belongs to another record")
    } else if element.secret || matching::actions(element).is_harmful() {
        Err("it is a secret field, or it destroys or spends")
    } else if matches!(veto, Some(Veto::Opposite | Veto::Twin | Veto::Rejected)) {
        Err("it is the target's opposite or look-alike")
    } else {
        Ok(())
    }
}

fn permit_click(
    target: &StepTarget<'_>,
    element: &Element,
    veto: Option<&Veto>,
) -> Result<Move, &'static str> {
    let label = fold(&element.label);
    let is_sought = target
        .written
        .names
        .iter()
        .any(|name| fold(&name.render(target.values)) == label);
    if element.kind() == Kind::Toggle || (element.role == "option" && !is_sought) {
        return Err("it would change what the form says");
    }

    // A button that was there at recording, and was not used then, is no new part of the way.
    let was_there = matches!(veto, Some(Veto::Rival(_))) && element.role == "button";
    if was_there && !element.opens && !is_for_searching(element) {
        return Err("it was there before, and does something else");
    }

    let actions = Actions::of(&element.label);
    let only_looks = lexicon::only_looks(&element.label) || actions.includes("search");
    let may_create = actions.includes("new") && !element.opens;
    if !only_looks || may_create {
        return Err("it names an action of its own");
    }
    Ok(Move::Click)
}

fn is_for_searching(element: &Element) -> bool {
    let says_search = |text: &str| Actions::of(text).includes("search");
    element.role == "searchbox"
        || element.area == "search"
        || says_search(&element.label)
        || says_search(&element.hint)
}

/// The template for a value that the model wants to enter, if the step gives it that value.
fn own_value(target: &StepTarget<'_>, value: &str, element: &Element) -> Option<Template> {
    let stands_for_value = |template: &&Template| {
        let spellings = [template.render(target.values), template.to_string()];
        template.secrets().next().is_none() && spellings.iter().any(|own| fold(own) == fold(value))
    };

    // The name of the target or of its row may be searched for.
    if is_for_searching(element) || element.kind() == Kind::Choice {
        let row_names = target.step.within.iter().flat_map(|within| &within.names);
        if let Some(name) = target
            .written
            .names
            .iter()
            .chain(row_names)
            .find(stands_for_value)
        {
            return Some(name.clone());
        }
    }

    // A field that has been split takes the step's own text, or a part of it.
    let is_new = target.fingerprint.is_new(element);
    if !is_new || !matching::is_related(target.element(), element) {
        return None;
    }
    let entries = target.step.entries();
    if let Some(whole) = entries.iter().copied().find(stands_for_value) {
        return Some(whole.clone());
    }
    let mut texts = entries.iter().filter_map(|entry| entry.as_text());
    texts
        .any(|text| words::contains_words(text, value))
        .then(|| Template::text(value))
}

/// Whether leaving a step out loses nothing, after these detours and given that the routine can go
/// on without it.
pub fn may_skip(target: &StepTarget<'_>, detours: &[Detour]) -> bool {
    let step = target.step;
    let Some(effect) = step.effect() else {
        return false;
    };
    if target.is_skip_rejected() {
        return false;
    }
    // That the routine can go on means, for such a step, that its write has been sent.
    if step.is_changing() {
        return true;
    }

    let entered = squash(&detours.iter().filter_map(entered_value).collect::<String>());
    let was_entered = |value: &Template| entered == squash(&value.to_string());
    match step.gesture() {
        Some(Gesture::Fill(value)) => !entered.is_empty() && was_entered(value),
        Some(Gesture::Click(..) | Gesture::Hover) => {
            let was_chosen_in_a_list = target.written.names.first().is_some_and(was_entered);
            let only_leads_on = effect.loads
                || !effect.address.is_empty()
                || step.then.see.is_some()
                || target.element().role == "tab"
                || target.only_opens();
            let picks_record = step.within.is_some() || target.fingerprint.names_record;

            was_chosen_in_a_list || (only_leads_on && !picks_record && step.then.download.is_none())
        }
        _ => false,
    }
}

fn entered_value(detour: &Detour) -> Option<&str> {
    match &detour.action {
        Move::Fill(value) | Move::Select(value) => Some(value),
        Move::Dismiss | Move::Click | Move::Hover => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::routine::{Values, parse};

    #[test]
    fn a_model_may_look_around_and_search_for_the_steps_own_record() {
        let routine =
            parse("retread: 1\nsteps:\n- { click: link \"Details\", in: row \"INV-7\" }").unwrap();
        let values = Values::default();
        let target = StepTarget::new(&routine, 0, None, &values).unwrap();
        let cases = [
            ("click", "link", "Invoices", "", true),
            ("hover", "link", "Billing", "", true),
            ("fill", "searchbox", "Search", "inv-7", true),
            ("fill", "searchbox", "Search", "INV-8", false),
            ("fill", "textbox", "Comment", "INV-7", false),
            ("click", "button", "Delete", "", false),
            ("click", "button", "Save", "", false),
            ("click", "checkbox", "Urgent", "", false),
            ("fill", "link", "Invoices", "INV-7", false),
        ];

        for (action, role, label, value, is_permitted) in cases {
            let element = Element {
                role: role.into(),
                label: label.into(),
                ..Element::default()
            };
            let permitted = permit(&target, action, &element, value);
            assert_eq!(
                permitted.is_ok(),
                is_permitted,
                "{action} {element} {value}: {permitted:?}"
            );
        }
    }
}
