//! Reasons never to act on a candidate, however alike it looks. They apply to what the model and
//! the agent choose too.

use std::collections::HashSet;

use super::evidence::{opens_same_list, was_seen_to_do};
use super::{Purpose, Wanted, actions, identity, is_related};
use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::question::{self, Subject};
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{self, fold};

/// A label is taken for a rival's only if they have more than this share of words in common.
const RIVAL_OVERLAP: f32 = 0.5;

/// Why a candidate is ruled out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Veto {
    /// It is outside the step's row or container.
    #[error("it is not in the step's row or container")]
    Outside,
    /// It can't take the step's gesture.
    #[error("it is another kind of element")]
    Unfit,
    /// One of the two is a secret field and the other is not.
    #[error("only one of the two is a field for secrets")]
    Secrecy,
    /// A person rejected it.
    #[error("this heal was rejected")]
    Rejected,
    /// It was on the page beside the target when that was recorded.
    #[error("it was already there beside the target, as \"{0}\"")]
    Rival(String),
    /// It is one of the target's look-alikes.
    #[error("it is one of the target's look-alikes")]
    Twin,
    /// It undoes or negates the target.
    #[error("it means the opposite")]
    Opposite,
    /// It destroys or spends more.
    #[error("it is more destructive")]
    Destructive,
    /// It names another action, or a further one.
    #[error("it names another action")]
    OtherAction,
    /// It names another record.
    #[error("it names another record or value")]
    OtherRecord,
}

/// The first reason, if any, never to act on `new`.
pub fn veto(wanted: &Wanted<'_>, new: &Element) -> Option<Veto> {
    let old = &wanted.fingerprint.element;
    if new.outside {
        return Some(Veto::Outside);
    }
    if !wanted.fits(new) {
        return Some(Veto::Unfit);
    }

    // A hand-written step has no recorded tag, and does not say whether its field is secret.
    let was_recorded = !old.tag.is_empty();
    if wanted.purpose == Purpose::Enter && was_recorded && old.secret != new.secret {
        return Some(Veto::Secrecy);
    }
    if wanted.rejected.contains(&new.to_string()) {
        return Some(Veto::Rejected);
    }
    if is_twin(wanted.fingerprint, new) {
        return Some(Veto::Twin);
    }
    if wanted.changes && is_in_worse_dialog(old, new) {
        return Some(Veto::Destructive);
    }
    if wanted.changes && is_in_dialog_about_more(wanted, new) {
        return Some(Veto::OtherRecord);
    }

    let same_label = !old.wording().is_empty() && fold(old.wording()) == fold(new.wording());
    if same_label || (!wanted.changes && opens_same_list(old, new)) {
        return None;
    }
    Relabelling { wanted, old, new }.veto()
}

/// Whether the candidate is more like one of the recorded look-alikes than like the target.
fn is_twin(fingerprint: &Fingerprint, new: &Element) -> bool {
    let old = &fingerprint.element;
    fingerprint.twins.iter().any(|twin| {
        if twin.dialog.is_some() != old.dialog.is_some() {
            return new.dialog.is_some() == twin.dialog.is_some();
        }
        facts_shared_only_with(new, twin, old) > facts_shared_only_with(new, old, twin)
    })
}

/// How many facts `new` has in common with `one`, and not with `other`.
fn facts_shared_only_with(new: &Element, one: &Element, other: &Element) -> usize {
    facts(new)
        .zip(facts(one).zip(facts(other)))
        .filter(|&(new, (one, other))| !new.is_empty() && new == one && new != other)
        .count()
}

fn facts(element: &Element) -> impl Iterator<Item = &str> {
    let all = element.meanings().into_iter().chain(element.marks());
    all.map(|(_, value)| value)
}

/// A button such as "OK" takes its meaning from its dialog's title.
fn is_in_worse_dialog(old: &Element, new: &Element) -> bool {
    let (Some(old_title), Some(new_title)) = (&old.dialog, &new.dialog) else {
        return false;
    };
    if old_title.is_empty() {
        return false;
    }

    let adds_harm =
        lexicon::is_more_destructive(old_title, new_title) && !actions(old).is_harmful();
    adds_harm || lexicon::are_opposites(old_title, new_title)
}

/// Whether the dialog's title has another count, amount or name than the recorded one had.
fn is_in_dialog_about_more(wanted: &Wanted<'_>, new: &Element) -> bool {
    let (Some(old_title), Some(new_title)) = (&wanted.fingerprint.element.dialog, &new.dialog)
    else {
        return false;
    };
    let subject = Subject {
        varies: wanted.scoped,
        values: wanted.values.to_vec(),
    };
    !old_title.is_empty() && !question::has_same_subject(old_title, new_title, &subject)
}

/// A candidate whose label is not the recorded one, so that it may mean something else.
struct Relabelling<'a> {
    wanted: &'a Wanted<'a>,
    old: &'a Element,
    new: &'a Element,
}

