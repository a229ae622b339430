//! The `read` step.

use crate::browser::{Delivery, Dom, Frame, OrMoved, PageError, ReadyElement, idle};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{self, DataRow, Reading, cell};
use crate::domain::rows::listing::Listing;
use crate::domain::words::excerpt;
use crate::engine::context::StepContext;
use crate::engine::outcome::{Output, StepOutcome};

pub const REDRAWN: &str = "it keeps being redrawn";

/// A table's `aria-rowcount` may include this many rows of headings.
const MOST_HEADING_ROWS: i64 = 2;

/// An output, or why the element does not give one yet.
type Attempt = Result<Output, String>;

pub async fn run(
    context: &StepContext<'_>,
    reading: &Reading,
    element: &ReadyElement,
    outcome: &mut StepOutcome,
) -> Outcome<Delivery> {
    if element.is_collection {
        await_whole_list(context, &element.frame).await?;
    }

    Ok(match attempt(context, reading, element).await.or_moved()? {
        Some(Ok(output)) => {
            outcome.outputs.push((reading.name.clone(), output));
            Delivery::Sent
        }
        Some(Err(why)) => Delivery::NotSent(why),
        None => Delivery::NotSent(REDRAWN.to_owned()),
    })
}

/// Half a list would pass for a whole one, so it is read only once all of it has come.
pub async fn await_whole_list(context: &StepContext<'_>, frame: &Frame) -> Outcome<()> {
    if idle::until_whole(context.page, frame, context.timeout()).await? {
        return Ok(());
    }
    let message = "the page has not arrived whole, so its list may lack rows";
    Err(Failure::new(FailureKind::SiteDown, message)
        .hint("If the site is just slow, give the step a longer `timeout`."))
}

async fn attempt(
    context: &StepContext<'_>,
    reading: &Reading,
    element: &ReadyElement,
) -> Result<Attempt, PageError> {
    let dom = Dom::new(context.page, &element.frame);
    let pattern = reading.pattern.as_deref();

    if let Some(name) = &reading.attribute {
        return Ok(match dom.attribute(element.node, name).await? {
            Some(text) => matching_part(text, pattern),
            None => Err(format!("it has no attribute `{name}`")),
        });
    }

    let outage = context.page.observed().outage();
    if pattern.is_none()
        && let Some(listing) = dom.rows(element.node).await?
    {
        // An empty table is a result, unless the request for its rows failed.
        if listing.rows.is_empty()
            && let Some(outage) = outage
        {
            return Ok(Err(format!("it has no rows, and {outage}")));
        }
        return Ok(chosen_columns(&listing, &reading.columns).map(Output::Rows));
    }

    Ok(matching_part(dom.read(element.node).await?, pattern))
}

/// A listing's rows with only these columns, or with none named, all.
fn chosen_columns(listing: &Listing, columns: &[String]) -> Result<Vec<DataRow>, String> {
    if listing.claimed > listing.rows.len() as i64 + MOST_HEADING_ROWS {
        return Err(format!(
            "it shows only {} of its {} rows; use `for_each` with `scroll: true`",
            listing.rows.len(),
            listing.claimed
        ));
    }

    let names = listing.names();
    let headings: DataRow = names
        .iter()
        .map(|name| (name.clone(), String::new()))
        .collect();
    let lost = columns
        .iter()
        .find(|column| cell(&headings, column).is_none());
    if !names.is_empty()
        && let Some(lost) = lost
    {
        return Err(format!(
            "it has no column `{lost}`; it has {}",
            names.join(", ")
        ));
    }

    let rows = listing.rows.iter().map(|row| row.data(&names));
    if columns.is_empty() {
        return Ok(rows.collect());
    }
    let narrowed = |row: DataRow| {
        let text = |column: &str| cell(&row, column).unwrap_or_default().to_owned();
        columns
            .iter()
            .map(|column| (column.clone(), text(column)))
            .collect()
    };
    Ok(rows.map(narrowed).collect())
}

/// The part of a text that a pattern keeps. With no pattern, all of it.
pub fn matching_part(text: String, pattern: Option<&str>) -> Attempt {
    let Some(pattern) = pattern else {
        return Ok(Output::Json(text.into()));
    };

    match routine::matching_part(&text, pattern).ok() {
        Some(part) => Ok(Output::Json(part.into())),
        None => Err(format!(
            "it says {:?}, which the pattern does not match",
            excerpt(&text, 100)
        )),
    }
}
