//! Answers a confirmation or a review page that now stands between a step and its recorded write.

use super::healer::Healer;
use super::survey::Survey;
use super::target::StepTarget;
use super::ways;
use crate::browser::OrMoved;
use crate::domain::element::{Element, Kind};
use crate::domain::news::News;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::Target;
use crate::domain::step_cache::Move;
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{contains_words, fold};
use crate::domain::write::{FormState, Request};

/// What the page has put before the step's write.
pub struct Confirmation {
    pub survey: Survey,
    /// The controls that say yes to it, by their numbers.
    answers: Vec<u32>,
    /// Whether it asks for more than the step did, so that only a person may answer it.
    pub needs_a_person: bool,
    /// Whether it is plainly a review of what was just sent: it keeps the entered values to send
    /// them once more, or it asks to confirm what went to another address than the recorded one.
    pub is_review: bool,
}

/// Reads what has come up since the step's input, if anything there says yes.
pub async fn read(healer: &mut Healer<'_>) -> Outcome<Option<Confirmation>> {
    let (context, target) = (healer.context, healer.target);
    let survey = healer.survey_of_page().await?;
    let form = healer.dom().form_state().await.or_moved()?;
    let before = context.gate.with_form(|form, _| form.clone());
    let (Some(survey), Some(form), Some(before)) = (survey, form, before) else {
        return Ok(None);
    };

    let label = &target.element().label;
    let has_left_page = context.page.observed().loaded;
    let has_come = |control: &Element| {
        let is_in_new_dialog =
            control.dialog.is_some() && control.dialog != target.element().dialog;
        let is_new = target.fingerprint.is_new(control) && !before.shows(&control.label);
        // A row's button may be for another record. A dialog with no role may only look like a row.
        let is_in_row = control.in_row && control.dialog.is_none();
        if is_in_row && (has_left_page || target.scope().is_some()) {
            return false;
        }
        has_left_page || is_in_new_dialog || (is_new && fold(&control.label) != fold(label))
    };
    let controls = survey.snapshot.elements.iter();
    let answers: Vec<&Element> = controls
        .filter(|control| may_answer(control) && has_come(control) && confirms(control, label))
        .collect();
    let Some(first) = answers.first() else {
        return Ok(None);
    };

    let is_dialog = first.dialog.is_some();
    let news = News {
        now: &form,
        before: &before,
        subject: target.subject(),
        shapes: &context.shapes().unwrap_or_default(),
    };
    let keeps_entries = context.gate.entries(|all| all.is_handed_on_by(&form));
    let asks_to_confirm =
        first.submits && contains_words(&first.label, "confirm") && went_elsewhere(healer);

    Ok(Some(Confirmation {
        answers: answers.iter().map(|control| control.node).collect(),
        needs_a_person: news.asks_for_more(is_dialog) || news.says_more_than(label, is_dialog),
        is_review: (keeps_entries || asks_to_confirm) && !says_it_is_done(target, &form, &before),
        survey,
    }))
}

impl Confirmation {
    pub fn control(&self, node: u32) -> Option<&Element> {
        let mut elements = self.survey.snapshot.elements.iter();
        elements.find(|element| element.node == node && self.answers.contains(&node))
    }

    /// The answer, where there is no choice to make.
    pub fn only_answer(&self) -> Option<&Element> {
        let mut controls = self.answers.iter().filter_map(|node| self.control(*node));
        let first = controls.next()?;
        controls
            .all(|other| other.label == first.label && other.path != first.path && !other.in_row)
            .then_some(first)
    }
}

/// Presses an answer. Only the step's recorded `writes` may go out meanwhile.
pub async fn answer(
    healer: &mut Healer<'_>,
    control: &Element,
    writes: &[Request],
    by: FoundBy,
) -> Outcome<bool> {
    // A dialog is drawn outside the step's row, even where its markup is inside.
    let control = Element {
        outside: true,
        ..control.clone()
    };
    let Some(detour) = healer.try_detour(&control, Move::Click, writes).await? else {
        return Ok(false);
    };
    healer.heal_by(by).after.push(detour);
    Ok(true)
}

fn went_elsewhere(healer: &Healer<'_>) -> bool {
    let accepted = healer.context.gate.tally(healer.context.page).accepted;
    let recorded = healer.target.recorded_writes();
    accepted.is_some_and(|sent| !recorded.iter().any(|write| write.covers(&sent)))
}

fn may_answer(control: &Element) -> bool {
    control.kind() == Kind::Button
        && control.is_usable()
        && (control.href.is_empty() || control.href.starts_with('#'))
}

/// Whether a control says the step's own action again, or a plain yes.
fn confirms(control: &Element, step_label: &str) -> bool {
    let label = &control.label;
    let actions = Actions::of(label);
    let is_plain_yes = actions.includes("proceed") && !actions.includes("search");
    let repeats_step = actions.overlaps(Actions::of(step_label))
        || (!label.is_empty() && fold(label) == fold(step_label));
    let has_own_action = lexicon::adds_action(&format!("confirm {step_label}"), label);

    (repeats_step || is_plain_yes || ways::goes_forward(label))
        && !has_own_action
        && (!actions.includes("cancel")
            || Actions::of(step_label).includes("cancel") && is_plain_yes)
        && !lexicon::is_more_destructive(step_label, label)
        && !lexicon::are_opposites(step_label, label)
}

/// Whether the page has come to say what it said after the recorded write.
fn says_it_is_done(target: &StepTarget<'_>, form: &FormState, before: &FormState) -> bool {
    let marker = target
        .step
        .effect()
        .and_then(|effect| Target::parse(&effect.see).ok());
    let names = marker.iter().flat_map(|marker| &marker.names);
    names
        .map(|name| name.render(target.values))
        .any(|words| form.shows(&words) && !before.shows(&words))
}
