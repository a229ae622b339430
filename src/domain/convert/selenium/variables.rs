//! Follows a test's variables. A stored constant becomes an input, and any other value an output.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::convert::outcome::Omission;
use crate::domain::routine::{Action, Input, Step, Template, is_name};

#[derive(Default)]
pub struct Variables {
    pub inputs: Vec<Input>,
    /// For each variable that was stored again, the input that has its latest value.
    renamed: BTreeMap<String, String>,
    outputs: BTreeSet<String>,
    from_page: BTreeSet<String>,
}

impl Variables {
    /// An argument, with each `${variable}` under its name in the routine.
    pub fn renamed_in(&self, argument: &str) -> String {
        let mut text = argument.to_owned();
        for (old, new) in &self.renamed {
            text = text.replace(&format!("${{{old}}}"), &format!("${{{new}}}"));
        }
        text
    }

    pub fn is_from_page(&self, name: &str) -> bool {
        self.from_page.contains(name)
    }

    /// The name of the output that takes a variable's value from the page.
    pub fn read_from_page(&mut self, variable: &str) -> Result<String, Omission> {
        let name = self.output(variable)?;
        self.from_page.insert(name.clone());
        Ok(name)
    }

    /// Stores a value, with a step if an input can't hold it. An input has one value, so a
    /// variable that is stored again gets another input.
    pub fn store(
        &mut self,
        variable: &str,
        value: &str,
        is_in_branch: bool,
    ) -> Result<Option<Step>, Omission> {
        let value = template(value)?;
        let latest = self.renamed.get(variable).map_or(variable, String::as_str);
        let is_output = is_in_branch || self.outputs.contains(latest);
        let Some(constant) = value.as_text().filter(|_| !is_output && is_name(variable)) else {
            return Ok(Some(Step::new(Action::Set(self.output(variable)?, value))));
        };

        let mut name = variable.to_owned();
        if self.inputs.iter().any(|input| input.name == variable) {
            name = format!("{variable}_{}", self.inputs.len() + 1);
            self.renamed.insert(variable.to_owned(), name.clone());
        }
        self.inputs.push(Input::new(&name, Some(constant)));
        Ok(None)
    }

    fn output(&mut self, variable: &str) -> Result<String, Omission> {
        if !is_name(variable) {
            return Err(Omission::BadVariableName);
        }
        let name = self
            .renamed
            .get(variable)
            .map_or(variable, String::as_str)
            .to_owned();
        self.outputs.insert(name.clone());
        Ok(name)
    }
}

/// Reads an argument. The IDE writes variables as routines do.
pub fn template(text: &str) -> Result<Template, Omission> {
    let parsed = Template::parse(&text.replace("${nbsp}", "\u{a0}")).ok();
    // A file from elsewhere must not name this workspace's secrets.
    let is_plain =
        |template: &Template| !template.has_secret() && template.variables().all(is_name);
    parsed.filter(is_plain).ok_or(Omission::BadVariable)
}
