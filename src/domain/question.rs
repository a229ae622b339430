//! Whether a dialog still asks what a person once answered.
//!
//! A question may be reworded. It may not name another action, amount, count or record.

use super::routine::{Step, Values, parse_number, record_varies};
use super::words::lexicon::{self, Actions};
use super::words::{self, contains_words};

/// What a browser asks before it leaves a page with unsaved changes. Pages can't reword it.
pub const LEAVE_SITE: &str = "Leave site?";

/// A word this long with digits in it may be a credential.
const SHORTEST_TOKEN: usize = 16;

/// A form has no more parts than this, and a larger number on it is no part's.
const MOST_STEPS: u64 = 9;

/// What a run is working on, and so what a question may rightly name in place of the recorded.
#[derive(Default)]
pub struct Subject {
    /// Whether an input, a row or a position chooses the record. Its name and its amounts then
    /// differ from run to run.
    pub varies: bool,
    /// The run's own values: its variables, its row's cells, and what its steps enter and name.
    pub values: Vec<String>,
}

impl Subject {
    /// What a run is working on at the last of the steps `so_far`.
    pub fn of(so_far: &[Step], values: &Values) -> Self {
        // The digits of an address's host and port are no value.
        let on_page = so_far.iter().filter(|step| step.address().is_none());
        let written = on_page.flat_map(Step::templates);
        let mut known: Vec<_> = written.map(|template| template.render(values)).collect();
        known.extend(values.variables.values().cloned());
        if let Some(row) = &values.row {
            known.extend(row.cells.iter().map(|(_, text)| text.clone()));
        }

        Self {
            varies: record_varies(so_far, values),
            values: known,
        }
    }

    fn has_figure(&self, figure: &str) -> bool {
        let mut known = self.values.iter().flat_map(|value| words::figures(value));
        known.any(|known| is_same_amount(known, figure))
    }
}

/// The text of a page's dialog, if it is worth keeping with the step that confirms it: it asks or
/// announces an action, and shows nothing like a new key or token.
pub fn to_keep(text: &str) -> &str {
    let is_question = text.contains('?') || Actions::of(text).is_harmful();
    let shows_token = text
        .split(' ')
        .any(|word| word.len() >= SHORTEST_TOKEN && word.contains(char::is_numeric));
    if is_question && !shows_token {
        text
    } else {
        ""
    }
}

/// Whether an answer to `recorded` is an answer to `asked`.
pub fn is_same(recorded: &str, asked: &str, subject: &Subject) -> bool {
    !names_another_action(recorded, asked) && has_same_subject(recorded, asked, subject)
}

/// Whether `asked` is about no other record, count or amount than `recorded`.
pub fn has_same_subject(recorded: &str, asked: &str, subject: &Subject) -> bool {
    let before = lasting_figures(recorded);
    let mut new_figures = lasting_figures(asked);
    new_figures.retain(|new| !before.iter().any(|old| is_same_figure(old, new)));
    new_figures.retain(|new| !subject.has_figure(new));

    if subject.varies {
        let is_count = |figure: &&str| figure.parse::<u64>().is_ok_and(|count| count > 1);
        let one_became_many = before.contains(&"1")
            && !lasting_figures(asked).contains(&"1")
            && new_figures
                .iter()
                .any(|new| is_count(new) && counts_things(asked, new));
        return !one_became_many;
    }

    // "Delete this item?" may become "Delete 1 item?".
    let says_only_one = before.is_empty() && new_figures == ["1"];
    (new_figures.is_empty() || says_only_one) && !names_another_thing(recorded, asked, subject)
}

/// Whether a new confirmation states a figure that neither the page `before` it nor the run had: a
/// fee, or a count. A whole page also numbers its steps and its lines, so small numbers don't count there.
pub fn adds_figure(asked: &str, before: &str, subject: &Subject, is_dialog: bool) -> bool {
    let known = words::figures(before);
    let counts = |figure: &&str| match figure.parse::<u64>() {
        Ok(count) if is_dialog || asked.contains('?') => count > 1,
        Ok(count) => count > MOST_STEPS || has_currency_code(asked, figure),
        Err(_) => true,
    };
    let mut figures = lasting_figures(asked).into_iter().filter(counts);
    figures.any(|new| !subject.has_figure(new) && !known.iter().any(|old| is_same_figure(old, new)))
}

