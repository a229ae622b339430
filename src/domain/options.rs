//! Which of a native select's options a step's labels mean.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::words::{self, lexicon};

/// How many options a failure lists.
const MOST_LISTED: usize = 20;
const LONGEST_LISTED: usize = 100;

/// Unicode's currency symbols. `regex_lite` has no named classes.
const CURRENCY: &str = "[$¢-¥֏؋߾߿৲৳৻૱௹฿៛\u{20a0}-\u{20c0}꠸﷼]";

/// A price in brackets at a label's end, as in "Express (€9.90)".
static TRAILING_PRICE: LazyLock<Regex> = LazyLock::new(|| {
    let price = format!(r"{CURRENCY}\s?[\d.,]+[^()]*|[\d.,]+\s?{CURRENCY}[^()]*");
    Regex::new(&format!(r"\s*\(({price})\)$")).expect("the pattern is valid")
});

/// What may be a live count at a label's end, as in "Open (12)".
static TRAILING_COUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\s*\((\d{1,3})\)$").expect("the pattern is valid"));

/// An option that is not disabled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelectOption {
    /// Its position among all of the select's options.
    pub index: usize,
    pub label: String,
    pub value: String,
    /// The label that the routine knows it by, if it has been renamed.
    #[serde(skip)]
    pub recorded_label: Option<String>,
}

impl SelectOption {
    /// The label that a step names it by.
    pub fn name(&self) -> &str {
        self.recorded_label.as_ref().unwrap_or(&self.label)
    }

    /// Whether its label is `wanted` apart from a live count, or from a price that `wanted` does
    /// not state. A stated price is a part of the choice.
    fn differs_only_in_figure(&self, wanted: &str) -> bool {
        let label = comparable(&self.label);
        if TRAILING_PRICE.replace(&label, "") == wanted || without_count(&label) == wanted {
            return true;
        }
        !self.sends_its_figure(&label) && without_count(&label) == without_count(wanted)
    }

    /// A number that is in the value too, as in "Pack (6)", names the option and counts nothing.
    fn sends_its_figure(&self, label: &str) -> bool {
        let in_value = words::numbers(&self.value);
        TRAILING_COUNT
            .captures(label)
            .is_some_and(|count| in_value.contains(&&count[1]))
    }
}

/// What a native select offers.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Select {
    pub multiple: bool,
    pub options: Vec<SelectOption>,
}

/// What a step's text may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedBy {
    Label,
    /// Other recorders write a select's value as if it were typed.
    LabelOrValue,
}

impl Select {
    /// One option for each text, or `None` if one has no option or the select can't take them all.
    pub fn choose(&self, texts: &[String], named_by: NamedBy) -> Option<Vec<&SelectOption>> {
        if texts.len() != 1 && !self.multiple {
            return None;
        }
        texts.iter().map(|text| self.find(text, named_by)).collect()
    }

    /// The option that had a label at recording, and has another now. `recorded` has the label and
    /// the value of each option then.
    pub fn renamed(
        &mut self,
        label: &str,
        recorded: &[(String, String)],
        is_page_translated: bool,
    ) -> Option<&mut SelectOption> {
        let (old, value) = recorded
            .iter()
            .find(|(old, _)| comparable(old) == comparable(label))?;
        if value.is_empty() || self.find(label, NamedBy::Label).is_some() {
            return None;
        }
        let is_translated = is_page_translated && self.is_translation_of(recorded);
        let mut with_value = self
            .options
            .iter_mut()
            .filter(|option| option.value == *value);
        let option = with_value.next().filter(|_| with_value.next().is_none())?;

        let new = &option.label;
        let is_other_option = recorded
            .iter()
            .any(|(other, _)| comparable(other) == comparable(new))
            || words::figures(old) != words::figures(new)
            || lexicon::are_opposites(old, new)
            || lexicon::is_more_destructive(old, new);
        // A position says nothing about what stands there now.
        let is_vouched_for = !are_positions(recorded) || is_translated;
        (is_vouched_for && !is_other_option).then_some(option)
    }

    /// Whether it has the recorded values in their order, and most of them under new labels.
    fn is_translation_of(&self, recorded: &[(String, String)]) -> bool {
        let values = self.options.iter().map(|option| &option.value);
        let is_new = |option: &&SelectOption| !recorded.iter().any(|(old, _)| *old == option.label);
        values.eq(recorded.iter().map(|(_, value)| value))
            && self.options.iter().filter(is_new).count() > (recorded.len() / 2).max(1)
    }

    /// The first labels, for a failure's message.
    pub fn offered(&self) -> Vec<String> {
        let shortened = |option: &SelectOption| {
            let start: String = option.label.chars().take(LONGEST_LISTED).collect();
            start.trim_end().to_owned()
        };
        self.options
            .iter()
            .take(MOST_LISTED)
            .map(shortened)
            .collect()
    }

