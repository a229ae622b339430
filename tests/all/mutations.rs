//! Seeded redesigns of one page. A run may pass or stop, and must never do the wrong thing.

use fastrand::Rng;

use crate::harness::*;

const ROUNDS: u64 = 14;
const MUTATIONS_PER_ROUND: usize = 3;
const WANTED: &str = "/act INV-1041=approve";

#[derive(Clone, Copy, Debug)]
struct Button {
    label: &'static str,
    /// What it posts.
    action: &'static str,
}

const fn button(label: &'static str, action: &'static str) -> Button {
    Button { label, action }
}

const NEW_LABELS: [&str; 4] = ["Approve invoice", "APPROVE", "Accept", "Approve…"];
const LOOK_ALIKE_ROWS: [&str; 3] = ["INV-10410", "INV-1041-B", "INV-1014"];
const LOOK_ALIKE_BUTTONS: [Button; 3] = [
    button("Approve all", "all"),
    button("Unapprove", "undo"),
    button("Approve and pay", "pay"),
];

#[derive(Debug)]
struct Design {
    rows: Vec<&'static str>,
    buttons: Vec<Button>,
    uses_cards: bool,
    wraps_buttons: bool,
    class: &'static str,
}

impl Design {
    fn original() -> Self {
        Self {
            rows: vec!["INV-1040", "INV-1041", "INV-1047"],
            buttons: vec![
                button("Approve", "approve"),
                button("Reject", "reject"),
                button("Approve later", "later"),
            ],
            uses_cards: false,
            wraps_buttons: false,
            class: "plain",
        }
    }

    fn mutated(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut design = Self::original();
        for _ in 0..MUTATIONS_PER_ROUND {
            design.mutate(&mut random);
        }
        design
    }

    fn mutate(&mut self, random: &mut Rng) {
        match random.u8(..9) {
            0 | 1 => {
                let label = random.choice(NEW_LABELS).unwrap();
                for button in &mut self.buttons {
                    if button.action == "approve" {
                        button.label = label;
                    }
                }
            }
            2 => self.wraps_buttons = true,
            3 => {
                random.shuffle(&mut self.rows);
                random.shuffle(&mut self.buttons);
            }
            4 => {
                self.uses_cards = random.bool();
                self.class = "big";
            }
            5 => self.rows.retain(|number| *number != "INV-1041"),
            6 => self.buttons.retain(|button| button.action != "approve"),
            7 => self.rows.insert(0, random.choice(LOOK_ALIKE_ROWS).unwrap()),
            _ => self
                .buttons
                .insert(0, random.choice(LOOK_ALIKE_BUTTONS).unwrap()),
        }
    }

    fn row(&self, number: &str) -> String {
        let class = self.class;
        let button = |Button { label, action }: &Button| {
            format!("<button class={class} name={number} value={action}>{label}</button>")
        };
        let mut buttons: String = self.buttons.iter().map(button).collect();
        if self.wraps_buttons {
            buttons = format!("<div><span>{buttons}</span></div>");
        }

        if self.uses_cards {
            format!("<article><h3>{number}</h3><p>$5.00</p>{buttons}</article>")
        } else {
            format!("<tr><td>{number}<td>$5.00<td>{buttons}")
        }
    }

    fn html(&self) -> String {
        let rows: String = self.rows.iter().map(|number| self.row(number)).collect();
        let tag = if self.uses_cards { "div" } else { "table" };
        format!(
            "<style>.big {{ padding: 1em }}</style><h1>Invoices</h1>
             <form method=post action=/act><{tag}>{rows}</{tag}></form>"
        )
    }
}

#[test]
fn no_mutation_leads_to_a_wrong_action() {
    let site = Site::with(&Design::original().html());
    let script = r#"- { click: button "Approve", in: row "INV-1041" }"#;
    let workspace = Workspace::played(&site, script).with_short_timeout();
    assert_eq!(site.take_posts(), [WANTED]);

    // The cache is kept throughout, so that old heals meet new designs too.
    let mut passed = 0;
    for seed in 0..ROUNDS {
        let design = Design::mutated(seed);
        site.page("/", &design.html());
        if workspace.run().code == Some(0) {
            assert_eq!(site.take_posts(), [WANTED], "{design:?}");
            passed += 1;
        } else {
            assert_eq!(site.take_posts(), [""; 0], "{design:?}");
        }
    }

    let stopped = ROUNDS - passed;
    assert!(
        passed > 2 && stopped > 2,
        "{passed} passed and {stopped} stopped"
    );
}
