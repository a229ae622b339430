//! What the recorder sees, before it is folded into steps.

use crate::domain::evidence::Request;
use serde::Deserialize;

use crate::domain::element::{Description, ListenerScope};
use crate::domain::routine::{Answer, Gesture, Go, Offset};

/// Something that came into view.
#[derive(Clone, Debug, Deserialize)]
pub struct Appearance {
    pub role: String,
    pub label: String,
    /// How long before the report it came.
    pub ago_ms: u64,
}

/// The last change that brought something into view.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct LastChange {
    /// How long after the input or reply before it.
    pub late_ms: u64,
    /// How long before the report.
    pub ago_ms: u64,
}

/// What the last gesture has brought about so far.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Seen {
    pub changed: bool,
    pub complained: bool,
    pub appeared: Vec<Appearance>,
    pub last: Option<LastChange>,
    /// The timer that typing set.
    pub debounce_ms: u64,
}

/// What a page reports about the person's input. `page/js/recorder` sends these.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    /// A pointer button went down.
    Press {
        target: Description,
        button: u8,
        modifiers: Vec<String>,
        at: Offset,
        editor: bool,
    },
    /// That press was the second of a double click.
    Double,
    /// That press was held down for this long.
    Held { ms: u64 },
    /// That press became a drag.
    Drag { to: Description, at: Offset },
    /// That press only selected text.
    Selected,
    /// Resting the pointer here revealed the next target.
    Hover { target: Description },
    /// A key that is not part of filling a field. `listing` is set where Tab does more than move on.
    Key {
        target: Option<Description>,
        key: String,
        listing: bool,
    },
    /// The Enter just pressed broke a line in a field.
    LineBreak,
    /// A field's value. Where a mask reshaped it, `typed` is what the keys alone spelled.
    Value {
        target: Description,
        value: String,
        typed: Option<String>,
        masked: bool,
        first: bool,
        pasted: Option<String>,
    },
    /// A secret field changed. `purpose` is its `autocomplete`.
    Secret {
        target: Description,
        purpose: String,
        empty: bool,
        boxed: bool,
    },
    /// Text typed into an editor.
    Text {
        target: Description,
        text: String,
        pasted: bool,
    },
    /// Text was copied out of an element that says `whole`.
    Copied {
        target: Description,
        text: String,
        whole: String,
    },
    /// A select's options.
    Chosen {
        target: Description,
        labels: Vec<String>,
    },
    /// A checkbox's or radio button's state.
    Checked { target: Description, checked: bool },
    /// Files were chosen. The page knows them by number; the recorder fills in `paths`.
    Files {
        target: Description,
        files: Vec<usize>,
        #[serde(default)]
        paths: Vec<String>,
    },
    /// What the last gesture has brought into view so far.
    Seen(Seen),
    /// An element picked with a toolbar tool.
    Picked { tool: Tool, target: Description },
}

/// The toolbar's tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Expect,
    Read,
    Input,
    Secret,
}

/// What "this row" can be turned into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    First,
    /// Starts a loop, or ends the one that is open.
    Every,
}

/// One thing that happened.
#[derive(Clone, Debug)]
pub enum EventKind {
    /// Input in a frame, which is named unless it is the main one.
    Input(Box<Input>, Option<String>, ListenerScope),
    /// The person entered an address.
    Opened(String),
    /// The person used the browser's own buttons.
    Went(Go),
    /// The tab's address changed, with a new document or not.
    Arrived {
        address: String,
        loads: bool,
    },
    /// A request, as an effect lists it.
    Request(Request),
    /// This request turned out to repeat by itself.
    Polling(Request),
    /// The server refused a request.
    Refused,
    TabOpened,
    TabClosed,
    Dialog(String, Answer),
    Download,
    /// An agent did this to an element, in a frame that is named unless it is the main one.
    Did(Box<Description>, Gesture, Option<String>, ListenerScope),
    /// An agent pressed a key with the focus on nothing.
    Pressed(crate::domain::routine::KeyPress),
    /// The person said which rows the last step on a row stands for.
    Rows(Rows),
    /// The person took back the last step.
    Undo,
}

/// A [`EventKind`] with its time and tab.
#[derive(Clone, Debug)]
pub struct Event {
    /// Milliseconds since the recording began.
    pub at_ms: u64,
    /// The tab, counted from 1.
    pub tab: usize,
    pub what: EventKind,
}
