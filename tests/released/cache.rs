//! The entries of `cache/v1` with their keys, and `runs/rejected.json`.

use serde_json::{Map, Value};

use crate::golden;
use crate::harness::*;

fn open(workspace: &Workspace) -> sled::Db {
    let config = sled::Config::new()
        .path(workspace.path("cache/v1"))
        .flush_every_ms(None);
    // sled's lock can outlast its last handle by a moment.
    until_some("the cache opens", || config.open().ok())
}

/// Every entry of the cache, by its key.
pub fn entries(workspace: &Workspace) -> Value {
    let mut entries = Map::new();
    for entry in open(workspace).iter() {
        let (key, value) = entry.unwrap();
        let key = String::from_utf8(key.to_vec()).unwrap();
        entries.insert(key, serde_json::from_slice(&value).unwrap());
    }
    entries.into()
}

/// Puts entries into the cache.
pub fn store(workspace: &Workspace, entries: &Value) {
    let cache = open(workspace);
    for (key, entry) in entries.as_object().unwrap() {
        cache.insert(key, entry.to_string().as_bytes()).unwrap();
    }
    cache.flush().unwrap();
}

/// The order form with its button renamed.
pub fn renamed_form() -> String {
    FORM.replace("Save", "Save order")
}

/// A workspace with the release's recording, and its heal for [`renamed_form`].
pub fn healed_workspace(site: &Site) -> Workspace {
    let workspace = golden::recorded_workspace(site);
    store(&workspace, &golden::read_json("cache-renamed.json"));
    workspace
}

#[track_caller]
fn assert_run_caches(name: &str, site: &Site, workspace: &Workspace) {
    workspace.run().passed();
    golden::check_for_site(name, site, &entries(workspace).to_string());
}

/// Runs with the release's entries in the cache and no model. Returns the report.
#[track_caller]
fn assert_run_uses(name: &str, site: &Site, workspace: &Workspace) -> Value {
    store(
        workspace,
        &golden::parse(&golden::for_site(site, &golden::read(name))),
    );

    let report = workspace.run().passed();
    assert_eq!(report["healed"], 0, "{report:#}");
    assert_eq!(site.posts(), ["/save customer=Acme"]);
    report
}

#[test]
fn a_new_target_is_written() {
    let site = Site::with(&renamed_form());
    assert_run_caches(
        "cache-renamed.json",
        &site,
        &golden::recorded_workspace(&site),
    );
}

#[test]
fn a_new_target_is_read() {
    let site = Site::with(&renamed_form());
    let report = assert_run_uses(
        "cache-renamed.json",
        &site,
        &golden::recorded_workspace(&site),
    );
    assert_eq!(report["steps"][2]["found_by"], "cache");
}

/// The order form behind a consent banner, with its button in a closed section.
fn obstructed_form() -> Site {
    let form = FORM.replace(
        "<button>Save</button>",
        "<details><summary>More</summary><button>Save</button></details>",
    );
    Site::with(&format!(
        "{form}<div role=dialog aria-modal=true style='position:fixed;inset:0;background:#fff'>
           We use cookies <button onclick=this.parentNode.remove()>Reject all</button>
         </div>"
    ))
}

#[test]
fn detours_before_a_step_are_written() {
    let site = obstructed_form();
    assert_run_caches(
        "cache-before.json",
        &site,
        &golden::recorded_workspace(&site),
    );
}

#[test]
fn detours_before_a_step_are_read() {
    let site = obstructed_form();
    assert_run_uses(
        "cache-before.json",
        &site,
        &golden::recorded_workspace(&site),
    );
}

