//! Text: comparing the words on controls, and wording values for people to read.
//!
//! [`lexicon`] knows what some of those words mean.

mod compare;
mod format;
pub mod lexicon;

pub use compare::{
    closest, contains_phrase, contains_words, echoes, figures, fold, is_filler, numbers,
    share_a_word, singular, split, squash, stems, words,
};
pub use format::{REDACTED, count, duration, excerpt, identifier, plain, without_durations};
