//! What a run may leave for a person to decide, and what they decided.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::trail::RowKey;

/// Short enough to type, and long enough that no two of one inbox meet.
const ID_BYTES: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    /// It sent a write and did not finish, and no key keeps that from being sent again.
    Uncertain,
    /// It stopped in the middle of the row with this key.
    Key(RowKey),
    Refused,
    /// The gate stopped a write that was not what the routine means.
    Difference,
    SignIn,
    /// It was to send something again, and failed before it had.
    Unsent,
    /// It was to send the loop's row with this key again, and has not.
    UnsentKey(RowKey),
    /// It is a batch, and ended before it had come to all of its rows.
    RowsLeft,
}

impl Concern {
    /// Whether it is about work of which the site has nothing.
    pub fn has_sent_nothing(&self) -> bool {
        matches!(
            self,
            Self::Refused | Self::Difference | Self::Unsent | Self::UnsentKey(_)
        )
    }

    /// What a person calls it by. No other run's concern has this id, so a choice that was made
    /// about one run can't be taken for a later one.
    pub fn id(&self, routine: &str, run: &str) -> String {
        short_id(&(self, routine, run))
    }
}

/// An id that depends on nothing but `parts`.
pub fn short_id(parts: &impl Serialize) -> String {
    let digest = Sha256::digest(json!(parts).to_string());
    data_encoding::HEXLOWER.encode(&digest[..ID_BYTES])
}

/// How a person settled a concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    WentThrough,
    SentAgain,
    NotSent,
    Allowed,
    Dismissed,
    SignedIn,
    /// The row was corrected in its file, and has passed.
    Mended,
}

impl Resolution {
    pub fn words(self) -> &'static str {
        match self {
            Self::WentThrough => "it went through",
            Self::SentAgain => "sent again",
            Self::NotSent => "it did not go through",
            Self::Allowed => "allowed",
            Self::Dismissed => "dismissed",
            Self::SignedIn => "signed in again",
            Self::Mended => "mended in its file",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settlement {
    pub concern: Concern,
    pub how: Resolution,
    pub at: DateTime<Utc>,
}
