//! Converts between routines and other tools' formats.
//!
//! | Format | In | Out |
//! |---|---|---|
//! | Chrome DevTools Recorder JSON | [`import()`] | [`recorder`] |
//! | A Selenium IDE project | [`import()`] | |
//! | A Playwright test | | [`playwright()`] |
//!
//! What can't be carried over is listed in the result's notes. Where that is a check or an action, a
//! step that fails stands in its place.

mod blocks;
mod devtools;
mod import;
mod outcome;
mod playwright;
mod secrets;
mod selenium;
#[cfg(test)]
mod tests;

pub use devtools::export as to_devtools;
pub use import::import;
pub use playwright::export as to_playwright;
