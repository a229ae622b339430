//! The routine format: its model, and YAML in and out.
//!
//! A [`Routine`] is a list of [`Step`]s. Each step has one [`Action`], which for most verbs is a
//! [`Gesture`] on a [`Target`]. Text that may hold `${name}` is a [`Template`], and a run fills it
//! in from its [`Values`].
//!
//! [`parse`] turns a file's text into a routine or a list of problems, [`mod@write`] prints a
//! routine, and [`edit`] changes a file's text while keeping its comments.

mod action;
mod compute;
mod condition;
mod criterion;
mod data;
mod dates;
mod filter;
pub mod goal;
pub mod http_login;
mod input;
mod key_press;
mod model;
mod number;
pub mod opening;
mod problem;
mod quoted;
mod repair;
mod row;
mod settings;
mod step;
mod step_id;
mod target;
mod template;
#[cfg(test)]
mod tests;
mod values;
mod variables;
mod yaml;

pub use action::{Action, Capture, Caret, Click, Gesture, Go, Offset};
pub use compute::{ValueError, matching_part};
pub use condition::Condition;
pub use criterion::Criterion;
pub use data::{Body, Check, Each, Http, Items, Pairs, Reading, Save, has_sheet_extension};
pub use dates::{parse_date, without_time};
pub use filter::Filter;
pub use input::Input;
pub use key_press::{KeyPress, KeyPressError, Modifiers};
pub use model::{LARGEST_FILE, LONGEST_TIMEOUT, MOST_STEPS, Routine, Timing, VERSION};
pub use number::parse as parse_number;
pub use problem::Problem;
pub use repair::{Placing, Repair};
pub use row::{DataRow, cell, column_names};
pub use settings::{Credentials, DEVICES, Settings, parse_viewport};
pub use step::{Answer, Step, Then};
pub use step_id::StepId;
pub use target::{NameMatch, Target};
pub use template::{Part, Template, TemplateError, is_name, is_secret_name};
pub use values::{CELL_PREFIX, CurrentRow, Remembered, Values};
pub use variables::{record_varies, remembered_names, undefined_variables};
pub use yaml::{edit, parse, schema, write};
