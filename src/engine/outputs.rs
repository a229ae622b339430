//! Makes what steps read and work out known to later steps, and to the report.
//!
//! An output that a loop gives is the current row's inside the loop, and a list in the report.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::outcome::Output;
use super::plan::PlannedStep;
use crate::domain::routine::{Action, Step, Values};
use crate::domain::words::plain;

#[derive(Default)]
pub struct Outputs {
    reported: BTreeMap<String, Value>,
    /// One for each loop that the run is inside, outermost first.
    loops: Vec<OpenLoop>,
}

#[derive(Default)]
struct OpenLoop {
    /// The variables that had a value before it. A `set` carries those from row to row.
    carried: HashSet<String>,
    /// What its rows have given so far, by output.
    given: BTreeMap<String, Vec<Value>>,
    /// The outputs that the current row has given.
    of_row: HashSet<String>,
}

impl Outputs {
    pub fn into_report(mut self) -> BTreeMap<String, Value> {
        // A run that was cut off has not left its loops.
        while !self.loops.is_empty() {
            self.leave_loop(&mut Values::default());
        }
        self.reported
    }

    pub fn enter_loop(&mut self, planned: &PlannedStep<'_>, values: &Values) {
        let mut open = OpenLoop::default();
        for name in outputs_of(planned) {
            // What an earlier pass through this loop has left is no starting value.
            if values.variables.contains_key(name) && !values.gathered.contains_key(name) {
                open.carried.insert(name.to_owned());
            }
        }
        self.loops.push(open);
    }

    pub fn enter_row(&mut self) {
        if let Some(open) = self.loops.last_mut() {
            open.of_row.clear();
        }
    }

    pub fn leave_loop(&mut self, values: &mut Values) {
        let Some(ended) = self.loops.pop() else {
            return;
        };

        for (name, given) in ended.given {
            let records = given.iter().cloned().map(Output::Json);
            let records = records.flat_map(Output::into_rows).collect();
            values.gathered.insert(name.clone(), records);

            match self.loops.last_mut() {
                Some(outer) => outer.given.entry(name).or_default().extend(given),
                None => match self.reported.entry(name).or_default() {
                    Value::Array(earlier) => earlier.extend(given),
                    other => *other = given.into(),
                },
            }
        }
    }

    pub fn keep(&mut self, step: &Step, outputs: Vec<(String, Output)>, values: &mut Values) {
        let is_set = matches!(step.action, Action::Set(..));

        for (name, output) in outputs {
            let json = output.to_json();
            let is_plain = match &output {
                Output::Plain(_) => true,
                Output::Json(json) => json.is_number() || has_numbers(json),
                Output::Rows(_) => false,
            };
            values.replace(&name, plain(&json), is_plain);
            values.gathered.remove(&name);
            values.tables.insert(name.clone(), output.into_rows());

            let mut loops = self.loops.iter_mut().rev();
            match loops.find(|open| !(is_set && open.carried.contains(&name))) {
                Some(open) => open.add(name, json, is_set),
                None => drop(self.reported.insert(name, json)),
            }
        }
    }

    /// Takes in that a step was left out. What a row lacks must not keep the row before's value.
    pub fn skip(&mut self, planned: &PlannedStep<'_>, values: &mut Values) {
        for step in planned.with_descendants() {
            let Some(open) = self.loops.last() else {
                return;
            };
            let is_set = matches!(step.action, Action::Set(..));
            let stays =
                |name: &str| open.of_row.contains(name) || (is_set && open.carried.contains(name));

            let lacking = step.outputs().into_iter().filter(|name| !stays(name));
            let nulls = lacking.map(|name| (name.to_owned(), Output::Json(Value::Null)));
            self.keep(step, nulls.collect(), values);
        }
    }
}

impl OpenLoop {
    /// A row has one value of an output, unless it reads that several times.
    fn add(&mut self, name: String, value: Value, is_set: bool) {
        let is_again = !self.of_row.insert(name.clone());
        let given = self.given.entry(name).or_default();
        given.pop_if(|last| is_again && (is_set || last.is_null()));
        given.push(value);
    }
}

fn outputs_of<'a>(planned: &'a PlannedStep<'_>) -> impl Iterator<Item = &'a str> {
    planned
        .with_descendants()
        .into_iter()
        .flat_map(Step::outputs)
}

/// Whether it is a list of an API's records, whose amounts are numbers and not a page's text.
fn has_numbers(json: &Value) -> bool {
    let has_number = |item: &Value| {
        let mut fields = item.as_object().into_iter().flatten();
        item.is_number() || fields.any(|(_, value)| value.is_f64())
    };
    json.as_array()
        .is_some_and(|items| items.iter().any(has_number))
}