/// Whether three capitals stand beside a figure, as in "5 EUR".
fn has_currency_code(text: &str, figure: &str) -> bool {
    let is_code = |word: &str| word.len() == 3 && word.bytes().all(|b| b.is_ascii_uppercase());
    let all: Vec<_> = words::split(text).collect();
    all.windows(2).any(|pair| {
        (pair[0] == figure && is_code(pair[1])) || (is_code(pair[0]) && pair[1] == figure)
    })
}

fn names_another_action(recorded: &str, asked: &str) -> bool {
    let both_act = !lexicon::only_looks(recorded) && !lexicon::only_looks(asked);

    lexicon::is_more_destructive(recorded, asked)
        || lexicon::are_opposites(recorded, asked)
        || (both_act && !Actions::of(recorded).overlaps(Actions::of(asked)))
}

/// Whether the same sentence has another name in it, or the same verb another object.
fn names_another_thing(recorded: &str, asked: &str, subject: &Subject) -> bool {
    let (old_names, old_rest) = split_names(recorded);
    let (new_names, new_rest) = split_names(asked);
    let name = new_names.join(" ");
    if subject
        .values
        .iter()
        .any(|value| contains_words(value, &name))
    {
        return swaps_object(&old_rest, &new_rest);
    }

    let has_other_name = !old_names.is_empty() && !new_names.is_empty() && old_names != new_names;
    let is_same_sentence = words::stems(&old_rest) == words::stems(&new_rest);
    (has_other_name && is_same_sentence) || swaps_object(&old_rest, &new_rest)
}

/// Whether the same action has another object. What leads up to the action is only courtesy.
fn swaps_object(recorded: &str, asked: &str) -> bool {
    let from_action = |question: &str| {
        let all = question.split(' ');
        let rest: Vec<_> = all
            .skip_while(|word| Actions::of(word).is_empty())
            .collect();
        rest.join(" ")
    };
    lexicon::swaps_object(&from_action(recorded), &from_action(asked))
}

/// The words of a question that are quoted, or capitalised within a sentence; and the others, of
/// the first sentence only.
fn split_names(question: &str) -> (Vec<String>, String) {
    const QUOTES: [char; 9] = ['"', '\'', '“', '”', '„', '‘', '’', '«', '»'];
    let mut names = Vec::new();
    let mut rest = Vec::new();
    let mut is_quoted = false;

    for (index, word) in question.split_whitespace().enumerate() {
        let bare = word.trim_end_matches(['?', '.', '!', ',']);
        is_quoted |= bare.starts_with(QUOTES);
        if is_quoted || (index > 0 && bare.starts_with(char::is_uppercase)) {
            names.extend(words::words(bare));
        } else if !bare.contains(char::is_numeric) {
            rest.push(bare);
        }

        is_quoted &= !bare.ends_with(QUOTES);
        if !is_quoted && word.ends_with(['?', '!']) {
            break;
        }
    }
    (names, rest.join(" "))
}

/// A question's figures, without those of dates and times, which move on by themselves.
fn lasting_figures(question: &str) -> Vec<&str> {
    let all: Vec<_> = question.split_whitespace().collect();
    let mut figures = Vec::new();

    for (index, word) in all.iter().enumerate() {
        let around = &all[index.saturating_sub(2)..all.len().min(index + 2)];
        if !is_date_or_time(word) && !around.iter().any(|near| is_month(near)) {
            figures.extend(words::figures(word));
        }
    }
    figures
}

fn is_date_or_time(word: &str) -> bool {
    let word = word.trim_end_matches(['?', '.', '!', ',']);
    let has_parts = |mark: char, count: usize| {
        let parts: Vec<_> = word.split(mark).collect();
        let is_short_number =
            |part: &&str| matches!(part.len(), 1 | 2 | 4) && part.parse::<u16>().is_ok();
        parts.len() == count && parts.iter().all(is_short_number)
    };
    ['-', '/', '.', ':']
        .into_iter()
        .any(|mark| has_parts(mark, 3))
        || has_parts(':', 2)
}

