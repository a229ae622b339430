//! The one executor. All input goes through [`perform`], which says whether it arrived.
//!
//! A click takes these steps:
//!
//! 1. [`Dom::locate`](super::Dom::locate) finds a point that reaches the element, and arms the
//!    frame's guard.
//! 2. The point is carried out through any frames around it, whose guards are armed too.
//! 3. The move, the press and the release are sent at once, as trusted events.
//! 4. The guard sees the press before the page does. If it is on another element, the guard
//!    swallows the whole click, so that it is safe to try again.
//! 5. The guard's report becomes the [`Delivery`].
//! 6. The guard follows the click to its end, and swallows a release on another control.
//!
//! Each further part of a gesture, such as a text's next key or a double click's second half, is
//! armed and sent in the same way.

mod by_hand;
mod choose;
mod fill;
mod keyboard;
mod keypad;
mod perform;
mod pointer;
mod send;
mod upload;
mod us_layout;

pub use fill::Entry;
pub use perform::{InputAction, close_popup, flush_editor, perform};
pub use pointer::move_to_corner;
pub use send::Delivery;
