//! The browser tools over MCP.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::*;

/// A client of `retread mcp`, after the handshake.
struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Client {
    fn connect(workspace: &Workspace) -> Self {
        Self::of(workspace.command(&["mcp"]))
    }

    fn of(mut command: Command) -> Self {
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
        self.hears("\"id\":1,")["result"].take()
    }

    /// Calls `run_routine`, and does not wait for its reply.
    fn start_job(&mut self, id: u32) {
        let params = json!({ "name": "run_routine", "arguments": { "name": "job" }, "_meta": { "progressToken": id } });
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params }));
    }

    fn cancel(&mut self, id: u32) {
        let params = json!({ "requestId": id });
        self.send(
            json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": params }),
        );
    }

    /// Reads up to the first message that has these words.
    fn hears(&mut self, words: &str) -> Value {
        let line = self
            .replies
            .find(|line| line.as_ref().unwrap().contains(words));
        serde_json::from_str(&line.unwrap().unwrap()).unwrap()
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

#[test]
fn only_a_tool_that_reads_says_so() {
    let workspace = Workspace::empty();
    let mut client = Client::connect(&workspace);
    let listed = client.ask("tools/list", json!({}));
    let only_reads = |name: &str| {
        let tool = list(&listed["tools"])
            .iter()
            .find(|tool| tool["name"] == name);
        tool.unwrap()["annotations"]["readOnlyHint"].clone()
    };

    assert_eq!(
        [only_reads("browser_snapshot"), only_reads("run_routine")],
        [true, false]
    );
    client.close();
}

#[test]
fn progress_names_the_step_of_a_routine_in_the_given_workspace() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
    let mut command =
        workspace.command(&["mcp", "--workspace", workspace.path("").to_str().unwrap()]);
    command.current_dir("/");
    let mut client = Client::of(command);

    client.start_job(7);

    assert_eq!(client.hears("step 2")["params"]["progressToken"], 7);
    client.hears("passed");
    client.close();
}

#[test]
fn a_cancelled_call_writes_nothing_whether_it_runs_or_waits() {
    for flags in [&["mcp"][..], &["mcp", "--session", "kept"]] {
        let site = Site::empty();
        let gate = site.hold("/", Reply::html(FORM));
        let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
        let mut client = Client::of(workspace.command(flags));

        client.start_job(7);
        until("the run has begun", || !site.received().is_empty());
        client.start_job(8);
        client.cancel(8);
        client.cancel(7);
        client.ask("ping", json!({}));
        gate.open();

        // It has its turn after both.
        client.ask("tools/call", json!({ "name": "browser_close" }));
        client.close();
        assert!(site.posts().is_empty(), "{flags:?}");
    }
}
