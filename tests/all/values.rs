//! Saying a job: conditions on values, filters, patterns, captions, loops over records, and notices.

use serde_json::{Value, json};

use crate::harness::*;

/// A workspace whose `job` needs no browser.
fn job(steps: &str) -> Workspace {
    Workspace::with_job(&dedent(steps))
}

#[test]
fn when_and_else_choose_what_is_sent() {
    let site = Site::with(&form_with(
        "<label>Note <input name=note></label><label><input type=checkbox name=big>Large</label>",
    ));
    let steps = r#"
        - { fill: textbox "Customer", with: '${amount | times(1.19) | round(2)}' }
        - { fill: textbox "Note", with: '${note | upper}', when: '${note}' }
        - if: ${amount} > 1000
          steps: [{ check: checkbox "Large" }]
          else: [{ uncheck: checkbox "Large" }]
        - click: button "Save"
    "#;
    let workspace = Workspace::with_settings("inputs: { amount: , note: '' }", &site, steps);

    workspace
        .run_with(&["-i", "amount=€1,180.50", "-i", "note=a"])
        .passed();
    workspace.run_with(&["-i", "amount=10"]).passed();
    assert_eq!(
        site.posts(),
        [
            "/save customer=1404.80&note=A&big=on",
            "/save customer=11.90&note="
        ]
    );
}

