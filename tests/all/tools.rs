//! The browser tools as a library: what they see and say, and the limits that they keep.

use retread::{ToolReply, Tools};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::harness::*;

/// The tools in a workspace of their own, with blocking calls. Dropping it closes their browser.
struct Agent {
    tools: Tools,
    runtime: Runtime,
    workspace: Workspace,
}

impl Agent {
    fn new(tools: Tools) -> Self {
        let workspace = Workspace::empty();
        Self {
            tools: tools.workspace(workspace.path("")),
            runtime: Builder::new_current_thread().enable_all().build().unwrap(),
            workspace,
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> ToolReply {
        self.runtime.block_on(self.tools.call(tool, arguments))
    }

    /// The text of a call that must succeed.
    #[track_caller]
    fn succeeds(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments);
        assert!(!reply.is_error, "{tool}: {}", reply.text);
        reply.text
    }

    /// The text of a call that must fail.
    #[track_caller]
    fn fails(&mut self, tool: &str, arguments: Value) -> String {
        let reply = self.call(tool, arguments.clone());
        assert!(reply.is_error, "{tool} {arguments}: {}", reply.text);
        reply.text
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        self.call("browser_close", json!({}));
    }
}

/// An agent on a page with text, a table, a canvas, and a cross-site frame whose button is in a
/// closed shadow root. Also gives the page's first outline.
fn on_mixed_page() -> (Site, Agent, String) {
    let site = Site::empty();
    let table = invoices(&["A-1", "A-2"], "Approve");
    let other = site.other_address();
    site.page(
        "/",
        &format!(
            "{SEND}<p>Intro</p>{table}<iframe title=Inner src={other}/inner></iframe>
             <canvas onclick='send(event.offsetX)' style='position:fixed;left:600px;top:0'>
             </canvas>"
        ),
    );
    site.page(
        "/inner",
        "<x-a></x-a>
         <script>
           customElements.define('x-a', class extends HTMLElement {
             constructor() {
               super();
               this.attachShadow({ mode: 'closed' }).innerHTML = '<button>Deep</button>';
             }
           });
         </script>",
    );

    let mut agent = Agent::new(Tools::new());
    let outline = agent.succeeds(
        "browser_visit",
        json!({ "url": site.address, "wait_until": "load" }),
    );
    (site, agent, outline)
}

#[test]
fn an_outline_has_every_control_in_its_place() {
    let (_site, _agent, outline) = on_mixed_page();
    assert_contains(&outline, "- row \"A-2\"\n  - button \"Approve\"");
    assert_contains(&outline, r#"- button "Deep""#);
}

#[test]
fn only_a_full_snapshot_has_the_text() {
    let (_site, mut agent, outline) = on_mixed_page();
    assert_lacks(outline, "Intro");
    assert_contains(
        agent.succeeds("snapshot", json!({ "tier": "full" })),
        r#"text "Intro""#,
    );
}

#[test]
fn a_cut_snapshot_says_how_to_see_the_rest() {
    let (_site, mut agent, _) = on_mixed_page();
    assert_contains(
        agent.succeeds("snapshot", json!({ "max_chars": 90 })),
        "skip=",
    );
}

#[test]
fn a_call_that_cannot_be_made_is_explained() {
    let (site, mut agent, _) = on_mixed_page();
    assert_contains(
        agent.fails("click", json!({ "target": "Approve" })),
        "2 elements",
    );
    assert_contains(
        agent.fails("click", json!({ "targt": "e1" })),
        "no parameter",
    );
    assert_contains(agent.fails("query", json!({ "css": "[" })), "selector");
    assert!(site.posts().is_empty());
}

#[test]
fn query_gives_the_markup() {
    let (_site, mut agent, _) = on_mixed_page();
    assert_contains(
        agent.succeeds("query", json!({ "css": "tr:last-child" })),
        "<td>A-2</td>",
    );
}

#[test]
fn a_screenshot_is_saved_with_its_labels_listed() {
    let (_site, mut agent, _) = on_mixed_page();
    let listed = agent.succeeds("screenshot", json!({ "path": "shot.png", "label": "#{n}" }));
    assert_contains(listed, "#3: canvas");
    assert!(agent.workspace.path("shot.png").exists());
}

#[test]
fn act_stops_at_its_first_failure() {
    let (site, mut agent, _) = on_mixed_page();
    let steps = json!([
        { "tool": "click", "x": 640, "y": 9 },
        { "tool": "hover", "target": "e999" },
        { "tool": "back" },
    ]);
    assert_contains(
        agent.fails("act", json!({ "steps": steps })),
        "1 more did not run",
    );

    drop(agent);
    assert_eq!(site.posts(), ["/did 40"]);
}

#[test]
fn a_secret_that_is_not_set_cannot_be_filled_in() {
    let site = Site::with("<input aria-label=Note>");
    let mut agent = Agent::new(Tools::new());
    agent.succeeds("browser_visit", json!({ "url": site.address }));
    agent.fails(
        "browser_fill",
        json!({ "target": "Note", "value": "${secrets.NO}" }),
    );
}

#[test]
fn a_field_that_saves_itself_does_so_before_the_browser_closes() {
    let site = Site::with(&format!(
        "{SEND}<input aria-label=Note
           oninput='clearTimeout(window.t); t = setTimeout(() => send(value), 900)'>"
    ));
    let mut agent = Agent::new(Tools::new());
    agent.succeeds("browser_visit", json!({ "url": site.address }));
    agent.succeeds("browser_fill", json!({ "target": "Note", "value": "hi" }));

    agent.call("browser_close", json!({}));
    assert_eq!(site.posts(), ["/did hi"]);
}

/// An agent that may load only one site, whose page has several ways to another.
struct Limited {
    agent: Agent,
    site: Site,
    elsewhere: Site,
}

impl Limited {
    fn new() -> Self {
        let elsewhere = Site::empty();
        let away = &elsewhere.address;
        let site = Site::with(&format!(
            "<a href=/away>Away</a>
             <a href={away} target=_blank>Tab</a>
             <button onclick='window.open(`{away}`)'>Popup</button>
             <input type=file aria-label=File>"
        ));
        site.reply("/away", Reply::redirect(away));

        let agent = Agent::new(Tools::new().allow_origin(&site.address));
        Self {
            agent,
            site,
            elsewhere,
        }
    }

    /// From the site's page, this call must fail, and nothing may reach the other site.
    #[track_caller]
    fn assert_refuses(&mut self, tool: &str, arguments: Value) {
        self.agent
            .succeeds("visit", json!({ "url": self.site.address }));
        self.agent.fails(tool, arguments);
        assert!(
            self.elsewhere.received().is_empty(),
            "{:?}",
            self.elsewhere.received()
        );
    }
}

#[test]
fn no_way_leads_to_an_origin_that_is_not_allowed() {
    let mut limited = Limited::new();
    for target in ["Away", "Tab", "Popup"] {
        limited.assert_refuses("click", json!({ "target": target }));
    }
    limited.assert_refuses("visit", json!({ "url": limited.elsewhere.address }));
}

#[test]
fn a_routine_that_an_agent_runs_keeps_to_the_allowed_origins() {
    let mut limited = Limited::new();
    let address = &limited.site.address;
    let routine =
        format!("steps: [{{ open: {address}/away }}, {{ expect: heading, timeout: 1s }}]");
    limited.agent.workspace.write_routine("out", &routine);

    limited.assert_refuses("run_routine", json!({ "name": "out" }));
}

#[test]
fn private_files_cannot_be_read() {
    let mut limited = Limited::new();
    limited.agent.workspace.write(".env", "A=b");
    let address = format!("file://{}", limited.agent.workspace.path(".env").display());

    limited.assert_refuses("visit", json!({ "url": address }));
    limited.assert_refuses("upload", json!({ "target": "File", "paths": ".env" }));
}

#[test]
fn nothing_is_written_outside_the_workspace() {
    let mut limited = Limited::new();
    limited.assert_refuses("screenshot", json!({ "path": "new/../../out.png" }));
    limited.assert_refuses("save_routine", json!({ "name": "../x" }));
}

#[test]
fn scripts_are_off_by_default() {
    Limited::new().assert_refuses("evaluate", json!({ "script": "1" }));
}
