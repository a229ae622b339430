//! No secret gets into a file, an output or a prompt, whatever a site does with it.

use serde_json::json;

use crate::harness::*;

/// Every encoding changes it.
const PASSWORD: &str = "Zq7 \"p&ß\"/<w>\\+Kx93vT";
/// The letters of it that most encodings leave alone.
const MARK: &str = "Kx93vT";
/// `pat:p@ss-Kx93vT`, as an address has it and as a header has it.
const LOGIN: &str = "pat:p%40ss-Kx93vT";
const LOGIN_HEADER: &str = "Basic cGF0OnBAc3MtS3g5M3ZU";

const SIGN_IN: &str = r#"
    - { fill: textbox "Password", with: '${secrets.password}' }
    - click: button "Sign in"
    "#;

/// A site whose sign-in leads to a page with this script, in which `typed` is the password.
fn echoing(script: &str) -> Site {
    let site = Site::with(
        r#"<form action="/home"><label>Password <input type="password" name="pw"></label>
        <button>Sign in</button></form>"#,
    );
    site.page(
        "/home",
        &format!(
            r#"<h1>Home</h1><p id="note"></p><a id="link" href="/reports">Reports</a>
            <script>const typed = new URLSearchParams(location.search).get('pw'); {script}</script>"#
        ),
    );
    site.page("/reports", "<h1>Your reports</h1>");
    site
}

fn signing_in(site: &Site, then: &str) -> Workspace {
    let steps = format!("{}\n{}", dedent(SIGN_IN), dedent(then));
    Workspace::with_steps(site, &steps).with_env("RETREAD_SECRET_PASSWORD", PASSWORD)
}

#[track_caller]
fn assert_kept_out(secret: &str, workspace: &Workspace, finished: &Finished) {
    assert_lacks(finished.output(), secret);
    workspace.assert_nowhere(secret);
    for path in workspace.files() {
        assert_lacks(
            path.to_string_lossy().to_lowercase(),
            &secret.to_lowercase(),
        );
    }
}

