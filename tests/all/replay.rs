//! Running routines on a site that has not changed.

use crate::harness::*;

fn hand_written() -> (Site, Workspace) {
    let site = Site::with(&format!("<output aria-label=Due>007</output>{FORM}"));
    let workspace = Workspace::with_settings(
        "inputs: { who: no }",
        &site,
        r#"
        - { read: status "Due", as: due }
        - { fill: textbox "Customer", with: '${who} ${due}' }
        - click: button "Save"
        - expect: heading "Saved"
        "#,
    );
    (site, workspace)
}

#[test]
fn defaults_and_outputs_reach_later_steps_as_they_were_written() {
    let (site, workspace) = hand_written();
    assert_eq!(workspace.run().passed()["outputs"]["due"], "007");
    assert_eq!(site.posts(), ["/save customer=no+007"]);
}

#[test]
fn an_inputs_value_is_only_ever_data() {
    let (site, workspace) = hand_written();
    workspace.run_with(&["--input", "who=\"é${due}"]).passed();
    assert_eq!(site.posts(), ["/save customer=%22%C3%A9%24%7Bdue%7D+007"]);
}

#[test]
fn a_hand_written_routine_learns_its_selectors() {
    let (_site, workspace) = hand_written();
    assert_eq!(workspace.run().passed()["steps"][3]["found_by"], "target");
    assert_eq!(workspace.run().passed()["steps"][3]["found_by"], "cache");
}

#[test]
fn a_healthy_step_takes_at_most_three_round_trips() {
    let site = Site::with(&form_with(
        "<label><input type=checkbox name=fast> Fast</label>
         <button type=button onclick='this.nextElementSibling.value++'>More</button>
         <input name=n value=0 readonly>",
    ));
    let workspace = Workspace::played(
        &site,
        r#"
        - { fill: textbox "Customer", with: Acme }
        - check: checkbox "Fast"
        - click: button "More"
        - click: button "Save"
        "#,
    );

    let report = workspace.run().passed();
    for step in &list(&report["steps"])[1..4] {
        assert_eq!(step["found_by"], "cache", "{step}");
        assert!(step["round_trips"].as_u64().unwrap() <= 3, "{step}");
    }
    assert_eq!(site.posts(), ["/save customer=Acme&fast=on&n=1"; 2]);
}

#[test]
fn a_failure_explains_itself() {
    let site = Site::with(&FORM.replace("Save", "Discard"));
    let workspace = Workspace::with_steps(&site, r#"- { goal: Keep it, click: button "Save" }"#);
    let error = workspace.with_short_timeout().run().failed("target_gone");

    assert_eq!(error["step"], 2);
    assert_eq!(error["line"], 6);
    assert_eq!(error["goal"], "Keep it");
    assert_contains(text(&error["message"]), r#"button "Save""#);
    assert_contains(error["candidates"].to_string(), "Discard");
    assert!(text(&error["screenshot"]).ends_with(".png"));
    assert!(error["hint"].is_string());
    assert!(site.posts().is_empty());
}

#[test]
fn base_url_moves_a_run_to_another_site() {
    let (site, workspace) = Workspace::redesigned(FORM);
    let staging = Site::with(FORM);

    workspace
        .run_with(&["--base-url", &staging.address])
        .passed();
    assert_eq!(staging.posts(), ["/save customer=Acme"]);
    assert!(site.posts().is_empty());
}

#[test]
fn a_dry_run_stops_before_the_write() {
    let (site, workspace) = Workspace::redesigned(FORM);
    let report = workspace.run_with(&["--dry-run"]).passed();
    assert_eq!(report["steps"][2]["status"], "skipped");
    assert!(site.posts().is_empty());
}

#[test]
fn a_write_that_the_server_refused_is_not_sent_again() {
    let (site, workspace) = Workspace::redesigned(FORM);
    site.reply("/save", Reply::html("<h1>Oops</h1>").status(500));
    workspace.with_short_timeout().run().failed("site_down");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_step_that_lost_its_effect_fails() {
    let (_site, workspace) =
        Workspace::redesigned(&FORM.replace("<button>", "<button type=button>"));
    workspace.with_short_timeout().run().failed("no_effect");
}

#[test]
fn a_covered_target_is_waited_for() {
    let site = Site::with(&format!(
        "{SEND}{FORM}<div id=cover style='position:fixed;inset:0' onclick='send(`cover`)'></div>
         <script>setTimeout(() => cover.remove(), 500)</script>"
    ));
    Workspace::with_steps(&site, FILL_AND_SAVE).run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_disabled_target_is_waited_for() {
    let form = FORM.replace("<button>", "<button disabled>");
    let site = Site::with(&format!(
        "{form}<script>
           setTimeout(() => document.querySelector('button').disabled = false, 900)
         </script>"
    ));
    Workspace::with_steps(&site, FILL_AND_SAVE).run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn a_question_with_no_planned_answer_stops_the_run() {
    let site = Site::with(&FORM.replace("<form", "<form onsubmit='return confirm(`Really?`)'"));
    Workspace::with_steps(&site, FILL_AND_SAVE)
        .run()
        .failed("dialog");
    assert!(site.posts().is_empty());
}

#[test]
fn browser_settings_combine() {
    let site = Site::with(&format!(
        "<meta name=viewport content='width=device-width'>{SEND}
         <script>
           send([
             innerWidth,
             /Android/.test(navigator.userAgent),
             matchMedia('(prefers-color-scheme: dark)').matches,
             navigator.language,
             Intl.DateTimeFormat().resolvedOptions().timeZone,
           ]);
         </script>"
    ));
    let settings = "browser: { device: android, dark: true, locale: de-DE, timezone: Asia/Tokyo }";
    Workspace::with_settings(settings, &site, "").run().passed();
    assert_eq!(site.posts(), ["/did 412,true,true,de-DE,Asia/Tokyo"]);
}

#[test]
fn a_proxy_and_a_site_each_get_their_own_password() {
    let site = Site::empty();
    let proxy = Site::empty();
    proxy.route("/", |request| {
        let for_proxy = request.header("proxy-authorization");
        let for_site = request.header("authorization");
        if for_proxy.is_empty() {
            Reply::html("")
                .status(407)
                .header("proxy-authenticate", "Basic realm=p")
        } else if for_site.is_empty() {
            Reply::html("")
                .status(401)
                .header("www-authenticate", "Basic realm=s")
        } else {
            Reply::html(&format!("<h1>{for_proxy} {for_site}</h1>"))
        }
    });
    let settings = format!(
        "
        browser:
          proxy: {}
          proxy_auth: {{ username: a, password: b }}
          http_auth: {{ username: c, password: d }}
        ",
        proxy.address
    );

    let steps = r#"- expect: heading "Basic YTpi Basic Yzpk""#;
    Workspace::with_settings(&settings, &site, steps)
        .run()
        .passed();
    assert!(site.received().is_empty());
}
