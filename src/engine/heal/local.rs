//! Healing with no model: the matcher, putting notices away, and opening what hides the target.

use serde_json::json;

use super::{Healer, Proposal};
use crate::browser::OrMoved;
use crate::domain::element::{Element, Kind};
use crate::domain::matching::{self, Verdict};
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::step_cache::{Move, SKIP};
use crate::domain::words::fold;
use crate::domain::words::lexicon::{self, Actions};

/// How many menus, tabs and sections are opened in search of one target.
const MOST_OPENED: usize = 6;

/// Whether clicking it can only show more of the page.
fn merely_opens(element: &Element) -> bool {
    let stays = element.href.is_empty() || element.href.starts_with('#');
    let is_dots = !element.label.is_empty()
        && element
            .label
            .chars()
            .all(|letter| "⋮⋯…•·.".contains(letter));
    (element.opens || is_dots)
        && element.kind() == Kind::Button
        && stays
        && !element.submits
        && !element.disabled
        && !matching::actions(element).is_harmful()
        && (element.role == "tab" || lexicon::only_looks(&element.label))
}

impl Healer<'_> {
    /// Asks the matcher. With `may_act`, it also clears or opens whatever stands in the way.
    pub async fn local(&mut self, may_act: bool) -> Outcome<Proposal> {
        let Some((snapshot, ranked)) = self.survey().await? else {
            return Ok(Proposal::LookAgain);
        };
        let (wanted, page) = (self.job.wanted(), &snapshot.elements);
        // A position was a person's choice among the target's own matches, and no likeness can stand for it.
        if self.job.target.nth.is_some()
            || snapshot.scopes > 1
                && self
                    .job
                    .step
                    .within
                    .as_ref()
                    .is_some_and(|within| within.role == "row")
        {
            return Ok(Proposal::Nothing);
        }
        // A target that was never seen has only its name to go by.
        let believable = |element: &Element| {
            self.job.known
                || (fold(&element.label) == fold(&wanted.fingerprint.element.label)
                    && !element.label.is_empty())
        };
        let matched = match matching::decide(&wanted, page, &ranked) {
            Verdict::Match(best) => {
                Some((best, &page[best.index])).filter(|(_, element)| believable(element))
            }
            _ => None,
        };
        if let Some((best, element)) = matched.filter(|(_, element)| !element.hidden) {
            return self
                .propose(
                    element,
                    FoundBy::Matcher,
                    best.confidence,
                    best.reasons(&wanted, page),
                )
                .await;
        }
        if !may_act {
            return Ok(Proposal::Nothing);
        }
        let modal = snapshot
            .modal
            .filter(|_| wanted.fingerprint.element.dialog.is_none());
        if let Some(modal) = modal
            && self.clear(modal).await?
        {
            return Ok(Proposal::LookAgain);
        }
        if let Some((_, element)) = matched
            && self.reveal(element.node).await?
        {
            return Ok(Proposal::LookAgain);
        }
        if self.job.only_opens()
            && !self.job.rejected.iter().any(|pick| pick == SKIP)
            && self.next_is_reachable().await?
        {
            return Ok(self.propose_skip(
                FoundBy::Matcher,
                "it only opened the way to the next step's target, which is there without it"
                    .into(),
            ));
        }
        if self.scope_found && self.job.known {
            self.explore(page).await
        } else {
            Ok(Proposal::Nothing)
        }
    }

    /// The control that puts away the notice around `node`, if doing so agrees to nothing.
    pub(super) async fn dismisser_for(&self, node: u32) -> Outcome<Option<Element>> {
        let Some(cover) = self.page.cover(&self.frame, node).await.or_moved()? else {
            return Ok(None);
        };
        let consent = lexicon::is_about_consent(&cover.text);
        let may_close = !lexicon::needs_a_person(&cover.text)
            && !cover
                .controls
                .iter()
                .any(|control| control.secret || control.tag == "textarea");
        let ranked = cover
            .controls
            .into_iter()
            .filter(|control| control.kind() == Kind::Button && !control.disabled)
            .filter_map(|control| {
                let marked = control.label.is_empty()
                    && [&control.class, &control.icon]
                        .iter()
                        .any(|text| text.contains("close"));
                let rank = lexicon::dismissal_rank(&control.label).or(marked.then_some(2))?;
                // "Reject" on anything but a consent notice may reject something real.
                let allowed = if rank == 0 && Actions::of(&control.label).includes("reject") {
                    consent
                } else {
                    may_close || (consent && rank == 0)
                };
                allowed.then_some((rank, control))
            });
        Ok(ranked
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, control)| control))
    }

    /// Rejects or closes the notice that covers the target. Returns whether it did.
    pub async fn clear(&mut self, cover: u32) -> Outcome<bool> {
        match self.dismisser_for(cover).await? {
            Some(control) => self.go_round(&control, Move::Dismiss).await,
            None => self.clear_framed().await,
        }
    }

    /// Rejects a consent notice that has a frame of its own. No detour is cached, since a step names only its own frame.
    async fn clear_framed(&mut self) -> Outcome<bool> {
        let own = self.frame.clone();
        for frame in self
            .page
            .frames(Some(self.page.current_tab()))
            .into_iter()
            .skip(1)
            .filter(|frame| *frame != own)
        {
            let Some(body) = self
                .page
                .call::<u32>(&frame, "body", json!([]))
                .await
                .or_moved()?
            else {
                continue;
            };
            if !self
                .page
                .cover(&frame, body)
                .await
                .or_moved()?
                .is_some_and(|cover| lexicon::is_about_consent(&cover.text))
            {
                continue;
            }
            let mut inside = Healer {
                frame,
                ..Healer::new(self.page, self.job, self.redactor)
            };
            if let Some(control) = inside.dismisser_for(body).await?
                && inside.go_round(&control, Move::Dismiss).await?
            {
                self.notes.append(&mut inside.notes);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Opens the menu, tab or section that hides an element. Returns whether it opened anything.
    pub async fn reveal(&mut self, node: u32) -> Outcome<bool> {
        let Some(openers) = self.page.openers(&self.frame, node).await.or_moved()? else {
            return Ok(false);
        };
        for opener in openers
            .clicks
            .iter()
            .filter(|opener| merely_opens(opener) && !opener.open)
        {
            if self.go_round(opener, Move::Click).await? {
                return Ok(true);
            }
        }
        let Some(trigger) = &openers.hover else {
            return Ok(false);
        };
        self.go_round(trigger, Move::Hover).await
    }

    async fn go_round(&mut self, element: &Element, action: Move) -> Outcome<bool> {
        let Some(detour) = self.detour(element, action, &[]).await? else {
            return Ok(false);
        };
        self.way(FoundBy::Matcher).before.push(detour);
        Ok(true)
    }

    /// Opens menus and tabs that were not there at recording, since many draw their items only once opened.
    async fn explore(&mut self, page: &[Element]) -> Outcome<Proposal> {
        let (job, rect) = (self.job, self.job.fingerprint.element.rect);
        let is_new = |element: &Element| {
            !job.fingerprint.rivals.contains(&element.label)
                || Actions::of(&element.label).includes("more")
        };
        let elsewhere =
            |element: &Element| element.outside || (element.in_row && job.step.within.is_none());
        let mut openers: Vec<_> = page
            .iter()
            .filter(|each| {
                merely_opens(each)
                    && is_new(each)
                    && !(each.open || each.hidden || each.behind || elsewhere(each))
            })
            .collect();
        openers.sort_by_key(|each| {
            (
                !Actions::of(&each.label).includes("more"),
                each.rect[0]
                    .abs_diff(rect[0])
                    .saturating_add(each.rect[1].abs_diff(rect[1])),
            )
        });
        for opener in openers {
            if self.tried.len() >= MOST_OPENED {
                break;
            }
            let Some(detour) = self.detour(opener, Move::Click, &[]).await? else {
                continue;
            };
            let Some((snapshot, ranked)) = self.survey().await? else {
                continue;
            };
            if matches!(matching::decide(&job.wanted(), &snapshot.elements, &ranked), Verdict::Match(best) if !snapshot.elements[best.index].hidden)
            {
                self.way(FoundBy::Matcher).before.push(detour);
                return Ok(Proposal::LookAgain);
            }
            self.notes.pop();
            if opener.role != "tab"
                && snapshot
                    .elements
                    .iter()
                    .any(|each| each.node == opener.node && each.open)
            {
                self.page
                    .close_popup(&self.frame, opener.node)
                    .await
                    .or_moved()?;
            }
        }
        Ok(Proposal::Nothing)
    }
}
