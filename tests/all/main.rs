//! Tests of the whole program: real Chromium against loopback sites, judged by what the server
//! received.

pub mod harness;

mod agent;
mod batches;
mod by_hand;
mod command_line;
mod daemon;
mod dashboard;
mod downloads;
mod dry_runs;
mod exactness;
mod gestures;
mod grids;
mod guard;
mod healing;
mod history;
mod http;
mod intentions;
mod keys;
mod lists;
mod loops;
mod manual;
mod mcp;
mod model_healing;
mod mutations;
mod one_address;
mod other_pages;
mod recording;
mod remote;
mod replay;
mod review;
mod secrets;
mod selections;
mod self_check;
mod sessions;
mod shapes;
mod sign_in;
mod slow_pages;
mod steps;
mod targets;
mod timers;
mod tools;
mod writes_answered;
mod writes_compared;
