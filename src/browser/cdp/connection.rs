//! Matches replies to their calls, and hands events to listeners.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use super::surrogates;
use crate::domain::json::TextFields;
use crate::sys::sync::lock;

/// A browser that takes longer than this over one call has hung.
const LONGEST_CALL: Duration = Duration::from_secs(60);

/// The event that listeners get when the connection ends.
pub const CLOSED: &str = "closed";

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

/// A reply, which has an `id`, or an event.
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

/// A call that awaits its reply.
struct PendingCall {
    session: String,
    reply: oneshot::Sender<Result<Value, String>>,
}

#[derive(Default)]
struct Routes {
    last_id: u64,
    pending: HashMap<u64, PendingCall>,
    listeners: HashMap<u64, Listener>,
    round_trips: u64,
    closed: bool,
}

impl Routes {
    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

/// Removes a pending call or a listener when dropped.
pub struct Registration {
    routes: Arc<Mutex<Routes>>,
    id: u64,
}

impl Drop for Registration {
    fn drop(&mut self) {
        lock(&self.routes).pending.remove(&self.id);
        // A listener may own other registrations, so it is dropped after the lock is released.
        let _listener = lock(&self.routes).listeners.remove(&self.id);
    }
}

/// The end of a connection at which a transport hands in what the browser sends.
pub(super) struct Inbox(Arc<Mutex<Routes>>);

impl Inbox {
    pub fn receive(&self, text: &str) {
        let parsed = serde_json::from_str::<Message>(text)
            .or_else(|_| serde_json::from_str(&surrogates::replace_lone(text)));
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

        match (id, error) {
            (Some(id), None) => self.reply(id, Ok(params)),
            (Some(id), Some(error)) => self.reply(id, Err(error.text("message").to_owned())),
            (None, _) => {
                tracing::trace!(method, "event");
                let event = Event {
                    method,
                    session,
                    params,
                };
                self.fail_calls_to_gone_target(&event);
                self.announce(&event);
            }
        }
    }

    /// Fails every pending call at once.
    pub fn close(self) {
        {
            let mut routes = lock(&self.0);
            routes.closed = true;
            routes.pending.clear();
        }
        self.announce(&Event {
            method: CLOSED.into(),
            session: String::new(),
            params: Value::Null,
        });
    }

    fn reply(&self, id: u64, result: Result<Value, String>) {
        if let Some(call) = lock(&self.0).pending.remove(&id) {
            let _ = call.reply.send(result);
        }
    }

    /// A target that has gone or crashed answers nothing more.
    fn fail_calls_to_gone_target(&self, event: &Event) {
        let gone = match event.method.as_str() {
            "Target.detachedFromTarget" => event.params["sessionId"].as_str(),
            "Inspector.targetCrashed" => Some(event.session.as_str()),
            _ => None,
        };
        let Some(gone) = gone else {
            return;
        };

        for (_, call) in lock(&self.0)
            .pending
            .extract_if(|_, call| call.session == gone)
        {
            let _ = call.reply.send(Err("the page is gone".into()));
        }
    }

    fn announce(&self, event: &Event) {
        // Listeners make calls of their own, so they run without the lock.
        let listeners: Vec<_> = lock(&self.0).listeners.values().cloned().collect();
        for listener in listeners {
            listener(event);
        }
    }
}

/// The browser, or one of its targets.
#[derive(Clone)]
pub struct CdpSession {
    routes: Arc<Mutex<Routes>>,
    outgoing: mpsc::UnboundedSender<String>,
    /// Empty for the browser itself.
    pub id: String,
}

impl CdpSession {
    /// A new connection: the browser's session, and the two ends that a transport serves.
    pub(super) fn connection() -> (Self, Inbox, mpsc::UnboundedReceiver<String>) {
        let (outgoing, outbox) = mpsc::unbounded_channel();
        let routes = Arc::<Mutex<Routes>>::default();
        let inbox = Inbox(routes.clone());
        (
            Self {
                routes,
                outgoing,
                id: String::new(),
            },
            inbox,
            outbox,
        )
    }

    /// A connection that has already ended.
    pub fn closed() -> Self {
        let (session, inbox, _) = Self::connection();
        inbox.close();
        session
    }

    /// Another session on the same connection.
    pub fn with_id(&self, id: &str) -> Self {
        Self {
            id: id.to_owned(),
            ..self.clone()
        }
    }

    /// Sends a command. Both ways it is plain JSON, since browsers add and drop fields faster than
    /// generated types follow.
    pub fn call(
        &self,
        method: &str,
        params: Value,
    ) -> impl Future<Output = Result<Value, CdpError>> + use<> {
        let (reply, replied) = oneshot::channel();
        let registration = self.register(PendingCall {
            session: self.id.clone(),
            reply,
        });
        self.write(registration.id, method, params);

        let method = method.to_owned();
        async move {
            let _registration = registration;
            match tokio::time::timeout(LONGEST_CALL, replied).await {
                Ok(Ok(reply)) => reply.map_err(|message| CdpError::Refused { method, message }),
                Ok(Err(_)) => Err(CdpError::Closed),
                Err(_) => Err(CdpError::Hung(method)),
            }
        }
    }

    fn register(&self, call: PendingCall) -> Registration {
        let mut routes = lock(&self.routes);
        let id = routes.next_id();

        if !routes.closed {
            // Calls that are on their way together are one wait.
            if routes.pending.is_empty() {
                routes.round_trips += 1;
            }
            routes.pending.insert(id, call);
        }
        Registration {
            routes: self.routes.clone(),
            id,
        }
    }

    /// Sends a command whose reply is of no interest.
    pub fn post(&self, method: &str, params: Value) {
        let id = lock(&self.routes).next_id();
        self.write(id, method, params);
    }

    fn write(&self, id: u64, method: &str, params: Value) {
        // Parameters can hold secrets, so they are never logged.
        tracing::trace!(method, "call");
        let mut message = json!({ "id": id, "method": method, "params": params });
        if !self.id.is_empty() {
            message["sessionId"] = self.id.as_str().into();
        }
        // If the transport has ended, the reading side fails the call.
        let _ = self.outgoing.send(message.to_string());
    }

    /// Calls `listener` with every event of the connection, until the registration is dropped.
    pub fn listen(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Registration {
        let mut routes = lock(&self.routes);
        let id = routes.next_id();
        routes.listeners.insert(id, Arc::new(listener));
        Registration {
            routes: self.routes.clone(),
            id,
        }
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.routes).closed
    }

    /// How many times the connection has been waited on.
    pub fn round_trips(&self) -> u64 {
        lock(&self.routes).round_trips
    }
}
