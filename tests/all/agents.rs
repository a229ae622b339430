//! The browser tools, in each of their forms, and the built-in agent.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use retread::Tools;
use serde_json::{Value, json};

use crate::harness::*;
use crate::model::{asking, reference, scripted};

#[test]
fn a_job_done_from_the_shell_is_saved_without_its_failed_attempts_and_replays() {
    let site = Site::with(&FORM.replace("<button>", "<label>PIN <input type=password name=pin></label><select name=s aria-label=Speed><option>Slow<option>Fast</select><button>"));
    let workspace = Workspace::empty().with_env("RETREAD_SECRET_PIN", "planted-77");
    let browser = |words: &[&str]| workspace.retread(&[&["browser"], words].concat());
    let outline = browser(&["visit", "/", "--base-url", &site.address, "--idle", "60"])
        .ok()
        .stdout;
    let save = reference(&outline, "button \"Save\"").unwrap();
    assert_eq!(browser(&["click", "Nothing"]).code, Some(1));
    assert!(
        browser(&[
            "fill",
            "Customer",
            "Acme",
            "--delay-ms",
            "1",
            "--incremental"
        ])
        .ok()
        .stdout
        .contains("updated: textbox \"Customer\"")
    );
    assert!(
        browser(&["fill", "PIN", "${secrets.pin}"])
            .ok()
            .stdout
            .contains("[filled]")
    );
    browser(&["select", "Speed", "Fast"]).ok();
    assert!(
        browser(&["click", save])
            .ok()
            .stdout
            .contains("heading \"Saved\"")
    );
    assert!(browser(&["click", save]).stdout.contains("no longer"));
    browser(&["save-routine", "job"]).ok();
    browser(&["close"]).ok();
    assert_eq!(
        workspace.run_with(&["--no-agent"]).passed()["steps"]
            .as_array()
            .unwrap()
            .len(),
        5,
        "{}",
        workspace.steps()
    );
    assert_eq!(
        site.posts(),
        ["/save customer=Acme&pin=planted-77&s=Fast"; 2]
    );
    workspace.assert_nowhere("planted-77");
}

#[test]
fn an_idle_session_ends_with_its_browser_and_browse_cuts_its_text() {
    let (site, workspace) = (
        Site::with(&format!("<h1>Long</h1><p>{}", "word ".repeat(2000))),
        Workspace::empty(),
    );
    workspace
        .retread(&[
            "browser",
            "--session",
            "mine",
            "--idle",
            "1",
            "visit",
            &site.address,
        ])
        .ok();
    until("its browser is gone", || workspace.browsers().is_empty());
    assert!(
        workspace
            .retread(&["browser", "snapshot", "--session", "mine"])
            .stdout
            .contains("expired")
    );
    let text = workspace.retread(&["browse", &site.address]).ok().stdout;
    assert!(
        text.starts_with("Long\nword") && text.contains("[cut: 6004 more") && text.len() < 4100,
        "{}",
        &text[3990..]
    );
    assert!(
        workspace
            .retread(&["browse", &format!("{}/none", site.address)])
            .stdout
            .contains("status 404")
    );
}

#[test]
fn the_tools_see_into_frames_and_explain_what_they_cannot_do() {
    let (site, workspace) = (Site::empty(), Workspace::empty());
    site.page("/", &format!(
        "<p>Intro</p>{}<iframe title=Inner src={}/inner></iframe><canvas onclick=\"fetch('/at', {{ method: 'POST', body: event.offsetX }})\" style='position:fixed;left:600px;top:0'></canvas>",
        invoices(&["A-1", "A-2"], "Approve"), site.other_address()
    ));
    site.page("/inner", "<x-a></x-a><script>customElements.define('x-a', class extends HTMLElement { constructor() { super(); this.attachShadow({ mode: 'closed' }).innerHTML = '<button>Deep</button>' } })</script>");
    block_on(async {
        let mut tools = Tools::new().workspace(workspace.path(""));
        let outline = tools
            .call(
                "browser_visit",
                json!({ "url": site.address, "wait_until": "load" }),
            )
            .await
            .text;
        assert!(
            outline.contains("- row \"A-2\"\n  - button \"Approve\"")
                && outline.contains("- button \"Deep\"")
                && !outline.contains("Intro"),
            "{outline}"
        );
        for (tool, arguments, is_error, said) in [
            (
                "snapshot",
                json!({ "tier": "full" }),
                false,
                "text \"Intro\"",
            ),
            ("snapshot", json!({ "max_chars": 90 }), false, "skip="),
            ("click", json!({ "target": "Approve" }), true, "2 elements"),
            ("click", json!({ "targt": "e1" }), true, "no parameter"),
            (
                "query",
                json!({ "css": "tr:last-child" }),
                false,
                "<td>A-2</td>",
            ),
            ("query", json!({ "css": "[" }), true, "selector"),
            (
                "screenshot",
                json!({ "path": "shot.png", "label": "#{n}" }),
                false,
                "#3: canvas",
            ),
            (
                "act",
                json!({ "steps": [{ "tool": "click", "x": 640, "y": 9 }, { "tool": "hover", "target": "e999" }, { "tool": "back" }] }),
                true,
                "1 more did not run",
            ),
        ] {
            let reply = tools.call(tool, arguments).await;
            assert!(
                reply.is_error == is_error && reply.text.contains(said),
                "{tool}: {}",
                reply.text
            );
        }
        tools.call("browser_close", json!({})).await;
    });
    assert_eq!(
        (site.posts(), workspace.path("shot.png").exists()),
        (vec!["/at 40".to_owned()], true)
    );
}

