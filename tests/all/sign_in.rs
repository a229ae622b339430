//! Secrets, profiles, and steps that only sign in.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::*;

const PASSWORD: &str = "planted-Zq81";
const SIGN_IN_FORM: &str = "<form method=post action=/login>
    <label>User <input name=user></label>
    <label>Password <input id=p type=password name=password></label>
    <button type=button onclick='p.type = `text`'>Show</button><button>Sign in</button></form>";

/// The order form behind a sign-in. A refusal repeats what was sent, password included.
fn portal() -> Site {
    let site = Site::empty();
    site.route("/", |request| {
        let is_signed_in = request.header("cookie").contains("session=in");
        Reply::html(if is_signed_in { FORM } else { SIGN_IN_FORM })
    });
    site.route("/login", |request| {
        if request.body.ends_with(PASSWORD) {
            Reply::redirect("/").header("set-cookie", "session=in; HttpOnly")
        } else {
            let sent = &request.body;
            Reply::html(&format!(
                "<p role=alert>Wrong password {sent}</p>{SIGN_IN_FORM}"
            ))
        }
    });
    site
}

/// Records a sign-in, with the password on show, and an order.
fn recorded(site: &Site) -> Workspace {
    let workspace = Recorder::record(site, |person| {
        person.click("User");
        person.types("ops");
        person.click("Show");
        person.click("Password");
        person.types(PASSWORD);
        person.click("Sign in");

        person.click("Customer");
        person.types("Acme");
        person.click("Save");
        person.sees("Saved");
    });
    site.take_posts();
    workspace
}

/// The same, after a first run with the profile `work`.
fn signed_in(site: &Site) -> Workspace {
    let workspace = recorded(site).with_env("RETREAD_SECRET_PASSWORD", PASSWORD);
    workspace.run_with(&["--profile", "work"]).passed();
    workspace
}

#[test]
fn a_profile_saves_later_runs_their_sign_in_even_when_they_run_at_once() {
    let site = portal();
    let workspace = signed_in(&site);

    let start = || workspace.start(&["run", "job", "--json", "--profile", "work"]);
    for running in [start(), start()] {
        assert_eq!(running.wait().passed()["steps"][1]["status"], "skipped");
    }

    let posts = site.posts();
    let paths: Vec<_> = posts
        .iter()
        .filter_map(|post| post.split(' ').next())
        .collect();
    assert_eq!(paths, ["/login", "/save", "/save", "/save"]);
    workspace.assert_nowhere(PASSWORD);
}

