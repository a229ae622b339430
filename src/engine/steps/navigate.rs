//! The steps that have no target: `open`, `go`, `tab`, `close`, and a `press` wherever the focus
//! is.

use super::{deliver, download};
use crate::browser::{Dom, InputAction, Readiness, downloads, frames, history, input};
use crate::domain::arrival::Link;
use crate::domain::element::query::Query;
use crate::domain::failures::cannot_open;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Go, KeyPress, Template};
use crate::domain::timing::SLOW_SERVER_FACTOR;
use crate::domain::write::Purpose;
use crate::engine::arming;
use crate::engine::context::StepContext;
use crate::engine::effect::EffectWait;
use crate::engine::outcome::StepOutcome;

pub async fn run(context: &StepContext<'_>, outcome: &mut StepOutcome) -> Outcome<()> {
    let page = context.page;
    let wait = EffectWait::begin(context);
    let start_frame = page.main_frame();
    arming::before_step(context);
    outcome.sent = true;

    match &context.step().action {
        Action::Open(address) => outcome.asked = Some(open(context, address).await?),
        Action::Go(direction) => go(context, *direction).await?,
        Action::Tab(number) => switch_tab(context, *number).await?,
        Action::Press(press) => press_key(context, press).await?,
        Action::Close => {
            let has_other_tab = page.close_tab().await?;
            if !has_other_tab {
                return Ok(());
            }
        }
        _ => {}
    }

    download::collect(context, &start_frame, outcome).await?;
    wait.until_ended().await?.note_in(outcome);
    Ok(())
}

async fn open(context: &StepContext<'_>, address: &Template) -> Outcome<Link> {
    let page = context.page;
    let address = context.run.address(address, &page.address())?;
    let limit = context.timeout() * SLOW_SERVER_FACTOR;

    let error = tokio::select! {
        error = page.navigate_within(&address, limit) => error?,
        never = downloads::keep_collecting_pdfs(page) => never,
    };
    match error {
        Some(error) => Err(cannot_open(context.routine(), &address, &error)),
        None => Ok(Link {
            address,
            label: String::new(),
        }),
    }
}

async fn go(context: &StepContext<'_>, direction: Go) -> Outcome<()> {
    if !history::go(context.page, direction).await? {
        let message = format!("there is no page to go {} to", direction.word());
        return Err(Failure::new(FailureKind::NoEffect, message));
    }
    history::wait_for_arrival(context.page, context.timeout()).await;
    Ok(())
}

async fn switch_tab(context: &StepContext<'_>, number: usize) -> Outcome<()> {
    if !context.page.switch_to(number, context.timeout()).await {
        return Err(Failure::new(
            FailureKind::TargetGone,
            format!("there is no tab {number}"),
        ));
    }
    Ok(())
}

async fn press_key(context: &StepContext<'_>, press: &KeyPress) -> Outcome<()> {
    let page = context.page;
    let Some(frame) = frames::one_named(page, context.step().frame.as_deref()).await? else {
        return Err(Failure::new(
            FailureKind::TargetGone,
            "the step's frame is not there",
        ));
    };

    let dom = Dom::new(page, &frame);
    let focused = [Query::node(dom.focused().await?)];
    let lookup = dom
        .locate(&focused, Readiness::Keys, None, context.timeout())
        .await?;
    let Some(element) = lookup.located.ready() else {
        return Err(Failure::new(
            FailureKind::TargetBlocked,
            "the page is not ready for a key",
        ));
    };

    arming::before_input(context, &element, Purpose::Exact).await?;
    deliver::require_sent(input::perform(page, &element, &InputAction::Press(press)).await?)
}
