//! The tools that send input. Each action that works becomes a step, and one that fails leaves no trace.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::ToolRunner;
use super::sight::Seen;
use crate::browser::dom::ReadyState;
use crate::browser::dom::inspect::{self, Events};
use crate::browser::downloads::{self, Demand};
use crate::browser::input::{self, Entry};
use crate::browser::watcher::Meaning;
use crate::browser::{
    Delivery, DialogAnswerer, Dom, InputAction, Located, OrMoved, Page, Readiness, ReadyElement,
    frames, history, idle,
};
use crate::domain::element::query::Query;
use crate::domain::element::{Kind, ListenerScope};
use crate::domain::evidence::{Held, Response};
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Click, Gesture, Go, KeyPress, Modifiers, Template, Values};
use crate::domain::transcript::EventKind;
use crate::domain::words::lexicon::Actions;
use crate::store::secrets;
use crate::store::secrets::totp::Totp;

const READY_WITHIN: Duration = Duration::from_secs(5);
const LOAD_WITHIN: Duration = Duration::from_secs(30);
const SETTLE_WITHIN: Duration = Duration::from_secs(10);
const STILL: Duration = Duration::from_millis(150);
const NETWORK_IDLE: Duration = Duration::from_millis(500);
const AUTOSAVE_WITHIN: Duration = Duration::from_secs(2);
const LONGEST_KEY_PAUSE_MS: u64 = 2000;
const FIELDS: [&str; 5] = ["textbox", "searchbox", "combobox", "spinbutton", "listbox"];

fn texts(value: &Value) -> Vec<String> {
    serde_json::from_value(value.clone()).unwrap_or_default()
}

impl ToolRunner {
    /// Gives the transcript what the browser has reported since it was last asked.
    pub(super) async fn catch_up(&mut self, page: &Page) {
        for stamped in page.take_events() {
            if let Meaning::Events(events) = self.watcher.interpret(page, stamped).await {
                for event in events {
                    self.transcript.push(event);
                }
            }
        }
    }

    async fn begin(&mut self, page: &Page, arguments: &Value) {
        self.catch_up(page).await;
        let answer = arguments["dialog"].as_str().map(|answer| {
            let reply = (answer != "dismiss").then(|| {
                if answer == "accept" {
                    String::new()
                } else {
                    answer.to_owned()
                }
            });
            Box::new(move |_: &str| Ok(reply.clone())) as DialogAnswerer
        });
        page.begin_observing(answer.into_iter().collect());
    }

    /// Waits for what an action set off, and says what is worth knowing of it.
    async fn conclude(
        &mut self,
        page: &Page,
        did: Option<(Instant, usize, EventKind)>,
    ) -> Outcome<String> {
        idle::wait(page, STILL, SETTLE_WITHIN).await?;
        if let Some(tab) = page
            .observed()
            .opened_tab
            .filter(|_| page.observed().held.is_empty())
        {
            page.switch_to(tab, Duration::ZERO).await;
            idle::wait(page, STILL, SETTLE_WITHIN).await?;
        }
        let seen = page.observed();
        let refusal = |answered: &Response| {
            answered
                .refusal()
                .map(|why| format!("{} with {why}", answered.request))
        };
        let refused = seen.last_document().and_then(refusal);
        let refused = refused.or_else(|| seen.writes().find_map(refusal).filter(|_| did.is_some()));
        let failure = match (seen.held.first(), &seen.unanswered_dialog, refused) {
            (Some(Held::Origin(origin)), ..) => Some(self.bounds.out_of_bounds(origin)),
            (Some(Held::Write(request)), ..) => {
                self.refused = Some(request.clone());
                Some(Failure::usage(format!(
                    "{request} would change data, and the user did not allow it; it was not sent"
                )))
            }
            (_, Some(why), _) => Some(
                Failure::new(FailureKind::Dialog, format!("{why}, so it was dismissed"))
                    .hint("Do it again with `dialog` to answer it."),
            ),
            (.., Some(why)) => Some(Failure::site_down(format!("the site answered {why}"))),
            _ => None,
        };
        let mut notes: String = seen
            .dialogs
            .iter()
            .map(|said| format!("A dialog said {said:?}.\n"))
            .collect();
        // An action whose write went through is done, whatever followed, and must not be tried again.
        match (
            failure,
            seen.writes().find(|write| write.refusal().is_none()),
        ) {
            (Some(failure), None) => return Err(failure),
            (Some(failure), Some(write)) => {
                notes += &format!(
                    "{} was sent; do not repeat it. After it, {failure}.\n",
                    write.request
                )
            }
            (None, Some(_)) => self.refused = None,
            (None, None) => {}
        }
        for each in downloads::wait(page, Demand::Optional, SETTLE_WITHIN).await? {
            let path = downloads::keep(&each, None, &Values::default(), &self.downloads)?;
            notes += &format!("Downloaded {}.\n", path.display());
            self.saved.push(path);
        }
        if let Some((at, tab, what)) = did {
            self.transcript.push(self.watcher.event(at, tab, what));
        }
        self.catch_up(page).await;
        Ok(notes)
    }

