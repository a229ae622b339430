//! What is known about a [`Page`](super::Page), kept up to date from the browser's events.
//!
//! [`dispatch`] runs on the connection's reading task, under the state's lock. So it never awaits:
//! whatever it must answer at once, such as a dialog or a paused request, it posts.

mod data;
mod decorations;
mod dialogs;
mod dispatch;
mod requests;
mod targets;

pub use data::{Download, DownloadProgress, Host, State, StorageChanges};
pub use dispatch::dispatch;
pub use targets::claim_first_tab;
