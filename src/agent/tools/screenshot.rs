//! The `screenshot` tool, which can draw each control's ref on the picture.

use std::path::PathBuf;

use super::arguments::{AnnotationStyle, ScreenshotArguments};
use super::reply::ToolReply;
use super::state::ToolState;
use crate::browser::dom::{Badge, BadgeStyle, OutlineScope};
use crate::browser::{Dom, Page, frames, screenshot};
use crate::domain::report::{Failure, Outcome};
use crate::sys::files;

const DEFAULT_LABEL: &str = "{ref}";
/// A magenta that few sites use.
const DEFAULT_COLOUR: &str = "#d6246e";

/// What is drawn on a picture, and a line for each badge that says where to click.
#[derive(Default)]
struct Annotations {
    badges: Vec<Badge>,
    legend: String,
}

pub async fn take(
    state: &mut ToolState,
    page: &Page,
    arguments: &ScreenshotArguments,
) -> Outcome<ToolReply> {
    let path = match &arguments.path {
        Some(path) => Some(png_path(state, path)?),
        None => None,
    };
    let Annotations { badges, legend } = if arguments.annotates() {
        let label_format = arguments.label.as_deref().unwrap_or(DEFAULT_LABEL);
        annotate(state, page, label_format).await?
    } else {
        Annotations::default()
    };

    let style = BadgeStyle {
        boxes: arguments.style != Some(AnnotationStyle::Badges),
        labels: arguments.style != Some(AnnotationStyle::Boxes),
        color: arguments.color.as_deref().unwrap_or(DEFAULT_COLOUR),
    };
    Dom::main(page).show_badges(&badges, &style).await?;
    let picture = screenshot::png(page, &state.redactor).await;
    // The badges are taken off even if there is no picture.
    Dom::main(page).show_badges(&[], &style).await?;
    let picture = picture?;

    if let Some(path) = path {
        files::write(&path, picture).map_err(|error| files::write_failure(&path, &error))?;
        return Ok(format!("Saved {}.\n{legend}", path.display()).into());
    }
    let mut reply = ToolReply::from(format!("A screenshot of {}.\n{legend}", page.address()));
    reply.image = Some(picture);
    Ok(reply)
}

fn png_path(state: &ToolState, asked: &str) -> Outcome<PathBuf> {
    let path = state.bounds.file(&state.workspace, asked)?;
    let is_png = path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    if !is_png {
        return Err(Failure::usage("a screenshot's path ends in .png"));
    }
    Ok(path)
}

/// A badge for each control that is in view.
async fn annotate(state: &mut ToolState, page: &Page, label_format: &str) -> Outcome<Annotations> {
    let mut annotations = Annotations::default();
    let entries = state.refs.scan(page, OutlineScope::Controls).await?;

    for entry in entries.iter().filter(|entry| entry.is_control()) {
        let Some([x, y, width, height]) = entry.item.view else {
            continue;
        };
        let Some((frame_left, frame_top)) = frames::corner(page, &entry.frame).await? else {
            continue;
        };
        let left = frame_left + x;
        let top = frame_top + y;

        let ref_name = format!("e{}", entry.ref_number.unwrap_or_default());
        let label = label_format
            .replace("{ref}", &ref_name)
            .replace("{n}", &(annotations.badges.len() + 1).to_string())
            .replace("{role}", &entry.item.role)
            .replace("{name}", &state.redactor.text(&entry.item.name));

        let name = entry.role_and_name();
        let centre = format!("x={} y={}", left + width / 2, top + height / 2);
        annotations.legend +=
            &format!("{label}: {name} [ref={ref_name}] at {centre}, {width}x{height}\n");
        annotations.badges.push(Badge {
            label,
            r#box: [left, top, width, height],
        });
    }
    Ok(annotations)
}
