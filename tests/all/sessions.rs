//! The browser tools from the shell: `browser` and its sessions, `browse`, and the skill.

use crate::harness::model::reference;
use crate::harness::*;

const PIN: &str = "planted-77";

/// A session that has an order form open. Dropping it closes the session.
struct Session {
    site: Site,
    workspace: Workspace,
    /// The ref of the form's button.
    save: String,
}

impl Session {
    fn start() -> Self {
        let site = Site::with(&form_with(
            "<label>PIN <input type=password name=pin></label>
             <select name=s aria-label=Speed><option>Slow<option>Fast</select>",
        ));
        let workspace = Workspace::empty().with_env("RETREAD_SECRET_PIN", PIN);
        let visit = [
            "browser",
            "visit",
            "/",
            "--base-url",
            &site.address,
            "--idle",
            "60",
        ];
        let outline = workspace.retread(&visit).ok().stdout;

        let save = reference(&outline, r#"button "Save""#).unwrap().to_owned();
        Self {
            site,
            workspace,
            save,
        }
    }

    fn call(&self, arguments: &[&str]) -> Finished {
        self.workspace.retread(&[&["browser"], arguments].concat())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.call(&["close"]);
    }
}

#[test]
fn a_job_done_from_the_shell_is_saved_without_its_failed_attempts() {
    let session = Session::start();
    assert_eq!(session.call(&["click", "Nothing"]).code, Some(1));
    session
        .call(&["fill", "Customer", "Acme", "--delay-ms", "1"])
        .ok();
    assert_contains(
        session.call(&["fill", "PIN", "${secrets.pin}"]).ok().stdout,
        "[filled]",
    );
    session.call(&["select", "Speed", "Fast"]).ok();
    assert_contains(
        session.call(&["click", &session.save]).ok().stdout,
        r#"heading "Saved""#,
    );
    session.call(&["save-routine", "job"]).ok();
    session.call(&["close"]).ok();

    let workspace = &session.workspace;
    let report = workspace.run_with(&["--no-agent"]).passed();
    assert_eq!(list(&report["steps"]).len(), 5, "{}", workspace.steps());
    assert_eq!(
        session.site.posts(),
        ["/save customer=Acme&pin=planted-77&s=Fast"; 2]
    );
    workspace.assert_nowhere(PIN);
}

#[test]
fn an_incremental_snapshot_lists_what_changed() {
    let session = Session::start();
    let finished = session
        .call(&["fill", "Customer", "Acme", "--incremental"])
        .ok();
    assert_contains(finished.stdout, r#"updated: textbox "Customer""#);
}

#[test]
fn a_ref_from_an_earlier_page_is_refused() {
    let session = Session::start();
    session.call(&["click", &session.save]).ok();
    assert_contains(session.call(&["click", &session.save]).stdout, "no longer");
}

#[test]
fn an_idle_session_ends_with_its_browser() {
    let site = Site::with(FORM);
    let workspace = Workspace::empty();
    workspace
        .retread(&[
            "browser",
            "--session",
            "mine",
            "--idle",
            "1",
            "visit",
            &site.address,
        ])
        .ok();

    until("its browser is gone", || workspace.browsers().is_empty());
    let finished = workspace.retread(&["browser", "snapshot", "--session", "mine"]);
    assert_contains(finished.stdout, "expired");
}

#[test]
fn browse_cuts_a_long_text() {
    let site = Site::with(&format!("<h1>Long</h1><p>{}", "word ".repeat(2000)));
    let printed = Workspace::empty()
        .retread(&["browse", &site.address])
        .ok()
        .stdout;

    assert!(printed.starts_with("Long\nword"));
    assert_contains(&printed, "[cut: 6004 more");
    assert!(printed.len() < 4100);
}

#[test]
fn browse_gives_an_error_status() {
    let site = Site::empty();
    let finished = Workspace::empty().retread(&["browse", &format!("{}/none", site.address)]);
    assert_contains(finished.stdout, "status 404");
}

#[test]
fn the_skill_needs_a_coding_agent() {
    Workspace::empty()
        .retread(&["install-skill"])
        .refused(2, "no coding agent");
}

#[test]
fn the_skill_goes_only_to_the_agents_that_are_there() {
    let workspace = Workspace::empty();
    let home = workspace.home();
    std::fs::create_dir(home.join(".claude")).unwrap();

    workspace.retread(&["install-skill"]).ok();
    let skill = std::fs::read_to_string(home.join(".claude/skills/retread/SKILL.md")).unwrap();
    assert!(skill.starts_with("---\nname: retread"));
    assert!(!home.join(".codex").exists());
}
