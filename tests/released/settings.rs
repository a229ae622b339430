//! What is kept outside the workspace: profiles and the config.

use std::fs;
use std::path::PathBuf;

use crate::golden;
use crate::harness::*;

fn profile_path(workspace: &Workspace) -> PathBuf {
    let data = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".local/share"
    };
    workspace
        .home()
        .join(data)
        .join("retread/profiles/work.json")
}

#[test]
fn a_profile_is_written() {
    let site = Site::empty();
    let page = Reply::html("<script>localStorage.token = 'kept'</script><h1>Welcome</h1>");
    site.reply(
        "/",
        page.header("set-cookie", "user=pat; HttpOnly; SameSite=Lax"),
    );
    let workspace = Workspace::with_settings("profile: work", &site, "- expect: heading");
    workspace.run().passed();

    let profile = fs::read_to_string(profile_path(&workspace)).unwrap();
    golden::check_for_site("profile.json", &site, &profile);
}

#[test]
fn a_profile_is_read() {
    let site = Site::with(&format!("{SEND}<script>send(localStorage.token)</script>"));
    let workspace = Workspace::with_settings("profile: work", &site, "");
    let path = profile_path(&workspace);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, golden::for_site(&site, &golden::read("profile.json"))).unwrap();

    workspace.run().passed();
    assert_eq!(site.received()[0].header("cookie"), "user=pat");
    assert_eq!(site.posts(), ["/did kept"]);
}

/// A config with an unknown setting is refused, so passing shows that each one is still known.
#[test]
fn every_setting_of_the_config_is_accepted() {
    let site = Site::empty();
    let workspace = Workspace::with_job(&format!(
        "steps: [{{ http: {}/pay, form: {{ pin: '${{secrets.pin}}' }} }}]",
        site.address
    ))
    .with_config(&golden::for_site(&site, &golden::fixture("config.yaml")));

    workspace.run().passed();
    assert_eq!(site.posts(), ["/pay pin=from-command"]);
    assert_eq!(
        golden::parse(&workspace.read("after.json"))["status"],
        "passed"
    );
}