#[test]
fn a_filter_that_gives_no_value_stops_the_run_before_its_step() {
    let site = Site::with(&format!("<p>Total: soon</p>{FORM}"));
    let steps = r#"
        - { read: value "Total", as: total }
        - { fill: textbox "Customer", with: '${total | plus(1)}' }
        - click: button "Save"
    "#;
    let error = Workspace::with_steps(&site, steps)
        .run()
        .failed("expectation");
    assert_contains(text(&error["message"]), r#""soon" is not one number"#);
    assert!(site.posts().is_empty());
}

#[test]
fn a_value_is_read_beside_its_caption_in_any_markup() {
    let site = Site::with(
        "<div><div>Amount:</div><div>100.00</div></div>
         <dl><dt>Due<dd>1 May<dt>Note<dd></dl>
         <table><tr><th>Owner<td>Pat<th>Team<td>Sales</table>
         <p>Supplier: Acme Ltd</p>
         <p><b>Terms:</b> 30 days<br><b>Ref:</b> A-7</p>
         <div><div><span>Rate</span></div><div><input value=19></div></div>
         <table><thead><tr><th>Net<th>Tax</thead><tr><td>5<td>6</table>",
    );
    let captions = [
        "Amount", "Due", "Note", "Team", "Supplier", "Terms", "Ref", "Rate", "Tax",
    ];
    let steps = captions.map(|name| format!("- {{ read: value \"{name}\", as: {name} }}\n"));
    let workspace = Workspace::with_steps(&site, &steps.concat());

    let expected = json!({
        "Amount": "100.00", "Due": "1 May", "Note": "", "Team": "Sales", "Supplier": "Acme Ltd",
        "Terms": "30 days", "Ref": "A-7", "Rate": "19", "Tax": "6",
    });
    assert_eq!(workspace.run().passed()["outputs"], expected);
    assert_eq!(
        workspace.run().passed()["outputs"],
        expected,
        "with what it learned"
    );
}

#[test]
fn a_value_is_whole_and_never_the_next_fields() {
    let site = Site::with(
        "<div><b>Note:</b></div><div><b>Owner:</b> Bob</div>
         <div><span>Fax</span><span></span></div><div><span>Phone</span><span>12</span></div>
         <p><span>Total</span> <span>1,250</span><span>.75</span></p>
         <p><b>Credit:</b> <span>-</span><span>$</span><span>12</span><sup>50</sup></p>
         <table><tr><th>Fee<td>€<td>12.50<tr><th>Gone<td>-<td>Team</table>
         <p><span>Price</span> <button>?</button> <s>100</s> <span>80</span></p>
         <p>Net: 12 | Tax: 3</p>",
    );
    let expected = json!({
        "Note": "", "Fax": "", "Total": "1,250.75", "Credit": "-$12 50", "Fee": "€12.50",
        "Gone": "-", "Price": "80", "Net": "12",
    });
    let captions = expected.as_object().unwrap().keys();
    let steps: String = captions
        .map(|name| format!("- {{ read: value \"{name}\", as: {name} }}\n"))
        .collect();
    assert_eq!(
        Workspace::with_steps(&site, &steps).run().passed()["outputs"],
        expected
    );
}

#[test]
fn a_heading_beside_another_or_at_the_end_of_a_grids_line_has_no_value_after_it() {
    let site = Site::with(
        "<table><tr><td><b>From</b><td><b>To</b><tr><td>Oslo<td>Rome</table>
         <div style='display: grid; grid-template-columns: 1fr 1fr'>
         <div>Size</div><div>Colour</div><div>large</div><div>red</div></div>",
    );
    for caption in ["From", "Colour"] {
        let steps = format!("- {{ read: value \"{caption}\", as: it }}");
        Workspace::with_steps(&site, &steps)
            .with_short_timeout()
            .run()
            .failed("target_gone");
    }
}

#[test]
fn containing_takes_no_other_word_for_its_own() {
    let site = site_with(
        "<button onclick=send(1)>Inactive</button>
         <table><tr><td>Anna Roth<td><button onclick=send(2)>Pick</button>
         <tr><td>Joann Li<td><button onclick=send(3)>Pick</button></table>",
    );
    let run = |step| {
        Workspace::with_steps(&site, step)
            .with_short_timeout()
            .run()
    };
    run(r#"- click: button containing "Active""#).failed("target_gone");
    run(r#"- { click: button "Pick", in: row containing "Ann" }"#).failed("target_gone");
    run(r#"- click: button containing "Inact""#).passed();
    assert_eq!(site.posts(), ["/did 1"]);
}

#[test]
fn a_files_numbers_and_those_passed_on_are_not_reread_in_the_pages_locale() {
    let workspace = job("
        browser: { locale: de-DE }
        inputs: { rate: }
        steps:
        - { set: given, to: '${rate | times(2)}' }
        - for_each: rows.jsonl
          steps: [{ use: double, with: { x: '${row.rate}' } }]
    ");
    workspace.write_routine(
        "double",
        "inputs: { x: }\nsteps: [{ set: twice, to: '${x | times(2)}' }]",
    );
    workspace.write("rows.jsonl", "{\"rate\": 1.125}\n{\"rate\": \"2.125\"}");

    let rows = &workspace.run_with(&["--each", "rows.jsonl"]).passed()["rows"];
    assert_eq!(
        rows[0]["outputs"],
        json!({ "given": "2.250", "twice": ["2.250", "4250"] })
    );
}

#[test]
fn a_loops_file_may_have_a_title_but_may_not_be_empty() {
    let workspace = job("steps: [{ for_each: in.csv, steps: [{ set: a, to: '${row.Name}' }] }]");
    workspace.write("in.csv", "May report\r\n\r\nId;Name\r\n1;Acme\r\n");
    assert_eq!(workspace.run().passed()["outputs"]["a"], json!(["Acme"]));
    workspace.write("in.csv", "");
    workspace.run().refused(2, "it is empty");
}

#[test]
fn a_token_that_is_cut_out_of_a_reply_is_hidden() {
    let site = Site::with("token=k7Qw-91xZp;");
    let steps = r#"
        - { http: /, as: reply }
        - { set: token, to: '${reply | match("=(.*);")}' }
        - { http: /, headers: { Authorization: 'Bearer ${token}' } }
    "#;
    let workspace = Workspace::with_steps(&site, steps);
    assert_lacks(workspace.run().ok().output(), "k7Qw-91xZp");
    workspace.assert_nowhere("k7Qw-91xZp");
}

#[test]
fn saved_rows_go_under_a_title_and_into_the_sheets_table() {
    use rust_xlsxwriter::{Table, TableColumn, Workbook};
    let workspace = job("steps: [{ save: out.xlsx, with: { Id: b }, key: Id }]");
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet
        .write(0, 0, "Report")
        .unwrap()
        .write(2, 0, "a")
        .unwrap();
    let table = Table::new().set_columns(&[TableColumn::new().set_header("Id")]);
    sheet.add_table(1, 0, 2, 0, &table).unwrap();
    book.save(workspace.path("out.xlsx")).unwrap();

    workspace.run().passed();
    workspace.run().passed();
    let file = std::fs::File::open(workspace.path("out.xlsx")).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    let table = std::io::read_to_string(archive.by_name("xl/tables/table1.xml").unwrap());
    assert_contains(table.unwrap(), r#"ref="A2:A4""#);
}

#[test]
fn a_caption_over_several_records_is_no_one_value() {
    let site = Site::with(&invoices(&["INV-1", "INV-2"], "Pay"));
    let workspace = Workspace::with_steps(&site, r#"- { read: value "Number", as: number }"#);
    workspace.with_short_timeout().run().failed("target_gone");
}

fn picking(target: &str) -> (Site, Workspace) {
    let names = ["INV-10 Office move", "INV-2 a*b.pdf", "INV-3 axb.pdf"];
    let buttons =
        names.map(|name| format!("<button onclick='send(this.innerText)'>{name}</button>"));
    let site = site_with(&buttons.concat());
    let workspace =
        Workspace::with_settings("inputs: { part: }", &site, &format!("- click: {target}"));
    (site, workspace.with_short_timeout())
}

#[test]
fn containing_finds_a_part_but_never_a_part_of_a_number() {
    let (site, workspace) = picking(r#"button containing "${part}""#);
    workspace.run_with(&["-i", "part=office"]).passed();
    workspace
        .run_with(&["-i", "part=INV-1"])
        .failed("target_gone");
    workspace.run_with(&["-i", "part="]).failed("target_gone");
    workspace
        .run_with(&["-i", "part=pdf"])
        .failed("target_ambiguous");
    assert_eq!(site.posts(), ["/did INV-10 Office move"]);
}

#[test]
fn a_value_inside_a_pattern_stays_literal() {
    let (site, workspace) = picking(r#"button like "INV-? ${part}.*""#);
    workspace.run_with(&["-i", "part=a*b"]).passed();
    assert_eq!(site.posts(), ["/did INV-2 a*b.pdf"]);
}

#[test]
fn a_loop_goes_through_an_outputs_records_once_each() {
    let site = Site::empty();
    let orders = json!([{ "id": 1, "net": 0.1 }, { "id": 2, "net": 0.2 }, { "id": 3, "net": 9 }]);
    site.reply("/orders", Reply::json(orders));
    let workspace = job(&format!(
        r#"
        steps:
          - {{ http: '{0}/orders', keep: {{ orders: . }} }}
          - {{ set: total, to: 0 }}
          - for_each: ${{orders}}
            where: {{ net: < 1 }}
            only_new: ${{row.id}}
            steps:
              - {{ http: '{0}/did', form: {{ id: '${{row.id}}' }} }}
              - {{ set: total, to: '${{total | plus(row.net)}}' }}
              - {{ set: doubled, to: '${{row.net | times(2)}}' }}
          - {{ set: summary, to: '${{doubled | sum}} of ${{orders | sum(net)}} in ${{orders | count}}' }}
        "#,
        site.address
    ));

    let outputs = &workspace.run().passed()["outputs"];
    assert_eq!(outputs["total"], "0.3");
    assert_eq!(outputs["doubled"], json!(["0.2", "0.4"]));
    assert_eq!(outputs["summary"], "0.6 of 9.3 in 3");
    assert_eq!(
        workspace.run().passed()["outputs"]["summary"],
        "0 of 9.3 in 3"
    );
    assert_eq!(site.posts(), ["/did id=1", "/did id=2"]);
}

#[test]
fn a_loop_goes_through_a_files_rows_on_the_page() {
    let site = Site::with(FORM);
    let steps = r#"
        - for_each: names.csv
          steps:
            - open: /
            - { fill: textbox "Customer", with: '${row.Name}' }
            - click: button "Save"
    "#;
    let workspace = Workspace::with_steps(&site, steps);
    workspace.write("names.csv", "\u{feff}Id;Name\r\n1;Acme\r\n\r\n2;Birch\r\n");
    workspace.run().passed();
    assert_eq!(
        site.posts(),
        ["/save customer=Acme", "/save customer=Birch"]
    );
}

#[test]
fn a_reply_that_is_not_json_gives_its_text() {
    let site = Site::with("<p>Your code is 4417</p>");
    site.reply("/version", Reply::of("text/plain", "v 2.1\n"));
    let address = &site.address;
    let workspace = job(&format!(
        "steps:\n- {{ http: '{address}/version', keep: {{ version: . }} }}\n\
         - {{ http: '{address}/', as: code, pattern: 'is (\\d+)' }}\n\
         - {{ http: '{address}/', keep: {{ api: . }} }}"
    ));

    let report = workspace.run().stopped("expectation");
    assert_eq!(
        report["outputs"],
        json!({ "version": "v 2.1", "code": "4417" })
    );
}

/// A routine that tells of a balance's change, and where its alerts go.
struct Monitor {
    site: Site,
    hook: Site,
    workspace: Workspace,
}

impl Monitor {
    fn new() -> Self {
        let (site, hook) = (Site::empty(), Site::empty());
        let workspace = job(&format!(
            "inputs: {{ account: a }}\nsteps:\n- {{ http: '{}/', as: balance }}\n\
             - notify: Now ${{balance}}, was ${{previous.balance}}\n  when: ${{balance}} changed",
            site.address
        ));
        let config = format!("alerts: {{ webhook: '{}/hook' }}", hook.address);
        let workspace = workspace
            .with_config(&config)
            .with_clock("2031-05-01T00:00:00Z", 100);
        Self {
            site,
            hook,
            workspace,
        }
    }

    /// The words of the notices that a run sends.
    fn run(&self, balance: &str, flags: &[&str]) -> Vec<String> {
        self.site.reply("/", Reply::of("text/plain", balance));
        self.workspace.run_with(flags).passed();
        let words = |post: &String| {
            let alert: Value = serde_json::from_str(&post["/hook ".len()..]).unwrap();
            assert_eq!(alert["event"], "notice");
            text(&alert["text"]).to_owned()
        };
        self.hook.take_posts().iter().map(words).collect()
    }
}

#[test]
fn a_change_is_told_once_and_for_its_own_inputs() {
    let monitor = Monitor::new();
    assert!(monitor.run("10", &[]).is_empty());
    assert!(monitor.run("10", &[]).is_empty());
    assert!(monitor.run("99", &["-i", "account=b"]).is_empty());
    assert!(monitor.run("12", &["--dry-run"]).is_empty());
    assert_eq!(monitor.run("12", &[]), ["Now 12, was 10"]);
    assert!(monitor.run("12", &[]).is_empty());
}

#[test]
fn a_change_whose_notice_did_not_get_through_is_told_again() {
    let monitor = Monitor::new();
    monitor.run("10", &[]);
    monitor.hook.reply("/hook", Reply::html("").status(500));
    monitor.run("12", &[]);
    monitor.hook.reply("/hook", Reply::html(""));
    assert_eq!(monitor.run("12", &[]), ["Now 12, was 10"]);
}

#[test]
fn save_adds_chosen_columns_to_a_workbook() {
    let site = Site::with(&invoices(&["007", "=1+1"], "Pay"));
    let steps = r#"
        - { read: table, as: rows }
        - { save: out.xlsx, from: rows, columns: [Amount, Number], with: { Net: '18.40' }, key: Number }
        - for_each: out.xlsx
          steps: [{ set: seen, to: '${row.1} ${row.Number} ${row.Net}' }]
    "#;
    let workspace = Workspace::with_steps(&site, steps);
    workspace.run().passed();

    site.page("/", &invoices(&["007", "A<&>"], "Pay"));
    let seen = ["$5.00 007 18.40", "$5.00 =1+1 18.40", "$5.00 A<&> 18.40"];
    assert_eq!(workspace.run().passed()["outputs"]["seen"], json!(seen));
}

#[test]
fn check_points_at_each_mistake() {
    let mistakes = [
        (
            "{ set: a, to: '${n | rond(2)}' }",
            "4:17",
            "did you mean `round`?",
        ),
        (
            "{ set: a, to: '${n | plus(m)}' }",
            "4:3",
            "`${m}` is neither",
        ),
        (
            "{ set: a, to: '${n | match(\"(\")}' }",
            "4:17",
            "not a regular expression",
        ),
        ("{ set: a, to: '${n | count}' }", "4:3", "holds no records"),
        (
            "{ set: a, to: '${secrets.pin | trim}' }",
            "4:17",
            "takes no filter",
        ),
        ("{ set: a }", "4:10", "needs `to`"),
        ("{ notify: Hi, when: '${n} == 1' }", "4:23", "one of =, !="),
        ("{ notify: Hi, when: '${n} > many' }", "4:23", "in order"),
        (
            "{ notify: Hi, when: dialog }",
            "4:23",
            "starts with a variable",
        ),
        ("{ notify: '${previous.m}' }", "4:3", "`${m}` is neither"),
        ("{ print: bill.png }", "4:12", "bill-${number}.pdf"),
        (
            "{ click: css like \"a*\" }",
            "4:12",
            "neither `containing` nor `like`",
        ),
        (
            "{ for_each: '${n}', steps: [{ go: back }] }",
            "4:3",
            "holds no records",
        ),
        (
            "{ if: '${n}', steps: [{ go: back }], else: [] }",
            "4:",
            "at least one step",
        ),
    ];
    for (step, place, words) in mistakes {
        let workspace = Workspace::empty();
        workspace.write(
            JOB,
            format!("retread: 1\ninputs: {{ n: 1 }}\nsteps:\n- {step}\n"),
        );
        let said = workspace.retread(&["check", "job"]).output();
        assert_contains(&said, &format!("job.yaml:{place}"));
        assert_contains(&said, words);
    }
}
