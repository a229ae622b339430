//! The file by which systemd, launchd or the Task Scheduler keeps a workspace's daemon running.

use std::path::{Path, PathBuf};
use std::time::Duration;

use askama::Template;
use sha2::{Digest, Sha256};

use super::policy::DEFAULT_DEADLINE;
use crate::sys::env;

/// How long the service manager lets the daemon take to end: as long as a run may last.
const STOP_TIMEOUT: Duration = DEFAULT_DEADLINE;
/// Keeps a daemon that can't start below systemd's limit on restarts, at which it would give up.
const RESTART_DELAY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
    TaskScheduler,
}

/// A service manager's file for one daemon.
pub struct Unit {
    /// Where it belongs.
    pub path: PathBuf,
    pub text: String,
    /// The command that starts it, at once and at each boot or sign-in.
    pub start: String,
    /// Whether its manager wants it in UTF-16.
    is_wide: bool,
}

impl Unit {
    pub fn bytes(&self) -> Vec<u8> {
        if !self.is_wide {
            return self.text.clone().into();
        }
        let marked = format!("\u{feff}{}", self.text);
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }
}

impl Manager {
    pub fn native() -> Self {
        match std::env::consts::OS {
            "macos" => Self::Launchd,
            "windows" => Self::TaskScheduler,
            _ => Self::Systemd,
        }
    }

    /// Whether its file can set environment variables.
    pub fn takes_variables(self) -> bool {
        self != Self::TaskScheduler
    }
}

/// A task that starts at sign-in, and again every few minutes unless it is running.
#[derive(Template)]
#[template(path = "app/daemon/task.xml")]
struct Task<'a> {
    service: &'a Service<'a>,
    user: String,
}

/// What a unit says, for any manager. It renders as launchd's property list.
#[derive(Template)]
#[template(path = "app/daemon/launchd.plist")]
struct Service<'a> {
    name: String,
    program: &'a str,
    folder: &'a str,
    variables: &'a [(String, String)],
    /// The file from which the daemon takes further variables.
    variables_file: Option<String>,
    stop_timeout_seconds: u64,
}

/// Each workspace has a service of its own.
fn name_for(folder: &Path) -> String {
    let hash = Sha256::digest(folder.to_string_lossy().as_bytes());
    format!("retread-{}", data_encoding::HEXLOWER.encode(&hash[..4]))
}

/// Where a workspace's service keeps a file of its own. It is outside the workspace, which may be
/// shared.
pub fn own_file(folder: &Path, extension: &str) -> PathBuf {
    let name = format!("{}.{extension}", name_for(folder));
    dirs::config_dir()
        .unwrap_or_default()
        .join("retread")
        .join("services")
        .join(name)
}

/// A unit that runs `program daemon` in `folder`, with these environment variables.
pub fn unit(
    manager: Manager,
    program: &Path,
    folder: &Path,
    variables: &[(String, String)],
    variables_file: Option<&Path>,
) -> Unit {
    let service = Service {
        name: name_for(folder),
        program: &program.to_string_lossy(),
        folder: &folder.to_string_lossy(),
        variables,
        variables_file: variables_file.map(|path| path.to_string_lossy().into_owned()),
        stop_timeout_seconds: STOP_TIMEOUT.as_secs(),
    };
    match manager {
        Manager::Systemd => systemd_unit(&service),
        Manager::Launchd => launchd_unit(&service),
        Manager::TaskScheduler => scheduled_task(&service, own_file(folder, "xml")),
    }
}

fn scheduled_task(service: &Service, path: PathBuf) -> Unit {
    let account = ["USERDOMAIN", "USERNAME"]
        .into_iter()
        .filter_map(env::variable);
    let user = Vec::from_iter(account).join("\\");
    Unit {
        text: format!("{}\n", Task { service, user }),
        start: format!(
            "schtasks /Create /F /TN {} /XML \"{}\"",
            service.name,
            path.display()
        ),
        is_wide: true,
        path,
    }
}

fn launchd_unit(service: &Service) -> Unit {
    let path_in_home = format!("Library/LaunchAgents/{}.plist", service.name);
    Unit {
        path: dirs::home_dir().unwrap_or_default().join(&path_in_home),
        text: format!("{service}\n"),
        start: format!("launchctl bootstrap gui/$(id -u) ~/{path_in_home}"),
        is_wide: false,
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
        is_wide: false,
    }
}

fn systemd_text(service: &Service) -> String {
    let folder = systemd_literal(service.folder);
    let mut command = format!("{} daemon", systemd_quoted(service.program));
    if let Some(file) = &service.variables_file {
        command += &format!(" --variables {}", systemd_quoted(file));
    }
    let mut lines = vec![
        "[Unit]".to_owned(),
        format!("Description=retread in {folder}"),
        String::new(),
        "[Service]".to_owned(),
        format!("ExecStart={command}"),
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
