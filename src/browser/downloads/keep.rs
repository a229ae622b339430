//! Checks a finished download, and moves it to its place.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::browser::state::{Download, DownloadProgress};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Template, Values};
use crate::domain::secrets::KnownSecrets;
use crate::domain::write::has_password_field;
use crate::sys::files;

/// Endings of files that may rightly hold HTML. Old systems export their spreadsheets that way.
const MAY_BE_HTML: [&str; 7] = ["html", "htm", "xhtml", "mht", "xls", "doc", "txt"];
/// How much of a file is read to tell what it is.
const SNIFFED_BYTES: u64 = 4096;

/// Makes the folder that the browser writes downloads to until they are whole. It stands beside
/// their final place, so that moving them is atomic.
pub fn staging_folder(downloads: &Path) -> Outcome<tempfile::TempDir> {
    let make = || {
        std::fs::create_dir_all(downloads)?;
        tempfile::Builder::new()
            .prefix(".partial-")
            .tempdir_in(files::real_path(downloads)?)
    };
    make().map_err(|error| files::write_failure(downloads, &error))
}

/// Moves an ended download into `folder`, under the step's name for it or else the site's. No
/// secret goes into the name.
pub fn keep(
    download: &Download,
    wanted: Option<&Template>,
    values: &Values,
    secrets: &KnownSecrets,
    folder: &Path,
) -> Outcome<PathBuf> {
    // A weak password may be part of any name, and other programs look for the file by it.
    let secrets = secrets.distinctive();
    let safe_name = |text: &str| files::safe_name(&secrets.text(text));
    let written = wanted.map(|name| name.render_with(values, |value, _| safe_name(value)));
    let name: PathBuf = match written.as_deref() {
        None | Some("") => safe_name(&download.name).into(),
        Some(path) => path.split(['/', '\\']).map(files::safe_name).collect(),
    };

    if download.progress != DownloadProgress::Complete {
        let message = format!("the download of {} broke off", name.display());
        return Err(Failure::new(FailureKind::Download, message)
            .hint("Nothing was saved. Run it again; a remote browser must share retread's disk."));
    }
    verify(&read_start(&download.file)?, &name)?;

    let path = folder.join(name);
    files::move_without_overwriting(&download.file, &path)
        .map_err(|error| files::write_failure(&path, &error))
}

/// A file's first bytes, in lower case.
fn read_start(file: &Path) -> Outcome<String> {
    let mut start = Vec::new();
    let read =
        std::fs::File::open(file).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));

    if let Err(error) = read {
        let message = format!(
            "the browser saved the download where retread can't read it, so the two share no disk \
             ({error})"
        );
        return Err(Failure::new(FailureKind::Download, message)
            .hint("Use a browser on this machine, or fetch the data with an `http` step."));
    }
    Ok(String::from_utf8_lossy(&start).to_lowercase())
}

/// Refuses a web page, typically a sign-in or error page, that came in place of a document.
fn verify(start: &str, name: &Path) -> Outcome<()> {
    let ending = name
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let name = name.display();

    let asks_password = has_password_field(start);
    if is_web_page(start, &ending) && (asks_password || !MAY_BE_HTML.contains(&ending.as_str())) {
        let kind = if asks_password {
            FailureKind::NeedsSignIn
        } else {
            FailureKind::Download
        };
        let message = format!("the site sent a web page in place of {name}; it was not saved");
        return Err(Failure::new(kind, message).hint("The sign-in may have expired."));
    }

    if ending == "pdf" && !start.contains("%pdf-") {
        let message = format!("what the site sent as {name} is not a PDF; it was not saved");
        return Err(Failure::new(FailureKind::Download, message));
    }
    Ok(())
}

fn is_web_page(start: &str, ending: &str) -> bool {
    let has_tag = |tag: &str| {
        start
            .split(tag)
            .skip(1)
            .any(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let is_markup = start
        .trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n'])
        .starts_with('<');
    // Data in XML may have a form or a body of its own.
    let is_xml = start.contains("<?xml") || ending == "xml";

    let is_document = has_tag("<!doctype html") || has_tag("<html");
    let is_fragment = !is_xml && (has_tag("<form") || has_tag("<body"));
    is_markup && (is_document || is_fragment)
}
