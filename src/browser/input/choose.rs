//! Input that chooses something: options, a radio button, or a tick.

use std::time::Duration;

use super::send::{self, Delivery, RESPOND_WITHIN};
use super::{keyboard, pointer};
use crate::browser::dom::{Control, Dom, Readiness, ReadyElement, Suggestion};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::page::Page;
use crate::domain::element::query::Query;
use crate::domain::options::{NamedBy, Select};
use crate::domain::routine::KeyPress;

/// An option that the page already has shows within an opening animation.
const OPTION_SHOWS_WITHIN: Duration = Duration::from_millis(600);
const OPTION_ROLES: [&str; 4] = ["option", "menuitemradio", "menuitemcheckbox", "menuitem"];

fn named(role: &str, label: &str) -> Query {
    Query {
        role: role.into(),
        name: Some(label.into()),
        ..Query::default()
    }
}

pub async fn choose(
    page: &Page,
    control: &ReadyElement,
    labels: &[String],
) -> Result<Delivery, PageError> {
    match control.control {
        Control::Select => in_select(page, control, labels, NamedBy::Label).await,
        Control::RadioGroup => in_radio_group(page, control, labels).await,
        _ => in_widget(page, control, labels).await,
    }
}

/// Sets a native select by script. Its popup is the system's own, and arrow keys would fire a
/// change for each option on the way.
pub async fn in_select(
    page: &Page,
    element: &ReadyElement,
    labels: &[String],
    named_by: NamedBy,
) -> Result<Delivery, PageError> {
    let empty = Select::default();
    let select = element.select.as_ref().unwrap_or(&empty);
    let Some(options) = select.choose(labels, named_by) else {
        let why = format!(
            "no one option of it is {labels:?}; it offers {:?}",
            select.offered()
        );
        return Ok(Delivery::NotSent(why));
    };

    let dom = Dom::new(page, &element.frame);
    Ok(
        match dom
            .select_options(element.node, &options)
            .await
            .or_moved()?
        {
            Some(true) => Delivery::Sent,
            Some(false) => Delivery::NotSent("its options keep changing".into()),
            None => Delivery::Unknown,
        },
    )
}

async fn in_radio_group(
    page: &Page,
    group: &ReadyElement,
    labels: &[String],
) -> Result<Delivery, PageError> {
    send::disarm(page, group).await;
    let [label] = labels else {
        return Ok(Delivery::NotSent("it takes exactly one choice".into()));
    };

    let query = Query {
        within: Some(Box::new(Query::node(group.node))),
        ..named("radio", label)
    };
    let dom = Dom::new(page, &group.frame);
    match dom
        .ready(&[query], Readiness::Pointer, OPTION_SHOWS_WITHIN)
        .await?
    {
        Some(radio) => check(page, &radio, true).await,
        None => Ok(Delivery::NotSent(format!("it has no option {label:?}"))),
    }
}

/// Opens a scripted list, and clicks its options.
async fn in_widget(
    page: &Page,
    widget: &ReadyElement,
    labels: &[String],
) -> Result<Delivery, PageError> {
    let opened = pointer::click(page, widget).await?;
    if opened != Delivery::Sent {
        return Ok(opened);
    }

    let dom = Dom::new(page, &widget.frame);
    for (index, label) in labels.iter().enumerate() {
        let queries = OPTION_ROLES.map(|role| named(role, label));
        let mut option = dom
            .ready(&queries, Readiness::Pointer, OPTION_SHOWS_WITHIN)
            .await?;
        if option.is_none() {
            let was_filtered = filter_list(page, widget, label).await?;
            // Many lists close after each choice.
            if !was_filtered && index > 0 {
                reopen_list(page, widget).await?;
            }
            option = dom
                .ready(&queries, Readiness::Pointer, RESPOND_WITHIN)
                .await?;
        }

        let Some(option) = option else {
            return Ok(Delivery::Refused(format!(
                "its list has no option {label:?}"
            )));
        };
        if pointer::click(page, &option).await? != Delivery::Sent {
            return Ok(Delivery::Refused(format!(
                "the option {label:?} could not be clicked"
            )));
        }
    }
    Ok(Delivery::Sent)
}

/// Types a label into a widget that is a text field. Returns whether it is one.
async fn filter_list(page: &Page, widget: &ReadyElement, label: &str) -> Result<bool, PageError> {
    match ready_again(page, widget, Readiness::Keys).await? {
        Some(field) if field.control == Control::Text => {
            send::guarded(page, &field, keyboard::replace_selection(label)).await?;
            Ok(true)
        }
        _ => Ok(false),
    }
}

async fn reopen_list(page: &Page, widget: &ReadyElement) -> Result<(), PageError> {
    if let Some(closed) = ready_again(page, widget, Readiness::Pointer).await? {
        pointer::click(page, &closed).await?;
    }
    Ok(())
}

async fn ready_again(
    page: &Page,
    element: &ReadyElement,
    readiness: Readiness,
) -> Result<Option<ReadyElement>, PageError> {
    let dom = Dom::new(page, &element.frame);
    dom.ready(&[Query::node(element.node)], readiness, Duration::ZERO)
        .await
}

/// Presses a key that picks from a field's suggestions, if the one with this label is active. If
/// not, it moves toward that by one, and gives `NotSent`.
pub async fn pick(
    page: &Page,
    field: &ReadyElement,
    key: &KeyPress,
    label: &str,
) -> Result<Delivery, PageError> {
    let arrow = match Dom::new(page, &field.frame)
        .suggestion(field.node, label)
        .await?
    {
        Suggestion::Active => return send::guarded(page, field, keyboard::press(key)).await,
        Suggestion::Absent => {
            return Ok(Delivery::NotSent(format!("it does not suggest {label:?}")));
        }
        Suggestion::Above => "ArrowUp",
        Suggestion::Below => "ArrowDown",
    };
    send::guarded(page, field, keyboard::named(arrow)).await?;
    Ok(Delivery::NotSent(format!(
        "the arrow keys do not lead to {label:?}"
    )))
}

/// Brings a checkbox, a switch or a radio button to a state.
pub async fn check(
    page: &Page,
    toggle: &ReadyElement,
    wanted: bool,
) -> Result<Delivery, PageError> {
    let Some(checked) = toggle.checked else {
        return Ok(Delivery::NotSent(
            "it is not a checkbox, a switch or a radio button".into(),
        ));
    };
    if checked == wanted {
        send::disarm(page, toggle).await;
        return Ok(Delivery::Sent);
    }

    let delivery = pointer::click(page, toggle).await?;
    if delivery != Delivery::Sent {
        return Ok(delivery);
    }

    let dom = Dom::new(page, &toggle.frame);
    if dom
        .becomes_checked(toggle.node, wanted, RESPOND_WITHIN)
        .await
        .or_moved()?
        == Some(false)
    {
        let state = if wanted { "unticked" } else { "ticked" };
        return Ok(Delivery::Refused(format!(
            "it stayed {state} after the click"
        )));
    }
    Ok(Delivery::Sent)
}
