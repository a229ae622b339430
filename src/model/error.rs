//! Why the model gave no usable answer.

use crate::domain::report::{Failure, FailureKind};

/// Why the model gave no usable answer.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the model did not answer within {0} s")]
    Slow(u64),
    #[error("the model's server refused: {0}")]
    Refused(String),
    #[error("the model's server refused the API key (status 401): {0}")]
    Unauthorized(String),
    #[error("the model refused to answer: {0}")]
    Declined(String),
    #[error("the model's reply was cut off at its limit of tokens")]
    CutOff,
    #[error("the model's server can't be reached: {0}")]
    Unreachable(String),
    #[error("the model's reply is not the JSON that was asked for: {0}")]
    Malformed(String),
    #[error("the model's budget of {0} is spent")]
    Spent(String),
}

impl From<ModelError> for Box<Failure> {
    fn from(error: ModelError) -> Self {
        let hint = match error {
            ModelError::Spent(_) => {
                "Record the step again, or raise the budget in the config file."
            }
            ModelError::Unauthorized(_) => {
                "Set RETREAD_API_KEY, or `api_key_secret` under `model` in the config file."
            }
            ModelError::CutOff => {
                "Give the model a larger context on its server. For Ollama, set OLLAMA_CONTEXT_LENGTH."
            }
            _ => "`retread doctor` checks the model. With --no-agent, only local healing is tried.",
        };
        Failure::new(FailureKind::Model, error).hint(hint)
    }
}
