//! The dashboard's routes, and the fields of its JSON.

use reqwest::Method;
use serde_json::{Value, json};

use crate::cache::{healed_workspace, renamed_form};
use crate::golden;
use crate::harness::*;
use crate::reports::add_released_entry;

/// The dashboard of a workspace with a scheduled routine, a past run and a heal.
struct Dashboard {
    site: Site,
    workspace: Workspace,
    run_id: String,
    host: String,
    _process: Running,
}

impl Dashboard {
    fn start() -> Self {
        let site = Site::with(&renamed_form());
        let workspace = healed_workspace(&site)
            .with_env("RETREAD_UI_TOKEN", "token")
            .with_clock("2031-05-02T01:00:00Z", 1);
        let settings = "schedule: 0 8 * * *\ninputs: { customer: Acme }\nsteps:";
        let routine = workspace.read(JOB).replacen("steps:", settings, 1);
        workspace.write(JOB, routine.replace("with: Acme", "with: ${customer}"));
        let run_id = add_released_entry(&workspace);

        let (process, host) = workspace.start_dashboard();
        Self {
            site,
            workspace,
            run_id,
            host,
            _process: process,
        }
    }

    /// Sends a request that must succeed. Returns the reply's content type and body.
    fn request(&self, method: Method, path: &str, body: Option<Value>) -> (String, String) {
        block_on(async {
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            let mut request = client
                .request(method, format!("http://{}{path}", self.host))
                .bearer_auth("token");
            if let Some(body) = body {
                request = request.json(&body);
            }

            let reply = request.send().await.unwrap().error_for_status().unwrap();
            let content_type = reply.headers().get("content-type");
            let content_type = content_type
                .map_or("", |value| value.to_str().unwrap())
                .to_owned();
            (content_type, reply.text().await.unwrap())
        })
    }

    fn get(&self, path: &str) -> String {
        self.request(Method::GET, path, None).1
    }

    fn post(&self, path: &str, body: Value) {
        self.request(Method::POST, path, Some(body));
    }
}

#[test]
fn each_route_has_its_content_type() {
    let dashboard = Dashboard::start();
    let routes = [
        "/",
        "/app.js",
        "/app.css",
        "/api/state",
        "/api/heals",
        "/api/report/job/ID",
        "/metrics",
    ];
    let types = routes.map(|route| {
        let path = route.replace("ID", &dashboard.run_id);
        (route, dashboard.request(Method::GET, &path, None).0)
    });
    golden::check("dashboard-routes.json", &Value::from_iter(types));
}

#[test]
fn the_state_is_as_released() {
    let dashboard = Dashboard::start();
    golden::check_for_site(
        "dashboard-state.json",
        &dashboard.site,
        &dashboard.get("/api/state"),
    );
}

#[test]
fn the_heals_are_as_released() {
    let dashboard = Dashboard::start();
    golden::check_for_site(
        "dashboard-heals.json",
        &dashboard.site,
        &dashboard.get("/api/heals"),
    );
}

#[test]
fn the_metrics_keep_their_names_and_labels() {
    let metrics = Dashboard::start().get("/metrics");
    let series = metrics
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| (line.rsplit_once(' ').unwrap().0, true));
    golden::check("metrics.json", &series.collect());
}

#[test]
fn a_run_is_started_with_the_released_fields() {
    let dashboard = Dashboard::start();
    dashboard.post(
        "/api/run",
        json!({ "routine": "job", "inputs": { "customer": "Bolt" } }),
    );

    let run = until_some("the run has passed", || {
        let runs = golden::parse(&dashboard.get("/api/state"))["routines"][0]["runs"].take();
        (list(&runs).len() == 2 && runs[0]["state"] == "passed").then(|| runs[0].clone())
    });
    assert_eq!(run["trigger"], "dashboard");
    assert_eq!(dashboard.site.posts(), ["/save customer=Bolt"]);
}

#[test]
fn a_heal_is_accepted_with_the_released_fields() {
    let dashboard = Dashboard::start();
    let heal = &golden::read_json("dashboard-heals.json")[0];
    let verdict = json!({
        "routine": "job",
        "step": heal["step"],
        "variant": heal["variant"],
        "after": heal["after"],
        "accept": true,
    });

    dashboard.post("/api/heals", verdict);
    assert_contains(dashboard.workspace.steps(), r#"click: button "Save order""#);
}
