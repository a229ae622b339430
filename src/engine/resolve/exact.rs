//! The exact look-ups of one step, and the frames in which they run.

use std::time::Duration;

use super::resolution::Source;
use super::target::StepTarget;
use crate::browser::dom::Lookup;
use crate::browser::{Dom, Frame, Located, OrMoved, Page, Readiness, frames};
use crate::domain::element::query::Query;
use crate::domain::report::Outcome;
use crate::domain::routine::{Offset, Target};
use crate::domain::step_cache::{Property, Replacement};
use crate::engine::context::StepContext;

/// How long one look waits inside the page before the resolver considers healing.
pub const LOOK_FOR: Duration = Duration::from_millis(80);

/// Where the target is looked for.
enum Frames {
    /// In the frames that the step names.
    Named,
    /// There, and where there is reason to, in those that no step names.
    Widened,
    /// In the one that it has moved to.
    MovedTo(Frame),
}

pub struct ExactSearch<'a> {
    context: &'a StepContext<'a>,
    target: &'a StepTarget<'a>,
    /// In the order of preference, with the source of each.
    queries: Vec<Query>,
    sources: Vec<Source>,
    frames: Frames,
}

impl<'a> ExactSearch<'a> {
    pub fn new(context: &'a StepContext<'a>, target: &'a StepTarget<'a>) -> Self {
        let mut queries = vec![target.query()];
        let mut sources = vec![Source::Written];

        for (index, heal) in context.cache.heals.iter().enumerate() {
            if let Replacement::Other(name, fingerprint) = &heal.replacement
                && let Ok(name) = Target::parse(name)
            {
                let has_left_row = heal.rewrites.contains_key(&Property::In);
                let within = target.step.within.as_ref().filter(|_| !has_left_row);
                let query = Query::recorded(&name, within, Some(fingerprint), target.values);
                queries.push(Query {
                    row_only: target.stays_in_loop_row(),
                    ..query.in_regrouped_row()
                });
                sources.push(Source::CachedHeal(index));
            }
        }
        Self {
            context,
            target,
            queries,
            sources,
            frames: Frames::Named,
        }
    }

    pub fn queries(&self) -> &[Query] {
        &self.queries
    }

    /// The source of the query with this index.
    pub fn source(&self, query: usize) -> Source {
        self.sources.get(query).copied().unwrap_or(Source::Written)
    }

    /// Looks for an element that a tier proposes, in place of any earlier proposal.
    pub fn propose(&mut self, node: u32, source: Source) {
        self.withdraw_proposal();
        self.queries.push(Query::node(node));
        self.sources.push(source);
    }

    pub fn withdraw_proposal(&mut self) {
        if matches!(self.sources.last(), Some(Source::Proposed | Source::Tried)) {
            self.queries.pop();
            self.sources.pop();
        }
    }

    /// Has later looks pass over what the target's own words find, which no person could use.
    pub fn pass_over(&mut self, node: u32) {
        for query in self.queries.iter_mut().filter(|query| query.node == 0) {
            query.not_nodes.push(node);
        }
    }

    /// Lets later looks take the rows or cells that make up the step's record for its row. Returns
    /// whether that is anything new.
    pub fn regroup(&mut self) -> bool {
        if !self.target.is_in_named_row() || self.sources.contains(&Source::Regrouped) {
            return false;
        }
        self.queries
            .insert(1, self.target.query().in_regrouped_row());
        self.sources.insert(1, Source::Regrouped);
        true
    }

    /// Has later looks give this element for as long as it is there. What was done to it may have
    /// added others like it.
    pub fn prefer(&mut self, node: u32) {
        self.queries.insert(0, Query::node(node));
        self.sources.insert(0, Source::Written);
    }

    /// Lets later looks go beyond the frames that the step names.
    pub fn widen(&mut self) {
        if matches!(self.frames, Frames::Named) {
            self.frames = Frames::Widened;
        }
    }

