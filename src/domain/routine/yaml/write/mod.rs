//! Prints a routine for people to read: properties in a fixed order, and quotes only where YAML
//! needs them.

mod file;
mod properties;
mod quoting;
mod step_list;

pub use file::{FINGERPRINTS_NOTE, fingerprints, input, routine, schedule};
pub use quoting::Style;
pub use step_list::{step, steps, steps_in_flow};
