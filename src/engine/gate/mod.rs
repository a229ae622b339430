//! Every write of a run passes here: it is paused, compared, and then marked and released, or
//! dropped. So the gate alone knows whether a run changed data.
//!
//! [`Gate::watch`] runs beside the steps, since input that starts a write gets no reply from the
//! browser until that write has been decided. A step tells the gate what it is about to do with
//! [`Gate::arm`], and reads what came of it with [`Gate::tally`].

mod marks;
mod state;
mod trail;
mod watch;

pub use marks::{Consent, KeyLists, Progress, RowEnding};
pub use state::Arming;
pub use watch::Gate;
