//! Takes in what each step found and proved.

use super::Replay;
use super::read::Output;
use super::step::Done;
use crate::domain::address::origin_of;
use crate::domain::report::{Heal, HealScreenshot, StepReport, StepStatus};
use crate::domain::routine::{Step, goal};
use crate::domain::step_cache::{CacheUpdate, CachedHeal, Replacement};

impl Replay<'_> {
    /// Keeps something for the cache, and for the rest of this run: a loop's next item is then a plain hit.
    pub(super) fn learn(&mut self, index: usize, learned: CacheUpdate) {
        self.lessons[index].take_in(&learned);
        self.learned.push((index, learned));
    }

    /// Takes in what a step found and proved, and reports it.
    pub(super) fn account(&mut self, index: usize, done: Done, passed: bool) -> StepReport {
        let step = &self.routine.steps[index];
        let seen = self.page.observed();
        if done.sent {
            self.just_sent = seen
                .writes()
                .filter(|write| write.refusal().is_none())
                .map(|write| write.pattern.clone())
                .collect();
            self.origins
                .extend(Some(origin_of(&self.page.address())).filter(|origin| {
                    passed && done.variant.is_none() && !self.origins.contains(origin)
                }));
        }
        let (place, looped) = (self.report.steps.len(), self.prepared.values.row.is_some());
        // What a row lacks must not keep the value of the row before it.
        let unread = self.routine.steps[index..=index + step.inner]
            .iter()
            .filter(|_| looped && done.skipped.is_some());
        let unread = unread
            .flat_map(Step::outputs)
            .map(|name| (name.to_owned(), Output::Json(serde_json::Value::Null)));
        for (name, output) in done.outputs.into_iter().chain(unread) {
            let (values, json) = (&mut self.prepared.values, output.to_json());
            values
                .variables
                .insert(name.clone(), crate::domain::words::plain(&json));
            values.records.insert(name.clone(), output.into_records());
            match self.report.outputs.entry(name).or_default() {
                serde_json::Value::Array(all) if looped => all.push(json),
                kept => *kept = if looped { vec![json].into() } else { json },
            }
        }
        self.report.downloads.extend(done.downloads);
        self.portraits.extend(
            done.portrait
                .map(|portrait| HealScreenshot { place, ..portrait }),
        );
        if let Some(fingerprint) = done.learned.filter(|_| passed) {
            self.learn(index, CacheUpdate::Fingerprint(Box::new(fingerprint)));
        }
        let variant = done
            .variant
            .filter(|_| done.found_by.is_some() || done.skipped.is_some());
        let mut heal = variant.as_ref().map(|variant| {
            let to = match &variant.replacement {
                Replacement::Same => Some(step.subject()),
                Replacement::Other(target, _) => Some(target.clone()),
                Replacement::Skip => None,
            };
            let reasons = if variant.reasons.is_empty() {
                done.notes.join("; ")
            } else {
                variant.reasons.clone()
            };
            Heal {
                from: step.subject(),
                to,
                confidence: variant.confidence,
                reasons,
                kept: false,
            }
        });
        let found_by = done.found_by.or(variant.as_ref().map(|variant| variant.by));
        self.report.healed += usize::from(passed && heal.is_some());
        self.changed_site |= heal.is_some() || !self.lessons[index].variants.is_empty();
        self.pending
            .extend(
                variant
                    .filter(|_| passed)
                    .zip(heal.as_ref())
                    .map(|(variant, heal)| {
                        (
                            index,
                            place,
                            CachedHeal {
                                reasons: heal.reasons.clone(),
                                ..variant
                            },
                        )
                    }),
            );
        self.stirred = !self.pending.is_empty() && (self.stirred || (done.sent && seen.is_some()));
        let expected =
            (self.stirred && step.only_checks() && done.skipped.is_none() && step.inner == 0)
                .then(|| format!("{} appeared", step.subject()));
        if let Some(proof) = done.proof.or(expected).filter(|_| passed) {
            for (healed, reported, variant) in std::mem::take(&mut self.pending) {
                self.learn(
                    healed,
                    CacheUpdate::CachedHeal(Box::new(CachedHeal {
                        proof: format!("step {}: {proof}", index + 1),
                        ..variant
                    })),
                );
                let reported = self
                    .report
                    .steps
                    .get_mut(reported)
                    .map_or(&mut heal, |earlier| &mut earlier.heal);
                reported.iter_mut().for_each(|heal| heal.kept = true);
            }
        }
        let status = match done.skipped {
            _ if !passed => StepStatus::Failed,
            Some(_) => StepStatus::Skipped,
            None => StepStatus::Passed,
        };
        let notes = done
            .notes
            .into_iter()
            .chain(done.skipped.map(str::to_owned))
            .collect();
        StepReport {
            step: index + 1,
            goal: goal::of(step),
            status,
            found_by,
            ms: 0,
            round_trips: 0,
            heal,
            notes,
        }
    }
}
