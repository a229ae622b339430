//! What the recorder is unsure of. No list of widgets is complete, so a recording that may not
//! replay must say so while the person is still there.

use crate::domain::routine::Step;
use crate::domain::words::duration;

/// A reason why a step may not do on another day what the person meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    NotFoundAgain,
    /// It is one of this many look-alikes.
    KnownByPosition(u32),
    PastedFromOutside,
    PastesUnseen,
    ReplacesText,
    SelectionUnclear,
    /// This write came so many milliseconds after it.
    LateWrite(String, u64),
}

/// Something that happened, and that no step stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Gap {
    /// A gesture that can't be recorded, or an error of the recorder's own.
    Missed(String),
    Write(String),
    Navigation(String),
    ChangedField(String),
    /// One of those, during a pause.
    Paused(Box<Gap>),
}

impl Doubt {
    pub fn text(&self, step: &Step) -> String {
        let target = step.subject();
        match self {
            Self::NotFoundAgain => format!(
                "a replay's search for {target} does not give what you used. Undo it, and try \
                 another way."
            ),
            Self::KnownByPosition(count) => format!(
                "only its position tells {target} from {} like it. If they can change places, \
                 give the step an `in`.",
                count - 1
            ),
            Self::PastedFromOutside => format!(
                "what you pasted into {target} was not copied from a page, so every run enters \
                 the same. Make it an input if it varies."
            ),
            Self::PastesUnseen => format!(
                "the page copied something that it does not show. A replay pastes it into \
                 {target} without checking it."
            ),
            Self::ReplacesText => format!(
                "you edited the text of {target}. A replay replaces all of it, with any changes \
                 that others have made since."
            ),
            Self::SelectionUnclear => format!(
                "a replay can't find what you selected in {target}. Select a few whole words that \
                 stand there once."
            ),
            Self::LateWrite(write, ms) => format!(
                "{write} came {} later, with no input in between. It is taken for this step's \
                 doing.",
                duration(*ms)
            ),
        }
    }
}

impl Gap {
    fn happening(&self) -> String {
        match self {
            Self::Missed(what) => what.clone(),
            Self::Write(write) => format!("the page sent {write}"),
            Self::Navigation(address) => format!("the page went to {address}"),
            Self::ChangedField(field) => format!("{field} changed"),
            Self::Paused(gap) => gap.happening(),
        }
    }

    pub fn text(&self) -> String {
        let what = self.happening();
        match self {
            Self::Missed(_) => format!("not recorded: {what}."),
            Self::Paused(_) => format!("{what} during a pause. A replay will not do that."),
            _ => format!("{what}, and no step explains that. If you did it, it was not recorded."),
        }
    }
}
