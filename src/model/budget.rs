//! How much the model has been used, and how much it may be.

use std::time::Duration;

use super::error::ModelError;
use crate::store::config::Budget;

/// Enough for a step's turns on a slow local model.
const STEP_TIME: Duration = Duration::from_secs(180);
/// Enough for a few steps that each use most of their time.
const RUN_TIME: Duration = Duration::from_secs(600);

/// An amount of use of the model.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub turns: u64,
    pub tokens: u64,
    pub time: Duration,
}

/// The most that the model may be used in one scope.
#[derive(Clone, Copy)]
pub struct Limit {
    /// "step" or "run".
    scope: &'static str,
    most: Usage,
}

impl Limit {
    pub fn for_step(configured: Option<Budget>) -> Self {
        let default = Usage {
            turns: 8,
            tokens: 40_000,
            time: STEP_TIME,
        };
        Self::new("step", default, configured)
    }

    pub fn for_run(configured: Option<Budget>) -> Self {
        let default = Usage {
            turns: 30,
            tokens: 150_000,
            time: RUN_TIME,
        };
        Self::new("run", default, configured)
    }

    fn new(scope: &'static str, default: Usage, configured: Option<Budget>) -> Self {
        let most = match configured {
            Some(budget) => Usage {
                turns: budget.turns.unwrap_or(default.turns),
                tokens: budget.tokens.unwrap_or(default.tokens),
                time: budget.seconds.map_or(default.time, Duration::from_secs),
            },
            None => default,
        };
        Self { scope, most }
    }

    /// The time that is left after `used`, unless some part of the budget is spent.
    pub fn time_left(self, used: Usage) -> Result<Duration, ModelError> {
        let Self { scope, most } = self;
        let check = |used: u64, most: u64, unit: &str| {
            if used >= most {
                return Err(ModelError::Spent(format!("{most} {unit} for one {scope}")));
            }
            Ok(())
        };

        check(used.turns, most.turns, "turns")?;
        check(used.tokens, most.tokens, "tokens")?;
        check(used.time.as_secs(), most.time.as_secs(), "seconds")?;
        Ok(most.time - used.time)
    }
}
