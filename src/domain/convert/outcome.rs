//! What a conversion gives, and the reasons why a file or one of its steps can't be imported.

use crate::domain::routine::{KeyPressError, TemplateError};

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
    #[error("a count that must not hold has no equal")]
    NegatedCount,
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
    #[error("it belongs to a condition or loop in JavaScript; see `if` and `for_each`")]
    ControlFlow,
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
