//! The systemd or launchd unit that keeps a workspace's daemon running.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::DEADLINE;
use crate::store::history::escape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Manager {
    Systemd,
    Launchd,
}

pub struct Unit {
    /// Where it belongs.
    pub path: PathBuf,
    pub text: String,
    /// The command that starts it, now and at each boot.
    pub start: String,
}

/// A unit that runs `program daemon` in `folder`, with these variables.
pub fn unit(manager: Manager, program: &Path, folder: &Path, variables: &[(&str, String)]) -> Unit {
    let (program, folder, patience) = (
        program.to_string_lossy(),
        folder.to_string_lossy(),
        DEADLINE.as_secs(),
    );
    let name = format!(
        "retread-{}",
        data_encoding::HEXLOWER.encode(&Sha256::digest(folder.as_bytes())[..4])
    );
    if manager == Manager::Launchd {
        let path = dirs::home_dir()
            .unwrap_or_default()
            .join(format!("Library/LaunchAgents/{name}.plist"));
        let variables: String = variables
            .iter()
            .map(|(name, value)| format!("<key>{name}</key><string>{}</string>", escape(value)))
            .collect();
        let (program, folder) = (escape(&program), escape(&folder));
        let text = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key><array><string>{program}</string><string>daemon</string></array>
  <key>WorkingDirectory</key><string>{folder}</string>
  <key>EnvironmentVariables</key><dict>{variables}</dict>
  <key>StandardErrorPath</key><string>{folder}/runs/daemon.log</string>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>{patience}</integer>
</dict></plist>
"#
        );
        return Unit {
            start: format!("launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{name}.plist"),
            path,
            text,
        };
    }
    let literal = |text: &str| text.replace('%', "%%").replace('\n', " ");
    let quoted = |text: &str| {
        format!(
            "\"{}\"",
            literal(text).replace('\\', "\\\\").replace('"', "\\\"")
        )
    };
    let variables: String = variables
        .iter()
        .map(|(name, value)| format!("Environment={}\n", quoted(&format!("{name}={value}"))))
        .collect();
    let (program, folder) = (quoted(&program), literal(&folder));
    // With KillMode=mixed only retread gets SIGTERM, so its browser lives until the running work is done.
    let text = format!(
        "[Unit]\nDescription=retread in {folder}\n\n[Service]\nExecStart={program} daemon\nWorkingDirectory={folder}\n{variables}\
        Restart=always\nRestartSec=10\nKillMode=mixed\nTimeoutStopSec={patience}\n\n[Install]\nWantedBy=default.target\n"
    );
    let path = dirs::config_dir()
        .unwrap_or_default()
        .join(format!("systemd/user/{name}.service"));
    Unit {
        path,
        text,
        start: format!(
            "loginctl enable-linger && systemctl --user daemon-reload && systemctl --user enable --now {name}"
        ),
    }
}
