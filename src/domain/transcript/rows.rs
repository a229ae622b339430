//! Turns "this row" into "the first row" or "every row".
//!
//! The person works on one row, and then says what it stands for. That only marks the drafts. The
//! steps are rewritten, and loops built around them, when the routine is finished.

use super::draft::Draft;
use super::event::Rows;
use super::row_data::{Example, forget_marker};
use super::setting::Setting;
use super::sheets;
use crate::domain::element::{Description, Evidence, Row, naming};
use crate::domain::routine::{
    Action, CELL_PREFIX, Each, Go, Items, Part, Step, Target, Template, goal,
};
use crate::domain::rows::container;

/// Whether the steps that come next go into a loop.
pub fn is_loop_open(drafts: &[Draft]) -> bool {
    drafts
        .iter()
        .rev()
        .take_while(|draft| !draft.ends_loop)
        .any(|draft| draft.stands_for == Some(Rows::Every))
}

/// Whether a step has worked on a row since the person last said what a row stands for.
pub fn can_generalise(drafts: &[Draft]) -> bool {
    drafts
        .iter()
        .rev()
        .take_while(|draft| !draft.ends_loop && draft.stands_for.is_none())
        .any(|draft| draft.row.is_some())
}

/// Ends the open loop, or else marks the steps on the row that was used last. Returns what to tell
/// the person.
pub fn generalise(drafts: &mut [Draft], rows: Rows) -> &'static str {
    if is_loop_open(drafts) {
        if let Some(last) = drafts.last_mut() {
            last.ends_loop = true;
        }
        return "The loop ends here.";
    }

    let last_loop_end = drafts.iter().rposition(|draft| draft.ends_loop);
    let drafts = &mut drafts[last_loop_end.map_or(0, |index| index + 1)..];
    let Some(example) = drafts.iter().rfind(|draft| draft.row.is_some()).cloned() else {
        return "Do something in a row first.";
    };
    if rows == Rows::First && example.step.within.is_none() {
        return "Only a control with the same name in each row can stand for the first row's.";
    }

    for draft in drafts {
        if on_same_row(draft, &example) {
            draft.stands_for = Some(rows);
        }
    }

    match rows {
        Rows::First => "That step now takes the first row.",
        Rows::Every => {
            "From that step on, this is done for every row. \
             Press “End loop” when one row is done."
        }
    }
}

fn on_same_row(one: &Draft, other: &Draft) -> bool {
    let (Some(row), Some(other_row)) = (&one.row, &other.row) else {
        return false;
    };

    // A step has no `in` where its target's own name identifies the row.
    let scopes_agree = match (&one.step.within, &other.step.within) {
        (Some(scope), Some(other_scope)) => scope == other_scope,
        _ => true,
    };
    row.list == other_row.list && first_text(row) == first_text(other_row) && scopes_agree
}

fn first_text(row: &Row) -> Option<&str> {
    row.cells.first().map(|cell| cell.text.as_str())
}

/// The index of the draft that begins the last loop.
pub fn last_loop(drafts: &[Draft]) -> Option<usize> {
    let last = drafts
        .iter()
        .rposition(|draft| draft.stands_for == Some(Rows::Every))?;
    let after_earlier = drafts[..last].iter().rposition(|draft| draft.ends_loop);
    let mut indexes = after_earlier.map_or(0, |index| index + 1)..=last;
    indexes.find(|index| drafts[*index].stands_for == Some(Rows::Every))
}

/// The index of the draft that a sheet would belong to: the last `read` outside a loop, or else the
/// first of the last loop.
pub fn sheet_owner(drafts: &[Draft]) -> Option<usize> {
    let after_loops = drafts
        .iter()
        .rposition(|draft| draft.ends_loop)
        .map_or(0, |index| index + 1);
    let last_read = (after_loops..drafts.len()).rfind(|index| drafts[*index].picked_text.is_some());
    last_read
        .filter(|_| !is_loop_open(drafts))
        .or(last_loop(drafts))
}

/// Makes a control the last loop's `next_page`. Returns what to tell the person.
pub fn page_with(drafts: &mut Vec<Draft>, control: &Description) -> &'static str {
    let Some(start) = last_loop(drafts) else {
        return "Begin a loop with “Every row” first.";
    };
    if control.element.label.parse::<u32>().is_ok() {
        return "A page's number leads to that page alone. Pick the control for the next one.";
    }
    drafts[start].next_page = Some(naming::name(control).target);

    // The person went back only to point at it. A run does so by itself.
    let went_back = |draft: &Draft| draft.step.action == Action::Go(Go::Back);
    let end = drafts.iter().rposition(|draft| draft.ends_loop);
    if let Some(end) = end.filter(|end| drafts[end + 1..].iter().all(went_back)) {
        drafts.truncate(end + 1);
    }
    "A run follows that until it is gone or disabled."
}

/// Marks the drafts on the row that a run's loop is at as standing for every row.
pub fn mark_current_row(drafts: &mut [Draft], setting: &Setting) {
    let Some(current) = &setting.row else {
        return;
    };
    for draft in drafts {
        let cells = draft.row.as_ref().map(Row::data).unwrap_or_default();
        // The loop's own steps may have changed a cell, but not most of them.
        let same = cells.iter().filter(|cell| current.contains(cell)).count();
        let own = draft.row.as_ref().map(Row::own_columns).unwrap_or_default();
        if same * 2 > cells.len() && own.iter().any(|cell| current.contains(cell)) {
            draft.stands_for = Some(Rows::Every);
        }
    }
}

