//! A profile's contents: a Playwright `storageState` with a version.
//!
//! These types have no `Debug`, since their values are credentials.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::browser::dom::SiteData;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct StorageState {
    /// 0 in a file that Playwright wrote.
    #[serde(default, rename = "retread")]
    pub version: u64,
    pub cookies: Vec<Cookie>,
    #[serde(default)]
    pub origins: Vec<OriginStorage>,
    /// That of the browser in which the person signed in.
    #[serde(default, rename = "userAgent", skip_serializing_if = "Option::is_none")]
    pub user_agent: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OriginStorage {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<StorageItem>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub session_storage: Vec<StorageItem>,
    #[serde(default, rename = "indexedDB", skip_serializing_if = "Vec::is_empty")]
    pub databases: Vec<Value>,
}

impl OriginStorage {
    pub fn into_data(self) -> SiteData {
        let pairs = |items: Vec<StorageItem>| {
            items
                .into_iter()
                .map(|item| (item.name, item.value))
                .collect()
        };
        SiteData {
            local: pairs(self.local_storage),
            session: pairs(self.session_storage),
            databases: self.databases,
        }
    }
}

pub fn items_of(pairs: Vec<(String, String)>) -> Vec<StorageItem> {
    let item = |(name, value)| StorageItem { name, value };
    pairs.into_iter().map(item).collect()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StorageItem {
    pub name: String,
    pub value: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    domain: String,
    #[serde(default = "root_path")]
    path: String,
    /// Seconds since 1970, or -1 for a cookie that lasts until the browser closes.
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

impl StorageState {
    /// Its cookies, as the browser's protocol takes them.
    pub fn browser_cookies(&self) -> Vec<Value> {
        self.cookies.iter().map(Cookie::for_browser).collect()
    }

    /// Adds a cookie, in place of any that a browser would replace with it.
    pub fn set_cookie(&mut self, cookie: Cookie) {
        self.remove_cookie(&cookie);
        self.cookies.push(cookie);
    }

    pub fn remove_cookie(&mut self, cookie: &Cookie) {
        self.cookies.retain(|saved| !saved.is_same_cookie(cookie));
    }

    /// What an origin has stored, which is nothing if it is new.
    pub fn storage_of(&mut self, origin: &str) -> &mut OriginStorage {
        let known = self
            .origins
            .iter()
            .rposition(|saved| saved.origin == origin);
        let index = known.unwrap_or(self.origins.len());
        if known.is_none() {
            self.origins.push(OriginStorage {
                origin: origin.to_owned(),
                ..OriginStorage::default()
            });
        }
        &mut self.origins[index]
    }
}

impl Cookie {
    /// Whether a browser takes the two for one cookie, whatever their values.
    pub fn is_same_cookie(&self, other: &Self) -> bool {
        self.name == other.name
            && self.domain == other.domain
            && self.path == other.path
            && self.partition_key == other.partition_key
    }

    /// The cookie without the fields that the browser would refuse or misread.
    fn for_browser(&self) -> Value {
        let mut cookie = json!(self);
        if let Some(fields) = cookie.as_object_mut() {
            fields.retain(|name, value| match name.as_str() {
                "expires" => value.as_f64().is_some_and(|expires| expires > 0.0),
                "partitionKey" => value.is_object(),
                // Playwright writes "None" for a cookie with no SameSite attribute, and a browser
                // refuses that unless the cookie is secure.
                "sameSite" => self.secure || value != "None",
                _ => true,
            });
        }
        cookie
    }
}
