//! The `for_each` step.
//!
//! A list may be drawn again, lose the rows that were handled, or jump back to its first page. The [`RowTracker`] sees
//! to it that each row is still taken once.

use std::time::{Duration, Instant};

use serde_json::json;

use super::step::Done;
use super::{Claim, Replay};
use crate::browser::{Delivery, Frame, InputAction, Located, OrMoved, Readiness};
use crate::domain::element::query::Query;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{
    Action, Click, CurrentRow, Each, Go, Modifiers, Step, Template, cell,
};
use crate::domain::rows::listing::{Listing, RowCells};
use crate::domain::rows::tracker::{Doubt, RowTracker};
use crate::domain::words::excerpt;
use crate::store::ledger::{Mark, Marks};

/// How still a page must be before its list is read, and before an empty or ended one is believed.
const STILL: Duration = Duration::from_millis(150);
const ENDED: Duration = Duration::from_millis(700);
/// Past these a list is taken to be endless.
const MOST_ITEMS: usize = 100_000;
const MOST_PAGES: usize = 10_000;

/// A loop in progress.
struct Walk<'a> {
    index: usize,
    step: &'a Step,
    each: &'a Each,
    items: Query,
    /// The tab and address at which the list was last seen, with its columns.
    tab: usize,
    address: String,
    columns: Vec<String>,
    roster: RowTracker,
    /// The most rows that the page has shown since it was turned.
    fullest: usize,
    /// Whether steps were taken on this page.
    worked: bool,
    list: String,
    marks: Marks,
    handled: usize,
    old: usize,
    uncertain: Vec<String>,
}

fn in_words(key: &RowCells) -> String {
    format!(
        "{:?}",
        excerpt(
            &key.iter()
                .map(|(_, text)| text.as_str())
                .collect::<Vec<_>>()
                .join(" "),
            80
        )
    )
}

fn keys_of(listing: &Listing) -> Vec<RowCells> {
    listing.rows.iter().map(|row| row.key()).collect()
}

impl<'a> Replay<'a> {
    /// The list once the page is still, or `None` if it is not there.
    async fn listing(&self, walk: &Walk<'_>, still: Duration) -> Outcome<Option<(Frame, Listing)>> {
        self.page.settle(still, self.timeout(walk.step)).await?;
        let Some(frame) = self
            .page
            .frames_called(walk.step.frame.as_deref())
            .await?
            .pop()
        else {
            return Ok(None);
        };
        match self.page.items(&frame, &walk.items).await.or_moved()? {
            Some(Listing {
                lists: count @ 2.., ..
            }) => Err(Failure::new(
                FailureKind::TargetAmbiguous,
                format!("{count} lists have such items"),
            )
            .hint("Say which one, as with `in: table \"Invoices\"`.")),
            listing => Ok(listing
                .filter(|listing| listing.lists == 1)
                .map(|listing| (frame, listing))),
        }
    }

    /// The list, after going back to it if the steps inside have left it.
    async fn find_list(&self, walk: &mut Walk<'_>, mut left: bool) -> Outcome<(Frame, Listing)> {
        let (page, deadline, mut still) =
            (self.page, Instant::now() + self.timeout(walk.step), STILL);
        while page.current_tab() > walk.tab && page.close_tab().await? {}
        page.switch_to(walk.tab, Duration::ZERO).await;
        loop {
            let found = self.listing(walk, still).await?;
            let is_ours = |listing: &Listing| {
                listing.columns == walk.columns && walk.roster.awaits_any(listing)
            };
            if std::mem::take(&mut left)
                && page.address() != walk.address
                && !found.as_ref().is_some_and(|(_, listing)| is_ours(listing))
            {
                page.mark(Vec::new());
                if let Some(error) = page.navigate(&walk.address).await? {
                    return Err(super::unreachable(self.routine, &walk.address, &error));
                }
                continue;
            }
            let signed_out = async || {
                page.signs(&page.main_frame())
                    .await
                    .is_ok_and(|signs| signs.asks_password)
            };
            let (is_empty, seen) = (
                found
                    .as_ref()
                    .is_none_or(|(_, listing)| listing.rows.is_empty()),
                page.observed(),
            );
            match found {
                _ if is_empty && still < ENDED => still = ENDED,
                _ if is_empty && let Some(outage) = seen.outage() => {
                    return Err(Failure::site_down(format!(
                        "the list has no rows, and {outage}"
                    )));
                }
                // A request that is still open by then is a long poll.
                _ if is_empty
                    && seen.loading
                    && Instant::now() < deadline + 2 * self.timeout(walk.step) => {}
                _ if is_empty && signed_out().await => {
                    return Err(super::needs_sign_in(
                        self.routine,
                        "the site asks for a sign-in in place of the list".into(),
                    ));
                }
                Some((frame, listing)) => {
                    (walk.address, walk.columns) = (page.address(), listing.columns.clone());
                    return Ok((frame, listing));
                }
                // Some pages drop a table along with its last row.
                None if walk.worked && walk.roster.left_over().is_none() => {
                    return Ok((page.main_frame(), Listing::default()));
                }
                None if Instant::now() > deadline => {
                    let container = walk
                        .step
                        .within
                        .as_ref()
                        .map_or("the list's frame".into(), |within| {
                            within.rendered(&self.prepared.values).to_string()
                        });
                    return Err(Failure::new(FailureKind::TargetGone, format!("{container} is not there"))
                        .hint("Check the step's `in`. If the steps inside hide the list without changing the address, end them with one that goes back."));
                }
                None => {}
            }
        }
    }

