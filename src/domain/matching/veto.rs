//! Reasons never to act on a candidate, however alike it looks. They bind the model and the agent too.

use std::collections::HashSet;

use super::features::actions;
use super::{Purpose, Wanted, is_related};
use crate::domain::element::{Element, Kind};
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{self, fold};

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

/// Whether an element can take the gesture at all.
pub fn fits(wanted: &Wanted<'_>, new: &Element) -> bool {
    let (old, kind) = (&wanted.fingerprint.element, new.kind());
    let pressable = |kind| matches!(kind, Kind::Button | Kind::Content);
    match wanted.purpose {
        _ if old.is_collection() != new.is_collection() => false,
        purpose if old.role != new.role && matches!(new.role.as_str(), "radiogroup" | "group") => {
            purpose == Purpose::Choose
        }
        Purpose::Enter => kind == Kind::Text,
        Purpose::Choose => {
            kind == Kind::Choice || new.role == "combobox" || (new.role == "button" && new.opens)
        }
        Purpose::Toggle => kind == Kind::Toggle,
        Purpose::Read => !new.secret && (old.kind() == kind || kind != Kind::Button),
        // A cell that happens to say what a control did is data.
        Purpose::Point
            if old.kind() == Kind::Button
                && kind == Kind::Content
                && new.in_row
                && new.role == "cell" =>
        {
            false
        }
        Purpose::Point if pressable(old.kind()) => {
            pressable(kind)
                || (old.kind() == Kind::Content && kind == Kind::Text)
                || (old.opens && kind == Kind::Choice)
        }
        Purpose::Point => {
            old.kind() == kind || (old.role == "combobox" && (new.role == "combobox" || new.opens))
        }
    }
}

fn overlap(one: &HashSet<String>, other: &str) -> f32 {
    let other: HashSet<String> = words::stems(other).into_iter().collect();
    one.intersection(&other).count() as f32 / one.union(&other).count().max(1) as f32
}

/// The rival that the candidate is, or is nearer to than it is to the target.
fn rival<'a>(wanted: &'a Wanted<'_>, new: &Element) -> Option<&'a String> {
    let stems = words::stems(&new.label).into_iter().collect();
    let own = overlap(&stems, &wanted.fingerprint.element.label);
    let label = fold(&new.label);
    let same_address =
        new.href.starts_with(['/', 'h']) && new.href == wanted.fingerprint.element.href;
    wanted.fingerprint.rivals.iter().find(|rival| {
        fold(rival) == label || (!same_address && overlap(&stems, rival) > own.max(0.5))
    })
}

fn is_twin(wanted: &Wanted<'_>, new: &Element) -> bool {
    let old = &wanted.fingerprint.element;
    let facts = |element: &'_ Element| {
        element
            .meanings()
            .into_iter()
            .chain(element.marks())
            .map(|(_, value)| value.to_owned())
            .collect::<Vec<_>>()
    };
    let (olds, news) = (facts(old), facts(new));
    wanted.fingerprint.twins.iter().any(|twin| {
        let twins = facts(twin);
        let siding = |with: &[String], against: &[String]| {
            (0..news.len())
                .filter(|&fact| {
                    !news[fact].is_empty()
                        && news[fact] == with[fact]
                        && with[fact] != against[fact]
                })
                .count()
        };
        let in_dialog = |element: &Element| element.dialog.is_some();
        if in_dialog(twin) != in_dialog(old) {
            in_dialog(new) == in_dialog(twin)
        } else {
            siding(&twins, &olds) > siding(&olds, &twins)
        }
    })
}

/// Whether the labels name different things: other numbers, or a record's name with more or less to it.
fn is_other_record(wanted: &Wanted<'_>, old: &str, new: &str) -> bool {
    let numbered = words::numbers(old)
        .iter()
        .any(|number| !words::numbers(new).contains(number));
    let naming = |label: &str| {
        words::stems(label)
            .into_iter()
            .filter(|word| Actions::of(word).is_empty())
            .collect::<Vec<_>>()
    };
    let keyed =
        wanted.fingerprint.keyed || words::numbers(old).iter().any(|number| number.len() > 2);
    numbered || (keyed && naming(old) != naming(new))
}

