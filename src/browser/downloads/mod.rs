//! Waits for a step's download to be whole, checks that it is the file, and gives it a safe name.

mod keep;
mod pdf;
mod wait;

pub use super::state::Download;
pub use keep::{keep, staging_folder};
pub use pdf::{keep_collecting_pdfs, save_pdfs, stage};
pub use wait::{Demand, wait};
