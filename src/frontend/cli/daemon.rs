//! `daemon` and `ui`, which run until they are told to end.

use tokio::sync::watch;

use super::args::{DaemonArgs, UiArgs};
use super::terminal::{log, say};
use crate::app::daemon::{Daemon, Phase};
use crate::browser::launch::Source;
use crate::domain::report::Outcome;
use crate::frontend::ui;
use crate::store::workspace::Workspace;
use crate::sys::os::process::interruption;

pub async fn serve(workspace: Workspace, args: DaemonArgs) -> Outcome<()> {
    let source = Source::chosen(args.cdp, false);
    until_signalled(async |phase| {
        let daemon = Daemon::new(workspace, source, args.jobs, phase, log);
        daemon.serve().await
    })
    .await
}

pub async fn serve_dashboard(workspace: Workspace, args: UiArgs) -> Outcome<()> {
    let options = ui::Options {
        workspace,
        port: args.port,
        cdp: args.cdp,
        log,
    };
    let announce = |address| say(format!("The dashboard is at {address}"));
    until_signalled(async |phase| ui::serve(options, phase, announce).await).await
}

/// Tells `work` to drain at the first signal, and to stop at the second.
async fn until_signalled(
    work: impl AsyncFnOnce(watch::Receiver<Phase>) -> Outcome<()>,
) -> Outcome<()> {
    let first_signal = interruption();
    let (phase, phase_receiver) = watch::channel(Phase::Working);

    let follow_signals = async {
        first_signal.await;
        let second_signal = interruption();
        log("Letting running work finish. A second signal cuts it off.".into());
        phase.send_replace(Phase::Draining);

        second_signal.await;
        phase.send_replace(Phase::Stopping);
        std::future::pending().await
    };

    tokio::select! {
        served = work(phase_receiver) => served,
        never = follow_signals => never,
    }
}