    fn page(&self) -> &'a Page {
        self.context.page
    }

    pub async fn frames(&self) -> Outcome<Vec<Frame>> {
        if let Frames::MovedTo(frame) = &self.frames {
            return Ok(vec![frame.clone()]);
        }
        let step = self.target.step;
        let mut found = frames::named(self.page(), step.frame.as_deref()).await?;

        let may_be_renamed = found.is_empty() && self.context.mode.heals && !step.only_checks();
        // A hand-written target need not say which frame it is in.
        let is_unspecified = step.frame.is_none() && step.evidence.is_none();
        if matches!(self.frames, Frames::Widened) && (may_be_renamed || is_unspecified) {
            for frame in frames::of_current_tab(self.page()).into_iter().skip(1) {
                let label = self.label_of(&frame).await?;
                if label.is_some() && !self.is_named_by_a_step(label.as_deref()) {
                    found.push(frame);
                }
            }
        }
        Ok(found)
    }

    /// Takes in where the target was found. The steps after it, such as a key press, may have no
    /// target by which to find a renamed frame again.
    pub async fn note_found_in(&self, frame: &Frame) -> Outcome<()> {
        let name = self.target.step.frame.as_deref();
        if let Some(name) = name.filter(|name| !name.starts_with('#'))
            && !matches!(self.frames, Frames::Named)
            && frames::named(self.page(), Some(name)).await?.is_empty()
        {
            frames::rename(self.page(), frame, name).await?;
        }
        Ok(())
    }

    async fn label_of(&self, frame: &Frame) -> Outcome<Option<String>> {
        Ok(frames::label(self.page(), frame)
            .await
            .or_moved()?
            .flatten())
    }

    fn is_named_by_a_step(&self, label: Option<&str>) -> bool {
        label.is_some()
            && self
                .target
                .routine
                .steps
                .iter()
                .any(|step| step.frame.as_deref() == label)
    }

    /// Waits up to `wait` for one of the queries. Also gives the frame that has the target, or else
    /// the first that was asked.
    pub async fn look(
        &self,
        readiness: Readiness,
        at: Option<Offset>,
        wait: Duration,
    ) -> Outcome<(Lookup, Option<Frame>)> {
        let frames = self.frames().await?;
        // Readying an element arms a guard and may scroll, so several frames are only asked first.
        let first_ask = if frames.len() > 1 {
            Readiness::Presence
        } else {
            readiness
        };

        let mut answers = Vec::new();
        for frame in &frames {
            let share = wait / frames.len() as u32;
            if let Some(lookup) = self.locate(frame, first_ask, at, share).await? {
                answers.push((lookup, frame));
            }
        }

        self.drop_covered_frames(&mut answers).await?;
        let count = answers
            .iter()
            .filter(|(lookup, _)| !lookup.located.is_missing())
            .count();
        let best = answers
            .into_iter()
            .min_by_key(|(lookup, _)| lookup.located.is_missing());
        let Some((lookup, frame)) = best else {
            return Ok((self.wait_for_a_frame(&frames).await?, None));
        };

        let lookup = match count {
            1 if frames.len() > 1 => self
                .locate(frame, readiness, at, wait)
                .await?
                .unwrap_or_default(),
            0 | 1 => lookup,
            count => Lookup {
                located: Located::Ambiguous { count },
                ..Lookup::default()
            },
        };
        Ok((lookup, Some(frame.clone())))
    }

    /// Of several frames that have the target, a person can use only one that is not under another.
    async fn drop_covered_frames(&self, answers: &mut Vec<(Lookup, &Frame)>) -> Outcome<()> {
        let has_target = |(lookup, _): &&(Lookup, &Frame)| !lookup.located.is_missing();
        if answers.iter().filter(has_target).count() < 2 {
            return Ok(());
        }

        let mut in_reach = Vec::new();
        for (index, (lookup, frame)) in answers.iter().enumerate() {
            if !lookup.located.is_missing() && !frames::is_covered(self.page(), frame).await? {
                in_reach.push(index);
            }
        }
        if let [only] = in_reach[..] {
            *answers = vec![answers.swap_remove(only)];
        }
        Ok(())
    }

    async fn locate(
        &self,
        frame: &Frame,
        readiness: Readiness,
        at: Option<Offset>,
        wait: Duration,
    ) -> Outcome<Option<Lookup>> {
        let dom = Dom::new(self.page(), frame);
        Ok(dom
            .locate(&self.queries, readiness, at, wait)
            .await
            .or_moved()?)
    }

    /// No frame answered. Where the step's frame does not exist, the page around it says whether
    /// one may still come.
    async fn wait_for_a_frame(&self, asked: &[Frame]) -> Outcome<Lookup> {
        self.page().next_event(LOOK_FOR).await;

        let mut lookup = Lookup::default();
        if asked.is_empty() {
            lookup.changes = Dom::main(self.page())
                .next_frame()
                .await
                .or_moved()?
                .unwrap_or_default();
        }
        Ok(lookup)
    }

    /// Follows a page that has moved into a frame or out of one: to the only other frame of the
    /// routine's own sites that has the exact target. Returns whether there is one.
    pub async fn follow_to_other_frame(&mut self) -> Outcome<bool> {
        let StepTarget {
            step,
            routine,
            written,
            ..
        } = *self.target;
        // Another step's element of the same name could be mistaken for this one's.
        let has_namesake = routine
            .steps
            .iter()
            .any(|other| other.frame != step.frame && other.target() == Some(written));
        if matches!(self.frames, Frames::MovedTo(_)) || has_namesake {
            return Ok(false);
        }
        // The page around a frame that is still there has its own fields of the same names.
        if step.frame.is_some() && !self.frames().await?.is_empty() {
            return Ok(false);
        }

        let mut with_target = Vec::new();
        for frame in frames::of_current_tab(self.page()) {
            if self.could_have_moved_to(&frame).await? {
                with_target.push(frame);
            }
        }
        let [only] = with_target.as_slice() else {
            return Ok(false);
        };
        self.frames = Frames::MovedTo(only.clone());
        Ok(true)
    }

    async fn could_have_moved_to(&self, frame: &Frame) -> Outcome<bool> {
        let label = self.label_of(frame).await?;
        if label == self.target.step.frame || self.is_named_by_a_step(label.as_deref()) {
            return Ok(false);
        }

        let dom = Dom::new(self.page(), frame);
        let origin = dom.origin().await.or_moved()?.unwrap_or_default();
        Ok(self.context.site.origins.contains(&origin)
            && dom.present(&self.queries[0]).await?.is_some())
    }
}
