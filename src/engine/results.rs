//! Takes in each step's outcome: its entry in the report, its heal, and what it showed
//! about the site.

use super::context::SiteKnowledge;
use super::heals::Heals;
use super::outcome::StepOutcome;
use super::plan::PlannedStep;
use super::resolve::place;
use crate::browser::Page;
use crate::domain::address::origin_of;
use crate::domain::evidence::Proof;
use crate::domain::matching::is_related;
use crate::domain::pictures::Pictures;
use crate::domain::report::{Heal, Report, StepReport, StepStatus};
use crate::domain::routine::{Step, goal};
use crate::domain::step_cache::{CacheUpdate, CachedHeal, LearnedWrites, Replacement};
use crate::domain::words::lexicon::is_foreign;
use crate::domain::words::{share_a_word, stems};

/// What the steps so far have come to.
#[derive(Default)]
pub struct Results {
    pub report: Report,
    pub pictures: Pictures,
    pub heals: Heals,
    pub site: SiteKnowledge,
}

impl Results {
    /// `origins` are those that the routine names.
    pub fn new(origins: Vec<String>) -> Self {
        Self {
            site: SiteKnowledge {
                origins,
                ..SiteKnowledge::default()
            },
            ..Self::default()
        }
    }

    pub fn warn_once(&mut self, warning: &str) {
        self.report.warnings.retain(|earlier| earlier != warning);
        self.report.warnings.push(warning.to_owned());
    }

    /// Takes in what a step found and proved, and gives its entry for the report.
    pub fn take_in(
        &mut self,
        page: &Page,
        planned: &PlannedStep<'_>,
        mut outcome: StepOutcome,
        passed: bool,
    ) -> StepReport {
        let report_entry = self.report.steps.len();
        self.site.arrival =
            place::arrival_after(page, planned.step, &outcome, self.site.arrival.take());
        if outcome.sent {
            self.learn_about_site(page, passed && outcome.heal.is_none());
        }
        self.report.downloads.append(&mut outcome.downloads);
        self.report.notices.extend(outcome.notice.take());
        match (outcome.heal_screenshot.take(), outcome.sketch.take()) {
            (Some(screenshot), _) => self.pictures.add_heal(report_entry, screenshot),
            (None, Some(sketch)) => {
                let triggers = planned.step.triggers();
                self.pictures.add_sketch(report_entry, sketch, triggers);
            }
            (None, None) => {}
        }

        let heal = used_heal(&mut outcome);
        let mut entry = step_report(planned, &outcome, heal.as_ref(), passed);
        self.site.differs |= heal.is_some() || !self.heals.cache_of(planned).heals.is_empty();
        if !passed {
            return entry;
        }

        if let Some(fingerprint) = outcome.learned_fingerprint.take() {
            self.heals
                .learn(planned, CacheUpdate::Fingerprint(Box::new(fingerprint)));
        }
        if !outcome.learned_writes.is_empty() {
            let learned = LearnedWrites {
                route: planned.route.clone(),
                shapes: std::mem::take(&mut outcome.learned_writes),
            };
            self.heals.learn(planned, CacheUpdate::Writes(learned));
        }
        if let Some(heal) = heal {
            self.report.healed += 1;
            self.site.renamed += usize::from(has_unrelated_name(planned.step, &heal));
            self.heals.add_unproven(planned, report_entry, heal);
        }
        if outcome.sent && page.observed().has_activity() {
            self.heals.note_site_reacted();
        }
        self.prove_heals(planned, outcome, &mut entry);
        entry
    }

    fn learn_about_site(&mut self, page: &Page, is_on_recorded_path: bool) {
        let observed = page.observed();
        self.site.last_writes = observed.accepted_writes().cloned().collect();

        let origin = origin_of(&page.address());
        if is_on_recorded_path && !self.site.origins.contains(&origin) {
            self.site.origins.push(origin);
        }
    }

    /// Keeps the unproven heals, if this step's effect or its expectation proves them.
    fn prove_heals(
        &mut self,
        planned: &PlannedStep<'_>,
        outcome: StepOutcome,
        entry: &mut StepReport,
    ) {
        let step = planned.step;
        let is_met_expectation = step.only_checks() && step.inner == 0 && outcome.skipped.is_none();
        let proof = match outcome.proof {
            Some(proof) => proof,
            None if is_met_expectation && self.heals.may_be_proven_by_expectation() => {
                Proof::Appeared(step.subject())
            }
            None => return,
        };

        for index in self.heals.prove(planned.index, &proof) {
            // This step's own entry is not in the report yet.
            let healed = self.report.steps.get_mut(index).unwrap_or(&mut *entry);
            if let Some(heal) = &mut healed.heal {
                heal.kept = true;
            }
        }
    }
}

fn has_unrelated_name(step: &Step, heal: &CachedHeal) -> bool {
    let (Some(old), Replacement::Other(_, new)) = (step.fingerprint(), &heal.replacement) else {
        return false;
    };
    let (old, new) = (&old.element, &new.element);
    let (old_stems, new_stems) = (stems(&old.label), stems(&new.label));
    !old_stems.is_empty()
        && !new_stems.is_empty()
        && !share_a_word(&old.label, &new.label)
        && (!is_related(old, new) || new_stems.iter().any(|word| is_foreign(word)))
}

/// The heal that a step used. Detours that led to nothing are none.
fn used_heal(outcome: &mut StepOutcome) -> Option<CachedHeal> {
    if outcome.found_by.is_none() && outcome.skipped.is_none() {
        return None;
    }

    let mut heal = outcome.heal.take()?;
    // A heal that is only detours is explained by the notes on them.
    if heal.reasons.is_empty() {
        heal.reasons = outcome.notes.join("; ");
    }
    Some(heal)
}

/// A step's entry, without its measurements.
fn step_report(
    planned: &PlannedStep<'_>,
    outcome: &StepOutcome,
    heal: Option<&CachedHeal>,
    passed: bool,
) -> StepReport {
    let status = match (passed, outcome.skipped) {
        (false, _) => StepStatus::Failed,
        (true, Some(_)) => StepStatus::Skipped,
        (true, None) => StepStatus::Passed,
    };

    let mut notes = outcome.notes.clone();
    for write in outcome.writes.iter().filter(|write| !write.readable) {
        let request = &write.request;
        notes.push(format!(
            "{request} was too large or too opaque to be compared"
        ));
    }
    if let Some(skip) = outcome.skipped {
        notes.push(skip.note().to_owned());
    }

    StepReport {
        step: planned.index + 1,
        goal: goal::of(planned.step),
        status,
        found_by: outcome.found_by.or(heal.map(|heal| heal.by)),
        ms: 0,
        round_trips: 0,
        heal: heal.map(|heal| reported_heal(planned.step, heal)),
        notes,
        writes: outcome.writes.clone(),
    }
}

fn reported_heal(step: &Step, heal: &CachedHeal) -> Heal {
    let to = match &heal.replacement {
        Replacement::Same if step.inner > 0 => heal.rewrites.values().next().cloned(),
        Replacement::Same => Some(step.subject()),
        Replacement::Other(target, _) => Some(target.clone()),
        Replacement::Skip => None,
    };
    Heal {
        from: step.subject(),
        to,
        confidence: heal.confidence,
        reasons: heal.reasons.clone(),
        kept: false,
    }
}
