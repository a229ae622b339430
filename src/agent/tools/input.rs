//! The tools that send input to an element. An action that works becomes a step, and one that
//! fails leaves no trace.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::arguments::{Button, ClickArguments, FillArguments, InputArguments};
use super::outline::OutlineEntry;
use super::permission::Permission;
use super::refs::Refs;
use super::state::ToolState;
use super::steps::AgentEvent;
use super::{effects, target};
use crate::browser::dom::{Events, listeners};
use crate::browser::{
    Delivery, Dom, InputAction, Located, OrMoved, Page, Readiness, ReadyElement, frames, input,
};
use crate::domain::element::query::Query;
use crate::domain::element::{Description, Element, Kind, ListenerScope};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Click, Gesture, KeyPress, Modifiers, Template};
use crate::domain::transcript::EventKind;
use crate::domain::words::lexicon::Actions;

/// How long an element may stay covered or disabled. The agent has just seen it, so this is short.
const READY_WITHIN: Duration = Duration::from_secs(5);
/// Caps `delay_ms`, so that a wrong value can't stall the session.
const LONGEST_KEY_PAUSE: Duration = Duration::from_secs(2);

/// A field often has the same words as its label or a heading, and is then what is meant.
const FIELD_ROLES: [&str; 5] = ["textbox", "searchbox", "combobox", "spinbutton", "listbox"];

/// An element, and what a routine's step would do to it.
struct Intent {
    entry: OutlineEntry,
    gesture: Gesture,
}

/// The actual values that a gesture enters. Each is empty unless the gesture needs it.
#[derive(Default)]
struct Payload {
    text: String,
    is_secret: bool,
    /// The pause between keys, if the text is typed key by key.
    key_pause: Option<Duration>,
    labels: Vec<String>,
    files: Vec<PathBuf>,
}

pub async fn perform(
    state: &mut ToolState,
    page: &Page,
    arguments: &InputArguments,
    permission: &Permission,
) -> Outcome<String> {
    let mut intent = resolve(page, &mut state.refs, arguments).await?;
    let node = intent.entry.item.node.unwrap_or_default();
    let dom = Dom::new(page, &intent.entry.frame);
    let description = dom.describe(node).await?;
    let element = &description.element;

    let is_click = matches!(arguments, InputArguments::Click(_));
    if is_click {
        confirm_harmful_click(state, permission, element).await?;
    }
    let payload = payload(state, arguments, &description).await?;

    // A step keeps where the click's handler was, so that a replay can wait for it to be attached.
    let listeners = if is_click && element.href.is_empty() && element.kind() != Kind::Text {
        let found = listeners::listener_scope(&dom, node, Events::Pointer);
        found.await.unwrap_or_default()
    } else {
        ListenerScope::None
    };
    let frame_label = frames::label(page, &intent.entry.frame).await?;

    // A plain click on a checkbox is kept as the state that it leads to.
    let ready = wait_until_ready(page, &intent).await?;
    if let Gesture::Click(Click::Single, _, None) = intent.gesture
        && let Some(is_checked) = ready.checked
    {
        intent.gesture = Gesture::Check(!is_checked || element.role == "radio");
    }

    effects::begin(state, page, arguments.dialog()).await;
    let at = Instant::now();
    let tab = page.current_tab();
    let delivery = send(page, &intent, ready, &payload).await?;
    check_delivery(delivery, element)?;

    let gesture = intent.gesture;
    let enters_value = matches!(
        gesture,
        Gesture::Fill(_) | Gesture::Select(_) | Gesture::Check(_)
    );
    state.value_entered_at = enters_value.then(Instant::now);

    let is_whole_page = matches!(element.tag.as_str(), "body" | "html");
    let kind = match gesture {
        Gesture::Press(key) if is_whole_page => EventKind::Pressed(key),
        gesture => EventKind::Did(Box::new(description), gesture, frame_label, listeners),
    };
    effects::conclude(state, page, Some(AgentEvent { at, tab, kind })).await
}

