//! What the page script is asked for, and what it answers.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::browser::tabs::Frame;
use crate::domain::arrival::Link;
use crate::domain::element::{Element, ListenerScope};
use crate::domain::options::Select;
use crate::domain::pictures::RawSketch;
use crate::domain::routine::{Check, Gesture, Offset};
use crate::domain::transcript::{JobTools, Question, RowTools};

/// CSS pixels from a viewport's top left corner.
pub type Point = (f64, f64);

/// What an element must be ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readiness {
    /// Nothing: any match on show will do.
    Presence,
    /// To be read. It must be the only match.
    Reading,
    Pointer,
    Hover,
    /// To have its text replaced: it gets the focus, with everything selected.
    Fill,
    Keys,
    /// To have the caret placed in it, or some of its words selected.
    Caret,
    Choice,
    File,
}

impl Readiness {
    /// What an element must be ready for, and where in it to press.
    pub fn of(gesture: &Gesture) -> (Self, Option<Offset>) {
        match gesture {
            Gesture::Click(_, _, at) | Gesture::Drag(at, ..) => (Self::Pointer, *at),
            Gesture::Check(_) => (Self::Pointer, None),
            Gesture::Hover => (Self::Hover, None),
            Gesture::Fill(_) => (Self::Fill, None),
            Gesture::Type(_) | Gesture::Add(..) | Gesture::Press(_) => (Self::Keys, None),
            Gesture::Caret(_) => (Self::Caret, None),
            Gesture::Select(_) => (Self::Choice, None),
            Gesture::Upload(_) => (Self::File, None),
            Gesture::Expect(Check::Present) | Gesture::If | Gesture::RepeatUntil(_) => {
                (Self::Presence, None)
            }
            Gesture::Expect(_) | Gesture::Read(_) => (Self::Reading, None),
        }
    }

    pub fn takes_input(self) -> bool {
        !matches!(self, Self::Presence | Self::Reading)
    }
}

/// How much of a page a snapshot describes.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Everything,
    /// No text of tables, except inside its scope.
    Controls,
    /// Nor the controls in the middle of a long table, except inside its scope.
    NearbyControls,
}

/// The kinds of control that take their input in different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Control {
    /// A plain one-line field.
    #[serde(alias = "search")]
    Text,
    Password,
    /// A rich-text or code editor.
    Editor,
    /// The page's own words, of which some are to be selected.
    Prose,
    Select,
    RadioGroup,
    /// A box of on-screen keys.
    Keypad,
    File,
    Date,
    Time,
    DatetimeLocal,
    Month,
    Week,
    Color,
    Range,
    #[serde(other)]
    Other,
}

impl Control {
    /// The type of an input whose parts depend on the locale, and which takes no typed text.
    pub fn picker_type(self) -> Option<&'static str> {
        match self {
            Self::Date => Some("date"),
            Self::Time => Some("time"),
            Self::DatetimeLocal => Some("datetime-local"),
            Self::Month => Some("month"),
            Self::Week => Some("week"),
            Self::Color => Some("color"),
            Self::Range => Some("range"),
            _ => None,
        }
    }
}

/// The events by which a page hears of a gesture.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Events {
    Pointer,
    Field,
}

impl Events {
    pub(super) fn names(self) -> &'static [&'static str] {
        match self {
            Self::Pointer => &[
                "click",
                "mousedown",
                "mouseup",
                "pointerdown",
                "pointerup",
                "dblclick",
                "contextmenu",
                "submit",
            ],
            Self::Field => &["input", "change", "keydown", "keyup", "keypress"],
        }
    }
}

/// For an element: the nearest places at which listeners have been found so far.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct KnownListeners {
    pointer: ListenerScope,
    field: ListenerScope,
}

impl KnownListeners {
    pub fn of(self, events: Events) -> ListenerScope {
        match events {
            Events::Pointer => self.pointer,
            Events::Field => self.field,
        }
    }
}

/// An element that is ready. If it is to take input, its guard is armed.
#[derive(Clone, Debug, Deserialize)]
pub struct ReadyElement {
    /// The index of the query that found it.
    pub query: usize,
    /// Whether the cached selector found it.
    pub by_selector: bool,
    /// Whether it stands in the item that a loop is at.
    pub in_loop_row: bool,
    pub node: u32,
    /// Where a press reaches it.
    pub point: Option<Point>,
    pub control: Control,
    pub checked: Option<bool>,
    pub is_disabled: bool,
    /// Whether it is a table or a list.
    pub is_collection: bool,
    /// For a native select that is about to be set: what it offers.
    pub select: Option<Select>,
    /// Whether it is one of the boxes that a code is spread over.
    pub takes_one_character: bool,
    /// Whether it has an `onclick` attribute, which works before any script has run.
    pub has_inline_handler: bool,
    pub listeners: KnownListeners,
    /// For a link to another address: that address, whole.
    pub link: Option<Link>,
    /// What its dialog says, if it is to be pressed in one that asks for a confirmation.
    pub question: String,
    /// Its `name` attribute.
    pub field: String,
    /// Empty where it takes no input.
    pub label: String,
    pub origin: String,
    /// The time since its document finished loading.
    pub document_age_ms: u64,
    /// The window around it, if the page was asked for that.
    pub sketch: Option<RawSketch>,
    #[serde(skip)]
    pub frame: Frame,
    /// What its guard reports under.
    #[serde(skip)]
    pub token: u64,
}