    /// Leaves time for a field that was just filled to save itself.
    pub(super) async fn linger(&mut self, page: &Page) -> Outcome<String> {
        let Some(entered) = self.entered.take() else {
            return Ok(String::new());
        };
        tokio::time::sleep(AUTOSAVE_WITHIN.saturating_sub(entered.elapsed())).await;
        self.conclude(page, None).await
    }

    pub(super) async fn visit(&mut self, page: &Page, arguments: &Value) -> Outcome<String> {
        let address = self
            .bounds
            .address(arguments.text("url").trim(), &page.address())?;
        self.begin(page, arguments).await;
        let at = Instant::now();
        let loading = async {
            let error = page.navigate(&address).await?;
            let ready = if arguments["wait_until"] == "load" {
                ReadyState::Complete
            } else {
                ReadyState::Interactive
            };
            while error.is_none()
                && !Dom::main(page)
                    .ready_state()
                    .await
                    .or_moved()?
                    .is_some_and(|state| state >= ready)
            {
                page.next_event(STILL / 6).await;
            }
            Ok::<_, Box<Failure>>(error)
        };
        if let Some(error) = tokio::time::timeout(LOAD_WITHIN, loading)
            .await
            .unwrap_or_else(|_| Ok(Some("it did not load in time".into())))?
        {
            idle::wait(page, STILL, READY_WITHIN).await?;
            return Err(Failure::site_down(format!("can't open {address}: {error}")));
        }
        if arguments["wait_until"] == "networkidle" {
            idle::wait(page, NETWORK_IDLE, LOAD_WITHIN).await?;
        }
        idle::wait(page, Duration::ZERO, SETTLE_WITHIN).await?;
        // An address that gives a download leads to no page, so nothing else would write its step.
        let opened = page
            .observed()
            .addresses
            .is_empty()
            .then(|| (at, page.current_tab(), EventKind::Opened(address)));
        self.conclude(page, opened).await
    }

    pub(super) async fn back(&mut self, page: &Page) -> Outcome<String> {
        self.begin(page, &Value::Null).await;
        if !history::go(page, Go::Back).await? {
            return Err(Failure::usage("there is no page to go back to"));
        }
        history::wait_for_arrival(page, SETTLE_WITHIN).await;
        self.conclude(page, None).await
    }

    /// The text that a value stands for. A secret is looked up by name, and stays on the origin where it was first typed.
    async fn reveal(&mut self, value: &Template, origin: &str) -> Outcome<String> {
        let mut values = Values::default();
        for name in value.secrets() {
            let home = self
                .secret_homes
                .entry(name.to_owned())
                .or_insert_with(|| origin.to_owned());
            if home != origin || origin == "null" {
                return Err(Failure::new(
                    FailureKind::SecretOrigin,
                    format!(
                        "the secret `{name}` belongs to {home}, and the field is on {origin}; it was not typed"
                    ),
                ));
            }
            let secret = match &self.secrets {
                Some(known) => known
                    .get(name)
                    .cloned()
                    .ok_or_else(|| Failure::usage(format!("this task has no secret `{name}`")))?,
                None => secrets::find(name, &self.workspace.0, &self.config).await?,
            };
            self.redactor.add(&secret);
            let now = std::time::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs();
            let secret = Totp::parse(&secret)
                .map_err(Failure::usage)?
                .map_or(secret, |totp| totp.code(now));
            self.redactor.add(&secret);
            values.secrets.insert(name.to_owned(), secret);
        }
        Ok(value.render(&values))
    }

