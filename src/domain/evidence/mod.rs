//! What follows a step: as it was recorded, as it is observed in a replay, and the verdict on the
//! two.

mod effect;
mod request;

pub use effect::Effect;
pub use request::{Request, is_tracking};
