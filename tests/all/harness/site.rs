//! A loopback web server that keeps every request, so that a test can judge by what arrived.

use std::collections::HashMap;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, mpsc};

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Method, Response, Uri};
use tokio::sync::oneshot;

use super::wait::{block_on, until};

/// A request that a site received.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its method.
    pub method: String,
    /// Its path, with the query.
    pub path: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: String,
}

impl Request {
    /// A header's value, or nothing.
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }

    /// The number after `page=` in its query, or else 1.
    pub fn page_number(&self) -> usize {
        self.path
            .split_once("page=")
            .map_or(1, |(_, number)| number.parse().unwrap())
    }
}

/// What a site answers.
#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Reply {
    /// A body of this content type.
    pub fn of(content_type: &str, body: impl ToString) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", content_type.into())],
            body: body.to_string(),
        }
    }

    /// A page.
    pub fn html(body: &str) -> Self {
        Self::of("text/html; charset=utf-8", format!("<!doctype html>{body}"))
    }

    /// A JSON body.
    pub fn json(body: serde_json::Value) -> Self {
        Self::of("application/json", body)
    }

    /// A redirect that is followed with GET.
    pub fn redirect(to: &str) -> Self {
        Self::html("").status(303).header("location", to)
    }

    /// The same reply with this status.
    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// The same reply with one more header.
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    fn into_response(self) -> Response<Body> {
        let mut response = Response::builder().status(self.status);
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        response.body(Body::from(self.body)).unwrap()
    }
}

/// Keeps requests waiting for their reply. See [`Site::hold`].
pub struct Gate {
    _closed: mpsc::Sender<()>,
}

impl Gate {
    /// Lets the waiting requests through, and all later ones.
    pub fn open(self) {
        drop(self);
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct Shared {
    routes: Mutex<HashMap<String, Handler>>,
    received: Mutex<Vec<Request>>,
}

/// A server on a port of its own. A POST with no route gets a page that says "Saved".
pub struct Site {
    /// Its origin, such as `http://127.0.0.1:4000`.
    pub address: String,
    shared: Arc<Shared>,
    /// The server stops when this is dropped.
    _serving: oneshot::Sender<()>,
}

impl Site {
    /// A site with no pages.
    pub fn empty() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (serving, stopped) = oneshot::channel();
        let site = Self {
            address: format!("http://{}", listener.local_addr().unwrap()),
            shared: Arc::default(),
            _serving: serving,
        };

        let shared = site.shared.clone();
        std::thread::spawn(move || block_on(serve(listener, shared, stopped)));
        site
    }

    /// A site with this front page.
    pub fn with(html: &str) -> Self {
        let site = Self::empty();
        site.page("/", html);
        site
    }

    /// The same server under a name that a browser takes for another site.
    pub fn other_address(&self) -> String {
        self.address.replace("127.0.0.1", "localhost")
    }

    /// Serves a page at a path.
    pub fn page(&self, path: &str, html: &str) {
        self.reply(path, Reply::html(html));
    }

    /// Gives every request to a path this reply.
    pub fn reply(&self, path: &str, reply: Reply) {
        self.route(path, move |_| reply.clone());
    }

    /// Answers the requests to a path with a function, which may block.
    pub fn route(&self, path: &str, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        let mut routes = self.shared.routes.lock().unwrap();
        routes.insert(path.into(), Arc::new(handler));
    }

    /// Gives a path this reply, but only once the gate is open.
    pub fn hold(&self, path: &str, reply: Reply) -> Gate {
        self.hold_ending_in("", path, reply)
    }

    /// The same, but only a request whose body has this ending waits.
    pub fn hold_ending_in(&self, ending: &'static str, path: &str, reply: Reply) -> Gate {
        let (closed, opened) = mpsc::channel();
        let opened = Mutex::new(opened);
        self.route(path, move |request| {
            if request.body.ends_with(ending) {
                // Nothing is ever sent, so this returns when the sender is dropped.
                let _ = opened.lock().unwrap().recv();
            }
            reply.clone()
        });
        Gate { _closed: closed }
    }

    /// Every request so far.
    pub fn received(&self) -> Vec<Request> {
        self.shared.received.lock().unwrap().clone()
    }

    /// The requests other than GET, each as `path body`.
    pub fn posts(&self) -> Vec<String> {
        self.received()
            .iter()
            .filter(|request| request.method != "GET")
            .map(|request| format!("{} {}", request.path, request.body))
            .collect()
    }

    /// The same, and forgets every request.
    pub fn take_posts(&self) -> Vec<String> {
        let posts = self.posts();
        self.shared.received.lock().unwrap().clear();
        posts
    }

    /// Waits until this many posts have arrived.
    #[track_caller]
    pub fn await_posts(&self, count: usize) {
        until(&format!("{count} posts"), || self.posts().len() >= count);
    }
}

async fn serve(listener: TcpListener, shared: Arc<Shared>, stopped: oneshot::Receiver<()>) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    let router = axum::Router::new().fallback(answer).with_state(shared);
    tokio::select! {
        _ = axum::serve(listener, router).into_future() => {}
        _ = stopped => {}
    }
}

async fn answer(
    State(shared): State<Arc<Shared>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response<Body> {
    let request = Request {
        method: method.to_string(),
        path: uri.path_and_query().unwrap().to_string(),
        headers,
        body: String::from_utf8_lossy(&body).into(),
    };
    shared.received.lock().unwrap().push(request.clone());

    let handler = shared.routes.lock().unwrap().get(uri.path()).cloned();
    let reply = match handler {
        Some(handler) => tokio::task::spawn_blocking(move || handler(&request))
            .await
            .unwrap(),
        None if method == Method::GET => Reply::html("<h1>Not found</h1>").status(404),
        None => Reply::html("<h1>Saved</h1>"),
    };
    reply.into_response()
}
