//! A person's say over heals: listing them, writing them into the routine, and rejecting them.

mod accepting;
mod heals;
mod listing;
mod rejecting;

pub use accepting::accept;
pub use heals::Choice;
pub use listing::{ListedHeal, list};
pub use rejecting::reject;
