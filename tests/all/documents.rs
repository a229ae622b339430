//! Documents that are no downloads: printed pages, pictures, and PDFs in frames.

use crate::harness::*;

const PDF: &str = "%PDF-1.4 the bill";

/// The files that a run has saved.
fn saved(workspace: &Workspace) -> Vec<Vec<u8>> {
    let report = workspace.run().passed();
    let read = |path| std::fs::read(workspace.path(text(path))).unwrap();
    list(&report["downloads"]).iter().map(read).collect()
}

fn page_count(pdf: &[u8]) -> usize {
    String::from_utf8_lossy(pdf)
        .matches("/Type /Page\n")
        .count()
}

#[test]
fn print_and_screenshot_keep_the_whole_page() {
    let site = Site::with("<h1>Bill</h1><div style='height: 3000px'></div>End");
    let steps = "- print: bill-${number}.pdf\n- screenshot: bill.png";
    let workspace = Workspace::with_settings("inputs: { number: 7/8 }", &site, steps);

    let files = saved(&workspace);
    assert!(page_count(&files[0]) > 2);
    let height = u32::from_be_bytes(files[1][20..24].try_into().unwrap());
    assert!(height > 3000, "{height}");
    workspace.find_file("bill-7_8.pdf");
}

#[test]
fn a_sign_in_page_is_never_printed_as_the_document() {
    let site = Site::empty();
    site.reply("/", Reply::redirect("/login"));
    site.page(
        "/login",
        "<form><input name=user><input type=password><button>Go</button></form>",
    );
    Workspace::with_steps(&site, "- print: bill.pdf")
        .run()
        .failed("needs_sign_in");
}

/// A site each of whose buttons shows a document in another way.
fn viewer() -> Site {
    let site = Site::with(&format!(
        r#"<div id=box></div>
        <button onclick="box.innerHTML = '<iframe src=/bill></iframe>'">Frame</button>
        <button onclick="box.innerHTML = '<embed src=/bill?e type=application/pdf>'">Embed</button>
        <button onclick="box.innerHTML = '<object data=/bill?o width=99 height=99></object>'">Object</button>
        <button onclick="box.innerHTML = `<iframe src=${{made}}></iframe>`">Made</button>
        <button onclick="slip.contentWindow.print()">Print</button>
        <iframe id=slip src=/slip style="display: none"></iframe>
        <script>const made = URL.createObjectURL(new Blob(['{PDF}'], {{ type: 'application/pdf' }}))</script>"#
    ));
    site.reply("/bill", Reply::of("application/pdf", PDF));
    site.page(
        "/slip",
        "<h1>Slip</h1><div style='height: 3000px'></div>End",
    );
    site
}

#[test]
fn a_pdf_in_a_frame_or_an_embed_gives_its_file() {
    let steps = ["Frame", "Embed", "Object", "Made"]
        .map(|name| format!("- {{ click: button \"{name}\", then: {{ download: true }} }}\n"));
    let files = saved(&Workspace::with_steps(&viewer(), &steps.concat()));
    assert_eq!(files, [PDF.as_bytes(); 4]);
}

#[test]
fn a_hidden_frame_that_prints_itself_gives_all_its_pages() {
    let steps =
        "- { click: button \"Print\", then: { download: true } }\n- expect: button \"Frame\"";
    let files = saved(&Workspace::with_steps(&viewer(), steps));
    assert!(page_count(&files[0]) > 2);
}

#[test]
fn showing_a_pdf_in_a_frame_is_recorded_as_a_download() {
    let site = viewer();
    let workspace = Recorder::record(&site, |person| {
        person.click("Frame");
        until("the PDF", || {
            site.received()
                .iter()
                .any(|request| request.path == "/bill")
        });
    });
    assert_eq!(saved(&workspace), [PDF.as_bytes()]);
}

#[test]
fn what_is_saved_is_the_page_as_it_was_when_it_printed() {
    let site = site_with(
        r#"<style>.printing #slip { height: 3000px }</style><main id=all>
        <button onclick="swap()">Swap</button><button onclick="restyle()">Restyle</button>
        <button onclick="write_in(window.open())">Window</button>
        <button onclick="write_in(blank.contentWindow)">Frame</button>
        <button onclick="send(document.body.className + slip.id)">Done</button><p id=slip>Slip</main>
        <iframe id=blank></iframe>
        <script>
        const long = '<div style="height: 3000px"></div>End';
        function swap() { const was = all.innerHTML; all.innerHTML = long; print(); all.innerHTML = was }
        function restyle() {
          document.body.className = 'printing'; print(); setTimeout(() => document.body.className = '');
        }
        function write_in(view) { view.document.write(long); view.document.close(); view.print(); view.close() }
        </script>"#,
    );
    let print = |name| format!("- {{ click: button \"{name}\", then: {{ download: true }} }}\n");
    let steps = ["Swap", "Restyle", "Window", "Frame"].map(print).concat();

    let files = saved(&Workspace::with_steps(
        &site,
        &(steps + "- click: button \"Done\""),
    ));
    let are_long: Vec<_> = files.iter().map(|file| page_count(file) > 2).collect();
    assert_eq!(are_long, [true; 4]);
    assert_eq!(site.posts(), ["/did slip"]);
}
