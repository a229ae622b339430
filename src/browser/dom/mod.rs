//! Every call into the page script, typed.
//!
//! [`Dom`] has a method for each function of `js/api.js`, but for the one by which the event loop
//! answers the script's questions (`state/decorations.rs`). The few facts that only the protocol
//! has come from [`inspect`] and [`listeners`].

mod answers;
mod calls;
pub mod inspect;
pub mod listeners;
mod outline;
mod world;

pub use answers::{
    Blocked, Changes, Control, Cover, Detail, Events, Located, Lookup, Obstacle, Point, Readiness,
    ReadyElement, ReadyState, SiteData, Suggestion, ToolbarState,
};
pub use calls::Dom;
pub use outline::{Badge, BadgeStyle, Outline, OutlineItem, OutlineScope};
