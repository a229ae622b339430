//! The ways in: the command line, the MCP server and the dashboard.

pub mod cli;
pub mod mcp;
pub mod ui;
