//! The one executor. All input goes through [`Page::perform`], which says whether it arrived.

use std::path::PathBuf;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::input::{
    DispatchMouseEventParams, DispatchMouseEventType as Mouse, MouseButton,
};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::frames::value;
use super::keyboard::{self, Prepared, prepared};
use super::state::Signal;
use super::{Frame, Need, OrMoved, Page, PageError, Sighting, Spot};
use crate::query::Query;
use crate::routine::{Click, Key, Modifiers};
use crate::words;

/// The guard reports as the first event arrives, so this is only reached when the event went nowhere.
const VERDICT_WITHIN: Duration = Duration::from_secs(2);
/// How long a checkbox, a file chooser or a list of options may take to respond.
const RESPOND_WITHIN: Duration = Duration::from_secs(3);
/// The longest that editors commonly wait before they hand their text to the form.
const MIRRORED_WITHIN: Duration = Duration::from_millis(1200);
const DRAG_MOVES: u32 = 15;
/// Sortable lists decide on a timer where a dragged item belongs.
const DRAG_REST: Duration = Duration::from_millis(120);
/// Inputs whose parts depend on the locale, and which take no typed text.
const PICKERS: [&str; 7] = ["date", "time", "datetime-local", "month", "week", "color", "range"];

/// Input for an element.
pub enum Stroke<'a> {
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
    Press(&'a Key),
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

fn mouse(kind: Mouse, (x, y): (f64, f64), button: MouseButton, held: Modifiers, count: i64) -> Prepared {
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

/// Whether a field holds what was typed, allowing for the punctuation, case and decimals that it adds.
fn holds(value: &str, typed: &str, masked: bool) -> bool {
    let number = |text: &str| text.replace(',', "").trim().parse::<f64>().ok();
    let (held, wanted) = (words::squash(value), words::squash(typed));
    match number(value).zip(number(typed)).filter(|_| !masked) {
        Some((held, wanted)) => held == wanted,
        None => {
            held == wanted || (masked && !wanted.is_empty() && held.contains(&wanted) && held.len() - wanted.len() <= 3)
        }
    }
}

impl Page {
    /// Sends input to an element that [`Page::locate`] has just readied.
    pub async fn perform(&self, spot: &Spot, stroke: &Stroke<'_>) -> Result<Delivery, PageError> {
        if spot.control == "editor" {
            *crate::cdp::lock(&self.edited) = Some(spot.frame.clone());
        }
        match *stroke {
            Stroke::Click(click, held) => self.click(spot, click, held).await,
            Stroke::Hold(time) => self.drag(spot, None, time).await,
            Stroke::Hover => {
                let Some(point) = self.aim(spot, 0).await? else {
                    return Ok(Delivery::NotSent("its frame is covered".into()));
                };
                // Some menus wait for the pointer to move within them.
                self.send(vec![moved((point.0 - 1.0, point.1)), moved(point)]).await?;
                Ok(Delivery::Sent)
            }
            // Other recorders write a select's value as if it were typed.
            Stroke::Fill { text, secret: false, .. } if spot.control == "select" => {
                self.choose(spot, &[text.to_owned()], true).await
            }
            Stroke::Fill { text, masked, secret } => self.fill(spot, text, masked, secret).await,
            Stroke::Type(text, pause) => {
                let key = |letter| if letter == '\n' { keyboard::named("Enter") } else { keyboard::character(letter) };
                self.type_keys(spot, text.chars().map(key).collect(), pause).await
            }
            Stroke::Press(key) => self.guarded(spot, keyboard::press(key)).await,
            Stroke::Choose(labels) if spot.control == "select" => self.choose(spot, labels, false).await,
            Stroke::Choose(labels) if spot.control == "radios" => self.choose_radio(spot, labels).await,
            Stroke::Choose(labels) => self.choose_in_widget(spot, labels).await,
            Stroke::Check(wanted) => self.check(spot, wanted).await,
            Stroke::Upload(files) => self.upload(spot, files).await,
            Stroke::Drag(to) => self.drag(spot, Some(to), DRAG_REST).await,
        }
    }

    /// Waits until the page has taken in what was typed into an editor, so that a save includes it.
    pub async fn flush_editor(&self) -> Result<(), PageError> {
        let Some(frame) = crate::cdp::lock(&self.edited).take() else { return Ok(()) };
        self.call::<Value>(&frame, "editorMirrored", json!([MIRRORED_WITHIN.as_millis() as u64]))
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
        match self.locate(frame, &[Query::node(opener)], Need::Pointer, None, RESPOND_WITHIN / 10).await?.outcome {
            Sighting::Ready(spot) => self.click(&spot, Click::Single, Modifiers(0)).await.map(drop),
            _ => self.send(keyboard::named("Escape")).await,
        }
    }

    /// Sends commands all at once: awaited one by one, a mouse move waits for the next frame.
    async fn send(&self, commands: Vec<Prepared>) -> Result<(), PageError> {
        let tab = self.tab()?;
        let replies =
            join_all(commands.into_iter().map(|(method, params)| tab.call(&method, params)).collect::<Vec<_>>()).await;
        // A tab that the input closed answers with an error.
        replies.into_iter().try_for_each(|reply| reply.map_err(PageError::from).or_moved().map(drop))
    }

    async fn guarded(&self, spot: &Spot, commands: Vec<Prepared>) -> Result<Delivery, PageError> {
        self.send(commands).await?;
        let verdict = self.until(VERDICT_WITHIN, |state| {
            state.log.iter().find_map(|(_, _, signal)| match signal {
                Signal::Message(_, message) if message["kind"] == "guard" && message["token"] == spot.token => {
                    message["hit"].as_bool()
                }
                _ => None,
            })
        });
        let verdict = verdict.await;
        if verdict != Some(true) || (self.is_nested(&spot.frame) && !self.is_navigating(&spot.frame)) {
            self.disarm(&spot.frame).await;
        }
        Ok(match verdict {
            Some(true) => Delivery::Sent,
            Some(false) => Delivery::NotSent("something else got in the way".into()),
            None => Delivery::Unknown,
        })
    }

    async fn aim(&self, spot: &Spot, token: u64) -> Result<Option<(f64, f64)>, PageError> {
        let Some(point) = spot.point else { return Ok(None) };
        Ok(self.point_in_tab(&spot.frame, point, token).await.or_moved()?.flatten())
    }

    async fn click(&self, spot: &Spot, click: Click, held: Modifiers) -> Result<Delivery, PageError> {
        let Some(point) = self.aim(spot, spot.token).await? else {
            self.disarm(&spot.frame).await;
            return Ok(Delivery::NotSent("its frame is covered".into()));
        };
        let button = if click == Click::Right { MouseButton::Right } else { MouseButton::Left };
        let presses = (1..=1 + i64::from(click == Click::Double)).flat_map(|count| {
            [Mouse::MousePressed, Mouse::MouseReleased].map(|kind| mouse(kind, point, button.clone(), held, count))
        });
        self.guarded(spot, std::iter::once(moved(point)).chain(presses).collect()).await
    }

    /// Sends each key after the page has dealt with the last, as editors and masks expect.
    async fn type_keys(&self, spot: &Spot, keys: Vec<Vec<Prepared>>, pause: Duration) -> Result<Delivery, PageError> {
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

    async fn ready(
        &self,
        spot: &Spot,
        queries: &[Query],
        need: Need,
        wait: Duration,
    ) -> Result<Option<Spot>, PageError> {
        let look = self.locate(&spot.frame, queries, need, None, wait).await.or_moved()?;
        Ok(look.and_then(|look| if let Sighting::Ready(spot) = look.outcome { Some(spot) } else { None }))
    }

    async fn fill(&self, spot: &Spot, text: &str, masked: bool, secret: bool) -> Result<Delivery, PageError> {
        if PICKERS.contains(&spot.control.as_str()) {
            let taken: bool = self.call(&spot.frame, "setValue", json!([spot.node, text])).await?;
            return Ok(if taken {
                Delivery::Sent
            } else {
                Delivery::Refused(format!(
                    "a {} field does not take that value; write dates as 2031-05-28 and times as 14:30",
                    spot.control
                ))
            });
        }
        if secret {
            self.call::<Value>(&spot.frame, "markSecret", json!([spot.node])).await?;
        }
        if spot.one_character && text.chars().count() > 1 {
            return self.fill_boxes(spot, text).await;
        }
        let by_keys =
            || std::iter::once(keyboard::named("Delete")).chain(text.chars().map(keyboard::character)).collect();
        let delivery = match spot.control.as_str() {
            "editor" => {
                self.type_keys(
                    spot,
                    vec![
                        keyboard::select_all(),
                        if text.is_empty() { keyboard::named("Delete") } else { keyboard::insert(text) },
                    ],
                    Duration::ZERO,
                )
                .await?
            }
            _ if masked => self.type_keys(spot, by_keys(), Duration::ZERO).await?,
            _ => self.guarded(spot, keyboard::quickly(text)).await?,
        };
        let wrong_value = async || {
            Ok::<_, PageError>(
                self.call::<Option<String>>(&spot.frame, "typedValue", json!([spot.node]))
                    .await
                    .or_moved()?
                    .flatten()
                    .filter(|value| !holds(value, text, masked)),
            )
        };
        if delivery != Delivery::Sent || wrong_value().await?.is_none() {
            return Ok(delivery);
        }
        // A mask that was not recorded may take real keys only. Typing again is safe only while nothing has come of the first time.
        let again = !(secret || masked || spot.control == "editor" || self.observed().is_some());
        if again && let Some(spot) = self.ready(spot, &[Query::node(spot.node)], Need::Fill, Duration::ZERO).await? {
            self.type_keys(&spot, by_keys(), Duration::ZERO).await?;
        }
        self.drain(&spot.frame).await.or_moved()?;
        Ok(match wrong_value().await?.filter(|value| !(value.is_empty() && self.observed().is_some())) {
            Some(_) if secret => Delivery::Refused("the field did not keep the secret as it was typed".into()),
            Some(value) => Delivery::Refused(format!(
                "the field holds {:?} after typing {:?}",
                words::excerpt(&value, 60),
                words::excerpt(text, 60)
            )),
            None => Delivery::Sent,
        })
    }

    async fn fill_boxes(&self, first: &Spot, code: &str) -> Result<Delivery, PageError> {
        let boxes: Vec<u32> = self.call(&first.frame, "codeBoxes", json!([first.node])).await?;
        if boxes.len() != code.chars().count() {
            return Ok(Delivery::NotSent(format!(
                "there are {} boxes for a code of {} characters",
                boxes.len(),
                code.chars().count()
            )));
        }
        for (node, letter) in boxes.into_iter().zip(code.chars()) {
            let Some(spot) = self.ready(first, &[Query::node(node)], Need::Fill, RESPOND_WITHIN).await? else {
                return Ok(Delivery::Refused("one of the code's boxes takes no input".into()));
            };
            self.call::<Value>(&spot.frame, "markSecret", json!([node])).await?;
            if self.guarded(&spot, keyboard::character(letter)).await? != Delivery::Sent {
                return Ok(Delivery::Unknown);
            }
        }
        Ok(Delivery::Sent)
    }

    async fn choose(&self, select: &Spot, labels: &[String], by_value: bool) -> Result<Delivery, PageError> {
        Ok(
            match self
                .call::<Option<Vec<String>>>(&select.frame, "chooseOptions", json!([select.node, labels, by_value]))
                .await
                .or_moved()?
            {
                Some(Some(offered)) => Delivery::NotSent(format!("it has no option {labels:?}; it offers {offered:?}")),
                Some(None) => Delivery::Sent,
                None => Delivery::Unknown,
            },
        )
    }

    async fn choose_radio(&self, group: &Spot, labels: &[String]) -> Result<Delivery, PageError> {
        self.disarm(&group.frame).await;
        let [label] = labels else { return Ok(Delivery::NotSent("it takes exactly one choice".into())) };
        let within = Some(Box::new(Query::node(group.node)));
        let radio = Query { role: "radio".into(), name: Some(label.clone()), within, ..Query::default() };
        match self.ready(group, &[radio], Need::Pointer, RESPOND_WITHIN / 5).await? {
            Some(radio) => self.check(&radio, true).await,
            None => Ok(Delivery::NotSent(format!("it has no option {label:?}"))),
        }
    }

    /// Opens a scripted list and clicks its options, typing to filter it where it shows none at first.
    async fn choose_in_widget(&self, widget: &Spot, labels: &[String]) -> Result<Delivery, PageError> {
        let opened = self.click(widget, Click::Single, Modifiers(0)).await?;
        if opened != Delivery::Sent {
            return Ok(opened);
        }
        for (index, label) in labels.iter().enumerate() {
            let queries = ["option", "menuitemradio", "menuitemcheckbox", "menuitem"].map(|role| Query {
                role: role.into(),
                name: Some(label.clone()),
                ..Query::default()
            });
            let mut option = self.ready(widget, &queries, Need::Pointer, RESPOND_WITHIN / 5).await?;
            if option.is_none() {
                let own = [Query::node(widget.node)];
                if let Some(field) = self
                    .ready(widget, &own, Need::Keys, Duration::ZERO)
                    .await?
                    .filter(|field| matches!(field.control.as_str(), "text" | "search"))
                {
                    self.guarded(&field, keyboard::quickly(label)).await?;
                } else if let Some(closed) =
                    self.ready(widget, &own, Need::Pointer, Duration::ZERO).await?.filter(|_| index > 0)
                {
                    self.click(&closed, Click::Single, Modifiers(0)).await?;
                }
                option = self.ready(widget, &queries, Need::Pointer, RESPOND_WITHIN).await?;
            }
            let Some(option) = option else {
                return Ok(Delivery::Refused(format!("its list has no option {label:?}")));
            };
            if self.click(&option, Click::Single, Modifiers(0)).await? != Delivery::Sent {
                return Ok(Delivery::Refused(format!("the option {label:?} could not be clicked")));
            }
        }
        Ok(Delivery::Sent)
    }

    async fn check(&self, spot: &Spot, wanted: bool) -> Result<Delivery, PageError> {
        match spot.checked {
            None => return Ok(Delivery::NotSent("it is not a checkbox, a switch or a radio button".into())),
            Some(checked) if checked == wanted => {
                self.disarm(&spot.frame).await;
                return Ok(Delivery::Sent);
            }
            Some(_) => {}
        }
        let delivery = self.click(spot, Click::Single, Modifiers(0)).await?;
        let arguments = json!([spot.node, wanted, RESPOND_WITHIN.as_millis() as u64]);
        let refused = delivery == Delivery::Sent
            && self.call(&spot.frame, "becomesChecked", arguments).await.or_moved()? == Some(false);
        Ok(if refused {
            Delivery::Refused(format!("it stayed {} after the click", if wanted { "unticked" } else { "ticked" }))
        } else {
            delivery
        })
    }

    async fn upload(&self, spot: &Spot, files: &[PathBuf]) -> Result<Delivery, PageError> {
        let world = self.world(&spot.frame).await?;
        // A browser takes a file that it can't see as an empty one, so the files are first tried on an input of retread's own.
        let paths: Value = files.iter().map(|file| file.to_string_lossy()).collect();
        let trial = world.invoke("trialInput", Vec::new(), false).await?;
        let _ =
            world.session.call("DOM.setFileInputFiles", json!({ "objectId": trial["objectId"], "files": paths })).await;
        let sizes: Value = files.iter().map(|file| file.metadata().map(|facts| facts.len()).ok()).collect();
        if world.invoke("readableSizes", vec![trial], true).await? != sizes {
            return Err(PageError::OtherDisk);
        }
        let (session, mut params) = if spot.control == "file" {
            self.disarm(&spot.frame).await;
            (world.session.clone(), world.invoke("element", vec![value(spot.node.into())], false).await?)
        } else {
            let intercept =
                |enabled: bool| world.session.call("Page.setInterceptFileChooserDialog", json!({ "enabled": enabled }));
            intercept(true).await?;
            let clicked = self.click(spot, Click::Single, Modifiers(0)).await?;
            let limit = if clicked == Delivery::Sent { RESPOND_WITHIN } else { Duration::ZERO };
            let chooser = self
                .until(limit, |state| {
                    state.log.iter().find_map(|(_, _, signal)| {
                        if let Signal::Chooser(session, node) = signal { Some((session.clone(), *node)) } else { None }
                    })
                })
                .await;
            drop(intercept(false));
            match chooser {
                Some((session, node)) => (self.session(&session), json!({ "backendNodeId": node })),
                None if clicked == Delivery::Sent => {
                    return Ok(Delivery::Refused("clicking it opened no file chooser".into()));
                }
                None => return Ok(clicked),
            }
        };
        params["files"] = paths;
        Ok(session
            .call("DOM.setFileInputFiles", params)
            .await
            .map_or_else(|error| Delivery::Refused(error.to_string()), |_| Delivery::Sent))
    }

    /// Presses, moves to a point if there is one, rests, and lets go.
    async fn drag(&self, spot: &Spot, to: Option<(f64, f64)>, rest: Duration) -> Result<Delivery, PageError> {
        let (Some(end), Some(start)) = (
            self.point_in_tab(&spot.frame, to.or(spot.point).unwrap_or_default(), 0).await?,
            self.aim(spot, spot.token).await?,
        ) else {
            return Ok(Delivery::NotSent("its frame is covered".into()));
        };
        let event = |kind, point| mouse(kind, point, MouseButton::Left, Modifiers(0), 1);
        let pressed = self.guarded(spot, vec![moved(start), event(Mouse::MousePressed, start)]).await?;
        if pressed != Delivery::Sent {
            self.send(vec![event(Mouse::MouseReleased, start)]).await?;
            return Ok(pressed);
        }
        for step in (1..=DRAG_MOVES).filter(|_| to.is_some()) {
            let share = f64::from(step) / f64::from(DRAG_MOVES);
            self.send(vec![event(
                Mouse::MouseMoved,
                (start.0 + (end.0 - start.0) * share, start.1 + (end.1 - start.1) * share),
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

#[cfg(test)]
mod tests {
    use super::holds;

    #[test]
    fn a_field_may_reformat_a_value_but_not_change_it() {
        assert!(
            holds("1,200.00", "1200", false)
                && holds("AB-12", "ab12", false)
                && holds("+1 (415) 555-0132", "4155550132", true)
        );
        assert!(
            !holds("1.00", "100", false)
                && !holds("10125", "125", false)
                && !holds("Hea", "Head", false)
                && !holds("-5", "5", false)
        );
    }
}
