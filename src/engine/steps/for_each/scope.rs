//! A loop's current row, as the steps inside see it.

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, CurrentRow, Each, Step, Template, Values, cell};
use crate::engine::plan::PlannedStep;

/// What the name of a cell's variable starts with.
pub const CELL_PREFIX: &str = "row.";

/// A row whose turn has come.
pub struct Row {
    pub current: CurrentRow,
    /// What it says, quoted.
    pub name: String,
}

impl Row {
    /// A failure, said to be this row's.
    pub fn blame(&self, mut failure: Box<Failure>) -> Box<Failure> {
        failure.message = format!("for the row {}: {}", self.name, failure.message);
        failure
    }
}

/// The variables that a loop sets, and those of the loop around it that they hide.
pub struct RowScope {
    columns: Vec<String>,
    outer_row: Option<CurrentRow>,
    outer_cells: Vec<(String, String)>,
}

impl RowScope {
    pub fn new(planned: &PlannedStep<'_>, each: &Each, values: &Values) -> Self {
        let mut steps = vec![planned.step];
        collect_own_steps(planned, &mut steps);
        let variables = steps
            .into_iter()
            .flat_map(Step::templates)
            .flat_map(Template::variables);
        let named = variables.filter_map(|name| name.strip_prefix(CELL_PREFIX));
        let filtered = each.filter.iter().map(|(column, _)| column.as_str());

        let cells = values
            .variables
            .iter()
            .filter(|(name, _)| name.starts_with(CELL_PREFIX));
        Self {
            columns: named.chain(filtered).map(str::to_owned).collect(),
            outer_row: values.row.clone(),
            outer_cells: cells
                .map(|(name, text)| (name.clone(), text.clone()))
                .collect(),
        }
    }

    /// Gives a row's cells to the templates that name them.
    pub fn enter(&self, row: &Row, values: &mut Values) -> Outcome<()> {
        let cells = &row.current.cells;

        for column in &self.columns {
            let Some(text) = cell(cells, column) else {
                let names: Vec<_> = cells.iter().map(|(name, _)| name.as_str()).collect();
                let message = format!(
                    "the list has no column `{column}`; it has {}",
                    names.join(", ")
                );
                return Err(Failure::new(FailureKind::TargetGone, message)
                    .hint("If the column was renamed, rename it in the routine too."));
            };
            values
                .variables
                .insert(format!("{CELL_PREFIX}{column}"), text.to_owned());
        }
        values.row = Some(row.current.clone());
        Ok(())
    }

    /// Gives the loop around this one its row back.
    pub fn leave(self, values: &mut Values) {
        values.row = self.outer_row;
        values.variables.extend(self.outer_cells);
    }
}

/// The steps in which `${row.…}` means this loop's row: all inside it, short of an inner loop.
fn collect_own_steps<'a>(parent: &PlannedStep<'a>, steps: &mut Vec<&'a Step>) {
    for child in &parent.children {
        if !matches!(child.step.action, Action::Each(_)) {
            steps.push(child.step);
            collect_own_steps(child, steps);
        }
    }
}
