//! Explains a search that found no target.

use super::find::Search;
use crate::browser::Located;
use crate::domain::report::{Failure, FailureKind};
use crate::engine::heal::Job;

impl Search<'_> {
    /// Says what was awaited, and what came closest.
    pub async fn failure(&mut self) -> Box<Failure> {
        let Job {
            step,
            target,
            values,
            ..
        } = *self.job;
        let within = step.within.as_ref().map(|within| within.rendered(values));
        let place = within
            .iter()
            .map(|within| format!(" in {within}"))
            .chain(
                step.frame
                    .iter()
                    .map(|frame| format!(" in the frame {frame:?}")),
            )
            .collect::<String>();
        let awaited = format!(
            "waited {:.0} s for {}{place}",
            self.began.elapsed().as_secs_f32(),
            target.rendered(values)
        );
        let expects = step.only_checks();
        let _ = self.healer.survey().await;
        let again = match self.job.index {
            0 => "record the routine again".to_owned(),
            kept => format!(
                "record the step again with `retread record --from-step {kept} --output FILE`"
            ),
        };
        let (kind, message, hint) = match &self.last {
            Located::Blocked { why, cover, .. } => {
                let by = cover
                    .as_ref()
                    .map(|cover| format!(" by {cover}"))
                    .unwrap_or_default();
                (
                    FailureKind::TargetBlocked,
                    format!("{awaited}; it is there, but {why}{by}"),
                    "See the screenshot. If something must be closed or filled in first, add a step for it.".into(),
                )
            }
            Located::Ambiguous { count } => (
                FailureKind::TargetAmbiguous,
                format!("{awaited}; {count} elements match"),
                "Say which one with `in: row \"…\"`, or with `the first`.".into(),
            ),
            _ if self.page.idle_for().is_zero() => (
                FailureKind::SiteDown,
                format!("{awaited}, and the page was still loading"),
                "If the site is just slow, give the step a longer `timeout`.".into(),
            ),
            _ if self.wants_sign_in().await => {
                return super::needs_sign_in(
                    self.job.routine,
                    format!("{awaited}, but the site asks for a sign-in"),
                );
            }
            _ if let Some(within) = within.filter(|_| !self.healer.scope_found) => {
                self.healer.closest.clear();
                let kind = if expects {
                    FailureKind::Expectation
                } else {
                    FailureKind::TargetGone
                };
                (
                    kind,
                    format!("{awaited}; there is no {within}"),
                    "Nothing was touched. Check that the record still exists, and the step's `in`."
                        .into(),
                )
            }
            _ if expects => (
                FailureKind::Expectation,
                format!("{awaited}; it is not there"),
                "An expectation never heals. If the site has rightly changed, edit the step."
                    .into(),
            ),
            _ if !self.mode.heals => (
                FailureKind::TargetGone,
                format!("{awaited}; it is not there, and healing is off"),
                "Run without --no-heal, or edit the target.".into(),
            ),
            _ => (
                FailureKind::TargetGone,
                format!("{awaited}; it is not there, and nothing safely stands for it"),
                format!("If one of those is right, write it as the step's target. Or {again}."),
            ),
        };
        Box::new(Failure {
            candidates: std::mem::take(&mut self.healer.closest),
            ..*Failure::new(kind, message).hint(hint)
        })
    }
}
