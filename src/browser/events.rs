//! What happens in a tab, reduced from the protocol's events to those that retread acts on.

use std::time::Instant;

use serde::Deserialize;
use serde_json::Value;

use super::tabs::{Cause, Frame};
use crate::domain::evidence::{Observed, Response};
use crate::domain::write::{Channel, Exchange, Request, Stage};

/// The answer to a dialog: `None` to dismiss it, or the text with which to accept it.
pub type DialogReply = Option<String>;

/// Decides a dialog's answer from its message, or refuses to with a reason.
/// It gets the dialog's words, and whether that is an alert.
pub type DialogAnswerer = Box<dyn Fn(&str, bool) -> Result<DialogReply, String> + Send>;

#[derive(Clone, Debug)]
pub enum PageEvent {
    /// A tab has a new address. With `loads`, it has a new document too.
    Arrived {
        address: String,
        loads: bool,
        cause: Cause,
    },
    /// A tab's page has asked to go to this address.
    Leaving(String),
    Requested(Request),
    Responded(Response),
    /// A request came again with no input in between.
    Polling(Request),
    TabOpened,
    TabClosed,
    /// A dialog was answered. `prompts` is set where it asked for text.
    Dialog {
        message: String,
        reply: DialogReply,
        prompts: bool,
    },
    /// A dialog was dismissed against the plan, for this reason.
    UnansweredDialog(String),
    /// A download began, or a PDF was shown.
    Download {
        is_pdf: bool,
    },
    /// A tab or a frame shows a PDF that a page has made itself, at this address.
    MadePdf(String),
    Message(Frame, ScriptMessage),
    /// A file chooser was opened for an input.
    FileChooser {
        session: String,
        backend_node: i64,
    },
    /// A write has begun, or has come a stage further.
    Write(Exchange),
    /// A tab was kept from this origin, which is out of bounds.
    HeldOrigin(String),
    Disconnected,
}

/// An event with its time and tab.
#[derive(Clone, Debug)]
pub struct TimedEvent {
    pub at: Instant,
    pub tab: usize,
    pub event: PageEvent,
}

/// What the page script sends without being asked.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ScriptMessage {
    /// Whether the first event of an input landed on the element that the token was armed for.
    Guard {
        token: u64,
        hit: bool,
    },
    /// A look-up is waiting to hear which of these cells merely decorate a row's anchor.
    Decorations {
        questions: Vec<DecorationQuestion>,
    },
    Command {
        name: ToolbarCommand,
    },
    /// The page is printing itself.
    Printing,
    /// A gesture that can't be recorded, or an error in the page script.
    Warning {
        text: String,
    },
    /// A document has been parsed.
    Loaded,
    /// The page has elements that may hide closed shadow roots.
    Hosts,
    /// The page's own script is moving in its history.
    Traversal,
    /// Something for the transcript, which has the types to read it.
    #[serde(untagged)]
    Recorded(Value),
}

#[derive(Clone, Debug, Deserialize)]
pub struct DecorationQuestion {
    pub cell: String,
    pub anchor: String,
}

/// A button of the recorder's toolbar.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolbarCommand {
    Pause,
    Finish,
    Undo,
    /// Apply the steps to the first row.
    First,
    /// Begin or end a loop over every row.
    Every,
    /// Put the picking tool away.
    Cancel,
    /// Ask which column tells a loop's rows apart.
    OnlyNew,
    /// Ask for a sheet's name.
    Save,
    /// The answer to the toolbar's question.
    Answer(String),
    /// In a run's place: its step is not needed, is to be tried again, or ends the run.
    Skip,
    Retry,
    Stop,
    /// Pick an element with this tool.
    #[serde(untagged)]
    Tool(String),
}

impl ScriptMessage {
    /// Whether it was caused by input, and not by the page itself or by a look-up.
    pub fn is_input(&self) -> bool {
        match self {
            Self::Loaded | Self::Hosts | Self::Printing | Self::Decorations { .. } => false,
            Self::Recorded(message) => !matches!(
                message["kind"].as_str(),
                Some("seen" | "form" | "unexplained")
            ),
            _ => true,
        }
    }
}

/// Sums up a log. What is still on its way is for the caller to add.
pub fn summarise(log: &[TimedEvent]) -> Observed {
    let mut observed = Observed::default();
    for TimedEvent { tab, event, .. } in log {
        match event {
            PageEvent::Arrived { address, loads, .. } => {
                observed.loaded |= loads;
                observed.addresses.push(address.clone());
            }
            PageEvent::Requested(request) => observed.requested.push(request.clone()),
            PageEvent::Responded(response) => observed.responses.push(response.clone()),
            PageEvent::TabOpened => observed.opened_tab = Some(*tab),
            PageEvent::TabClosed => observed.closed_tab = true,
            PageEvent::Dialog { message, .. } => observed.dialogs.push(message.clone()),
            PageEvent::UnansweredDialog(why) => observed.unanswered_dialog = Some(why.clone()),
            PageEvent::MadePdf(address) => observed.made_pdf = Some(address.clone()),
            PageEvent::Download { .. } => observed.downloading = true,
            PageEvent::Message(frame, ScriptMessage::Printing) => {
                observed.printing = Some((*tab, frame.0.clone()))
            }
            PageEvent::Write(exchange) => {
                observed.used_socket |= exchange.write.channel == Channel::Socket;
                note_write(&mut observed.writes, exchange);
            }
            PageEvent::HeldOrigin(origin) => observed.held_origins.push(origin.clone()),
            _ => {}
        }
    }
    observed
}

/// Keeps the latest stage of each write that began in the log.
fn note_write(writes: &mut Vec<Exchange>, exchange: &Exchange) {
    if let Some(known) = writes.iter_mut().rfind(|known| known.id == exchange.id) {
        *known = exchange.clone();
    } else if exchange.stage == Stage::Paused && exchange.write.channel != Channel::Socket {
        writes.push(exchange.clone());
    }
}