/// The loop that steps are being put into.
struct OpenLoop<'a> {
    /// The index of its `for_each` among the steps, and its first draft. A run's own loop has neither.
    start: Option<(usize, &'a Draft)>,
    example: Example,
    has_left_list: bool,
}

impl OpenLoop<'_> {
    fn of_run(setting: &Setting) -> Option<Self> {
        let cells = setting.row.clone()?;
        Some(Self {
            start: None,
            example: Example::of_cells(if setting.names_cells {
                cells
            } else {
                Vec::new()
            }),
            has_left_list: true,
        })
    }

    /// Names a row's PDF after the row's key, since a site may call them all `invoice.pdf`. Where the
    /// control does not promise a PDF, another row may have a file of another type.
    fn name_download(&self, step: &mut Step, draft: &Draft) {
        let Some(key) = self.start.and_then(|(_, first)| first.key.as_deref()) else {
            return;
        };
        let name = step
            .target()
            .and_then(|target| target.names.first()?.as_text());
        let promises_pdf = name.is_some_and(|name| {
            name.split_whitespace()
                .any(|word| word.eq_ignore_ascii_case("pdf"))
        });

        if draft.effect.prints || (draft.gave_pdf && promises_pdf) {
            step.then.download = Template::parse(&format!("{}.pdf", cell_variable(key))).ok();
        }
    }

    fn close(self, all: &mut Vec<Step>) {
        if let Some((start, first)) = self.start {
            let save = sheets::for_loop(first, &all[start..]);
            all.extend(save);
            all[start].inner = all.len() - start - 1;
        }
    }
}

/// The steps, with a `for_each` before those that the person made a loop of, a `repeat_until` before
/// a refresh, and a `save` for each sheet. `drafts` has the draft of each step.
pub fn with_loops(steps: Vec<Step>, drafts: &[Draft], setting: Option<&Setting>) -> Vec<Step> {
    let mut all = Vec::new();
    let following: Vec<Step> = steps.iter().skip(1).cloned().collect();
    let mut open_loop = setting.and_then(OpenLoop::of_run);

    for (index, (mut step, draft)) in steps.into_iter().zip(drafts).enumerate() {
        let starts_loop = open_loop.is_none() && draft.stands_for == Some(Rows::Every);
        if starts_loop && let Some(row) = &draft.row {
            open_loop = Some(OpenLoop {
                start: Some((all.len(), draft)),
                example: Example::of(row),
                has_left_list: false,
            });
            all.push(loop_over(row, draft));
        }

        if let Some(rows) = draft.stands_for {
            rewrite_for_any_row(&mut step, draft, rows);
        }
        if let Some(open) = &mut open_loop {
            open.example
                .generalise(&mut step, open.has_left_list && draft.stands_for.is_none());
            open.name_download(&mut step, draft);
            open.has_left_list |= draft.stands_for.is_some() && step.triggers();
        }

        let repeat = draft.repeat.as_ref().zip(following.get(index));
        all.extend(repeat.and_then(|(repeat, next)| repeat.step(next)));
        all.push(step);

        if open_loop.is_none() {
            all.extend(sheets::for_reads(draft, &all));
        } else if let Some(ended) = open_loop.take_if(|_| draft.ends_loop) {
            ended.close(&mut all);
        }
    }
    if let Some(open) = open_loop {
        open.close(&mut all);
    }
    all
}

/// A `for_each` over the list that `row` is in, with no steps inside yet.
fn loop_over(row: &Row, first: &Draft) -> Step {
    let (list_role, list_name) = &row.list;
    let (label, columns, alike) = &row.list_evidence;
    let each = Each {
        items: Items::OnPage(Target::named("row", "")),
        next_page: first.next_page.clone(),
        only_new: first.key.as_deref().map(cell_variable),
        ..Each::default()
    };
    Step {
        goal: Some("For each row".into()),
        within: Some(Target::named(list_role, list_name)),
        frame: first.step.frame.clone(),
        evidence: Some(Evidence {
            fingerprint: Some(container::fingerprint(label, columns, *alike)),
            ..Evidence::default()
        }),
        ..Step::new(Action::Each(Box::new(each)))
    }
}

fn cell_variable(column: &str) -> Template {
    let column = column.replace('}', "");
    Template::of(Part::Variable(format!("{CELL_PREFIX}{column}")))
}

fn rewrite_for_any_row(step: &mut Step, draft: &Draft, rows: Rows) {
    // A target whose own name identified the row takes its name from each row's cell.
    if step.within.is_none()
        && let Action::On(target, _) = &mut step.action
        && let Some(row) = &draft.row
    {
        target.names = vec![cell_variable(&row.column)];
    }

    step.within = match rows {
        Rows::First => Some(Target {
            nth: Some(1),
            ..Target::named("row", "")
        }),
        // The loop supplies the row.
        Rows::Every => None,
    };

    forget_recorded_row(step);
    let fingerprint = step
        .evidence
        .as_mut()
        .and_then(|evidence| evidence.fingerprint.as_mut());
    if let Some(fingerprint) = fingerprint {
        fingerprint.in_loop_row = rows == Rows::Every;
    }
    step.goal = Some(goal::describe(step));
}

/// Removes the evidence that holds only for the row that was recorded.
fn forget_recorded_row(step: &mut Step) {
    forget_marker(step);
    let Some(evidence) = &mut step.evidence else {
        return;
    };

    if let Some(fingerprint) = &mut evidence.fingerprint {
        fingerprint.twins.clear();
        fingerprint.place = None;
        fingerprint.scroll = None;
        fingerprint.element.href.clear();
    }
}
