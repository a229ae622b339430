//! What the recorder sees, before it is folded into steps.

use serde::Deserialize;

use crate::domain::element::{Description, ListenerScope, TextPlace};
use crate::domain::evidence::PageStatus;
use crate::domain::routine::{Answer, Caret, Gesture, Go, KeyPress, Offset};
use crate::domain::write::{Exchange, FormState, Request};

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
    /// Whether the page changed at once.
    pub changed: bool,
    /// Whether the page shows an error message.
    pub status: PageStatus,
    pub appeared: Vec<Appearance>,
    pub last: Option<LastChange>,
    /// The longest timer that typing set.
    pub debounce_ms: u64,
}

/// What a page reports about the person's input. `browser/js/recorder` sends these.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Input {
    /// A pointer button went down. `editor` is set where the target is a rich-text or code editor,
    /// and `on_keypad` where it is a key of an on-screen pad. `part` is CSS for the part of it that
    /// was pressed, and `caret` the place in an editor.
    Press {
        target: Description,
        button: u8,
        modifiers: Vec<String>,
        at: Offset,
        editor: bool,
        #[serde(default)]
        on_keypad: bool,
        #[serde(default)]
        part: String,
        caret: Option<TextPlace>,
    },
    /// That press was the second of a double click.
    Double,
    /// The same, on this option of a native list.
    DoubleOnOption { target: Description },
    /// That press was between two lines of an editor, which put the caret here.
    LineChosen {
        at: Offset,
        caret: Option<TextPlace>,
    },
    /// That press was held down for this long.
    Held { ms: u64 },
    /// That press became a drag.
    Drag { to: Description, at: Offset },
    /// That press only selected text.
    Selected,
    /// The page has read these words of an element, which the person selected so long ago.
    /// `is_exact` is set if the words alone tell what was selected.
    UsedSelection {
        target: Description,
        words: String,
        is_exact: bool,
        ms_ago: u64,
    },
    /// The page has read the word that the last double click selected, which starts here.
    UsedWord { word: String, place: TextPlace },
    /// Resting the pointer here revealed the next target.
    Hover { target: Description },
    /// A key press that is not part of filling a field. `listing` is set where Tab does more than
    /// move the focus: in an open list of suggestions, or in an editor. `picks` is the suggestion
    /// that was active.
    Key {
        target: Option<Description>,
        key: String,
        listing: bool,
        #[serde(default)]
        picks: String,
    },
    /// The page kept the Tab just pressed from moving the focus, and did something of its own.
    TabTaken,
    /// Typing has begun to change a field, whose value is about to be reported.
    Typing,
    /// The Enter just pressed broke a line in a field.
    LineBreak,
    /// A field's value. Where an input mask reshaped it, `typed` is what the key presses alone
    /// spelled. `first` is set for the first change since typing began in the field. `original` is
    /// what it held then, unless that has been typed over.
    Value {
        target: Description,
        value: String,
        #[serde(default)]
        original: String,
        #[serde(default)]
        keyed: bool,
        typed: Option<String>,
        masked: bool,
        first: bool,
        pasted: Option<String>,
    },
    /// A secret field changed. `purpose` is its `autocomplete`. `boxed` is set where it is one of
    /// the boxes of a code, each for one character.
    Secret {
        target: Description,
        purpose: String,
        value: String,
        boxed: bool,
    },
    /// A key of this on-screen pad has entered a character of a secret, which now is `value`.
    /// `continues` is set for all but its first.
    SecretKey {
        target: Description,
        value: String,
        continues: bool,
    },
    /// Text typed into an editor.
    Text {
        target: Description,
        text: String,
        pasted: bool,
    },
    /// Text was copied out of an element whose full text is `whole`.
    Copied {
        target: Description,
        text: String,
        whole: String,
    },
    /// The page's own script copied text, as a Copy button does. `source` shows it within `whole`.
    CopiedByPage {
        source: Option<Description>,
        text: String,
        whole: String,
    },
    /// A field changed with no input to explain it.
    Unexplained { target: Description },
    /// The page changed a field's text, in which the person had left the caret here so long ago.
    Rewritten {
        target: Description,
        caret: Caret,
        ms_ago: u64,
    },
    /// The options that are chosen in a select.
    Chosen {
        target: Description,
        /// The words and the value of each.
        options: Vec<(String, String)>,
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
    /// What the controls hold, as a gesture begins or a value changes.
    Form(FormState),
    /// An element picked with a toolbar tool.
    Picked {
        tool: Tool,
        target: Description,
        /// For a read: what it says, or how many rows it has.
        #[serde(default)]
        text: String,
    },
}

