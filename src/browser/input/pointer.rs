//! Clicks, hovers and drags.

use std::time::Duration;

use serde::Serialize;
use serde_json::json;

use super::send::{self, Delivery, InputCommand};
use crate::browser::dom::{Dom, Point, ReadyElement};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::frames;
use crate::browser::page::Page;
use crate::domain::routine::{Caret, Click, Modifiers};
use crate::domain::words::excerpt;

/// Drag libraries start on the first few pixels and reorder as the pointer passes, so one jump
/// would not do.
const DRAG_MOVES: u32 = 15;
/// Sortable lists decide on a timer where a dragged item belongs.
const DRAG_REST: Duration = Duration::from_millis(120);

#[derive(Clone, Copy, Serialize)]
enum MouseEvent {
    #[serde(rename = "mouseMoved")]
    Moved,
    #[serde(rename = "mousePressed")]
    Pressed,
    #[serde(rename = "mouseReleased")]
    Released,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum MouseButton {
    None,
    Left,
    Right,
}

fn mouse(
    kind: MouseEvent,
    (x, y): Point,
    button: MouseButton,
    held: Modifiers,
    count: i64,
) -> InputCommand {
    let buttons_down = match (kind, button) {
        (MouseEvent::Released, _) | (_, MouseButton::None) => 0,
        (_, MouseButton::Right) => 2,
        _ => 1,
    };
    InputCommand {
        method: "Input.dispatchMouseEvent",
        params: json!({
            "type": kind,
            "x": x,
            "y": y,
            "button": button,
            "buttons": buttons_down,
            "modifiers": held.0,
            "clickCount": count,
        }),
    }
}

fn move_to(point: Point) -> InputCommand {
    mouse(MouseEvent::Moved, point, MouseButton::None, Modifiers(0), 0)
}

fn left_button(kind: MouseEvent, point: Point) -> InputCommand {
    mouse(kind, point, MouseButton::Left, Modifiers(0), 1)
}

fn frame_is_covered() -> Delivery {
    Delivery::NotSent("its frame is covered".into())
}

/// The element's point in its tab. A token arms the guards of the frames around it.
async fn aim(
    page: &Page,
    element: &ReadyElement,
    token: Option<u64>,
) -> Result<Option<Point>, PageError> {
    let Some(point) = element.point else {
        return Ok(None);
    };
    Ok(frames::point_in_tab(page, &element.frame, point, token)
        .await
        .or_moved()?
        .flatten())
}

pub async fn click(page: &Page, element: &ReadyElement) -> Result<Delivery, PageError> {
    click_with(page, element, Click::Single, Modifiers(0)).await
}

pub async fn click_with(
    page: &Page,
    element: &ReadyElement,
    click: Click,
    held: Modifiers,
) -> Result<Delivery, PageError> {
    let Some(point) = aim(page, element, Some(element.token)).await? else {
        send::disarm(page, element).await;
        return Ok(frame_is_covered());
    };
    let button = match click {
        Click::Single | Click::Double => MouseButton::Left,
        Click::Right => MouseButton::Right,
    };

    let commands = [vec![move_to(point)], down_and_up(point, button, held, 1)].concat();
    let delivery = send::guarded(page, element, commands).await?;
    if click == Click::Double && delivery == Delivery::Sent {
        return second_click(page, element, held).await;
    }
    Ok(delivery)
}

fn down_and_up(
    point: Point,
    button: MouseButton,
    held: Modifiers,
    count: i64,
) -> Vec<InputCommand> {
    vec![
        mouse(MouseEvent::Pressed, point, button, held, count),
        mouse(MouseEvent::Released, point, button, held, count),
    ]
}

/// The second half of a double click, sent only if the first has left the way to its element free.
async fn second_click(
    page: &Page,
    element: &ReadyElement,
    held: Modifiers,
) -> Result<Delivery, PageError> {
    // Where the first click has left the page, its effect decides.
    if page.is_navigating(&element.frame) {
        return Ok(Delivery::Sent);
    }
    let element = send::with_new_token(page, element);
    let dom = Dom::new(page, &element.frame);
    let in_frame = element.point.unwrap_or_default();
    let Some(is_free) = dom
        .arm_for_second_click(element.token, in_frame)
        .await
        .or_moved()?
    else {
        return Ok(Delivery::Sent);
    };

    if is_free && let Some(point) = aim(page, &element, Some(element.token)).await? {
        let commands = down_and_up(point, MouseButton::Left, held, 2);
        match send::guarded(page, &element, commands).await? {
            Delivery::NotSent(_) => {}
            delivery => return Ok(delivery),
        }
    }
    send::disarm(page, &element).await;
    let why = "the first click put something else under the pointer, so the second was not sent";
    Ok(Delivery::Refused(why.into()))
}

pub async fn hover(page: &Page, element: &ReadyElement) -> Result<Delivery, PageError> {
    let Some((x, y)) = aim(page, element, None).await? else {
        return Ok(frame_is_covered());
    };
    // Some menus wait for the pointer to move within them.
    send::unguarded(page, vec![move_to((x - 1.0, y)), move_to((x, y))]).await?;
    Ok(Delivery::Sent)
}

/// Moves the pointer to the tab's corner, off any tooltip or menu that it keeps open.
pub async fn move_to_corner(page: &Page) -> Result<(), PageError> {
    send::unguarded(page, vec![move_to((0.0, 0.0))]).await
}

/// Presses, and lets go after `time`.
pub async fn hold(
    page: &Page,
    element: &ReadyElement,
    time: Duration,
) -> Result<Delivery, PageError> {
    let Some(point) = aim(page, element, Some(element.token)).await? else {
        return Ok(frame_is_covered());
    };

    let delivery = press_down(page, element, point).await?;
    if delivery == Delivery::Sent {
        release_after(page, time, point).await?;
    }
    Ok(delivery)
}

/// Drags an element to a point of its frame.
pub async fn drag(page: &Page, element: &ReadyElement, to: Point) -> Result<Delivery, PageError> {
    let end = match press_and_move(page, element, to).await? {
        Ok(end) => end,
        Err(delivery) => return Ok(delivery),
    };
    release_after(page, DRAG_REST, end).await?;
    Ok(Delivery::Sent)
}

/// Drags across some words of a text that can't be edited.
pub async fn select_words(
    page: &Page,
    element: &ReadyElement,
    caret: &Caret,
) -> Result<Delivery, PageError> {
    let Caret::Over(words) = caret else {
        send::disarm(page, element).await;
        let why = "it is no field or editor, so only `over` applies to it";
        return Ok(Delivery::NotSent(why.into()));
    };
    let quoted = excerpt(words, 60);
    let dom = Dom::new(page, &element.frame);
    let Some([from, to]) = dom.ends_of_words(element.node, words).await? else {
        send::disarm(page, element).await;
        let why = format!("it does not show {quoted:?} exactly once");
        return Ok(Delivery::NotSent(why));
    };

    let mut element = element.clone();
    element.point = Some(from);
    let end = match press_and_move(page, &element, to).await? {
        Ok(end) => end,
        Err(delivery) => return Ok(delivery),
    };
    // A page may take the selection away at the release, so it is checked before that.
    let is_selected = dom.has_selected(words).await?;
    release_after(page, DRAG_REST, end).await?;

    Ok(if is_selected {
        Delivery::Sent
    } else {
        Delivery::Refused(format!("the page did not let {quoted:?} be selected"))
    })
}

/// A drag up to its release. Gives the pointer's place in the tab, or why it did not press.
async fn press_and_move(
    page: &Page,
    element: &ReadyElement,
    to: Point,
) -> Result<Result<Point, Delivery>, PageError> {
    let end = frames::point_in_tab(page, &element.frame, to, None).await?;
    let start = aim(page, element, Some(element.token)).await?;
    let (Some(start), Some(end)) = (start, end) else {
        return Ok(Err(frame_is_covered()));
    };

    let delivery = press_down(page, element, start).await?;
    if delivery != Delivery::Sent {
        return Ok(Err(delivery));
    }
    // A drag is meant to end on another element.
    send::disarm(page, element).await;

    for step in 1..=DRAG_MOVES {
        let share = f64::from(step) / f64::from(DRAG_MOVES);
        let point = (
            start.0 + (end.0 - start.0) * share,
            start.1 + (end.1 - start.1) * share,
        );
        send::unguarded(page, vec![left_button(MouseEvent::Moved, point)]).await?;
        Dom::new(page, &element.frame)
            .next_frame()
            .await
            .or_moved()?;
    }
    Ok(Ok(end))
}

/// Presses the button, and leaves it down only if the press arrived.
async fn press_down(
    page: &Page,
    element: &ReadyElement,
    point: Point,
) -> Result<Delivery, PageError> {
    let commands = vec![move_to(point), left_button(MouseEvent::Pressed, point)];
    let delivery = send::guarded(page, element, commands).await?;

    if delivery != Delivery::Sent {
        send::unguarded(page, vec![left_button(MouseEvent::Released, point)]).await?;
    }
    Ok(delivery)
}

async fn release_after(page: &Page, rest: Duration, point: Point) -> Result<(), PageError> {
    tokio::time::sleep(rest).await;
    send::unguarded(page, vec![left_button(MouseEvent::Moved, point)]).await?;
    send::unguarded(page, vec![left_button(MouseEvent::Released, point)]).await
}
