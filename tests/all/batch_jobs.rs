//! What a batch's job hands from row to row: its sign-in and the browser's cache, and nothing else.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::harness::*;

const SIGN_IN: &str = "<form method=post action=/enter><label>User <input name=user></label>
    <label>Password <input name=password type=password></label><button>Sign in</button></form>";

const STEPS: &str = r#"
- { fill: textbox "User", with: '${user}', sign_in: true }
- { fill: textbox "Password", with: '${secrets.password}', sign_in: true }
- { click: button "Sign in", sign_in: true }
- { fill: textbox "Customer", with: '${customer}' }
- click: button "Save"
"#;

/// Sends along all that it finds stored, and stores the customer in every way, on leaving too.
const HOARDER: &str = "<script>
    const found = [localStorage.draft, sessionStorage.draft, name, document.cookie];
    localStorage.settings ??= '{}';
    found.push(JSON.parse(localStorage.settings).draft);
    const store = () => {
      const draft = document.forms[0].customer.value;
      localStorage.draft = sessionStorage.draft = name = draft;
      document.cookie = `draft=${draft}`;
      localStorage.settings = JSON.stringify({ draft });
      indexedDB.open('drafts');
    };
    document.forms[0].action += '?found=' + found.join('');
    oninput = onpagehide = store;
    indexedDB.databases().then((all) => {
      document.forms[0].action += all.map(({ name }) => name).join('');
    });
    </script>";

/// A site whose first page always asks for a sign-in, and whose form is at `/order`.
struct Shop {
    site: Site,
    /// The cookies that it takes, each with its user.
    session: Arc<Mutex<Vec<(String, String)>>>,
}

impl Shop {
    /// `extra` goes on the form's page.
    fn with(extra: &'static str) -> Self {
        let site = Site::with(SIGN_IN);
        let session = Arc::<Mutex<Vec<(String, String)>>>::default();

        let sessions = session.clone();
        site.route("/enter", move |request| {
            let mut sessions = sessions.lock().unwrap();
            let cookie = format!("session={:016x}", fastrand::u64(..));
            let user = request.body.split(['=', '&']).nth(1).unwrap();
            sessions.push((cookie.clone(), user.to_owned()));
            Reply::redirect("/order").header("set-cookie", &format!("{cookie}; HttpOnly"))
        });
        let sessions = session.clone();
        site.route("/order", move |request| {
            let sessions = sessions.lock().unwrap();
            let is_sent =
                |(cookie, _): &&(String, String)| request.header("cookie").contains(cookie);
            let (user, header) = match sessions.iter().find(is_sent) {
                Some((_, user)) => (user.as_str(), "<a href=/out>Sign out</a>"),
                None => ("guest", "<a href=/>Sign in</a>"),
            };
            let form = FORM.replace(
                "<button>",
                &format!("<input type=hidden name=by value={user}><button>"),
            );
            Reply::html(&format!(
                "<script src=/shop.js></script>{header}{form}{extra}"
            ))
        });
        let script = Reply::of("text/javascript", "").header("cache-control", "max-age=3600");
        site.reply("/shop.js", script);
        Self { site, session }
    }

    fn workspace(&self, settings: &str, rows: &str) -> Workspace {
        let settings = format!("inputs: {{ user: ann, customer: }}\n{settings}");
        let workspace = Workspace::with_settings(&settings, &self.site, STEPS);
        workspace.write("rows.csv", rows);
        workspace.with_env("RETREAD_SECRET_PASSWORD", "walnut-73")
    }

    fn run(&self, settings: &str, rows: &str) -> Finished {
        self.workspace(settings, rows)
            .run_with(&["--each", "rows.csv"])
    }

    fn count(&self, path: &str) -> usize {
        let received = self.site.received();
        received.iter().filter(|each| each.path == path).count()
    }

    fn orders(&self) -> Vec<String> {
        let mut posts = self.site.posts();
        posts.retain(|post| post.starts_with("/save"));
        posts
    }
}

const ROWS: &str = "customer\nAcme\nBolt\nCog\n";

fn orders_at(path: &str) -> [String; 3] {
    ["Acme", "Bolt", "Cog"].map(|name| format!("{path} customer={name}&by=ann"))
}