#[test]
fn a_pages_errors_are_reported_without_it() {
    let site = echoing(
        "console.error(escape(typed) + JSON.stringify(JSON.stringify({ typed })));
        console.error('token ' + btoa('ada:' + typed));
        fetch('/missing/' + typed);",
    );
    let workspace = signing_in(&site, r#"- expect: heading "Welcome""#).with_short_timeout();

    let finished = workspace.run_with(&["--junit", "junit.xml"]);
    assert_kept_out(MARK, &workspace, &finished);
    assert_contains(finished.output(), "token [secret]");
}

#[test]
fn an_apis_error_is_quoted_without_it() {
    let site = Site::empty();
    site.route("/token", |request| {
        Reply::json(json!({ "received": request.body })).status(400)
    });
    let step = "json: { password: '${secrets.password}' }";
    let workspace = Workspace::with_job(&format!(
        "steps: [{{ http: '{}/token', {step} }}]",
        site.address
    ))
    .with_env("RETREAD_SECRET_PASSWORD", PASSWORD);

    let finished = workspace.run();
    assert_kept_out(MARK, &workspace, &finished);
    assert_contains(finished.output(), "received");
}

#[test]
fn the_debug_log_and_the_models_prompts_are_without_it() {
    let site = echoing("link.textContent = 'Change ' + typed; link.href = '/?' + escape(typed);");
    let model = model::preferring(&[]);
    let workspace = signing_in(&site, r#"- click: link "Change reports""#)
        .with_short_timeout()
        .with_model(&model)
        .with_env("RETREAD_LOG", "debug");

    let finished = workspace.run();
    assert_kept_out(MARK, &workspace, &finished);
    assert_contains(&finished.stderr, r#"link "Change [secret]" for"#);
    assert_contains(model.posts().concat(), "[secret]");
    assert_lacks(model.posts().concat(), MARK);
}

#[test]
fn a_learned_fingerprint_is_without_it() {
    let site = echoing("link.href = '/reports?pw=' + encodeURI(typed);");
    let workspace = signing_in(&site, r#"- click: link "Reports""#);

    for _ in 0..2 {
        assert_kept_out(MARK, &workspace, &workspace.run().ok());
    }
}

#[test]
fn a_download_is_not_named_after_it() {
    let site = echoing("link.href = '/file'; link.download = 'for ' + typed + '.txt';");
    site.reply("/file", Reply::of("text/plain", "figures"));
    let step = r#"- { click: link "Reports", then: { download: true } }"#;
    // With no locale, the browser gives up on a name that is not ASCII.
    let workspace = signing_in(&site, step).with_env("RETREAD_SECRET_PASSWORD", "a<b>/Zq7-Kx93vT");

    assert_kept_out(MARK, &workspace, &workspace.run().ok());
    workspace.find_file("for [secret].txt");
}

#[test]
fn a_profile_keeps_a_signed_token_and_no_encoded_password() {
    let site = echoing(
        "const claims = btoa(JSON.stringify({ sub: typed }));
        localStorage.token = `eyJhbGciOiJIUzI1NiJ9.${claims}.`.replace(/=/g, '')
          .replace(/\\+/g, '-').replace(/\\//g, '_') + 'x'.repeat(43);
        localStorage.remembered = btoa('ada:' + typed);",
    );
    let workspace = signing_in(&site, r#"- expect: heading "Home""#);
    workspace.run_with(&["--profile", "work"]).passed();

    let profile = std::fs::read_to_string(workspace.find_file("work.json")).unwrap();
    assert_contains(&profile, "token");
    assert_lacks(&profile, "remembered");
}

fn sign_in_by_hand(person: &mut Person, password: &str) {
    person.click("Password");
    person.types(password);
    person.click("Sign in");
    person.sees("Home");
}

#[test]
fn a_recording_leaves_out_the_echoes_on_later_pages() {
    let site = echoing(
        "link.href = '/reports' + location.search;
        note.innerHTML = `<a href='/u/${encodeURIComponent(typed)}'>You</a><h2></h2>`;
        note.lastChild.textContent = 'Signed in with ' + typed;",
    );
    let workspace = Workspace::empty().with_env("RETREAD_SECRET_PASSWORD", PASSWORD);
    let mut recorder = Recorder::start(&workspace, &site, &[&site.address, "--no-toolbar"]);
    sign_in_by_hand(&mut recorder.person, PASSWORD);
    recorder.person.click("Reports");
    recorder.person.sees("Your reports");
    assert_kept_out(MARK, &workspace, &recorder.stop());

    let finished = workspace.run();
    assert_kept_out(MARK, &workspace, &finished);
    assert_eq!(finished.passed()["healed"], 0);
}

#[test]
fn a_password_that_is_a_plain_word_spoils_no_later_step() {
    let site = echoing("link.textContent = 'All reports';");
    let workspace = Recorder::record(&site, |person| {
        sign_in_by_hand(person, "reports");
        person.click("All reports");
        person.sees("Your reports");
    });

    assert_lacks(workspace.read(JOB), "[secret]");
    let workspace = workspace.with_env("RETREAD_SECRET_PASSWORD", "reports");
    workspace.run().passed();
}

/// A site that shows a form only to [`LOGIN`], and its address with that login in it.
fn behind_http_auth() -> (Site, String) {
    let site = Site::empty();
    site.route("/", |request| match request.header("authorization") {
        LOGIN_HEADER => Reply::html(FORM),
        _ => Reply::html("")
            .status(401)
            .header("www-authenticate", "Basic realm=s"),
    });
    let address = site.address.replace("://", &format!("://{LOGIN}@"));
    (site, address)
}

#[test]
fn the_login_in_a_recorded_address_becomes_http_auth() {
    let (site, address) = behind_http_auth();
    let workspace = Workspace::empty();
    let mut recorder = Recorder::start(&workspace, &site, &[&address, "--no-toolbar"]);
    recorder.person.click("Save");
    site.await_posts(1);
    assert_kept_out(MARK, &workspace, &recorder.stop());

    let workspace = workspace.with_env("RETREAD_SECRET_HTTP_PASSWORD", "p@ss-Kx93vT");
    workspace.run().passed();
    assert_eq!(site.posts().len(), 2);
}

#[test]
fn the_login_in_an_input_is_not_reported() {
    let (_site, address) = behind_http_auth();
    let workspace =
        Workspace::with_job("inputs: { url: }\nsteps: [{ http: '${url}/missing?page=1' }]");

    for url in [address.clone(), address.replace("127.0.0.1", "[")] {
        let finished = workspace.run_with(&["--input", &format!("url={url}")]);
        assert_kept_out(MARK, &workspace, &finished);
        assert_contains(finished.output(), "pat:[secret]@");
    }
}

#[test]
fn keys_that_were_filed_under_a_base_urls_password_stay_in_force() {
    let (site, address) = behind_http_auth();
    let workspace = Workspace::with_job(
        "inputs: { name: }\nsteps: [{ http: /add, form: { name: '${name}' } }]",
    );
    workspace.write("rows.csv", "name\nAda\n");
    let run = || workspace.run_with(&["--each", "rows.csv", "--base-url", &address]);
    run().ok();

    let key_file = workspace
        .files()
        .into_iter()
        .find(|path| path.parent().unwrap().ends_with("keys"));
    let key_file = key_file.unwrap().to_string_lossy().into_owned();
    std::fs::rename(&key_file, key_file.replace("[secret]", "p%40ss-kx93vt")).unwrap();

    assert_kept_out(MARK, &workspace, &run().ok());
    assert_eq!(site.posts().len(), 1);
}

/// A pad that shuffles its keys after each click, and posts the digits at "Enter" or at the fifth.
/// `show` is given the digits so far.
fn keypad_site(display: &str, show: &str) -> Site {
    Site::with(&format!(
        r#"<h1>Door</h1>{display}<div id="pad"></div>
        <button onclick="entered = entered.slice(0, -1); draw()">Correct</button>
        <button onclick="send()">Enter</button>
        <script>
        let entered = '';
        const digits = [...'1234567890'];
        function send() {{
          fetch('/open', {{ method: 'POST', body: entered }});
          entered = '';
        }}
        function draw() {{
          if (entered.length === 5) send();
          ({show})(entered);
          digits.push(digits.shift());
          pad.replaceChildren(...digits.map((digit) => Object.assign(document.createElement('button'),
            {{ textContent: digit, onclick() {{ entered += digit; draw(); }} }})));
        }}
        draw();
        </script>"#
    ))
}

/// Records these clicks, and returns all that the recorder said and wrote about its steps.
fn record_clicks(site: &Site, names: &[&str]) -> (Workspace, String) {
    let workspace = Workspace::empty();
    let mut recorder = Recorder::start(&workspace, site, &[&site.address, "--no-toolbar"]);
    for name in names {
        recorder.person.click(name);
    }
    site.await_posts(1);
    site.take_posts();

    let said = recorder.stop().output() + &workspace.steps();
    (workspace, said)
}

#[track_caller]
fn assert_names_no_key(said: &str) {
    for digit in 0..10 {
        assert_lacks(said, &format!("\"{digit}\""));
        assert_lacks(said, &format!("“{digit}”"));
        assert_lacks(said, &format!("Click {digit}"));
    }
}

#[test]
fn keys_that_fill_a_password_field_become_one_secret() {
    let site = keypad_site(
        r#"<input id="pin" type="password" readonly aria-label="PIN">"#,
        "(digits) => pin.value = digits",
    );
    let (workspace, said) = record_clicks(&site, &["4", "9", "Correct", "7", "1", "1", "Enter"]);
    assert_names_no_key(&said);

    workspace
        .with_env("RETREAD_SECRET_PIN", "2580")
        .run()
        .passed();
    assert_eq!(site.posts(), ["/open 2580"]);
}

#[test]
fn keys_that_are_drawn_as_dots_become_one_secret() {
    let site = keypad_site(
        r#"<p id="dots"></p>"#,
        "(digits) => dots.textContent = '●'.repeat(digits.length).padEnd(5, '○')",
    );
    let (workspace, said) = record_clicks(&site, &["4", "7", "1", "1", "3"]);
    assert_names_no_key(&said);

    workspace
        .with_env("RETREAD_SECRET_PIN", "25800")
        .run()
        .passed();
    assert_eq!(site.posts(), ["/open 25800"]);
}

#[test]
fn keys_whose_digits_are_shown_stay_clicks() {
    let site = keypad_site(
        r#"<p id="amount"></p>"#,
        "(digits) => amount.textContent = 'Amount: ' + digits",
    );
    let (workspace, _) = record_clicks(&site, &["4", "7", "Enter"]);

    workspace.run().passed();
    assert_eq!(site.posts(), ["/open 47"]);
}

#[test]
fn a_choice_of_sizes_that_adds_a_bullet_stays_a_click() {
    let site = Site::with(
        r#"<div onclick="chosen.innerHTML = 'Shirt <span>•</span> in stock'">
        <button>S</button><button>M</button><button>L</button></div><p id="chosen"></p>"#,
    );
    let workspace = Recorder::record(&site, |person| {
        person.click("M");
        person.sees("in stock");
    });

    assert_contains(workspace.steps(), r#"click: button "M""#);
}

#[test]
fn no_key_is_clicked_for_a_secret_that_the_pad_cannot_spell() {
    let site = keypad_site(
        "",
        "(digits) => digits && fetch('/key', { method: 'POST' })",
    );
    let step = r##"- { type: 'css "#pad"', with: '${secrets.pin}' }"##;
    let workspace = Workspace::with_steps(&site, step).with_short_timeout();

    let finished = workspace.with_env("RETREAD_SECRET_PIN", "12x4").run();
    finished.failed("target_blocked");
    assert!(site.posts().is_empty());
}
