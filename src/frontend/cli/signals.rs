//! The signals that ask a command to stop.

use std::task::Poll;

use tokio::signal::unix::{SignalKind, signal};

/// Completes on Ctrl-C, SIGTERM or a closed terminal.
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