/// Whether two fields ask for things known to differ, or have nothing in common in their words or the names that they post.
fn asks_for_another_thing(old: &Element, new: &Element) -> bool {
    let stems = |field: &Element| words::stems(&format!("{} {}", field.label, field.field));
    let is_told =
        |field: &Element| !field.label.is_empty() && !field.field.is_empty() && !field.secret;
    let unlike = || {
        let news = stems(new);
        !is_related(old, new)
            && old.field != new.field
            && !stems(old).iter().any(|word| news.contains(word))
    };
    lexicon::ask_alike(&old.label, &new.label)
        .map_or_else(|| is_told(old) && is_told(new) && unlike(), |alike| !alike)
}

fn by_meaning(wanted: &Wanted<'_>, new: &Element) -> Option<Veto> {
    let old = &wanted.fingerprint.element;
    let acts = wanted.purpose == Purpose::Point && new.kind() != Kind::Text;
    let (did, does) = (actions(old), actions(new));
    let named = !old.label.is_empty() && !new.label.is_empty();
    let harms = || {
        (does.is_harmful() && !did.is_harmful())
            || (named && lexicon::is_more_destructive(&old.label, &new.label))
    };
    if let Some(rival) = rival(wanted, new).filter(|_| !new.label.is_empty()) {
        Some(Veto::Rival(words::excerpt(rival, 40)))
    } else if lexicon::are_opposites(&old.label, &new.label) {
        Some(Veto::Opposite)
    } else if ((acts || wanted.purpose == Purpose::Toggle) && harms())
        || (acts && wanted.changes && lexicon::widens(&old.label, &new.label))
    {
        Some(Veto::Destructive)
    } else if (wanted.purpose != Purpose::Read && is_other_record(wanted, &old.label, &new.label))
        || (acts && wanted.changes && lexicon::swaps_object(&old.label, &new.label))
        || (matches!(wanted.purpose, Purpose::Enter | Purpose::Choose)
            && asks_for_another_thing(old, new))
    {
        Some(Veto::OtherRecord)
    } else if acts
        && wanted.changes
        && ((named && lexicon::adds_clause(&old.label, &new.label))
            || (!did.is_empty()
                && !does.is_empty()
                && (!did.overlaps(does) || lexicon::adds_action(&old.label, &new.label))))
    {
        Some(Veto::OtherAction)
    } else {
        None
    }
}

/// The first reason, if any, never to act on `new`.
pub fn veto(wanted: &Wanted<'_>, new: &Element) -> Option<Veto> {
    let old = &wanted.fingerprint.element;
    let titles = old
        .dialog
        .as_deref()
        .zip(new.dialog.as_deref())
        .filter(|_| wanted.changes);
    if new.outside {
        Some(Veto::Outside)
    } else if !fits(wanted, new) {
        Some(Veto::Unfit)
    } else if wanted.purpose == Purpose::Enter && old.secret != new.secret && !old.tag.is_empty() {
        Some(Veto::Secrecy)
    } else if wanted.rejected.contains(&new.to_string()) {
        Some(Veto::Rejected)
    } else if is_twin(wanted, new) {
        Some(Veto::Twin)
    } else if titles.is_some_and(|(was, is)| {
        !was.is_empty()
            && (lexicon::is_more_destructive(was, is) && !actions(old).is_harmful()
                || lexicon::are_opposites(was, is))
    }) {
        Some(Veto::Destructive)
    } else if fold(&old.label) == fold(&new.label) && !old.label.is_empty() {
        None
    } else {
        by_meaning(wanted, new)
    }
}
