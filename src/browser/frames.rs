//! Listing and naming frames, and finding a frame's points in its tab.

use super::dom::{Dom, Point};
use super::error::{OrMoved, PageError};
use super::page::Page;
use super::tabs::Frame;
use crate::domain::words::fold;

/// The frames of all tabs that have retread's script, main frames first.
pub fn all(page: &Page) -> Vec<Frame> {
    listed(page, None)
}

/// The same for the current tab.
pub fn of_current_tab(page: &Page) -> Vec<Frame> {
    listed(page, Some(page.current_tab()))
}

fn listed(page: &Page, tab: Option<usize>) -> Vec<Frame> {
    let state = page.state();
    let mut frames: Vec<_> = state.tabs.frames.iter().collect();

    frames.retain(|(_, frame)| frame.context.is_some() && tab.is_none_or(|tab| tab == frame.tab));
    frames.sort_by_key(|(id, frame)| (frame.parent.is_some(), *id));
    frames
        .into_iter()
        .map(|(id, _)| Frame(id.clone()))
        .collect()
}

pub(super) fn parent(page: &Page, frame: &Frame) -> Option<Frame> {
    page.state()
        .tabs
        .frames
        .get(&frame.0)?
        .parent
        .clone()
        .map(Frame)
}

/// The child of `outer` that `frame` is, or is inside.
pub fn child_around(page: &Page, outer: &Frame, frame: &Frame) -> Option<Frame> {
    std::iter::successors(Some(frame.clone()), |inner| parent(page, inner))
        .find(|inner| parent(page, inner).as_ref() == Some(outer))
}

pub(super) fn is_nested(page: &Page, frame: &Frame) -> bool {
    parent(page, frame).is_some()
}

/// What steps call a frame: its element's title or name, or its path. A main frame has no label.
pub async fn label(page: &Page, frame: &Frame) -> Result<Option<String>, PageError> {
    let known = page
        .state()
        .tabs
        .frames
        .get(&frame.0)
        .and_then(|known| known.label.clone());
    if known.is_some() {
        return Ok(known);
    }
    let Some(parent) = parent(page, frame) else {
        return Ok(None);
    };

    let label = Dom::new(page, &parent).child_label(frame).await?;
    if let Some(known) = page.state().tabs.frames.get_mut(&frame.0) {
        known.label = Some(label.clone());
    }
    Ok(Some(label))
}

/// Has a frame, and the others of its label, go by the name that the routine knows.
pub async fn rename(page: &Page, frame: &Frame, name: &str) -> Result<(), PageError> {
    let Some(present) = label(page, frame).await.or_moved()?.flatten() else {
        return Ok(());
    };
    for namesake in named(page, Some(&present)).await? {
        if let Some(known) = page.state().tabs.frames.get_mut(&namesake.0) {
            known.label = Some(name.to_owned());
        }
    }
    Ok(())
}

/// A frame by position, as other recorders name them: `#2#1` is the first frame in the second.
async fn position(page: &Page, frame: &Frame) -> Result<String, PageError> {
    let mut frame = frame.clone();
    let mut position = String::new();

    while let Some(parent) = parent(page, &frame) {
        let number = Dom::new(page, &parent).child_position(&frame).await?;
        position = format!("#{number}{position}");
        frame = parent;
    }
    Ok(position)
}

/// The current tab's frames that a step's `frame` names; with none, its main frame.
pub async fn named(page: &Page, name: Option<&str>) -> Result<Vec<Frame>, PageError> {
    let Some(name) = name else {
        page.tab()?;
        return Ok(vec![page.main_frame()]);
    };

    let mut found = Vec::new();
    for frame in of_current_tab(page) {
        let own = if name.starts_with('#') {
            position(page, &frame).await.or_moved()?
        } else {
            label(page, &frame).await.or_moved()?.flatten()
        };
        if own.is_some_and(|own| fold(&own) == fold(name)) {
            found.push(frame);
        }
    }
    Ok(found)
}

/// The last of those, for steps that need no choice among several.
pub async fn one_named(page: &Page, name: Option<&str>) -> Result<Option<Frame>, PageError> {
    Ok(named(page, name).await?.pop())
}

/// Where a frame's top left corner lies in its tab, or `None` if the frame is not on show.
pub async fn corner(page: &Page, frame: &Frame) -> Result<Option<(i32, i32)>, PageError> {
    let mut frame = frame.clone();
    let mut corner = (0, 0);

    while let Some(parent) = parent(page, &frame) {
        let Some((x, y)) = Dom::new(page, &parent).child_corner(&frame).await? else {
            return Ok(None);
        };
        corner = (corner.0 + x, corner.1 + y);
        frame = parent;
    }
    Ok(Some(corner))
}

/// Whether something lies over a frame, judged at a point that is clear of a rounded corner.
pub async fn is_covered(page: &Page, frame: &Frame) -> Result<bool, PageError> {
    let point = point_in_tab(page, frame, (20.0, 20.0), None).await;
    Ok(point.or_moved()? == Some(None))
}

/// Where a frame's point lies in its tab, or `None` if an outer frame covers it. With a token, this
/// arms each outer frame's guard, so that a press that lands there is swallowed.
pub(super) async fn point_in_tab(
    page: &Page,
    frame: &Frame,
    mut point: Point,
    token: Option<u64>,
) -> Result<Option<Point>, PageError> {
    let mut frame = frame.clone();

    while let Some(parent) = parent(page, &frame) {
        let Some(outer) = Dom::new(page, &parent)
            .child_point(&frame, point, token)
            .await?
        else {
            return Ok(None);
        };
        point = outer;
        frame = parent;
    }
    Ok(Some(point))
}
