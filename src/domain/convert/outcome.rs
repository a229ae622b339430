//! What a conversion gives, and the reasons why a file or one of its steps can't be imported.

use crate::domain::routine::{Action, KeyPressError, Step, Template, TemplateError};

const PLACEHOLDER_GOAL: &str = "Replace this step with what could not be imported";
pub const LOOSE_EQUALITY: &str = "a comparison now ignores letter case and takes a number by its \
    value, so `10` equals `$10.00`";

/// What a conversion gave, and what it left behind.
pub struct Converted<T> {
    /// The routine, or the exported file's text.
    pub result: T,
    /// What was left out, or is still to be done by hand.
    pub notes: Vec<String>,
}

/// Why a file can't be imported.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(
        "it is not JSON (line {line}, column {column}); export it from the DevTools Recorder as \
         JSON, or give Selenium IDE's .side file"
    )]
    NotJson { line: usize, column: usize },
    #[error("it has neither the Recorder's `steps` nor Selenium IDE's `tests`")]
    UnknownFormat,
    /// Holds the names of the project's tests.
    #[error("say which of its tests with --test: {}", .0.join(", "))]
    WhichTest(Vec<String>),
    /// Holds the note on each step.
    #[error("none of its steps can be carried over: {}", .0.join("; "))]
    NoSteps(Vec<String>),
}

/// Why one step of an imported file is left out.
#[derive(Debug, thiserror::Error)]
pub enum Omission {
    // In either format.
    #[error("retread has no such step")]
    UnknownStep,
    #[error("its size can't be used")]
    BadViewport,
    #[error(transparent)]
    BadKeyPress(#[from] KeyPressError),
    #[error(transparent)]
    BadCondition(TemplateError),

    // In the DevTools Recorder's.
    #[error("it has no selector that can be used")]
    NoSelector,
    #[error("its address is not http or https")]
    NotHttp,
    #[error("a mouse's back and forward buttons are written as `go`")]
    HistoryButton,
    #[error("a routine has one viewport")]
    SecondViewport,
    #[error("its `{0}` can't be checked; write an `expect` in its place")]
    Unchecked(&'static str),
    #[error("it opens one of the browser's own pages")]
    BrowserPage,
    #[error(
        "retread scrolls to each target by itself; for a list that loads more, see `scroll` in \
         `for_each`"
    )]
    Scroll,
    #[error("routines run no scripts; write an `expect` in its place")]
    Script,
    #[error("retread does not slow the network down")]
    Throttling,

    // In Selenium IDE's.
    #[error("it was switched off")]
    Disabled,
    #[error(
        "its condition or loop has no equal, so all inside it is left out too; see `if`, \
         `for_each` and `repeat_until`"
    )]
    ControlFlow,
    #[error("it only serves to debug the test")]
    Debugging,
    #[error("the pointer leaves by itself, when the next step takes it")]
    PointerLeaves,
    #[error("its option is given by a position, an id or a pattern; write its label")]
    UnknownOption,
    #[error("it holds a modifier down; write a `press` such as Control+A")]
    HeldKey,
    #[error("the test that it runs is missing, or runs itself")]
    UnknownTest,
    #[error("retread waits for each target by itself")]
    Pause,
    #[error("it would keep a password in the file")]
    ExposesPassword,
    #[error("its locator is of a kind that retread lacks")]
    UnknownLocator,
    #[error("it uses a variable in a way that routines can't")]
    BadVariable,
    #[error("its variable's name can't be used")]
    BadVariableName,
    #[error("it names no attribute")]
    NoAttribute,
    #[error("its index is no number")]
    BadFrameIndex,
    #[error("its window is not known")]
    UnknownWindow,
    #[error("no step comes before it")]
    DialogWithoutStep,
}

impl Omission {
    /// Whether the routine does and checks the same without the step.
    fn is_harmless(&self) -> bool {
        matches!(
            self,
            Self::BadViewport
                | Self::SecondViewport
                | Self::BrowserPage
                | Self::Scroll
                | Self::Throttling
                | Self::Disabled
                | Self::Pause
                | Self::Debugging
                | Self::PointerLeaves
        )
    }

    /// The note on the step at `place` in its file, and the step that stands for it, if it needs one.
    pub fn account(&self, place: &str) -> (String, Option<Step>) {
        let note = format!("{place}: left out: {self}");
        let placeholder = (!self.is_harmless()).then(|| Step {
            goal: Some(PLACEHOLDER_GOAL.to_owned()),
            ..Step::new(Action::Fail(Template::text(&note)))
        });
        (note, placeholder)
    }
}

/// Whether a step stands for one that was left out.
pub fn is_placeholder(step: &Step) -> bool {
    step.goal.as_deref() == Some(PLACEHOLDER_GOAL)
}
