//! Replays a routine's steps on a page, and keeps the heals that prove themselves.
//!
//! | Part | Owns |
//! |---|---|
//! | [`Plan`] | The steps as a tree, each with its cache entry and its rejected heals |
//! | [`Runner`] | The position in the plan, the variables and the report |
//! | [`Gate`] | Every write, the marks that are made before it, and whether data changed |
//! | [`resolve`] | Finding one step's element, by each tier in turn |
//! | [`steps`] | What each verb does |
//! | [`effect`] | The wait after a step, which polls [`judge`](crate::domain::evidence::judge) |
//! | [`reentry`] | Entering a value again that the page has dropped or wiped |
//! | [`attendance`] | Handing a step to a person |
//! | [`SharedSignIn`] | Going on from the sign-in of a batch's earlier row |
//! | [`heals`] | Heals that wait for a proof, and what goes into the cache |
//!
//! `docs/design.md` follows one click through all of them.

mod arming;
mod attendance;
mod attended;
mod context;
mod dialogs;
mod effect;
mod filters;
mod gate;
mod heals;
mod mode;
mod outcome;
mod outputs;
mod plan;
mod reentry;
mod resolve;
mod resources;
mod results;
mod runner;
mod shared_sign_in;
mod steps;
mod values;

pub use attendance::{Attendant, Destination, Handover, Reason, Resumption};
pub use gate::{Consent, Gate, KeyLists, Progress};
pub use mode::Mode;
pub use plan::Plan;
pub use resources::Resources;
pub use runner::{Finished, Runner};
pub use shared_sign_in::{KeptSignIn, SharedSignIn, SignInEnding};
pub use steps::cookies::CookieJar;
pub use steps::task::{Task, TaskAttempt, TaskSolver};
pub use values::{RunArguments, RunValues, input_values};
