//! Turns "this row" into "the first row" or "every row".

use super::{Draft, Rows, Transcript};
use crate::domain::element::Fingerprint;
use crate::domain::routine::{Action, Each, Part, Step, Target, Template, goal};

impl Transcript {
    /// Whether the steps that come now go into a loop.
    fn is_looping(&self) -> bool {
        self.drafts
            .iter()
            .rev()
            .find(|draft| draft.ends_loop || draft.stands_for == Some(Rows::Every))
            .is_some_and(|draft| !draft.ends_loop)
    }

    /// Which of the toolbar's buttons for rows are of use now: `open` in a loop, `ready` after a step on a row.
    pub fn row_tools(&self) -> &'static str {
        let ready = self
            .drafts
            .iter()
            .rev()
            .take_while(|draft| !draft.ends_loop && draft.stands_for.is_none())
            .any(|draft| draft.row.is_some());
        if self.is_looping() {
            "open"
        } else if ready {
            "ready"
        } else {
            ""
        }
    }

    /// Marks the steps on the row that was used last. Returns what to tell the person.
    pub(super) fn generalise(&mut self, rows: Rows) -> &'static str {
        if self.is_looping() {
            self.drafts
                .iter_mut()
                .last()
                .into_iter()
                .for_each(|last| last.ends_loop = true);
            return "The loop ends here.";
        }
        let free = self
            .drafts
            .iter()
            .rposition(|draft| draft.ends_loop)
            .map_or(0, |end| end + 1);
        let drafts = &mut self.drafts[free..];
        let Some(last) = drafts.iter().rposition(|draft| draft.row.is_some()) else {
            return "Do something in a row first.";
        };
        let (row, within) = (
            drafts[last].row.clone().unwrap_or_default(),
            drafts[last].step.within.clone(),
        );
        let in_it = |draft: &Draft| {
            draft.row.as_ref().is_some_and(|own| {
                own.list == row.list
                    && (own.cells.first().map(|cell| &cell.text)
                        == row.cells.first().map(|cell| &cell.text))
                    && (draft.step.within == within
                        || draft.step.within.is_none()
                        || within.is_none())
            })
        };
        if rows == Rows::First && within.is_none() {
            return "Only a control with the same name in each row can stand for the first row's.";
        }
        drafts
            .iter_mut()
            .filter(|draft| in_it(draft))
            .for_each(|draft| draft.stands_for = Some(rows));
        match rows {
            Rows::First => "That step now takes the first row.",
            Rows::Every => {
                "From that step on, this is done for every row. Press “End loop” when one row is done."
            }
        }
    }
}

/// A step as it must be for any row. Its evidence keeps nothing of the row that was recorded.
fn for_any_row(step: &mut Step, draft: &Draft, rows: Rows) {
    let was = step.within.take();
    step.within = (rows == Rows::First).then(|| Target {
        nth: Some(1),
        ..Target::named("row", "")
    });
    if let (Action::On(target, _), None, Some(row)) = (&mut step.action, was, &draft.row) {
        target.names = vec![Template::of(Part::Variable(format!(
            "row.{}",
            row.column.replace('}', "")
        )))];
    }
    step.then.see = None;
    if let Some(evidence) = &mut step.evidence {
        evidence.effect.see.clear();
        evidence.fingerprint = evidence.fingerprint.take().map(|old| Fingerprint {
            twins: Vec::new(),
            place: None,
            scroll: None,
            ..old
        });
        evidence
            .fingerprint
            .iter_mut()
            .for_each(|fingerprint| fingerprint.element.href.clear());
    }
    step.goal = Some(goal::describe(step));
}

/// The steps, with a `for_each` around those that the person made a loop of.
pub(super) fn looped(steps: Vec<Step>, drafts: &[Draft]) -> Vec<Step> {
    let (mut all, mut open) = (Vec::<Step>::new(), None);
    for (mut step, draft) in steps.into_iter().zip(drafts) {
        if let Some(row) = draft
            .row
            .as_ref()
            .filter(|_| open.is_none() && draft.stands_for == Some(Rows::Every))
        {
            let each = Action::Each(Box::new(Each {
                items: Target::named("row", ""),
                ..Each::default()
            }));
            open = Some(all.len());
            all.push(Step {
                goal: Some("For each row".into()),
                within: Some(Target::named(&row.list.0, &row.list.1)),
                frame: step.frame.clone(),
                ..Step::new(each)
            });
        }
        draft
            .stands_for
            .into_iter()
            .for_each(|rows| for_any_row(&mut step, draft, rows));
        all.push(step);
        open.into_iter().for_each(|index| all[index].inner += 1);
        open.take_if(|_| draft.ends_loop);
    }
    all
}
