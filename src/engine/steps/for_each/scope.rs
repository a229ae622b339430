//! A loop's current row, as the steps inside see it.

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{
    Action, CELL_PREFIX, CurrentRow, DataRow, Each, Items, Step, Template, Values, cell,
};
use crate::domain::words::excerpt;
use crate::engine::plan::PlannedStep;

/// How much of a row a message quotes.
const LONGEST_NAME: usize = 80;

/// A row whose turn has come.
pub struct Row {
    pub cells: DataRow,
    /// Those of them that a file holds as numbers.
    pub numbers: DataRow,
    /// What the page's script finds it by, if it is on the page.
    pub locator: Option<serde_json::Value>,
    /// What it says, quoted.
    pub name: String,
}

impl Row {
    pub fn of_record(cells: DataRow) -> Self {
        let texts: Vec<_> = cells.iter().map(|(_, text)| text.as_str()).collect();
        Self {
            name: format!("{:?}", excerpt(&texts.join(" "), LONGEST_NAME)),
            cells,
            numbers: DataRow::new(),
            locator: None,
        }
    }

    /// A failure, said to be this row's.
    pub fn blame(&self, mut failure: Box<Failure>) -> Box<Failure> {
        failure.message = format!("for the row {}: {}", self.name, failure.message);
        failure.rows.push(self.name.clone());
        failure
    }
}

/// The variables that a loop sets, and those of the loop around it that they hide.
pub struct RowScope {
    columns: Vec<String>,
    /// Whether its rows come from no page, and write their numbers as 1180.50.
    is_plain: bool,
    outer_row: Option<CurrentRow>,
    outer_record: Option<DataRow>,
    outer_cells: Vec<(String, String)>,
}

impl RowScope {
    pub fn new(planned: &PlannedStep<'_>, each: &Each, values: &Values) -> Self {
        let mut steps = Vec::new();
        collect_own_steps(planned, &mut steps);
        let compared = each.filter.iter().map(|(_, condition)| &condition.value);
        let own = compared
            .chain(&each.only_new)
            .chain(each.next_page.iter().flat_map(|next| &next.names));
        let variables = steps
            .into_iter()
            .flat_map(|step| match step.action {
                // An inner loop is asked for, and looked for, before it has a row of its own.
                Action::Each(_) => outer_templates(step),
                _ => step.templates(),
            })
            .chain(own)
            .flat_map(Template::variables);
        let named = variables.filter_map(|name| name.strip_prefix(CELL_PREFIX));
        let filtered = each.filter.iter().map(|(column, _)| column.as_str());

        let cells = values
            .variables
            .iter()
            .filter(|(name, _)| name.starts_with(CELL_PREFIX));
        Self {
            columns: named.chain(filtered).map(str::to_owned).collect(),
            is_plain: matches!(&each.items, Items::Output(name) if values.is_plain(name)),
            outer_row: values.row.clone(),
            outer_record: values.cells.clone(),
            outer_cells: cells
                .map(|(name, text)| (name.clone(), text.clone()))
                .collect(),
        }
    }

    /// The columns that the loop names.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Gives a row's cells to the templates that name them.
    pub fn enter(&self, row: &Row, values: &mut Values) -> Outcome<()> {
        let cells = &row.cells;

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
            let is_plain = self.is_plain || cell(&row.numbers, column).is_some();
            values.replace(&format!("{CELL_PREFIX}{column}"), text.to_owned(), is_plain);
        }

        values.cells = Some(cells.clone());
        if let Some(locator) = row.locator.clone() {
            let cells = cells.clone();
            values.row = Some(CurrentRow { cells, locator });
        }
        Ok(())
    }

    /// Gives the loop around this one its row back.
    pub fn leave(self, values: &mut Values) {
        values.row = self.outer_row;
        values.cells = self.outer_record;
        values.variables.extend(self.outer_cells);
    }
}

/// The steps in which `${row.…}` means this loop's row: all inside it, short of those inside
/// an inner loop.
fn collect_own_steps<'a>(parent: &PlannedStep<'a>, steps: &mut Vec<&'a Step>) {
    for child in &parent.children {
        steps.push(child.step);
        if !matches!(child.step.action, Action::Each(_)) {
            collect_own_steps(child, steps);
        }
    }
}

/// The templates of a loop's step in which `${row.…}` means the row of the loop around it.
fn outer_templates(step: &Step) -> Vec<&Template> {
    let mut templates: Vec<_> = step.when.iter().flat_map(|when| when.templates()).collect();
    templates.extend(step.within.iter().flat_map(|within| &within.names));
    if let Action::Each(each) = &step.action {
        match &each.items {
            Items::OnPage(items) => templates.extend(&items.names),
            Items::File(path) => templates.push(path),
            Items::Output(_) => {}
        }
    }
    templates
}
