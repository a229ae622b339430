//! Choices that have changed their form: a link or a radio button that became a select's option,
//! and an option that was renamed.

use super::explore::add_detour;
use super::healer::Healer;
use super::resolution::Proposal;
use super::target::StepTarget;
use crate::browser::{OrMoved, ReadyElement};
use crate::domain::address::has_parameters_of;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{Gesture, Template};
use crate::domain::step_cache::{Move, Property};

/// Chooses the option that is named like the step's target, in a select that was not there before.
pub async fn choose_instead(healer: &mut Healer<'_>) -> Outcome<Option<Proposal>> {
    let target = healer.target;
    let Some(name) = name_as_option(target) else {
        return Ok(None);
    };
    let (label, field) = (name.render(target.values), &target.element().field);
    let offer = healer
        .dom()
        .select_offering(&label, field)
        .await
        .or_moved()?;
    let Some(offer) = offer.flatten() else {
        return Ok(None);
    };
    let select = &offer.select;
    let is_new = target.fingerprint.is_new(select) || select.label.is_empty();
    if select.hidden || !is_new || healer.has_tried(select) {
        return Ok(None);
    }

    let (detours, address) = (healer.detours().len(), healer.context.page.address());
    if !add_detour(healer, select, Move::Select(name.to_string())).await? {
        healer.dom().undo_selection(select.node).await.or_moved()?;
        return Ok(None);
    }
    let is_filter = target.step.triggers();
    if let Some(submit) = offer.submit.filter(|_| is_filter)
        && healer.context.page.address() == address
    {
        add_detour(healer, &submit, Move::Click).await?;
    }

    if is_filter && !has_same_effect(healer, &address) {
        healer.drop_detours_from(detours);
        healer.go_back_to(&address).await?;
        healer.dom().undo_selection(select.node).await.or_moved()?;
        return Ok(None);
    }
    let reasons = "it has become an option of a list".to_owned();
    Ok(Some(healer.propose_skip(FoundBy::Matcher, reasons)))
}

fn name_as_option<'a>(target: &StepTarget<'a>) -> Option<&'a Template> {
    let step = target.step;
    let picks = match step.gesture()? {
        Gesture::Click(..) => step.within.is_none() && step.then.download.is_none(),
        Gesture::Check(true) => target.element().role == "radio",
        _ => false,
    };
    let is_plain = target.has_evidence && !target.written.is_selector() && !step.is_changing();
    let name = target.written.names.first();
    name.filter(|_| picks && is_plain && !target.is_skip_rejected())
}

/// Whether the page has been asked for what the recorded link asked for.
fn has_same_effect(healer: &Healer<'_>, before: &str) -> bool {
    let (href, now) = (&healer.target.element().href, healer.context.page.address());
    if href.contains('?') && now != before {
        return has_parameters_of(&now, href);
    }
    let effect = healer.target.step.effect();
    now != before || effect.is_some_and(|effect| !effect.loads)
}

/// Has a select's renamed options go by their recorded labels. `is_idle` says whether the select
/// has had the time to get those that it lacks.
pub fn follow_renamed_options(healer: &mut Healer<'_>, element: &mut ReadyElement, is_idle: bool) {
    let (target, context) = (healer.target, healer.context);
    let (Some(select), Some(Gesture::Select(labels))) =
        (&mut element.select, target.step.gesture())
    else {
        return;
    };
    let cached = context.cache.rewritten(Property::With);
    if !context.mode.heals || (!is_idle && cached.is_none()) {
        return;
    }

    for template in labels {
        let label = template.render(target.values);
        let Some(option) = select.renamed(&label, &target.fingerprint.options) else {
            continue;
        };
        let written = Template::text(&option.label).to_string();
        let reasons = format!(
            "the option {label:?} is now {:?}, with the same value",
            option.label
        );
        if context.planned.rejected.contains(&written) {
            continue;
        }
        option.recorded_label = Some(label);
        if cached == Some(&written) {
            continue;
        }

        if labels.len() == 1 && template.as_text().is_some() {
            let heal = healer.heal_by(FoundBy::Matcher);
            heal.rewrites.insert(Property::With, written);
            heal.add_reason(&reasons);
        } else if !healer.notes.contains(&reasons) {
            healer.notes.push(reasons);
        }
    }
}
