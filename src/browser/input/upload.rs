//! Gives files to a file input, or to the chooser that a button opens.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::pointer;
use super::send::{self, Delivery, RESPOND_WITHIN};
use crate::browser::cdp::CdpSession;
use crate::browser::dom::{Control, Dom, ReadyElement};
use crate::browser::error::PageError;
use crate::browser::events::PageEvent;
use crate::browser::page::Page;
use crate::browser::state::State;

pub async fn upload(
    page: &Page,
    element: &ReadyElement,
    files: &[PathBuf],
) -> Result<Delivery, PageError> {
    let dom = Dom::new(page, &element.frame);
    let session = check_readable(&dom, files).await?;
    if element.control != Control::File {
        return through_chooser(page, &session, element, files).await;
    }

    send::disarm(page, element).await;
    let input = dom.element(element.node).await?;
    Ok(set_files(&input.session, input.to_json(), files).await)
}

/// A browser takes a file that it can't see as an empty one, so the files are first tried on an
/// input of retread's own. Gives the frame's protocol session.
async fn check_readable(dom: &Dom<'_>, files: &[PathBuf]) -> Result<CdpSession, PageError> {
    let trial = dom.detached_file_input().await?;
    set_files(&trial.session, trial.to_json(), files).await;

    let sizes_here: Vec<_> = files
        .iter()
        .map(|file| Some(file.metadata().ok()?.len()))
        .collect();
    if sizes_here.contains(&None) || dom.file_sizes(&trial).await? != sizes_here {
        return Err(PageError::OtherDisk);
    }
    Ok(trial.session)
}

async fn through_chooser(
    page: &Page,
    session: &CdpSession,
    button: &ReadyElement,
    files: &[PathBuf],
) -> Result<Delivery, PageError> {
    const INTERCEPT: &str = "Page.setInterceptFileChooserDialog";
    let opened_chooser = |state: &mut State| {
        state.events().find_map(|event| match event {
            PageEvent::FileChooser {
                session,
                backend_node,
            } => Some((
                state.session(session),
                json!({ "backendNodeId": backend_node }),
            )),
            _ => None,
        })
    };

    session.call(INTERCEPT, json!({ "enabled": true })).await?;
    let clicked = pointer::click(page, button).await?;
    let chooser = if clicked == Delivery::Sent {
        page.until(RESPOND_WITHIN, opened_chooser).await
    } else {
        opened_chooser(&mut page.state())
    };
    session.post(INTERCEPT, json!({ "enabled": false }));

    Ok(match chooser {
        Some((session, input)) => set_files(&session, input, files).await,
        None if clicked == Delivery::Sent => {
            Delivery::Refused("clicking it opened no file chooser".into())
        }
        None => clicked,
    })
}

/// `input` names a file input as the protocol does, by object or by node.
async fn set_files(session: &CdpSession, mut input: Value, files: &[PathBuf]) -> Delivery {
    input["files"] = files.iter().map(|file| file.to_string_lossy()).collect();

    match session.call("DOM.setFileInputFiles", input).await {
        Ok(_) => Delivery::Sent,
        Err(error) => Delivery::Refused(error.to_string()),
    }
}
