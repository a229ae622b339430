//! Sites that want a person: ordinary windows, user agents, and storage beyond cookies.

use rustix::process::Signal;

use crate::harness::*;

/// Signs a visitor in if it is no robot, and posts all that it then finds stored.
const APP: &str = "<h1>App</h1><script>
    const opening = indexedDB.open('auth', 3);
    opening.onupgradeneeded = () => opening.result.createObjectStore('users').createIndex('by', 'id');
    opening.onsuccess = () => {
      const users = opening.result.transaction('users', 'readwrite').objectStore('users');
      if (!navigator.webdriver || location.search) {
        users.put({ id: 'pat', since: new Date(5), key: new Uint8Array([7]) }, 'current');
        [document.cookie, localStorage.a, sessionStorage.b] = ['id=1', 'local', 'session'];
      }
      const asking = users.index('by').get('pat');
      users.transaction.oncomplete = async () => {
        const user = asking.result;
        const found = [document.cookie, localStorage.a, sessionStorage.b, user?.since.getTime(), user?.key[0]];
        await fetch('/did', { method: 'POST', body: found.join(' ') });
        document.querySelector('h1').append(' Ready');
      };
    };</script>";
const ALL_FOUND: &str = "/did id=1 local session 5 7";
const UNTIL_READY: &str = "- expect: text containing \"Ready\"";

#[test]
fn login_opens_an_ordinary_window_whose_whole_sign_in_serves_later_runs() {
    let (site, display) = (Site::with(APP), Display::start());
    let workspace = Workspace::with_settings("profile: work", &site, UNTIL_READY)
        .with_env("DISPLAY", &display.name);

    let login = workspace.start(&["login", &site.address, "--profile", "work"]);
    site.await_posts(1);
    login.signal(Signal::INT);
    login.wait().ok();
    assert!(workspace.browsers().is_empty());

    workspace.run().passed();
    assert_eq!(site.posts(), [ALL_FOUND; 2]);
    let requests = site.received();
    assert!(
        requests
            .iter()
            .all(|request| request.header("user-agent") == requests[0].header("user-agent"))
    );
}

#[test]
fn an_ordinary_window_ends_with_retread_and_leaves_nothing() {
    let (site, display) = (Site::with(APP), Display::start());
    let workspace = Workspace::empty().with_env("DISPLAY", &display.name);
    let login = workspace.start(&["login", &site.address, "--profile", "work"]);
    site.await_posts(1);

    login.kill();
    until("it has gone", || {
        let has_cookies = workspace
            .files()
            .iter()
            .any(|path| path.ends_with("Cookies"));
        workspace.browsers().is_empty() && !has_cookies
    });
}

#[test]
fn a_run_saves_indexed_db_and_session_storage_for_the_next() {
    let site = Site::with(APP);
    let workspace = Workspace::with_settings("profile: work", &site, UNTIL_READY);
    let signing_in = format!(
        "profile: work\nsteps:\n- open: {}/?in\n{UNTIL_READY}",
        site.address
    );
    workspace.write_routine("in", &signing_in);

    workspace.retread(&["run", "in"]).ok();
    workspace.run().passed();
    assert_eq!(site.posts(), [ALL_FOUND; 2]);
}

#[test]
fn a_routine_names_its_own_user_agent_for_pages_and_calls() {
    let site = Site::with("<h1>Home</h1>");
    Workspace::with_settings("browser: { user_agent: Books/2 }", &site, "- http: /")
        .run()
        .passed();
    assert!(
        site.received()
            .iter()
            .all(|request| request.header("user-agent") == "Books/2")
    );
}

#[test]
fn a_routine_that_asks_for_a_window_gets_one() {
    let (site, display) = (Site::with("<h1>Home</h1>"), Display::start());
    let workspace = Workspace::with_settings("browser: { headed: true }", &site, "");
    workspace.with_env("DISPLAY", &display.name).run().passed();
    assert_lacks(site.received()[0].header("user-agent"), "Headless");
}

#[test]
fn a_site_that_turns_automation_away_is_not_called_down() {
    let refusals = [
        Reply::html("Automated browsers are not welcome").status(403),
        Reply::html("<h1>Portal</h1>Please verify you are human"),
    ];
    for refusal in refusals {
        let site = Site::empty();
        site.reply("/", refusal);
        let workspace =
            Workspace::with_steps(&site, "- click: link \"Bills\"").with_short_timeout();
        let error = workspace.run().failed("turned_away");
        assert_contains(
            text(&error["hint"]),
            &format!("retread login {}/ --profile job", site.address),
        );
    }
}

#[test]
fn an_emailed_code_is_fetched_once_its_field_is_there() {
    let site = Site::with("<form method=post action=/ask><button>Send me a code</button></form>");
    let steps = r#"
        - click: button "Send me a code"
        - { fill: textbox "Code", with: '${secrets.one_time_code}' }
        - click: button "Verify"
    "#;
    let workspace = Workspace::with_steps(&site, steps)
        .with_config("secrets: { one_time_code: [cat, mail.txt] }");
    workspace.write("mail.txt", "111111\n");
    let mail = workspace.path("mail.txt");
    site.route("/ask", move |_| {
        std::fs::write(&mail, "804417\n").unwrap();
        Reply::html("<form method=post action=/save><label>Code <input name=code></label><button>Verify</button></form>")
    });

    assert_lacks(workspace.run().ok().output(), "804417");
    assert_eq!(site.posts()[1], "/save code=804417");
}

#[test]
fn a_test_for_robots_is_no_page_on_which_something_is_absent() {
    let site = Site::with("<h1>Verify you are human</h1>");
    let workspace = Workspace::with_steps(&site, "- { expect: alert, absent: true }");
    workspace.run().failed("turned_away");
}