/// Lower-case "may" and "march" are other words.
fn is_month(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && words::squash(word).parse::<chrono::Month>().is_ok()
}

/// Whether a word follows the figure, as in "250 items".
fn counts_things(question: &str, figure: &str) -> bool {
    let all: Vec<_> = question.split_whitespace().collect();
    all.windows(2)
        .any(|pair| pair[0] == figure && pair[1].starts_with(char::is_alphabetic))
}

fn is_same_amount(one: &str, other: &str) -> bool {
    let amount = parse_number(one, None);
    one == other || (amount.is_some() && amount == parse_number(other, None))
}

/// The same amount, in no other currency.
fn is_same_figure(one: &str, other: &str) -> bool {
    let unit = |figure: &str| {
        figure
            .chars()
            .find(|letter| !letter.is_numeric() && !".,".contains(*letter))
    };
    let units_agree = unit(one)
        .zip(unit(other))
        .is_none_or(|(one, other)| one == other);
    is_same_amount(one, other) && units_agree
}

#[cfg(test)]
mod tests {
    use super::*;

    fn varying() -> Subject {
        Subject {
            varies: true,
            values: Vec::new(),
        }
    }

    #[test]
    fn a_question_may_be_reworded() {
        for (recorded, asked) in [
            ("Delete 1 item?", "Really remove 1 item?"),
            ("Delete this item?", "Delete 1 item?"),
            ("Delete 1 item?", "Are you sure?"),
            ("Delete Acme?", "Remove Acme? This is final."),
            (
                "Are you sure you want to leave?",
                "Are you certain about leaving?",
            ),
            ("Pay $1200?", "Pay $1,200.00?"),
            (
                "Book it on 2031-05-28 at 14:30?",
                "Book it on 2031-06-02 at 9:05?",
            ),
            (
                "Close the day of 28 May 2031?",
                "Close the day of 29 May 2031?",
            ),
        ] {
            assert!(is_same(recorded, asked, &Subject::default()), "{asked}");
        }
    }

    #[test]
    fn a_question_about_something_else_is_another_question() {
        for (recorded, asked) in [
            ("Delete 1 item?", "Delete 250 items?"),
            ("Delete this item?", "Delete 250 items?"),
            ("Pay $20?", "Pay $20.50?"),
            ("Pay $20?", "Pay £20?"),
            ("Cancel order 1041?", "Cancel order 1042?"),
            ("Delete Acme?", "Delete Acme Holdings?"),
            ("Delete \"old notes\"?", "Delete \"tax return\"?"),
            ("Delete this comment?", "Delete this account?"),
            (
                "Really delete this comment?",
                "Do you want to delete this account?",
            ),
            ("Archive this page?", "Publish this page?"),
        ] {
            assert!(!is_same(recorded, asked, &Subject::default()), "{asked}");
        }
    }

    #[test]
    fn a_question_may_repeat_the_runs_own_values() {
        let subject = Subject {
            varies: false,
            values: vec!["75".into(), "Borealis".into()],
        };

        assert!(is_same(
            "Pay $20.00 to Acme?",
            "Pay $75.00 to Borealis?",
            &subject
        ));
    }

    #[test]
    fn a_record_that_varies_brings_its_own_name_and_amount() {
        assert!(is_same(
            "Pay $20 to Acme?",
            "Pay $75 to Borealis?",
            &varying()
        ));
    }

    #[test]
    fn a_yes_to_one_is_never_a_yes_to_many() {
        let mut random = fastrand::Rng::with_seed(13);

        for _ in 0..500 {
            let asked = format!("Delete {} items?", random.u32(2..100_000));
            for subject in [Subject::default(), varying()] {
                assert!(!is_same("Delete 1 item?", &asked, &subject), "{asked}");
            }
        }
    }

    #[test]
    fn any_question_is_the_same_as_itself() {
        let parts = [
            "Delete", "é", "\"", "1", "2,5", "May", "?", " ", " ", ":", "€", "Ünï", "٣",
        ];
        let mut random = fastrand::Rng::with_seed(13);

        for _ in 0..2000 {
            let question: String = (0..12).map(|_| random.choice(parts).unwrap()).collect();
            assert!(
                is_same(&question, &question, &Subject::default()),
                "{question}"
            );
        }
    }
}
