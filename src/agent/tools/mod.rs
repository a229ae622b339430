//! The browser as tools for an agent, on the same page script and executor as a replay.
//!
//! [`Tool`] lists the tools, and turns an agent's JSON into typed [`arguments`]. MCP, the shell
//! and the library all get their definitions from it. [`ToolRunner`] carries calls out on a page,
//! and keeps those that worked as the steps of a routine.

pub mod arguments;
mod bounds;
mod definition;
mod effects;
mod input;
mod navigate;
mod outline;
mod parameter;
mod permission;
mod read;
mod refs;
mod reply;
mod runner;
mod screenshot;
mod secrets;
mod snapshot;
mod state;
mod steps;
mod target;

pub use bounds::Bounds;
pub use definition::{Tool, ToolAction};
pub use parameter::{Parameter, ParameterKind};
pub use permission::Ask;
pub use reply::ToolReply;
pub use runner::ToolRunner;
