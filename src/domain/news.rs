//! Whether a page that a redesign has put into a flow tells or asks anything new.
//!
//! The person who recorded the step agreed to its action and its values. A new page may restate
//! those. A warning, an amount or a preset choice of its own is for a person to answer.

use std::collections::HashSet;

use super::question::{self, Subject};
use super::words::lexicon::{self, Actions};
use super::words::stems;
use super::write::{FormState, Shape};

/// A line with this many words says something. A shorter one is a label or a value.
const FEWEST_WORDS_OF_SENTENCE: usize = 6;
/// How many words a confirmation's sentences may have that nothing accounts for.
const MOST_UNKNOWN_WORDS: usize = 2;
/// The words with which a confirmation asks, and that tell nothing.
const COURTESY: &str = "are you sure want wish would like do doe really ready about is be been will \
    can cannot t not undone action going following below above check detail information before \
    after once then we with in on as at by from all correct everything look right click press step \
    last final change item entry record selected later permanently irreversible have has entered";

/// A page beside the one that came before it.
pub struct News<'a> {
    pub now: &'a FormState,
    pub before: &'a FormState,
    pub subject: &'a Subject,
    /// The writes that the routine has recorded.
    pub shapes: &'a [Shape],
}

impl News<'_> {
    /// Whether going on from it could accept a warning, terms, a cost or a choice.
    pub fn asks_for_more(&self, is_dialog: bool) -> bool {
        let lines = self.now.lines_since(self.before);
        // A page's footer links to its terms without asking anything.
        let stated: Vec<_> = lines
            .iter()
            .filter(|line| is_dialog || is_sentence(line))
            .collect();

        stated.iter().any(|line| lexicon::warns(line))
            || lexicon::states_terms(&self.now.text)
            || question::adds_figure(
                &lines.join("\n"),
                &self.before.text,
                self.subject,
                is_dialog,
            )
            || self.now.has_new_preset(self.before, self.shapes)
    }

    /// Whether a confirmation says more than the step's own control, `label`, and its page did.
    pub fn says_more_than(&self, label: &str, is_dialog: bool) -> bool {
        let mut lines = self.now.lines_since(self.before);
        lines.retain(|line| is_dialog || is_sentence(line) || line.contains('?'));
        let text = lines.join(" ");

        let told = [
            &self.before.text,
            label,
            COURTESY,
            &self.subject.values.join(" "),
        ];
        let known: HashSet<String> = told.into_iter().flat_map(stems).collect();
        let is_unknown = |word: &String| {
            !known.contains(word)
                && Actions::of(word).is_empty()
                && !word.contains(char::is_numeric)
        };
        let unknown: HashSet<String> = stems(&text).into_iter().filter(is_unknown).collect();

        let has_harm_of_its_own =
            Actions::of(&text).adds_harm_to(Actions::of(&self.restated(label)));
        unknown.len() > MOST_UNKNOWN_WORDS || has_harm_of_its_own
    }

    /// A page's "order" or "transfer" is the thing that it is about, and no further action.
    fn restated(&self, label: &str) -> String {
        let nouns = stems(&self.before.text)
            .into_iter()
            .filter(|word| lexicon::is_also_noun(word));
        nouns.fold(label.to_owned(), |all, noun| format!("{noun} and {all}"))
    }
}

fn is_sentence(line: &str) -> bool {
    line.split_whitespace().count() >= FEWEST_WORDS_OF_SENTENCE
}

#[cfg(test)]
mod tests {
    use super::*;

    fn needs_a_person(text: &str, is_dialog: bool) -> bool {
        let page = |text: &str| FormState {
            text: text.to_owned(),
            ..FormState::default()
        };
        let subject = Subject {
            varies: false,
            values: vec!["100".to_owned()],
        };
        let news = News {
            now: &page(text),
            before: &page("New transfer\nAmount\nSend"),
            subject: &subject,
            shapes: &[],
        };
        news.asks_for_more(is_dialog) || news.says_more_than("Send", is_dialog)
    }

    #[test]
    fn a_confirmation_may_restate_the_step() {
        for (text, is_dialog) in [
            (
                "Are you sure you want to send this transfer? This cannot be undone.",
                true,
            ),
            ("Transfer $100.00?", true),
            (
                "Step 2 of 2\nPlease check the details below before you confirm.\nTerms",
                false,
            ),
        ] {
            assert!(!needs_a_person(text, is_dialog), "{text}");
        }
    }

    #[test]
    fn anything_that_it_tells_beyond_that_is_for_a_person() {
        for (text, is_dialog) in [
            ("The name does not match the holder of this account.", true),
            ("Send 250 transfers?", true),
            ("Send it and delete the draft?", true),
            ("Amount: 100\nHandling: 5 EUR", false),
            ("By confirming you agree to our terms.", false),
        ] {
            assert!(needs_a_person(text, is_dialog), "{text}");
        }
    }
}
