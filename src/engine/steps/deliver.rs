//! Turns a step's gesture into input for the element that was found.

use std::time::Duration;

use super::{expect, read};
use crate::browser::input::{self, Entry};
use crate::browser::{Delivery, Dom, InputAction, OrMoved, PageError, ReadyElement};
use crate::domain::element::Manner;
use crate::domain::element::query::Query;
use crate::domain::failures::CHECK_BY_HAND;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Check, Click, Gesture, Modifiers};
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;
use crate::engine::resolve::StepTarget;

/// With a `manner`, it is done as the person did it.
///
/// A step that only reads counts as `NotSent` while it can't, so that it is tried again.
pub async fn to_element(
    context: &StepContext<'_>,
    target: &StepTarget<'_>,
    gesture: &Gesture,
    element: &ReadyElement,
    manner: Option<&Manner>,
    outcome: &mut StepOutcome,
) -> Outcome<Delivery> {
    let step = context.step();
    let values = context.values();
    let fingerprint = &target.fingerprint;
    let texts: Vec<String> = step
        .entries()
        .iter()
        .map(|entry| entry.render(values))
        .collect();
    let files = context.run.files(step)?;
    let picks = step.picks.iter().flat_map(|option| &option.names);
    let pick = picks.map(|name| name.render(values)).next();
    let entry = || Entry {
        text: &texts[0],
        masked: fingerprint.masked,
        keyed: false,
        secret: !step.secrets().is_empty(),
    };

    let action = match gesture {
        Gesture::Click(..) if manner.is_some() => InputAction::ClickByHand,
        Gesture::Fill(_) if let Some(manner) = manner => InputAction::FillByHand(entry(), manner),
        Gesture::Select(_) if manner.is_some() => InputAction::ChooseByHand(&texts[0]),
        Gesture::Click(Click::Single, Modifiers(0), _) if fingerprint.held_ms > 0 => {
            InputAction::Hold(Duration::from_millis(fingerprint.held_ms).min(context.timeout()))
        }
        Gesture::Click(click, held, _) => InputAction::Click(*click, *held),
        Gesture::Hover => InputAction::Hover,
        Gesture::Fill(_) => InputAction::Fill(entry()),
        Gesture::Caret(caret) => InputAction::PutCaret(caret),
        Gesture::Add(_, caret) => InputAction::Add(&texts[0], caret),
        Gesture::Type(_) => InputAction::Type(&texts[0], Duration::ZERO),
        Gesture::Press(press) if let Some(label) = &pick => InputAction::Pick(press, label),
        Gesture::Press(press) => InputAction::Press(press),
        Gesture::Select(labels) => InputAction::Choose(&texts[..labels.len()]),
        Gesture::Check(wanted) => InputAction::Check(*wanted),
        Gesture::Upload(_) => InputAction::Upload(&files),
        Gesture::Drag(_, to, at) => {
            let recorded = step
                .evidence
                .as_ref()
                .and_then(|evidence| evidence.to.as_ref());
            let query = Query::recorded(to, None, recorded, values);
            let dom = Dom::new(context.page, &element.frame);
            let Some(point) = dom.drop_point(&query, *at).await.or_moved()?.flatten() else {
                let why = format!(
                    "its destination, {}, is not in view with it",
                    to.rendered(values)
                );
                return Ok(Delivery::NotSent(why));
            };
            InputAction::Drag(point)
        }
        Gesture::Expect(Check::Present) | Gesture::If | Gesture::RepeatUntil(_) => {
            return Ok(Delivery::Sent);
        }
        Gesture::Expect(check) => return expect::of_element(context, check, element).await,
        Gesture::Read(reading) => return read::run(context, reading, element, outcome).await,
    };

    outcome.asked.clone_from(&element.link);
    let performed = input::perform(context.page, element, &action).await;
    // Any other error, such as a lost connection, leaves it open whether the input arrived.
    outcome.sent = !matches!(
        performed,
        Ok(Delivery::NotSent(_)) | Err(PageError::OtherDisk)
    );
    let delivery = performed.or_moved()?.unwrap_or(Delivery::Unknown);

    if delivery == Delivery::Sent && manner.is_none() && must_leave_field(context, target) {
        let dom = Dom::new(context.page, &element.frame);
        dom.leave_field(element.node).await.or_moved()?;
    }
    Ok(delivery)
}

/// Whether the person left a filled field with Tab before a click. A click would take the focus
/// away too, but only after its press has been handled, and a page may take the value in only then.
fn must_leave_field(context: &StepContext<'_>, target: &StepTarget<'_>) -> bool {
    let next = context.plan.step(context.planned.index + 1);
    let is_click_next =
        next.is_some_and(|next| matches!(next.step.gesture(), Some(Gesture::Click(..))));
    let is_fill = matches!(context.step().gesture(), Some(Gesture::Fill(_)));
    is_fill && is_click_next && target.fingerprint.manner.tabbed
}

/// Turns input that did not plainly arrive into a failure.
pub fn require_sent(delivery: Delivery) -> Outcome<()> {
    match delivery {
        Delivery::Sent => Ok(()),
        Delivery::NotSent(why) => Err(Failure::new(FailureKind::TargetBlocked, why)),
        Delivery::Refused(why) => Err(Failure::new(FailureKind::NoEffect, why)
            .hint("See the screenshot, and check the step's value.")),
        Delivery::Unknown => {
            let message =
                "the input was sent, and whether it arrived is not known; it was not repeated";
            Err(Failure::new(FailureKind::Uncertain, message).hint(CHECK_BY_HAND))
        }
    }
}
