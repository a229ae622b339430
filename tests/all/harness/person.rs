//! A person at a browser: raw mouse and keyboard input that shares no code with retread.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::cdp::Browser;
use super::text::{list, text};
use super::wait::{until, until_some};

/// The time between two gestures of a quick person. What a gesture must wait for, a test awaits.
const PAUSE: Duration = Duration::from_millis(150);
/// A browser starts a native drag only after several moves.
const DRAG_MOVES: u32 = 10;
/// The protocol's bits for the modifiers.
const CONTROL: u8 = 2;
const SHIFT: u8 = 8;

/// A place in the tab's viewport.
#[derive(Clone, Copy)]
pub struct Point {
    x: f64,
    y: f64,
}

impl Point {
    /// The point this far to the right and down.
    pub fn offset(self, x: f64, y: f64) -> Self {
        Self {
            x: self.x + x,
            y: self.y + y,
        }
    }
}

/// Someone who works a browser that retread did not launch.
pub struct Person {
    browser: Browser,
    /// The CDP session of the tab that they are looking at.
    tab: Option<String>,
}

/// Tabs.
impl Person {
    /// Launches their browser.
    pub fn launch() -> Self {
        Self {
            browser: Browser::launch(),
            tab: None,
        }
    }

    /// The browser's debugging address, for `--cdp`.
    pub fn endpoint(&self) -> &str {
        &self.browser.endpoint
    }

    /// Each tab's id and address.
    pub fn tabs(&mut self) -> Vec<String> {
        self.targets("page")
            .iter()
            .map(|tab| format!("{} {}", tab["targetId"], tab["url"]))
            .collect()
    }

    /// Turns to the tab whose address starts like this, once it is there.
    pub fn switch_to(&mut self, address: &str) {
        self.tab = Some(self.attach("page", address));
        self.call("Page.enable", json!({}));
    }

    /// Opens an address in a new tab, and turns to that.
    pub fn open(&mut self, address: &str) {
        let params = json!({ "url": address, "newWindow": true });
        self.browser.call(None, "Target.createTarget", params);
        self.switch_to(address.split('#').next().unwrap());
    }

    /// Puts an address into the tab's address bar.
    pub fn go_to(&mut self, address: &str) {
        self.call("Page.navigate", json!({ "url": address }));
    }

    /// Presses the browser's Back button.
    pub fn go_back(&mut self) {
        let history = self.call("Page.getNavigationHistory", json!({}));
        let previous = history["currentIndex"].as_u64().unwrap() as usize - 1;
        let entry = &history["entries"][previous]["id"];
        self.call("Page.navigateToHistoryEntry", json!({ "entryId": entry }));
        pause();
    }

    fn targets(&mut self, kind: &str) -> Vec<Value> {
        let all = self.browser.call(None, "Target.getTargets", json!({}));
        list(&all["targetInfos"])
            .iter()
            .filter(|target| target["type"] == kind)
            .cloned()
            .collect()
    }

    fn attach(&mut self, kind: &str, address: &str) -> String {
        let target = until_some(address, || {
            self.targets(kind)
                .into_iter()
                .find(|target| text(&target["url"]).starts_with(address))
        });
        let params = json!({ "targetId": target["targetId"], "flatten": true });
        let attached = self.browser.call(None, "Target.attachToTarget", params);
        text(&attached["sessionId"]).to_owned()
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.browser.send(self.tab.as_deref(), method, params)
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.browser.call(self.tab.as_deref(), method, params)
    }
}

/// Looking.
impl Person {
    /// Whether the tab shows anything with this role.
    pub fn sees_role(&mut self, role: &str) -> bool {
        self.accessible_nodes()
            .iter()
            .any(|node| node["role"]["value"] == role)
    }

    /// Waits until the tab shows these words.
    #[track_caller]
    pub fn sees(&mut self, words: &str) {
        until(words, || {
            self.accessible_nodes()
                .iter()
                .any(|node| name_of(node).contains(words))
        });
    }