impl Input {
    /// The element for which it may begin a step, and whether that step reads it.
    pub fn new_target(&mut self) -> Option<(&mut Description, bool)> {
        match self {
            Self::Press { target, .. }
            | Self::DoubleOnOption { target }
            | Self::Hover { target }
            | Self::Chosen { target, .. }
            | Self::Key {
                target: Some(target),
                ..
            }
            | Self::Value {
                target,
                first: true,
                ..
            } => Some((target, false)),
            Self::Picked { target, tool, .. } => Some((target, *tool == Tool::Read)),
            Self::Copied { target, .. }
            | Self::CopiedByPage {
                source: Some(target),
                ..
            } => Some((target, true)),
            _ => None,
        }
    }

    /// The elements that it describes, and its other texts that could repeat a secret.
    pub(super) fn page_texts(&mut self) -> (Vec<&mut Description>, Vec<&mut String>) {
        match self {
            Self::Double
            | Self::LineChosen { .. }
            | Self::Held { .. }
            | Self::Selected
            | Self::Typing
            | Self::TabTaken
            | Self::LineBreak
            | Self::Form(_) => (Vec::new(), Vec::new()),
            Self::Rewritten { target, caret, .. } => {
                (vec![target], caret.words_mut().into_iter().collect())
            }
            Self::Press { target, .. }
            | Self::DoubleOnOption { target }
            | Self::Unexplained { target }
            | Self::Drag { to: target, .. }
            | Self::Hover { target }
            | Self::Secret { target, .. }
            | Self::SecretKey { target, .. }
            | Self::Checked { target, .. }
            | Self::Files { target, .. }
            | Self::Picked { target, .. } => (vec![target], Vec::new()),
            Self::Value {
                target, original, ..
            } => (vec![target], vec![original]),
            Self::Key { target, picks, .. } => (target.iter_mut().collect(), vec![picks]),
            Self::CopiedByPage {
                source,
                text,
                whole,
            } => (source.iter_mut().collect(), vec![text, whole]),
            Self::Text { target, text, .. } => (vec![target], vec![text]),
            Self::UsedWord { word, .. } => (Vec::new(), vec![word]),
            Self::UsedSelection { target, words, .. } => (vec![target], vec![words]),
            Self::Copied {
                target,
                text,
                whole,
            } => (vec![target], vec![text, whole]),
            Self::Chosen { target, options } => {
                let texts = options.iter_mut().flat_map(|(label, value)| [label, value]);
                (vec![target], texts.collect())
            }
            Self::Seen(seen) => {
                let labels = seen.appeared.iter_mut().map(|each| &mut each.label);
                (Vec::new(), labels.collect())
            }
        }
    }
}

/// The toolbar's tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    Expect,
    Read,
    Input,
    Secret,
    /// Name the control that leads to a loop's next page.
    Next,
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
    /// The page began to leave for this address.
    Leaving(String),
    /// The tab's address changed, with a new document or not.
    Arrived {
        address: String,
        loads: bool,
    },
    /// A request, as an effect lists it.
    Request(Request),
    /// A write has begun, or has come a stage further.
    Write(Exchange),
    /// This request turned out to be sent on a timer.
    Polling(Request),
    /// The server refused a request.
    Refused,
    TabOpened,
    TabClosed,
    /// A native dialog with this message was answered.
    Dialog(String, Answer),
    /// A download began.
    Download {
        is_pdf: bool,
    },
    /// The page printed itself.
    Printed,
    /// The recorder missed something, which this says.
    Missed(String),
    /// An agent did this to an element, in a frame that is named unless it is the main one.
    Did(Box<Description>, Gesture, Option<String>, ListenerScope),
    /// An agent pressed a key with the focus on nothing.
    Pressed(KeyPress),
    /// The person said which rows the last step on a row stands for.
    Rows(Rows),
    /// The person took back the last step.
    Undo,
}

/// An [`EventKind`] with its time and tab.
#[derive(Clone, Debug)]
pub struct Event {
    /// Milliseconds since the recording began.
    pub at_ms: u64,
    /// The tab, counted from 1.
    pub tab: usize,
    pub kind: EventKind,
}

/// When and where an input happened.
pub struct Context {
    pub at_ms: u64,
    pub tab: usize,
    /// The frame's name, unless it is the main one.
    pub frame: Option<String>,
    /// Where the page listens for the input.
    pub listener: ListenerScope,
}