    async fn differs(
        &self,
        walk: &Walk<'_>,
        before: &[RowCells],
        still: Duration,
    ) -> Outcome<bool> {
        Ok(self
            .listing(walk, still)
            .await?
            .is_none_or(|(_, now)| keys_of(&now) != before))
    }

    /// Brings more rows, by scrolling or by the next page. Returns whether there may be any.
    async fn more(&mut self, walk: &mut Walk<'_>, frame: &Frame, shown: &Listing) -> Outcome<bool> {
        let (page, before) = (self.page, keys_of(shown));
        page.mark(Vec::new());
        if walk.each.scroll
            && (page.scroll_on(frame, &walk.items).await.or_moved()? == Some(true)
                || self.differs(walk, &before, ENDED).await?)
        {
            walk.roster.turn_page();
            return Ok(true);
        }
        let Some(next) = &walk.each.next_page else {
            return Ok(false);
        };
        let query = Query {
            row: json!(null),
            ..Query::written(next, None, &self.prepared.values)
        };
        let mut found = page.next_page(frame, &query).await?;
        if found.node.is_none() {
            page.settle(ENDED / 2, self.timeout(walk.step)).await?;
            found = page.next_page(frame, &query).await?;
        }
        if let Some(alike) = found.alike {
            return Err(Failure::new(
                FailureKind::TargetGone,
                format!("{next} is not there, but {alike} seems to lead to more"),
            )
            .hint("If it does, write it as `next_page`."));
        }
        let Some(node) = found.node else {
            return Ok(false);
        };
        // Rows that left this page have made room for the next page's first ones, which turning it would pass over.
        if std::mem::take(&mut walk.worked) & (shown.rows.len() < std::mem::take(&mut walk.fullest))
        {
            if found.addressed {
                return page.go(Go::Reload).await.map_err(Into::into).map(|_| true);
            }
            let warning = "handled rows left their page, so others may have moved up to it unseen; run the routine again";
            self.report.warnings.retain(|earlier| earlier != warning);
            self.report.warnings.push(warning.into());
        }
        walk.roster.turn_page();
        let blocked = || {
            Failure::new(
                FailureKind::TargetBlocked,
                format!("{next} is there, but can't be clicked"),
            )
        };
        let Located::Ready(spot) = page
            .locate(
                frame,
                &[Query::node(node)],
                Readiness::Pointer,
                None,
                self.timeout(walk.step),
            )
            .await?
            .outcome
        else {
            return Err(blocked());
        };
        if let Delivery::NotSent(_) = page
            .perform(&spot, &InputAction::Click(Click::Single, Modifiers(0)))
            .await?
        {
            return Err(blocked());
        }
        let deadline = Instant::now() + self.timeout(walk.step);
        while !self.differs(walk, &before, STILL).await? {
            if Instant::now() > deadline {
                return Err(Failure::new(
                    FailureKind::NoEffect,
                    format!("{next} is enabled, and led to no other rows"),
                )
                .hint("The rows so far were handled. See the screenshot."));
            }
        }
        page.observed().outage().map_or(Ok(true), |outage| {
            Err(Failure::site_down(format!("for the next page, {outage}")))
        })
    }

