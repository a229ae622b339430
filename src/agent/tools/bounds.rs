//! What an agent may do, as the user has set it.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use url::Url;

use crate::browser::BrowsingLimits;
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, Outcome};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Bounds {
    /// Resolve relative addresses against this one
    #[arg(long, value_name = "URL", global = true)]
    pub base_url: Option<String>,
    /// Load pages only from this origin, also through redirects and popups. May be repeated
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = origin, global = true)]
    pub origins: Vec<String>,
    /// Allow file: addresses, and uploads and screenshots outside the workspace
    #[arg(long, global = true)]
    pub allow_files: bool,
    /// Allow running JavaScript in the page
    #[arg(long, global = true)]
    pub allow_evaluate: bool,
}

fn origin(text: &str) -> Result<String, String> {
    crate::sys::http::entered_address(text)
        .map(|address| origin_of(&address))
        .map_err(|failure| failure.message)
}

impl Bounds {
    pub fn fence(&self) -> BrowsingLimits {
        BrowsingLimits {
            origins: self.origins.clone(),
            holds_writes: false,
        }
    }

    /// The address that an agent may open for `asked`, from the page at `here`.
    pub fn address(&self, asked: &str, here: &str) -> Outcome<String> {
        let base = self.base_url.as_deref().unwrap_or(here);
        let has_port = asked
            .split_once(':')
            .is_some_and(|(_, rest)| rest.starts_with(|letter: char| letter.is_ascii_digit()));
        let url = match (
            Url::parse(asked),
            Url::parse(base).and_then(|base| base.join(asked)),
        ) {
            (Ok(whole), _) if !has_port => Ok(whole),
            (Err(_), Ok(joined))
                if self.base_url.is_some() || asked.starts_with(['/', '?', '#', '.']) =>
            {
                Ok(joined)
            }
            _ if asked.starts_with('/') => {
                return Err(
                    Failure::usage(format!("`{asked}` does not say which site to open"))
                        .hint("Give the whole address."),
                );
            }
            _ => Url::parse(&crate::sys::http::entered_address(asked)?),
        };
        match url {
            Ok(url) if url.password().is_some() => {
                Err(Failure::usage("an address must not hold a password"))
            }
            Ok(url) if url.scheme() == "file" && self.allow_files => Ok(url.into()),
            Ok(url)
                if matches!(url.scheme(), "http" | "https")
                    && self.fence().allows(url.as_str()) =>
            {
                Ok(url.into())
            }
            Ok(url) if matches!(url.scheme(), "http" | "https") => {
                Err(self.out_of_bounds(&origin_of(url.as_str())))
            }
            _ => Err(Failure::usage("only http and https addresses are allowed")),
        }
    }

    pub fn out_of_bounds(&self, origin: &str) -> Box<Failure> {
        Failure::usage(format!(
            "{origin} is not an allowed origin, and was not loaded"
        ))
        .hint(format!("Allowed are: {}.", self.origins.join(", ")))
    }

    /// A file that an agent may read or write: in the workspace, also after links are followed, and not hidden like `.env`.
    pub fn file(&self, workspace: &Path, asked: &str) -> Outcome<PathBuf> {
        let root = Path::new(".")
            .join(workspace)
            .canonicalize()
            .map_err(Failure::usage)?;
        let path = root.join(asked);
        let real = path
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok())
            .and_then(|part| {
                Some(
                    part.canonicalize()
                        .ok()?
                        .join(path.strip_prefix(part).ok()?),
                )
            });
        let is_plain = |part: Component<'_>| matches!(part, Component::Normal(name) if !name.to_string_lossy().starts_with('.'));
        let allowed = real.filter(|real| {
            self.allow_files
                || real
                    .strip_prefix(&root)
                    .is_ok_and(|inner| inner.components().all(is_plain))
        });
        allowed
            .map(|real| real.components().collect())
            .ok_or_else(|| {
                Failure::usage(format!("`{asked}` is outside the workspace, or hidden"))
                    .hint("Only the user can allow that, with --allow-files.")
            })
    }
}
