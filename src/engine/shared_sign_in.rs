//! Lets a batch's row go on from an earlier row's sign-in.
//!
//! The row that signs in notes where that led, what the browser then held, and how the page looked
//! as the work began. A later row leaves out the steps up to there, opens that page, and goes on
//! only if it looks the same. A sign-in page can't be relied on to pass a known visitor on.

use std::time::Instant;

use super::context::StepContext;
use super::resolve::StepTarget;
use crate::browser::reuse::SignInData;
use crate::browser::{Dom, OrMoved, Readiness, frames};
use crate::domain::address::address_pattern;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Action, Routine, opening};
use crate::domain::timing::{self, IDLE_TO_BELIEVE_ABSENCE, POLL_INTERVAL, SLOW_SERVER_FACTOR};
use crate::domain::words::lexicon::names_sign_in;

/// A sign-in that later rows can go on from.
#[derive(Clone)]
pub struct KeptSignIn {
    /// The address that leads to the page after it.
    landing: String,
    pub data: SignInData,
    sight: Sight,
}

/// What tells the page of a visitor who is signed in from a stranger's.
#[derive(Clone, PartialEq)]
struct Sight {
    /// The pattern of its address, unless that is the one that the row's own `open` asked for.
    address: Option<String>,
    shows_next_target: bool,
    asks_password: bool,
    offers_sign_in: bool,
}

/// What became of the sign-in in one run.
pub enum SignInEnding {
    /// There is none to go on from.
    Unshared,
    Kept(KeptSignIn),
    Resumed,
    /// The site did not take the earlier one. None of the row's work has been done.
    Lost,
}

enum Stage {
    SigningIn,
    /// The routine's own `open` leads to the work, at this address.
    Opening(String),
    Working,
}

pub struct SharedSignIn {
    /// The index of the first step after it.
    end: usize,
    earlier: Option<KeptSignIn>,
    stage: Stage,
    /// The last address that the steps up to its end have opened.
    entrance: Option<String>,
    /// This run's landing and data, until its sight is known.
    taken: Option<(String, SignInData)>,
    kept: Option<KeptSignIn>,
}

impl SharedSignIn {
    /// Gives nothing for a routine with no sign-in to share. The page has `earlier`'s data already.
    pub fn of(routine: &Routine, earlier: Option<KeptSignIn>) -> Option<Self> {
        Some(Self {
            end: opening::end_of_sign_in(routine)?,
            earlier,
            stage: Stage::SigningIn,
            entrance: None,
            taken: None,
            kept: None,
        })
    }

    /// Whether an earlier row has taken the step with this index.
    pub fn leaves_out(&self, index: usize) -> bool {
        self.earlier.is_some() && index < self.end
    }

    pub fn ending(self) -> SignInEnding {
        match (self.earlier, self.stage) {
            (Some(_), Stage::Working) => SignInEnding::Resumed,
            (Some(_), _) => SignInEnding::Lost,
            (None, _) => self.kept.map_or(SignInEnding::Unshared, SignInEnding::Kept),
        }
    }

    /// Called before each step. Fails if the site does not know the visitor any more.
    pub async fn before_step(&mut self, context: &StepContext<'_>) -> Outcome<()> {
        let only_computes = matches!(context.step().action, Action::Set(..));
        if context.planned.index < self.end {
            self.entrance =
                address_opened(context, &context.page.address()).or(self.entrance.take());
            return Ok(());
        }
        if only_computes {
            return Ok(());
        }

        match &self.stage {
            Stage::SigningIn => self.leave_sign_in(context).await,
            Stage::Opening(asked) => self.begin_work(context, Some(&asked.clone())).await,
            Stage::Working => Ok(()),
        }
    }