    /// What a JavaScript expression gives in the tab.
    pub fn reads(&mut self, expression: &str) -> Value {
        let tab = self.tab.clone().unwrap();
        self.evaluate(&tab, expression)
    }

    /// Waits until a JavaScript expression is true in the tab.
    #[track_caller]
    pub fn waits_for(&mut self, expression: &str) {
        let tab = self.tab.clone().unwrap();
        until(expression, || {
            self.evaluate(&tab, &format!("!!({expression})")) == true
        });
    }

    /// The middle of what the accessibility tree calls `name`, once it is there. The tree reaches
    /// into closed shadow roots, such as the toolbar's.
    #[track_caller]
    pub fn find(&mut self, name: &str) -> Point {
        until_some(name, || {
            // A control comes before the text that labels it.
            let node = self
                .accessible_nodes()
                .into_iter()
                .filter(|node| name_of(node) == name)
                .min_by_key(|node| node["role"]["value"] == "StaticText")?;

            let params = json!({ "backendNodeId": node["backendDOMNodeId"] });
            let corners = self.call("DOM.getContentQuads", params)["quads"][0].take();
            let middle =
                |axis: usize| Some((corners[axis].as_f64()? + corners[axis + 4].as_f64()?) / 2.0);
            Some(Point {
                x: middle(0)?,
                y: middle(1)?,
            })
        })
    }

    /// The top left corner of what a CSS selector matches, for things that have no name.
    pub fn corner_of(&mut self, selector: &str) -> Point {
        let tab = self.tab.clone().unwrap();
        self.corner_in(&tab, selector)
    }

    fn corner_in(&mut self, cdp_session: &str, selector: &str) -> Point {
        let expression =
            format!("document.querySelector({selector:?}).getBoundingClientRect().toJSON()");
        until_some(selector, || {
            let rect = self.evaluate(cdp_session, &expression);
            Some(Point {
                x: rect["x"].as_f64()?,
                y: rect["y"].as_f64()?,
            })
        })
    }

    fn evaluate(&mut self, cdp_session: &str, expression: &str) -> Value {
        let params = json!({ "expression": expression, "returnByValue": true });
        self.browser
            .call(Some(cdp_session), "Runtime.evaluate", params)["result"]["value"]
            .take()
    }

    fn accessible_nodes(&mut self) -> Vec<Value> {
        let tree = self.call("Accessibility.getFullAXTree", json!({}));
        // A tab that is between two documents has no tree.
        let mut nodes = tree["nodes"].as_array().cloned().unwrap_or_default();
        nodes.retain(|node| node["ignored"] == false && node["backendDOMNodeId"].is_number());
        nodes
    }
}

/// The mouse.
impl Person {
    /// Rests the pointer on something.
    #[track_caller]
    pub fn hover(&mut self, name: &str) {
        let point = self.find(name);
        self.hover_at(point);
    }

    /// Rests the pointer on a point.
    pub fn hover_at(&mut self, point: Point) {
        self.move_to(point);
        pause();
    }

    /// Clicks something.
    #[track_caller]
    pub fn click(&mut self, name: &str) {
        let point = self.find(name);
        self.click_at(point);
    }

    /// Clicks a point.
    pub fn click_at(&mut self, point: Point) {
        let release = self.start_clicks(point, "left", 1);
        self.finish_gesture(release);
    }

    /// Clicks just inside the corner of what a CSS selector matches.
    pub fn click_css(&mut self, selector: &str) {
        let point = self.corner_of(selector).offset(12.0, 12.0);
        self.click_at(point);
    }

