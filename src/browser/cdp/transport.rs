//! The two ways to a browser: the pipe of one that retread launched, and the WebSocket of one that
//! was running.

use std::time::Duration;

use async_tungstenite::tokio::client_async_tls_with_connector_and_config;
use async_tungstenite::tungstenite::Message;
use async_tungstenite::tungstenite::client::IntoClientRequest;
use async_tungstenite::tungstenite::protocol::WebSocketConfig;
use futures_util::StreamExt;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use url::Url;

use super::connection::{CdpError, CdpSession};
use crate::domain::json::TextFields;
use crate::sys::http;

/// A hosted browser may have to start before it answers.
const CONNECT_WITHIN: Duration = Duration::from_secs(15);
/// A snapshot or a PDF arrives as one message.
const LARGEST_MESSAGE: usize = 512 << 20;
/// Messages that wait together are written together, so that a click is one system call.
const LARGEST_BATCH: usize = 256;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Speaks NUL-separated JSON over a launched browser's pipe.
pub fn connect_pipe(
    mut writer: impl AsyncWrite + Unpin + Send + 'static,
    reader: impl AsyncRead + Unpin + Send + 'static,
) -> CdpSession {
    let (session, inbox, mut outbox) = CdpSession::connection();

    tokio::spawn(async move {
        let mut batch = Vec::new();
        while outbox.recv_many(&mut batch, LARGEST_BATCH).await > 0 {
            let bytes: String = batch.drain(..).map(|message| message + "\0").collect();
            if writer.write_all(bytes.as_bytes()).await.is_err() {
                break;
            }
        }
    });
    tokio::spawn(async move {
        let mut messages = BufReader::with_capacity(1 << 16, reader).split(0);
        while let Ok(Some(message)) = messages.next_segment().await {
            inbox.receive(&String::from_utf8_lossy(&message));
        }
        inbox.close();
    });
    session
}

/// Connects to a running browser. `headers` has a `Name: value` on each line.
pub async fn connect_socket(endpoint: &str, headers: &str) -> Result<CdpSession, CdpError> {
    let cause = match tokio::time::timeout(CONNECT_WITHIN, open_socket(endpoint, headers)).await {
        Ok(Ok(session)) => return Ok(session),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => "it did not answer".to_owned(),
    };

    // The rest of the address may hold a token.
    let endpoint = match Url::parse(endpoint) {
        Ok(url) => url.origin().ascii_serialization(),
        Err(_) => "that address".to_owned(),
    };
    Err(CdpError::Connect { endpoint, cause })
}

async fn open_socket(endpoint: &str, headers: &str) -> Result<CdpSession, Cause> {
    let url = Url::parse(endpoint)?;
    let headers =
        parse_headers(headers).ok_or("each line of RETREAD_CDP_HEADERS must be `Name: value`")?;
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
    let stream = dial(&url).await?;
    let (socket, _) =
        client_async_tls_with_connector_and_config(request, stream, None, Some(config)).await?;

    let (mut sink, mut incoming) = socket.split();
    let (session, inbox, mut outbox) = CdpSession::connection();
    tokio::spawn(async move {
        while let Some(message) = outbox.recv().await {
            if sink.send(Message::text(message)).await.is_err() {
                return;
            }
        }
        let _ = sink.close(None).await;
    });
    tokio::spawn(async move {
        while let Some(Ok(message)) = incoming.next().await {
            if let Message::Text(text) = message {
                inbox.receive(&text);
            }
        }
        inbox.close();
    });
    Ok(session)
}

fn parse_headers(lines: &str) -> Option<HeaderMap> {
    let parse = |line: &str| -> Option<(HeaderName, HeaderValue)> {
        let (name, value) = line.split_once(':')?;
        Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
    };
    lines
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(parse)
        .collect()
}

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

/// Asks a debugging port for its WebSocket. Only the path is taken from the answer, since the host
/// that a browser names is often one that only it can reach.
async fn discover(url: &Url, headers: &HeaderMap) -> Result<Url, Cause> {
    let body = fetch_version(url, headers)
        .await
        .map_err(|error| http::cause(&error))?;
    let version: serde_json::Value = serde_json::from_str(&body).unwrap_or_default();
    let named = Url::parse(version.text("webSocketDebuggerUrl"))
        .map_err(|_| "what answers there is not a browser's debugging port")?;

    let mut socket = Url::parse(&url.as_str().replacen("http", "ws", 1))?;
    socket.set_path(named.path());
    socket.set_query(named.query().or(url.query()));
    Ok(socket)
}

async fn fetch_version(url: &Url, headers: &HeaderMap) -> reqwest::Result<String> {
    let mut version = url.clone();
    version.set_path(&format!(
        "{}/json/version",
        url.path().trim_end_matches('/')
    ));

    // A redirect would carry the headers, which hold a token, to another host.
    let client = http::client(url.as_str())
        .redirect(reqwest::redirect::Policy::none())
        .build()?;
    let response = client.get(version).headers(headers.clone()).send().await?;
    response.error_for_status()?.text().await
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tokio::io::DuplexStream;

    use super::*;

    /// A session, and the browser's end of its pipe.
    fn connected() -> (CdpSession, DuplexStream) {
        let (ours, theirs) = tokio::io::duplex(4096);
        let (reader, writer) = tokio::io::split(ours);
        (connect_pipe(writer, reader), theirs)
    }

    #[tokio::test]
    async fn a_reply_with_half_an_emoji_arrives() {
        let (session, mut browser) = connected();
        let call = session.call("A.b", json!({}));

        let reply = b"{\"id\":1,\"result\":\"a\\ud83d \\ud83d\\ude00 \\\\ud83d\"}\0";
        browser.write_all(reply).await.unwrap();

        assert_eq!(call.await.unwrap(), "a\u{fffd} 😀 \\ud83d");
    }

    #[tokio::test]
    async fn a_dead_pipe_fails_every_pending_call() {
        let (session, browser) = connected();
        let calls = [
            session.call("A.b", json!({})),
            session.call("A.c", json!({})),
        ];

        drop(browser);

        for call in calls {
            assert!(matches!(call.await, Err(CdpError::Closed)));
        }
    }

    #[tokio::test]
    async fn calls_that_are_on_their_way_together_are_one_round_trip() {
        let (session, _browser) = connected();

        let _calls = [
            session.call("A.b", json!({})),
            session.call("A.c", json!({})),
        ];

        assert_eq!(session.round_trips(), 1);
    }
}
