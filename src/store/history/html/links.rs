//! A report's links to the files that its run wrote.

use std::path::Path;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::store::history::entry::Entry;
use crate::store::workspace::Workspace;

/// The way from `runs/history/ROUTINE/` to the workspace.
const TO_WORKSPACE: &str = "../../../";

/// The dashboard knows a link by its position, and puts its own address in.
pub struct FileLink {
    pub name: String,
    pub address: String,
}

pub fn of_entry(entry: &Entry, workspace: &Workspace) -> Vec<FileLink> {
    let link = |path: &Path| FileLink {
        name: match &entry.batch {
            Some(_) if entry.report.saved.iter().any(|saved| saved == path) => {
                "The results, as this batch left them".to_owned()
            }
            _ => path.display().to_string(),
        },
        address: address_of(path, workspace),
    };
    entry.files().map(|path| link(path)).collect()
}

/// A file in the workspace gets a relative address, which still holds when the workspace has moved.
fn address_of(path: &Path, workspace: &Workspace) -> String {
    let inside = path.strip_prefix(workspace.root()).unwrap_or(path);
    if inside.is_absolute() {
        return Url::from_file_path(inside)
            .map(String::from)
            .unwrap_or_default();
    }

    let parts = inside.iter().map(|part| {
        let encoded = utf8_percent_encode(&part.to_string_lossy(), NON_ALPHANUMERIC).to_string();
        encoded.replace("%2E", ".")
    });
    format!("{TO_WORKSPACE}{}", Vec::from_iter(parts).join("/"))
}