    /// Clicks what a CSS selector matches in the tab's one frame, which is from another site.
    pub fn click_in_frame(&mut self, address: &str, selector: &str) {
        let frame = self.attach("iframe", address);
        let inner = self.corner_in(&frame, selector);
        let point = self
            .corner_of("iframe")
            .offset(inner.x + 12.0, inner.y + 12.0);

        // Input reaches such a frame only once the browser has drawn it.
        let is_hovered = format!("document.querySelector({selector:?}).matches(':hover')");
        until("the pointer is in the frame", || {
            self.move_to(point);
            self.evaluate(&frame, &is_hovered) == true
        });
        self.click_at(point);
    }

    /// Double-clicks something.
    #[track_caller]
    pub fn double_click(&mut self, name: &str) {
        let point = self.find(name);
        self.double_click_at(point);
    }

    /// Double-clicks a point.
    pub fn double_click_at(&mut self, point: Point) {
        let release = self.start_clicks(point, "left", 2);
        self.finish_gesture(release);
    }

    /// The same, with time for the page to answer the first click.
    #[track_caller]
    pub fn double_click_slowly(&mut self, name: &str) {
        let point = self.find(name);
        self.click_at(point);
        self.send_mouse("mousePressed", point, "left", 2);
        let release = self.send_mouse("mouseReleased", point, "left", 2);
        self.finish_gesture(release);
    }

    /// Right-clicks something.
    #[track_caller]
    pub fn right_click(&mut self, name: &str) {
        let point = self.find(name);
        let release = self.start_clicks(point, "right", 1);
        self.finish_gesture(release);
    }

    /// Clicks something that raises dialogs. `Some` text accepts one, and `None` dismisses it.
    #[track_caller]
    pub fn click_and_answer(&mut self, name: &str, answers: &[Option<&str>]) {
        let point = self.find(name);
        let release = self.start_clicks(point, "left", 1);
        for answer in answers {
            self.browser.event("Page.javascriptDialogOpening");
            pause();
            let params = json!({ "accept": answer.is_some(), "promptText": answer.unwrap_or("") });
            self.call("Page.handleJavaScriptDialog", params);
        }
        self.finish_gesture(release);
    }

    /// Clicks something that opens a file chooser, and chooses a file.
    #[track_caller]
    pub fn click_and_choose_file(&mut self, name: &str, file: &Path) {
        self.call(
            "Page.setInterceptFileChooserDialog",
            json!({ "enabled": true }),
        );
        self.click(name);

        let input = self.browser.event("Page.fileChooserOpened")["backendNodeId"].take();
        self.call(
            "DOM.setFileInputFiles",
            json!({ "backendNodeId": input, "files": [file] }),
        );
        pause();
    }

    /// Turns the wheel sideways over something.
    #[track_caller]
    pub fn scroll_sideways(&mut self, name: &str, pixels: f64) {
        let Point { x, y } = self.find(name);
        let event = json!({ "type": "mouseWheel", "x": x, "y": y, "deltaX": pixels, "deltaY": 0 });
        self.call("Input.dispatchMouseEvent", event);
        pause();
    }

    /// Drags one thing on to another.
    #[track_caller]
    pub fn drag(&mut self, name: &str, destination: &str) {
        let from = self.find(name);
        let to = self.find(destination);
        self.drag_between(from, to);
    }

    /// Drags from one point to another.
    pub fn drag_between(&mut self, from: Point, to: Point) {
        self.move_to(from);
        // The browser drops a drag that starts before it has dealt with the press.
        let press = self.send_mouse("mousePressed", from, "left", 1);
        self.browser.result(press);

        for step in 1..=DRAG_MOVES {
            let share = f64::from(step) / f64::from(DRAG_MOVES);
            let point = from.offset((to.x - from.x) * share, (to.y - from.y) * share);
            let moved = self.send_mouse("mouseMoved", point, "left", 0);
            self.browser.result(moved);
        }

        // A drop counts only where the page has answered a `dragover` first.
        pause();
        let moved = self.send_mouse("mouseMoved", to, "left", 0);
        self.browser.result(moved);

        let release = self.send_mouse("mouseReleased", to, "left", 1);
        self.finish_gesture(release);
    }

