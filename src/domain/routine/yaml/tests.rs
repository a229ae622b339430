use fastrand::Rng;

use super::edit::{self, Edit};
use super::{parse, write};
use crate::domain::element::{Element, Evidence, Fingerprint};
use crate::domain::evidence::Effect;
use crate::domain::routine::{
    Action, Answer, Click, Gesture, Input, KeyPress, Modifiers, Problem, Routine, Step, Target,
    Template,
};

fn parse_steps(lines: &str) -> Result<Routine, Vec<Problem>> {
    parse(&format!("retread: 1\nsteps:\n{lines}"))
}

/// Reads a routine and clears its line numbers, so that it can be compared with another.
fn parse_without_lines(source: &str) -> Routine {
    let mut routine = parse(source).unwrap_or_else(|problems| panic!("{problems:?}\n{source}"));
    for step in &mut routine.steps {
        step.line = 0;
    }
    routine
}

fn first_message(result: Result<Routine, Vec<Problem>>) -> String {
    result.unwrap_err().remove(0).message
}

fn filled_text(step: &Step) -> &str {
    step.entries()[0].as_text().unwrap()
}

/// The evidence of a button that loaded a page.
fn evidence(label: &str) -> Evidence {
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
    let effect = Effect {
        loads: true,
        ..Effect::default()
    };

    Evidence {
        fingerprint: Some(fingerprint),
        to: None,
        effect,
    }
}

fn recorded_click(name: &str) -> Step {
    let click = Gesture::Click(Click::Single, Modifiers::NONE, None);
    let mut step = Step::new(Action::On(Target::named("button", name), click));
    step.evidence = Some(evidence(name));
    step
}

#[test]
fn values_stay_as_they_were_written() {
    let values = "no 007 1.10 1e3 0x1F true null +49 12345678901234567890123 1_000 .5 2031-05-02 \
                  .inf";

    for value in values.split(' ') {
        let routine = parse_steps(&format!("  - fill: textbox\n    with: {value}\n")).unwrap();

        assert_eq!(filled_text(&routine.steps[0]), value);
    }
}

#[test]
fn a_file_from_a_windows_editor_is_read_in_any_letter_case() {
    let source = "\u{feff}Retread: 1\r\nSteps:\r\n  - Fill: Textbox \"é\"\r\n    With: 1.50\r\n";

    let routine = parse(source).unwrap();

    assert_eq!(filled_text(&routine.steps[0]), "1.50");
    assert_eq!(routine.steps[0].line, 3);
}

#[test]
fn every_bad_step_is_reported_with_its_place_and_fix() {
    let lines = [
        "  - clik: button",
        "  - click: link \"Order #12\"",
        "  - fill: textbox",
        "  - open: /${cusomer}",
        "  - click: button",
        "    with: x\n",
    ];
    let wanted = [
        (3, 5, "did you mean `click`?"),
        (4, 12, "single quotes"),
        (5, 11, "needs `with`"),
        (6, 5, "add it under `inputs`"),
        (8, 5, "`click` step"),
    ];

    let problems = parse_steps(&lines.join("\n")).unwrap_err();

    assert_eq!(problems.len(), wanted.len(), "{problems:?}");
    for (problem, (line, column, fix)) in problems.iter().zip(wanted) {
        assert_eq!((problem.line, problem.column), (line, column), "{problem}");
        assert!(problem.message.contains(fix), "{problem}");
    }
}

#[test]
fn a_newer_format_asks_for_an_upgrade() {
    assert!(first_message(parse("retread: 2\nnovelty: 1\n")).contains("upgrade"));
}

#[test]
fn an_alias_bomb_is_refused() {
    let mut source = "l0: &l0 [a]\n".to_owned();
    for level in 1..9 {
        let aliases = format!("*l{}, ", level - 1).repeat(9);
        source += &format!("l{level}: &l{level} [{aliases}]\n");
    }

    assert!(first_message(parse(&source)).contains("not valid YAML"));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(parse(&"[".repeat(5000)).is_err());
}

#[test]
fn a_value_that_yaml_would_cut_is_refused() {
    let result = parse_steps("- fill: textbox\n  with: Order #12\n");

    assert!(first_message(result).contains("'Order #12'"));
}

#[test]
fn a_cell_outside_a_loop_is_refused() {
    assert!(first_message(parse_steps("- open: /${row.Number}")).contains("only inside"));
}

/// The recorded clicks on One and Two, after a person moved Two to the top and added Three.
fn rearranged_routine() -> Routine {
    let text = write::routine(&Routine {
        steps: vec![recorded_click("One"), recorded_click("Two")],
        ..Routine::default()
    });
    let edited = text
        .replacen("click: button \"Two\"", "click: button \"Three\"", 1)
        .replacen(
            "click: button \"One\"",
            "goal: Reworded\n    click: button \"Two\"",
            1,
        );
    parse(&edited).unwrap()
}

#[test]
fn evidence_follows_a_moved_step() {
    let routine = rearranged_routine();

    assert_eq!(routine.steps[0].fingerprint().unwrap().element.label, "Two");
}

