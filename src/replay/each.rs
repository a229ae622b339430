//! The `for_each` step.
//!
//! Rows are known by what they say and not by their place. So a list may be drawn again, lose the rows that were
//! handled, or jump back to its first page, and each row is still taken once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::json;

use super::step::Done;
use super::{Claim, Replay};
use crate::ledger::{Mark, Marks};
use crate::listing::{ListedRow, Listing, RowKey};
use crate::page::{Delivery, Frame, Need, OrMoved, Sighting, Stroke};
use crate::query::Query;
use crate::report::{Failure, FailureKind, Outcome};
use crate::routine::{Action, Click, CurrentRow, Each, Modifiers, Step, Template, cell};
use crate::words::excerpt;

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
    /// Each row that has been dealt with, and how many rows like it stood before it.
    seen: HashSet<(RowKey, usize)>,
    /// Rows that were listed and are still to be dealt with.
    waiting: BTreeSet<(RowKey, usize)>,
    /// The row that was handled last, if the list has not been read since.
    last: Option<RowKey>,
    list: String,
    marks: Marks,
    handled: usize,
    old: usize,
    uncertain: Vec<String>,
}

fn in_words(key: &RowKey) -> String {
    format!("{:?}", excerpt(&key.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(" "), 80))
}

fn keys_of(listing: &Listing) -> Vec<RowKey> {
    listing.rows.iter().map(|row| row.key(None)).collect()
}

impl<'a> Replay<'a> {
    /// The list once the page is still, or `None` if it is not there.
    async fn listing(&self, walk: &Walk<'_>, still: Duration) -> Outcome<Option<(Frame, Listing)>> {
        self.page.settle(still, self.timeout(walk.step)).await?;
        let Some(frame) = self.page.frames_called(walk.step.frame.as_deref()).await?.pop() else { return Ok(None) };
        match self.page.items(&frame, &walk.items).await.or_moved()? {
            Some(Listing { lists: count @ 2.., .. }) => {
                Err(Failure::new(FailureKind::TargetAmbiguous, format!("{count} lists have such items"))
                    .hint("Say which one, as with `in: table \"Invoices\"`."))
            }
            listing => Ok(listing.filter(|listing| listing.lists == 1).map(|listing| (frame, listing))),
        }
    }

