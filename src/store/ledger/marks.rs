//! What a ledger says about a key, wherever it is kept.

use std::collections::BTreeMap;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::report::Outcome;

/// How far the work for one key got.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A step that changes data was about to be sent.
    Begun,
    /// It is finished, with this result.
    Done(Value),
}

/// The mark of each key in a list.
pub type Marks = BTreeMap<String, Mark>;

/// Where marks are kept between runs. A list is given as the text of its `ListName`.
pub trait Ledger: Send + Sync {
    /// Reads a list's marks. This comes before any [`Ledger::mark`] in that list, since a ledger
    /// may lock the list here.
    fn marks<'a>(&'a self, list: &'a str) -> BoxFuture<'a, Outcome<Marks>>;

    /// Durably sets a key's mark, or with `None` removes it.
    fn mark<'a>(
        &'a self,
        list: &'a str,
        key: &'a str,
        mark: Option<Mark>,
    ) -> BoxFuture<'a, Outcome<()>>;
}
