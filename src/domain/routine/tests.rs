use super::edit::{self, Edit};
use super::*;
use crate::domain::element::{Element, Evidence, Fingerprint};
use crate::domain::evidence::Effect;

fn steps(lines: &str) -> Result<Routine, Vec<Problem>> {
    parse(&format!("retread: 1\nsteps:\n{lines}"))
}

fn filled(step: &Step) -> &str {
    step.entries()[0].as_text().unwrap()
}

#[test]
fn values_stay_as_they_were_written() {
    for value in [
        "no",
        "007",
        "1.10",
        "1e3",
        "0x1F",
        "true",
        "null",
        "+49",
        "12345678901234567890123",
        "1_000",
        ".5",
        "2031-05-02",
        ".inf",
    ] {
        let routine = steps(&format!("  - fill: textbox\n    with: {value}\n")).unwrap();
        assert_eq!(filled(&routine.steps[0]), value);
    }
}

#[test]
fn a_byte_order_mark_crlf_and_capitals_are_ordinary() {
    let routine =
        parse("\u{feff}Retread: 1\r\nSteps:\r\n  - Fill: Textbox \"é\"\r\n    With: 1.50\r\n")
            .unwrap();
    assert_eq!(
        (filled(&routine.steps[0]), routine.steps[0].line),
        ("1.50", 3)
    );
}

#[test]
fn every_bad_step_is_reported_with_its_place_and_fix() {
    let problems = steps("  - clik: button\n  - click: link \"Order #12\"\n  - fill: textbox\n  - open: /${cusomer}\n  - click: button\n    with: x\n").unwrap_err();
    let said: Vec<_> = problems
        .iter()
        .map(|problem| (problem.line, problem.column, problem.message.as_str()))
        .collect();
    let wanted = [
        (3, 5, "did you mean `click`?"),
        (4, 12, "single quotes"),
        (5, 11, "needs `with`"),
        (6, 5, "add it under `inputs`"),
        (8, 5, "`click` step"),
    ];
    assert_eq!(said.len(), wanted.len(), "{said:?}");
    for (said, wanted) in said.iter().zip(wanted) {
        assert!(
            (said.0, said.1) == (wanted.0, wanted.1) && said.2.contains(wanted.2),
            "{said:?}"
        );
    }
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    assert!(
        parse("retread: 2\nnovelty: 1\n").unwrap_err()[0]
            .message
            .contains("upgrade")
    );
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let levels: String = (1..9)
        .map(|level| {
            format!(
                "l{level}: &l{level} [{}]\n",
                format!("*l{}, ", level - 1).repeat(9)
            )
        })
        .collect();
    assert!(
        parse(&format!("l0: &l0 [a]\n{levels}")).unwrap_err()[0]
            .message
            .contains("not valid YAML")
    );
    assert!(parse(&"[".repeat(5000)).is_err());
}

fn recorded(step: Step, label: &str) -> Step {
    let element = Element {
        role: "button".into(),
        label: label.into(),
        dialog: Some(String::new()),
        ..Element::default()
    };
    let fingerprint = Fingerprint {
        element,
        rivals: vec![label.into()],
        ..Fingerprint::default()
    };
    Step {
        evidence: Some(Evidence {
            fingerprint: Some(fingerprint),
            to: None,
            effect: Effect {
                loads: true,
                ..Effect::default()
            },
        }),
        ..step
    }
}

fn click(name: &str) -> Step {
    recorded(
        Step::new(Action::On(
            Target::named("button", name),
            Gesture::Click(Click::Single, Modifiers(0), None),
        )),
        name,
    )
}

#[test]
fn evidence_follows_a_moved_step_and_leaves_an_edited_one() {
    let text = write::routine(&Routine {
        steps: vec![click("One"), click("Two")],
        ..Routine::default()
    });
    let edited = text
        .replacen(
            "click: button \"One\"",
            "goal: Reworded\n    click: button \"Two\"",
            1,
        )
        .replacen("- click: button \"Two\"", "- click: button \"Three\"", 1);
    let routine = parse(&edited).unwrap();
    assert_eq!(routine.steps[0].fingerprint().unwrap().element.label, "Two");
    assert_eq!(routine.steps[1].evidence, None);
}

