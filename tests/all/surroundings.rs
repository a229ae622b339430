//! A run meets what the person met: a mouse, a screen, other sites' cookies, and the right browser.

use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

#[test]
fn a_page_is_told_of_a_mouse_and_a_real_screen_unless_it_is_on_a_phone() {
    let site = Site::with(
        "<meta name=viewport content='width=device-width'><p role=status></p><script>
        document.querySelector('p').textContent = [matchMedia('(hover: hover)').matches,
            matchMedia('(pointer: fine)').matches, screen.width >= Math.max(innerWidth, 1280)].join(' ')
        </script>",
    );
    for (settings, seen) in [
        ("", "true true true"),
        ("browser: { viewport: 2400x1200 }", "true true true"),
        ("browser: { device: android }", "false false false"),
    ] {
        let workspace = Workspace::with_settings(settings, &site, "- { read: status, as: seen }");
        assert_eq!(
            workspace.run().passed()["outputs"]["seen"],
            seen,
            "{settings}"
        );
    }
}

#[test]
fn another_sites_frame_keeps_its_cookies_in_a_run_and_in_a_batch() {
    let site = Site::empty();
    site.page(
        "/",
        &format!("<iframe src={}/enter></iframe>", site.other_address()),
    );
    site.reply(
        "/enter",
        Reply::redirect("/inside").header("set-cookie", "seat=7; SameSite=None; Secure"),
    );
    site.route("/inside", |request| {
        Reply::html(&format!("<h1>Has {}</h1>", request.header("cookie")))
    });
    let workspace = Workspace::with_settings(
        "inputs: { seat: 7 }",
        &site,
        "- expect: heading \"Has seat=${seat}\"",
    );
    workspace.write("rows.csv", "seat\n7\n");

    workspace.run().passed();
    workspace.run_with(&["--each", "rows.csv"]).passed();
}

#[test]
fn a_loop_returns_to_a_list_that_a_form_gave_without_sending_that_again() {
    let site = Site::with("<form method=post action=/find><button>Find</button></form>");
    site.route("/find", |request| {
        let list = "<script src=/style.js></script><table><tr><th>Name<th>Link
            <tr><td>Ash<td><a href=/item?ash>Open</a><tr><td>Elm<td><a href=/item?elm>Open</a></table>";
        Reply::html(if request.method == "POST" { list } else { "<h1>No search</h1>" }).header("cache-control", "no-store")
    });
    site.reply(
        "/style.js",
        Reply::of("text/javascript", "").header("cache-control", "no-store"),
    );
    site.route("/item", |request| {
        Reply::html(&format!("<h1>{}</h1>", request.path))
    });
    let steps = "
        - click: button \"Find\"
        - for_each: row
          steps: [{ click: link \"Open\" }, { read: heading, as: seen }]
        ";

    let report = Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(
        report["outputs"]["seen"],
        serde_json::json!(["/item?ash", "/item?elm"])
    );
    let count = |path: &str| {
        site.received()
            .iter()
            .filter(|request| request.path == path)
            .count()
    };
    assert_eq!(count("/find"), 1);
    assert!(count("/style.js") > 1);
}

/// Has a script, written to this path, stand for the browser.
fn with_browser(workspace: Workspace, path: &str, script: &str) -> Workspace {
    workspace.write(path, script);
    let program = workspace.path(path);
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    workspace.with_env("CHROME", program.to_str().unwrap())
}

#[test]
fn a_snap_gets_user_data_that_it_can_see() {
    let workspace = Workspace::with_job("steps: [{ open: 'http://127.0.0.1:9/' }]");
    let script = "#!/bin/sh\necho \"$@\" > arguments\n";
    let workspace = with_browser(workspace, "snap/bin/chromium", script);

    workspace.run().failed("environment");

    let folder = workspace.home().join("snap/chromium/common");
    assert_contains(
        workspace.read("arguments"),
        &format!("--user-data-dir={}", folder.display()),
    );
}

#[test]
fn a_browser_that_is_drawn_for_memory_sampling_survives_empty_font_names() {
    let lines: String = (8..600)
        .map(|size| format!("<p style=\"font: {size} {size}px ''\">a"))
        .collect();
    let site = Site::with(&format!("{FORM}{lines}"));
    let workspace = Workspace::with_steps(&site, FILL_AND_SAVE);
    let sampling = "GwpAsanMalloc:ProcessSamplingProbability/1/ProcessSamplingBoost2/1/\
                    AllocationSamplingMultiplier/40/AllocationSamplingRange/1/\
                    MaxAllocations/4000/MaxMetadata/4000/TotalPages/4000";
    let browser = retread::unstable::browser_executable().unwrap();
    let script = format!("#!/bin/sh\nexec {browser:?} \"$@\" --enable-features={sampling}\n");

    with_browser(workspace, "chromium", &script).run().passed();

    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_service_keeps_the_models_address_and_key_but_shows_no_secret() {
    let workspace = Workspace::empty()
        .with_env("RETREAD_MODEL", "small")
        .with_env("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
        .with_env("OPENAI_API_KEY", "key-1234")
        .with_env("https_proxy", "http://pat:word-5678@127.0.0.1:9")
        .with_env("XDG_DATA_HOME", "/data");
    let printed = workspace
        .retread(&["service", "--manager", "systemd", "--print"])
        .ok();
    workspace.retread(&["service", "--manager", "systemd"]).ok();

    let unit = std::fs::read_to_string(workspace.find_file(".service")).unwrap();
    for shown in [&unit, &printed.output()] {
        assert_contains(shown, "OPENAI_BASE_URL=http://127.0.0.1:9/v1");
        assert_contains(shown, "XDG_DATA_HOME=/data");
        assert_lacks(shown, "key-1234");
        assert_lacks(shown, "word-5678");
    }
    let kept = workspace.find_file(".json");
    assert_contains(&unit, kept.to_str().unwrap());
    assert_contains(std::fs::read_to_string(&kept).unwrap(), "key-1234");
    assert_eq!(kept.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_skill_goes_where_an_agents_variable_says() {
    let workspace = Workspace::empty();
    workspace.write("moved/settings.json", "{}");
    workspace.write("config/goose/config.yaml", "");
    let [moved, config] =
        ["moved", "config"].map(|name| workspace.path(name).display().to_string());
    let workspace = workspace
        .with_env("CODEX_HOME", &moved)
        .with_env("XDG_CONFIG_HOME", &config);

    workspace.retread(&["install-skill"]).ok();

    for folder in ["moved", "config/goose"] {
        assert_contains(
            workspace.read(&format!("{folder}/skills/retread/SKILL.md")),
            "retread",
        );
    }
}
