//! A Temporal development server on loopback.

use std::net::TcpListener;
use std::process::{Child, Command, Output, Stdio};

use data_encoding::BASE64;
use serde_json::Value;

use crate::harness::{JOB, Workspace, until, until_some};

/// Dropping it kills it.
pub struct Server {
    address: String,
    process: Child,
}

impl Server {
    pub fn start() -> Self {
        let free = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let process = Command::new("temporal")
            .args(["server", "start-dev", "--headless", "--ip", "127.0.0.1"])
            .args(["--port", &free.port().to_string()])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("`make test-fleet` installs temporal");
        let server = Self {
            address: free.to_string(),
            process,
        };

        let describe = ["operator", "namespace", "describe", "-n", "default"];
        until("the server answers", || {
            server.run(&describe).status.success()
        });
        server
    }

    /// A workspace with one routine, as each machine of a fleet has.
    pub fn workspace(&self, routine: &str) -> Workspace {
        let workspace = Workspace::empty()
            .with_env("TEMPORAL_ADDRESS", &self.address)
            .with_env("TZ", "UTC");
        workspace.write(JOB, routine);
        workspace
    }

    /// What Temporal's own command answers.
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ask(arguments)).unwrap()
    }

    /// Cancels the one workflow of a type.
    pub fn cancel(&self, kind: &str) {
        let query = format!("WorkflowType = '{kind}'");
        let id = until_some("it is listed", || {
            let listed = self.json(&["workflow", "list", "--query", &query]);
            listed[0]["execution"]["workflowId"]
                .as_str()
                .map(str::to_owned)
        });
        self.ask(&["workflow", "cancel", "-w", &id]);
    }

    /// All the data in a workflow's history, decoded.
    pub fn payloads(&self, workflow: &str) -> String {
        let history = self.ask(&["workflow", "show", "-w", workflow]);
        let mut bytes = Vec::new();
        for rest in history.split(r#""data": ""#).skip(1) {
            let (encoded, _) = rest.split_once('"').unwrap();
            bytes.extend(BASE64.decode(encoded.as_bytes()).unwrap());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn ask(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments:?}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn run(&self, arguments: &[&str]) -> Output {
        Command::new("temporal")
            .args(arguments)
            .args(["--address", &self.address, "-o", "json"])
            .output()
            .unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
