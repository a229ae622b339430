//! Tries a target with a replay's own look-up as it is recorded, and finds it a better one if that
//! does not give the element that the person used.

use super::dom::Dom;
use super::error::PageError;
use crate::domain::element::naming::{self, Naming};
use crate::domain::element::query::Query;
use crate::domain::element::{Description, Trial};
use crate::domain::routine::Values;

/// Each costs a look-up while the page is about to change.
const MOST_OTHER_NAMINGS: usize = 4;

/// Leaves the description so that its naming finds its element, or marks it as failed.
pub async fn try_target(
    dom: &Dom<'_>,
    description: &mut Description,
    is_read: bool,
) -> Result<(), PageError> {
    let first = naming::name_for(description, is_read);
    if is_found(dom, description, &first).await? {
        return Ok(());
    }

    let mut other = description.clone();
    let mut found = None;
    for _ in 0..MOST_OTHER_NAMINGS {
        if !naming::rule_out(&mut other, is_read) {
            break;
        }
        if is_found(dom, &other, &naming::name_for(&other, is_read)).await? {
            found = Some(other);
            break;
        }
    }

    // The page may have reacted by now, and then a miss says nothing.
    let now = dom.describe(description.element.node).await?;
    let again = naming::name_for(&now, is_read);
    let is_unchanged = (&again.target, &again.within) == (&first.target, &first.within)
        && (now.place, now.element.rect) == (description.place, description.element.rect)
        && now.element.dialog == description.element.dialog
        && !now.element.hidden;
    if is_unchanged {
        match found {
            Some(other) => *description = other,
            None => description.trial = Trial::Failed,
        }
    }
    Ok(())
}

async fn is_found(
    dom: &Dom<'_>,
    description: &Description,
    naming: &Naming,
) -> Result<bool, PageError> {
    let within = naming.within.as_ref();
    let fingerprint = Some(&naming.fingerprint);
    let mut query = Query::recorded(&naming.target, within, fingerprint, &Values::default());
    // The cached selector would hide that the words find nothing.
    query.selector.clear();
    dom.finds(&query, description.element.node).await
}
