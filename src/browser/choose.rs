//! Input that chooses something: options, a tick, or files.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::frames::value;
use super::perform::RESPOND_WITHIN;
use super::state::PageEvent;
use super::{Delivery, OrMoved, Page, PageError, Readiness, ReadyElement, keyboard};
use crate::domain::element::query::Query;
use crate::domain::routine::{Click, Modifiers};

impl Page {
    pub(super) async fn choose(
        &self,
        select: &ReadyElement,
        labels: &[String],
        by_value: bool,
    ) -> Result<Delivery, PageError> {
        Ok(
            match self
                .call::<Option<Vec<String>>>(
                    &select.frame,
                    "chooseOptions",
                    json!([select.node, labels, by_value]),
                )
                .await
                .or_moved()?
            {
                Some(Some(offered)) => Delivery::NotSent(format!(
                    "it has no option {labels:?}; it offers {offered:?}"
                )),
                Some(None) => Delivery::Sent,
                None => Delivery::Unknown,
            },
        )
    }

    pub(super) async fn choose_radio(
        &self,
        group: &ReadyElement,
        labels: &[String],
    ) -> Result<Delivery, PageError> {
        self.disarm(&group.frame).await;
        let [label] = labels else {
            return Ok(Delivery::NotSent("it takes exactly one choice".into()));
        };
        let within = Some(Box::new(Query::node(group.node)));
        let radio = Query {
            role: "radio".into(),
            name: Some(label.clone()),
            within,
            ..Query::default()
        };
        match self
            .ready(group, &[radio], Readiness::Pointer, RESPOND_WITHIN / 5)
            .await?
        {
            Some(radio) => self.check(&radio, true).await,
            None => Ok(Delivery::NotSent(format!("it has no option {label:?}"))),
        }
    }

    /// Opens a scripted list and clicks its options, typing to filter it where it shows none at first.
    pub(super) async fn choose_in_widget(
        &self,
        widget: &ReadyElement,
        labels: &[String],
    ) -> Result<Delivery, PageError> {
        let opened = self.click(widget, Click::Single, Modifiers(0)).await?;
        if opened != Delivery::Sent {
            return Ok(opened);
        }
        for (index, label) in labels.iter().enumerate() {
            let queries =
                ["option", "menuitemradio", "menuitemcheckbox", "menuitem"].map(|role| Query {
                    role: role.into(),
                    name: Some(label.clone()),
                    ..Query::default()
                });
            let mut option = self
                .ready(widget, &queries, Readiness::Pointer, RESPOND_WITHIN / 5)
                .await?;
            if option.is_none() {
                let own = [Query::node(widget.node)];
                if let Some(field) = self
                    .ready(widget, &own, Readiness::Keys, Duration::ZERO)
                    .await?
                    .filter(|field| matches!(field.control.as_str(), "text" | "search"))
                {
                    self.guarded(&field, keyboard::quickly(label)).await?;
                } else if let Some(closed) = self
                    .ready(widget, &own, Readiness::Pointer, Duration::ZERO)
                    .await?
                    .filter(|_| index > 0)
                {
                    self.click(&closed, Click::Single, Modifiers(0)).await?;
                }
                option = self
                    .ready(widget, &queries, Readiness::Pointer, RESPOND_WITHIN)
                    .await?;
            }
            let Some(option) = option else {
                return Ok(Delivery::Refused(format!(
                    "its list has no option {label:?}"
                )));
            };
            if self.click(&option, Click::Single, Modifiers(0)).await? != Delivery::Sent {
                return Ok(Delivery::Refused(format!(
                    "the option {label:?} could not be clicked"
                )));
            }
        }
        Ok(Delivery::Sent)
    }

    pub(super) async fn check(
        &self,
        spot: &ReadyElement,
        wanted: bool,
    ) -> Result<Delivery, PageError> {
        match spot.checked {
            None => {
                return Ok(Delivery::NotSent(
                    "it is not a checkbox, a switch or a radio button".into(),
                ));
            }
            Some(checked) if checked == wanted => {
                self.disarm(&spot.frame).await;
                return Ok(Delivery::Sent);
            }
            Some(_) => {}
        }
        let delivery = self.click(spot, Click::Single, Modifiers(0)).await?;
        let arguments = json!([spot.node, wanted, RESPOND_WITHIN.as_millis() as u64]);
        let refused = delivery == Delivery::Sent
            && self
                .call(&spot.frame, "becomesChecked", arguments)
                .await
                .or_moved()?
                == Some(false);
        Ok(if refused {
            Delivery::Refused(format!(
                "it stayed {} after the click",
                if wanted { "unticked" } else { "ticked" }
            ))
        } else {
            delivery
        })
    }

    pub(super) async fn upload(
        &self,
        spot: &ReadyElement,
        files: &[PathBuf],
    ) -> Result<Delivery, PageError> {
        let world = self.world(&spot.frame).await?;
        // A browser takes a file that it can't see as an empty one, so the files are first tried on an input of retread's own.
        let paths: Value = files.iter().map(|file| file.to_string_lossy()).collect();
        let trial = world.invoke("trialInput", Vec::new(), false).await?;
        let _ = world
            .session
            .call(
                "DOM.setFileInputFiles",
                json!({ "objectId": trial["objectId"], "files": paths }),
            )
            .await;
        let sizes: Value = files
            .iter()
            .map(|file| file.metadata().map(|facts| facts.len()).ok())
            .collect();
        if world.invoke("readableSizes", vec![trial], true).await? != sizes {
            return Err(PageError::OtherDisk);
        }
        let (session, mut params) = if spot.control == "file" {
            self.disarm(&spot.frame).await;
            (
                world.session.clone(),
                world
                    .invoke("element", vec![value(spot.node.into())], false)
                    .await?,
            )
        } else {
            let intercept = |enabled: bool| {
                world.session.call(
                    "Page.setInterceptFileChooserDialog",
                    json!({ "enabled": enabled }),
                )
            };
            intercept(true).await?;
            let clicked = self.click(spot, Click::Single, Modifiers(0)).await?;
            let limit = if clicked == Delivery::Sent {
                RESPOND_WITHIN
            } else {
                Duration::ZERO
            };
            let chooser = self
                .until(limit, |state| {
                    state.log.iter().find_map(|(_, _, signal)| {
                        if let PageEvent::Chooser(session, node) = signal {
                            Some((session.clone(), *node))
                        } else {
                            None
                        }
                    })
                })
                .await;
            drop(intercept(false));
            match chooser {
                Some((session, node)) => (self.session(&session), json!({ "backendNodeId": node })),
                None if clicked == Delivery::Sent => {
                    return Ok(Delivery::Refused(
                        "clicking it opened no file chooser".into(),
                    ));
                }
                None => return Ok(clicked),
            }
        };
        params["files"] = paths;
        Ok(session
            .call("DOM.setFileInputFiles", params)
            .await
            .map_or_else(
                |error| Delivery::Refused(error.to_string()),
                |_| Delivery::Sent,
            ))
    }
}