#[test]
fn every_kind_of_detour_is_read() {
    let actions = [
        r#""hover""#,
        r#"{ "fill": "Acme" }"#,
        r#"{ "select": "Pro" }"#,
    ];
    let listings = actions.map(|action| {
        let workspace = golden::recorded_workspace(&Site::empty());
        let entries = golden::read("cache-before.json").replace(r#""click""#, action);
        store(&workspace, &golden::parse(&entries));
        workspace.retread(&["heals", "--json"]).ok().json()[1].take()
    });
    golden::check("heals-detours.json", &listings.into());
}

fn form_that_asks_for_confirmation() -> Site {
    Site::with(&FORM.replace(
        "<button>Save</button>",
        "<button type=button onclick=d.showModal()>Save</button>
         <dialog id=d>Save this order? <button>Confirm</button></dialog>",
    ))
}

#[test]
fn a_detour_after_a_step_is_written() {
    let site = form_that_asks_for_confirmation();
    let workspace = golden::recorded_workspace(&site);
    assert_run_caches("cache-confirmed.json", &site, &workspace);
}

#[test]
fn a_detour_after_a_step_is_read() {
    let site = form_that_asks_for_confirmation();
    assert_run_uses(
        "cache-after.json",
        &site,
        &golden::recorded_workspace(&site),
    );
}

/// A routine that was recorded when the button stood in a closed section.
fn with_opening_step(site: &Site) -> Workspace {
    Workspace::with_steps(
        site,
        r#"
        - { fill: textbox "Customer", with: Acme }
        - click: button "More"
        - { click: button "Save", then: { see: heading "Saved" } }
        fingerprints:
          - for: button "More"
            step: click
            effect: { changed: true }
            element: { role: button, label: More, tag: summary, opens: true }
        "#,
    )
}

#[test]
fn a_skipped_step_is_written() {
    let site = Site::with(FORM);
    assert_run_caches("cache-skip.json", &site, &with_opening_step(&site));
}

#[test]
fn a_skipped_step_is_read() {
    let site = Site::with(FORM);
    let report = assert_run_uses("cache-skip.json", &site, &with_opening_step(&site));
    assert_eq!(report["steps"][2]["status"], "skipped");
}

/// Steps whose keys have every part: `in`, `frame`, and a second occurrence.
fn hand_written() -> (Site, Workspace) {
    let site = Site::with("<iframe title=Order src=/form width=600></iframe>");
    site.page("/form", &format!("<section>{FORM}</section>"));
    let workspace = Workspace::with_steps(
        &site,
        r#"
        - { fill: textbox "Customer", with: Bolt, frame: Order }
        - { fill: textbox "Customer", with: Acme, frame: Order }
        - { click: button "Save", in: section "New order", frame: Order }
        "#,
    );
    (site, workspace)
}

#[test]
fn learned_fingerprints_are_written() {
    let (site, workspace) = hand_written();
    assert_run_caches("cache-learned.json", &site, &workspace);
}

#[test]
fn learned_fingerprints_are_read() {
    let (site, workspace) = hand_written();
    let report = assert_run_uses("cache-learned.json", &site, &workspace);
    for step in &list(&report["steps"])[1..] {
        assert_eq!(step["found_by"], "cache");
    }
}

fn with_do_step(site: &Site) -> Workspace {
    Workspace::with_settings(
        "inputs: { customer: Acme }",
        site,
        "- do: Order for ${customer}",
    )
}

#[test]
fn the_steps_of_a_do_step_are_written() {
    let site = Site::with(FORM);
    let model = model::form_filler();
    let workspace = with_do_step(&site).with_model(&model);
    workspace.run().passed();

    let written = golden::without_site(&site, &format!("{:#}\n", entries(&workspace)));
    golden::check_text("cache-do.json", &written, |entries| {
        let mut entries = golden::parse(entries);
        for entry in entries.as_object_mut().unwrap().values_mut() {
            entry["steps"] = serde_saphyr::from_str(text(&entry["steps"])).unwrap();
        }
        entries
    });
}

#[test]
fn the_steps_of_a_do_step_are_read() {
    let site = Site::with(FORM);
    assert_run_uses("cache-do.json", &site, &with_do_step(&site));
}

#[test]
fn heals_are_listed_as_released() {
    let workspace = healed_workspace(&Site::empty());
    golden::check(
        "heals.json",
        &workspace.retread(&["heals", "--json"]).ok().json(),
    );
}

#[test]
fn a_rejection_is_written() {
    let workspace = healed_workspace(&Site::empty());
    workspace.retread(&["reject", "job"]).ok();
    golden::check(
        "rejected.json",
        &golden::parse(&workspace.read("runs/rejected.json")),
    );
}

#[test]
fn a_rejection_is_read() {
    let site = Site::with(&renamed_form());
    let workspace = golden::recorded_workspace(&site).with_short_timeout();
    workspace.write("runs/rejected.json", golden::read("rejected.json"));

    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}
