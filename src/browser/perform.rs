//! The one executor. All input goes through [`Page::perform`], which says whether it arrived.

use std::path::PathBuf;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType as Mouse, MouseButton,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::keyboard::{self, Prepared, prepared};
use super::state::PageEvent;
use super::{Frame, Located, OrMoved, Page, PageError, Readiness, ReadyElement};
use crate::domain::element::query::Query;
use crate::domain::routine::{Click, KeyPress, Modifiers};

/// The guard reports as the first event arrives, so this is only reached when the event went nowhere.
const VERDICT_WITHIN: Duration = Duration::from_secs(2);
/// How long a checkbox, a file chooser or a list of options may take to respond.
pub(super) const RESPOND_WITHIN: Duration = Duration::from_secs(3);
/// The longest that editors commonly wait before they hand their text to the form.
const MIRRORED_WITHIN: Duration = Duration::from_millis(1200);
const DRAG_MOVES: u32 = 15;
/// Sortable lists decide on a timer where a dragged item belongs.
const DRAG_REST: Duration = Duration::from_millis(120);

/// Input for an element.
pub enum InputAction<'a> {
    Click(Click, Modifiers),
    /// Presses, and lets go after this long.
    Hold(Duration),
    Hover,
    /// Replaces the text. `masked` fields get it key by key; a `secret` is never typed twice.
    Fill {
        text: &'a str,
        masked: bool,
        secret: bool,
    },
    /// Types key by key, with a pause after each.
    Type(&'a str, Duration),
    Press(&'a KeyPress),
    Choose(&'a [String]),
    Check(bool),
    Upload(&'a [PathBuf]),
    /// Drags it to a point of its frame.
    Drag((f64, f64)),
}

/// Whether input arrived. Only `NotSent` may ever be tried again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Nothing reached the page, for this reason.
    NotSent(String),
    Sent,
    /// It arrived, and the control did not take it.
    Refused(String),
    Unknown,
}

fn mouse(
    kind: Mouse,
    (x, y): (f64, f64),
    button: MouseButton,
    held: Modifiers,
    count: i64,
) -> Prepared {
    let buttons = if kind == Mouse::MouseReleased || button == MouseButton::None {
        0
    } else {
        1 + i64::from(button == MouseButton::Right)
    };
    prepared(DispatchMouseEventParams {
        button: Some(button),
        buttons: Some(buttons),
        modifiers: Some(held.0.into()),
        click_count: Some(count),
        ..DispatchMouseEventParams::new(kind, x, y)
    })
}

fn moved(point: (f64, f64)) -> Prepared {
    mouse(Mouse::MouseMoved, point, MouseButton::None, Modifiers(0), 0)
}

impl Page {
    /// Sends input to an element that [`Page::locate`] has just readied.
    pub async fn perform(
        &self,
        spot: &ReadyElement,
        stroke: &InputAction<'_>,
    ) -> Result<Delivery, PageError> {
        if spot.control == "editor" {
            *crate::sys::sync::lock(&self.edited) = Some(spot.frame.clone());
        }
        match *stroke {
            InputAction::Click(click, held) => self.click(spot, click, held).await,
            InputAction::Hold(time) => self.drag(spot, None, time).await,
            InputAction::Hover => {
                let Some(point) = self.aim(spot, 0).await? else {
                    return Ok(Delivery::NotSent("its frame is covered".into()));
                };
                // Some menus wait for the pointer to move within them.
                self.send(vec![moved((point.0 - 1.0, point.1)), moved(point)])
                    .await?;
                Ok(Delivery::Sent)
            }
            // Other recorders write a select's value as if it were typed.
            InputAction::Fill {
                text,
                secret: false,
                ..
            } if spot.control == "select" => self.choose(spot, &[text.to_owned()], true).await,
            InputAction::Fill {
                text,
                masked,
                secret,
            } => self.fill(spot, text, masked, secret).await,
            InputAction::Type(text, pause) => {
                let key = |letter| {
                    if letter == '\n' {
                        keyboard::named("Enter")
                    } else {
                        keyboard::character(letter)
                    }
                };
                self.type_keys(spot, text.chars().map(key).collect(), pause)
                    .await
            }
            InputAction::Press(key) => self.guarded(spot, keyboard::press(key)).await,
            InputAction::Choose(labels) if spot.control == "select" => {
                self.choose(spot, labels, false).await
            }
            InputAction::Choose(labels) if spot.control == "radios" => {
                self.choose_radio(spot, labels).await
            }
            InputAction::Choose(labels) => self.choose_in_widget(spot, labels).await,
            InputAction::Check(wanted) => self.check(spot, wanted).await,
            InputAction::Upload(files) => self.upload(spot, files).await,
            InputAction::Drag(to) => self.drag(spot, Some(to), DRAG_REST).await,
        }
    }

    /// Waits until the page has taken in what was typed into an editor, so that a save includes it.
    pub async fn flush_editor(&self) -> Result<(), PageError> {
        let Some(frame) = crate::sys::sync::lock(&self.edited).take() else {
            return Ok(());
        };
        self.call::<Value>(
            &frame,
            "editorMirrored",
            json!([MIRRORED_WITHIN.as_millis() as u64]),
        )
        .await
        .or_moved()
        .map(drop)
    }

    /// Moves the pointer to the tab's corner, off any tooltip or menu that it keeps open.
    pub async fn rest_pointer(&self) -> Result<(), PageError> {
        self.send(vec![moved((0.0, 0.0))]).await
    }

    /// Closes the menu that a control has opened: with the control, or with Escape where the menu covers it.
    pub async fn close_popup(&self, frame: &Frame, opener: u32) -> Result<(), PageError> {
        match self
            .locate(
                frame,
                &[Query::node(opener)],
                Readiness::Pointer,
                None,
                RESPOND_WITHIN / 10,
            )
            .await?
            .outcome
        {
            Located::Ready(spot) => self
                .click(&spot, Click::Single, Modifiers(0))
                .await
                .map(drop),
            _ => self.send(keyboard::named("Escape")).await,
        }
    }

    /// Sends commands all at once: awaited one by one, a mouse move waits for the next frame.
    async fn send(&self, commands: Vec<Prepared>) -> Result<(), PageError> {
        let tab = self.tab()?;
        let replies = join_all(
            commands
                .into_iter()
                .map(|(method, params)| tab.call(&method, params))
                .collect::<Vec<_>>(),
        )
        .await;
        // A tab that the input closed answers with an error.
        replies
            .into_iter()
            .try_for_each(|reply| reply.map_err(PageError::from).or_moved().map(drop))
    }

    pub(super) async fn guarded(
        &self,
        spot: &ReadyElement,
        commands: Vec<Prepared>,
    ) -> Result<Delivery, PageError> {
        self.send(commands).await?;
        let verdict = self.until(VERDICT_WITHIN, |state| {
            state.log.iter().find_map(|(_, _, signal)| match signal {
                PageEvent::Message(_, message)
                    if message["kind"] == "guard" && message["token"] == spot.token =>
                {
                    message["hit"].as_bool()
                }
                _ => None,
            })
        });
        let verdict = verdict.await;
        if verdict != Some(true)
            || (self.is_nested(&spot.frame) && !self.is_navigating(&spot.frame))
        {
            self.disarm(&spot.frame).await;
        }
        Ok(match verdict {
            Some(true) => Delivery::Sent,
            Some(false) => Delivery::NotSent("something else got in the way".into()),
            None => Delivery::Unknown,
        })
    }

    async fn aim(&self, spot: &ReadyElement, token: u64) -> Result<Option<(f64, f64)>, PageError> {
        let Some(point) = spot.point else {
            return Ok(None);
        };
        Ok(self
            .point_in_tab(&spot.frame, point, token)
            .await
            .or_moved()?
            .flatten())
    }

    pub(super) async fn click(
        &self,
        spot: &ReadyElement,
        click: Click,
        held: Modifiers,
    ) -> Result<Delivery, PageError> {
        let Some(point) = self.aim(spot, spot.token).await? else {
            self.disarm(&spot.frame).await;
            return Ok(Delivery::NotSent("its frame is covered".into()));
        };
        let button = if click == Click::Right {
            MouseButton::Right
        } else {
            MouseButton::Left
        };
        let presses = (1..=1 + i64::from(click == Click::Double)).flat_map(|count| {
            [Mouse::MousePressed, Mouse::MouseReleased]
                .map(|kind| mouse(kind, point, button.clone(), held, count))
        });
        self.guarded(spot, std::iter::once(moved(point)).chain(presses).collect())
            .await
    }

    /// Sends each key after the page has dealt with the last, as editors and masks expect.
    pub(super) async fn type_keys(
        &self,
        spot: &ReadyElement,
        keys: Vec<Vec<Prepared>>,
        pause: Duration,
    ) -> Result<Delivery, PageError> {
        let mut keys = keys.into_iter();
        let Some(first) = keys.next() else {
            self.disarm(&spot.frame).await;
            return Ok(Delivery::Sent);
        };
        let delivery = self.guarded(spot, first).await?;
        for key in keys.filter(|_| delivery == Delivery::Sent) {
            if !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            self.send(key).await?;
        }
        Ok(delivery)
    }

    pub(super) async fn ready(
        &self,
        spot: &ReadyElement,
        queries: &[Query],
        need: Readiness,
        wait: Duration,
    ) -> Result<Option<ReadyElement>, PageError> {
        let look = self
            .locate(&spot.frame, queries, need, None, wait)
            .await
            .or_moved()?;
        Ok(look.and_then(|look| {
            if let Located::Ready(spot) = look.outcome {
                Some(spot)
            } else {
                None
            }
        }))
    }

    /// Presses, moves to a point if there is one, rests, and lets go.
    async fn drag(
        &self,
        spot: &ReadyElement,
        to: Option<(f64, f64)>,
        rest: Duration,
    ) -> Result<Delivery, PageError> {
        let (Some(end), Some(start)) = (
            self.point_in_tab(&spot.frame, to.or(spot.point).unwrap_or_default(), 0)
                .await?,
            self.aim(spot, spot.token).await?,
        ) else {
            return Ok(Delivery::NotSent("its frame is covered".into()));
        };
        let event = |kind, point| mouse(kind, point, MouseButton::Left, Modifiers(0), 1);
        let pressed = self
            .guarded(spot, vec![moved(start), event(Mouse::MousePressed, start)])
            .await?;
        if pressed != Delivery::Sent {
            self.send(vec![event(Mouse::MouseReleased, start)]).await?;
            return Ok(pressed);
        }
        for step in (1..=DRAG_MOVES).filter(|_| to.is_some()) {
            let share = f64::from(step) / f64::from(DRAG_MOVES);
            self.send(vec![event(
                Mouse::MouseMoved,
                (
                    start.0 + (end.0 - start.0) * share,
                    start.1 + (end.1 - start.1) * share,
                ),
            )])
            .await?;
            self.drain(&spot.frame).await.or_moved()?;
        }
        tokio::time::sleep(rest).await;
        self.send(vec![event(Mouse::MouseMoved, end)]).await?;
        self.send(vec![event(Mouse::MouseReleased, end)]).await?;
        Ok(Delivery::Sent)
    }
}
