//! The `do` step: the agent reaches its goal once, and later runs replay what it did.

use sha2::{Digest, Sha256};

use super::Replay;
use super::step::Done;
use crate::agent::task;
use crate::agent::tools::{Bounds, ToolRunner};
use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::domain::routine::{self, Input, Routine, Step, Target, Template, write};
use crate::domain::step_cache::CacheUpdate;
use crate::store::config::Config;
use crate::store::workspace::Workspace;

/// Stands for a value that the cached steps depend on without naming it.
fn seal(value: &str) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(value)[..12])
}

/// Whether a step is tied to one record by words that no input stands for. The agent may have chosen that record by an input.
fn names_a_record(step: &Step) -> bool {
    let is_fixed = |target: &Target| target.variables().next().is_none();
    let has_number = |text: String| text.contains(char::is_numeric);
    let keyed = step
        .fingerprint()
        .is_some_and(|known| known.keyed || !known.twins.is_empty());
    match (&step.within, step.target()) {
        (Some(within), _) if within.role != "dialog" => is_fixed(within),
        (_, Some(target)) => {
            is_fixed(target) && (keyed || (!target.is_selector() && has_number(target.to_string())))
        }
        _ => step.address().is_some_and(|address| {
            has_number(address.to_string().splitn(4, '/').skip(3).collect())
        }),
    }
}

impl Replay<'_> {
    /// The cached steps, if they hold for this run's values.
    fn cached_steps(&self, index: usize) -> Option<Routine> {
        let steps = routine::parse(self.lessons[index].steps.as_ref()?).ok()?;
        let holds = |input: &Input| {
            input.default.is_none()
                || input.default
                    == self
                        .prepared
                        .values
                        .variables
                        .get(&input.name)
                        .map(|value| seal(value))
        };
        steps.inputs.iter().all(holds).then_some(steps)
    }

    pub(super) async fn pursue(
        &mut self,
        index: usize,
        task: &Template,
        done: &mut Done,
    ) -> Outcome<()> {
        let page = self.page;
        if let Some(steps) = self.cached_steps(index) {
            let mut inner =
                Replay::new(page, &steps, self.prepared.clone(), self.downloads.clone());
            (inner.mode, inner.origins, done.sent) = (self.mode, self.origins.clone(), true);
            let result = inner.run_steps(0..steps.steps.len()).await;
            done.downloads = inner.report.downloads;
            // A site that has changed is the agent's job again, unless the steps have changed data already.
            if result.is_ok() || inner.report.changed_data || self.model.is_none() {
                (done.found_by, done.sent) = (Some(FoundBy::Cache), inner.report.changed_data);
                return result.map_err(|failure| {
                    Box::new(Failure {
                        step: None,
                        ..*failure
                    })
                });
            }
        }
        let values = &self.prepared.values;
        let Some(model) = &mut self.model else {
            return Err(Failure::new(
                FailureKind::Model,
                "this step needs a model on its first run",
            )
            .hint("Set RETREAD_MODEL, and run without --no-agent and --no-heal."));
        };
        let inputs: Vec<_> = task
            .variables()
            .filter_map(|name| Some((name.to_owned(), values.variables.get(name)?.clone())))
            .collect();
        let outer = page.current_fence();
        let mut origins = self.origins.clone();
        origins.retain(|origin| outer.allows(origin));
        let bounds = Bounds {
            origins: if origins.is_empty() {
                outer.origins.clone()
            } else {
                origins
            },
            ..Bounds::default()
        };
        let mut hands = ToolRunner::new(
            page,
            bounds,
            Workspace(self.prepared.root.clone()),
            Config::default(),
            Routine::default(),
            inputs.clone(),
        );
        let named = values
            .secrets
            .iter()
            .filter(|(name, _)| task.secrets().any(|own| own == *name));
        (hands.secrets, hands.redactor, hands.downloads) = (
            Some(
                named
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect(),
            ),
            self.prepared.redactor.clone(),
            self.downloads.clone(),
        );
        // The model gets a secret's name in place of its value.
        let by_name = routine::Values {
            secrets: task
                .secrets()
                .map(|name| (name.to_owned(), format!("${{secrets.{name}}}")))
                .collect(),
            ..values.clone()
        };
        hands.take_hold(page).await;
        (done.found_by, done.sent) = (Some(FoundBy::Agent), true);
        let result = task::pursue(
            &mut hands,
            page,
            model,
            &task.render(&by_name),
            &mut |line| done.notes.push(line.to_owned()),
        )
        .await;
        page.fence(outer).await;
        let mut steps = hands.routine(page).await;
        done.downloads.append(&mut hands.saved);
        result?;
        if steps.steps.is_empty() {
            return Err(Failure::new(
                FailureKind::Model,
                "the agent said that it was done, and had done nothing",
            )
            .hint("For a check, write an `expect` step."));
        }
        let fixed = steps.steps.iter().any(names_a_record);
        let is_named = |name: &str| {
            !fixed
                && steps
                    .steps
                    .iter()
                    .flat_map(|step| step.templates())
                    .any(|template| template.variables().any(|own| own == name))
        };
        let mut sealed: Vec<_> = inputs
            .iter()
            .map(|(name, value)| Input {
                default: (!is_named(name)).then(|| seal(value)),
                ..Input::new(name, None)
            })
            .collect();
        sealed.dedup();
        steps.inputs = sealed;
        self.learn(index, CacheUpdate::Steps(write::routine(&steps)));
        Ok(())
    }
}
