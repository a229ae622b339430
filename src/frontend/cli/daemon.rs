//! `daemon` and `ui`, which run until they are told to end, and `service`, which writes the unit that
//! keeps the daemon running.

use tokio::sync::watch;

use super::args::{DaemonArgs, ServiceArgs, UiArgs};
use super::signals::interruption;
use super::terminal::{log, result, say};
use crate::app::daemon::service::{self, Manager};
use crate::app::daemon::{Daemon, Phase};
use crate::browser::launch::Source;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::frontend::ui;
use crate::store::workspace::Workspace;
use crate::sys::{env, files};

/// The variables that a service takes from this shell. None of them holds a secret.
const SERVICE_VARIABLES: [&str; 6] = [
    "PATH",
    "CHROME",
    "TZ",
    "RETREAD_CONFIG",
    "RETREAD_MODEL",
    "RETREAD_API_BASE",
];

const NATIVE_MANAGER: Manager = if cfg!(target_os = "macos") {
    Manager::Launchd
} else {
    Manager::Systemd
};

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

pub fn write_service(args: &ServiceArgs) -> Outcome<()> {
    let environment_failure = |error| Failure::new(FailureKind::Environment, error);
    let program = std::env::current_exe().map_err(environment_failure)?;
    let folder = std::env::current_dir().map_err(environment_failure)?;
    let variables: Vec<_> = SERVICE_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name, env::variable(name)?)))
        .collect();

    let manager = args.manager.unwrap_or(NATIVE_MANAGER);
    let unit = service::unit(manager, &program, &folder, &variables);
    if args.print {
        result(unit.text.trim_end());
        return Ok(());
    }

    std::fs::create_dir_all("runs")
        .and_then(|()| files::write(&unit.path, unit.text))
        .map_err(|error| files::write_failure(&unit.path, &error))?;

    let path = unit.path.display();
    say(format!("Wrote {path}. Start it with:\n  {}", unit.start));
    say("It does not see this shell's secrets. Put them in .env or the keyring.");
    Ok(())
}
