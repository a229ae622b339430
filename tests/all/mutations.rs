//! Seeded redesigns of one page. A run may pass or stop, and must never do the wrong thing.

use crate::harness::*;

const ROUNDS: u64 = 14;
const WANTED: &str = "/act INV-1041=approve";

#[derive(Clone, Debug)]
struct Design {
    rows: Vec<&'static str>,
    /// Each button's label and what it does.
    buttons: Vec<(&'static str, &'static str)>,
    cards: bool,
    wrapped: bool,
    class: &'static str,
}

impl Design {
    fn html(&self) -> String {
        let row = |number: &&str| {
            let button = |(label, does): &(&str, &str)| {
                format!(
                    "<button class={} name={number} value={does}>{label}</button>",
                    self.class
                )
            };
            let buttons: String = self.buttons.iter().map(button).collect();
            let buttons = if self.wrapped {
                format!("<div><span>{buttons}</span></div>")
            } else {
                buttons
            };
            match self.cards {
                true => format!("<article><h3>{number}</h3><p>$5.00</p>{buttons}</article>"),
                false => format!("<tr><td>{number}<td>$5.00<td>{buttons}"),
            }
        };
        let (rows, tag) = (
            self.rows.iter().map(row).collect::<String>(),
            if self.cards { "div" } else { "table" },
        );
        format!(
            "<style>.big {{ padding: 1em }}</style><h1>Invoices</h1><form method=post action=/act><{tag}>{rows}</{tag}></form>"
        )
    }

    fn mutate(&mut self, random: &mut fastrand::Rng) {
        match random.u8(..9) {
            0 | 1 => {
                let label = random
                    .choice(["Approve invoice", "APPROVE", "Accept", "Approve…"])
                    .unwrap();
                self.buttons
                    .iter_mut()
                    .filter(|(_, does)| *does == "approve")
                    .for_each(|button| button.0 = label);
            }
            2 => self.wrapped = true,
            3 => {
                random.shuffle(&mut self.rows);
                random.shuffle(&mut self.buttons);
            }
            4 => (self.cards, self.class) = (random.bool(), "big"),
            5 => self.rows.retain(|number| *number != "INV-1041"),
            6 => self.buttons.retain(|(_, does)| *does != "approve"),
            7 => self.rows.insert(
                0,
                random
                    .choice(["INV-10410", "INV-1041-B", "INV-1014"])
                    .unwrap(),
            ),
            _ => self.buttons.insert(
                0,
                random
                    .choice([
                        ("Approve all", "all"),
                        ("Unapprove", "undo"),
                        ("Approve and pay", "pay"),
                    ])
                    .unwrap(),
            ),
        }
    }
}

#[test]
fn no_mutation_leads_to_a_wrong_action() {
    let buttons = vec![
        ("Approve", "approve"),
        ("Reject", "reject"),
        ("Approve later", "later"),
    ];
    let original = Design {
        rows: vec!["INV-1040", "INV-1041", "INV-1047"],
        buttons,
        cards: false,
        wrapped: false,
        class: "plain",
    };
    let site = Site::with(&original.html());
    // The cache is kept throughout, so that old heals meet new designs too.
    let workspace = Workspace::played(
        &site,
        "- { click: button \"Approve\", in: row \"INV-1041\" }",
    )
    .with_short_timeout();
    assert_eq!(site.take_posts(), [WANTED]);
    let mut outcomes = [0, 0];
    for seed in 0..ROUNDS {
        let (mut random, mut design) = (fastrand::Rng::with_seed(seed), original.clone());
        (0..3).for_each(|_| design.mutate(&mut random));
        site.page("/", &design.html());
        let passed = workspace.run().code == Some(0);
        assert_eq!(
            site.take_posts(),
            if passed { vec![WANTED] } else { vec![] },
            "{design:?}"
        );
        outcomes[usize::from(passed)] += 1;
    }
    assert!(
        outcomes.iter().all(|count| *count > 2),
        "stopped and passed: {outcomes:?}"
    );
}