async fn resolve(page: &Page, refs: &mut Refs, arguments: &InputArguments) -> Outcome<Intent> {
    let literals = |texts: &[String]| texts.iter().map(|text| Template::text(text)).collect();

    Ok(match arguments {
        InputArguments::Click(click) => resolve_click(page, refs, click).await?,
        InputArguments::Fill(fill) => Intent {
            entry: target::find_preferring(page, refs, &fill.target, &FIELD_ROLES).await?,
            gesture: Gesture::Fill(fill_template(&fill.value)?),
        },
        InputArguments::Select(select) => Intent {
            entry: target::find_preferring(page, refs, &select.target, &FIELD_ROLES).await?,
            gesture: Gesture::Select(literals(&select.labels)),
        },
        InputArguments::Press(press) => Intent {
            entry: match &press.target {
                Some(text) => target::find(page, refs, text).await?,
                None => target::focused(page, refs).await?,
            },
            gesture: Gesture::Press(KeyPress::parse(&press.key).map_err(Failure::usage)?),
        },
        InputArguments::Hover(hover) => Intent {
            entry: target::find(page, refs, &hover.target).await?,
            gesture: Gesture::Hover,
        },
        InputArguments::Upload(upload) => Intent {
            entry: target::find(page, refs, &upload.target).await?,
            gesture: Gesture::Upload(literals(&upload.paths)),
        },
    })
}

async fn resolve_click(
    page: &Page,
    refs: &mut Refs,
    arguments: &ClickArguments,
) -> Outcome<Intent> {
    let click = match arguments.button {
        Button::Left => Click::Single,
        Button::Double => Click::Double,
        Button::Right => Click::Right,
    };

    if let (Some(x), Some(y)) = (arguments.x, arguments.y) {
        let entry = target::at_point(page, refs, x, y).await?;
        let offset = entry
            .item
            .view
            .map(|[left, top, ..]| (x as i32 - left, y as i32 - top));
        return Ok(Intent {
            entry,
            gesture: Gesture::Click(click, Modifiers(0), offset),
        });
    }

    let Some(text) = &arguments.target else {
        return Err(Failure::usage("give `target`, or `x` and `y`"));
    };
    let entry = target::find(page, refs, text).await?;
    Ok(Intent {
        entry,
        gesture: Gesture::Click(click, Modifiers(0), None),
    })
}

/// An agent's text is literal, unless it names secrets and nothing else.
fn fill_template(value: &str) -> Outcome<Template> {
    let names_only_secrets = |template: &Template| {
        template.secrets().next().is_some() && template.variables().next().is_none()
    };

    match Template::parse(value) {
        Ok(template) if names_only_secrets(&template) => Ok(template),
        Err(error) if value.contains("${secrets.") => Err(Failure::usage(error)),
        _ => Ok(Template::text(value)),
    }
}

/// Asks before a click on the likes of "Delete". Some sites delete on a plain link, whose request
/// would not be held back as a write.
async fn confirm_harmful_click(
    state: &mut ToolState,
    permission: &Permission,
    element: &Element,
) -> Outcome<()> {
    if !permission.is_needed() || !Actions::of(&element.label).is_harmful() {
        return Ok(());
    }

    if permission.request(format!("click {element}")).await {
        state.denied = None;
        Ok(())
    } else {
        state.denied = Some(format!("clicking {element}"));
        Err(Failure::usage(format!(
            "the user did not allow clicking {element}"
        )))
    }
}

async fn payload(
    state: &mut ToolState,
    arguments: &InputArguments,
    description: &Description,
) -> Outcome<Payload> {
    Ok(match arguments {
        InputArguments::Fill(fill) => text_payload(state, fill, description).await?,
        InputArguments::Select(select) => Payload {
            labels: select.labels.clone(),
            ..Payload::default()
        },
        InputArguments::Upload(upload) => Payload {
            files: files_to_upload(state, &upload.paths)?,
            ..Payload::default()
        },
        InputArguments::Click(_) | InputArguments::Press(_) | InputArguments::Hover(_) => {
            Payload::default()
        }
    })
}