    /// The element and the gesture that a tool's arguments ask for.
    async fn intent(
        &mut self,
        page: &Page,
        verb: &str,
        arguments: &Value,
    ) -> Outcome<(Seen, Gesture)> {
        let click = match arguments.text("button") {
            "double" => Click::Double,
            "right" => Click::Right,
            _ => Click::Single,
        };
        if let Some((x, y)) = arguments["x"].as_u64().zip(arguments["y"].as_u64()) {
            let seen = self.sight.at(page, x, y).await?;
            let at = seen
                .item
                .view
                .map(|[left, top, ..]| (x as i32 - left, y as i32 - top));
            return Ok((seen, Gesture::Click(click, Modifiers(0), at)));
        }
        let seen = match arguments.get("target") {
            None if verb == "press" => self.sight.focused(page).await?,
            None => return Err(Failure::usage("give `target`, or `x` and `y`")),
            Some(_) => {
                self.sight
                    .find(
                        page,
                        arguments,
                        if matches!(verb, "fill" | "select") {
                            &FIELDS
                        } else {
                            &[]
                        },
                    )
                    .await?
            }
        };
        let literal = |name: &str| {
            texts(&arguments[name])
                .iter()
                .map(|text| Template::text(text))
                .collect()
        };
        let value = arguments.text("value");
        if let Some(error) = Template::parse(value)
            .err()
            .filter(|_| value.contains("${secrets."))
        {
            return Err(Failure::usage(error));
        }
        Ok((
            seen,
            match verb {
                "fill" => Gesture::Fill(
                    Template::parse(value)
                        .ok()
                        .filter(|value| {
                            value.secrets().next().is_some() && value.variables().next().is_none()
                        })
                        .unwrap_or_else(|| Template::text(value)),
                ),
                "select" => Gesture::Select(literal("value")),
                "upload" => Gesture::Upload(literal("paths")),
                "press" => {
                    Gesture::Press(KeyPress::parse(arguments.text("key")).map_err(Failure::usage)?)
                }
                "hover" => Gesture::Hover,
                _ => Gesture::Click(click, Modifiers(0), None),
            },
        ))
    }

    async fn ready(page: &Page, seen: &Seen, gesture: &Gesture) -> Outcome<ReadyElement> {
        let (need, at) = Readiness::of(gesture);
        match Dom::new(page, &seen.frame)
            .locate(
                &[Query::node(seen.item.node.unwrap_or_default())],
                need,
                at,
                READY_WITHIN,
            )
            .await?
            .located
        {
            Located::Ready(spot) => Ok(spot),
            Located::Blocked(blocked) => Err(Failure::new(
                FailureKind::TargetBlocked,
                format!("{} is {blocked}", seen.called()),
            )),
            _ => Err(Failure::new(
                FailureKind::TargetGone,
                format!("{} has gone", seen.called()),
            )
            .hint("Take a snapshot.")),
        }
    }