/// Why an element can't take input yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Disabled,
    ReadOnly,
    Covered,
    /// No scrolling brings it under the pointer, as in a folded section.
    OutOfReach,
    Moving,
    Unfocusable,
    /// An editor no longer has the words at which the caret is to go.
    Rewritten,
}

/// An element that is there, but can't take input yet.
#[derive(Clone, Debug, Deserialize)]
pub struct Blocked {
    pub obstacle: Obstacle,
    pub node: u32,
    /// Whether the page keeps it from people's eyes, as it does a copy that it measures.
    pub is_copy: bool,
    /// What covers it.
    pub cover: Option<Box<Element>>,
}

/// Completes "it is …".
impl fmt::Display for Blocked {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self.obstacle {
            Obstacle::Disabled => "disabled",
            Obstacle::ReadOnly => "read-only",
            Obstacle::Covered => "covered",
            Obstacle::OutOfReach => "out of reach",
            Obstacle::Moving => "still moving",
            Obstacle::Unfocusable => "unable to take the keyboard focus",
            Obstacle::Rewritten => "without the words at which the caret was put",
        })?;
        match &self.cover {
            Some(cover) => write!(out, " by {cover}"),
            None => Ok(()),
        }
    }
}

/// What a look-up found.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Located {
    Ready(Box<ReadyElement>),
    Blocked(Blocked),
    Ambiguous {
        count: usize,
    },
    #[default]
    Missing,
}

impl Located {
    pub fn ready(self) -> Option<ReadyElement> {
        match self {
            Self::Ready(element) => Some(*element),
            _ => None,
        }
    }

    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Ready(_))
    }

    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Missing)
    }
}

/// How a document has been changing, clocks and tickers aside.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub struct Changes {
    quiet_ms: u64,
    still_ms: u64,
    /// Whether it changed since the last input.
    pub changed: bool,
    /// Whether some of its markup has yet to come.
    pub is_arriving: bool,
    /// Whether a part of it keeps getting more elements.
    pub is_growing: bool,
}

impl Changes {
    /// How long it has not changed.
    pub fn quiet(self) -> Duration {
        Duration::from_millis(self.quiet_ms)
    }

    /// The same, counting clocks, spinners and other signs of work too.
    pub fn still(self) -> Duration {
        Duration::from_millis(self.still_ms)
    }
}

/// The answer to [`Dom::locate`](super::Dom::locate).
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Lookup {
    pub located: Located,
    pub changes: Changes,
}

/// Where an option is in a field's list, seen from the one that Enter would pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suggestion {
    Active,
    Above,
    Below,
    Absent,
}

/// What would show a hidden element.
#[derive(Debug, Deserialize)]
pub struct Openers {
    /// Outermost first.
    pub clicks: Vec<Element>,
    pub hover: Option<Element>,
}

/// A select that has a certain option, and the button that would apply the choice.
#[derive(Debug, Deserialize)]
pub struct Offer {
    pub select: Element,
    pub submit: Option<Element>,
}

/// A notice or dialog that stands in front of the page.
#[derive(Debug, Deserialize)]
pub struct Cover {
    pub text: String,
    /// Whether it is a dialog or is laid over the page, and so is no part of the page's own content.
    pub floats: bool,
    pub controls: Vec<Element>,
}

/// How far a document has loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReadyState {
    Loading,
    Interactive,
    Complete,
}

/// What one origin has stored. It has no `Debug`, since its values are credentials.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct SiteData {
    pub local: Vec<(String, String)>,
    pub session: Vec<(String, String)>,
    /// IndexedDB's, as `storage.js` writes them.
    pub databases: Vec<serde_json::Value>,
}

impl SiteData {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// What the recorder's toolbar shows.
#[derive(Serialize)]
pub struct ToolbarState<'a> {
    /// The steps' goals.
    pub steps: &'a [String],
    pub paused: bool,
    /// The picking tool that is in use, if any.
    pub tool: &'a str,
    pub notice: &'a str,
    /// Which buttons for rows apply.
    pub rows: Option<RowTools>,
    pub job: JobTools,
    pub question: Option<Question>,
    /// What a run asks the person to do in its place, and the buttons for that.
    pub task: &'a str,
    pub endings: &'a [&'a str],
}
