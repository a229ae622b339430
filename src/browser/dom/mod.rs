//! Every call into the page script, typed.
//!
//! [`Dom`] has a method for each function of `js/api.js`, but for the one by which the event loop
//! answers the script's questions (`state/decorations.rs`). The few facts that only the protocol
//! has, such as a page's listeners, come from [`inspect`].

mod answers;
mod calls;
pub mod inspect;
mod outline;
mod world;

pub use answers::{
    Blocked, Changes, Control, Cover, Located, Lookup, Obstacle, Point, Readiness, ReadyElement,
    ReadyState, SiteData, Suggestion, ToolbarState,
};
pub use calls::Dom;
pub use outline::{Badge, BadgeStyle, Outline, OutlineItem, OutlineScope};
