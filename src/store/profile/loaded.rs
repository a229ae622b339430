//! Loads a profile into a page, and saves back what the page has changed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::file;
use super::state::{Cookie, StorageItem, StorageState, items_of};
use crate::browser::storage::{self, OriginData};
use crate::browser::{Page, StorageChanges};
use crate::domain::address::origin_of;
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, Outcome};
use crate::domain::secrets::KnownSecrets;

/// A named profile that has been loaded into a page. It has no `Debug`, as it holds cookies.
pub struct Profile {
    path: PathBuf,
    /// The browser's cookies as of the last load or save. Changes are measured from these.
    known_cookies: Vec<Cookie>,
    /// The storage that the page was given.
    filled: Vec<OriginData>,
    /// The origins and names of the stored items that may be saved, if not all may.
    admitted: Option<HashSet<(String, String)>>,
}

impl Profile {
    /// Gives a blank page the profile's cookies and storage. A profile that does not exist yet is
    /// empty.
    pub async fn load(name: &str, page: &Page) -> Outcome<Self> {
        let path = file::path_of(name)?;
        let saved = file::read_or_empty(&path)?;
        storage::set_cookies(page, saved.browser_cookies()).await;

        let mut origins = Vec::new();
        for storage in saved.origins {
            let (origin, data) = (origin_of(&storage.origin), storage.into_data());
            if origin.starts_with("http") && !data.is_empty() {
                origins.push((origin, data));
            }
        }
        storage::fill(page, &origins).await?;

        Ok(Self {
            path,
            known_cookies: cookies_of(page).await?,
            filled: origins,
            admitted: None,
        })
    }

    /// Has it save no stored item but those that it was loaded with, and those of `further`.
    pub fn admit_only(&mut self, further: Option<&OriginData>) {
        let mut admitted = HashSet::new();
        for (origin, data) in self.filled.iter().chain(further) {
            let items = data.local.iter().chain(&data.session);
            let names = items.map(|(name, _)| name.as_str());
            let databases = data.databases.iter().map(|database| database.text("name"));
            admitted.extend((names.chain(databases)).map(|name| (origin.clone(), name.to_owned())));
        }
        self.admitted = Some(admitted);
    }

    fn admits(&self, origin: &str, name: &str) -> bool {
        let item = (origin.to_owned(), name.to_owned());
        self.admitted
            .as_ref()
            .is_none_or(|admitted| admitted.contains(&item))
    }

    /// Saves what has changed since loading. Anything that holds one of `secrets` is left out, and
    /// if that is a cookie, the rest is saved and a failure names it.
    pub async fn save(&mut self, page: &Page, secrets: &KnownSecrets) -> Outcome<()> {
        let cookies = cookies_of(page).await?;
        let mut changes = storage::local_storage_changes(page, &self.filled).await;
        for (origin, changed) in &mut changes {
            changed.items.retain(|name, _| self.admits(origin, name));
        }
        let held = storage::of_current_tab(page).await;
        file::update(&self.path, |saved| {
            if let Some(held) = held {
                self.apply_other_storage(saved, held, secrets);
            }
            self.apply_cookie_changes(saved, &cookies, secrets);
            apply_storage_changes(saved, changes, secrets);
        })?;
        self.known_cookies = cookies;

        let mut cookies = self.known_cookies.iter();
        match cookies.find(|cookie| holds_secret(&cookie.value, secrets)) {
            Some(cookie) => Err(Failure::usage(format!(
                "its cookie `{}` holds the value of a secret, and was left out",
                cookie.name
            ))),
            None => Ok(()),
        }
    }

    /// Saves session storage and IndexedDB, each unless it is as it was loaded: another run may have
    /// saved a newer one.
    fn apply_other_storage(
        &self,
        saved: &mut StorageState,
        (origin, mut held): OriginData,
        secrets: &KnownSecrets,
    ) {
        held.session.retain(|(name, _)| self.admits(&origin, name));
        (held.databases).retain(|database| self.admits(&origin, database.text("name")));

        let filled = self.filled.iter().find(|(own, _)| *own == origin);
        let filled = filled.map(|(_, data)| data.clone()).unwrap_or_default();
        let as_map = |pairs: &[(String, String)]| pairs.iter().cloned().collect::<HashMap<_, _>>();

        if as_map(&held.session) != as_map(&filled.session) {
            let mut items = items_of(held.session);
            items.retain(|item| !holds_secret(&item.value, secrets));
            saved.storage_of(&origin).session_storage = items;
        }
        if held.databases != filled.databases {
            let mut databases = held.databases;
            let stores = databases
                .iter_mut()
                .filter_map(|each| each.get_mut("stores")?.as_array_mut());
            for records in stores
                .flatten()
                .filter_map(|store| store.get_mut("records")?.as_array_mut())
            {
                records.retain(|record| !holds_secret(&record.to_string(), secrets));
            }
            saved.storage_of(&origin).databases = databases;
        }
    }

    fn apply_cookie_changes(
        &self,
        saved: &mut StorageState,
        current: &[Cookie],
        secrets: &KnownSecrets,
    ) {
        for known in &self.known_cookies {
            let is_deleted = !current.iter().any(|cookie| cookie.is_same_cookie(known));
            if is_deleted {
                saved.remove_cookie(known);
            }
        }

        for cookie in current {
            let is_changed = !self.known_cookies.contains(cookie);
            if is_changed && !holds_secret(&cookie.value, secrets) {
                saved.set_cookie(cookie.clone());
            }
        }
    }
}

fn apply_storage_changes(
    saved: &mut StorageState,
    by_origin: HashMap<String, StorageChanges>,
    secrets: &KnownSecrets,
) {
    for (origin, changes) in by_origin {
        let local_storage = &mut saved.storage_of(&origin).local_storage;
        if changes.cleared {
            local_storage.clear();
        }

        // An item with no value has been removed.
        for (name, value) in changes.items {
            local_storage.retain(|item| item.name != name);
            if let Some(value) = value
                && !holds_secret(&value, secrets)
            {
                local_storage.push(StorageItem { name, value });
            }
        }
    }
}

/// A signed token is the sign-in itself, and often names its user, whose name may be kept as a
/// secret too. So such a token is not decoded.
fn holds_secret(value: &str, secrets: &KnownSecrets) -> bool {
    static SIGNED_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"eyJ[\w=%-]+(\.|:|--)[\w.:-]{20,}").expect("the pattern is valid")
    });

    if secrets.is_empty() {
        return false;
    }
    secrets.is_in_as_written(value) || secrets.is_in(&SIGNED_TOKEN.replace_all(value, " "))
}

async fn cookies_of(page: &Page) -> Outcome<Vec<Cookie>> {
    let cookies = storage::cookies(page).await?.into_iter();
    let parsed = cookies.filter_map(|cookie| serde_json::from_value(cookie).ok());
    Ok(parsed.collect())
}
