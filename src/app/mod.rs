//! Whole workflows, such as recording, running and scheduling, without any terminal or server.

pub mod alert;
pub mod batch;
pub mod daemon;
pub mod demo;
pub mod fix;
#[cfg(feature = "fleet")]
pub mod fleet;
pub mod inbox;
pub mod login;
pub mod record;
pub mod review;
pub mod run;
pub mod session;
pub mod toolbox;
