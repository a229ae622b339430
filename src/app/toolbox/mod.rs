//! The agent's tools with a browser of their own, and the tools that save and run routines.

mod browser;
mod options;
mod routines;
mod save;
mod tools;

pub use browser::AgentBrowser;
pub use options::ToolOptions;
pub use tools::Tools;
