//! Gives a loop each of its list's rows once.
//!
//! A list may be drawn again, lose the rows that were handled, or jump back to its first page. So
//! it is read again after any batch of rows in which steps were taken, and the [`RowTracker`] says
//! which rows are new. Only a reading with nothing left to do leads on to the next page.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::json;

use super::healing::Learned;
use super::list::{self, List, Shown, SinceLastRead};
use super::scope::Row;
use crate::browser::{Dom, history};
use crate::domain::element::query::Query;
use crate::domain::evidence::Proof;
use crate::domain::report::{Failure, FailureKind, FoundBy, Outcome};
use crate::domain::routine::{Each, Go, Target};
use crate::domain::rows::listing::RowCells;
use crate::domain::rows::paging::NextPage;
use crate::domain::rows::tracker::{Doubt, RowTracker, TrackedRow};
use crate::domain::step_cache::Property;
use crate::domain::words::excerpt;
use crate::engine::context::StepContext;
use crate::engine::outcome::StepOutcome;

/// Past these a list is taken to be endless.
const MOST_ITEMS: usize = 100_000;
const MOST_PAGES: usize = 10_000;

const MAY_HAVE_MISSED_ROWS: &str =
    "handled rows left their page, so others may have moved up to it unseen; run the routine again";

const CANNOT_SEE_LIST_ANEW: &str = "the list came from a form, which was not sent again; if handled \
    rows leave the list, others have moved up unseen, so run the routine again";

/// How the page script finds a loop's row again. `js/loops.js` says what each part means.
#[derive(Serialize)]
struct RowLocator<'a> {
    items: &'a Query,
    node: u32,
    identity: RowCells,
    cells: &'a RowCells,
    address: &'a str,
}

/// One reading of the list, and its rows that have yet to be given out.
struct Batch {
    shown: Shown,
    column_names: Vec<String>,
    waiting: VecDeque<TrackedRow>,
    took_steps: bool,
}

/// What has happened on the list's page since it was turned to.
#[derive(Default)]
struct PageProgress {
    /// The most rows that it has shown.
    most_rows: usize,
    took_steps: bool,
}

pub struct ListWalk<'a> {
    each: &'a Each,
    list: List,
    tracker: RowTracker,
    batch: Option<Batch>,
    page: PageProgress,
    handled: usize,
    /// How many pages in a row have had nothing to do.
    idle_pages: usize,
    warning: Option<&'static str>,
    /// The control that stands for the step's `next_page`.
    new_pager: Option<Target>,
    has_found_pager: bool,
    /// How many changes the run had made before the loop.
    changes_before: usize,
}

impl<'a> ListWalk<'a> {
    pub fn new(context: &StepContext<'_>, each: &'a Each, items: &Target) -> Self {
        Self {
            each,
            list: List::new(context, items),
            tracker: RowTracker::default(),
            batch: None,
            page: PageProgress::default(),
            handled: 0,
            idle_pages: 0,
            warning: None,
            new_pager: None,
            has_found_pager: false,
            changes_before: context.gate.changes(),
        }
    }

    /// The next row, or `None` at the list's end or the loop's limit.
    pub async fn next_row(&mut self, context: &StepContext<'_>) -> Outcome<Option<Row>> {
        let mut batch = match self.batch.take() {
            Some(batch) => batch,
            None => self.read_batch(context, None).await?,
        };

        while Some(self.handled) != self.each.limit {
            if let Some(row) = self.take_row(context, &mut batch).await {
                self.batch = Some(batch);
                return Ok(Some(row));
            }

            if batch.took_steps {
                self.idle_pages = 0;
            } else if self.bring_more_rows(context, &batch.shown).await? {
                self.idle_pages += 1;
            } else {
                self.check_no_row_was_lost()?;
                break;
            }
            self.check_not_endless()?;
            batch = self.read_batch(context, Some(batch)).await?;
        }
        Ok(None)
    }

    /// Takes in that steps were taken for the row that was given last.
    pub fn note_handled(&mut self) {
        self.handled += 1;
        self.page.took_steps = true;
        if let Some(batch) = &mut self.batch {
            batch.took_steps = true;
        }
    }

    /// Puts what the loop has healed and learned into its outcome.
    pub fn finish(self, outcome: &mut StepOutcome, has_passed: bool) {
        let Learned { heal, fingerprint } = self.list.learned;
        outcome.learned_fingerprint = fingerprint;
        if heal.is_some() {
            outcome.found_by = Some(FoundBy::Matcher);
            outcome.proof = (has_passed && self.handled > 0).then_some(Proof::RowsHandled);
        }
        outcome.heal = heal;
    }