    pub(super) async fn act(
        &mut self,
        page: &Page,
        verb: &str,
        arguments: &Value,
        approved: &std::sync::atomic::AtomicBool,
    ) -> Outcome<String> {
        let (seen, mut gesture) = self.intent(page, verb, arguments).await?;
        let node = seen.item.node.unwrap_or_default();
        let description = Dom::new(page, &seen.frame).describe(node).await?;
        let element = &description.element;
        if verb == "fill" && element.kind() != Kind::Text && element.tag != "select" {
            return Err(Failure::usage(format!("{element} takes no text")));
        }
        // Some sites delete on a plain link, which no held-back write would catch.
        if let Some(ask) = self
            .ask
            .as_ref()
            .filter(|_| verb == "click" && Actions::of(&element.label).is_harmful())
        {
            if !ask(format!("click {element}")).await {
                self.refused = Some(format!("clicking {element}"));
                return Err(Failure::usage(format!(
                    "the user did not allow clicking {element}"
                )));
            }
            self.refused = None;
            approved.store(true, std::sync::atomic::Ordering::Relaxed);
        }
        let text = if let Gesture::Fill(value) = &gesture {
            self.reveal(value, &description.origin).await?
        } else {
            String::new()
        };
        let secret =
            element.secret || matches!(&gesture, Gesture::Fill(value) if value.as_text().is_none());
        if secret {
            self.redactor.add(&text);
        }
        let files = texts(&arguments["paths"])
            .iter()
            .map(|path| self.bounds.file(&self.workspace.0, path))
            .collect::<Outcome<Vec<_>>>()?;
        if let Some(missing) = files.iter().find(|file| !file.is_file()) {
            return Err(Failure::usage(format!(
                "there is no file {}",
                missing.display()
            )));
        }
        let wired = verb == "click" && element.href.is_empty() && element.kind() != Kind::Text;
        let wiring = if wired {
            inspect::listener_scope(
                &Dom::new(page, &seen.frame),
                node,
                Events::Pointer,
                ListenerScope::Document,
            )
            .await
            .unwrap_or_default()
        } else {
            ListenerScope::None
        };
        let (frame, labels) = (
            frames::label(page, &seen.frame).await?,
            texts(&arguments["value"]),
        );
        let mut spot = Self::ready(page, &seen, &gesture).await?;
        if let (Gesture::Click(Click::Single, _, None), Some(checked)) = (&gesture, spot.checked) {
            gesture = Gesture::Check(!checked || element.role == "radio");
        }
        self.begin(page, arguments).await;
        let (at, tab) = (Instant::now(), page.current_tab());
        let stroke = match &gesture {
            Gesture::Fill(_) if let Some(pause) = arguments["delay_ms"].as_u64() => {
                input::perform(
                    page,
                    &spot,
                    &InputAction::Fill(Entry {
                        text: "",
                        masked: false,
                        secret,
                    }),
                )
                .await?;
                spot = Self::ready(page, &seen, &gesture).await?;
                InputAction::Type(
                    &text,
                    Duration::from_millis(pause.min(LONGEST_KEY_PAUSE_MS)),
                )
            }
            Gesture::Fill(_) => InputAction::Fill(Entry {
                text: &text,
                masked: false,
                secret,
            }),
            Gesture::Select(_) => InputAction::Choose(&labels),
            Gesture::Upload(_) => InputAction::Upload(&files),
            Gesture::Press(key) => InputAction::Press(key),
            Gesture::Check(wanted) => InputAction::Check(*wanted),
            Gesture::Click(click, held, _) => InputAction::Click(*click, *held),
            _ => InputAction::Hover,
        };
        match input::perform(page, &spot, &stroke)
            .await
            .or_moved()?
            .unwrap_or(Delivery::Unknown)
        {
            Delivery::Sent => {}
            Delivery::NotSent(why) | Delivery::Refused(why) => {
                return Err(Failure::new(
                    FailureKind::NoEffect,
                    format!("{element}: {why}"),
                ));
            }
            Delivery::Unknown => {
                return Err(Failure::new(
                    FailureKind::Uncertain,
                    "the input was sent, and whether it arrived is not known",
                )
                .hint("Take a snapshot before you repeat it."));
            }
        }
        self.entered = matches!(
            gesture,
            Gesture::Fill(_) | Gesture::Select(_) | Gesture::Check(_)
        )
        .then(Instant::now);
        let did = match gesture {
            Gesture::Press(key) if matches!(element.tag.as_str(), "body" | "html") => {
                EventKind::Pressed(key)
            }
            gesture => EventKind::Did(Box::new(description), gesture, frame, wiring),
        };
        self.conclude(page, Some((at, tab, did))).await
    }
}
