//! Finds a step's element, and finds the way again when its target no longer matches.
//!
//! The [`Resolver`] tries the tiers in this order, each only once the page has been idle for long
//! enough:
//!
//! | Tier | Finds |
//! |---|---|
//! | [`exact`] | The cached selector's element, the written target's, or a cached heal's |
//! | [`other_targets`] | The one that the step's `also` targets agree on |
//! | [`cached`] | The same, after the detours that an earlier run learned |
//! | [`matcher`] | The one element that is like the recorded one |
//! | [`explore`] | One that a notice, a menu or a tab hides |
//! | [`tries`] | One that its own write or effect shows to be right |
//! | [`skips`], [`choices`] | That the step is not needed, or has become a choice in a list |
//! | [`search`] | One that is a few moves away |
//! | [`model`] | One that a model picks, or reaches in a few moves |
//!
//! No tier sends the step's own input, and all of them obey the matcher's vetoes. Whichever finds
//! the element, [`place`] checks that it is on the page that was meant, and [`absence`] does the same
//! where nothing is found.

pub mod absence;
mod cached;
mod choices;
mod confirmation;
mod escalation;
mod exact;
mod explore;
mod healer;
mod matcher;
mod miss;
mod model;
mod moved_link;
pub mod naming;
mod notices;
mod other_targets;
pub mod place;
mod pointing;
mod resolution;
mod resolver;
mod scrolling;
mod search;
mod skips;
mod survey;
mod target;
mod tries;
mod ways;

pub use resolution::{Found, Resolution};
pub use resolver::{Confirmed, Resolver};
pub use target::StepTarget;
