//! Makes the detours that earlier runs learned for a step.

use super::healer::Healer;
use super::notices;
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;
use crate::domain::routine::Target;
use crate::domain::step_cache::{CachedHeal, Detour, Move, Replacement};
use crate::domain::write::Request;

/// How far the way of each cached heal has been followed.
pub struct CachedDetours<'a> {
    heals: &'a [CachedHeal],
    /// For each heal, how many of its detours are behind.
    passed: Vec<usize>,
}

impl<'a> CachedDetours<'a> {
    pub fn new(heals: &'a [CachedHeal]) -> Self {
        Self {
            heals,
            passed: vec![0; heals.len()],
        }
    }

    pub fn has_any_before(&self) -> bool {
        self.heals.iter().any(|heal| !heal.before.is_empty())
    }

    /// Whether a heal opens the control of this label, to reach another.
    pub fn has_any_behind(&self, label: &str) -> bool {
        let mut detours = self.heals.iter().flat_map(|heal| &heal.before);
        detours
            .any(|detour| detour.action == Move::Click && detour.fingerprint.element.label == label)
    }

    pub fn has_made_any(&self) -> bool {
        self.passed.iter().any(|passed| *passed > 0)
    }

    /// A heal whose detours are all behind, and that says that the step is not needed.
    pub fn reached_skip(&self) -> Option<&'a CachedHeal> {
        let mut progress = self.heals.iter().zip(&self.passed);
        let reached = progress.find(|(heal, passed)| {
            heal.replacement == Replacement::Skip && **passed == heal.before.len()
        });
        reached.map(|(heal, _)| heal)
    }

    /// Makes the next detour before the step whose element is there. Returns whether it made one.
    pub async fn make_next(&mut self, healer: &mut Healer<'_>) -> Outcome<bool> {
        for (heal, passed) in self.heals.iter().zip(&mut self.passed) {
            // A notice may or may not show, so a detour that finds nothing is passed over.
            for (index, detour) in heal.before.iter().enumerate().skip(*passed) {
                if make(healer, detour, &[]).await? {
                    *passed = index + 1;
                    return Ok(true);
                }
                if detour.enters_value() {
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Answers a confirmation after the step as an earlier run did. Returns whether there was one.
    pub async fn confirm(&self, healer: &mut Healer<'_>, writes: &[Request]) -> Outcome<bool> {
        for detour in self.heals.iter().flat_map(|heal| &heal.after) {
            if make(healer, detour, writes).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

async fn make(healer: &mut Healer<'_>, detour: &Detour, allowed: &[Request]) -> Outcome<bool> {
    let Ok(name) = Target::parse(&detour.target) else {
        return Ok(false);
    };
    let target = healer.target;
    let within = if detour.scoped {
        target.step.within.as_ref()
    } else {
        None
    };
    let query =
        Query::recorded(&name, within, Some(&detour.fingerprint), target.values).in_regrouped_row();

    let Some(element) = healer.dom().present(&query).await? else {
        return Ok(false);
    };
    // The same "Close" may by now belong to something that needs a person.
    if detour.action == Move::Dismiss && !notices::is_dismisser(&healer.dom(), element.node).await?
    {
        return Ok(false);
    }
    healer.make_detour(detour, query, allowed).await
}
