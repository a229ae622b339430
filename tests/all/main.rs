//! Tests of the whole program: real Chromium against loopback sites, judged by what the server received.

pub mod harness;

mod agents;
mod command_line;
mod daemon;
mod dashboard;
mod gestures;
mod healing;
mod jobs;
mod lists;
mod manual;
mod model;
mod mutations;
mod recording;
mod replay;
mod sign_in;
mod timers;