#[test]
fn the_bounds_hold_for_redirects_popups_files_and_scripts() {
    let (site, elsewhere, workspace) = (Site::empty(), Site::empty(), Workspace::empty());
    site.page("/", &format!("<a href=/away>Away</a><a href={0} target=_blank>Tab</a><button onclick=\"window.open('{0}')\">Popup</button><input type=file aria-label=File>", elsewhere.address));
    site.reply("/away", Reply::redirect(&elsewhere.address));
    workspace.write(".env", "A=b");
    workspace.write(
        "routines/out.yaml",
        format!(
            "retread: 1\nsteps: [{{ open: {}/away }}, {{ expect: heading, timeout: 1s }}]",
            site.address
        ),
    );
    block_on(async {
        let mut tools = Tools::new()
            .workspace(workspace.path(""))
            .allow_origin(&site.address);
        for (tool, arguments) in [
            ("click", json!({ "target": "Away" })),
            ("click", json!({ "target": "Tab" })),
            ("click", json!({ "target": "Popup" })),
            ("visit", json!({ "url": elsewhere.address })),
            (
                "visit",
                json!({ "url": format!("file://{}", workspace.path(".env").display()) }),
            ),
            ("upload", json!({ "target": "File", "paths": ".env" })),
            ("screenshot", json!({ "path": "new/../../out.png" })),
            ("evaluate", json!({ "script": "1" })),
            ("save_routine", json!({ "name": "../x" })),
            ("run_routine", json!({ "name": "out" })),
        ] {
            assert!(
                !tools
                    .call("visit", json!({ "url": site.address }))
                    .await
                    .is_error
            );
            let reply = tools.call(tool, arguments.clone()).await;
            assert!(reply.is_error, "{tool} {arguments}: {}", reply.text);
        }
        tools.call("close", json!({})).await;
    });
    assert!(
        elsewhere.received().is_empty(),
        "{:?}",
        elsewhere.received()
    );
}

#[test]
fn mcp_lists_the_tools_and_gives_errors_as_results() {
    let site = Site::with(FORM);
    let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
    let mut server = workspace
        .command(&["mcp"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        server.stdin.take().unwrap(),
        BufReader::new(server.stdout.take().unwrap()).lines(),
    );
    let mut ask = |method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })
        )
        .unwrap();
        if method == "initialize" {
            writeln!(
                input,
                "{}",
                json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
            )
            .unwrap();
        }
        serde_json::from_str::<Value>(&output.next().unwrap().unwrap()).unwrap()["result"].take()
    };
    ask(
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "t", "version": "1" } }),
    );
    assert_eq!(
        ask("tools/list", json!({}))["tools"]
            .as_array()
            .unwrap()
            .len(),
        Tools::definitions().as_array().unwrap().len()
    );
    assert_eq!(
        ask("tools/call", json!({ "name": "no_such" }))["isError"],
        true
    );
    assert_eq!(
        ask(
            "tools/call",
            json!({ "name": "run_routine", "arguments": { "name": "job" } })
        )["isError"],
        false
    );
    assert_eq!(
        ask("tools/call", json!({ "name": "browser_screenshot" }))["content"][1]["mimeType"],
        "image/png"
    );
    drop(input);
    assert!(server.wait().unwrap().success() && site.posts().len() == 1);
}

/// A model that fills the form with the task's last word, saves it, and says so.
fn clerk() -> Site {
    scripted(|question| {
        let customer = question.lines().next().unwrap().rsplit(' ').next().unwrap();
        let (action, target) = match (
            reference(question, "textbox \"Customer\""),
            reference(question, "button \"Save\""),
        ) {
            _ if question.contains("The shape:") => {
                return json!({ "answer": { "saved": true } }).to_string();
            }
            _ if question.contains("did not allow") => ("fail", None),
            (Some(field), _) if !question.contains("[value=") => ("fill", Some(field)),
            (_, Some(button)) => ("click", Some(button)),
            _ => ("done", None),
        };
        json!({ "action": action, "target": target, "value": customer }).to_string()
    })
}