    async fn leave_sign_in(&mut self, context: &StepContext<'_>) -> Outcome<()> {
        let page = context.page;
        let landing = match &self.earlier {
            Some(earlier) => earlier.landing.clone(),
            None => self.way_back_to(page.address()),
        };
        // Later steps count the tabs, and a row that leaves the sign-in out would count fewer.
        if self.earlier.is_none() && page.tabs_opened() == 1 {
            self.taken = SignInData::of(page)
                .await
                .map(|data| (landing.clone(), data));
        }

        let opened = address_opened(context, &landing);
        let needs_no_landing =
            opened.is_some() && opened == address_opened(context, &page.address());
        if self.earlier.is_some() && !needs_no_landing {
            page.begin_observing(Vec::new());
            let limit = context.timeout() * SLOW_SERVER_FACTOR;
            if page.navigate_within(&landing, limit).await?.is_some() {
                return Err(signed_out());
            }
        }

        match opened {
            Some(address) => self.stage = Stage::Opening(address),
            None => self.begin_work(context, None).await?,
        }
        Ok(())
    }

    /// An address with an id or a query may be that of a draft which was made for this row. Later
    /// rows then take the routine's own way in, and get one of their own.
    fn way_back_to(&self, landing: String) -> String {
        let may_be_rows_own = landing.contains('?') || address_pattern(&landing).contains('*');
        match &self.entrance {
            Some(entrance) if may_be_rows_own => entrance.clone(),
            _ => landing,
        }
    }

    async fn begin_work(&mut self, context: &StepContext<'_>, asked: Option<&str>) -> Outcome<()> {
        let sight = sight(context, asked).await?;
        if let Some(earlier) = &self.earlier
            && Some(&earlier.sight) != sight.as_ref()
        {
            return Err(signed_out());
        }

        self.kept = self
            .taken
            .take()
            .zip(sight)
            .map(|((landing, data), sight)| KeptSignIn {
                landing,
                data,
                sight,
            });
        self.stage = Stage::Working;
        Ok(())
    }
}

/// The address that the step is sure to open from the page at `here`, and can open twice unharmed.
fn address_opened(context: &StepContext<'_>, here: &str) -> Option<String> {
    let step = context.step();
    let is_plain = step.when.is_none() && !step.is_changing() && step.then.download.is_none();
    match &step.action {
        Action::Open(address) if is_plain => context.run.address(address, here).ok(),
        _ => None,
    }
}

/// Gives nothing for a page that moved on while it was asked.
async fn sight(context: &StepContext<'_>, asked: Option<&str>) -> Outcome<Option<Sight>> {
    let shows_next_target = wait_for_next_target(context).await?;
    let dom = Dom::main(context.page);
    let (asks_password, labels) = tokio::join!(dom.asks_password(), dom.short_labels());

    let here = address_pattern(&context.page.address());
    Ok(labels.or_moved()?.map(|labels| Sight {
        address: Some(here).filter(|here| Some(here) != asked.map(address_pattern).as_ref()),
        shows_next_target,
        asks_password,
        offers_sign_in: labels.iter().any(|label| names_sign_in(label)),
    }))
}

/// Returns whether it came before the page went idle.
async fn wait_for_next_target(context: &StepContext<'_>) -> Outcome<bool> {
    let (page, routine) = (context.page, context.routine());
    let next = (context.planned.index..routine.steps.len())
        .find_map(|index| StepTarget::new(routine, index, None, context.values()));
    let queries: Vec<_> = next.iter().map(StepTarget::query).collect();
    let frame_name = next.and_then(|next| next.step.frame.as_deref());

    let began = Instant::now();
    while began.elapsed() < context.timeout() {
        let frame = frames::one_named(page, frame_name).await?;
        let dom = Dom::new(page, &frame.unwrap_or_else(|| page.main_frame()));
        let looking = dom.locate(&queries, Readiness::Presence, None, POLL_INTERVAL);
        let Some(lookup) = looking.await.or_moved()? else {
            page.next_event(POLL_INTERVAL).await;
            continue;
        };

        if lookup.located.is_ready() && !page.is_navigating(&page.main_frame()) {
            return Ok(true);
        }
        let animating = began
            .elapsed()
            .saturating_sub(timing::ANIMATING_AFTER_INPUT);
        if timing::idle_time(page.idle_for(), lookup.changes.quiet(), animating)
            >= IDLE_TO_BELIEVE_ABSENCE
        {
            break;
        }
    }
    Ok(false)
}

fn signed_out() -> Box<Failure> {
    Failure::new(
        FailureKind::NeedsSignIn,
        "the site did not take an earlier row's sign-in",
    )
}