async fn text_payload(
    state: &mut ToolState,
    fill: &FillArguments,
    description: &Description,
) -> Outcome<Payload> {
    let Description {
        element, origin, ..
    } = description;
    if element.kind() != Kind::Text && element.tag != "select" {
        return Err(Failure::usage(format!("{element} takes no text")));
    }

    let template = fill_template(&fill.value)?;
    let text = state
        .secrets
        .render(&template, origin, &mut state.redactor)
        .await?;
    let is_secret = element.secret || template.as_text().is_none();
    if is_secret {
        state.redactor.add(&text);
    }

    let key_pause = fill
        .delay_ms
        .map(|ms| Duration::from_millis(ms).min(LONGEST_KEY_PAUSE));
    Ok(Payload {
        text,
        is_secret,
        key_pause,
        ..Payload::default()
    })
}

fn files_to_upload(state: &ToolState, paths: &[String]) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        files.push(state.bounds.file(&state.workspace, path)?);
    }

    if let Some(missing) = files.iter().find(|file| !file.is_file()) {
        return Err(Failure::usage(format!(
            "there is no file {}",
            missing.display()
        )));
    }
    Ok(files)
}

async fn wait_until_ready(page: &Page, intent: &Intent) -> Outcome<ReadyElement> {
    let Intent { entry, gesture } = intent;
    let (readiness, offset) = Readiness::of(gesture);
    let queries = [Query::node(entry.item.node.unwrap_or_default())];
    let dom = Dom::new(page, &entry.frame);
    let lookup = dom
        .locate(&queries, readiness, offset, READY_WITHIN)
        .await?;

    let name = entry.role_and_name();
    match lookup.located {
        Located::Ready(ready) => Ok(*ready),
        Located::Blocked(blocked) => Err(Failure::new(
            FailureKind::TargetBlocked,
            format!("{name} is {blocked}"),
        )),
        Located::Ambiguous { .. } | Located::Missing => Err(Failure::new(
            FailureKind::TargetGone,
            format!("{name} has gone"),
        )
        .hint("Take a snapshot.")),
    }
}

async fn send(
    page: &Page,
    intent: &Intent,
    mut ready: ReadyElement,
    payload: &Payload,
) -> Outcome<Delivery> {
    let fill_with = |text| {
        InputAction::Fill(input::Entry {
            text,
            masked: false,
            keyed: false,
            secret: payload.is_secret,
        })
    };

    let action = match &intent.gesture {
        Gesture::Fill(_) => match payload.key_pause {
            None => fill_with(&payload.text),
            // Typing adds to a field's text, so the field is emptied first.
            Some(pause) => {
                input::perform(page, &ready, &fill_with("")).await?;
                ready = wait_until_ready(page, intent).await?;
                InputAction::Type(&payload.text, pause)
            }
        },
        Gesture::Select(_) => InputAction::Choose(&payload.labels),
        Gesture::Upload(_) => InputAction::Upload(&payload.files),
        Gesture::Press(key) => InputAction::Press(key),
        Gesture::Check(wanted) => InputAction::Check(*wanted),
        Gesture::Click(click, modifiers, _) => InputAction::Click(*click, *modifiers),
        _ => InputAction::Hover,
    };

    let delivery = input::perform(page, &ready, &action).await.or_moved()?;
    Ok(delivery.unwrap_or(Delivery::Unknown))
}

fn check_delivery(delivery: Delivery, element: &Element) -> Outcome<()> {
    match delivery {
        Delivery::Sent => Ok(()),
        Delivery::NotSent(why) | Delivery::Refused(why) => Err(Failure::new(
            FailureKind::NoEffect,
            format!("{element}: {why}"),
        )),
        Delivery::Unknown => {
            let message = "the input was sent, and whether it arrived is not known";
            Err(Failure::new(FailureKind::Uncertain, message)
                .hint("Take a snapshot before you repeat it."))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_a_variable_is_typed_as_it_is() {
        let template = fill_template("${price}").unwrap();
        assert_eq!(template.as_text(), Some("${price}"));
    }

    #[test]
    fn a_secret_is_kept_by_its_name() {
        let template = fill_template("${secrets.pin}").unwrap();
        assert_eq!(template.secrets().collect::<Vec<_>>(), ["pin"]);
    }

    #[test]
    fn a_misspelt_secret_is_refused() {
        assert!(fill_template("${secrets.pin").is_err());
    }
}
