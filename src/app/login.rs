//! Signing in by hand, for single sign-on and captchas.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;

use crate::browser::launch::{Browser, Source};
use crate::browser::{Page, Setup, TimedEvent};
use crate::domain::failures::cannot_open;
use crate::domain::report::Outcome;
use crate::domain::routine::{Routine, Settings};
use crate::domain::secrets::KnownSecrets;
use crate::store::profile::{self, Profile};
use crate::sys::http;

/// A script can set a cookie with no event to announce it.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Lets a person sign in, and keeps that as a profile when the window closes or `stop` comes.
pub async fn login(
    address: &str,
    profile: &str,
    source: &Source,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Outcome<PathBuf> {
    let address = http::entered_address(address)?;
    let path = profile::path_of(profile)?;

    let browser = Browser::start(source, &Settings::default()).await?;
    let setup = Setup {
        keeps_storage: true,
        isolated: !browser.is_own(),
        ..Setup::default()
    };
    let page = Page::open(&browser, setup).await?;
    let mut profile = Profile::load(profile, &page).await?;

    let events = page.subscribe();
    if let Some(error) = page.navigate(&address).await? {
        return Err(cannot_open(&Routine::default(), &address, &error));
    }
    ready();
    tokio::select! {
        () = save_until_closed(&page, &mut profile, events) => {}
        () = stop => {}
    }

    let saved = profile.save(&page, &KnownSecrets::default()).await;
    let was_saved_before_quitting = !page.is_connected() && path.exists();
    page.close().await;
    browser.close().await;

    if !was_saved_before_quitting {
        saved?;
    }
    Ok(path)
}

/// Saves along the way, since quitting the browser takes its cookies with it.
async fn save_until_closed(
    page: &Page,
    profile: &mut Profile,
    mut events: UnboundedReceiver<TimedEvent>,
) {
    while page.is_open() {
        let _ = tokio::time::timeout(SAVE_EVERY, events.recv()).await;
        while events.try_recv().is_ok() {}

        if page.is_open() {
            // The last save reports any trouble.
            let _ = profile.save(page, &KnownSecrets::default()).await;
        }
    }
}
