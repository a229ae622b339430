//! The name of a list of keys, which says whose keys they are.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::store::workspace::Workspace;

/// The characters that a path can't hold as they are between a name's brackets. `%` is first, so
/// that it is escaped first and restored last.
const ESCAPES: [(&str, &str); 3] = [("%", "%25"), ("[", "%5B"), ("]", "%5D")];

/// Whose work a key stands for. Another routine or another account may number its records alike.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Owner {
    /// The routine's path from the workspace, or its absolute path if it is outside.
    pub routine: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
}

impl Owner {
    pub fn new(workspace: &Workspace, routine: &Path, profile: Option<&str>) -> Self {
        Self {
            routine: workspace.lasting_path(routine),
            profile: profile.map(str::to_owned),
        }
    }
}

/// A list's name. As text it is `bills loop 2 [routines/bills.yaml] as work`, which is what a
/// ledger is given and what `retread keys` takes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListName {
    /// The routine's name, and then any site, loop or file of rows.
    pub title: String,
    /// With none, it names the keys that were marked before keys had owners. Those count for every
    /// owner of the title, since nothing says whose they are.
    pub owner: Option<Owner>,
}

impl ListName {
    pub fn new(title: String, owner: Owner) -> Self {
        Self {
            title,
            owner: Some(owner),
        }
    }

    /// Text that names no owner is all title.
    pub fn parse(text: &str) -> Self {
        Self::parse_with_owner(text).unwrap_or_else(|| Self {
            title: text.to_owned(),
            owner: None,
        })
    }

    fn parse_with_owner(text: &str) -> Option<Self> {
        let (title, rest) = text.rsplit_once(" [")?;
        let (routine, rest) = rest.split_once(']')?;
        let profile = match rest {
            "" => None,
            _ => Some(unescape(rest.strip_prefix(" as ")?)),
        };

        let routine = unescape(routine);
        Some(Self::new(title.to_owned(), Owner { routine, profile }))
    }
}

impl fmt::Display for ListName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.title)?;
        let Some(owner) = &self.owner else {
            return Ok(());
        };

        write!(formatter, " [{}]", escape(&owner.routine))?;
        match &owner.profile {
            Some(profile) => write!(formatter, " as {}", escape(profile)),
            None => Ok(()),
        }
    }
}

fn escape(text: &str) -> String {
    let escapes = ESCAPES.iter();
    escapes.fold(text.to_owned(), |text, (plain, escaped)| {
        text.replace(plain, escaped)
    })
}

fn unescape(text: &str) -> String {
    let escapes = ESCAPES.iter().rev();
    escapes.fold(text.to_owned(), |text, (plain, escaped)| {
        text.replace(escaped, plain)
    })
}
