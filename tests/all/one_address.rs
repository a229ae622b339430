//! Single-page applications that send every call to one address.

use std::time::Duration;

use serde_json::json;

use crate::harness::*;

const CALL: &str = "<script>
    const call = (method, ...params) =>
      fetch('/rpc', { method: 'POST', body: JSON.stringify({ id: Date.now(), method, params }) })
        .then((reply) => reply.json());
    </script>";

/// A page that calls on a timer too. Its list has two items until a search has been answered.
fn search_page(on_enter: &str) -> String {
    format!(
        "{SEND}{CALL}<input aria-label=Filter id=field><p id=list>pens, paper</p>
         <button onclick='send(list.textContent)'>Export</button>
         <script>
           setInterval(() => call('clock.get'), 200);
           field.onkeydown = async ({{ key }}) => {{
             if (key !== 'Enter') return;
             list.className = Math.random();
             {on_enter}
           }};
         </script>"
    )
}

const SEARCH: &str = "list.textContent = (await call('items.search', field.value)).result[0]";

fn answer_searches(site: &Site, delay: Duration) {
    site.route("/rpc", move |request| {
        if request.body.contains("search") {
            std::thread::sleep(delay);
        }
        Reply::json(json!({ "result": ["paper 80"] }))
    });
}

fn exports(site: &Site) -> Vec<String> {
    let posts = site.take_posts().into_iter();
    posts.filter(|post| post.starts_with("/did")).collect()
}

fn recorded_search() -> (Site, Workspace) {
    let site = Site::with(&search_page(SEARCH));
    answer_searches(&site, Duration::ZERO);
    let workspace = Recorder::record(&site, |person| {
        person.click("Filter");
        person.types("paper\n");
        person.sees("paper 80");
        person.click("Export");
    });
    assert_eq!(exports(&site), ["/did paper 80"]);
    (site, workspace)
}

#[test]
fn a_slow_search_is_waited_for_among_the_polls() {
    let (site, workspace) = recorded_search();
    answer_searches(&site, Duration::from_secs(2));

    workspace.run().passed();

    assert_eq!(exports(&site), ["/did paper 80"]);
}

#[test]
fn a_search_that_is_never_asked_stops_the_run() {
    let (site, workspace) = recorded_search();
    site.page("/", &search_page("").replace("setInterval", "void "));

    workspace.with_short_timeout().run().failed("no_effect");

    assert_eq!(exports(&site), [""; 0]);
}

#[test]
fn a_sign_in_whose_first_call_is_turned_down_to_ask_for_the_password() {
    let site = Site::with(&format!(
        "{CALL}<h1>Sign in</h1><input aria-label='User name' id=user>
         <input aria-label=Password type=password id=secret hidden>
         <script>
           onkeydown = async ({{ key }}) => {{
             if (key !== 'Enter') return;
             const {{ error }} = await call('db.login', user.value, secret.value);
             if (error) secret.hidden = false;
             else document.body.innerHTML = '<h1>Welcome</h1>';
           }};
         </script>"
    ));
    site.route("/rpc", |request| {
        match request.body.contains("plum-Heron-52") {
            true => Reply::json(json!({ "result": 7 })),
            false => Reply::json(json!({ "error": "LoginException" })),
        }
    });
    let workspace = Recorder::record(&site, |person| {
        person.click("User name");
        person.types("priya\n");
        person.click("Password");
        person.types("plum-Heron-52\n");
        person.sees("Welcome");
    });
    assert_contains(workspace.steps(), "sign_in: true");

    workspace
        .with_env("RETREAD_SECRET_PASSWORD", "plum-Heron-52")
        .run()
        .passed();

    assert_eq!(site.posts().len(), 4);
}

#[test]
fn a_double_click_whose_first_half_fetches_something_stays_one() {
    let site = site_with(&format!(
        "{CALL}<p onclick='call(`notes.count`)' ondblclick='send(1)'>Birch Logistics</p>"
    ));
    site.reply("/rpc", Reply::json(json!({ "result": 0 })));
    let workspace = Recorder::record(&site, |person| {
        person.double_click_slowly("Birch Logistics")
    });
    site.take_posts();

    workspace.run().passed();

    assert_eq!(exports(&site), ["/did 1"]);
}
