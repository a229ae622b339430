//! Files that a step downloads.

use crate::harness::*;

const PDF: &str = "%PDF-1.4\n1 0 obj<<>>endobj\ntrailer<<>>\n%%EOF";

/// A step that downloads from a link, under the site's own name for the file.
fn download(link: &str) -> String {
    format!("- {{ click: link \"{link}\", then: {{ download: true }} }}\n")
}

/// Takes these steps on a page of links to files. Returns the workspace and the saved paths.
fn run(steps: &[String]) -> (Workspace, Vec<String>) {
    let site = Site::with(
        "<a href=/file>Attachment</a>
         <a href=/shown.pdf target=_blank>Tab</a>
         <a href=/shown.pdf>Inline</a>
         <a download=made.txt href=#
           onclick='this.href = window.URL.createObjectURL(new Blob([`made`]))'>Blob</a>",
    );
    let disposition = r#"attachment; filename="../../out.csv""#;
    site.reply(
        "/file",
        Reply::of("text/csv", "a,b").header("content-disposition", disposition),
    );
    site.reply("/shown.pdf", Reply::of("application/pdf", PDF));

    let workspace = Workspace::with_steps(&site, &steps.concat());
    let paths = serde_json::from_value(workspace.run().passed()["downloads"].take()).unwrap();
    (workspace, paths)
}

#[test]
fn downloads_of_every_kind_arrive_whole() {
    let back = "- tab: 1\n".to_owned();
    let (workspace, paths) = run(&[
        download("Attachment"),
        download("Blob"),
        download("Tab"),
        back,
        download("Inline"),
    ]);

    let contents: Vec<_> = paths.iter().map(|path| workspace.read(path)).collect();
    assert_eq!(contents, ["a,b", "made", PDF, PDF]);
}

#[test]
fn a_sites_name_for_a_file_cannot_leave_the_folder() {
    let (_, paths) = run(&[download("Attachment"), download("Blob"), download("Inline")]);
    assert_eq!(paths.len(), 3);
    for path in paths {
        assert_lacks(path.strip_prefix("runs/downloads/job/").unwrap(), "/");
    }
}

#[test]
fn a_download_overwrites_nothing() {
    let (_, paths) = run(&[download("Tab"), "- tab: 1\n".to_owned(), download("Inline")]);
    assert!(paths[1].ends_with("shown (2).pdf"), "{paths:?}");
}

#[test]
fn a_sign_in_page_is_never_saved_as_a_pdf() {
    let site = Site::with("<a href=/bill.pdf download>PDF</a>");
    site.page("/bill.pdf", "<form><input type=password></form>");
    let workspace = Workspace::with_steps(
        &site,
        r#"- { click: link "PDF", then: { download: bill.pdf } }"#,
    );

    workspace.run().failed("needs_sign_in");
    assert!(
        !workspace
            .files()
            .iter()
            .any(|path| path.ends_with("bill.pdf"))
    );
}
