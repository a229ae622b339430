//! A person's say over heals: forbidding, listing, accepting and rejecting them.

use crate::harness::*;

fn renamed() -> (Site, Workspace) {
    let (site, workspace) = Workspace::redesigned(&FORM.replace("Save", "Save order"));
    (site, workspace.with_short_timeout())
}

/// A workspace with a heal in its cache.
fn healed() -> (Site, Workspace) {
    let (site, workspace) = renamed();
    workspace.run().passed();
    site.take_posts();
    (site, workspace)
}

#[test]
fn no_heal_fails_where_a_run_would_heal() {
    let (site, workspace) = renamed();
    workspace.run_with(&["--no-heal"]).failed("target_gone");
    assert!(site.posts().is_empty());
}

#[test]
fn a_heal_is_listed_with_its_proof() {
    let (_site, workspace) = healed();
    let listed = workspace.retread(&["heals"]).ok().stdout;
    assert_contains(&listed, r#"+ click: button "Save order""#);
    assert_contains(&listed, "POST /save");
}

#[test]
fn an_accepted_heal_is_written_among_the_files_comments() {
    let (site, workspace) = healed();
    workspace.write(JOB, format!("# ours\n{}", workspace.read(JOB)));

    workspace.retread(&["accept", "job"]).ok();
    assert!(workspace.steps().starts_with("# ours"));
    assert_contains(workspace.steps(), r#"click: button "Save order""#);

    workspace.run_with(&["--no-heal"]).passed();
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn the_old_design_still_runs_after_a_heal_is_accepted() {
    let (site, workspace) = healed();
    workspace.retread(&["accept", "job"]).ok();

    site.page("/", FORM);
    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.posts().len(), 1);
}

#[test]
fn a_rejected_heal_is_never_chosen_again_even_without_the_cache() {
    let (site, workspace) = healed();
    workspace.retread(&["reject", "job", "--step", "3"]).ok();
    workspace.delete_cache();

    workspace.run().failed("target_gone");
    assert!(site.posts().is_empty());
}