    fn move_to(&mut self, point: Point) {
        let moved = self.send_mouse("mouseMoved", point, "none", 0);
        self.browser.result(moved);
    }

    /// Sends presses and releases all at once, so that a busy machine can't stretch a click into
    /// a hold. Returns the id of the last release, whose reply waits for any dialog.
    fn start_clicks(&mut self, point: Point, button: &str, clicks: u32) -> u64 {
        self.move_to(point);
        let mut release = 0;
        for count in 1..=clicks {
            self.send_mouse("mousePressed", point, button, count);
            release = self.send_mouse("mouseReleased", point, button, count);
        }
        release
    }

    fn send_mouse(&mut self, kind: &str, point: Point, button: &str, count: u32) -> u64 {
        let Point { x, y } = point;
        let event = json!({ "type": kind, "x": x, "y": y, "button": button, "clickCount": count });
        self.send("Input.dispatchMouseEvent", event)
    }

    fn finish_gesture(&mut self, last_command: u64) {
        self.browser.result(last_command);
        pause();
    }
}

/// The keyboard.
impl Person {
    /// Types key by key. A tab, a line break or an escape is that key.
    pub fn types(&mut self, typed: &str) {
        for letter in typed.chars() {
            self.press(match letter {
                '\t' => json!({ "key": "Tab", "windowsVirtualKeyCode": 9 }),
                '\n' => json!({ "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13 }),
                '\x1b' => json!({ "key": "Escape", "windowsVirtualKeyCode": 27 }),
                _ => json!({ "key": letter, "text": letter }),
            });
        }
        pause();
    }

    /// Presses Tab until a control with this text or label has the focus, and takes presses.
    #[track_caller]
    pub fn tabs_to(&mut self, name: &str) {
        let names = "[document.activeElement].flatMap((it) => \
                     [it.ariaLabel, it.labels?.[0]?.firstChild.data, it.textContent])";
        until(name, || {
            self.press(json!({ "key": "Tab", "windowsVirtualKeyCode": 9 }));
            self.reads(&format!("{names}.includes({name:?})")) == true
        });
        self.waits_for("!document.activeElement.ariaDisabled");
    }

    /// Opens a native select, and takes the option below the chosen one.
    #[track_caller]
    pub fn choose_next(&mut self, name: &str) {
        self.click(name);
        self.waits_for("document.querySelector('select:open')");
        self.press(json!({ "key": "ArrowDown", "windowsVirtualKeyCode": 40 }));
        self.types("\n");
    }

    /// Selects this many characters before the caret.
    pub fn select_back(&mut self, characters: usize) {
        for _ in 0..characters {
            self.press(
                json!({ "key": "ArrowLeft", "windowsVirtualKeyCode": 37, "modifiers": SHIFT }),
            );
        }
        pause();
    }

    /// Enters text with no key presses, as an input method does.
    pub fn composes(&mut self, composed: &str) {
        self.call("Input.insertText", json!({ "text": composed }));
    }

    /// Presses a letter with Control held.
    pub fn press_control(&mut self, letter: char) {
        let code = u32::from(letter.to_ascii_uppercase());
        // On macOS the browser does not edit on a synthetic shortcut unless it is told to.
        let commands: &[&str] = match letter {
            'c' => &["copy"],
            'v' => &["paste"],
            _ => &[],
        };
        self.press(json!({
            "key": letter,
            "windowsVirtualKeyCode": code,
            "modifiers": CONTROL,
            "commands": commands,
        }));
        pause();
    }

    fn press(&mut self, mut event: Value) {
        for kind in ["keyDown", "keyUp"] {
            event["type"] = kind.into();
            self.call("Input.dispatchKeyEvent", event.clone());
        }
    }
}

fn name_of(node: &Value) -> &str {
    node["name"]["value"].as_str().unwrap_or_default().trim()
}

fn pause() {
    std::thread::sleep(PAUSE);
}
