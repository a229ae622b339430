//! When healing may try which tier.
//!
//! A missing target is most often one that has yet to be drawn. So the longer the page has been
//! idle, the more healing may do; and each stage is tried once, until the page changes.

use std::time::Duration;

use crate::domain::timing::{
    self, ANIMATING_IN_SEARCH, IDLE_TO_ASK_MODEL, IDLE_TO_EXPLORE, IDLE_TO_READ,
};

/// An animating page gives no sign of a real change, so it is tried again at this interval.
const RETRY_ANIMATING_AFTER: Duration = Duration::from_secs(2);

/// The most that healing may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Ask the matcher, and clear a notice that covers the target.
    Match,
    /// Open menus, try candidates, and skip steps.
    Explore,
    /// Leave the page, and ask the model.
    AskModel,
}

/// Healing's last try. All times are counted from the step's beginning.
#[derive(Clone, Copy)]
struct Try {
    at: Duration,
    /// `None` if it changed the page, so that every stage is open again.
    stage: Option<Stage>,
}

#[derive(Default)]
pub struct Escalation {
    last: Option<Try>,
}

/// How long neither the network nor the document has done anything.
pub fn idle_time(network_idle: Duration, document_quiet: Duration, now: Duration) -> Duration {
    timing::idle_time(
        network_idle,
        document_quiet,
        now.saturating_sub(ANIMATING_IN_SEARCH),
    )
}

impl Escalation {
    pub fn has_begun(&self) -> bool {
        self.last.is_some()
    }

    /// Whether the last stage has been tried, and has changed nothing.
    pub fn is_spent(&self) -> bool {
        self.last
            .is_some_and(|last| last.stage == Some(Stage::AskModel))
    }

    /// The stage to try now, on a page that has been idle for this long.
    pub fn due(&self, idle: Duration, now: Duration) -> Option<Stage> {
        let stage = stage_for(idle)?;
        let Some(last) = self.last else {
            return Some(stage);
        };

        let since_last = now.saturating_sub(last.at);
        let is_further = last.stage < Some(stage);
        let page_changed = idle < since_last;
        let is_retry_due = now > ANIMATING_IN_SEARCH && since_last > RETRY_ANIMATING_AFTER;
        (is_further || page_changed || is_retry_due).then_some(stage)
    }

    pub fn note_try(&mut self, stage: Stage, now: Duration) {
        self.last = Some(Try {
            at: now,
            stage: Some(stage),
        });
    }

    pub fn note_progress(&mut self, now: Duration) {
        self.last = Some(Try {
            at: now,
            stage: None,
        });
    }
}

fn stage_for(idle: Duration) -> Option<Stage> {
    if idle >= IDLE_TO_ASK_MODEL {
        Some(Stage::AskModel)
    } else if idle >= IDLE_TO_EXPLORE {
        Some(Stage::Explore)
    } else if idle >= IDLE_TO_READ {
        Some(Stage::Match)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    /// The stages that are tried, and when, on a page that last changed at these times.
    fn tries(changes: &[u64], until: u64) -> Vec<(u64, Stage)> {
        let mut escalation = Escalation::default();
        let mut tried = Vec::new();

        for now in (0..until).step_by(50) {
            let last_change = changes.iter().rfind(|change| **change <= now).unwrap_or(&0);
            let idle = idle_time(Duration::MAX, ms(now - last_change), ms(now));
            if let Some(stage) = escalation.due(idle, ms(now)) {
                escalation.note_try(stage, ms(now));
                tried.push((now, stage));
            }
        }
        tried
    }

    #[test]
    fn an_idle_page_gets_each_stage_once() {
        let expected = [
            (150, Stage::Match),
            (600, Stage::Explore),
            (1000, Stage::AskModel),
        ];

        assert_eq!(tries(&[], 3000), expected);
    }

    #[test]
    fn a_change_starts_the_stages_again() {
        let expected = [
            (150, Stage::Match),
            (650, Stage::Match),
            (1100, Stage::Explore),
        ];

        assert_eq!(tries(&[500], 1400), expected);
    }

    #[test]
    fn a_page_that_never_stops_changing_is_healed_in_the_end() {
        let every_frame: Vec<u64> = (0..4000).step_by(16).collect();

        assert_eq!(tries(&every_frame, 3500), [(3150, Stage::Match)]);
    }

    #[test]
    fn nothing_is_tried_while_a_request_is_open() {
        let idle = idle_time(Duration::ZERO, ms(9000), ms(9000));

        assert_eq!(Escalation::default().due(idle, ms(9000)), None);
    }

    #[test]
    fn a_try_that_changed_the_page_opens_every_stage_again() {
        let mut escalation = Escalation::default();
        escalation.note_try(Stage::AskModel, ms(1000));

        escalation.note_progress(ms(1200));

        assert_eq!(escalation.due(ms(1200), ms(1200)), Some(Stage::AskModel));
    }
}
