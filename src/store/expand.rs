//! Puts the steps of the routines that a routine uses in their place.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{self, Action, MOST_STEPS, Part, Routine, Step, StepId, Template};
use crate::store::workspace::{RoutineFile, Workspace, name_of};

/// Where a step was written. Its heals belong to that routine, whichever other uses it.
#[derive(Clone, Debug)]
pub struct StepSource {
    pub path: PathBuf,
    pub identity: String,
    pub key: StepId,
}

/// A routine with the steps of every routine that it uses inside its `use` steps.
#[derive(Clone, Debug)]
pub struct Expanded {
    pub routine: Routine,
    pub homes: Vec<StepSource>,
}

impl RoutineFile {
    /// The homes of its own steps.
    pub fn homes(&self) -> Vec<StepSource> {
        self.routine
            .keys()
            .into_iter()
            .map(|key| StepSource {
                path: self.path.clone(),
                identity: self.identity.clone(),
                key,
            })
            .collect()
    }
}

fn invalid(path: &Path, step: &Step, message: &str) -> Box<Failure> {
    let failure = Failure::new(
        FailureKind::InvalidRoutine,
        format!("{}:{}: {message}", path.display(), step.line),
    );
    Box::new(Failure {
        file: Some(path.to_owned()),
        line: Some(step.line),
        ..*failure
    })
}

impl Expanded {
    pub fn of(workspace: &Workspace, file: &RoutineFile) -> Outcome<Self> {
        let mut linked = Self {
            routine: Routine {
                steps: Vec::new(),
                ..file.routine.clone()
            },
            homes: Vec::new(),
        };
        linked.add(workspace, file, &[])?;
        match routine::undefined_variables(&linked.routine).first() {
            Some((index, why)) => Err(invalid(
                &linked.homes[*index].path,
                &linked.routine.steps[*index],
                why,
            )),
            None => Ok(linked),
        }
    }

    /// The name of each `only_new` loop's list of keys, by its step's index. A list belongs to the routine that has the loop.
    pub fn key_lists(&self, site: &str) -> HashMap<usize, String> {
        let mut loops: HashMap<&str, Vec<&StepId>> = HashMap::new();
        let mut lists = HashMap::new();
        for (index, (step, home)) in self.routine.steps.iter().zip(&self.homes).enumerate() {
            if matches!(&step.action, Action::Each(each) if each.only_new.is_some()) {
                let known = loops.entry(&home.identity).or_default();
                let earlier = known
                    .iter()
                    .position(|key| **key == home.key)
                    .unwrap_or(known.len());
                known.extend((earlier == known.len()).then_some(&home.key));
                let number = if earlier == 0 {
                    String::new()
                } else {
                    format!(" loop {}", earlier + 1)
                };
                lists.insert(index, format!("{}{site}{number}", name_of(&home.path)));
            }
        }
        lists
    }

    /// A hash of the text of all its files, whatever their line ends.
    #[cfg(feature = "fleet")]
    pub fn digest(&self) -> String {
        let text = |home: &StepSource| {
            std::fs::read_to_string(&home.path)
                .unwrap_or_default()
                .replace("\r\n", "\n")
        };
        let files: std::collections::BTreeMap<_, _> = self
            .homes
            .iter()
            .map(|home| (&home.identity, home))
            .collect();
        data_encoding::HEXLOWER.encode(&<sha2::Sha256 as sha2::Digest>::digest(
            files.into_values().map(text).collect::<String>(),
        ))
    }

    /// A step's failure, with the file that the step is in.
    pub fn placed(&self, failure: Failure) -> Failure {
        let home = failure.step.and_then(|step| self.homes.get(step - 1));
        Failure {
            file: home.map(|home| home.path.clone()).or(failure.file),
            ..failure
        }
    }

    fn add(
        &mut self,
        workspace: &Workspace,
        file: &RoutineFile,
        users: &[&RoutineFile],
    ) -> Outcome<()> {
        let (users, mut places) = ([users, &[file]].concat(), Vec::new());
        for (step, home) in file.routine.steps.iter().zip(file.homes()) {
            let place = self.homes.len();
            if place >= MOST_STEPS {
                return Err(invalid(
                    &file.path,
                    step,
                    &format!(
                        "with the routines that it uses, this one has over {MOST_STEPS} steps"
                    ),
                ));
            }
            places.push(place);
            self.homes.push(home);
            self.routine.steps.push(Step {
                timeout: step.timeout.or(file.routine.timeout),
                ..step.clone()
            });
            let Action::Use(name, given) = &step.action else {
                continue;
            };
            let beside = ["", ".yaml", ".yml"]
                .iter()
                .map(|ending| file.path.with_file_name(format!("{name}{ending}")))
                .find(|path| path.is_file());
            let path = beside
                .map_or_else(|| workspace.find(name.as_ref()), Ok)
                .map_err(|failure| invalid(&file.path, step, &failure.message))?;
            let used = workspace.load_file(path)?;
            if users.iter().any(|user| user.identity == used.identity) {
                let circle: Vec<_> = users
                    .iter()
                    .map(|user| user.name())
                    .chain([used.name()])
                    .collect();
                return Err(invalid(
                    &file.path,
                    step,
                    &format!(
                        "routines can't use one another in a circle: {}",
                        circle.join(" → ")
                    ),
                ));
            }
            if let Some((unknown, _)) = given
                .iter()
                .find(|(name, _)| !used.routine.inputs.iter().any(|input| input.name == *name))
            {
                return Err(invalid(
                    &file.path,
                    step,
                    &format!("`{name}` has no input `{unknown}`"),
                ));
            }
            let mut with = given.clone();
            self.routine.steps[place]
                .callee_inputs
                .clone_from(&used.routine.inputs);
            for input in used
                .routine
                .inputs
                .iter()
                .filter(|input| !given.iter().any(|(name, _)| *name == input.name))
            {
                // An input that is not passed on is one of the whole run's, under the same name.
                if !self.routine.inputs.iter().any(|own| own.name == input.name) {
                    self.routine.inputs.push(input.clone());
                }
                with.push((
                    input.name.clone(),
                    Template::of(Part::Variable(input.name.clone())),
                ));
            }
            self.add(workspace, &used, &users)?;
            self.routine.steps[place].action = Action::Use(name.clone(), with);
        }
        places.push(self.homes.len());
        for (index, step) in file.routine.steps.iter().enumerate() {
            self.routine.steps[places[index]].inner =
                places[index + step.inner + 1] - places[index] - 1;
        }
        Ok(())
    }
}
