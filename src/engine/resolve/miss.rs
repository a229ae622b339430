//! Explains a search that found no target.

use std::time::Duration;

use super::healer::Healer;
use super::target::StepTarget;
use crate::browser::Located;
use crate::domain::failures::{EXPECTATIONS_NEVER_HEAL, needs_sign_in};
use crate::domain::pictures::Outlined;
use crate::domain::report::{Failure, FailureKind};

/// Says what was awaited, why it was not found, and what came closest.
pub async fn explain(healer: &mut Healer<'_>, last: &Located, waited: Duration) -> Box<Failure> {
    let target = healer.target;
    let awaited = awaited(target, waited);
    // If the page can't be asked now, the findings of the survey before stand.
    let is_current = matches!(healer.survey().await, Ok(Some(_)));

    let failure = failure_for(healer, last, &awaited).await;
    let names_closest = is_current && !failure.candidates.is_empty();
    let subject = match (last, healer.findings.closest) {
        (Located::Blocked(blocked), _) => Some((blocked.node, Outlined::Target)),
        (_, Some(node)) if names_closest => Some((node, Outlined::Closest)),
        _ => None,
    };
    let page = healer.context.page;
    match subject {
        Some((node, outlined)) => page.set_subject(&healer.frame, node, outlined),
        None => page.forget_subject(),
    }
    failure
}

async fn failure_for(healer: &Healer<'_>, last: &Located, awaited: &str) -> Box<Failure> {
    let mut failure = match last {
        Located::Blocked(blocked) => Failure::new(
            FailureKind::TargetBlocked,
            format!("{awaited}; it is there, but {blocked}"),
        )
        .hint(
            "See the screenshot. If something must be closed or filled in first, add a step for \
                 it.",
        ),
        Located::Ambiguous { count } => Failure::new(
            FailureKind::TargetAmbiguous,
            format!("{awaited}; {count} elements match"),
        )
        .hint("Say which one with `in: row \"…\"`, or with `the first`."),
        Located::Missing | Located::Ready(_) => {
            return missing(healer, awaited).await;
        }
    };
    failure.candidates.clone_from(&healer.findings.near_misses);
    failure
}

fn awaited(target: &StepTarget<'_>, waited: Duration) -> String {
    let decimals = usize::from(waited < Duration::from_secs(1));
    let mut text = format!(
        "waited {:.decimals$} s for {}",
        waited.as_secs_f32(),
        target.written.rendered(target.values)
    );
    if let Some(within) = &target.step.within {
        text += &format!(" in {}", within.rendered(target.values));
    }
    if let Some(frame) = &target.step.frame {
        text += &format!(" in the frame {frame:?}");
    }
    text
}

async fn missing(healer: &Healer<'_>, awaited: &str) -> Box<Failure> {
    let StepTarget {
        step,
        routine,
        values,
        ..
    } = *healer.target;
    let is_loading = healer.context.page.is_busy();

    // In these two cases the page's elements are no near misses, so none is named.
    if !is_loading && healer.is_signed_out().await {
        return needs_sign_in(
            routine,
            format!("{awaited}, but the site asks for a sign-in"),
        );
    }

    if !is_loading
        && healer.findings.lacks_scope
        && let Some(within) = &step.within
    {
        let kind = if step.only_checks() {
            FailureKind::Expectation
        } else {
            FailureKind::TargetGone
        };
        return Failure::new(
            kind,
            format!("{awaited}; there is no {}", within.rendered(values)),
        )
        .hint("Nothing was touched. Check that the record still exists, and the step's `in`.");
    }

    let mut failure = if is_loading {
        Failure::new(
            FailureKind::SiteDown,
            format!("{awaited}, and the page was still loading"),
        )
        .hint("If the site is just slow, give the step a longer `timeout`.")
    } else {
        not_on_page(healer, awaited)
    };
    failure.candidates.clone_from(&healer.findings.near_misses);
    failure
}

fn not_on_page(healer: &Healer<'_>, awaited: &str) -> Box<Failure> {
    let message = format!("{awaited}; it is not there");
    if healer.target.step.only_checks() {
        return Failure::new(FailureKind::Expectation, message).hint(EXPECTATIONS_NEVER_HEAL);
    }
    if !healer.context.mode.heals {
        return Failure::new(
            FailureKind::TargetGone,
            format!("{message}, and healing is off"),
        )
        .hint("A run with healing on may find it.");
    }

    Failure::new(
        FailureKind::TargetGone,
        format!("{message}, and nothing safely stands for it"),
    )
}
