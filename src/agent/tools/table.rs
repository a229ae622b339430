//! The one table of tools. MCP, the shell, the JSON definitions and the library all read it.

use serde_json::{Map, Value, json};

use crate::domain::report::{Failure, Outcome};
use crate::domain::words;

/// A parameter's JSON type, or the words that it may be.
#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Number,
    Flag,
    Texts,
    Object,
    Objects,
    OneOf(&'static [&'static str]),
}

use Kind::{Flag, Number, Object, Objects, OneOf, Text, Texts};

/// A parameter's name, kind and meaning.
pub type Parameter = (&'static str, Kind, &'static str);

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// How many of its first parameters must be given.
    pub required: usize,
    own: &'static [Parameter],
    /// Whether it answers with a snapshot, and so takes [`VIEW`] too.
    pub observes: bool,
}

const TARGET: Parameter = (
    "target",
    Text,
    "A ref such as e14; or visible text, a label or a placeholder; or css \"selector\"",
);
const DIALOG: Parameter = (
    "dialog",
    Text,
    "The answer if the page asks in a dialog: accept, dismiss, or the text for a prompt",
);
const MAX_CHARS: Parameter = ("max_chars", Number, "The most characters to return");
const VIEW: &[Parameter] = &[
    (
        "tier",
        OneOf(&["full", "interactive", "minimal"]),
        "full has all text; interactive (the default) controls and headings; minimal the controls in view",
    ),
    (
        "incremental",
        Flag,
        "List only what was added, updated or removed since the last snapshot",
    ),
    MAX_CHARS,
    (
        "skip",
        Number,
        "Leave out this many first lines, to see what was cut",
    ),
];

const fn tool(
    name: &'static str,
    description: &'static str,
    required: usize,
    own: &'static [Parameter],
    observes: bool,
) -> Tool {
    Tool {
        name,
        description,
        required,
        own,
        observes,
    }
}

pub const TOOLS: &[Tool] = &[
    tool(
        "browser_visit",
        "Open an address, and return the page's snapshot",
        1,
        &[
            (
                "url",
                Text,
                "An http or https address, or one relative to the base address or the page",
            ),
            (
                "wait_until",
                OneOf(&["domcontentloaded", "load", "networkidle"]),
                "The load state to wait for; by default, until the page is still",
            ),
        ],
        true,
    ),
    tool(
        "browser_snapshot",
        "The address, the title, and an outline of the page with a ref for each control",
        0,
        &[],
        true,
    ),
    tool(
        "browser_click",
        "Click a target, or a position in a screenshot",
        0,
        &[
            TARGET,
            ("x", Number, "Pixels from the left"),
            ("y", Number, "Pixels from the top"),
            ("button", OneOf(&["left", "double", "right"]), "Which click"),
            DIALOG,
        ],
        true,
    ),
    tool(
        "browser_fill",
        "Replace a field's text. Write a password as ${secrets.NAME}",
        2,
        &[
            TARGET,
            ("value", Text, "The text"),
            ("delay_ms", Number, "Type key by key, with this pause"),
        ],
        true,
    ),
    tool(
        "browser_select",
        "Choose an option of a list by its label",
        2,
        &[TARGET, ("value", Texts, "The label, or several"), DIALOG],
        true,
    ),
    tool(
        "browser_press",
        "Press a key",
        1,
        &[
            ("key", Text, "Such as Enter, Escape or Control+S"),
            TARGET,
            DIALOG,
        ],
        true,
    ),
    tool(
        "browser_hover",
        "Rest the pointer on a target",
        1,
        &[TARGET],
        true,
    ),
    tool(
        "browser_upload",
        "Give a file control files from the workspace",
        2,
        &[TARGET, ("paths", Texts, "The files")],
        true,
    ),
    tool("browser_back", "Go back one page", 0, &[], true),
    tool(
        "browser_tabs",
        "List the tabs, switch to one, or close the current one",
        0,
        &[
            ("number", Number, "The tab to switch to"),
            ("close", Flag, "Close the current tab"),
        ],
        true,
    ),
    tool(
        "browser_wait",
        "Wait until some text is on show or gone, or else until the page is still",
        0,
        &[
            ("text", Text, "The text"),
            ("gone", Flag, "Wait for it to go"),
            ("seconds", Number, "The longest wait; 10 by default"),
        ],
        true,
    ),
    tool(
        "browser_text",
        "The text of a target, or of the whole page",
        0,
        &[
            TARGET,
            ("as", Text, "Have a saved routine read it as this output"),
            MAX_CHARS,
        ],
        false,
    ),
    tool(
        "browser_query",
        "The compressed HTML of whatever a CSS selector matches",
        1,
        &[("css", Text, "The selector"), MAX_CHARS],
        false,
    ),
    tool(
        "browser_screenshot",
        "A picture of the page, optionally with each ref drawn on it and its position listed",
        0,
        &[
            ("path", Text, "Save it as this .png in the workspace"),
            ("annotate", Flag, "Draw the refs"),
            ("style", OneOf(&["both", "badges", "boxes"]), "What to draw"),
            ("color", Text, "A CSS colour"),
            (
                "label",
                Text,
                "The label's format, from {ref}, {n}, {role} and {name}",
            ),
        ],
        false,
    ),
    tool(
        "browser_evaluate",
        "Run JavaScript in the page. Off unless the user has allowed it",
        1,
        &[("script", Text, "An expression"), MAX_CHARS],
        false,
    ),
    tool(
        "browser_act",
        "Run several of these tools in order, and stop at the first failure",
        1,
        &[
            (
                "steps",
                Objects,
                "Each has `tool` and that tool's parameters",
            ),
            ("observe_before", Flag, "Take a snapshot first"),
            (
                "observe_after",
                Flag,
                "Take one afterwards; true by default",
            ),
        ],
        true,
    ),
    tool(
        "browser_close",
        "Close the browser, and forget what was done",
        0,
        &[],
        false,
    ),
    tool(
        "save_routine",
        "Save what was done as a routine that replays with no model",
        1,
        &[
            ("name", Text, "Its name in routines/"),
            ("goal", Text, "What it is for"),
            ("overwrite", Flag, "Replace one of that name"),
        ],
        false,
    ),
    tool(
        "list_routines",
        "The saved routines, with their inputs and outputs",
        0,
        &[],
        false,
    ),
    tool(
        "run_routine",
        "Run a saved routine, and return its outputs and downloads",
        1,
        &[
            ("name", Text, "Its name"),
            ("inputs", Object, "A value for each input"),
        ],
        false,
    ),
];

