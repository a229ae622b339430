//! The flags of `do`, `browse`, `browser` and `mcp`.

use std::path::PathBuf;

use clap::{Args, value_parser};

use super::tool_call::ToolCommand;
use crate::app::toolbox::ToolOptions;

#[derive(Args)]
pub struct DoArgs {
    /// What to do, in plain words. Name a password as ${secrets.NAME}
    pub task: String,
    /// Where to start
    #[arg(long)]
    pub url: String,
    /// Save what was done as this routine
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
    /// Give the answer as JSON that fits the JSON Schema in this file
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// Change data without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Print the answer, the turns and the tokens as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub options: ToolOptions,
}

#[derive(Args)]
pub struct BrowseArgs {
    pub url: String,
    /// Cut the text after this many characters
    #[arg(long, value_name = "N", default_value_t = 4000)]
    pub max_chars: u64,
    #[command(flatten)]
    pub options: ToolOptions,
}

#[derive(Args)]
pub struct SessionArgs {
    /// The browser session to work in. It outlives this process
    #[arg(long, value_name = "NAME", global = true)]
    pub session: Option<String>,
    /// End a session that starts now after this many idle seconds
    #[arg(long, value_name = "SECONDS", default_value_t = 300, global = true)]
    #[arg(value_parser = value_parser!(u64).range(1..=604_800))]
    pub idle: u64,
    #[command(flatten)]
    pub options: ToolOptions,
}

#[derive(Args)]
pub struct BrowserArgs {
    #[command(flatten)]
    pub session: SessionArgs,
    #[command(subcommand)]
    pub call: ToolCommand,
}

#[derive(Args)]
pub struct McpArgs {
    /// The folder that holds routines/. By default, the one that it is started in
    #[arg(long, value_name = "FOLDER")]
    pub workspace: Option<PathBuf>,
    #[command(flatten)]
    pub session: SessionArgs,
}
