//! Signals, and starting a process that stands apart from this one.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl-C, a request to end, or a closed terminal.
///
/// This is no `async fn`, because the handlers must be installed by the call and not by the first
/// poll: a signal in between would kill the process.
pub fn interruption() -> impl Future<Output = ()> {
    let kinds = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ];
    let mut listeners: Vec<_> = kinds.into_iter().flat_map(signal).collect();

    std::future::poll_fn(move |context| {
        for listener in &mut listeners {
            if listener.poll_recv(context).is_ready() {
                return Poll::Ready(());
            }
        }
        Poll::Pending
    })
}

/// Starts a process that outlives this one, and that Ctrl-C in this terminal does not reach.
pub fn spawn_detached(command: &mut tokio::process::Command) -> io::Result<tokio::process::Child> {
    command.process_group(0).spawn()
}

/// Has a program take this process's place, so that what ends the one ends the other.
pub async fn hand_over(mut command: Command) -> io::Result<ExitStatus> {
    Err(command.exec())
}
