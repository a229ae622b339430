//! Filters, criteria and repairs, from a routine's text to their results.

use rust_decimal::Decimal;

use super::*;

fn values(pairs: &[(&str, &str)]) -> Values {
    let owned = |(name, value): &(&str, &str)| ((*name).to_owned(), (*value).to_owned());
    Values {
        variables: pairs.iter().map(owned).collect(),
        ..Values::default()
    }
}

fn through(filters: &str, value: &str) -> Result<String, ValueError> {
    let template = Template::parse(&format!("${{v | {filters}}}")).unwrap();
    assert_eq!(
        Template::parse(&template.to_string()).as_ref(),
        Ok(&template)
    );
    let computed = template.compute(&values(&[("v", value), ("rate", "19 %")]))?;
    Ok(computed.text)
}

#[test]
fn each_filter_gives_its_value() {
    let cases = [
        ("trim | upper", " ab ", "AB"),
        (r#"lower | replace("a|", '}')"#, "A|b", "}b"),
        (r#"match("INV-(\d{2})")"#, "No. INV-204", "20"),
        (r#"match("\d+") | default("none")"#, "abc", "none"),
        ("default(0) | plus(1)", "", "1"),
        ("number", "€1,180.50", "1180.50"),
        ("number", "(12)", "-12"),
        ("plus(0.2)", "0.1", "0.3"),
        ("minus(5.00)", "5", "0.00"),
        ("times(1.19)", "100.00", "119.00"),
        ("times(rate) | divided_by(100)", "50", "9.5"),
        ("round(2)", "2.675", "2.68"),
        ("round(2)", "-0.004", "0.00"),
        ("round(2)", "7", "7.00"),
        ("round", "2.5", "3"),
        ("plus(1)", "89441000300123456789", "89441000300123456790"),
        (
            r#"date("MM/DD/YYYY", "D MMM YYYY")"#,
            "05/03/2031",
            "3 May 2031",
        ),
        (r#"date("MM/DD/YYYY", "YYYY")"#, "", ""),
    ];
    for (filters, value, expected) in cases {
        assert_eq!(
            through(filters, value).as_deref(),
            Ok(expected),
            "{filters}"
        );
    }
}

#[test]
fn a_filter_guesses_nothing() {
    let cases = [
        ("number", ""),
        ("number", "1.2K"),
        ("number", "3 of 4"),
        ("divided_by(v)", "0"),
        ("times(v)", "9999999999999999999999"),
        (r#"match("\d")"#, "abc"),
        (r#"date("MM/DD/YYYY", "YYYY")"#, "28/11/2031"),
    ];
    for (filters, value) in cases {
        assert!(through(filters, value).is_err(), "{filters} of {value}");
    }
}

#[test]
fn a_result_is_not_read_again_in_the_pages_locale() {
    let mut run = values(&[("net", "1.180,00"), ("rate", "1.190")]);
    run.locale = Some("de-DE".to_owned());
    run.set_plain("rate", true);
    let gross = Template::parse("${net | times(rate) | round(3) | plus(0)}").unwrap();
    assert_eq!(gross.render(&run), "1404.200");
}

#[test]
fn a_column_may_have_a_bar_in_its_name() {
    let template = Template::parse("${row.Debit | Credit | trim}").unwrap();
    assert_eq!(
        template.variables().collect::<Vec<_>>(),
        ["row.Debit | Credit"]
    );
}

#[test]
fn a_filter_in_a_target_keeps_its_own_quotes() {
    let target = Target::parse(r#"link like "${v | replace("/", "-")}*""#).unwrap();
    assert_eq!(Target::parse(&target.to_string()).as_ref(), Ok(&target));
    assert_eq!(target.names[0].render(&values(&[("v", "a/b")])), "a-b*");
}

#[test]
fn a_value_is_never_a_part_of_its_criterion() {
    let holds = |criterion: &str, value: &str| {
        let run = values(&[("v", value), ("w", "> 5")]);
        Criterion::parse(criterion).unwrap().holds(&run)
    };
    assert_eq!(holds("${v} ${w}", "9"), Ok(false));
    assert_eq!(holds("${v} ${w}", "> 5"), Ok(true));
    assert_eq!(holds("${v}", "changed"), Ok(true));
    assert_eq!(holds("${v}", " "), Ok(false));
    assert!(holds("${v} > 1", "1 or 1 > 0").is_err());
}

#[test]
fn sums_of_cents_are_exact() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..500 {
        let (one, other) = (random.i64(-9_999_999..9_999_999), random.i64(0..9_999_999));
        let written = |cents| Decimal::new(cents, 2).to_string();
        let sum = through(&format!("plus({})", written(other)), &written(one));
        assert_eq!(sum, Ok(written(one + other)));
    }
}

#[test]
fn no_text_makes_a_template_or_a_criterion_panic() {
    let pieces = [
        "${v", "${row.", "|", "}", "(", ")", "\"", "'", ",", "round", "match", "é", " ", "\\",
        "-1", "sum",
    ];
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..20_000 {
        let text: String = (0..random.usize(..10))
            .filter_map(|_| random.choice(pieces))
            .collect();
        let _ = Criterion::parse(&text);
        if let Ok(template) = Template::parse(&text) {
            let again = Template::parse(&template.to_string())
                .map(|again| again.render(&values(&[("v", "1")])));
            assert_eq!(again, Ok(template.render(&values(&[("v", "1")]))), "{text}");
        }
    }
}

/// The steps of a file once the one at `index` has been replaced by `shown`.
fn repaired(steps: &str, index: usize, shown: &str) -> Result<String, String> {
    const HEADER: &str = "retread: 1\ninputs: { name: }\nsteps:\n";
    let source = format!("{HEADER}{steps}");
    let repair = Repair {
        steps: parse(&format!("{HEADER}{shown}"))
            .map(|new| new.steps)
            .unwrap_or_default(),
        placing: Placing::Instead,
        inputs: Vec::new(),
        values: values(&[("name", "Acme")]),
        drops_then: false,
    };
    let text = repair.apply(&source, &parse(&source).unwrap(), index);
    Ok(text.map_err(|error| error.to_string())?.replace(HEADER, ""))
}

#[test]
fn a_repair_keeps_what_the_old_step_said_about_the_job() {
    let cases = [
        (
            "- fill: textbox \"A\" # why\n  with: ${name}\n  when: ${name}\n# next\n- go: back\n",
            0,
            "- { fill: textbox \"B\", with: anything }",
            "# why\n- fill: textbox \"B\"\n  with: ${name}\n  when: ${name}\n# next\n- go: back\n",
        ),
        (
            "- { read: status, as: total, pattern: '#(.+)' }\r\n",
            0,
            "- { read: alert, as: value }",
            "- read: alert\r\n  as: total\r\n  pattern: '#(.+)'\r\n",
        ),
        (
            "- if: ${name}\n  steps: [{ go: back }]\n  else: [{ click: link }, { go: reload }]\n",
            2,
            "- hover: link\n- click: button",
            "- if: ${name}\n  steps: [{ go: back }]\n  else: [{ hover: link }, { click: button }, { go: reload }]\n",
        ),
        (
            "- if: link\n  steps: [{ go: back }, { go: reload }]\n",
            2,
            "",
            "- if: link\n  steps: [{ go: back }]\n",
        ),
    ];
    for (steps, index, shown, expected) in cases {
        let text = repaired(steps, index, shown).unwrap();
        assert!(text.ends_with(expected), "{text}");
    }
}

#[test]
fn a_step_is_not_taken_out_while_others_need_it() {
    let needs_output = "- { read: status, as: total }\n- notify: ${total}\n";
    assert!(
        repaired(needs_output, 0, "")
            .unwrap_err()
            .contains("lacks a value")
    );
    let only_step = "- for_each: row\n  steps:\n    - click: link\n";
    assert!(
        repaired(only_step, 1, "")
            .unwrap_err()
            .contains("only one inside")
    );
}

#[test]
fn quotes_in_a_criterion_are_no_part_of_its_text() {
    let holds = |demand: &str, value| {
        let criterion = Criterion::parse(&format!("${{v}} {demand}")).unwrap();
        assert_eq!(Criterion::parse(&criterion.to_string()).unwrap(), criterion);
        criterion.holds(&values(&[("v", value)])).unwrap()
    };
    assert!(!holds(r#"!= "Paid""#, "Paid") && !holds(r#"!= """#, ""));
    assert!(holds("= 'a or b'", "a or b") && holds("= Smith and Sons", "Smith and Sons"));
    assert!(Criterion::parse("${v} = a or b").is_err());
}
