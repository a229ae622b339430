//! Waits for downloads to end.

use std::time::{Duration, Instant};

use super::pdf;
use crate::browser::cdp::CdpError;
use crate::browser::page::Page;
use crate::browser::state::{Download, DownloadProgress};
use crate::browser::tabs::Frame;
use crate::domain::evidence::Observed;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::timing::POLL_INTERVAL;
use crate::domain::words::duration;

/// Reports are slow to build, so a server gets this many of the step's time-outs to produce a file,
/// or between two parts of it.
const SLOW_FILE_FACTOR: u32 = 6;

/// Whether there must be a download.
#[derive(Clone, Copy)]
pub enum Demand<'a> {
    /// Only those that have begun are waited for.
    Optional,
    /// A step in this frame must bring one.
    Required(&'a Frame),
}

/// Waits until no download is running, and gives those that have ended.
pub async fn wait(page: &Page, demand: Demand<'_>, timeout: Duration) -> Outcome<Vec<Download>> {
    let began = Instant::now();
    let mut ended = Vec::new();
    let mut has_read_blob = false;
    let mut has_printed = false;

    loop {
        pdf::collect_pdfs(page).await;
        let observed = page.observed();
        let blob = observed
            .addresses
            .iter()
            .find(|address| address.starts_with("blob:"))
            .or(observed.made_pdf.as_ref());
        if !has_read_blob && let (Demand::Required(maker), Some(blob)) = (demand, blob) {
            has_read_blob = true;
            pdf::collect_blob(page, maker, blob).await;
        }
        if !has_printed
            && let (Demand::Required(_), Some((tab, frame))) = (demand, &observed.printing)
        {
            has_printed = true;
            pdf::collect_print(page, *tab, &Frame(frame.clone())).await;
        }

        match take_ended(page, &mut ended) {
            Some(last) if last.elapsed() > timeout * SLOW_FILE_FACTOR => {
                return Err(Failure::new(FailureKind::Download, "the download stalled"));
            }
            Some(_) => {}
            None if matches!(demand, Demand::Optional) || !ended.is_empty() => return Ok(ended),
            None => check_may_still_begin(page, &observed, began, timeout)?,
        }

        if !page.is_connected() {
            return Err(CdpError::Closed.into());
        }
        page.next_event(POLL_INTERVAL).await;
    }
}

fn running_since(download: &Download) -> Option<Instant> {
    match download.progress {
        DownloadProgress::Running(last) => Some(last),
        DownloadProgress::Complete | DownloadProgress::BrokenOff => None,
    }
}

/// Moves the downloads that have ended, and tells when one that has not last made progress. Both
/// happen under one lock, or a download that ended in between would be in neither.
fn take_ended(page: &Page, ended: &mut Vec<Download>) -> Option<Instant> {
    let downloads = &mut page.state().downloads;
    ended.extend(downloads.extract_if(.., |download| running_since(download).is_none()));
    downloads.iter().filter_map(running_since).max()
}

fn check_may_still_begin(
    page: &Page,
    observed: &Observed,
    began: Instant,
    timeout: Duration,
) -> Outcome<()> {
    let documents = observed
        .responses
        .iter()
        .filter(|response| response.is_main_document);
    if let Some(refusal) = documents.filter_map(|document| document.refusal()).next() {
        return Err(Failure::site_down(format!(
            "the site answered the download with {refusal}"
        )));
    }

    let limit = if page.is_busy() {
        timeout * SLOW_FILE_FACTOR
    } else {
        timeout
    };
    if began.elapsed() > limit {
        let message = format!(
            "no download began within {}",
            duration(limit.as_millis() as u64)
        );
        return Err(Failure::new(FailureKind::Download, message)
            .hint("See the screenshot for what the site showed in its place."));
    }
    Ok(())
}
