//! What the words on controls mean: which action they name, and how much harm it can do.
//!
//! English first, with the commonest German, French and Spanish words for the dangerous actions.
//! An unknown word never makes a heal likelier; it only goes without these vetoes.

mod actions;
mod fields;
mod notices;
mod opposites;
mod rewording;
mod secrets;
mod sign_in;

pub use actions::{Actions, is_also_noun, is_foreign, only_looks, only_submits};
pub use fields::ask_for_same_thing;
pub use notices::{
    declines_offer, dismissal_rank, is_about_consent, needs_a_person, postpones, states_terms,
    warns,
};
pub use opposites::are_opposites;
pub use rewording::{
    adds_action, adds_clause, is_more_destructive, swaps_object, telling_in_translation, widens,
};
pub use secrets::names_secret;
pub use sign_in::{asks_for_identity, names_sign_in};
