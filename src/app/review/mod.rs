//! A person's say over a routine: listing its heals, writing them into its file, rejecting them,
//! letting a write's field vary, and changing its schedule.

mod accepting;
mod allowing;
mod heals;
mod listing;
mod rejecting;
mod rescheduling;

pub use accepting::accept;
pub use allowing::allow;
pub use heals::Choice;
pub use listing::{ListedHeal, list, list_all};
pub use rejecting::reject;
pub use rescheduling::{parse_timing, pause, reschedule};