    /// Gives the row's cells to the templates that name them.
    fn enter(&mut self, walk: &Walk<'_>, row: CurrentRow) -> Outcome<()> {
        let own = (walk.index..=walk.index + walk.step.inner).filter(|index| {
            let is_loop =
                |index: &usize| matches!(self.routine.steps[*index].action, Action::Each(_));
            *index == walk.index
                || (!is_loop(index)
                    && self.routine.around(*index).rfind(is_loop) == Some(walk.index))
        });
        let named = own
            .flat_map(|index| self.routine.steps[index].templates())
            .flat_map(Template::variables)
            .filter_map(|name| name.strip_prefix("row."));
        for column in named.chain(walk.each.filter.iter().map(|(column, _)| column.as_str())) {
            let text = cell(&row.record, column).ok_or_else(|| {
                let names: Vec<_> = row.record.iter().map(|(name, _)| name.as_str()).collect();
                Failure::new(
                    FailureKind::TargetGone,
                    format!(
                        "the list has no column `{column}`; it has {}",
                        names.join(", ")
                    ),
                )
                .hint("If the column was renamed, rename it in the routine too.")
            })?;
            self.prepared
                .values
                .variables
                .insert(format!("row.{column}"), text.to_owned());
        }
        self.prepared.values.row = Some(row);
        Ok(())
    }

    /// Takes the steps inside for the row that was entered, if it is wanted. Returns whether it was.
    async fn handle(&mut self, walk: &mut Walk<'_>) -> Outcome<bool> {
        let values = &self.prepared.values;
        for (column, condition) in &walk.each.filter {
            let holds = condition.holds(
                &values.variables[&format!("row.{column}")],
                values,
                self.routine.browser.locale.as_deref(),
            );
            if !holds.map_err(|error| {
                Failure::new(
                    FailureKind::Expectation,
                    format!("in the column `{column}`, {error}"),
                )
            })? {
                return Ok(false);
            }
        }
        let key = walk.each.only_new.as_ref().map(|key| key.render(values));
        match key.as_ref().map(|key| (key, walk.marks.get(key))) {
            Some((key, _)) if key.is_empty() => {
                return Err(Failure::new(
                    FailureKind::Expectation,
                    "a row's `only_new` key is empty",
                )
                .hint("Name a column that every row fills, or leave such rows out with `where`."));
            }
            Some((_, Some(Mark::Done(_)))) => walk.old += 1,
            Some((key, Some(Mark::Begun))) => walk.uncertain.push(key.clone()),
            _ => {
                self.claims.extend(key.iter().map(|key| Claim {
                    list: walk.list.clone(),
                    key: key.clone(),
                    begun: false,
                    changed: false,
                }));
                let result = self
                    .run_steps(walk.index + 1..walk.index + 1 + walk.step.inner)
                    .await;
                if let Some(claim) = self.claims.pop_if(|_| key.is_some()) {
                    let mark = result.is_ok().then_some(Mark::Done(json!(null)));
                    walk.marks
                        .extend(mark.clone().map(|mark| (claim.key.clone(), mark)));
                    // An item that failed before it changed anything may be tried again.
                    if let Some(memory) = self.memory.as_ref().filter(|_| {
                        !self.mode.dry_run && (result.is_ok() || (claim.begun && !claim.changed))
                    }) {
                        memory.ledger.mark(&claim.list, &claim.key, mark).await?;
                    }
                }
                walk.handled += usize::from(result.is_ok());
                return result.map(|()| true);
            }
        }
        Ok(false)
    }

