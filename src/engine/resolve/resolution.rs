//! What resolving a target gives back.

use crate::browser::ReadyElement;
use crate::domain::report::FoundBy;
use crate::domain::step_cache::CachedHeal;
use crate::engine::outcome::Skip;

pub enum Resolution {
    Found(Box<Found>),
    NotNeeded(Skip),
}

/// Which look-up found an element.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The step's own target.
    Written,
    /// The replacement of the cached heal with this index.
    CachedHeal(usize),
    /// The step's own target, in a record that is no longer one row.
    Regrouped,
    /// The element that a tier proposed in this run.
    Proposed,
    /// The same, where only its effect can show it to be right.
    Tried,
}

pub struct Found {
    pub element: ReadyElement,
    pub by: FoundBy,
    pub(super) source: Source,
}

impl Found {
    /// Whether this run had to heal to get here, by another element or by a detour.
    pub fn is_fresh_heal(&self) -> bool {
        !matches!(self.by, FoundBy::Cache | FoundBy::Target)
    }

    /// Whether it is a guess that its own effect must bear out.
    pub fn is_try(&self) -> bool {
        self.source == Source::Tried
    }

    /// Whether the page is not as the step describes it, so that its effect may differ too.
    pub fn differs_from_recording(&self) -> bool {
        self.is_fresh_heal() || self.source != Source::Written
    }
}

/// What a step's healing did, whether or not it found the element.
pub struct Trace {
    pub heal: Option<CachedHeal>,
    pub notes: Vec<String>,
}

/// What a tier suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proposal {
    /// Act on this element.
    Use(u32),
    /// Act on this element, and take it back unless the recorded effect follows.
    Try(u32),
    /// The page was changed; look again.
    LookAgain,
    /// The step is no longer needed.
    Skip,
    Nothing,
}

impl Proposal {
    /// The same, with any element as a try.
    pub fn as_try(self) -> Self {
        match self {
            Self::Use(node) => Self::Try(node),
            other => other,
        }
    }
}
