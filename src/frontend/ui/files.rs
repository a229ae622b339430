//! Serves the files that a run has written. They came from other people's sites, so none may run as
//! a page of the dashboard, where it could read the token.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path as FilePath;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures_util::stream;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::access::Access;
use super::dashboard::{Answer, Routes, Shared};
use crate::domain::report::Failure;
use crate::store::history::Entry;
use crate::sys::files;

const PDF: &str = "application/pdf";
/// What a browser shows by itself, and can't take for a page. Anything else is saved.
const SHOWN: [(&[&str], &str); 6] = [
    (&["pdf"], PDF),
    (&["png"], "image/png"),
    (&["jpg", "jpeg"], "image/jpeg"),
    (&["gif"], "image/gif"),
    (&["webp"], "image/webp"),
    (&["txt", "json", "jsonl"], "text/plain; charset=utf-8"),
];
/// With `sandbox`, a file has an origin of its own, and no script.
const FILE_POLICY: &str = "sandbox; default-src 'none'; img-src 'self'; style-src 'unsafe-inline'";
/// A browser's PDF viewer has its own origin anyway, and may not load in a sandbox.
const PDF_POLICY: &str = "script-src 'none'; frame-ancestors 'none'";
const CHUNK_BYTES: u64 = 256 << 10;

pub fn routes() -> Routes {
    Routes::new().route("/files/{routine}/{id}/{index}/{signature}", get(get_file))
}

/// The address of each of an entry's files, in their order. They last until the dashboard ends.
pub fn addresses(access: &Access, entry: &Entry) -> Vec<String> {
    let (routine, id) = (&entry.routine, &entry.id);
    let address = |index: usize| {
        let signature = access.signature_of(&(routine, id, index));
        format!(
            "/files/{}/{}/{index}/{signature}",
            encoded(routine),
            encoded(id)
        )
    };
    (0..entry.files().count()).map(address).collect()
}

/// A request names no path, so only what an entry lists can be read.
async fn get_file(
    State(dashboard): Shared,
    Path((routine, id, index, signature)): Path<(String, String, usize, String)>,
) -> Answer<Response> {
    if !dashboard
        .access
        .is_signed(&(&routine, &id, index), &signature)
    {
        let reason = "This link is no longer good. Open the file from its report.";
        return Ok((StatusCode::UNAUTHORIZED, reason).into_response());
    }

    let entry = dashboard.entry(&routine, &id)?;
    let path = entry.files().nth(index);
    let path = path.ok_or_else(|| Failure::usage("that run has no such file"))?;
    let file = File::open(path).map_err(|error| {
        let failure = Failure::usage(format!("can't open {}: {error}", path.display()));
        failure.hint("It may have been moved or deleted since the run.")
    })?;
    Ok((headers_for(path), chunks_of(file)).into_response())
}

fn headers_for(path: &FilePath) -> [(axum::http::HeaderName, String); 3] {
    let mut shown = SHOWN.iter();
    let shown = shown.find(|(extensions, _)| files::has_extension(path, extensions));
    let (content_type, disposition) = match shown {
        Some((_, content_type)) => (*content_type, "inline"),
        None => ("application/octet-stream", "attachment"),
    };
    let policy = if content_type == PDF {
        PDF_POLICY
    } else {
        FILE_POLICY
    };
    let name = encoded(&path.file_name().unwrap_or_default().to_string_lossy());

    [
        (CONTENT_TYPE, content_type.to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("{disposition}; filename*=UTF-8''{name}"),
        ),
        (CONTENT_SECURITY_POLICY, policy.to_owned()),
    ]
}

fn chunks_of(file: File) -> Body {
    Body::from_stream(stream::try_unfold(file, |file| async {
        let mut chunk = Vec::new();
        (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
        io::Result::Ok((!chunk.is_empty()).then_some((chunk, file)))
    }))
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}
