//! Saved sign-ins: cookies and local storage in a file that only its owner can read.
//!
//! The file is a Playwright `storageState` with a version. A run saves only what it changed, under a lock,
//! so runs that share a profile don't undo each other.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::browser::Page;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::sys::files;

const VERSION: u64 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Cookie {
    name: String,
    value: String,
    domain: String,
    #[serde(default = "root_path")]
    path: String,
    /// Seconds since 1970, or -1 for a session cookie.
    #[serde(default)]
    expires: Option<f64>,
    #[serde(default)]
    http_only: bool,
    #[serde(default)]
    secure: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    same_site: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    partition_key: Option<Value>,
}

fn root_path() -> String {
    "/".into()
}

impl Cookie {
    fn is(&self, other: &Self) -> bool {
        (&self.name, &self.domain, &self.path, &self.partition_key)
            == (
                &other.name,
                &other.domain,
                &other.path,
                &other.partition_key,
            )
    }

    fn for_browser(&self) -> Value {
        let mut cookie = json!(self);
        if let Some(fields) = cookie.as_object_mut() {
            fields.retain(|name, value| match name.as_str() {
                "expires" => value.as_f64().is_some_and(|expires| expires > 0.0),
                "partitionKey" => value.is_object(),
                // Playwright writes "None" for a cookie that said nothing, which a browser refuses unless it is secure.
                "sameSite" => self.secure || value != "None",
                _ => true,
            });
        }
        cookie
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Item {
    name: String,
    value: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    origin: String,
    #[serde(default)]
    local_storage: Vec<Item>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    #[serde(default)]
    retread: u64,
    cookies: Vec<Cookie>,
    #[serde(default)]
    origins: Vec<Origin>,
}

/// A named profile that has been loaded into a page. It has no `Debug`.
pub struct Profile {
    path: PathBuf,
    /// The cookies that the browser had after loading.
    loaded: Vec<Cookie>,
}

/// Where a profile's file is.
pub fn path_of(name: &str) -> Outcome<PathBuf> {
    if !crate::domain::routine::is_name(name) {
        return Err(Failure::usage(format!(
            "a profile's name is made of letters, digits, `-` and `_`, and `{name}` is not"
        )));
    }
    let data = dirs::data_dir().ok_or_else(|| {
        Failure::new(
            FailureKind::Environment,
            "there is no home folder to keep profiles in",
        )
        .hint("Set HOME or XDG_DATA_HOME.")
    })?;
    Ok(data.join("retread/profiles").join(format!("{name}.json")))
}

fn read(path: &Path) -> Outcome<Saved> {
    let bad = |cause: String| {
        Failure::usage(format!("can't use {}: {cause}", path.display())).hint(
            "Sign in afresh with `retread login`, after moving that file away if it is a profile.",
        )
    };
    let text = files::read_text(path, 64 << 20).map_err(|error| bad(error.to_string()))?;
    // The parser's own message may quote a cookie.
    let saved: Saved =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            bad(format!(
                "it is not a storageState file with `cookies` and `origins` (line {}, column {})",
                error.line(),
                error.column()
            ))
        })?;
    if saved.retread > VERSION {
        Err(bad(format!(
            "it has format {}; upgrade retread",
            saved.retread
        )))
    } else {
        Ok(saved)
    }
}

fn read_or_empty(path: &Path) -> Outcome<Saved> {
    if path.exists() {
        read(path)
    } else {
        Ok(Saved::default())
    }
}

/// Changes a profile's file under its lock.
fn update(path: &Path, change: impl FnOnce(&mut Saved)) -> Outcome<()> {
    let failed = |error| files::write_failure(path, &error);
    files::create_private_folder(path.parent().unwrap_or(path)).map_err(failed)?;
    let lock = files::lock_file(&path.with_extension("lock")).map_err(failed)?;
    lock.lock().map_err(failed)?;
    let mut saved = read_or_empty(path)?;
    change(&mut saved);
    saved.retread = VERSION;
    files::write_private(path, json!(saved).to_string()).map_err(failed)
}

/// Makes a profile from a Playwright `storageState` file. Returns how many cookies it has.
pub fn import(name: &str, from: &Path) -> Outcome<usize> {
    let imported = read(from)?;
    let count = imported.cookies.len();
    update(&path_of(name)?, |saved| *saved = imported).map(|()| count)
}

/// Whether a profile has been saved.
pub fn exists(name: &str) -> bool {
    path_of(name).is_ok_and(|path| path.exists())
}

/// A profile's cookies, for a run with no browser.
pub fn saved_cookies(name: &str) -> Outcome<Vec<Value>> {
    Ok(read_or_empty(&path_of(name)?)?
        .cookies
        .iter()
        .map(Cookie::for_browser)
        .collect())
}

async fn cookies(page: &Page) -> Outcome<Vec<Cookie>> {
    Ok(page
        .cookies()
        .await?
        .into_iter()
        .filter_map(|cookie| serde_json::from_value(cookie).ok())
        .collect())
}

impl Profile {
    /// Gives a blank page the profile's cookies and storage. A profile that does not exist yet is empty.
    pub async fn load(name: &str, page: &Page) -> Outcome<Self> {
        let path = path_of(name)?;
        let saved = read_or_empty(&path)?;
        page.set_cookies(saved.cookies.iter().map(Cookie::for_browser).collect())
            .await;
        let stocked = saved
            .origins
            .into_iter()
            .filter(|origin| !origin.local_storage.is_empty() && origin.origin.starts_with("http"));
        let origins: Vec<_> = stocked
            .map(|origin| {
                (
                    crate::domain::address::origin_of(&origin.origin),
                    origin
                        .local_storage
                        .into_iter()
                        .map(|item| (item.name, item.value))
                        .collect(),
                )
            })
            .collect();
        page.store_locally(&origins).await?;
        Ok(Self {
            path,
            loaded: cookies(page).await?,
        })
    }

    /// Saves what has changed since loading. Anything that holds one of `secrets` is left out.
    pub async fn save(&mut self, page: &Page, secrets: &[String]) -> Outcome<()> {
        let (now, changes) = (cookies(page).await?, page.storage_changes());
        let harmless = |value: &str| !secrets.iter().any(|secret| value.contains(secret));
        update(&self.path, |saved| {
            saved.cookies.retain(|cookie| {
                !self.loaded.iter().any(|old| old.is(cookie))
                    || now.iter().any(|new| new.is(cookie))
            });
            for cookie in now
                .iter()
                .filter(|cookie| !self.loaded.contains(cookie) && harmless(&cookie.value))
            {
                saved.cookies.retain(|old| !old.is(cookie));
                saved.cookies.push(cookie.clone());
            }
            for (origin, changed) in changes {
                let known = saved
                    .origins
                    .extract_if(.., |known| known.origin == origin)
                    .last();
                let mut items = known
                    .filter(|_| !changed.cleared)
                    .map(|known| known.local_storage)
                    .unwrap_or_default();
                items.retain(|item| !changed.items.contains_key(&item.name));
                items.extend(changed.items.into_iter().filter_map(|(name, value)| {
                    Some(Item {
                        name,
                        value: value.filter(|value| harmless(value))?,
                    })
                }));
                saved.origins.push(Origin {
                    origin,
                    local_storage: items,
                });
            }
        })?;
        let left_out = now
            .iter()
            .find(|cookie| !harmless(&cookie.value))
            .map(|cookie| cookie.name.clone());
        self.loaded = now;
        left_out.map_or(Ok(()), |name| {
            Err(Failure::usage(format!(
                "its cookie `{name}` holds the value of a secret, and was left out"
            )))
        })
    }
}
