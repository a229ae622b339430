//! Secrets, profiles, and steps that only sign in.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::harness::*;

const PASSWORD: &str = "planted-Zq81";
const LOGIN: &str = "<form method=post action=/login><label>User <input name=user></label><label>Password <input id=p type=password name=password></label>
    <button type=button onclick='p.type = `text`'>Show</button><button>Sign in</button></form>";

fn portal() -> Site {
    let site = Site::empty();
    site.route("/", |request| {
        Reply::html(if request.header("cookie").contains("session=in") {
            FORM
        } else {
            LOGIN
        })
    });
    site.route("/login", |request| match request.body.ends_with(PASSWORD) {
        true => Reply::redirect("/").header("set-cookie", "session=in; HttpOnly"),
        false => Reply::html(&format!(
            "<p role=alert>Wrong password {}</p>{LOGIN}",
            request.body
        )),
    });
    site
}

fn recorded(site: &Site) -> Workspace {
    let sign_in = format!(
        "- {{ fill: textbox \"User\", with: ops }}\n- click: button \"Show\"\n- {{ fill: textbox \"Password\", with: {PASSWORD} }}\n- click: button \"Sign in\""
    );
    let workspace = Workspace::played(site, &format!("{sign_in}\n{FILL_AND_SAVE}"));
    site.take_posts();
    workspace
}

#[test]
fn a_profile_signs_in_once_is_private_and_survives_runs_at_once() {
    let site = portal();
    let workspace = recorded(&site).with_env("RETREAD_SECRET_PASSWORD", PASSWORD);
    workspace.run_with(&["--profile", "work"]).passed();
    let both = [(); 2].map(|()| workspace.start(&["run", "job", "--json", "--profile", "work"]));
    assert!(
        both.map(|running| running.wait().passed())
            .iter()
            .all(|report| report["steps"][1]["status"] == "skipped")
    );
    assert_eq!(
        site.posts()
            .iter()
            .map(|post| &post[..5])
            .collect::<Vec<_>>(),
        ["/logi", "/save", "/save", "/save"]
    );
    let profile = workspace
        .files()
        .into_iter()
        .find(|path| path.ends_with("work.json"))
        .unwrap();
    assert_eq!(
        profile.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    workspace.assert_nowhere(PASSWORD);
}

#[test]
fn a_rejected_password_is_tried_once_and_its_echo_is_hidden() {
    let site = portal();
    let workspace = recorded(&site);
    workspace.write(".env", "RETREAD_SECRET_PASSWORD=stale-Xy77\r\n");
    let ran = workspace.run();
    assert!(!format!("{ran:?}").contains("stale-Xy77"), "{ran:?}");
    ran.failed("needs_sign_in");
    assert_eq!(site.posts().len(), 1);
    workspace.write(".env", "");
    workspace.assert_nowhere("stale-Xy77");
}

#[test]
fn a_site_that_is_down_is_not_a_sign_in_problem() {
    let site = Site::empty();
    site.reply("/", Reply::html("").status(503));
    Workspace::with_steps(&site, FILL_AND_SAVE)
        .run()
        .failed("site_down");
}

#[test]
fn a_secret_from_a_command_is_typed_only_on_its_own_origin() {
    let site = portal();
    let workspace =
        recorded(&site).with_config(&format!("secrets: {{ password: [echo, {PASSWORD}] }}"));
    workspace.run().passed();
    let elsewhere = Site::with(LOGIN);
    site.reply("/", Reply::redirect(&elsewhere.address));
    workspace.run().failed("secret_origin");
    assert!(elsewhere.posts().is_empty());
}

#[test]
fn a_one_time_code_is_made_and_spread_over_its_boxes() {
    let boxes = "<input name=d maxlength=1 autocomplete=one-time-code>".repeat(6);
    let site = Site::with(&format!(
        "<form method=post action=/code><div>{boxes}</div><button>Verify</button></form>"
    ));
    // With so long a period the counter stays 0, for which RFC 4226 gives the code.
    let key = "otpauth://totp/a?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&period=99999999999";
    let workspace = Workspace::played(
        &site,
        "- { fill: the first textbox, with: '123456' }\n- click: button \"Verify\"",
    );
    assert_eq!(
        workspace
            .steps()
            .matches("${secrets.one_time_code}")
            .count(),
        1,
        "{}",
        workspace.steps()
    );
    workspace
        .with_env("RETREAD_SECRET_ONE_TIME_CODE", key)
        .run()
        .passed();
    assert_eq!(site.posts()[1], "/code d=7&d=5&d=5&d=2&d=2&d=4");
}

#[test]
fn a_playwright_storage_state_loads() {
    let site = Site::with(
        "<script>fetch('/seen', { method: 'POST', body: document.cookie + localStorage.token })</script>",
    );
    let workspace = Workspace::with_settings("profile: work", &site, "");
    let cookie = serde_json::json!({ "name": "a", "value": "b", "domain": "127.0.0.1", "path": "/", "expires": -1, "sameSite": "Lax" });
    let origin = serde_json::json!({ "origin": site.address, "localStorage": [{ "name": "token", "value": "!" }] });
    workspace.write(
        "state.json",
        serde_json::json!({ "cookies": [cookie], "origins": [origin] }).to_string(),
    );
    workspace
        .retread(&[
            "login",
            "--profile",
            "work",
            "--storage-state",
            "state.json",
        ])
        .ok();
    workspace.run().passed();
    assert_eq!(site.posts(), ["/seen a=b!"]);
}

#[test]
fn a_sign_in_by_hand_serves_later_runs() {
    let (site, mut person) = (portal(), Person::launch());
    let workspace =
        Workspace::with_settings("profile: work", &site, FILL_AND_SAVE).with_short_timeout();
    workspace.run().failed("needs_sign_in");
    let mut login = workspace.start(&[
        "login",
        &site.address,
        "--profile",
        "work",
        "--cdp",
        person.endpoint(),
    ]);
    login.says("Sign in");
    person.switch_to(&site.address);
    person.click("Password");
    person.types(&format!("{PASSWORD}\n"));
    person.sees("New order");
    login.signal(Signal::INT);
    login.wait().ok();
    workspace.run().passed();
    assert_eq!(site.posts()[1], "/save customer=Acme");
}
