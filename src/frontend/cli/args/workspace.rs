//! The flags of the commands that look after a workspace's routines, heals and keys.

use std::path::PathBuf;

use clap::Args;

#[derive(Args)]
pub struct ReviewArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// Only this step's heal
    #[arg(long, value_name = "N")]
    pub step: Option<usize>,
    /// That step's Nth heal, in place of its newest
    #[arg(long, value_name = "N", requires = "step")]
    pub variant: Option<usize>,
}

#[derive(Args)]
pub struct AllowArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// The step whose write was stopped
    #[arg(long, value_name = "N")]
    pub step: usize,
    /// A field that may differ from the recording
    #[arg(long, value_name = "NAME", required = true)]
    pub field: Vec<String>,
}

#[derive(Args)]
pub struct KeysArgs {
    /// The routine's name
    pub routine: String,
    /// Count this key as finished
    #[arg(long, value_name = "KEY")]
    pub done: Vec<String>,
    /// Have this key done again
    #[arg(long, value_name = "KEY")]
    pub forget: Vec<String>,
    /// Have every key done again
    #[arg(long)]
    pub forget_all: bool,
    /// The keys of the runs with this saved sign-in, in place of the routine's own
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// Keep what can be read of a damaged key file, and have the rest done again
    #[arg(long)]
    pub repair: bool,
    /// The keys that the workers of this Temporal queue share, in place of the workspace's
    #[cfg(feature = "fleet")]
    #[arg(long, value_name = "NAME", conflicts_with = "repair")]
    pub queue: Option<String>,
}

#[derive(Args)]
pub struct ImportArgs {
    /// Recorder JSON, or a .side file
    pub file: PathBuf,
    /// The routine file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Which of a .side file's tests
    #[arg(long, value_name = "NAME")]
    pub test: Option<String>,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A path, or a name in routines/
    pub routine: PathBuf,
    /// By default recorder for a .json file, and otherwise playwright
    #[arg(long, value_parser = ["playwright", "recorder"])]
    pub format: Option<String>,
    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Replace the file if it exists
    #[arg(long, requires = "output")]
    pub force: bool,
}
