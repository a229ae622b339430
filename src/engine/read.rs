//! Reading from the page, and checking what it says.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::Replay;
use super::step::Done;
use crate::browser::{Delivery, OrMoved, Page, ReadyElement};
use crate::domain::element::query::Query;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Check, DataRow, Reading, Routine, Step, Values, cell};
use crate::domain::rows::listing::Listing;
use crate::domain::words::{self, excerpt, fold, plain};
use crate::engine::heal::Job;

/// How still a page must be before it is believed that something is not on it.
const STILL: Duration = Duration::from_millis(300);

/// What a step keeps.
pub enum Output {
    Records(Vec<DataRow>),
    Json(Value),
}

impl Output {
    pub fn to_json(&self) -> Value {
        match self {
            Self::Records(records) => records
                .iter()
                .map(|record| {
                    record
                        .iter()
                        .map(|(name, text)| (name, text.as_str()))
                        .collect::<Value>()
                })
                .collect(),
            Self::Json(value) => value.clone(),
        }
    }

    /// As `save` writes it. What is not an object is a record with the one column `value`.
    pub fn into_records(self) -> Vec<DataRow> {
        let record = |item: &Value| match item.as_object() {
            Some(fields) => fields
                .iter()
                .map(|(name, value)| (name.clone(), plain(value)))
                .collect(),
            None => vec![("value".to_owned(), plain(item))],
        };
        match self {
            Self::Records(records) => records,
            Self::Json(Value::Array(items)) => items.iter().map(record).collect(),
            Self::Json(Value::Null) => Vec::new(),
            Self::Json(one) => vec![record(&one)],
        }
    }
}

/// Why a text does not meet a check, if it does not.
fn objection(check: &Check, text: &str, values: &Values, routine: &Routine) -> Option<String> {
    let said = format!("it says {:?}", excerpt(text, 100));
    match check {
        Check::Says(wanted) => {
            let wanted = wanted.render(values);
            (fold(text) != fold(&wanted) && !words::contains_phrase(text, &wanted))
                .then(|| format!("{said}, not {wanted:?}"))
        }
        Check::Is(condition) | Check::Count(condition) => {
            match condition.holds(text, values, routine.browser.locale.as_deref()) {
                Ok(true) => None,
                Ok(false) if matches!(check, Check::Count(_)) => {
                    Some(format!("there are {text}, not {condition}"))
                }
                Ok(false) => Some(format!("{said}, which is not {condition}")),
                Err(error) => Some(error.to_string()),
            }
        }
        Check::Absent => (text != "0").then(|| "it is there".to_owned()),
        Check::Present => None,
    }
}

const REDRAWN: &str = "it keeps being redrawn";

pub async fn expect(
    page: &Page,
    job: &Job<'_>,
    check: &Check,
    spot: &ReadyElement,
) -> Outcome<Delivery> {
    let why = page
        .read(spot)
        .await
        .or_moved()?
        .map_or(Some(REDRAWN.into()), |text| {
            objection(check, &text, job.values, job.routine)
        });
    Ok(why.map_or(Delivery::Sent, Delivery::NotSent))
}

fn records(listing: &Listing, columns: &[String]) -> Result<Vec<DataRow>, String> {
    // It may count two rows of headings among its own.
    if listing.claimed > listing.rows.len() as i64 + 2 {
        return Err(format!(
            "it shows only {} of its {} rows; use `for_each` with `scroll: true`",
            listing.rows.len(),
            listing.claimed
        ));
    }
    let names = listing.names();
    let heads: DataRow = names
        .iter()
        .map(|name| (name.clone(), String::new()))
        .collect();
    if let Some(lost) = columns
        .iter()
        .find(|column| !names.is_empty() && cell(&heads, column).is_none())
    {
        return Err(format!(
            "it has no column `{lost}`; it has {}",
            names.join(", ")
        ));
    }
    let chosen = |record: DataRow| match columns {
        [] => record,
        _ => columns
            .iter()
            .map(|column| {
                (
                    column.clone(),
                    cell(&record, column).unwrap_or_default().to_owned(),
                )
            })
            .collect(),
    };
    Ok(listing
        .rows
        .iter()
        .map(|row| chosen(row.record(&names)))
        .collect())
}

fn cut(text: String, pattern: Option<&str>) -> Result<Output, String> {
    let Some(pattern) = pattern else {
        return Ok(Output::Json(text.into()));
    };
    let found = regex_lite::Regex::new(pattern)
        .ok()
        .and_then(|pattern| pattern.captures(&text));
    let part = found.and_then(|found| found.iter().skip(1).flatten().next().or(found.get(0)));
    part.map(|part| Output::Json(part.as_str().into()))
        .ok_or_else(|| {
            format!(
                "it says {:?}, which the pattern does not match",
                excerpt(&text, 100)
            )
        })
}

pub async fn read(
    page: &Page,
    reading: &Reading,
    spot: &ReadyElement,
    done: &mut Done,
) -> Outcome<Delivery> {
    let (pattern, outage) = (reading.pattern.as_deref(), page.observed().outage());
    let reading_it = async {
        Ok(match &reading.attribute {
            Some(name) => page
                .attribute(spot, name)
                .await?
                .ok_or(format!("it has no attribute `{name}`"))
                .and_then(|text| cut(text, pattern)),
            None => match page.records(spot).await?.filter(|_| pattern.is_none()) {
                Some(listing)
                    if listing.rows.is_empty()
                        && let Some(outage) = outage =>
                {
                    Err(format!("it has no rows, and {outage}"))
                }
                Some(listing) => records(&listing, &reading.columns).map(Output::Records),
                None => cut(page.read(spot).await?, pattern),
            },
        })
    };
    Ok(
        match reading_it.await.or_moved()?.unwrap_or(Err(REDRAWN.into())) {
            Ok(output) => {
                done.outputs.push((reading.name.clone(), output));
                Delivery::Sent
            }
            Err(why) => Delivery::NotSent(why),
        },
    )
}

impl Replay<'_> {
    /// Checks the address, or how often a target is on show, once the page is still.
    pub(super) async fn expect_of_page(&self, step: &Step, check: &Check) -> Outcome<()> {
        let (page, values, deadline) = (
            self.page,
            &self.prepared.values,
            Instant::now() + self.timeout(step),
        );
        let query = step
            .target()
            .map(|target| Query::written(target, step.within.as_ref(), values));
        loop {
            page.settle(STILL, self.timeout(step)).await?;
            let why = match (&query, check) {
                (None, Check::Says(part)) if page.address().contains(&part.render(values)) => None,
                (None, _) => objection(check, &page.address(), values, self.routine),
                (Some(query), _) => {
                    let frames = match &step.frame {
                        None => page.frames(Some(page.current_tab())),
                        Some(label) => page.frames_called(Some(label)).await?,
                    };
                    let mut count = (!frames.is_empty() && !page.is_navigating(&page.main_frame()))
                        .then_some(0);
                    for frame in &frames {
                        count = count
                            .zip(page.count(frame, query).await.or_moved()?)
                            .map(|(so_far, more)| so_far + more);
                    }
                    count.map_or(Some("its page or frame has not loaded".into()), |count| {
                        objection(check, &count.to_string(), values, self.routine)
                    })
                }
            };
            let Some(why) = why else { return Ok(()) };
            if Instant::now() > deadline {
                let subject = step.target().map_or("the address".into(), |target| {
                    target.rendered(values).to_string()
                });
                return Err(Failure::new(FailureKind::Expectation, format!("{subject}: {why}"))
                    .hint("An expectation never heals. If the site has rightly changed, edit the step."));
            }
        }
    }
}