    pub fn take_warning(&mut self) -> Option<&'static str> {
        self.warning.take()
    }

    async fn read_batch(
        &mut self,
        context: &StepContext<'_>,
        last: Option<Batch>,
    ) -> Outcome<Batch> {
        let since = SinceLastRead {
            tracker: &self.tracker,
            took_steps: last.is_some_and(|last| last.took_steps),
            emptied_page: self.page.took_steps && self.tracker.left_over().is_none(),
        };
        let shown = self.list.find(context, since).await?;

        let (new_rows, doubt) = self.tracker.take_in(&shown.listing);
        self.page.most_rows = self.page.most_rows.max(shown.listing.rows.len());
        self.check_rows_can_be_told_apart(context, &new_rows, doubt)?;

        Ok(Batch {
            column_names: shown.listing.names(),
            shown,
            waiting: new_rows.into(),
            took_steps: false,
        })
    }

    /// The batch's next row, for as long as the rows stay as they were listed.
    async fn take_row(&mut self, context: &StepContext<'_>, batch: &mut Batch) -> Option<Row> {
        let tracked = batch.waiting.pop_front()?;
        let listed = &batch.shown.listing.rows[tracked.index];
        let locator = json!(RowLocator {
            items: &self.list.items,
            node: listed.node,
            identity: tracked.identifying_cells(),
            cells: &tracked.id.cells,
            address: &self.list.address,
        });

        if batch.took_steps {
            let page = context.page;
            let is_in_place = page.is_open()
                && page.current_tab() == self.list.tab
                && Dom::new(page, &batch.shown.frame)
                    .has_row(&locator)
                    .await
                    .unwrap_or_default();
            if !is_in_place {
                return None;
            }
        }

        self.tracker.deal_with(&tracked.id);
        Some(Row {
            numbers: Vec::new(),
            name: in_words(&tracked.id.cells),
            cells: listed.data(&batch.column_names),
            locator: Some(locator),
        })
    }

    /// Brings more rows, by scrolling or by the next page. Returns whether there may be any.
    async fn bring_more_rows(&mut self, context: &StepContext<'_>, shown: &Shown) -> Outcome<bool> {
        context.page.begin_observing(Vec::new());
        if self.each.scroll && self.list.scroll(context, shown).await? {
            self.tracker.turn_page();
            return Ok(true);
        }

        match &self.each.next_page {
            Some(next) => self.go_to_next_page(context, shown, next).await,
            None => Ok(false),
        }
    }

    async fn go_to_next_page(
        &mut self,
        context: &StepContext<'_>,
        shown: &Shown,
        next: &Target,
    ) -> Outcome<bool> {
        let mut next = self.new_pager.clone().unwrap_or_else(|| next.clone());
        let mut found = list::next_page(context, &shown.frame, &next).await?;
        if let NextPage::Lookalike {
            target,
            is_sure: true,
        } = &found
            && self.takes_as_pager(context, target)
        {
            next = target.clone();
            found = list::next_page(context, &shown.frame, &next).await?;
        }

        let (node, is_reloadable) = match found {
            NextPage::Behind {
                node,
                is_reloadable,
            } => (node, is_reloadable),
            NextPage::End => return Ok(false),
            NextPage::Lookalike { target, .. } => {
                let message = format!("{next} is not there, but {target} seems to lead to more");
                return Err(Failure::new(FailureKind::TargetGone, message)
                    .hint("If it does, write it as `next_page`."));
            }
        };
        self.has_found_pager = true;

        // Rows that left this page have made room on the server for the next page's first ones.
        // Turning the page would pass those over.
        let page = std::mem::take(&mut self.page);
        if page.took_steps && shown.listing.rows.len() < page.most_rows {
            if is_reloadable && self.list.posted.is_none() {
                history::go(context.page, Go::Reload).await?;
                return Ok(true);
            }
            self.warning = Some(MAY_HAVE_MISSED_ROWS);
        } else if self.list.is_stale && context.gate.changes() > self.changes_before {
            self.warning = Some(CANNOT_SEE_LIST_ANEW);
        }

        self.tracker.turn_page();
        let turning = self.list.turn_page(context, shown, &next, node);
        match self.new_pager {
            Some(_) => context.gate.with_writes_held(turning).await?,
            None => turning.await?,
        }
        Ok(true)
    }

    /// Where the step's own pager has turned a page, its absence is the list's end, and another
    /// control is something else.
    fn takes_as_pager(&mut self, context: &StepContext<'_>, control: &Target) -> bool {
        let reason = "the only control that leads to more rows";
        let learned = &mut self.list.learned;
        if self.has_found_pager || !learned.rewrite(context, Property::NextPage, control, reason) {
            return false;
        }
        self.new_pager = Some(control.clone());
        true
    }

    /// Without a key, a loop that changes data must not meet a row that may be one that it has
    /// done.
    fn check_rows_can_be_told_apart(
        &self,
        context: &StepContext<'_>,
        new_rows: &[TrackedRow],
        doubt: Option<Doubt>,
    ) -> Outcome<()> {
        let why = match (new_rows.iter().find(|row| row.id.occurrence > 0), doubt) {
            (Some(twin), _) => format!("two rows both say {}", in_words(&twin.id.cells)),
            (None, Some(Doubt(cells))) => format!(
                "the row {} is much like one that was handled",
                in_words(&cells)
            ),
            (None, None) => return Ok(()),
        };

        let mut inside = context
            .planned
            .children
            .iter()
            .flat_map(|child| child.with_descendants());
        if self.each.only_new.is_some() || !inside.any(|step| step.is_changing()) {
            return Ok(());
        }
        let message = format!("{why}, so it could not be told which is done");
        Err(Failure::new(FailureKind::TargetAmbiguous, message)
            .hint("Handle those by hand, or give the loop an `only_new` key."))
    }

    fn check_not_endless(&self) -> Outcome<()> {
        if self.handled < MOST_ITEMS && self.idle_pages < MOST_PAGES {
            return Ok(());
        }
        let message =
            format!("the list goes on past the limit of {MOST_ITEMS} items or {MOST_PAGES} pages");
        Err(Failure::new(FailureKind::Expectation, message).hint("Give the loop a `limit`."))
    }

    fn check_no_row_was_lost(&self) -> Outcome<()> {
        let Some(cells) = self.tracker.left_over() else {
            return Ok(());
        };
        let message = format!(
            "the row {} was listed, and was gone when its turn came",
            in_words(cells)
        );
        Err(Failure::new(FailureKind::TargetGone, message)
            .hint("The other rows were handled. Check on the site what became of it."))
    }
}

fn in_words(cells: &RowCells) -> String {
    let texts: Vec<_> = cells.iter().map(|(_, text)| text.as_str()).collect();
    format!("{:?}", excerpt(&texts.join(" "), 80))
}
