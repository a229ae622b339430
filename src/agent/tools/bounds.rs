//! What an agent may do, as the user has set it.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::browser::BrowsingLimits;
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, Outcome};
use crate::sys::files;
use crate::sys::http::entered_address;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Bounds {
    /// Resolve relative addresses against this one
    #[arg(long, value_name = "URL", global = true)]
    pub base_url: Option<String>,
    /// Load pages only from this origin, also through redirects and popups. May be repeated
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = parse_origin, global = true)]
    pub origins: Vec<String>,
    /// Allow file: addresses, and uploads and screenshots outside the workspace
    #[arg(long, global = true)]
    pub allow_files: bool,
    /// Allow running JavaScript in the page
    #[arg(long, global = true)]
    pub allow_evaluate: bool,
}

fn parse_origin(text: &str) -> Result<String, String> {
    let address = entered_address(text).map_err(|failure| failure.message)?;
    Ok(origin_of(&address))
}

impl Bounds {
    /// The part of the bounds that the browser enforces.
    pub fn limits(&self) -> BrowsingLimits {
        BrowsingLimits {
            origins: self.origins.clone(),
        }
    }

    /// The address that an agent may open for `asked`, from the page at `current`.
    pub fn address(&self, asked: &str, current: &str) -> Outcome<String> {
        let url = self.complete(asked, current)?;
        if url.password().is_some() {
            return Err(Failure::usage("an address must not hold a password"));
        }

        match url.scheme() {
            "http" | "https" if self.limits().allows(url.as_str()) => Ok(url.into()),
            "http" | "https" => Err(self.out_of_bounds(&origin_of(url.as_str()))),
            "file" if self.allow_files => Ok(url.into()),
            _ => Err(not_a_web_address()),
        }
    }

    /// Makes a whole address from one that may be relative, or lack its scheme.
    fn complete(&self, asked: &str, current: &str) -> Outcome<Url> {
        match Url::parse(asked) {
            Ok(url) if !is_host_and_port(asked) => return Ok(url),
            Ok(_) => {}
            Err(_) => {
                // With no base address, `example.com` is a site and not a file beside the page.
                let is_relative =
                    self.base_url.is_some() || asked.starts_with(['/', '?', '#', '.']);
                let base = self.base_url.as_deref().unwrap_or(current);
                if is_relative && let Ok(url) = Url::parse(base).and_then(|base| base.join(asked)) {
                    return Ok(url);
                }
            }
        }

        if asked.starts_with('/') {
            return Err(
                Failure::usage(format!("`{asked}` does not say which site to open"))
                    .hint("Give the whole address."),
            );
        }
        Url::parse(&entered_address(asked)?).map_err(|_| not_a_web_address())
    }

    pub fn out_of_bounds(&self, origin: &str) -> Box<Failure> {
        Failure::usage(format!(
            "{origin} is not an allowed origin, and was not loaded"
        ))
        .hint(format!("Allowed are: {}.", self.origins.join(", ")))
    }

    /// A file that an agent may read or write. It must be in the workspace, also after symbolic
    /// links are followed, and not be hidden like `.env`.
    pub fn file(&self, workspace: &Path, asked: &str) -> Outcome<PathBuf> {
        // The workspace's path is empty for the working directory.
        let root = files::real_path(&Path::new(".").join(workspace)).map_err(Failure::usage)?;

        match resolve_symlinks(&root.join(asked)) {
            Some(path) if self.allow_files || is_visible_inside(&path, &root) => Ok(path),
            _ => Err(
                Failure::usage(format!("`{asked}` is outside the workspace, or hidden"))
                    .hint("Only the user can allow that, with --allow-files."),
            ),
        }
    }
}

fn not_a_web_address() -> Box<Failure> {
    Failure::usage("only http and https addresses are allowed")
}

/// Such as `localhost:3000`, which parses as an address with the scheme `localhost`.
fn is_host_and_port(text: &str) -> bool {
    text.split_once(':')
        .is_some_and(|(_, rest)| rest.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// The real path of a file that need not exist. `None` if a symbolic link on the way is broken.
fn resolve_symlinks(path: &Path) -> Option<PathBuf> {
    let existing = path
        .ancestors()
        .find(|ancestor| ancestor.symlink_metadata().is_ok())?;
    let rest = path.strip_prefix(existing).ok()?;
    let resolved = files::real_path(existing).ok()?.join(rest);

    // Joining an empty rest leaves a trailing slash.
    Some(resolved.components().collect())
}

fn is_visible_inside(path: &Path, root: &Path) -> bool {
    let Ok(inner) = path.strip_prefix(root) else {
        return false;
    };
    inner.components().all(|component| match component {
        Component::Normal(name) => !name.to_string_lossy().starts_with('.'),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(asked: &str) -> Option<String> {
        Bounds::default()
            .address(asked, "https://shop.test/a/b")
            .ok()
    }

    #[test]
    fn a_path_is_relative_to_the_current_page() {
        assert_eq!(address("../c").as_deref(), Some("https://shop.test/c"));
    }

    #[test]
    fn a_host_with_a_port_is_not_taken_for_a_scheme() {
        assert_eq!(
            address("localhost:3000").as_deref(),
            Some("http://localhost:3000/")
        );
    }

    #[test]
    fn only_web_addresses_without_a_password_are_allowed() {
        for asked in [
            "file:///notes.txt",
            "javascript:void(0)",
            "https://a:b@shop.test/",
        ] {
            assert_eq!(address(asked), None, "{asked}");
        }
    }

    #[test]
    fn a_file_must_be_inside_the_workspace_and_not_hidden() {
        let workspace = tempfile::tempdir().unwrap();
        let is_allowed = |asked| Bounds::default().file(workspace.path(), asked).is_ok();

        assert!(is_allowed("new/shot.png"));
        for asked in [".env", "../shot.png", "new/../../shot.png"] {
            assert!(!is_allowed(asked), "{asked}");
        }
    }
}