#[test]
fn a_step_with_an_edited_target_has_no_evidence() {
    assert_eq!(rearranged_routine().steps[1].evidence, None);
}

/// A short text made of what YAML, targets and templates treat specially.
fn awkward_text(random: &mut Rng) -> String {
    let pieces = [
        "a", " ", "\"", "'", ": ", " #", "\n", "\t", "\\", "${x}", "{", "]", ",", "no", "007",
        "1.0", "é", "😀", "\u{85}", "\u{2028}", "\u{a0}", "-", "~", "&", "\u{7f}",
    ];
    (0..random.usize(1..5))
        .map(|_| random.choice(pieces).unwrap())
        .collect()
}

fn awkward_routine(random: &mut Rng) -> Routine {
    let mut text = || awkward_text(random);
    let gestures = [
        Gesture::Fill(Template::text(&text())),
        Gesture::Select(vec![Template::text(&text()), Template::text(&text())]),
        Gesture::Press(KeyPress::parse("Control+,").unwrap()),
        Gesture::Drag(Some((1, -2)), Target::named("text", &text()), None),
    ];

    let steps = gestures.map(|gesture| {
        let mut step = Step::new(Action::On(Target::named("link", &text()), gesture));
        step.evidence = Some(evidence(&text()));
        step.goal = Some(text());
        step.frame = Some(text());
        step.within = Some(Target::named("row", &text()));
        step.then.see = Some(Target::named("heading", &text()));
        step.dialogs = vec![Answer::Type(Template::text(&text())), Answer::Dismiss];
        step
    });
    let described = Input {
        description: Some(text()),
        ..Input::new("x", None)
    };

    Routine {
        goal: Some(text()),
        inputs: vec![Input::new("no", Some(&text())), described],
        steps: steps.into(),
        ..Routine::default()
    }
}

#[test]
fn any_text_in_a_routine_survives_being_written() {
    let mut random = Rng::with_seed(3);

    for _ in 0..400 {
        let routine = awkward_routine(&mut random);
        let written = write::routine(&routine);

        assert_eq!(parse_without_lines(&written), routine, "{written}");
    }
}

const EVERY_KIND_OF_STEP: &str = r#"retread: 1
schedule: { cron: '@daily', zone: europe/berlin, missed: skip, deadline: 5m, retries: 0 }
inputs: { since: { date: start of last month, format: DD.MM.YYYY }, note: { required: false } }
steps:
- http: 'https://a.example/?since=${since}'
  headers: { X-Key: '${secrets.key}' }
  json: { 'a: b': [1, 007, '${note}', null] }
  keep: { items: data.items }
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

#[test]
fn every_kind_of_step_survives_being_written() {
    let routine = parse_without_lines(EVERY_KIND_OF_STEP);

    assert_eq!(parse_without_lines(&write::routine(&routine)), routine);
}

#[test]
fn a_step_counts_the_steps_inside_it_at_any_depth() {
    let routine = parse(EVERY_KIND_OF_STEP).unwrap();

    assert_eq!(routine.steps[2].inner, 4);
    assert_eq!(routine.steps[3].inner, 2);
}

const COMMENTED: &str = "\
    # mine\r\n\
    retread: 1\r\n\
    steps:\r\n\
    - open: /  # start\r\n\
    # the button\r\n\
    - click: 'button \"Old\"' # here\r\n\
    - { hover: link }\r\n\
    \r\n\
    # the end\r\n";

#[test]
fn edits_keep_the_rest_of_the_file_as_it_is() {
    let mut meant = parse(COMMENTED).unwrap();
    meant.steps[1] = recorded_click("New: one");
    meant.steps.insert(1, recorded_click("Menu"));
    let edits = [
        Edit::Insert(1, Box::new(recorded_click("Menu"))),
        Edit::Retarget(1, Target::named("button", "New: one")),
    ];

    let edited = edit::apply(COMMENTED, &edits, &meant).unwrap();

    let wanted = "\
        - open: /  # start\r\n\
        - click: button \"Menu\"\r\n\
        # the button\r\n\
        - click: 'button \"New: one\"' # here\r\n\
        - { hover: link }\r\n\
        \r\n\
        # the end\r\n";
    assert!(edited.starts_with("# mine"), "{edited}");
    assert!(edited.contains(wanted), "{edited}");
}

/// The commented file, with a new input and with its last two steps replaced.
fn with_replaced_steps() -> String {
    let mut meant = parse(COMMENTED).unwrap();
    meant.steps.splice(1.., [recorded_click("Fresh")]);
    meant.inputs.push(Input::new("year", Some("2031")));

    let edits = [Edit::ReplaceFrom(1, vec![recorded_click("Fresh")])];
    edit::apply(COMMENTED, &edits, &meant).unwrap()
}

#[test]
fn replaced_steps_stay_as_comments() {
    let edited = with_replaced_steps();

    for comment in [
        "# the button",
        "# - click: 'button \"Old\"' # here",
        "# the end",
    ] {
        assert!(edited.contains(comment), "{edited}");
    }
}

#[test]
fn an_edit_adds_the_inputs_that_the_file_lacks() {
    let edited = with_replaced_steps();

    assert!(edited.contains("year: 2031"), "{edited}");
}
