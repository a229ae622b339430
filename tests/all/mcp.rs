//! The browser tools over MCP.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::harness::*;

/// A client of `retread mcp`, after the handshake.
struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn connect(workspace: &Workspace) -> Self {
        let mut command = workspace.command(&["mcp"]);
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self { server, replies };

        let introduction = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "test", "version": "1" },
        });
        client.ask("initialize", introduction);
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        let reply = self.replies.next().unwrap().unwrap();
        serde_json::from_str::<Value>(&reply).unwrap()["result"].take()
    }

    /// Closes the server's input, at which it must end in good order.
    #[track_caller]
    fn close(mut self) {
        assert!(self.server.wait().unwrap().success());
    }
}

#[test]
fn every_tool_is_listed() {
    let workspace = Workspace::empty();
    let mut client = Client::connect(&workspace);
    let listed = client.ask("tools/list", json!({}));
    assert_eq!(
        list(&listed["tools"]).len(),
        list(&retread::Tools::definitions()).len()
    );
    client.close();
}

#[test]
fn an_error_is_given_as_a_result() {
    let workspace = Workspace::empty();
    let mut client = Client::connect(&workspace);
    assert_eq!(
        client.ask("tools/call", json!({ "name": "no_such" }))["isError"],
        true
    );
    client.close();
}

#[test]
fn a_routine_is_run() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
    let mut client = Client::connect(&workspace);

    let call = json!({ "name": "run_routine", "arguments": { "name": "job" } });
    assert_eq!(client.ask("tools/call", call)["isError"], false);
    client.close();
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_screenshot_is_given_as_an_image() {
    let workspace = Workspace::empty();
    let mut client = Client::connect(&workspace);
    let result = client.ask("tools/call", json!({ "name": "browser_screenshot" }));
    assert_eq!(result["content"][1]["mimeType"], "image/png");
    client.close();
}
