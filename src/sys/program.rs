//! Runs a program that the user's config names.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

/// Why a program did not succeed.
#[derive(Debug, thiserror::Error)]
pub enum ProgramError {
    #[error("it is empty")]
    EmptyCommand,
    #[error("{program}: {cause}")]
    Io { program: String, cause: io::Error },
    #[error("{program} ended with {status}")]
    Failed { program: String, status: ExitStatus },
    #[error("{program} took over {} s", timeout.as_secs())]
    TimedOut { program: String, timeout: Duration },
}

/// Runs `command` in `folder`, with no shell in between, and with `input` on its standard input.
///
/// What it prints goes to standard error, since standard output may be carrying a report.
pub async fn run_with_input(
    command: &[String],
    input: &str,
    routine: &str,
    folder: &Path,
    timeout: Duration,
) -> Result<(), ProgramError> {
    let (program, arguments) = command.split_first().ok_or(ProgramError::EmptyCommand)?;
    let program = program.clone();

    let spawned = Command::new(&program)
        .args(arguments)
        .env("RETREAD_ROUTINE", routine)
        // The default workspace is the empty path, which `current_dir` refuses.
        .current_dir(Path::new(".").join(folder))
        .stdin(Stdio::piped())
        .stdout(io::stderr())
        .kill_on_drop(true)
        .spawn();
    let finished = async { write_input_and_wait(spawned?, input).await };

    match tokio::time::timeout(timeout, finished).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => Err(ProgramError::Failed { program, status }),
        Ok(Err(cause)) => Err(ProgramError::Io { program, cause }),
        Err(_) => Err(ProgramError::TimedOut { program, timeout }),
    }
}

async fn write_input_and_wait(mut child: Child, input: &str) -> io::Result<ExitStatus> {
    if let Some(mut stdin) = child.stdin.take() {
        // A program need not read its input.
        let _ = stdin.write_all(input.as_bytes()).await;
    }
    child.wait().await
}
