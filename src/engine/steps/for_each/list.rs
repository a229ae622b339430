//! A loop's list on the page: reading it, getting back to it, and making it show more.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::healing::Learned;
use crate::browser::posted::PostedPage;
use crate::browser::{
    Delivery, Dom, Frame, InputAction, OrMoved, Readiness, frames, history, idle, input,
};
use crate::domain::element::query::Query;
use crate::domain::failures::{cannot_open, needs_sign_in};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Target;
use crate::domain::rows::listing::Listing;
use crate::domain::rows::paging::NextPage;
use crate::domain::rows::tracker::RowTracker;
use crate::domain::timing::{IDLE_TO_GIVE_UP, IDLE_TO_READ, SLOW_SERVER_FACTOR};
use crate::engine::context::StepContext;
use crate::engine::resolve::{absence, place};
use crate::engine::steps::read;

/// A pager may be drawn a moment after its rows, so a missing one is looked for again after this.
const PAGER_FOLLOWS_WITHIN: Duration = Duration::from_millis(350);

/// The rows on show, and their frame.
pub struct Shown {
    pub frame: Frame,
    pub listing: Listing,
}

/// What the loop has done since it last read the list.
#[derive(Clone, Copy)]
pub struct SinceLastRead<'a> {
    pub tracker: &'a RowTracker,
    /// Whether steps were taken, which may have led to another page.
    pub took_steps: bool,
    /// Whether every row that this page had has been dealt with, and some were handled.
    pub emptied_page: bool,
}

pub struct List {
    pub items: Query,
    /// The tab and the address at which it was last seen, with its columns.
    pub tab: usize,
    pub address: String,
    columns: Vec<String>,
    /// Its page, if that came as the reply to a form.
    pub posted: Option<Arc<PostedPage>>,
    /// Whether it is that page as it first came, which shows nothing of the work since.
    pub is_stale: bool,
    pub learned: Learned,
}

impl List {
    pub fn new(context: &StepContext<'_>, items: &Target) -> Self {
        Self {
            items: Query::written(items, context.step().within.as_ref(), context.values()),
            tab: context.page.current_tab(),
            address: String::new(),
            columns: Vec::new(),
            posted: None,
            is_stale: false,
            learned: Learned::default(),
        }
    }

    /// The list once the page has been idle for a while, or `None` if it is not there.
    async fn read(&self, context: &StepContext<'_>, idle: Duration) -> Outcome<Option<Shown>> {
        let page = context.page;
        idle::wait(page, idle, context.timeout()).await?;
        let Some(frame) = frames::one_named(page, context.step().frame.as_deref()).await? else {
            return Ok(None);
        };
        read::await_whole_list(context, &frame).await?;
        let Some(listing) = Dom::new(page, &frame)
            .list_items(&self.items)
            .await
            .or_moved()?
        else {
            return Ok(None);
        };

        match listing.lists {
            0 => Ok(None),
            1 => Ok(Some(Shown { frame, listing })),
            count => Err(Failure::new(
                FailureKind::TargetAmbiguous,
                format!("{count} lists have such items"),
            )
            .hint("Say which one, as with `in: table \"Invoices\"`.")),
        }
    }

    /// The list, after going back to it if the steps inside have left it.
    pub async fn find(
        &mut self,
        context: &StepContext<'_>,
        since: SinceLastRead<'_>,
    ) -> Outcome<Shown> {
        let began = Instant::now();
        self.return_to_tab(context).await?;

        let mut shown = self.read(context, IDLE_TO_READ).await?;
        if since.took_steps && self.has_been_left(context, shown.as_ref(), since.tracker) {
            self.reopen(context).await?;
            self.is_stale = self.posted.is_some();
            shown = self.read(context, IDLE_TO_READ).await?;
        }

        // No rows would end the loop as a success, so that is believed only after a longer wait.
        let has_rows = |shown: &Option<Shown>| {
            shown
                .as_ref()
                .is_some_and(|shown| !shown.listing.rows.is_empty())
        };
        while !has_rows(&shown) {
            shown = self.read(context, IDLE_TO_GIVE_UP).await?;
            if has_rows(&shown) || may_still_get_rows(context, began).await? {
                continue;
            }

            if shown.is_some() {
                break;
            }
            if self.address.is_empty() && self.follow_to_new_list(context).await? {
                continue;
            }
            // Some pages drop a table along with its last row.
            if since.emptied_page {
                return Ok(Shown {
                    frame: context.page.main_frame(),
                    listing: Listing::default(),
                });
            }
            if began.elapsed() > context.timeout() {
                break;
            }
        }

        let shown = shown.ok_or_else(|| not_there(context))?;
        if self.address.is_empty() {
            check_first_page(context, &shown).await?;
            let dom = Dom::new(context.page, &shown.frame);
            self.learned.note_list(context, &dom).await?;
        }
        self.address = context.page.address();
        let posted = history::posted_page(context.page);
        self.is_stale &= posted.as_ref().map(Arc::as_ptr) == self.posted.as_ref().map(Arc::as_ptr);
        self.posted = posted;
        self.columns.clone_from(&shown.listing.columns);
        Ok(shown)
    }

    /// Looks for the items in the list that stands for the step's own. Returns whether that is new.
    async fn follow_to_new_list(&mut self, context: &StepContext<'_>) -> Outcome<bool> {
        let Some(list) = self.learned.find_list(context).await? else {
            return Ok(false);
        };
        let within = Some(Box::new(Query::written(&list, None, context.values())));
        Ok(std::mem::replace(&mut self.items.within, within.clone()) != within)
    }

