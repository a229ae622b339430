//! Running routines on a site that has not changed.

use std::time::Duration;

use crate::harness::*;

#[test]
fn a_hand_written_routine_takes_inputs_reads_and_learns_its_selectors() {
    let site = Site::with(&format!("<output aria-label=Due>007</output>{FORM}"));
    let steps = "- { read: status \"Due\", as: due }\n- { fill: textbox \"Customer\", with: '${who} ${due}' }\n- click: button \"Save\"\n- expect: heading \"Saved\"";
    let workspace = Workspace::with_settings("inputs: { who: no }", &site, steps);
    let first = workspace.run().passed();
    assert_eq!(
        (&first["outputs"]["due"], &first["steps"][3]["found_by"]),
        (&"007".into(), &"target".into())
    );
    assert_eq!(
        workspace.run_with(&["--input", "who=\"é${due}"]).passed()["steps"][3]["found_by"],
        "cache"
    );
    assert_eq!(
        site.posts(),
        [
            "/save customer=no+007",
            "/save customer=%22%C3%A9%24%7Bdue%7D+007"
        ]
    );
}

#[test]
fn a_healthy_step_takes_at_most_three_round_trips() {
    let counter = "<button type=button onclick='this.nextSibling.value++'>More</button><input name=n value=0 readonly>";
    let site = Site::with(&FORM.replace(
        "<button>",
        &format!("<label><input type=checkbox name=fast> Fast</label>{counter}<button>"),
    ));
    let script = "- { fill: textbox \"Customer\", with: Acme }\n- check: checkbox \"Fast\"\n- click: button \"More\"\n- click: button \"Save\"";
    let report = Workspace::played(&site, script).run().passed();
    for step in &report["steps"].as_array().unwrap()[1..4] {
        assert!(
            step["found_by"] == "cache" && step["round_trips"].as_u64().unwrap() <= 3,
            "{step}"
        );
    }
    assert_eq!(site.posts(), ["/save customer=Acme&fast=on&n=1"; 2]);
}

#[test]
fn a_failure_says_where_what_was_awaited_and_what_came_closest() {
    let site = Site::with(&FORM.replace("Save", "Discard"));
    let error = Workspace::with_steps(&site, "- { goal: Keep it, click: button \"Save\" }")
        .with_short_timeout()
        .run()
        .failed("target_gone");
    assert_eq!(
        (&error["step"], &error["line"], &error["goal"]),
        (&2.into(), &6.into(), &"Keep it".into())
    );
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("button \"Save\"")
            && error["candidates"].to_string().contains("Discard"),
        "{error}"
    );
    assert!(error["screenshot"].as_str().unwrap().ends_with(".png") && error["hint"].is_string());
    assert!(site.posts().is_empty());
}

#[test]
fn base_url_moves_a_run_and_dry_run_stops_before_the_write() {
    let (site, staging) = (Site::with(FORM), Site::with(FORM));
    let workspace = Workspace::played(&site, FILL_AND_SAVE);
    workspace
        .run_with(&["--base-url", &staging.address])
        .passed();
    assert_eq!(
        workspace.run_with(&["--dry-run"]).passed()["steps"][2]["status"],
        "skipped"
    );
    assert_eq!(
        (site.posts().len(), staging.posts()),
        (1, vec!["/save customer=Acme".into()])
    );
}

#[test]
fn a_step_that_lost_its_effect_or_was_refused_fails_and_is_sent_once() {
    let site = Site::with(FORM);
    let workspace = Workspace::played(&site, FILL_AND_SAVE).with_short_timeout();
    site.take_posts();
    site.reply("/save", Reply::html("<h1>Oops</h1>").status(500));
    workspace.run().failed("site_down");
    assert_eq!(site.take_posts().len(), 1);
    site.page("/", &FORM.replace("<button>", "<button type=button>"));
    workspace.run().failed("no_effect");
}

#[test]
fn a_disabled_or_covered_target_is_waited_for() {
    let cover = "<div id=c style='position:fixed;inset:0' onclick=\"fetch('/cover',{method:'POST'})\"></div>
        <script>setTimeout(() => c.remove(), 500); setTimeout(() => document.querySelector('button').disabled = false, 900)</script>";
    let site = Site::with(&(FORM.replace("<button>", "<button disabled>") + cover));
    Workspace::with_steps(&site, FILL_AND_SAVE).run().passed();
    assert_eq!(site.posts(), ["/save customer=Acme"]);
}

#[test]
fn handlers_that_come_late_are_waited_for() {
    let page = |ms: u32| {
        format!(
            "<button id=b>Send</button><script>setTimeout(() => b.addEventListener('click', () => fetch('/send', {{ method: 'POST' }})), {ms})</script>"
        )
    };
    let site = Site::with(&page(0));
    let workspace = Workspace::played(&site, "- click: button \"Send\"");
    site.page("/", &page(900));
    workspace.run().passed();
    assert_eq!(site.posts(), ["/send "; 2]);
}

