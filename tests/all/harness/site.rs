use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, Uri};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers
            .get(name)
            .map_or("", |value| value.to_str().unwrap())
    }
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Reply {
    pub fn of(kind: &str, body: impl ToString) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", kind.into())],
            body: body.to_string(),
        }
    }

    pub fn html(body: &str) -> Self {
        Self::of("text/html; charset=utf-8", format!("<!doctype html>{body}"))
    }

    pub fn redirect(to: &str) -> Self {
        Self::html("").status(303).header("location", to)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    routes: HashMap<String, Handler>,
    received: Vec<Request>,
}

/// A loopback server that keeps every request. A POST with no route of its own gets a page that says "Saved".
pub struct Site {
    pub address: String,
    state: Arc<Mutex<State>>,
    _stop: tokio::sync::oneshot::Sender<()>,
}

impl Site {
    pub fn new() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let path = uri.path_and_query().unwrap().to_string();
            let request = Request {
                method: method.to_string(),
                path,
                headers,
                body: String::from_utf8_lossy(&body).into(),
            };
            shared.lock().unwrap().received.push(request.clone());
            let handler = shared.lock().unwrap().routes.get(uri.path()).cloned();
            let reply = match handler {
                Some(handler) => tokio::task::spawn_blocking(move || handler(&request))
                    .await
                    .unwrap(),
                None if method == Method::GET => Reply::html("<h1>Not found</h1>").status(404),
                None => Reply::html("<h1>Saved</h1>"),
            };
            let response = axum::http::Response::builder().status(reply.status);
            let response = reply
                .headers
                .into_iter()
                .fold(response, |response, (name, value)| {
                    response.header(name, value)
                });
            response.body(axum::body::Body::from(reply.body)).unwrap()
        };
        let (stop, stopped) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || {
            super::block_on(async {
                let serving = axum::serve(
                    tokio::net::TcpListener::from_std(listener).unwrap(),
                    axum::Router::new().fallback(answer),
                );
                tokio::select! { _ = serving.into_future() => {}, _ = stopped => {} }
            })
        });
        Self {
            address,
            state,
            _stop: stop,
        }
    }

    /// A site with this front page.
    pub fn with(html: &str) -> Self {
        let site = Self::new();
        site.page("/", html);
        site
    }

    /// The same server under another site's name.
    pub fn other_address(&self) -> String {
        self.address.replace("127.0.0.1", "localhost")
    }

    pub fn page(&self, path: &str, html: &str) {
        self.reply(path, Reply::html(html));
    }

    pub fn reply(&self, path: &str, reply: Reply) {
        self.route(path, move |_| reply.clone());
    }

    pub fn route(&self, path: &str, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.state
            .lock()
            .unwrap()
            .routes
            .insert(path.into(), Arc::new(handler));
    }

    pub fn received(&self) -> Vec<Request> {
        self.state.lock().unwrap().received.clone()
    }

    /// The requests other than GET, as `path body`.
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
        self.state.lock().unwrap().received.clear();
        posts
    }
}
