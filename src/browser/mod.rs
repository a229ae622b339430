//! Chromium: starting it, following what its tabs do, asking its pages, and sending them input.
//!
//! A [`Page`] is one run's tabs. The browser's events keep its [`state`] up to date, so reading
//! that costs no round trip. [`Dom`] has every call into the page script in `js/`, which reports
//! facts from an isolated world. [`input::perform`] is the one place that sends input.

pub mod cdp;
pub mod dom;
pub mod downloads;
mod error;
mod events;
mod exchanges;
pub mod frames;
pub mod history;
pub mod idle;
pub mod input;
mod intercept;
pub mod json_source;
pub mod launch;
mod network;
mod page;
mod page_script;
mod paused;
pub mod posted;
pub mod reuse;
pub mod screenshot;
mod setup;
mod state;
pub mod storage;
mod tabs;
mod trial;
pub mod watcher;
mod write_news;

pub use dom::{Control, Dom, Located, Readiness, ReadyElement};
pub use error::{OrMoved, PageError};
pub use events::{DialogAnswerer, TimedEvent, ToolbarCommand};
pub use exchanges::WritePolicy;
pub use input::{Delivery, InputAction};
pub use intercept::BrowsingLimits;
pub use page::Page;
pub use setup::{Login, Setup};
pub use state::StorageChanges;
pub use tabs::Frame;
