//! The systemd or launchd unit that keeps a workspace's daemon running.

use std::path::{Path, PathBuf};
use std::time::Duration;

use askama::Template;
use sha2::{Digest, Sha256};

use super::policy::DEFAULT_DEADLINE;

/// How long the service manager lets the daemon take to end: as long as a run may last.
const STOP_TIMEOUT: Duration = DEFAULT_DEADLINE;
/// Keeps a daemon that can't start below systemd's limit on restarts, at which it would give up.
const RESTART_DELAY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

/// A service manager's file for one daemon.
pub struct Unit {
    /// Where it belongs.
    pub path: PathBuf,
    pub text: String,
    /// The command that starts it, at once and at each boot.
    pub start: String,
}

/// What a unit says, for either manager. It renders as launchd's property list.
#[derive(Template)]
#[template(path = "app/daemon/launchd.plist")]
struct Service<'a> {
    name: String,
    program: &'a str,
    folder: &'a str,
    variables: &'a [(&'a str, String)],
    stop_timeout_seconds: u64,
}

/// A unit that runs `program daemon` in `folder`, with these environment variables.
pub fn unit(manager: Manager, program: &Path, folder: &Path, variables: &[(&str, String)]) -> Unit {
    let program = program.to_string_lossy();
    let folder = folder.to_string_lossy();
    // Each workspace has a unit of its own.
    let folder_hash = data_encoding::HEXLOWER.encode(&Sha256::digest(folder.as_bytes())[..4]);

    let service = Service {
        name: format!("retread-{folder_hash}"),
        program: &program,
        folder: &folder,
        variables,
        stop_timeout_seconds: STOP_TIMEOUT.as_secs(),
    };
    match manager {
        Manager::Systemd => systemd_unit(&service),
        Manager::Launchd => launchd_unit(&service),
    }
}

fn launchd_unit(service: &Service) -> Unit {
    let path_in_home = format!("Library/LaunchAgents/{}.plist", service.name);
    Unit {
        path: dirs::home_dir().unwrap_or_default().join(&path_in_home),
        text: format!("{service}\n"),
        start: format!("launchctl bootstrap gui/$(id -u) ~/{path_in_home}"),
    }
}

fn systemd_unit(service: &Service) -> Unit {
    let name = &service.name;
    let config_folder = dirs::config_dir().unwrap_or_default();
    Unit {
        path: config_folder.join(format!("systemd/user/{name}.service")),
        text: systemd_text(service),
        start: format!(
            "loginctl enable-linger && systemctl --user daemon-reload && \
             systemctl --user enable --now {name}"
        ),
    }
}

fn systemd_text(service: &Service) -> String {
    let folder = systemd_literal(service.folder);
    let mut lines = vec![
        "[Unit]".to_owned(),
        format!("Description=retread in {folder}"),
        String::new(),
        "[Service]".to_owned(),
        format!("ExecStart={} daemon", systemd_quoted(service.program)),
        format!("WorkingDirectory={folder}"),
    ];

    for (variable, value) in service.variables {
        let assignment = systemd_quoted(&format!("{variable}={value}"));
        lines.push(format!("Environment={assignment}"));
    }

    lines.extend([
        "Restart=always".to_owned(),
        format!("RestartSec={}", RESTART_DELAY.as_secs()),
        // Only retread gets SIGTERM, so its browser lives until the running work is done.
        "KillMode=mixed".to_owned(),
        format!("TimeoutStopSec={}", service.stop_timeout_seconds),
        String::new(),
        "[Install]".to_owned(),
        "WantedBy=default.target".to_owned(),
    ]);
    lines.join("\n") + "\n"
}

/// Text on one line, in which systemd expands no `%` specifier.
fn systemd_literal(text: &str) -> String {
    text.replace('%', "%%").replace('\n', " ")
}

/// Text as one word of a systemd setting.
fn systemd_quoted(text: &str) -> String {
    let escaped = systemd_literal(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"");
    format!("\"{escaped}\"")
}
