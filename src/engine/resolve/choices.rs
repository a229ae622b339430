//! Choices that have changed their form: a link or a radio button that became a select's option,
//! and an option that was renamed.

use super::explore::add_detour;
use super::healer::Healer;
use super::resolution::Proposal;
use super::target::StepTarget;
use crate::browser::{OrMoved, ReadyElement};
use crate::domain::address::has_parameters_of;
use crate::domain::options::NamedBy;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::{Gesture, Template};
use crate::domain::step_cache::{Move, Property};

/// Chooses the option that is named like the step's target, in a select that was not there before.
pub async fn choose_instead(healer: &mut Healer<'_>) -> Outcome<Option<Proposal>> {
    let target = healer.target;
    let Some(name) = name_as_option(target) else {
        return Ok(None);
    };
    let is_filter = target.step.triggers() && !is_option(target);
    let field = (!is_filter).then_some(target.element().field.as_str());
    let label = name.render(target.values);
    let offer = healer
        .dom()
        .select_offering(&label, field)
        .await
        .or_moved()?;
    let Some(offer) = offer.flatten() else {
        return Ok(None);
    };
    let select = &offer.select;
    // A scripted list had a field of this name beside its options.
    let is_new = target.fingerprint.is_new(select)
        || target.element().role == "option"
        || (!is_filter && has_lost_opener(healer).await?);
    if select.hidden || !is_new || healer.has_tried(select) {
        return Ok(None);
    }

    let (detours, address) = (healer.detours().len(), healer.context.page.address());
    if !add_detour(healer, select, Move::Select(name.to_string())).await? {
        healer.dom().undo_selection(select.node).await.or_moved()?;
        return Ok(None);
    }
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

/// Whether a step only opened a scripted list, and a native select now has the next step's option.
pub async fn only_opened_list(healer: &Healer<'_>) -> Outcome<bool> {
    let target = healer.target;
    let next = target.of_step(target.index + 1);
    let option = next.as_ref().filter(|next| is_option(next));
    let Some(name) = option
        .and_then(name_as_option)
        .filter(|_| target.step.triggers())
    else {
        return Ok(false);
    };
    let label = name.render(target.values);
    let offer = healer
        .dom()
        .select_offering(&label, Some(""))
        .await
        .or_moved()?;
    Ok(offer.flatten().is_some_and(|offer| !offer.select.hidden))
}

/// Whether the target is an option by its role, or an item of a dropdown that leads nowhere.
fn is_option(target: &StepTarget<'_>) -> bool {
    let opener = opener_of(target);
    let stays_on_page = target.step.effect().is_some_and(|effect| !effect.loads);
    let is_in_form = |opener: &StepTarget<'_>| !opener.element().form.is_empty();

    target.element().role == "option"
        || (stays_on_page
            && opener.is_some_and(|opener| opener.only_opens() && is_in_form(&opener)))
}

fn opener_of<'a>(item: &StepTarget<'a>) -> Option<StepTarget<'a>> {
    item.of_step(item.index.checked_sub(1)?)
}

/// A dropdown that is still there has only lost its item.
async fn has_lost_opener(healer: &Healer<'_>) -> Outcome<bool> {
    match opener_of(healer.target).filter(StepTarget::only_opens) {
        Some(opener) => Ok(healer.dom().present(&opener.query()).await?.is_none()),
        None => Ok(false),
    }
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
pub async fn follow_renamed_options(
    healer: &mut Healer<'_>,
    element: &mut ReadyElement,
    is_idle: bool,
) -> Outcome<()> {
    let (target, context) = (healer.target, healer.context);
    let (Some(select), Some(Gesture::Select(labels))) =
        (&mut element.select, target.step.gesture())
    else {
        return Ok(());
    };
    let cached = context.cache.rewritten(Property::With);
    if !context.mode.heals || (!is_idle && cached.is_none()) {
        return Ok(());
    }
    let texts: Vec<_> = labels
        .iter()
        .map(|label| label.render(target.values))
        .collect();
    if target.fingerprint.options.is_empty() || select.choose(&texts, NamedBy::Label).is_some() {
        return Ok(());
    }
    let page = healer.survey_of_page().await?;
    let is_translated = page.is_some_and(|page| page.is_translated);

    for (template, label) in labels.iter().zip(texts) {
        let Some(option) = select.renamed(&label, &target.fingerprint.options, is_translated)
        else {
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
    Ok(())
}
