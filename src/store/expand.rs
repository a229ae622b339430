//! Expands `use` steps: puts the steps of each routine that is used inside the step that uses it.
//!
//! A routine's steps are a flat list, in which a step's `inner` counts the steps after it that are
//! nested in it. Expanding inserts steps, so those counts are worked out again.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{
    self, Action, Input, MOST_STEPS, Part, Routine, Step, StepId, Template,
};
use crate::store::ledger::{ListName, Owner};
pub use crate::store::routine_file::StepSource;
use crate::store::routine_file::{RoutineFile, name_of};
use crate::store::workspace::{Workspace, invalid_routine};

/// The values that a `use` step gives to the used routine's inputs, by name.
type Arguments = Vec<(String, Template)>;

/// A routine with the steps of every routine that it uses inside its `use` steps.
#[derive(Clone, Debug)]
pub struct Expanded {
    pub routine: Routine,
    /// The source of each of its steps.
    pub sources: Vec<StepSource>,
    /// For each of its steps: the routine in which that is written, as its file has it.
    pub own_routines: Vec<Arc<Routine>>,
    /// Its own file and each that it uses, once each.
    pub files: Vec<RoutineFile>,
}

impl Expanded {
    pub fn of(workspace: &Workspace, file: &RoutineFile) -> Outcome<Self> {
        let mut expanded = Self {
            routine: Routine {
                steps: Vec::new(),
                ..file.routine.clone()
            },
            sources: Vec::new(),
            own_routines: Vec::new(),
            files: Vec::new(),
        };
        expanded.add_routine(workspace, file, &[])?;

        if let Some((index, reason)) = routine::undefined_variables(&expanded.routine).first() {
            let step = &expanded.routine.steps[*index];
            return Err(invalid_step(&expanded.sources[*index].path, step, reason));
        }
        Ok(expanded)
    }

    /// The name of each `only_new` loop's list of keys, by its step's index.
    ///
    /// A list belongs to the run's profile, and to the routine in which the loop is written. So a
    /// loop that is expanded twice has one list.
    pub fn key_lists(&self, workspace: &Workspace, site: &str) -> HashMap<usize, String> {
        let mut loops_by_routine: HashMap<&str, Vec<&StepId>> = HashMap::new();
        let mut lists = HashMap::new();

        for (index, (step, source)) in self.routine.steps.iter().zip(&self.sources).enumerate() {
            if !matches!(&step.action, Action::Each(each) if each.only_new.is_some()) {
                continue;
            }

            let loops = loops_by_routine.entry(&source.identity).or_default();
            if !loops.contains(&&source.id) {
                loops.push(&source.id);
            }
            let earlier_loops = loops.iter().take_while(|id| ***id != source.id).count();

            let routine = name_of(&source.path);
            let title = match earlier_loops {
                0 => format!("{routine}{site}"),
                _ => format!("{routine}{site} loop {}", earlier_loops + 1),
            };
            let owner = Owner::new(workspace, &source.path, self.routine.profile.as_deref());
            lists.insert(index, ListName::new(title, owner).to_string());
        }
        lists
    }

    /// Each step whose number in a run is not its number in the routine's own file, with where it is
    /// written.
    pub fn renumbered_steps(&self) -> Vec<(usize, String)> {
        let numbered = (1..).zip(&self.sources);
        let place = |source: &StepSource| format!("step {} of {}", source.number, source.identity);
        numbered
            .filter(|(number, source)| *number != source.number)
            .map(|(number, source)| (number, place(source)))
            .collect()
    }

    /// A hash of the text of all its files, whatever their line ends.
    #[cfg(feature = "fleet")]
    pub fn digest(&self) -> String {
        use std::collections::BTreeMap;

        use sha2::{Digest, Sha256};

        let paths: BTreeMap<_, _> = self
            .sources
            .iter()
            .map(|source| (&source.identity, &source.path))
            .collect();

        let mut hasher = Sha256::new();
        for path in paths.values() {
            let text = std::fs::read_to_string(path).unwrap_or_default();
            hasher.update(text.replace("\r\n", "\n"));
        }
        data_encoding::HEXLOWER.encode(&hasher.finalize())
    }

    /// A step's failure, with the file in which the step is written, and the command that would let
    /// its write go.
    pub fn with_source_file(&self, mut failure: Failure) -> Failure {
        if let Some(number) = failure.step
            && let Some(source) = self.sources.get(number - 1)
        {
            failure.file = Some(source.path.clone());
            if let Some(command) = allow_command(source, &failure.differing_fields) {
                failure.hint = Some(format!("If that is as it should be, allow it: {command}"));
            }
        }
        failure
    }