#[test]
fn the_agent_asks_before_it_changes_data_and_its_work_becomes_a_routine() {
    let (site, model) = (Site::with(FORM), clerk());
    let workspace = asking(Workspace::empty(), &model);
    let task = ["do", "Order for Acme", "--url", &site.address];
    workspace.retread(&task).refused(1, "wants to send POST");
    assert!(site.posts().is_empty());
    workspace.write("answer", "y\n");
    workspace.write("shape.json", r#"{"type":"object","required":["saved"]}"#);
    let mut agreed = workspace.command(
        &[
            &task[..],
            &[
                "--json",
                "--schema",
                "shape.json",
                "-o",
                "routines/job.yaml",
            ],
        ]
        .concat(),
    );
    let said: Value = serde_json::from_slice(
        &agreed
            .stdin(std::fs::File::open(workspace.path("answer")).unwrap())
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    assert_eq!(
        (&said["answer"]["saved"], &said["turns"], &said["tokens"]),
        (&json!(true), &json!(4), &json!(400)),
        "{said}"
    );
    workspace.run_with(&["--no-agent"]).passed();
    assert_eq!(site.posts(), ["/save customer=Acme"; 2]);
}

#[test]
fn a_do_step_asks_the_model_once_and_then_replays_with_other_inputs() {
    let (site, model) = (Site::with(FORM), clerk());
    let workspace = asking(
        Workspace::with_settings(
            "inputs: { customer: Acme }",
            &site,
            "- do: Order for ${customer}\n- expect: heading \"Saved\"",
        ),
        &model,
    );
    workspace.run_with(&["--no-agent"]).failed("model");
    assert_eq!(workspace.run().passed()["model_calls"], 3);
    assert_eq!(
        workspace.run_with(&["-i", "customer=Bolt"]).passed()["model_calls"],
        0
    );
    assert_eq!(site.posts(), ["/save customer=Acme", "/save customer=Bolt"]);
}

#[test]
fn the_skill_goes_to_the_agents_that_are_there() {
    let workspace = Workspace::empty();
    let workspace = {
        let home = workspace.path("");
        workspace.with_env("HOME", home.to_str().unwrap())
    };
    workspace
        .retread(&["install-skill"])
        .refused(2, "no coding agent");
    workspace.write(".claude/settings.json", "{}");
    workspace.retread(&["install-skill"]).ok();
    assert!(
        workspace
            .read(".claude/skills/retread/SKILL.md")
            .starts_with("---\nname: retread")
            && !workspace.path(".codex").exists()
    );
}

#[test]
fn a_do_step_that_chose_a_row_is_not_replayed_for_another_input() {
    let site = Site::with(&format!(
        "<input aria-label=Reason>{}",
        invoices(&["A-1"], "Approve")
    ));
    let model = scripted(|question| {
        let (action, target) = match reference(question, "textbox \"Reason\"") {
            Some(field) if !question.contains("[value=") => ("fill", Some(field)),
            Some(_) => ("click", reference(question, "button \"Approve\"")),
            None => ("done", None),
        };
        json!({ "action": action, "target": target, "value": "For Acme" }).to_string()
    });
    let workspace = asking(
        Workspace::with_settings(
            "inputs: { customer: Acme }",
            &site,
            "- do: Approve for ${customer}",
        ),
        &model,
    );
    workspace.run().passed();
    workspace
        .run_with(&["-i", "customer=Bolt", "--no-agent"])
        .failed("model");
    assert!(
        workspace
            .retread(&["heals"])
            .ok()
            .stdout
            .contains("in row \"A-1\"")
    );
    workspace.retread(&["reject", "job", "--step", "2"]).ok();
    workspace.run_with(&["--no-agent"]).failed("model");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_field_that_saves_itself_does_so_before_the_browser_closes() {
    let site = Site::with(
        "<input aria-label=Note oninput=\"clearTimeout(window.t); t = setTimeout(() => fetch('/note', { method: 'POST', body: value }), 900)\">",
    );
    block_on(async {
        let workspace = Workspace::empty();
        let mut tools = Tools::new().workspace(workspace.path(""));
        tools
            .call("browser_visit", json!({ "url": site.address }))
            .await;
        assert!(
            tools
                .call(
                    "browser_fill",
                    json!({ "target": "Note", "value": "${secrets.NO}" })
                )
                .await
                .is_error
        );
        tools
            .call("browser_fill", json!({ "target": "Note", "value": "hi" }))
            .await;
        tools.call("browser_close", json!({})).await;
    });
    assert_eq!(site.posts(), ["/note hi"]);
}
