//! What a tool answers.

use serde::{Deserialize, Serialize};

use crate::domain::report::Failure;

/// What a tool answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolReply {
    /// For the agent to read.
    pub text: String,
    /// A screenshot, as a PNG.
    pub image: Option<Vec<u8>>,
    /// Whether the tool failed. The text then says why, and what to try.
    pub is_error: bool,
}

impl From<String> for ToolReply {
    fn from(text: String) -> Self {
        Self {
            text,
            image: None,
            is_error: false,
        }
    }
}

impl From<Box<Failure>> for ToolReply {
    fn from(failure: Box<Failure>) -> Self {
        let hint = failure.hint.as_deref().unwrap_or_default();
        let text = format!("Error: {failure}. {hint}").trim_end().to_owned();
        Self {
            text,
            image: None,
            is_error: true,
        }
    }
}
