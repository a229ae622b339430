//! Each tool's arguments. Its JSON Schema and its flags are derived from these types.
//!
//! Agents read the doc comments on the fields, and those on the types that several tools share.
//! A field is required unless it is an `Option` or has a default, and required fields come first.
//! The variants of a choice have no doc comments, which would turn its `enum` into a `oneOf`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

/// A ref such as e14; or visible text, a label or a placeholder; or css "selector"
#[derive(Debug, Deserialize, JsonSchema)]
pub struct TargetText(pub String);

/// The answer if the page asks in a dialog: accept, dismiss, or the text for a prompt
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DialogAnswer(String);

impl DialogAnswer {
    /// The text with which to accept the dialog, or `None` to dismiss it.
    pub fn reply(&self) -> Option<String> {
        match self.0.as_str() {
            "dismiss" => None,
            "accept" => Some(String::new()),
            text => Some(text.to_owned()),
        }
    }
}

/// The most characters to return
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
pub struct MaxChars(pub usize);

#[derive(Debug, Deserialize, JsonSchema)]
pub struct NoArguments {}

/// Every tool that answers with a snapshot takes these after its own arguments.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SnapshotOptions {
    /// full has all text; interactive (the default) controls and headings; minimal the controls in
    /// view
    pub tier: Tier,
    /// List only what was added, updated or removed since the last snapshot
    pub incremental: bool,
    pub max_chars: Option<MaxChars>,
    /// Leave out this many first lines, to see what was cut
    pub skip: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Full,
    #[default]
    Interactive,
    Minimal,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct VisitArguments {
    /// An http or https address, or one relative to the base address or the page
    pub url: String,
    /// The load state to wait for; by default, until the page is still
    pub wait_until: Option<LoadState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LoadState {
    DomContentLoaded,
    Load,
    NetworkIdle,
}

/// The arguments of one of the tools that send input to an element.
#[derive(Debug)]
pub enum InputArguments {
    Click(ClickArguments),
    Fill(FillArguments),
    Select(SelectArguments),
    Press(PressArguments),
    Hover(HoverArguments),
    Upload(UploadArguments),
}

impl InputArguments {
    pub fn dialog(&self) -> Option<&DialogAnswer> {
        match self {
            Self::Click(click) => click.dialog.as_ref(),
            Self::Select(select) => select.dialog.as_ref(),
            Self::Press(press) => press.dialog.as_ref(),
            Self::Fill(_) | Self::Hover(_) | Self::Upload(_) => None,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ClickArguments {
    pub target: Option<TargetText>,
    /// Pixels from the left
    pub x: Option<u64>,
    /// Pixels from the top
    pub y: Option<u64>,
    /// Which click
    #[serde(default)]
    pub button: Button,
    pub dialog: Option<DialogAnswer>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left,
    Double,
    Right,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct FillArguments {
    pub target: TargetText,
    /// The text
    pub value: String,
    /// Type key by key, with this pause
    pub delay_ms: Option<u64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SelectArguments {
    pub target: TargetText,
    /// The label, or several
    #[serde(rename = "value")]
    pub labels: Vec<String>,
    pub dialog: Option<DialogAnswer>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct PressArguments {
    /// Such as Enter, Escape or Control+S
    pub key: String,
    pub target: Option<TargetText>,
    pub dialog: Option<DialogAnswer>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct HoverArguments {
    pub target: TargetText,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct UploadArguments {
    pub target: TargetText,
    /// The files
    pub paths: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TabsArguments {
    /// The tab to switch to
    pub number: Option<usize>,
    /// Close the current tab
    #[serde(default)]
    pub close: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct WaitArguments {
    /// The text
    #[serde(default)]
    pub text: String,
    /// Wait for it to go
    #[serde(default)]
    pub gone: bool,
    /// The longest wait; 10 by default
    pub seconds: Option<u64>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct TextArguments {
    pub target: Option<TargetText>,
    /// Have a saved routine read it as this output
    #[serde(rename = "as")]
    pub output: Option<String>,
    pub max_chars: Option<MaxChars>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct QueryArguments {
    /// The selector
    pub css: String,
    pub max_chars: Option<MaxChars>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct ScreenshotArguments {
    /// Save it as this .png in the workspace
    pub path: Option<String>,
    /// Draw the refs
    pub annotate: Option<bool>,
    /// What to draw
    pub style: Option<AnnotationStyle>,
    /// A CSS colour
    pub color: Option<String>,
    /// The label's format, from {ref}, {n}, {role} and {name}
    pub label: Option<String>,
}

impl ScreenshotArguments {
    /// Saying how to draw the refs implies that they are wanted.
    pub fn annotates(&self) -> bool {
        let says_how = self.style.is_some() || self.color.is_some() || self.label.is_some();
        self.annotate.unwrap_or(says_how)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AnnotationStyle {
    Both,
    Badges,
    Boxes,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct EvaluateArguments {
    /// An expression
    pub script: String,
    pub max_chars: Option<MaxChars>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct BatchArguments {
    /// Each has `tool` and that tool's parameters
    pub steps: Vec<Value>,
    /// Take a snapshot first
    #[serde(default)]
    pub observe_before: bool,
    /// Take one afterwards; true by default
    pub observe_after: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct SaveRoutineArguments {
    /// Its name in routines/
    pub name: String,
    /// What it is for
    pub goal: Option<String>,
    /// Replace one of that name
    #[serde(default)]
    pub overwrite: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub struct RunRoutineArguments {
    /// Its name
    pub name: String,
    /// A value for each input
    #[serde(default)]
    pub inputs: Map<String, Value>,
}