impl Relabelling<'_> {
    fn veto(&self) -> Option<Veto> {
        if let Some(rival) = self.rival() {
            Some(Veto::Rival(words::excerpt(rival, 40)))
        } else if lexicon::are_opposites(self.old.wording(), self.new.wording()) {
            Some(Veto::Opposite)
        } else if self.is_more_destructive() {
            Some(Veto::Destructive)
        } else if self.names_another_record() {
            Some(Veto::OtherRecord)
        } else if self.names_another_action() {
            Some(Veto::OtherAction)
        } else {
            None
        }
    }

    /// Whether the step activates the candidate. A click in a text field only moves the focus.
    fn activates(&self) -> bool {
        self.wanted.purpose == Purpose::Point && self.new.kind() != Kind::Text
    }

    /// Whether it activates the candidate in order to change data.
    fn commits(&self) -> bool {
        self.activates() && self.wanted.changes
    }

    fn both_labelled(&self) -> bool {
        !self.old.label.is_empty() && !self.new.label.is_empty()
    }

    /// The rival that the candidate is, or is nearer to than it is to the target.
    fn rival(&self) -> Option<&String> {
        let Self { wanted, old, new } = self;
        if new.label.is_empty() {
            return None;
        }

        let label = fold(&new.label);
        let stems = words::stems(new.wording()).into_iter().collect();
        let threshold = word_overlap(&stems, old.wording()).max(RIVAL_OVERLAP);
        // The recorded address or field name outweighs a merely similar label.
        let same_address = new.href.starts_with(['/', 'h']) && new.href == old.href;

        let same_field = new.is_field() && !new.field.is_empty() && new.field == old.field;
        let may_be_reworded = !(same_address || same_field || wanted.is_translated);

        wanted.fingerprint.rivals_of(new).find(|rival| {
            [&label, &fold(new.wording())].contains(&&fold(rival))
                || (may_be_reworded && word_overlap(&stems, rival) > threshold)
        })
    }

    fn is_more_destructive(&self) -> bool {
        let Self { wanted, old, new } = self;
        if !self.activates() && wanted.purpose != Purpose::Toggle {
            return false;
        }

        let is_foreign = wanted.is_translated && new.wording().contains(char::is_alphabetic);
        let (wording, new_actions) = if is_foreign {
            let wording = lexicon::telling_in_translation(new.wording());
            let named = Actions::of(&wording);
            (wording, named)
        } else {
            (new.wording().to_owned(), actions(new))
        };

        let becomes_harmful =
            new_actions.is_harmful() && !actions(old).is_harmful() && !was_seen_to_do(wanted, new);
        becomes_harmful
            || (self.both_labelled() && lexicon::is_more_destructive(old.wording(), &wording))
            || (self.commits() && lexicon::widens(old.wording(), new.wording()))
    }

    fn names_another_record(&self) -> bool {
        let Self { wanted, old, new } = self;
        // The text of a value that is read is expected to change.
        if wanted.purpose == Purpose::Read {
            return false;
        }

        if identity::differs(wanted, new) {
            return true;
        }
        if wanted.is_translated {
            return old.is_field() && has_other_field_name(old, new);
        }

        let takes_value = matches!(wanted.purpose, Purpose::Enter | Purpose::Choose);
        (self.commits() && lexicon::swaps_object(old.wording(), new.wording()))
            || (takes_value && asks_for_another_thing(old, new))
    }

    fn names_another_action(&self) -> bool {
        let Self { wanted, old, new } = self;
        // Words that look English mean nothing in another language.
        if !self.commits() || wanted.is_translated {
            return false;
        }
        if self.both_labelled() && lexicon::adds_clause(old.wording(), new.wording()) {
            return true;
        }

        let old_actions = actions(old);
        let new_actions = actions(new);
        if old_actions.is_empty() || new_actions.is_empty() {
            return false;
        }
        !old_actions.overlaps(new_actions) || lexicon::adds_action(old.wording(), new.wording())
    }
}

/// The Jaccard index of `stems` and the stems of `label`.
fn word_overlap(stems: &HashSet<String>, label: &str) -> f32 {
    let others: HashSet<String> = words::stems(label).into_iter().collect();
    let shared = stems.intersection(&others).count();
    let all = stems.union(&others).count().max(1);
    shared as f32 / all as f32
}

/// Whether both have a `name` attribute, and the two have no word in common.
fn has_other_field_name(old: &Element, new: &Element) -> bool {
    let (old_stems, new_stems) = (words::stems(&old.field), words::stems(&new.field));
    !old_stems.is_empty()
        && !new_stems.is_empty()
        && !old_stems.iter().any(|word| new_stems.contains(word))
}

/// Whether two fields ask for things known to differ, or have nothing in common in their labels
/// and `name` attributes.
fn asks_for_another_thing(old: &Element, new: &Element) -> bool {
    if let Some(alike) = lexicon::ask_for_same_thing(&old.label, &new.label) {
        return !alike;
    }

    let is_comparable =
        |field: &Element| !field.label.is_empty() && !field.field.is_empty() && !field.secret;
    if !is_comparable(old) || !is_comparable(new) {
        return false;
    }
    if old.field == new.field || is_related(old, new) {
        return false;
    }

    let text = |field: &Element| format!("{} {}", field.label, field.field);
    !words::share_a_word(&text(old), &text(new))
}