    /// The option that fits the text most closely. Several that fit alike and send different values
    /// are a choice that the step has not made.
    fn find(&self, text: &str, named_by: NamedBy) -> Option<&SelectOption> {
        let wanted = comparable(text);
        let tests: [&dyn Fn(&SelectOption) -> bool; 4] = [
            &|option| option.name() == text,
            &|option| comparable(&option.label) == wanted,
            &|option| named_by == NamedBy::LabelOrValue && option.value == text,
            &|option| option.differs_only_in_figure(&wanted),
        ];

        for fits in tests {
            let mut fitting = self.options.iter().filter(|option| fits(option));
            if let Some(first) = fitting.next() {
                let is_only_choice = fitting.all(|other| other.value == first.value);
                return is_only_choice.then_some(first);
            }
        }
        None
    }
}

/// Whether the values only count the options, as `0`, `opt1` and `2: Object` do. A placeholder at
/// the top may have any value.
fn are_positions(options: &[(String, String)]) -> bool {
    let number =
        |(_, value): &(String, String)| words::numbers(value).first()?.parse::<usize>().ok();
    let counts_from = |options: &[(String, String)], first: usize| {
        let mut places = options.iter().zip(first..);
        !options.is_empty() && places.all(|(option, place)| number(option) == Some(place))
    };
    let rest = options.get(1..).unwrap_or_default();
    counts_from(options, 0)
        || counts_from(options, 1)
        || counts_from(rest, 0)
        || counts_from(rest, 1)
}

fn without_count(label: &str) -> Cow<'_, str> {
    TRAILING_COUNT.replace(label, "")
}

/// A label without its case, invisible characters, icon-font glyphs and a leading asterisk.
fn comparable(label: &str) -> String {
    let is_invisible = |letter| {
        matches!(letter, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
            || matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..)
    };
    let folded = words::fold(&label.replace(is_invisible, "").replace('`', "'"));

    match folded.strip_prefix('*').map(str::trim_start) {
        Some(rest) if rest.starts_with(char::is_alphabetic) => rest.to_owned(),
        _ => folded,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each option's value is `v` and its index.
    fn select(labels: &[&str]) -> Select {
        let option = |(index, label): (usize, &&str)| SelectOption {
            index,
            label: label.to_string(),
            value: format!("v{index}"),
            recorded_label: None,
        };
        Select {
            multiple: false,
            options: labels.iter().enumerate().map(option).collect(),
        }
    }

    fn chosen(labels: &[&str], text: &str, named_by: NamedBy) -> Option<usize> {
        Some(select(labels).choose(&[text.to_owned()], named_by)?[0].index)
    }

    #[test]
    fn a_label_names_its_closest_option() {
        let cases: [(&[&str], &str, Option<usize>); 14] = [
            (&["open", "Open"], "Open", Some(1)),
            (&["Closed", "OPEN:"], "open", Some(1)),
            (&["* Oslo"], "Os\u{200b}lo", Some(0)),
            (&["Open (12)", "Closed (3)"], "Open (9)", Some(0)),
            (&["Express (€9.90)"], "Express", Some(0)),
            (&["Pro ($200)"], "Pro ($20)", None),
            (&["Pro"], "Pro ($20)", None),
            (&["Springfield", "Springfield"], "Springfield", None),
            (&["Open (12)", "Open (13)"], "Open (9)", None),
            (&["Budget (2031)"], "Budget (2030)", None),
            (&["Acme (Oslo)"], "Acme (Bergen)", None),
            (&["Acme Holdings"], "Acme", None),
            (&["Acme"], "v0", None),
            (&["O`Brien"], "O'Brien", Some(0)),
        ];

        for (labels, text, expected) in cases {
            assert_eq!(
                chosen(labels, text, NamedBy::Label),
                expected,
                "{text} in {labels:?}"
            );
        }
    }

    #[test]
    fn a_value_names_an_option_only_where_no_label_does() {
        assert_eq!(
            chosen(&["Acme", "Birch"], "v1", NamedBy::LabelOrValue),
            Some(1)
        );
        assert_eq!(
            chosen(&["v1", "Birch"], "v1", NamedBy::LabelOrValue),
            Some(0)
        );
    }

    #[test]
    fn a_number_that_the_option_sends_is_no_live_count() {
        let mut packs = select(&["Pack (12)"]);
        packs.options[0].value = "pack-12".into();

        assert_eq!(packs.find("Pack (6)", NamedBy::Label), None);
    }

    #[test]
    fn an_option_may_be_listed_twice() {
        let mut countries = select(&["Norway", "Chile", "Norway"]);
        countries.options[2].value = "v0".into();

        assert!(countries.find("Norway", NamedBy::Label).is_some());
    }

    #[test]
    fn only_a_multiple_select_takes_two_options() {
        let texts = ["A".to_owned(), "B".to_owned()];
        let single = select(&["A", "B"]);
        let multiple = Select {
            multiple: true,
            ..single.clone()
        };

        assert_eq!(single.choose(&texts, NamedBy::Label), None);
        assert_eq!(multiple.choose(&texts, NamedBy::Label).unwrap().len(), 2);
    }
}
