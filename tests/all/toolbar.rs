//! Whole jobs made with the toolbar alone.

use crate::harness::*;

fn start(workspace: &Workspace, site: &Site) -> Recorder {
    Recorder::start(workspace, site, &[&site.address])
}

fn finish(mut recorder: Recorder) {
    recorder.person.click("Finish");
    recorder.process.wait().ok();
}

/// Two pages of orders, each order with a page and a file of its own.
fn orders() -> Site {
    let site = Site::empty();
    let list = |numbers: [u32; 2], pager: &str| {
        let rows = numbers.map(|n| format!("<tr><td><a href=/order{n}>ORD-{n}</a><td>Open"));
        format!(
            "<h1>Orders</h1><table><tr><th>Number<th>State{}</table>{pager}",
            rows.concat()
        )
    };
    site.page("/", &list([11, 12], "<a href=/more>Next</a>"));
    site.page("/more", &list([13, 14], ""));

    for (number, file) in [(11, "scan_1"), (12, "quote"), (13, "x-2031"), (14, "final")] {
        let page = format!(
            "<h1>Order</h1><dl><dt>Total<dd>{number}.50</dl><a class=get href=/{file}.pdf download>{file}.pdf</a>
             <a class=preview href=/view{number}>{file}.pdf</a>"
        );
        site.page(&format!("/order{number}"), &page);
        site.reply(
            &format!("/{file}.pdf"),
            Reply::of("application/pdf", format!("%PDF-{number}")),
        );
    }
    site
}

#[test]
fn each_new_rows_file_is_fetched_into_a_sheet() {
    let (site, workspace) = (orders(), Workspace::empty());
    let mut recorder = start(&workspace, &site);
    let person = &mut recorder.person;
    person.click("ORD-11");
    person.click("Every row");
    person.click("Read this");
    person.click("11.50");
    person.sees("Read “11.50”");
    person.types("Net total\n");
    person.click_css(".get");
    person.click("Only new");
    person.click("Number: ORD-11");
    person.click("Save to sheet");
    person.sees("Add to this file");
    person.types("orders\n");
    person.click("End loop");
    person.go_back();
    person.click("Next page");
    person.click("Next");
    finish(recorder);

    let report = workspace.run().passed();
    let files: Vec<_> = list(&report["downloads"])
        .iter()
        .map(|path| workspace.read(text(path)))
        .collect();
    assert_eq!(
        files,
        ["%PDF-11", "%PDF-12", "%PDF-13", "%PDF-14"],
        "{}",
        workspace.steps()
    );
    assert!(list(&workspace.run().passed()["downloads"]).is_empty());

    let sheet = workspace.read("orders.csv");
    let lines: Vec<_> = sheet.trim_start_matches('\u{feff}').lines().collect();
    assert_eq!(
        (lines.len(), lines[0], lines[4]),
        (5, "Number,State,net_total", "ORD-14,Open,14.50")
    );
}

#[test]
fn a_rows_pdf_is_named_after_its_key() {
    let rows = [1, 2].map(|n| format!("<tr><td>INV-{n}<td><a href=/bill.pdf?{n} download>PDF</a>"));
    let site = Site::with(&format!(
        "<table><tr><th>Number<th>File{}</table>",
        rows.concat()
    ));
    site.reply("/bill.pdf", Reply::of("application/pdf", "%PDF-1"));
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    recorder.person.click("PDF");
    recorder.person.click("Every row");
    recorder.person.click("Only new");
    recorder.person.click("Number: INV-1");
    finish(recorder);

    let report = workspace.run().passed();
    assert_contains(text(&report["downloads"][1]), "job/INV-2.pdf");
}

#[test]
fn a_name_that_holds_the_rows_number_follows_the_row() {
    let site = orders();
    for number in 11..13 {
        let button = |n| format!("<button onclick='send({n})'>Close ORD-{n}</button>");
        site.page(
            &format!("/order{number}"),
            &format!("{SEND}{}{}", button(number), button(99)),
        );
    }
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    recorder.person.click("ORD-11");
    recorder.person.click("Every row");
    recorder.person.click("Close ORD-11");
    site.await_posts(1);
    finish(recorder);

    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["/did 11", "/did 11", "/did 12"],
        "{}",
        workspace.steps()
    );
}

