//! Searches a few moves deep for a way to rejoin the routine, with writes held.
//!
//! It goes depth first. What a move brings into view is searched next, and a move that leads
//! nowhere is undone.

use std::collections::HashSet;

use futures_util::future::BoxFuture;

use super::healer::Healer;
use super::resolution::Proposal;
use super::survey::Survey;
use super::target::StepTarget;
use super::ways::{self, Way};
use super::{choices, explore};
use crate::browser::{OrMoved, input};
use crate::domain::element::Element;
use crate::domain::news::News;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::step_cache::Move;
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::write::FormState;

/// How many moves may follow one another.
const DEEPEST: usize = 3;
/// How many are made for one step. Each takes about half a second.
const MOST_MOVES: usize = 10;

/// Makes moves of the kinds up to `furthest`, until the target is there or the step is done.
pub async fn search(healer: &mut Healer<'_>, furthest: Way) -> Outcome<Proposal> {
    // The page on which values were entered has had the person's eyes. Any other is new.
    if furthest >= Way::Forward
        && !healer.has_moved_forward
        && healer.context.gate.entries(|all| all.has_pending())
    {
        let form = healer.dom().form_state().await.or_moved()?;
        healer.known_page = form.map(FormState::words_only).unwrap_or_default();
    }
    Ok(
        match search_from(healer, furthest, 0, &HashSet::new()).await? {
            End::Rejoined(proposal) => proposal,
            End::Exhausted | End::Lost => Proposal::Nothing,
        },
    )
}

enum End {
    Rejoined(Proposal),
    /// Every move from here was made and undone.
    Exhausted,
    /// A move could not be undone.
    Lost,
}

/// `seen` has the elements that were on show before the move that led here.
fn search_from<'a>(
    healer: &'a mut Healer<'_>,
    furthest: Way,
    depth: usize,
    seen: &'a HashSet<String>,
) -> BoxFuture<'a, Outcome<End>> {
    Box::pin(async move {
        while healer.moves < MOST_MOVES {
            // Going back may load the page again, so each move starts from a fresh look.
            let Some(here) = healer.survey().await? else {
                return Ok(End::Lost);
            };
            let Some((way, control)) = next_move(healer, &here, furthest, seen).await? else {
                break;
            };
            match follow(healer, &here, (way, control), furthest, depth).await? {
                End::Exhausted => {}
                end => return Ok(end),
            }
        }
        Ok(End::Exhausted)
    })
}

async fn next_move<'a>(
    healer: &Healer<'_>,
    here: &'a Survey,
    furthest: Way,
    seen: &HashSet<String>,
) -> Outcome<Option<(Way, &'a Element)>> {
    let has_entries = healer.context.gate.entries(|all| all.has_pending());
    for (way, control) in ways::on_page(healer.target, here) {
        // Each part of a form may have the same "Next".
        let is_fresh = way == Way::Forward || !seen.contains(&control.key());
        if way > furthest || !is_fresh || healer.has_tried(control) {
            continue;
        }
        let is_safe = match way {
            Way::Open => true,
            Way::Forward => may_go_forward(healer, control).await?,
            Way::Visit => !has_entries,
        };
        if is_safe {
            return Ok(Some((way, control)));
        }
    }
    Ok(None)
}

/// Going on must not accept anything that the page has newly put before the person.
async fn may_go_forward(healer: &Healer<'_>, control: &Element) -> Outcome<bool> {
    if control.dialog.is_some() {
        let dialog = healer.dom().cover(control.node).await.or_moved()?;
        if dialog.is_none_or(|dialog| lexicon::needs_a_person(&dialog.text)) {
            return Ok(false);
        }
    }
    Ok(!asks_for_more(healer).await?)
}

async fn asks_for_more(healer: &Healer<'_>) -> Outcome<bool> {
    let Some(now) = healer.dom().form_state().await.or_moved()? else {
        return Ok(true);
    };
    let news = News {
        now: &now,
        before: &healer.known_page,
        subject: healer.target.subject(),
        shapes: &healer.context.plan.shapes(),
    };
    Ok(news.asks_for_more(false))
}

