//! Finds a loop's list and its pager again, and keeps what was found for the cache.

use crate::browser::{Dom, OrMoved, frames};
use crate::domain::element::Fingerprint;
use crate::domain::element::query::Query;
use crate::domain::report::{FoundBy, Outcome};
use crate::domain::routine::Target;
use crate::domain::rows::container::{self, ListFacts};
use crate::domain::step_cache::{CachedHeal, Property};
use crate::engine::context::StepContext;

/// What a loop has learned in this run.
#[derive(Default)]
pub struct Learned {
    pub heal: Option<CachedHeal>,
    /// For a hand-written loop: the evidence about its list.
    pub fingerprint: Option<Fingerprint>,
}

impl Learned {
    /// Takes in that a property now has this target. Returns whether healing may use that.
    pub fn rewrite(
        &mut self,
        context: &StepContext<'_>,
        property: Property,
        target: &Target,
        reason: &str,
    ) -> bool {
        let written = target.to_string();
        if !context.mode.heals || context.planned.rejected.contains(&written) {
            return false;
        }
        if context.cache.rewritten(property) != Some(&written) {
            let heal = self
                .heal
                .get_or_insert_with(|| CachedHeal::new(FoundBy::Matcher));
            heal.rewrites.insert(property, written);
            heal.add_reason(reason);
        }
        true
    }

    /// The list that stands for the step's `in`, which is not there.
    pub async fn find_list(&mut self, context: &StepContext<'_>) -> Outcome<Option<Target>> {
        let step = context.step();
        let is_fixed =
            |within: &Target| within.variables().next().is_none() && within.nth.is_none();
        let recorded = step.fingerprint().or(context.cache.fingerprint.as_ref());
        let Some(recorded) = recorded.filter(|_| step.within.as_ref().is_some_and(is_fixed)) else {
            return Ok(None);
        };

        let lists = lists_on_page(context).await?;
        let found = container::find(recorded, &lists).map(ListFacts::target);
        let reason = "the only list with the recorded columns";
        Ok(found.filter(|list| self.rewrite(context, Property::In, list, reason)))
    }

    /// Keeps the evidence about the list that a hand-written `in` has found.
    pub async fn note_list(&mut self, context: &StepContext<'_>, dom: &Dom<'_>) -> Outcome<()> {
        let step = context.step();
        let is_known = step.fingerprint().is_some() || context.cache.fingerprint.is_some();
        let Some(within) = step.within.as_ref().filter(|_| !is_known) else {
            return Ok(());
        };
        let query = Query::written(within, None, context.values());
        let Some(found) = dom.present(&query).await? else {
            return Ok(());
        };

        let lists = dom.lists().await.or_moved()?.unwrap_or_default();
        let own = lists.iter().find(|list| list.element.node == found.node);
        self.fingerprint = own.map(|own| own.fingerprint(&lists));
        Ok(())
    }
}

async fn lists_on_page(context: &StepContext<'_>) -> Outcome<Vec<ListFacts>> {
    let page = context.page;
    let Some(frame) = frames::one_named(page, context.step().frame.as_deref()).await? else {
        return Ok(Vec::new());
    };
    let lists = Dom::new(page, &frame).lists().await.or_moved()?;
    Ok(lists.unwrap_or_default())
}
