//! Carries values from one run that passed to the next, for `changed` and `${previous.…}`.

use std::collections::BTreeMap;
use std::path::Path;

use super::options::RunOptions;
use crate::domain::report::Outcome;
use crate::domain::routine::{Remembered, Routine, remembered_names};
use crate::engine::RunValues;
use crate::store::previous::Previous;

pub struct Memory {
    file: Previous,
    values: BTreeMap<String, Remembered>,
}

impl Memory {
    /// Gives a run what the last one left. A routine that asks for nothing of it has no memory.
    pub fn recall(
        options: &RunOptions,
        path: &Path,
        routine: &Routine,
        run: &mut RunValues,
    ) -> Outcome<Option<Self>> {
        let names = remembered_names(routine);
        if names.is_empty() {
            return Ok(None);
        }

        // One account's balance is no earlier value of another's.
        let inputs = routine.inputs.iter();
        let differs_from_default = |name: &String, value: &String| {
            !inputs
                .clone()
                .any(|input| input.name == *name && input.default.as_ref() == Some(value))
        };
        let mut given = options.arguments.inputs.clone();
        given.retain(|name, value| {
            !names.contains(name.as_str()) && differs_from_default(name, value)
        });
        let circumstances = (&routine.profile, options.arguments.site(), given);

        let file = Previous::of(&options.workspace, path, &circumstances);
        run.values.previous = file.read()?;
        let blank = |name: &&str| ((*name).to_owned(), Remembered::default());
        Ok(Some(Self {
            file,
            values: names.iter().map(blank).collect(),
        }))
    }

    /// Takes in the values with which the run ended.
    pub fn with_final(mut self, run: &RunValues) -> Self {
        for (name, value) in &mut self.values {
            *value = run.values.to_remember(name);
            let cells = value.records.iter_mut().flatten().flatten();
            for text in cells.map(|(_, text)| text).chain([&mut value.text]) {
                *text = run.redactor.text(text);
            }
        }
        self
    }

    pub fn store(self) -> Outcome<()> {
        self.file.write(self.values)
    }
}
