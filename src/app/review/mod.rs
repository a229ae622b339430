//! A person's say over heals and stopped writes: listing heals, writing them into the routine,
//! rejecting them, and letting a write's field vary.

mod accepting;
mod allowing;
mod heals;
mod listing;
mod rejecting;

pub use accepting::accept;
pub use allowing::allow;
pub use heals::Choice;
pub use listing::{ListedHeal, list};
pub use rejecting::reject;
