//! Runs a program that the user's config names.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use tokio::io::AsyncWriteExt;

/// Gives a program `input`, with no shell in between, and says why if it did not succeed. What it prints goes to standard error.
pub async fn feed(
    words: &[String],
    input: &str,
    routine: &str,
    folder: &Path,
    within: Duration,
) -> Result<(), String> {
    let (program, arguments) = words.split_first().ok_or("it is empty")?;
    let mut command = tokio::process::Command::new(program);
    command
        .args(arguments)
        .env("RETREAD_ROUTINE", routine)
        .current_dir(Path::new(".").join(folder));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(std::io::stderr())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| format!("{program}: {error}"))?;
    let running = async {
        if let Some(mut stdin) = child.stdin.take() {
            // A program need not read its input.
            let _ = stdin.write_all(input.as_bytes()).await;
        }
        child.wait().await
    };
    match tokio::time::timeout(within, running).await {
        Ok(Ok(status)) if status.success() => Ok(()),
        Ok(Ok(status)) => Err(format!("{program} ended with {status}")),
        Ok(Err(error)) => Err(format!("{program}: {error}")),
        Err(_) => Err(format!("{program} took over {} s", within.as_secs())),
    }
}
