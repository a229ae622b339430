//! "Save to sheet": the `save` step for a loop's rows, or for what has been read.

use super::draft::Draft;
use crate::domain::routine::{Action, Part, Save, Step, Template, goal};

/// Each row with the values that its steps have read. `inside` has those steps.
pub fn for_loop(first: &Draft, inside: &[Step]) -> Option<Step> {
    let row = first.row.as_ref()?;
    // A table's columns with no heading hold its checkboxes and its buttons.
    let is_wanted = |name: &String| row.headings.contains(name) || Some(name) == first.key.as_ref();
    let mut columns: Vec<_> = row.data().into_iter().map(|(name, _)| name).collect();
    let count = columns.len();
    columns.retain(is_wanted);
    if columns.len() == count || row.headings.is_empty() {
        columns.clear();
    }

    let save = Save {
        from: Some("row".to_owned()),
        columns,
        key: first.key.clone(),
        ..Save::default()
    };
    step_for(first, save, inside)
}

/// The table that a draft has read, or else one row of all the values so far.
pub fn for_reads(last: &Draft, so_far: &[Step]) -> Option<Step> {
    let from = last
        .step
        .outputs()
        .first()
        .filter(|_| reads_table(&last.step))
        .map(|name| (*name).to_owned());
    // What a loop has read is a list.
    let after_loops = so_far
        .iter()
        .enumerate()
        .map(|(index, step)| match step.inner {
            0 => 0,
            inner => index + 1 + inner,
        });
    let own = so_far.get(after_loops.max().unwrap_or(0)..)?;
    step_for(
        last,
        Save {
            from,
            ..Save::default()
        },
        own,
    )
}

fn reads_table(step: &Step) -> bool {
    step.fingerprint()
        .is_some_and(|known| known.element.is_collection())
}

fn step_for(owner: &Draft, mut save: Save, readers: &[Step]) -> Option<Step> {
    save.file = Template::text(owner.sheet.as_ref()?);
    let names = readers
        .iter()
        .filter(|step| !reads_table(step))
        .flat_map(Step::outputs);
    let column = |name: &str| {
        (
            name.to_owned(),
            Template::of(Part::Variable(name.to_owned())),
        )
    };
    save.with = names.map(column).collect();

    let mut step = Step::new(Action::Save(Box::new(save)));
    step.goal = Some(goal::describe(&step));
    Some(step)
}
