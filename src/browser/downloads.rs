//! Waits for a step's download to be whole, checks that it is the file, and gives it a safe name.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::browser::{Download, Frame, Page};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Template, Values};
use crate::sys::files;

const SLICE: Duration = Duration::from_millis(50);
/// A server may take this many of the step's time-outs to produce a file, or between two parts of it.
const PATIENCE: u32 = 6;
/// Endings of files that may rightly hold HTML. Old systems export their spreadsheets that way.
const MAY_BE_HTML: [&str; 7] = ["html", "htm", "xhtml", "mht", "xls", "doc", "txt"];

fn failed(message: String) -> Box<Failure> {
    Failure::new(FailureKind::Download, message)
}

/// Whether some HTML has a password field.
pub fn asks_password(html: &str) -> bool {
    ["type=\"password\"", "type='password'", "type=password"]
        .iter()
        .any(|field| html.contains(field))
}

/// Refuses a web page, typically a sign-in or error page, that came in place of a document.
fn verify(file: &Path, name: &Path) -> Outcome<()> {
    let mut start = Vec::new();
    std::fs::File::open(file).and_then(|file| file.take(4096).read_to_end(&mut start)).map_err(|error| {
        failed(format!(
            "the browser saved the download where retread can't read it, so the two share no disk ({error})"
        ))
        .hint("Use a browser on this machine, or fetch the data with an `http` step.")
    })?;
    let start = String::from_utf8_lossy(&start).to_lowercase();
    let ending = name
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    // Data in XML may have a form or a body of its own.
    let tags = &["<!doctype html", "<html", "<form", "<body"][..if start.contains("<?xml")
        || ending == "xml"
    {
        2
    } else {
        4
    }];
    let is_page = start
        .trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n'])
        .starts_with('<')
        && tags.iter().any(|tag| {
            start
                .split(tag)
                .skip(1)
                .any(|rest| !rest.starts_with(char::is_alphanumeric))
        });
    let asks_password = asks_password(&start);
    if is_page && (asks_password || !MAY_BE_HTML.contains(&ending.as_str())) {
        let kind = if asks_password {
            FailureKind::NeedsSignIn
        } else {
            FailureKind::Download
        };
        return Err(Failure::new(
            kind,
            format!(
                "the site sent a web page in place of {}; it was not saved",
                name.display()
            ),
        )
        .hint("The sign-in may have expired."));
    }
    if ending == "pdf" && !start.contains("%pdf-") {
        return Err(failed(format!(
            "what the site sent as {} is not a PDF; it was not saved",
            name.display()
        )));
    }
    Ok(())
}

/// Moves an ended download into `folder`, under the step's name for it or else the site's.
pub fn keep(
    download: &Download,
    wanted: Option<&Template>,
    values: &Values,
    folder: &Path,
) -> Outcome<PathBuf> {
    let written = wanted
        .map(|name| name.render_with(values, |value, _| files::safe_name(value)))
        .filter(|name| !name.is_empty());
    let name: PathBuf = written.map_or_else(
        || files::safe_name(&download.name).into(),
        |path| path.split(['/', '\\']).map(files::safe_name).collect(),
    );
    if download.complete != Some(true) {
        return Err(
            failed(format!("the download of {} broke off", name.display())).hint(
                "Nothing was saved. Run it again; a remote browser must share retread's disk.",
            ),
        );
    }
    verify(&download.file, &name)?;
    let path = folder.join(name);
    files::move_without_overwriting(&download.file, &path)
        .map_err(|error| files::write_failure(&path, &error))
}

/// Waits until no download is in progress, and with `expected`, until there has been one. `maker` is the step's frame.
pub async fn wait(
    page: &Page,
    maker: &Frame,
    expected: bool,
    timeout: Duration,
) -> Outcome<Vec<Download>> {
    let (began, mut ended, mut read_blob) = (Instant::now(), Vec::new(), false);
    loop {
        page.collect_documents().await;
        let seen = page.observed();
        if let Some(blob) = seen.addresses.iter().find(|address| {
            expected && address.starts_with("blob:") && !std::mem::replace(&mut read_blob, true)
        }) {
            page.collect_blob(maker, blob).await;
        }
        let (done, progressed) = page.take_downloads();
        ended.extend(done);
        let refusal = seen
            .answered
            .iter()
            .filter(|answered| answered.main)
            .find_map(|answered| answered.refusal());
        let limit = if page.idle_for().is_zero() {
            timeout * PATIENCE
        } else {
            timeout
        };
        match progressed {
            None if !expected || !ended.is_empty() => return Ok(ended),
            None if let Some(refusal) = refusal => {
                return Err(Failure::site_down(format!(
                    "the site answered the download with {refusal}"
                )));
            }
            None if began.elapsed() > limit => {
                return Err(
                    failed(format!("no download began within {} s", limit.as_secs()))
                        .hint("See the screenshot for what the site showed in its place."),
                );
            }
            Some(last) if last.elapsed() > timeout * PATIENCE => {
                return Err(failed("the download stalled".into()));
            }
            _ if !page.is_connected() => return Err(crate::browser::cdp::CdpError::Closed.into()),
            _ => page.pause(SLICE).await,
        }
    }
}

/// Where the browser writes downloads until they are whole: beside their final place, so that moving them is one step.
pub fn staging_folder(downloads: &Path) -> Outcome<tempfile::TempDir> {
    let made = std::fs::create_dir_all(downloads).and_then(|()| {
        tempfile::Builder::new()
            .prefix(".partial-")
            .tempdir_in(downloads.canonicalize()?)
    });
    made.map_err(|error| files::write_failure(downloads, &error))
}