    /// The list, after going back to it if the steps inside have left it.
    async fn find_list(&self, walk: &mut Walk<'_>, mut left: bool) -> Outcome<(Frame, Listing)> {
        let (page, deadline, mut still) = (self.page, Instant::now() + self.timeout(walk.step), STILL);
        while page.current_tab() > walk.tab && page.close_tab().await? {}
        page.switch_to(walk.tab, Duration::ZERO).await;
        loop {
            let found = self.listing(walk, still).await?;
            let is_ours = |listing: &Listing| {
                let knows = |row: &ListedRow| {
                    [listing.numbering(), None].iter().any(|numbering| walk.waiting.contains(&(row.key(*numbering), 0)))
                };
                listing.columns == walk.columns && listing.rows.iter().take(50).any(knows)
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
            let signed_out = async || page.signs(&page.main_frame()).await.is_ok_and(|signs| signs.asks_password);
            match found {
                Some((_, listing)) if listing.rows.is_empty() && still < ENDED => still = ENDED,
                None if still < ENDED => still = ENDED,
                _ if found.as_ref().is_none_or(|(_, listing)| listing.rows.is_empty()) && signed_out().await => {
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
                None if walk.handled > 0 && walk.waiting.is_empty() => {
                    return Ok((page.main_frame(), Listing::default()));
                }
                None if Instant::now() > deadline => {
                    let container =
                        walk.step.within.as_ref().map_or("the list's frame".into(), |within| {
                            within.rendered(&self.prepared.values).to_string()
                        });
                    return Err(Failure::new(FailureKind::TargetGone, format!("{container} is not there"))
                        .hint("Check the step's `in`. If the steps inside hide the list without changing the address, end them with one that goes back."));
                }
                None => {}
            }
        }
    }

    /// Brings more rows, by scrolling or by the next page. Returns whether there may be any.
    async fn more(&self, walk: &Walk<'_>, frame: &Frame, shown: &Listing) -> Outcome<bool> {
        let (page, before) = (self.page, keys_of(shown));
        let has_changed = async |still| {
            Ok::<_, Box<Failure>>(self.listing(walk, still).await?.is_none_or(|(_, now)| keys_of(&now) != before))
        };
        page.mark(Vec::new());
        if walk.each.scroll
            && (page.scroll_on(frame, &walk.items).await.or_moved()? == Some(true) || has_changed(ENDED).await?)
        {
            return Ok(true);
        }
        let Some(next) = &walk.each.next_page else { return Ok(false) };
        let query = Query { row: json!(null), ..Query::written(next, None, &self.prepared.values) };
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
        let Some(node) = found.node else { return Ok(false) };
        let blocked = || Failure::new(FailureKind::TargetBlocked, format!("{next} is there, but can't be clicked"));
        let Sighting::Ready(spot) =
            page.locate(frame, &[Query::node(node)], Need::Pointer, None, self.timeout(walk.step)).await?.outcome
        else {
            return Err(blocked());
        };
        if let Delivery::NotSent(_) = page.perform(&spot, &Stroke::Click(Click::Single, Modifiers(0))).await? {
            return Err(blocked());
        }
        let deadline = Instant::now() + self.timeout(walk.step);
        while !has_changed(STILL).await? {
            if Instant::now() > deadline {
                return Err(Failure::new(
                    FailureKind::NoEffect,
                    format!("{next} is enabled, and led to no other rows"),
                )
                .hint("The rows so far were handled. See the screenshot."));
            }
        }
        match page.observed().answered.iter().find_map(|answered| answered.refusal().filter(|_| answered.main)) {
            Some(refusal) => Err(Failure::site_down(format!("the next page was answered with {refusal}"))),
            None => Ok(true),
        }
    }

    /// Gives the row's cells to the templates that name them.
    fn enter(&mut self, walk: &Walk<'_>, row: CurrentRow) -> Outcome<()> {
        let own = (walk.index..=walk.index + walk.step.inner).filter(|index| {
            let is_loop = |index: &usize| matches!(self.routine.steps[*index].action, Action::Each(_));
            *index == walk.index || (!is_loop(index) && self.routine.around(*index).rfind(is_loop) == Some(walk.index))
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
                    format!("the list has no column `{column}`; it has {}", names.join(", ")),
                )
                .hint("If the column was renamed, rename it in the routine too.")
            })?;
            self.prepared.values.variables.insert(format!("row.{column}"), text.to_owned());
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
            if !holds
                .map_err(|error| Failure::new(FailureKind::Expectation, format!("in the column `{column}`, {error}")))?
            {
                return Ok(false);
            }
        }
        let key = walk.each.only_new.as_ref().map(|key| key.render(values));
        match key.as_ref().map(|key| (key, walk.marks.get(key))) {
            Some((key, _)) if key.is_empty() => {
                return Err(Failure::new(FailureKind::Expectation, "a row's `only_new` key is empty")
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
                let result = self.run_steps(walk.index + 1..walk.index + 1 + walk.step.inner).await;
                if let Some(claim) = self.claims.pop_if(|_| key.is_some()) {
                    let mark = result.is_ok().then_some(Mark::Done(json!(null)));
                    walk.marks.extend(mark.clone().map(|mark| (claim.key.clone(), mark)));
                    // An item that failed before it changed anything may be tried again.
                    if let Some(memory) = self
                        .memory
                        .as_ref()
                        .filter(|_| !self.mode.dry_run && (result.is_ok() || (claim.begun && !claim.changed)))
                    {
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
    async fn work_through(&mut self, walk: &mut Walk<'_>, frame: &Frame, listing: &Listing) -> Outcome<bool> {
        let (names, numbering, mut counts) = (listing.names(), listing.numbering(), HashMap::new());
        let mut place =
            |key: RowKey| (key.clone(), *counts.entry(key).and_modify(|count| *count += 1).or_insert(0_usize));
        let rows: Vec<_> = listing.rows.iter().map(|row| (row, place(row.key(numbering)))).collect();
        let inner = &self.routine.steps[walk.index + 1..][..walk.step.inner];
        if let Some((_, (key, _))) = rows
            .iter()
            .find(|(_, (_, before))| *before > 0)
            .filter(|_| inner.iter().any(Step::is_changing) && walk.each.only_new.is_none())
        {
            return Err(Failure::new(
                FailureKind::TargetAmbiguous,
                format!("two rows both say {}, so it could not be told which is done", in_words(key)),
            )
            .hint("Handle those by hand, or give the loop an `only_new` key."));
        }
        // A row that handling has changed beyond its key is still that row.
        if let Some(last) =
            walk.last.take().filter(|last| numbering.is_none() && !rows.iter().any(|(_, (key, _))| key == last))
        {
            let changed = rows.iter().find(|(_, place)| {
                place.0.first() == last.first() && !walk.waiting.contains(place) && !walk.seen.contains(place)
            });
            walk.seen.extend(changed.map(|(_, place)| place.clone()));
        }
        // Another page may lack a numbering column by chance, so a row is remembered in both ways.
        let is_seen = |walk: &Walk<'_>, row: &ListedRow, place: &(RowKey, usize)| {
            walk.seen.contains(place) || (place.1 == 0 && walk.seen.contains(&(row.key(None), 0)))
        };
        let fresh: Vec<_> = rows.into_iter().filter(|(row, place)| !is_seen(walk, row, place)).collect();
        for (row, place) in &fresh {
            walk.waiting.remove(&(row.key(None), 0));
            walk.waiting.insert(place.clone());
        }
        let mut acted = false;
        for (row, place) in fresh {
            let locator = json!({ "items": walk.items, "node": row.node, "key": place.0, "address": walk.address });
            let moved = async || {
                !self.page.is_open()
                    || self.page.current_tab() != walk.tab
                    || !self.page.has_row(frame, &locator).await.unwrap_or_default()
            };
            if self.rehearsed || Some(walk.handled) == walk.each.limit || (acted && moved().await) {
                break;
            }
            walk.waiting.remove(&place);
            walk.seen.extend([(row.key(None), place.1), place.clone()]);
            self.enter(walk, CurrentRow { record: row.record(&names), locator })?;
            let whose = |failure: Box<Failure>| {
                Box::new(Failure { message: format!("for the row {}: {failure}", in_words(&place.0)), ..*failure })
            };
            if self.handle(walk).await.map_err(whose)? {
                (acted, walk.last) = (true, Some(place.0));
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
        match walk.waiting.first() {
            Some((key, _)) => Err(Failure::new(
                FailureKind::TargetGone,
                format!("the row {} was listed, and was gone when its turn came", in_words(key)),
            )
            .hint("The other rows were handled. Check on the site what became of it.")),
            None => Ok(()),
        }
    }

    pub(super) async fn repeat(&mut self, index: usize, each: &'a Each, done: &mut Done) -> Outcome<()> {
        let step = &self.routine.steps[index];
        let remembering = |step: &&Step| matches!(&step.action, Action::Each(each) if each.only_new.is_some());
        let (list, marks) = match (
            self.memory.as_ref().filter(|_| each.only_new.is_some()),
            self.routine.steps[..index].iter().filter(remembering).count(),
        ) {
            (None, _) => Default::default(),
            (Some(memory), earlier) => {
                let list =
                    if earlier == 0 { memory.name.clone() } else { format!("{} loop {}", memory.name, earlier + 1) };
                let marks = memory.ledger.marks(&list).await?;
                (list, marks)
            }
        };
        let (address, columns, seen, waiting, last, handled, old, uncertain) = Default::default();
        let items = Query::written(&each.items, step.within.as_ref(), &self.prepared.values);
        let mut walk = Walk {
            index,
            step,
            each,
            items,
            tab: self.page.current_tab(),
            address,
            columns,
            seen,
            waiting,
            last,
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
            if each.only_new.is_some() { format!(", {} finished earlier", walk.old) } else { String::new() }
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