#[test]
fn only_its_owner_can_read_a_profile() {
    let workspace = signed_in(&portal());
    let profile = workspace.find_file("/work.json");
    assert_eq!(
        profile.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}

const STALE_PASSWORD: &str = "stale-Xy77";

fn with_stale_password(site: &Site) -> Workspace {
    let workspace = recorded(site);
    workspace.write(
        ".env",
        format!("RETREAD_SECRET_PASSWORD={STALE_PASSWORD}\r\n"),
    );
    workspace
}

#[test]
fn a_rejected_password_is_tried_once() {
    let site = portal();
    with_stale_password(&site).run().failed("needs_sign_in");
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_pages_echo_of_a_password_is_hidden() {
    let site = portal();
    let workspace = with_stale_password(&site);
    assert_lacks(workspace.run().output(), STALE_PASSWORD);
    assert_contains(site.posts().concat(), STALE_PASSWORD);

    workspace.write(".env", "");
    workspace.assert_nowhere(STALE_PASSWORD);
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
    let config = format!("secrets: {{ password: [echo, {PASSWORD}] }}");
    let workspace = recorded(&site).with_config(&config);
    workspace.run().passed();

    let elsewhere = Site::with(SIGN_IN_FORM);
    site.reply("/", Reply::redirect(&elsewhere.address));
    workspace.run().failed("secret_origin");
    assert!(elsewhere.posts().is_empty());
}

/// Records a code that is typed into six boxes, each of which passes the focus on.
fn recorded_one_time_code() -> (Site, Workspace) {
    let boxes = "<input name=d maxlength=1 autocomplete=one-time-code
        oninput='nextElementSibling?.focus()'>";
    let site = Site::with(&format!(
        "<form method=post action=/code><div>{}</div><button>Verify</button></form>",
        boxes.repeat(6)
    ));
    let workspace = Recorder::record(&site, |person| {
        person.click_css("input");
        person.types("123456");
        person.click("Verify");
        person.sees("Saved");
    });
    (site, workspace)
}

#[test]
fn the_boxes_of_a_one_time_code_are_recorded_as_one_secret() {
    let (_, workspace) = recorded_one_time_code();
    let steps = workspace.steps();
    assert_eq!(
        steps.matches("${secrets.one_time_code}").count(),
        1,
        "{steps}"
    );
}

#[test]
fn a_one_time_code_is_spread_over_boxes_that_do_not_pass_the_focus_on() {
    let (site, workspace) = recorded_one_time_code();
    let boxes = "<input name=d maxlength=1 autocomplete=one-time-code>".repeat(6);
    site.page(
        "/",
        &format!("<form method=post action=/code><div>{boxes}</div><button>Verify</button></form>"),
    );

    // With so long a period the counter stays 0, for which RFC 4226 gives the code.
    let seed = "otpauth://totp/a?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&period=99999999999";
    workspace
        .with_env("RETREAD_SECRET_ONE_TIME_CODE", seed)
        .run()
        .passed();
    assert_eq!(site.posts()[1], "/code d=7&d=5&d=5&d=2&d=2&d=4");
}

#[test]
fn a_playwright_storage_state_loads() {
    let site = Site::with(&format!(
        "{SEND}<script>send(document.cookie + localStorage.token)</script>"
    ));
    let workspace = Workspace::with_settings("profile: work", &site, "");
    let state = json!({
        "cookies": [{
            "name": "a",
            "value": "b",
            "domain": "127.0.0.1",
            "path": "/",
            "expires": -1,
            "sameSite": "Lax",
        }],
        "origins": [{
            "origin": site.address,
            "localStorage": [{ "name": "token", "value": "!" }],
        }],
    });
    workspace.write("state.json", state.to_string());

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
    assert_eq!(site.posts(), ["/did a=b!"]);
}

#[test]
fn a_profile_keeps_what_the_page_stored_just_before_the_run_ended() {
    // The browser reports changes in order, so the many hold back the last two.
    let site = Site::with(&format!(
        "{SEND}<button onclick='signIn()'>Sign in</button><script>
        send(`${{localStorage.token}} ${{localStorage.guest}}`);
        if (!localStorage.token) localStorage.guest = 'yes';
        function signIn() {{
          for (let count = 0; count < 5000; count++) localStorage.progress = count;
          localStorage.token = 'abc';
          localStorage.removeItem('guest');
          document.body.innerHTML = '<h1>Home</h1>';
        }}</script>"
    ));
    let steps = "- click: button \"Sign in\"\n- expect: heading \"Home\"";
    let workspace = Workspace::with_settings("profile: work", &site, steps);

    workspace.run().passed();
    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["/did undefined undefined", "/did abc undefined"]
    );
}

#[test]
fn a_sign_in_by_hand_serves_later_runs() {
    let site = portal();
    let workspace =
        Workspace::with_settings("profile: work", &site, FILL_AND_SAVE).with_short_timeout();
    workspace.run().failed("needs_sign_in");

    let mut person = Person::launch();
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

#[test]
fn an_expired_sign_in_is_renewed_from_the_inbox() {
    let site = portal();
    let workspace =
        Workspace::with_settings("profile: work", &site, FILL_AND_SAVE).with_short_timeout();
    workspace.run().failed("needs_sign_in");

    let mut operator = Operator::at(&workspace, "/");
    operator.presses("Sign in again");
    operator.sees("Sign in in the browser window");
    operator.person.switch_to(&site.address);
    operator.person.click("Password");
    operator.person.types(&format!("{PASSWORD}\n"));
    operator.person.sees("New order");
    operator.returns();
    operator.presses("Finish");
    operator.sees("Saved the sign-in");

    assert!(workspace.inbox().is_empty());
    workspace.run().passed();
    assert_eq!(site.posts()[1], "/save customer=Acme");
}

#[test]
fn a_skipped_sign_in_does_not_skip_one_inside_the_loop_after_it() {
    let site = Site::empty();
    site.reply("/", Reply::redirect("/home"));
    let accounts = "<table><tr><td>Acme<td><button onclick=send(`in`)>Sign in as</button></table>";
    site.page("/home", &format!("{SEND}{accounts}"));
    let steps = r#"
        - { click: button "Log in", sign_in: true }
        - for_each: row
          steps:
          - { click: button "Sign in as", sign_in: true }
        "#;

    let report = Workspace::with_steps(&site, steps).run().passed();

    assert_eq!(report["steps"][1]["status"], "skipped");
    assert_eq!(site.posts(), ["/did in"]);
}

#[test]
fn a_wrong_password_is_told_as_such_where_the_click_has_a_written_then() {
    let site = portal();
    let steps = r#"
        - { fill: textbox "Password", with: '${secrets.password}', sign_in: true }
        - { click: button "Sign in", then: { see: heading "New order" }, sign_in: true, timeout: 2s }
        "#;
    let workspace = Workspace::with_steps(&site, steps);

    let finished = workspace
        .with_env("RETREAD_SECRET_PASSWORD", "other-Xv27")
        .run();

    finished.failed("needs_sign_in");
}
