//! The DevTools protocol: one connection that routes calls to sessions and events to listeners.
//!
//! A call is sent when it is made, not when it is awaited, so several can be on their way at once and
//! still arrive in order. Listeners run on the reading task, so an event is seen before any reply that followed it.

mod transport;

use std::collections::HashMap;
use std::future::Future;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::sys::sync::lock;
use chromiumoxide::types::Command;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
pub use transport::{connect_pipe, connect_socket};

/// A browser that takes longer than this over one call has hung.
const LONGEST_CALL: Duration = Duration::from_secs(60);

/// Why a call has no result.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CdpError {
    /// The connection is gone.
    #[error("the browser closed, or the connection to it dropped")]
    Closed,
    /// The browser did not answer.
    #[error("the browser did not answer {0} within a minute")]
    Hung(String),
    /// The browser said no, as it does when a page has moved on.
    #[error("the browser refused {method}: {message}")]
    Refused {
        /// The call.
        method: String,
        /// Its words.
        message: String,
    },
    /// No connection could be made.
    #[error("can't connect to a browser at {endpoint}: {cause}")]
    Connect {
        /// The address, without any token in it.
        endpoint: String,
        /// What went wrong.
        cause: String,
    },
}

/// Something that the browser reports.
#[derive(Debug)]
pub struct Event {
    pub method: String,
    /// Empty for the browser's own events.
    pub session: String,
    pub params: Value,
}

#[derive(Deserialize)]
struct Message {
    id: Option<u64>,
    #[serde(default)]
    method: String,
    #[serde(default, rename = "sessionId")]
    session: String,
    #[serde(default, alias = "result")]
    params: Value,
    error: Option<Value>,
}

type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

#[derive(Default)]
struct Routes {
    next: u64,
    /// Calls that await their reply, each with its session.
    pending: HashMap<u64, (String, oneshot::Sender<Result<Value, String>>)>,
    listeners: HashMap<u64, Listener>,
    round_trips: u64,
    closed: bool,
}

/// The browser, or one of its targets.
#[derive(Clone)]
pub struct CdpSession {
    routes: Arc<Mutex<Routes>>,
    outgoing: mpsc::UnboundedSender<String>,
    /// Empty for the browser itself.
    pub id: String,
}

/// Removes a pending call or a listener when dropped.
pub struct Registration(Arc<Mutex<Routes>>, u64);

impl Drop for Registration {
    fn drop(&mut self) {
        let mut routes = lock(&self.0);
        let removed = (
            routes.pending.remove(&self.1),
            routes.listeners.remove(&self.1),
        );
        drop(routes);
        drop(removed);
    }
}

/// The event that listeners get when the connection ends.
pub const CLOSED: &str = "closed";

impl Routes {
    fn deliver(routes: &Mutex<Self>, text: &str) {
        let parsed = serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&transport::without_lone_surrogates(text)));
        let Ok(Message {
            id,
            method,
            session,
            params,
            error,
        }) = parsed
        else {
            return tracing::warn!("the browser sent a message that is not JSON");
        };
        if let Some(id) = id {
            if let Some((_, reply)) = lock(routes).pending.remove(&id) {
                let _ = reply.send(error.map_or(Ok(params), |error| {
                    Err(error["message"].as_str().unwrap_or_default().to_owned())
                }));
            }
            return;
        }
        tracing::trace!(method, "event");
        // A target that has gone or crashed answers nothing more.
        let gone = match method.as_str() {
            "Target.detachedFromTarget" => params["sessionId"].as_str(),
            "Inspector.targetCrashed" => Some(session.as_str()),
            _ => None,
        };
        if let Some(gone) = gone {
            for (_, (_, reply)) in lock(routes)
                .pending
                .extract_if(|_, (session, _)| session == gone)
            {
                let _ = reply.send(Err("the page is gone".into()));
            }
        }
        Self::announce(
            routes,
            &Event {
                method,
                session,
                params,
            },
        );
    }

    fn announce(routes: &Mutex<Self>, event: &Event) {
        let listeners: Vec<_> = lock(routes).listeners.values().cloned().collect();
        listeners.iter().for_each(|listener| listener(event));
    }

    fn close(routes: &Mutex<Self>) {
        let mut locked = lock(routes);
        locked.closed = true;
        locked.pending.clear();
        drop(locked);
        Self::announce(
            routes,
            &Event {
                method: CLOSED.into(),
                session: String::new(),
                params: Value::Null,
            },
        );
    }
}

impl CdpSession {
    /// A connection that has already ended.
    pub fn closed() -> Self {
        Self {
            routes: Arc::new(Mutex::new(Routes {
                closed: true,
                ..Routes::default()
            })),
            outgoing: mpsc::unbounded_channel().0,
            id: String::new(),
        }
    }

    /// Another session on the same connection.
    pub fn with_id(&self, id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..self.clone()
        }
    }

    /// Sends a typed command. Its reply stays JSON, since browsers add and drop fields faster than the types follow.
    pub fn send<C: Command>(
        &self,
        command: C,
    ) -> impl Future<Output = Result<Value, CdpError>> + use<C> {
        self.call(&command.identifier(), json!(command))
    }

    /// Sends a command by name, for those whose types lag behind the browser or leave out empty lists.
    pub fn call(
        &self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value, CdpError>> + use<> {
        let (reply, replied) = oneshot::channel();
        let mut routes = lock(&self.routes);
        routes.next += 1;
        let id = routes.next;
        if !routes.closed {
            routes.round_trips += u64::from(routes.pending.is_empty());
            routes.pending.insert(id, (self.id.clone(), reply));
        }
        drop(routes);
        self.write(id, method, params);
        let (registration, method) = (Registration(self.routes.clone(), id), method.to_owned());
        async move {
            let _registration = registration;
            match tokio::time::timeout(LONGEST_CALL, replied).await {
                Ok(Ok(reply)) => reply.map_err(|message| CdpError::Refused { method, message }),
                Ok(Err(_)) => Err(CdpError::Closed),
                Err(_) => Err(CdpError::Hung(method)),
            }
        }
    }

    /// Sends a command whose reply is of no interest.
    pub fn post(&self, method: &str, params: Value) {
        let mut routes = lock(&self.routes);
        routes.next += 1;
        let id = routes.next;
        drop(routes);
        self.write(id, method, params);
    }

    fn write(&self, id: u64, method: &str, params: Value) {
        // Parameters can hold secrets, so they are never logged.
        tracing::trace!(method, "call");
        let mut message = json!({ "id": id, "method": method, "params": params });
        if !self.id.is_empty() {
            message["sessionId"] = self.id.as_str().into();
        }
        let _ = self.outgoing.send(message.to_string());
    }

    /// Calls `listener` with every event of the connection, until the registration is dropped.
    pub fn listen(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Registration {
        let mut routes = lock(&self.routes);
        routes.next += 1;
        let id = routes.next;
        routes.listeners.insert(id, Arc::new(listener));
        Registration(self.routes.clone(), id)
    }

    /// How many calls were made while no other was awaited.
    pub fn round_trips(&self) -> u64 {
        lock(&self.routes).round_trips
    }

    /// Whether the connection has ended.
    pub fn is_closed(&self) -> bool {
        lock(&self.routes).closed
    }
}