    /// Appends a file's steps. `callers` are the routines whose `use` steps led to it.
    fn add_routine(
        &mut self,
        workspace: &Workspace,
        file: &RoutineFile,
        callers: &[&RoutineFile],
    ) -> Outcome<()> {
        let call_chain = [callers, &[file]].concat();
        // Where each of the file's steps lands in the expanded list, and then where they end.
        let mut positions = Vec::new();
        let own_routine = Arc::new(file.routine.clone());
        if !self
            .files
            .iter()
            .any(|known| known.identity == file.identity)
        {
            self.files.push(file.clone());
        }

        for (step, source) in file.routine.steps.iter().zip(file.step_sources()) {
            let position = self.routine.steps.len();
            if position >= MOST_STEPS {
                let message =
                    format!("with the routines that it uses, this one has over {MOST_STEPS} steps");
                return Err(invalid_step(&file.path, step, &message));
            }

            positions.push(position);
            self.sources.push(source);
            self.own_routines.push(own_routine.clone());
            self.routine.steps.push(Step {
                timeout: step.timeout.or(file.routine.timeout),
                ..step.clone()
            });

            if let Action::Use(name, given) = &step.action {
                let invalid = |message: &str| invalid_step(&file.path, step, message);
                let path = find_used(workspace, file, name)
                    .map_err(|failure| invalid(&failure.message))?;
                let used = workspace.load_file(path)?;
                if let Some(problem) = problem_with_use(name, given, &used, &call_chain) {
                    return Err(invalid(&problem));
                }

                let arguments = self.pass_missing_inputs(given, &used.routine.inputs);
                self.add_routine(workspace, &used, &call_chain)?;

                let use_step = &mut self.routine.steps[position];
                use_step.action = Action::Use(name.clone(), arguments);
                use_step.callee_inputs = used.routine.inputs;
            }
        }

        positions.push(self.routine.steps.len());
        self.recount_inner_steps(&file.routine.steps, &positions);
        Ok(())
    }

    /// Completes a `use` step's arguments. An input that it does not give becomes an input of the
    /// whole run, under the same name.
    fn pass_missing_inputs(&mut self, given: &Arguments, inputs: &[Input]) -> Arguments {
        let mut arguments = given.clone();
        for input in inputs {
            if given.iter().any(|(name, _)| *name == input.name) {
                continue;
            }

            if !has_input(&self.routine, &input.name) {
                self.routine.inputs.push(input.clone());
            }
            let variable = Template::of(Part::Variable(input.name.clone()));
            arguments.push((input.name.clone(), variable));
        }
        arguments
    }

    fn recount_inner_steps(&mut self, written: &[Step], positions: &[usize]) {
        for (index, step) in written.iter().enumerate() {
            let start = positions[index];
            let end = positions[index + step.inner + 1];
            self.routine.steps[start].inner = end - start - 1;
        }
    }
}

/// A field's name is the site's, so it is quoted for the shell.
fn allow_command(source: &StepSource, fields: &[String]) -> Option<String> {
    let path = source.path.to_string_lossy();
    let path = shlex::try_quote(&path).ok()?;
    let mut command = format!("retread allow {path} --step {}", source.number);
    for field in fields {
        command += &format!(" --field={}", shlex::try_quote(field).ok()?);
    }
    (!fields.is_empty()).then_some(command)
}

/// Looks beside the routine that uses it first, and then in the workspace.
fn find_used(workspace: &Workspace, caller: &RoutineFile, name: &str) -> Outcome<PathBuf> {
    for extension in ["", ".yaml", ".yml"] {
        let path = caller.path.with_file_name(format!("{name}{extension}"));
        if path.is_file() {
            return Ok(path);
        }
    }
    workspace.find(Path::new(name))
}

/// Why a `use` step is invalid, if it is.
fn problem_with_use(
    name: &str,
    given: &Arguments,
    used: &RoutineFile,
    call_chain: &[&RoutineFile],
) -> Option<String> {
    if call_chain.iter().any(|file| file.identity == used.identity) {
        let mut names: Vec<_> = call_chain.iter().map(|file| file.name()).collect();
        names.push(used.name());
        let circle = names.join(" → ");
        return Some(format!(
            "routines can't use one another in a circle: {circle}"
        ));
    }

    let (unknown, _) = given
        .iter()
        .find(|(input, _)| !has_input(&used.routine, input))?;
    Some(format!("`{name}` has no input `{unknown}`"))
}

fn has_input(routine: &Routine, name: &str) -> bool {
    routine.inputs.iter().any(|input| input.name == name)
}

fn invalid_step(path: &Path, step: &Step, reason: &str) -> Box<Failure> {
    let message = format!("{}:{}: {reason}", path.display(), step.line);
    invalid_routine(path, Some(step.line), message)
}