#[test]
fn writing_then_reading_a_routine_changes_nothing() {
    let pieces = [
        "a", " ", "\"", "'", ": ", " #", "\n", "\t", "\\", "${x}", "{", "]", ",", "no", "007",
        "1.0", "é", "😀", "\u{85}", "\u{2028}", "\u{a0}", "-", "~", "&", "\u{7f}",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..400 {
        let mut text = || {
            (0..random.usize(1..5))
                .map(|_| *random.choice(&pieces).unwrap())
                .collect::<String>()
        };
        let gestures = [
            Gesture::Fill(Template::text(&text())),
            Gesture::Select(vec![Template::text(&text()), Template::text(&text())]),
            Gesture::Press(KeyPress::parse("Control+,").unwrap()),
            Gesture::Drag(Some((1, -2)), Target::named("text", &text()), None),
        ];
        let steps = gestures.map(|gesture| {
            let mut step = recorded(
                Step::new(Action::On(Target::named("link", &text()), gesture)),
                &text(),
            );
            (step.goal, step.frame, step.within) = (
                Some(text()),
                Some(text()),
                Some(Target::named("row", &text())),
            );
            (step.then.see, step.dialogs) = (
                Some(Target::named("heading", &text())),
                vec![Answer::Type(Template::text(&text())), Answer::Dismiss],
            );
            step
        });
        let routine = Routine {
            goal: Some(text()),
            inputs: vec![
                Input::new("no", Some(&text())),
                Input {
                    description: Some(text()),
                    ..Input::new("x", None)
                },
            ],
            steps: steps.into(),
            ..Routine::default()
        };
        let written = write::routine(&routine);
        let mut read = parse(&written).unwrap_or_else(|problems| panic!("{problems:?}\n{written}"));
        read.steps.iter_mut().for_each(|step| step.line = 0);
        assert_eq!(read, routine, "{written}");
    }
}

const COMMENTED: &str = "# mine\r\nretread: 1\r\nsteps:\r\n- open: /  # start\r\n# the button\r\n- click: 'button \"Old\"' # here\r\n- { hover: link }\r\n\r\n# the end\r\n";

#[test]
fn edits_keep_comments_and_line_ends() {
    let mut meant = parse(COMMENTED).unwrap();
    meant.steps[1] = click("New: one");
    meant.steps.insert(1, click("Menu"));
    let edits = [
        Edit::Insert(1, Box::new(click("Menu"))),
        Edit::Retarget(1, Target::named("button", "New: one")),
    ];
    let edited = edit::apply(COMMENTED, &edits, &meant).unwrap();
    let wanted = "- open: /  # start\r\n- click: button \"Menu\"\r\n# the button\r\n- click: 'button \"New: one\"' # here\r\n- { hover: link }\r\n\r\n# the end\r\n";
    assert!(
        edited.contains(wanted) && edited.starts_with("# mine"),
        "{edited}"
    );
}

#[test]
fn replaced_steps_stay_as_comments() {
    let mut meant = parse(COMMENTED).unwrap();
    meant.steps.splice(1.., [click("Fresh")]);
    meant.inputs.push(Input::new("year", Some("2031")));
    let edited = edit::apply(
        COMMENTED,
        &[Edit::ReplaceFrom(1, vec![click("Fresh")])],
        &meant,
    )
    .unwrap();
    assert!(
        [
            "# the button",
            "# - click: 'button \"Old\"' # here",
            "# the end",
            "year: 2031"
        ]
        .iter()
        .all(|part| edited.contains(part)),
        "{edited}"
    );
}

#[test]
fn every_kind_of_step_survives_being_written() {
    let source = r#"retread: 1
schedule: { cron: '@daily', zone: europe/berlin, missed: skip, deadline: 5m, retries: 0 }
inputs: { since: { date: start of last month, format: DD.MM.YYYY }, note: { required: false } }
steps:
- { http: 'https://a.example/?since=${since}', headers: { X-KeyPress: '${secrets.key}' }, json: { 'a: b': [1, 007, '${note}', null] }, keep: { items: data.items } }
- { save: out/items.csv, from: items, key: id }
- for_each: row
  in: table "Invoices"
  where: { Amount due: '>= 5', State: '= > x' }
  only_new: ${row.Amount due}
  steps:
  - if: button "Pay"
    steps: [{ use: pay, with: { id: '${row.1}' } }, { close: tab }]
  - { read: link, as: to, attribute: href, pattern: '(\d+)' }
- { expect: address, with: /done }
- { expect: row, count: 0 }
- { expect: alert, absent: true }
- do: Sign out
"#;
    let unplaced = |source: &str| {
        let mut routine = parse(source).unwrap_or_else(|problems| panic!("{problems:?}\n{source}"));
        routine.steps.iter_mut().for_each(|step| step.line = 0);
        routine
    };
    let routine = unplaced(source);
    assert_eq!((routine.steps[2].inner, routine.steps[3].inner), (4, 2));
    assert_eq!(unplaced(&write::routine(&routine)), routine);
    assert!(
        steps("- open: /${row.Number}").unwrap_err()[0]
            .message
            .contains("only inside")
    );
}

#[test]
fn a_value_that_yaml_would_cut_is_refused() {
    let problems = parse("retread: 1\nsteps:\n- fill: textbox\n  with: Order #12\n").unwrap_err();
    assert!(problems[0].message.contains("'Order #12'"));
}