/// Makes one move and searches on from there. It is undone unless it leads to the target.
async fn follow(
    healer: &mut Healer<'_>,
    here: &Survey,
    (way, control): (Way, &Element),
    furthest: Way,
    depth: usize,
) -> Outcome<End> {
    let notes = healer.notes.len();
    let detours = healer.detours().len();
    let address = healer.context.page.address();

    healer.moves += 1;
    if !explore::add_detour(healer, control, Move::Click).await? {
        return Ok(End::Exhausted);
    }

    let Some(there) = healer.survey().await? else {
        return Ok(End::Lost);
    };
    if way == Way::Forward {
        healer.has_moved_forward = true;
        // The step itself would accept what this part asks, so nothing more may be tried.
        if asks_for_more(healer).await? {
            return Err(asks_a_person(healer.target));
        }
    }
    if let Some(proposal) = rejoin(healer, &there).await? {
        if way != Way::Open || control.role == "tab" {
            healer.note_rerouted();
        }
        return Ok(End::Rejoined(proposal));
    }

    let seen = here.on_show();
    let has_changed = there.on_show() != seen;
    if has_changed && way == Way::Forward {
        healer.forget_tried(control);
    }
    if has_changed && depth + 1 < DEEPEST {
        match search_from(healer, furthest, depth + 1, &seen).await? {
            // Going back may change the address, and a try is known by that too.
            End::Exhausted => healer.note_tried(control),
            end => return Ok(end),
        }
    }

    // The report need not tell of a menu that was opened in vain.
    healer.notes.truncate(notes);
    if way != Way::Open {
        healer.notes.push(format!("tried {control} in vain"));
    }
    healer.drop_detours_from(detours);
    let is_back = if healer.context.page.address() != address {
        healer.go_back_to(&address).await?
    } else {
        !has_changed || undo(healer, here, (way, control)).await?
    };
    healer.note_tried(control);
    Ok(if is_back { End::Exhausted } else { End::Lost })
}

fn asks_a_person(target: &StepTarget<'_>) -> Box<Failure> {
    let message = format!(
        "{} is not there, and the way on leads past something that a person must answer",
        target.written.rendered(target.values)
    );
    Failure::new(FailureKind::TargetGone, message)
        .hint("See the screenshot. If it is in order, add a step for it.")
}

/// What there is to do, if the last move has brought the target or what stands for it.
async fn rejoin(healer: &mut Healer<'_>, there: &Survey) -> Outcome<Option<Proposal>> {
    let target = healer.target;
    if healer.dom().present(&target.query()).await?.is_some() {
        return Ok(Some(Proposal::LookAgain));
    }
    if let Some(best) = there.best_match(target).map(|best| there.element(best))
        && (!best.hidden || explore::reveal(healer, best.node).await?)
    {
        return Ok(Some(Proposal::LookAgain));
    }
    choices::choose_instead(healer).await
}

/// Undoes a move that stayed at its address. Returns whether there was a way to.
async fn undo(healer: &mut Healer<'_>, before: &Survey, made: (Way, &Element)) -> Outcome<bool> {
    let (way, control) = made;
    if way == Way::Open && control.role != "tab" {
        let page = healer.context.page;
        let closing = input::close_popup(page, &healer.frame, control.node);
        let closed = healer.context.gate.with_writes_held(closing).await;
        closed.or_moved()?;
        return Ok(true);
    }

    let now = healer.survey().await?;
    let way_back = if control.role == "tab" {
        let tabs = before.snapshot.elements.iter();
        let open = tabs.filter(|tab| tab.role == "tab" && tab.open && !tab.hidden);
        open.min_by_key(|tab| tab.rect[1].abs_diff(control.rect[1]))
    } else {
        let goes_back = |each: &&Element| {
            !each.hidden && each.href.is_empty() && Actions::of(&each.label).includes("back")
        };
        now.iter()
            .flat_map(|now| &now.snapshot.elements)
            .find(goes_back)
    };
    match way_back {
        Some(control) => healer.click(control.node).await,
        None => Ok(control.role == "tab"),
    }
}
