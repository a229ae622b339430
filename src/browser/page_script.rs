//! The JavaScript that retread puts into every frame. Its files are joined into one scope.

/// The isolated world in which the script lives, out of the page's sight.
pub const WORLD: &str = "retread";

/// The function by which the script sends Rust a message.
pub const BINDING: &str = "retreadEmit";

/// Calls a function of `api.js`. Arguments go as data, never as source.
pub const CALL_API: &str = "function (name, ...rest) { return retread[name](...rest); }";

macro_rules! joined {
    ($($file:literal),*) => { concat!($(include_str!(concat!("js/", $file, ".js"))),*) };
}

const CORE: &str = joined!(
    "native",
    "dom",
    "aria",
    "labels",
    "drawings",
    "rows",
    "grids",
    "anchors",
    "regrouping",
    "facts",
    "selectors",
    "snapshot",
    "describe",
    "find",
    "patterns",
    "values",
    "tables",
    "loops",
    "changes",
    "timers",
    "guard",
    "reach",
    "listeners",
    "locate",
    "scrolling",
    "carets",
    "suggestions",
    "fields",
    "keypads",
    "masks",
    "sketch",
    "status",
    "forms",
    "obstacles",
    "choices",
    "shadow",
    "outline",
    "storage",
    "printing",
    "challenges",
    "api"
);

const RECORDER: &str = joined!(
    "recorder/secrets",
    "recorder/reveals",
    "recorder/picking",
    "recorder/toolbar",
    "recorder/keypad",
    "recorder/pointer",
    "recorder/keyboard",
    "recorder/clipboard",
    "recorder/unexplained",
    "recorder/carets",
    "recorder/selections",
    "recorder/hover_classes"
);

/// Runs in the page's own world, and only while recording.
pub const PROBES: &str = joined!("recorder/probes");

/// Runs in the page's own world, and only for a routine that saves what a page prints.
pub const PRINT_CATCHER: &str = joined!("print");

/// The script for replaying, and with `records` for recording too. Running it twice does nothing.
pub fn source(records: bool) -> String {
    let recorder = if records { RECORDER } else { "" };
    format!("if (!globalThis.retread) (() => {{ 'use strict';\n{CORE}{recorder}}})()")
}
