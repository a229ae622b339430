//! The chat client, for any OpenAI-compatible endpoint, and the budgets that bound its use.
//!
//! A [`Model`] asks one question at a time, and gets one JSON object as the answer.

mod budget;
mod chat;
mod endpoint;
mod error;
mod reply;

pub use chat::Model;
pub use error::ModelError;
