use std::net::TcpStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use async_tungstenite::tungstenite::{self, Message, WebSocket};
use serde_json::{Value, json};

use super::until;

/// A browser that retread did not launch, and raw input for it that shares no code with retread.
pub struct Person {
    pub endpoint: String,
    socket: WebSocket<TcpStream>,
    session: Option<String>,
    calls: u64,
    browser: Child,
    _profile: tempfile::TempDir,
}

impl Person {
    pub fn new() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let browser = Command::new(retread::unstable::browser_executable().unwrap())
            .args([
                "--headless",
                "--disable-gpu",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
            ])
            .args([
                "--disable-sync",
                "--remote-debugging-port=0",
                "--window-size=1280,900",
                "--password-store=basic",
            ])
            .args(
                rustix::process::geteuid()
                    .is_root()
                    .then_some("--no-sandbox"),
            )
            .args([
                &format!("--user-data-dir={}", profile.path().display()),
                "about:blank",
            ])
            .env("TMPDIR", profile.path())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        let written = || {
            std::fs::read_to_string(profile.path().join("DevToolsActivePort")).unwrap_or_default()
        };
        until("the browser listens", || written().contains("/devtools/"));
        let written = written();
        let (port, path) = written.trim().split_once('\n').unwrap();
        let host = format!("127.0.0.1:{port}");
        let (socket, _) = tungstenite::client(
            format!("ws://{host}{path}"),
            TcpStream::connect(&host).unwrap(),
        )
        .unwrap();
        Self {
            endpoint: format!("http://{host}"),
            socket,
            session: None,
            calls: 0,
            browser,
            _profile: profile,
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut message = json!({ "id": self.calls, "method": method, "params": params });
        if let Some(session) = self
            .session
            .as_ref()
            .filter(|_| !method.starts_with("Target."))
        {
            message["sessionId"] = session.as_str().into();
        }
        self.socket
            .send(Message::text(message.to_string()))
            .unwrap();
        loop {
            let mut reply: Value =
                serde_json::from_str(self.socket.read().unwrap().to_text().unwrap()).unwrap();
            if reply["id"] == self.calls {
                return reply["result"].take();
            }
        }
    }

    /// Each tab's address and id.
    pub fn tabs(&mut self) -> Vec<(String, Value)> {
        let targets = self.call("Target.getTargets", json!({}));
        let pages = targets["targetInfos"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|target| target["type"] == "page");
        pages
            .map(|page| {
                (
                    page["url"].as_str().unwrap().into(),
                    page["targetId"].clone(),
                )
            })
            .collect()
    }

    /// Turns to the tab whose address starts like this.
    pub fn attend(&mut self, address: &str) {
        until(address, || {
            self.tabs().iter().any(|(own, _)| own.starts_with(address))
        });
        let (_, id) = self
            .tabs()
            .into_iter()
            .find(|(own, _)| own.starts_with(address))
            .unwrap();
        let attached = self.call(
            "Target.attachToTarget",
            json!({ "targetId": id, "flatten": true }),
        );
        self.session = attached["sessionId"].as_str().map(str::to_owned);
    }

    /// Every node of the tab's accessibility tree that is not ignored.
    pub fn accessible(&mut self) -> Vec<Value> {
        let tree = self.call("Accessibility.getFullAXTree", json!({}));
        tree["nodes"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|node| node["ignored"] == false && node["backendDOMNodeId"].is_number())
            .cloned()
            .collect()
    }

    /// Clicks what the accessibility tree calls `name`, which reaches into the toolbar's closed shadow root too.
    pub fn click(&mut self, name: &str) {
        let mut corners = Value::Null;
        until(name, || {
            let node = self
                .accessible()
                .into_iter()
                .filter(|node| {
                    node["name"]["value"]
                        .as_str()
                        .is_some_and(|own| own.trim() == name)
                })
                .min_by_key(|node| node["role"]["value"] == "StaticText");
            let id = node.map(|node| node["backendDOMNodeId"].clone());
            corners = self.call("DOM.getContentQuads", json!({ "backendNodeId": id }))["quads"][0]
                .clone();
            corners.is_array()
        });
        let [x, y] = [0, 1].map(|axis| {
            (corners[axis].as_f64().unwrap() + corners[axis + 4].as_f64().unwrap()) / 2.0
        });
        for kind in ["mouseMoved", "mousePressed", "mouseReleased"] {
            let button = if kind == "mouseMoved" { "none" } else { "left" };
            self.call(
                "Input.dispatchMouseEvent",
                json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": 1 }),
            );
        }
        std::thread::sleep(Duration::from_millis(150));
    }

    /// Waits until the tab shows these words.
    pub fn sees(&mut self, words: &str) {
        until(words, || {
            self.accessible().iter().any(|node| {
                node["name"]["value"]
                    .as_str()
                    .is_some_and(|name| name.contains(words))
            })
        });
    }

    /// Types key by key. A tab or a line break is that key.
    pub fn keys(&mut self, text: &str) {
        for letter in text.chars() {
            let (key, text, code) = match letter {
                '\t' => ("Tab".into(), String::new(), 9),
                '\n' => ("Enter".into(), "\r".into(), 13),
                _ => (letter.to_string(), letter.to_string(), 0),
            };
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code }),
            );
            self.call(
                "Input.dispatchKeyEvent",
                json!({ "type": "keyUp", "key": key, "windowsVirtualKeyCode": code }),
            );
        }
    }
}

impl Drop for Person {
    fn drop(&mut self) {
        let _ = rustix::process::kill_process_group(
            rustix::process::Pid::from_child(&self.browser),
            rustix::process::Signal::KILL,
        );
        let _ = self.browser.wait();
    }
}
