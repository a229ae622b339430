//! A screen for the few tests that need a real window.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// An X server of its own, on Linux. Other systems have their screen.
pub struct Display {
    server: Option<Child>,
    /// The value for `DISPLAY`.
    pub name: String,
}

impl Display {
    /// Returns once it takes windows.
    pub fn start() -> Self {
        if !cfg!(target_os = "linux") {
            return Self {
                server: None,
                name: String::new(),
            };
        }
        let mut server = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("`scripts/setup display` installs Xvfb");

        let mut number = String::new();
        BufReader::new(server.stdout.take().unwrap())
            .read_line(&mut number)
            .unwrap();
        Self {
            server: Some(server),
            name: format!(":{}", number.trim()),
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            let _ = server.kill();
            let _ = server.wait();
        }
    }
}
