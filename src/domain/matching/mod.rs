//! Finds a recorded element again on a changed page, or refuses.
//!
//! 1. [`rank`] prepares every element for quick comparison, finds the recorded neighbours again
//!    ([`neighbours`]), and draws up a shortlist.
//! 2. Each candidate on it gets a score: the weighted sum of its [`FEATURES`]. `examples/fit/`
//!    fits the weights.
//! 3. A softmax over the candidates and a "no match" option turns the scores into confidences. A
//!    [`Veto`] rules a candidate out whatever its score.
//! 4. [`decide`] takes the best candidate if it is confident enough.

mod candidate;
mod decision;
mod decoration;
mod evidence;
mod features;
mod identity;
mod meaning;
mod neighbours;
mod pair;
mod prepared;
mod ranking;
#[cfg(test)]
mod tests;
mod translation;
mod veto;
mod wanted;
mod weights;
mod word_set;

pub use candidate::{Candidate, weigh};
pub use decision::{Decision, SURE, decide};
pub use evidence::{has_same_selector, has_ties, leads_to_same_page, was_seen_to_do};
pub use features::FEATURES;
pub use identity::names_its_own_record;
pub use meaning::{actions, is_related};
pub use ranking::rank;
pub use translation::is_translated;
pub use veto::{Veto, veto};
pub use wanted::{Purpose, Wanted};
