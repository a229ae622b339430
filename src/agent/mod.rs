//! The browser as tools for an agent, and the built-in agent that uses them.

pub mod answer;
pub mod solver;
pub mod task;
pub mod tools;
