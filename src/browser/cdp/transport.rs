//! The two ways to a browser: the pipe of one that retread launched, and the WebSocket of one that was running.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures_util::StreamExt;
use reqwest::header::{HeaderMap, HeaderName};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use url::Url;

use super::{CdpError, CdpSession, Routes};
use crate::domain::json::TextFields;
use crate::sys::http;

const CONNECT_WITHIN: Duration = Duration::from_secs(15);
/// A snapshot or a PDF arrives as one message.
const LARGEST_MESSAGE: usize = 512 << 20;

fn session() -> (
    CdpSession,
    Arc<Mutex<Routes>>,
    mpsc::UnboundedReceiver<String>,
) {
    let (outgoing, queue) = mpsc::unbounded_channel();
    let routes = Arc::<Mutex<Routes>>::default();
    (
        CdpSession {
            routes: routes.clone(),
            outgoing,
            id: String::new(),
        },
        routes,
        queue,
    )
}

/// Speaks NUL-separated JSON over a launched browser's pipe.
pub fn connect_pipe(
    mut writer: impl AsyncWrite + Unpin + Send + 'static,
    reader: impl AsyncRead + Unpin + Send + 'static,
) -> CdpSession {
    let (session, routes, mut queue) = session();
    tokio::spawn(async move {
        let mut batch = Vec::new();
        while queue.recv_many(&mut batch, 256).await > 0 {
            let bytes: String = batch.drain(..).map(|message| message + "\0").collect();
            if writer.write_all(bytes.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    tokio::spawn(async move {
        let mut messages = BufReader::with_capacity(1 << 16, reader).split(0);
        while let Ok(Some(message)) = messages.next_segment().await {
            Routes::deliver(&routes, &String::from_utf8_lossy(&message));
        }
        Routes::close(&routes);
    });
    session
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

async fn dial(url: &Url) -> Result<TcpStream, Cause> {
    let host = url
        .host_str()
        .ok_or("the address has no host")?
        .trim_matches(['[', ']']);
    let stream = TcpStream::connect((host, url.port_or_known_default().unwrap_or(80))).await?;
    // Without this, pipelined input waits for acknowledgements.
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Asks a debugging port for its WebSocket's path. The host that it names is often one that only it can reach.
async fn discover(url: &Url, headers: &HeaderMap) -> Result<Url, Cause> {
    let mut asked = url.clone();
    asked.set_path(&format!(
        "{}/json/version",
        url.path().trim_end_matches('/')
    ));
    let asking = async {
        http::client(url.as_str())
            .redirect(reqwest::redirect::Policy::none())
            .build()?
            .get(asked)
            .headers(headers.clone())
            .send()
            .await?
            .error_for_status()?
            .text()
            .await
    };
    let body: serde_json::Value =
        serde_json::from_str(&asking.await.map_err(|error| http::cause(&error))?)
            .unwrap_or_default();
    let named = Url::parse(body.text("webSocketDebuggerUrl"))
        .map_err(|_| "what answers there is not a browser's debugging port")?;
    let mut socket = Url::parse(&url.as_str().replacen("http", "ws", 1))?;
    socket.set_path(named.path());
    socket.set_query(named.query().or(url.query()));
    Ok(socket)
}

async fn open_socket(endpoint: &str, headers: &str) -> Result<CdpSession, Cause> {
    let header = |line: &str| {
        line.split_once(':').and_then(|(name, value)| {
            Some((
                name.trim().parse::<HeaderName>().ok()?,
                value.trim().parse().ok()?,
            ))
        })
    };
    let headers: Option<HeaderMap> = headers
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(header)
        .collect();
    let (url, headers) = (
        Url::parse(endpoint)?,
        headers.ok_or("each line of RETREAD_CDP_HEADERS must be `Name: value`")?,
    );
    let url = match url.scheme() {
        "http" | "https" => discover(&url, &headers).await?,
        "ws" | "wss" => url,
        _ => return Err("the address must start with http://, https://, ws:// or wss://".into()),
    };
    let mut request = url.as_str().into_client_request()?;
    request.headers_mut().extend(headers);
    let config = WebSocketConfig::default()
        .max_message_size(Some(LARGEST_MESSAGE))
        .max_frame_size(Some(LARGEST_MESSAGE));
    let (socket, _) = async_tungstenite::tokio::client_async_tls_with_connector_and_config(
        request,
        dial(&url).await?,
        None,
        Some(config),
    )
    .await?;
    let (mut sink, mut stream) = socket.split();
    let (session, routes, mut queue) = session();
    tokio::spawn(async move {
        while let Some(message) = queue.recv().await {
            if sink.send(Message::text(message)).await.is_err() {
                return;
            }
        }
        let _ = sink.close(None).await;
    });
    tokio::spawn(async move {
        while let Some(Ok(message)) = stream.next().await {
            if let Message::Text(text) = message {
                Routes::deliver(&routes, &text);
            }
        }
        Routes::close(&routes);
    });
    Ok(session)
}

/// Connects to a running browser. `headers` has a `Name: value` on each line.
pub async fn connect_socket(endpoint: &str, headers: &str) -> Result<CdpSession, CdpError> {
    let opened = tokio::time::timeout(CONNECT_WITHIN, open_socket(endpoint, headers))
        .await
        .unwrap_or_else(|_| Err("it did not answer".into()));
    let shown = Url::parse(endpoint).map_or_else(
        |_| "that address".to_owned(),
        |url| url.origin().ascii_serialization(),
    );
    opened.map_err(|cause| CdpError::Connect {
        endpoint: shown,
        cause: cause.to_string(),
    })
}

/// Chromium writes half of a cut emoji as a lone `\ud83d`, which is not valid in Rust's strings.
pub(super) fn without_lone_surrogates(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::new();
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        mended += &rest[..at];
        rest = &rest[at..];
        let (keep, length) = match unit(rest) {
            Some(0xD800..=0xDBFF) if matches!(unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => {
                (true, 12)
            }
            Some(0xD800..=0xDFFF) => (false, 6),
            _ => (true, if rest.starts_with("\\\\") { 2 } else { 1 }),
        };
        mended += if keep { &rest[..length] } else { "\\ufffd" };
        rest = &rest[length..];
    }
    mended + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_reply_with_half_an_emoji_arrives_and_a_dead_pipe_fails_every_call() {
        let (ours, mut theirs) = tokio::io::duplex(4096);
        let (reader, writer) = tokio::io::split(ours);
        let session = connect_pipe(writer, reader);
        let (first, second) = (
            session.call("A.b", json!({})),
            session.call("A.c", json!({})),
        );
        theirs
            .write_all(b"{\"id\":1,\"result\":\"a\\ud83d \\ud83d\\ude00 \\\\ud83d\"}\0")
            .await
            .unwrap();
        assert_eq!(first.await.unwrap(), "a\u{fffd} 😀 \\ud83d");
        drop(theirs);
        assert!(matches!(second.await, Err(CdpError::Closed)));
        assert_eq!(session.round_trips(), 1);
    }
}
