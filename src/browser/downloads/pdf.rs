//! PDFs that a tab would only show or print, turned into downloads.

use std::iter::successors;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::browser::dom::Dom;
use crate::browser::error::PageError;
use crate::browser::page::Page;
use crate::browser::screenshot::print_options;
use crate::browser::state::{Download, DownloadProgress};
use crate::browser::tabs::Frame;
use crate::browser::{frames, idle};
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::timing::{IDLE_TO_READ, IDLE_WITHIN, POLL_INTERVAL};

/// Sets whether such a PDF is paused on its way, until [`collect_pdfs`] has saved it.
pub async fn save_pdfs(page: &Page, saves: bool) {
    page.intercept(|interception| interception.saves_pdfs = saves)
        .await;
}

/// Saves the PDFs that are paused, and lets the tab show them.
pub async fn collect_pdfs(page: &Page) {
    let waiting = std::mem::take(&mut page.state().interception.pdfs);

    for (paused, name) in waiting {
        add_download(page, &name, paused.body().await);
        paused.resume();
    }
}

/// A PDF is paused on its way until it has been saved, and the navigation to it with it.
pub async fn keep_collecting_pdfs<Never>(page: &Page) -> Never {
    loop {
        page.next_event(POLL_INTERVAL).await;
        collect_pdfs(page).await;
    }
}

/// Saves a PDF that a page made itself and opened at a `blob:` address. Only a frame of that page's
/// origin can read it.
pub(super) async fn collect_blob(page: &Page, maker: &Frame, address: &str) {
    add_download(page, "", read_blob(&Dom::new(page, maker), address).await);
}

async fn read_blob(dom: &Dom<'_>, address: &str) -> Option<Vec<u8>> {
    let data = dom.read_blob(address).await.ok()?;
    BASE64_STANDARD.decode(data.split_once("base64,")?.1).ok()
}

/// Saves a frame of the tab with this number as it would be printed, under its title.
pub(super) async fn collect_print(page: &Page, number: usize, frame: &Frame) {
    let Some(tab) = page.state().tabs.get(number).map(|tab| tab.session.clone()) else {
        return;
    };
    // What it prints may still be loading. If that can't be told, it is printed as it is.
    let _ = idle::wait(page, IDLE_TO_READ, IDLE_WITHIN).await;
    let is_as_printed = Dom::new(page, frame).show_as_printed().await.is_ok();
    let facts = Dom::new(page, frame).page_facts().await.ok();
    let title = facts.and_then(|facts| facts.headings.into_iter().find(|text| !text.is_empty()));

    let lineage: Vec<_> =
        successors(Some(frame.clone()), |inner| frames::parent(page, inner)).collect();
    let mut printed = None;
    if is_as_printed && show_only_innermost(page, &lineage).await.is_ok() {
        printed = tab.call("Page.printToPDF", print_options()).await.ok();
    }
    let bytes = printed.and_then(|reply| BASE64_STANDARD.decode(reply.text("data")).ok());
    add_download(page, &title.unwrap_or_default(), bytes);

    for frame in &lineage {
        // It may close at this.
        let _ = Dom::new(page, frame).end_printing().await;
    }
}

/// `lineage` has a frame, and then those around it.
async fn show_only_innermost(page: &Page, lineage: &[Frame]) -> Result<(), PageError> {
    for (inner, outer) in lineage.iter().zip(&lineage[1..]) {
        // A hidden frame has no height until it is on show.
        let outer = Dom::new(page, outer);
        outer.show_only(inner, 0).await?;
        outer
            .show_only(inner, Dom::new(page, inner).document_height().await?)
            .await?;
    }
    Ok(())
}

fn add_download(page: &Page, name: &str, bytes: Option<Vec<u8>>) {
    if let Ok(download) = stage(page, name, bytes) {
        page.state().downloads.push(download);
    }
}

/// Puts a document where the browser puts its downloads. With no bytes, it counts as broken off.
pub fn stage(page: &Page, name: &str, bytes: Option<Vec<u8>>) -> Outcome<Download> {
    let folder = page.state().setup.downloads.clone();
    let folder =
        folder.ok_or_else(|| Failure::new(FailureKind::Download, "this run keeps no files"))?;
    let file = folder.join(format!("document-{}", page.token()));
    let progress = match bytes.map(|bytes| std::fs::write(&file, bytes)) {
        Some(Ok(())) => DownloadProgress::Complete,
        _ => DownloadProgress::BrokenOff,
    };

    let mut name = if name.is_empty() { "document" } else { name }.to_owned();
    if !name.to_lowercase().ends_with(".pdf") {
        name += ".pdf";
    }
    Ok(Download {
        name,
        file,
        progress,
    })
}
