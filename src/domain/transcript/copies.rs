//! Text that is copied from a page and pasted becomes a `read` and a variable, since it will differ on another day.

use super::{Draft, Place, Transcript};
use crate::domain::element::Description;
use crate::domain::routine::{Action, Gesture, Part, Reading, Template};
use crate::domain::words;

/// A pattern for `text` where it stands once in `whole`. Numbers around it may change too.
fn pattern(text: &str, whole: &str) -> Option<String> {
    let (before, after) = whole
        .split_once(text)
        .filter(|(_, after)| !after.contains(text))?;
    let digits = regex_lite::Regex::new(r"\d+").ok()?;
    let [before, after] = [before, after].map(|side| {
        digits
            .replace_all(&regex_lite::escape(side), r"\d+")
            .into_owned()
    });
    Some(format!("^{before}(.+?){after}$"))
}

impl Draft {
    /// For a `read` that a copy made: its name, and the text.
    pub(super) fn copy(&self) -> Option<(String, String)> {
        Some((
            self.step.outputs().first()?.to_string(),
            self.copied.clone()?,
        ))
    }

    /// Whether it did nothing but select or copy text in this element.
    fn only_selected(&self, target: &Description, place: &Place) -> bool {
        let selects = match &self.step.action {
            Action::Press(key) | Action::On(_, Gesture::Press(key)) => {
                matches!(
                    key.to_string().to_lowercase().as_str(),
                    "control+a" | "control+c" | "meta+a" | "meta+c"
                )
            }
            _ => self.pressed_at.is_some() && self.is_on(target, place) && !self.effect.changed,
        };
        selects && !self.had_consequence()
    }
}

impl Transcript {
    pub(super) fn copied(
        &mut self,
        target: &Description,
        text: String,
        whole: &str,
        place: &Place,
    ) -> Option<()> {
        let pattern = if whole == text {
            None
        } else {
            Some(pattern(&text, whole)?)
        };
        while self
            .drafts
            .pop_if(|last| last.only_selected(target, place))
            .is_some()
        {}
        let name = self.unused_name(&target.element, "copied")?;
        self.add_on(
            target,
            Gesture::Read(Reading {
                name,
                pattern,
                ..Reading::default()
            }),
            place,
        )?
        .copied = Some(text);
        Some(())
    }

    /// `value`, with a variable for what was pasted into it if that is the last thing copied.
    pub(super) fn with_paste(&self, value: &str, pasted: Option<&str>) -> Option<Template> {
        let (name, text) = self
            .drafts
            .iter()
            .rev()
            .find_map(Draft::copy)
            .filter(|(_, text)| Some(&**text) == pasted)?;
        let template = Template::abstracting(value, &name, &text);
        // A mask may have added its punctuation.
        let masked = || {
            (words::squash(value) == words::squash(&text))
                .then(|| Template::of(Part::Variable(name)))
        };
        if template.as_text().is_none() {
            Some(template)
        } else {
            masked()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::pattern;

    #[test]
    fn a_part_of_a_text_is_found_again_between_other_numbers() {
        let made = pattern("A-17", "Order A-17 (2 items).").unwrap();
        assert_eq!(
            &regex_lite::Regex::new(&made)
                .unwrap()
                .captures("Order B-204 (11 items).")
                .unwrap()[1],
            "B-204"
        );
        assert_eq!(pattern("7", "7 of 7"), None);
    }
}