#[test]
fn a_stale_result_is_not_clicked_and_a_debounced_save_lands() {
    let site = Site::with(
        "<input type=search aria-label=Find id=q><div id=r><button onclick='pick(`old`)'>Pick</button></div><textarea aria-label=Note id=n></textarea><script>
        const later = (work) => { let timer; return () => { clearTimeout(timer); timer = setTimeout(work, 60) } };
        const pick = (body) => fetch('/pick', { method: 'POST', body });
        q.oninput = later(async () => { r.innerHTML = await (await fetch('/find')).text() });
        n.oninput = later(() => fetch('/note', { method: 'POST', body: n.value }));</script>",
    );
    site.route("/find", |_| {
        std::thread::sleep(Duration::from_millis(400));
        Reply::html("<button onclick='pick(`new`)'>Pick</button>")
    });
    let script = "- { fill: searchbox \"Find\", with: x }\n- click: button \"Pick\"\n- { fill: textbox \"Note\", with: done }";
    Workspace::played(&site, script).run().passed();
    assert_eq!(
        site.posts(),
        ["/pick new", "/note done", "/pick new", "/note done"]
    );
}

const PDF: &str = "%PDF-1.4\n1 0 obj<<>>endobj\ntrailer<<>>\n%%EOF";

#[test]
fn downloads_of_every_kind_are_whole_safely_named_and_overwrite_nothing() {
    let site = Site::with(
        "<a href=/file>Attachment</a> <a href=/shown.pdf target=_blank>Tab</a> <a href=/shown.pdf>Inline</a>
        <a download=made.txt onclick='this.href = window.URL.createObjectURL(new Blob([`made`]))' href=#>Blob</a>",
    );
    site.reply(
        "/file",
        Reply::of("text/csv", "a,b").header(
            "content-disposition",
            "attachment; filename=\"../../out.csv\"",
        ),
    );
    site.reply("/shown.pdf", Reply::of("application/pdf", PDF));
    let click =
        |name: &str| format!("- {{ click: link \"{name}\", then: {{ download: true }} }}\n");
    let workspace = Workspace::with_steps(
        &site,
        &[
            click("Attachment"),
            click("Blob"),
            click("Tab"),
            "- tab: 1\n".into(),
            click("Inline"),
        ]
        .concat(),
    );
    let report = workspace.run().passed();
    let paths: Vec<_> = report["downloads"]
        .as_array()
        .unwrap()
        .iter()
        .map(|path| path.as_str().unwrap())
        .collect();
    assert_eq!(
        paths
            .iter()
            .map(|path| workspace.read(path))
            .collect::<Vec<_>>(),
        ["a,b", "made", PDF, PDF]
    );
    assert!(
        paths.iter().all(|path| path.matches('/').count() == 3)
            && paths[3].ends_with("shown (2).pdf"),
        "{paths:?}"
    );
}

#[test]
fn a_sign_in_page_is_never_saved_as_a_pdf() {
    let site = Site::with("<a href=/bill.pdf download>PDF</a>");
    site.page("/bill.pdf", "<form><input type=password></form>");
    let workspace = Workspace::with_steps(
        &site,
        "- { click: link \"PDF\", then: { download: bill.pdf } }",
    );
    workspace.run().failed("needs_sign_in");
    assert!(
        !workspace
            .files()
            .iter()
            .any(|path| path.ends_with("bill.pdf"))
    );
}

#[test]
fn a_question_with_no_planned_answer_is_dismissed_and_stops_the_run() {
    let site = Site::with(&FORM.replace("<form", "<form onsubmit='return confirm(`Really?`)'"));
    Workspace::with_steps(&site, FILL_AND_SAVE)
        .run()
        .failed("dialog");
    assert!(site.posts().is_empty());
}

#[test]
fn browser_settings_combine() {
    let site = Site::with(
        "<meta name=viewport content='width=device-width'><script>fetch('/seen', { method: 'POST', body: [innerWidth, /Android/.test(navigator.userAgent),
        matchMedia('(prefers-color-scheme: dark)').matches, navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone] })</script>",
    );
    Workspace::with_settings(
        "browser: { device: android, dark: true, locale: de-DE, timezone: Asia/Tokyo }",
        &site,
        "",
    )
    .run()
    .passed();
    assert_eq!(site.posts(), ["/seen 412,true,true,de-DE,Asia/Tokyo"]);
}

#[test]
fn a_proxy_and_http_authentication_get_their_own_passwords() {
    let (site, proxy) = (Site::empty(), Site::empty());
    proxy.route("/", |request| {
        match (
            request.header("proxy-authorization"),
            request.header("authorization"),
        ) {
            ("", _) => Reply::html("")
                .status(407)
                .header("proxy-authenticate", "Basic realm=p"),
            (_, "") => Reply::html("")
                .status(401)
                .header("www-authenticate", "Basic realm=s"),
            (proxy, site) => Reply::html(&format!("<h1>{proxy} {site}</h1>")),
        }
    });
    let head = format!(
        "browser:\n  proxy: {}\n  proxy_auth: {{ username: a, password: b }}\n  http_auth: {{ username: c, password: d }}",
        proxy.address
    );
    Workspace::with_settings(&head, &site, "- expect: heading \"Basic YTpi Basic Yzpk\"")
        .run()
        .passed();
    assert!(site.received().is_empty());
}