    async fn return_to_tab(&self, context: &StepContext<'_>) -> Outcome<()> {
        let page = context.page;
        while page.current_tab() > self.tab {
            let has_other_tab = page.close_tab().await?;
            if !has_other_tab {
                break;
            }
        }
        page.switch_to(self.tab, Duration::ZERO).await;
        Ok(())
    }

    /// A form may post to another address and show the same list there.
    fn has_been_left(
        &self,
        context: &StepContext<'_>,
        shown: Option<&Shown>,
        tracker: &RowTracker,
    ) -> bool {
        let is_same_list = shown.is_some_and(|Shown { listing, .. }| {
            listing.columns == self.columns && tracker.awaits_any(listing)
        });
        // Some sites show every page as the reply to a form at one address.
        let has_lost_posted = self.posted.is_some()
            && shown.is_none_or(|shown| shown.listing.columns != self.columns);
        has_lost_posted || (context.page.address() != self.address && !is_same_list)
    }

    async fn reopen(&self, context: &StepContext<'_>) -> Outcome<()> {
        context.page.begin_observing(Vec::new());
        let error = match &self.posted {
            Some(kept) => history::return_to(context.page, kept).await?,
            None => context.page.navigate(&self.address).await?,
        };
        match error {
            Some(error) => Err(cannot_open(context.routine(), &self.address, &error)),
            None => Ok(()),
        }
    }

    async fn differs_from(
        &self,
        context: &StepContext<'_>,
        before: &Listing,
        idle: Duration,
    ) -> Outcome<bool> {
        let now = self.read(context, idle).await?;
        Ok(now.is_none_or(|now| !now.listing.has_same_rows(before)))
    }

    /// Scrolls toward the list's end. Returns whether that may have brought other rows.
    pub async fn scroll(&self, context: &StepContext<'_>, shown: &Shown) -> Outcome<bool> {
        let moved = Dom::new(context.page, &shown.frame)
            .scroll_on(&self.items)
            .await
            .or_moved()?;
        // A list that is at its end may be loading more.
        Ok(moved == Some(true)
            || self
                .differs_from(context, &shown.listing, IDLE_TO_GIVE_UP)
                .await?)
    }

    /// Clicks the control `next`, which is `node`, and waits for other rows.
    pub async fn turn_page(
        &self,
        context: &StepContext<'_>,
        shown: &Shown,
        next: &Target,
        node: u32,
    ) -> Outcome<()> {
        let page = context.page;
        let blocked = || {
            Failure::new(
                FailureKind::TargetBlocked,
                format!("{next} is there, but can't be clicked"),
            )
        };

        let dom = Dom::new(page, &shown.frame);
        let lookup = dom
            .locate(
                &[Query::node(node)],
                Readiness::Pointer,
                None,
                context.timeout(),
            )
            .await?;
        let control = lookup.located.ready().ok_or_else(blocked)?;
        if let Delivery::NotSent(_) = input::perform(page, &control, &InputAction::CLICK).await? {
            return Err(blocked());
        }

        let deadline = Instant::now() + context.timeout();
        while !self
            .differs_from(context, &shown.listing, IDLE_TO_READ)
            .await?
        {
            if Instant::now() > deadline {
                let message = format!("{next} is enabled, and led to no other rows");
                return Err(Failure::new(FailureKind::NoEffect, message)
                    .hint("The rows so far were handled. See the screenshot."));
            }
        }

        match page.observed().outage() {
            Some(outage) => Err(Failure::site_down(format!("for the next page, {outage}"))),
            None => Ok(()),
        }
    }
}

/// What comes after the page that is on show, by the control `next`.
pub async fn next_page(
    context: &StepContext<'_>,
    frame: &Frame,
    next: &Target,
) -> Outcome<NextPage> {
    // The pager belongs to no row.
    let query = Query {
        row: serde_json::Value::Null,
        ..Query::written(next, None, context.values())
    };
    let dom = Dom::new(context.page, frame);

    let found = dom.pager(&query).await?.next_page();
    if matches!(found, NextPage::Behind { .. }) {
        return Ok(found);
    }
    idle::wait(context.page, PAGER_FOLLOWS_WITHIN, context.timeout()).await?;
    Ok(dom.pager(&query).await?.next_page())
}

/// Fails if the list that a loop begins with is not on the page that was meant.
async fn check_first_page(context: &StepContext<'_>, shown: &Shown) -> Outcome<()> {
    place::check_record(context)?;
    place::check_page(context, None).await?;

    // A container that the step names shows the page to be the right one.
    if shown.listing.rows.is_empty()
        && context.step().within.is_none()
        && let Some(doubt) = absence::doubt(context).await?
    {
        return Err(doubt);
    }
    Ok(())
}

/// Whether a list with no rows is still loading. It fails where something else explains them away.
async fn may_still_get_rows(context: &StepContext<'_>, began: Instant) -> Outcome<bool> {
    let observed = context.page.observed();
    if let Some(outage) = observed.outage() {
        return Err(Failure::site_down(format!(
            "the list has no rows, and {outage}"
        )));
    }
    // A request that is still open after that long is a long poll.
    if observed.is_loading && began.elapsed() < context.timeout() * SLOW_SERVER_FACTOR {
        return Ok(true);
    }

    if Dom::main(context.page).asks_password().await {
        let message = "the site asks for a sign-in in place of the list".to_owned();
        return Err(needs_sign_in(context.routine(), message));
    }
    Ok(false)
}

fn not_there(context: &StepContext<'_>) -> Box<Failure> {
    let container = match &context.step().within {
        Some(within) => within.rendered(context.values()).to_string(),
        None => "the list's frame".to_owned(),
    };
    Failure::new(FailureKind::TargetGone, format!("{container} is not there")).hint(
        "Check the step's `in`. If the steps inside hide the list without changing the address, \
         end them with one that goes back.",
    )
}
