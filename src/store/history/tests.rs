use super::{Entry, Trigger, html, junit};
use crate::domain::report::{Failure, Report};

fn failed_run(routine: &str, message: &str) -> Entry {
    let report = Report::refused(*Failure::usage(message));
    Entry::new(routine, Trigger::Manual).ended_with(report)
}

#[test]
fn markup_in_a_report_stays_text() {
    let mut entry = failed_run("<script>", "<script>");
    entry.report.warnings.push("<script>".into());
    entry
        .report
        .outputs
        .insert("name".into(), "<script>".into());

    let page = html::report(&entry, &Default::default(), &Default::default());

    assert!(!page.contains("<script"));
    assert!(page.contains("<td>name</td><td>&lt;script&gt;</td>"));
}

#[test]
fn markup_in_junit_stays_text() {
    let xml = junit(&[failed_run("a\"b", "<&>")]);

    assert!(xml.contains(r#"name="a&quot;b""#));
    assert!(xml.contains(">&lt;&amp;&gt;</failure>"));
}

#[test]
fn junit_replaces_characters_that_xml_cannot_hold() {
    let xml = junit(&[failed_run("job", "a\0b\u{1b}c\u{ffff}d\ne")]);

    assert!(xml.contains(">a b c d\ne</failure>"));
}
