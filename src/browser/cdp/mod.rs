//! The DevTools protocol: one connection that routes calls to sessions and events to listeners.
//!
//! A call is sent when it is made, not when it is awaited, so several can be on their way at once
//! and still arrive in order. Listeners run on the reading task, so an event is seen before any
//! reply that followed it.

mod connection;
mod surrogates;
mod transport;

pub use connection::{CLOSED, CdpError, CdpSession, Event, Registration};
pub use transport::{connect_pipe, connect_socket};