impl Kind {
    fn schema(self) -> Value {
        match self {
            Text => json!({ "type": "string" }),
            Number => json!({ "type": "number" }),
            Flag => json!({ "type": "boolean" }),
            Texts => {
                json!({ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }] })
            }
            Object => json!({ "type": "object" }),
            Objects => json!({ "type": "array", "items": { "type": "object" } }),
            OneOf(words) => json!({ "type": "string", "enum": words }),
        }
    }

    /// A value as this kind. Shells and small models write numbers as text, and the other way round.
    fn coerce(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Text, Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
            (Texts, Value::Array(items)) => items.iter().map(|item| Text.coerce(item)).collect(),
            (Texts, _) => Some(json!([Text.coerce(value)?])),
            (OneOf(words), Value::String(word)) => {
                words.contains(&word.as_str()).then(|| value.clone())
            }
            (Number, Value::Number(number)) => number
                .as_f64()
                .filter(|number| (0.0..1e9).contains(number))
                .map(|number| (number.round() as u64).into()),
            (Text, Value::String(_))
            | (Flag, Value::Bool(_))
            | (Object, Value::Object(_))
            | (Objects, Value::Array(_)) => Some(value.clone()),
            (_, Value::String(text)) => self.coerce(&serde_json::from_str(text).ok()?),
            _ => None,
        }
    }
}

impl Tool {
    /// A tool by its name, with or without `browser_`.
    pub fn named(name: &str) -> Outcome<&'static Self> {
        let name = name.replace('-', "_");
        TOOLS
            .iter()
            .find(|tool| tool.name == name || tool.verb() == name)
            .ok_or_else(|| {
                Failure::usage(format!("there is no tool `{}`", words::excerpt(&name, 40))).hint(
                    format!(
                        "There are: {}.",
                        TOOLS
                            .iter()
                            .map(|tool| tool.name)
                            .collect::<Vec<_>>()
                            .join(", ")
                    ),
                )
            })
    }

    pub fn verb(&self) -> &'static str {
        self.name.trim_start_matches("browser_")
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        self.own
            .iter()
            .chain(if self.observes { VIEW } else { &[] })
    }

    pub fn schema(&self) -> Value {
        let property = |(name, kind, meaning): &Parameter| {
            let mut schema = kind.schema();
            schema["description"] = (*meaning).into();
            ((*name).to_owned(), schema)
        };
        let required: Vec<_> = self
            .parameters()
            .take(self.required)
            .map(|(name, ..)| name)
            .collect();
        json!({ "type": "object", "properties": self.parameters().map(property).collect::<Map<_, _>>(), "required": required, "additionalProperties": false })
    }

    /// The arguments, each of its parameter's kind.
    pub fn check(&self, arguments: &Value) -> Outcome<Value> {
        let takes = || {
            format!(
                "{} takes: {}.",
                self.name,
                self.parameters()
                    .map(|(name, ..)| *name)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        };
        let mut checked = Map::new();
        for (name, value) in arguments
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            let (_, kind, _) =
                self.parameters()
                    .find(|(own, ..)| own == name)
                    .ok_or_else(|| {
                        Failure::usage(format!("there is no parameter `{name}`")).hint(takes())
                    })?;
            checked.insert(
                name.clone(),
                kind.coerce(value)
                    .ok_or_else(|| Failure::usage(format!("`{name}` must be {}", kind.schema())))?,
            );
        }
        match self
            .parameters()
            .take(self.required)
            .find(|(name, ..)| !checked.contains_key(*name))
        {
            Some((name, _, meaning)) => {
                Err(Failure::usage(format!("`{name}` is missing")).hint(format!("{meaning}.")))
            }
            None => Ok(checked.into()),
        }
    }
}
