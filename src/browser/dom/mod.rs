//! Every call into the page script, typed.
//!
//! [`Dom`] has one method for each function of `js/api.js`, and no other code names one. The few
//! facts that only the protocol has, such as a page's listeners, come from [`inspect`].

mod answers;
mod calls;
pub mod inspect;
mod outline;
mod world;

pub use answers::{
    Blocked, Control, Cover, Located, Lookup, Obstacle, Point, Readiness, ReadyElement, ReadyState,
    ToolbarState,
};
pub use calls::Dom;
pub use outline::{Badge, BadgeStyle, Outline, OutlineItem, OutlineScope};