    /// Deals with the listed rows that are new, for as long as they stay as listed. Returns whether any steps were taken.
    async fn work_through(
        &mut self,
        walk: &mut Walk<'_>,
        frame: &Frame,
        listing: &Listing,
    ) -> Outcome<bool> {
        let (names, (fresh, doubt)) = (listing.names(), walk.roster.take_in(listing));
        walk.fullest = walk.fullest.max(listing.rows.len());
        let inner = &self.routine.steps[walk.index + 1..][..walk.step.inner];
        let twice = fresh
            .iter()
            .find(|row| row.place.1 > 0)
            .map(|row| format!("two rows both say {}", in_words(&row.place.0)));
        let alike = doubt.map(|Doubt(key)| {
            format!(
                "the row {} is much like one that was handled",
                in_words(&key)
            )
        });
        if let Some(why) = twice
            .or(alike)
            .filter(|_| inner.iter().any(Step::is_changing) && walk.each.only_new.is_none())
        {
            return Err(Failure::new(
                FailureKind::TargetAmbiguous,
                format!("{why}, so it could not be told which is done"),
            )
            .hint("Handle those by hand, or give the loop an `only_new` key."));
        }
        let mut acted = false;
        for entry in fresh {
            let (row, place) = (&listing.rows[entry.index], &entry.place);
            let locator = json!({ "items": walk.items, "node": row.node, "key": entry.handle(), "cells": place.0, "address": walk.address });
            let moved = async || {
                !self.page.is_open()
                    || self.page.current_tab() != walk.tab
                    || !self.page.has_row(frame, &locator).await.unwrap_or_default()
            };
            if self.rehearsed || Some(walk.handled) == walk.each.limit || (acted && moved().await) {
                break;
            }
            walk.roster.deal_with(place);
            self.enter(
                walk,
                CurrentRow {
                    record: row.record(&names),
                    locator,
                },
            )?;
            let whose = |failure: Box<Failure>| {
                Box::new(Failure {
                    message: format!("for the row {}: {failure}", in_words(&place.0)),
                    ..*failure
                })
            };
            if self.handle(walk).await.map_err(whose)? {
                (acted, walk.worked) = (true, true);
            }
        }
        Ok(acted)
    }

    async fn walk(&mut self, walk: &mut Walk<'_>) -> Outcome<()> {
        let (mut left, mut pages) = (false, 0);
        loop {
            let (frame, listing) = self.find_list(walk, left).await?;
            left = self.work_through(walk, &frame, &listing).await?;
            if self.rehearsed || Some(walk.handled) == walk.each.limit {
                return Ok(());
            }
            if !left && !self.more(walk, &frame, &listing).await? {
                break;
            }
            pages = if left { 0 } else { pages + 1 };
            if walk.handled >= MOST_ITEMS || pages >= MOST_PAGES {
                return Err(Failure::new(
                    FailureKind::Expectation,
                    format!("the list goes on past the limit of {MOST_ITEMS} items or {MOST_PAGES} pages"),
                )
                .hint("Give the loop a `limit`."));
            }
        }
        match walk.roster.left_over() {
            Some(key) => Err(Failure::new(
                FailureKind::TargetGone,
                format!(
                    "the row {} was listed, and was gone when its turn came",
                    in_words(key)
                ),
            )
            .hint("The other rows were handled. Check on the site what became of it.")),
            None => Ok(()),
        }
    }

    pub(super) async fn repeat(
        &mut self,
        index: usize,
        each: &'a Each,
        done: &mut Done,
    ) -> Outcome<()> {
        let step = &self.routine.steps[index];
        let (list, marks) = match self
            .memory
            .as_ref()
            .and_then(|memory| Some((memory, memory.lists.get(&index)?)))
        {
            Some((memory, list)) => (list.clone(), memory.ledger.marks(list).await?),
            None => Default::default(),
        };
        let (address, columns, roster, fullest, worked, handled, old, uncertain) =
            Default::default();
        let items = Query::written(&each.items, step.within.as_ref(), &self.prepared.values);
        let mut walk = Walk {
            index,
            step,
            each,
            items,
            tab: self.page.current_tab(),
            address,
            columns,
            roster,
            fullest,
            worked,
            list,
            marks,
            handled,
            old,
            uncertain,
        };
        let is_cell = |name: &String| name.starts_with("row.");
        let outer = (
            self.prepared.values.row.clone(),
            self.prepared
                .values
                .variables
                .iter()
                .filter(|(name, _)| is_cell(name))
                .map(|(name, text)| (name.clone(), text.clone()))
                .collect::<Vec<_>>(),
        );
        let result = self.walk(&mut walk).await;
        self.prepared.values.row = outer.0;
        self.prepared.values.variables.extend(outer.1);
        done.notes.push(format!(
            "{} handled{}",
            walk.handled,
            if each.only_new.is_some() {
                format!(", {} finished earlier", walk.old)
            } else {
                String::new()
            }
        ));
        result?;
        if walk.uncertain.is_empty() {
            return Ok(());
        }
        let list = &walk.list;
        Err(Failure::new(FailureKind::Uncertain, format!("an earlier run stopped in the middle of {:?}, which was not repeated; the other rows were handled", walk.uncertain))
            .hint(format!("Check on the site. Then `retread keys {list:?} --done KEY` settles it, and `--forget KEY` has it done again.")))
    }
}