#[test]
fn a_job_signs_in_once_and_keeps_its_cache_and_nothing_else() {
    let shop = Shop::with(HOARDER);
    shop.run("", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save?found="));
    assert_eq!((shop.count("/enter"), shop.count("/shop.js")), (1, 1));
    let paths = shop.site.received().into_iter().map(|each| each.path);
    assert_lacks(paths.collect::<String>(), "retread");
}

#[test]
fn an_id_that_serves_once_is_not_brought_back() {
    let numbering = "<script>
        document.forms[0].action += '?' + (sessionStorage.id ??= crypto.randomUUID());
        onsubmit = () => delete sessionStorage.id;
        </script>";
    let shop = Shop::with(numbering);
    shop.run("", ROWS).passed();

    let orders = shop.orders();
    let ids: HashSet<_> = orders.iter().map(|order| order.split(' ').next()).collect();
    assert_eq!((ids.len(), shop.count("/enter")), (3, 1));
}

#[test]
fn a_frame_of_another_site_keeps_nothing_either() {
    let frame = "<script>document.write(
        `<iframe src=//localhost:${location.port}/widget></iframe>`)</script>";
    let shop = Shop::with(frame);
    let widget =
        "<script>fetch('/seen?' + (localStorage.was ?? '')); localStorage.was = 1</script>";
    shop.site.page("/widget", widget);
    shop.run("", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save"));
    assert_eq!((shop.count("/enter"), shop.count("/seen?1")), (1, 0));
    assert_ne!(shop.count("/seen?"), 0);
}

#[test]
fn a_rows_storage_stays_out_of_the_profile() {
    let storing = "<script>document.forms[0].action += '?found=' + (localStorage.draft ?? '');
        oninput = () => localStorage.draft = 1</script>";
    let shop = Shop::with(storing);
    shop.run("profile: work", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save?found="));
    assert_eq!(shop.count("/enter"), 1);
}

#[test]
fn a_job_that_is_signed_out_signs_in_again_and_orders_nothing_as_a_guest() {
    let shop = Shop::with("");
    let sessions = shop.session.clone();
    shop.site.route("/save", move |request| {
        if request.body.contains("Acme") {
            sessions.lock().unwrap().clear();
        }
        Reply::html("<h1>Saved</h1>")
    });
    shop.run("", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save"));
    assert_eq!(shop.count("/enter"), 2);
}

#[test]
fn a_session_cookie_that_the_server_renews_is_followed() {
    let shop = Shop::with("");
    let sessions = shop.session.clone();
    shop.site.route("/save", move |_| {
        let cookie = format!("session={:016x}", fastrand::u64(..));
        sessions.lock().unwrap()[0].0.clone_from(&cookie);
        Reply::html("<h1>Saved</h1>").header("set-cookie", &format!("{cookie}; HttpOnly"))
    });
    shop.run("", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save"));
    assert_eq!(shop.count("/enter"), 1);
}

#[test]
fn rows_of_two_users_share_neither_a_sign_in_nor_a_cache() {
    let shop = Shop::with("");
    shop.run("", "user,customer\nann,Acme\nann,Bolt\nbob,Cog\n")
        .passed();

    assert_eq!(
        shop.orders()[1..],
        ["/save customer=Bolt&by=ann", "/save customer=Cog&by=bob"]
    );
    assert_eq!((shop.count("/enter"), shop.count("/shop.js")), (2, 2));
}

#[test]
fn only_a_row_that_failed_after_a_change_costs_the_session() {
    for (status, sign_ins) in [(422, 1), (500, 2)] {
        let shop = Shop::with("");
        shop.site.route("/save", move |request| {
            match request.body.contains("Acme") {
                true => Reply::html("<h1>No</h1>").status(status),
                false => Reply::html("<h1>Saved</h1>"),
            }
        });
        shop.run("", ROWS);

        assert_eq!(shop.orders(), orders_at("/save"));
        assert_eq!(shop.count("/enter"), sign_ins, "after status {status}");
    }
}

#[test]
fn a_row_that_opens_its_own_page_does_not_visit_the_one_after_the_sign_in() {
    let shop = Shop::with("");
    let workspace = shop.workspace("", ROWS);
    let opening = "- open: /order?new\n- { fill: textbox \"Customer\"";
    let routine = workspace.read(JOB);
    workspace.write(
        JOB,
        routine.replace("- { fill: textbox \"Customer\"", opening),
    );
    workspace.run_with(&["--each", "rows.csv"]).passed();

    assert_eq!(shop.orders(), orders_at("/save"));
    assert_eq!((shop.count("/enter"), shop.count("/order")), (1, 1));
}

#[test]
fn no_row_gets_an_earlier_rows_data_from_the_cache() {
    let asking = "<script>for (const host of ['127.0.0.1', 'localhost'])
        fetch(`//${host}:${location.port}/stock`)</script>";
    let shop = Shop::with(asking);
    let stock = Reply::html("").header("cache-control", "max-age=3600");
    shop.site
        .reply("/stock", stock.header("access-control-allow-origin", "*"));
    shop.run("", ROWS).passed();

    assert_eq!((shop.count("/stock"), shop.count("/shop.js")), (6, 1));
    assert_eq!(shop.site.posts().len(), 4, "no preflight was added");
}

#[test]
fn a_draft_that_the_sign_in_led_to_is_not_another_rows() {
    let shop = Shop::with("");
    let drafts = AtomicUsize::new(101);
    shop.site.route("/order", move |_| {
        Reply::redirect(&format!(
            "/draft?id={}",
            drafts.fetch_add(1, Ordering::Relaxed)
        ))
    });
    shop.site.route("/draft", |request| {
        let action = request.path.replace("/draft", "/save");
        Reply::html(&FORM.replace("/save", &format!("'{action}'")))
    });
    shop.run("", ROWS).passed();

    let expected = ["101 customer=Acme", "102 customer=Bolt", "103 customer=Cog"];
    assert_eq!(
        shop.orders(),
        expected.map(|order| format!("/save?id={order}"))
    );
}

#[test]
fn what_a_row_changes_in_an_item_of_the_sign_in_is_taken_back() {
    let choosing = "<script>
        localStorage.cart ??= '[]';
        document.cookie ||= 'company=1';
        document.forms[0].action += '?' + localStorage.cart.length + document.cookie;
        oninput = () => (localStorage.cart = '[71]', document.cookie = 'company=2');
        </script>";
    let shop = Shop::with(choosing);
    shop.run("", ROWS).passed();

    assert_eq!(shop.orders(), orders_at("/save?2company=1"));
    assert_eq!(shop.count("/enter"), 1);
}

#[test]
fn a_session_that_is_found_expired_only_at_the_write_is_renewed() {
    let shop = Shop::with("");
    let writes = AtomicUsize::new(0);
    shop.site.route("/save", move |_| {
        match writes.fetch_add(1, Ordering::Relaxed) {
            1 => Reply::html("Expired").status(401),
            _ => Reply::html("<h1>Saved</h1>"),
        }
    });
    shop.run("", ROWS).passed();

    assert_eq!((shop.orders().len(), shop.count("/enter")), (4, 2));
}