const SUGGESTING: &str = "<label>Parent <input id=typed autocomplete=off></label>
    <input type=hidden name=parent id=chosen><ul id=offers></ul>
    <label>Kind <select name=kind><option>Task<option>Bug<option>Idea</select></label>
    <script>typed.oninput = () => {
      offers.replaceChildren();
      for (const name of ['No. 24: Boiler repair', 'No. 26: Office move']) {
        if (!typed.value || !name.includes(typed.value)) continue;
        const offer = offers.appendChild(document.createElement('li'));
        offer.textContent = name;
        offer.onclick = () => { chosen.value = name.slice(4, 6); offers.replaceChildren(); };
      }
    }</script>";

#[test]
fn inputs_made_after_the_form_has_gone_serve_a_batch_with_blanks() {
    let (site, workspace) = (Site::with(&form_with(SUGGESTING)), Workspace::empty());
    let mut recorder = start(&workspace, &site);
    let person = &mut recorder.person;
    person.types("\tAcme\tOffice");
    person.click("No. 26: Office move");
    person.choose_next("Kind");
    person.click("Save");
    person.sees("Saved");
    for entry in ["Customer: Acme", "Parent: Office", "Kind: Bug"] {
        person.click("Make input");
        person.click(entry);
    }
    finish(recorder);
    site.take_posts();

    workspace.write(
        "rows.csv",
        "Customer,Parent,Kind\nBirch,Boiler,Idea\n,,Bug\nCedar,,\n",
    );
    workspace.run_with(&["--each", "rows.csv"]).passed();
    let sent = [
        "Birch&parent=24&kind=Idea",
        "&parent=&kind=Bug",
        "Cedar&parent=&kind=Task",
    ];
    assert_eq!(
        site.posts(),
        sent.map(|rest| format!("/save customer={rest}")),
        "{}",
        workspace.steps()
    );
}

#[test]
fn make_input_knows_a_field_that_the_page_has_drawn_anew() {
    let redrawing = "<script>document.forms[0].onchange = ({ target }) =>
        target.replaceWith(target.cloneNode())</script>";
    let site = Site::with(&format!("{FORM}{redrawing}"));
    let workspace = Workspace::empty();
    let mut recorder = start(&workspace, &site);
    recorder.person.types("\tAcme\t");
    recorder.person.click("Make input");
    recorder.person.sees("Click a field");
    recorder.person.click_css("input");
    finish(recorder);
    assert_contains(workspace.read(JOB), "customer: { example: Acme }");
}

/// A form that asks for a script to redraw itself once a parent has been entered, and that comes back
/// under the same heading as its successor if the customer is blank.
fn redrawing_form() -> Site {
    let form = |notice: &str, class: &str| {
        format!(
            "<h1>Works</h1>{notice}<form method=post action=/create>
            <label>Parent <input name=job[parent] onchange=redraw()></label>
            <label class='{class}'>Customer <input name=customer></label><button>Save</button></form>
            <script>const redraw = () => fetch('/form.js', {{
              method: 'POST', body: new URLSearchParams(new FormData(document.forms[0])) }})</script>"
        )
    };
    let site = Site::with(&form("", ""));
    let sent_back = form("<p>Customer cannot be blank</p>", "error");
    site.reply("/form.js", Reply::of("text/javascript", "draw()"));
    site.route("/create", move |request| {
        match request.body.ends_with("customer=") {
            true => Reply::html(&sent_back),
            false => Reply::redirect("/jobs/7"),
        }
    });
    site.page("/jobs/7", "<h1>Works</h1>Created");
    site
}

#[test]
fn a_redraw_is_no_change_and_a_form_that_comes_back_is_refused_in_the_sites_words() {
    let (site, workspace) = (redrawing_form(), Workspace::empty());
    let mut recorder = start(&workspace, &site);
    let person = &mut recorder.person;
    person.types("\tOffice");
    person.click_css("[name=customer]");
    site.await_posts(1);
    person.types("Acme");
    person.click("Save");
    person.sees("Created");
    for entry in ["Customer: Acme", "Parent: Office"] {
        person.click("Make input");
        person.click(entry);
    }
    finish(recorder);

    workspace.write("rows.csv", "Customer,Parent\nBirch,\n,Roof\n");
    let rows = &workspace
        .run_with(&["--each", "rows.csv"])
        .stopped("refused")["rows"];
    assert_eq!(
        [&rows[0]["status"], &rows[1]["status"]],
        ["passed", "refused"],
        "{}",
        workspace.steps()
    );
    assert_contains(text(&rows[1]["error"]), "Customer cannot be blank");
}
