//! Pictures of the current tab, with secret fields and any text that repeats a secret greyed out.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::dom::{Dom, ReadyElement};
use super::error::PageError;
use super::frames;
use super::page::Page;
use crate::domain::json::TextFields;
use crate::domain::pictures::{HealScreenshot, Outlined};
use crate::domain::secrets::KnownSecrets;

const PICTURE: &str = "Page.captureScreenshot";
/// The most pixels that the browser draws on one side of a picture.
const LONGEST_SIDE: f64 = 16_384.0;

pub async fn png(page: &Page, secrets: &KnownSecrets) -> Result<Vec<u8>, PageError> {
    capture(page, secrets, PICTURE, json!({})).await
}

/// A PNG that goes on below the window.
pub async fn whole_page(page: &Page, secrets: &KnownSecrets) -> Result<Vec<u8>, PageError> {
    let metrics = page.tab()?.call("Page.getLayoutMetrics", json!({})).await?;
    let side = |name: &str| {
        metrics["cssContentSize"][name]
            .as_f64()
            .unwrap_or(1.0)
            .min(LONGEST_SIDE)
    };
    let clip =
        json!({ "x": 0, "y": 0, "width": side("width"), "height": side("height"), "scale": 1 });
    let options = json!({ "captureBeyondViewport": true, "clip": clip });
    capture(page, secrets, PICTURE, options).await
}

/// The page as it would be printed.
pub async fn pdf(page: &Page, secrets: &KnownSecrets) -> Result<Vec<u8>, PageError> {
    capture(page, secrets, "Page.printToPDF", print_options()).await
}

pub(super) fn print_options() -> Value {
    json!({ "printBackground": true, "preferCSSPageSize": true })
}

/// A JPEG with an element outlined, and the point at which it is about to be pressed.
pub async fn of_element(
    page: &Page,
    element: &ReadyElement,
    secrets: &KnownSecrets,
) -> Result<HealScreenshot, PageError> {
    Dom::new(page, &element.frame)
        .highlight(element.node)
        .await?;
    let options = json!({ "format": "jpeg", "quality": 60, "optimizeForSpeed": true });
    let jpeg = capture(page, secrets, PICTURE, options).await?;

    // A point in a nested frame is no point of the picture.
    let point = if frames::is_nested(page, &element.frame) {
        None
    } else {
        element.point
    };
    Ok(HealScreenshot { jpeg, point })
}

/// A PNG in which the element that the last step was about is in view and outlined, if it is still
/// there.
pub async fn of_failure(
    page: &Page,
    secrets: &KnownSecrets,
) -> Result<(Vec<u8>, Option<Outlined>), PageError> {
    let mut outlined = None;
    if let Some(subject) = page.subject()
        && let Ok(true) = Dom::new(page, &subject.frame).point_out(subject.node).await
    {
        outlined = Some(subject.outlined);
    }
    Ok((png(page, secrets).await?, outlined))
}

async fn capture(
    page: &Page,
    secrets: &KnownSecrets,
    command: &'static str,
    options: Value,
) -> Result<Vec<u8>, PageError> {
    let frames = frames::of_current_tab(page);
    for frame in &frames {
        mask_secrets(&Dom::new(page, frame), secrets).await?;
    }

    let shot = page.tab()?.call(command, options).await;
    for frame in &frames {
        // A frame that has gone has no masks.
        let _ = Dom::new(page, frame).remove_masks().await;
    }

    BASE64_STANDARD
        .decode(shot?.text("data"))
        .map_err(|error| PageError::Script(error.to_string()))
}

/// The page gives its texts and is told which parts to mask, so it learns no secret that it does
/// not show already.
async fn mask_secrets(dom: &Dom<'_>, secrets: &KnownSecrets) -> Result<(), PageError> {
    let mut echoes = Vec::new();
    if !secrets.is_empty() {
        for text in dom.maskable_texts().await? {
            echoes.extend(secrets.spellings_in(&text).into_iter().map(str::to_owned));
        }
    }
    dom.mask_secrets(&echoes).await
}
