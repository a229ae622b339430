//! The pure core: data and decisions, with no runtime, files, network or clock.

pub mod address;
pub mod address_login;
pub mod arrival;
pub mod challenge;
pub mod convert;
pub mod element;
pub mod entry;
pub mod evidence;
pub mod failures;
pub mod json;
pub mod matching;
pub mod news;
pub mod options;
pub mod pictures;
pub mod question;
pub mod report;
pub mod routine;
pub mod rows;
pub mod schedule;
pub mod secrets;
pub mod step_cache;
pub mod timing;
pub mod trail;
pub mod transcript;
pub mod words;
pub mod write;
