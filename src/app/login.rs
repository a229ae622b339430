//! Signing in by hand, for single sign-on and captchas.

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;

use crate::browser::launch::{Browser, OrdinaryWindow, Source};
use crate::browser::{Page, Setup, TimedEvent, storage};
use crate::domain::failures::cannot_open;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Routine, Settings};
use crate::domain::secrets::KnownSecrets;
use crate::store::profile::{self, Profile};
use crate::sys::http;

/// A script can set a cookie with no event to announce it.
const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Lets a person sign in, and keeps that as a profile when the window closes or `stop` comes. With
/// no `endpoint` of a running browser, the window is a new and ordinary one.
pub async fn login(
    address: &str,
    profile: &str,
    endpoint: Option<String>,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Outcome<PathBuf> {
    let address = http::entered_address(address)?;
    let path = profile::path_of(profile)?;
    // A damaged profile is found before the person has gone to the trouble.
    profile::saved_cookies(profile)?;

    match endpoint {
        Some(endpoint) => in_running_browser(&address, profile, endpoint, ready, stop).await?,
        None => in_ordinary_window(&address, profile, ready, stop).await?,
    }
    Ok(path)
}

async fn in_ordinary_window(
    address: &str,
    profile: &str,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Outcome<()> {
    let mut window = OrdinaryWindow::open(address)?;
    ready();
    tokio::select! {
        () = window.closed() => {}
        () = stop => {}
    }

    let browser = window.reopen().await?;
    let page = Page::open(&browser, Setup::default()).await?;
    let cookies = storage::cookies(&page).await?;
    let sites = storage::of_restored_tabs(&page, address).await?;
    // The window was this same program, with a head.
    let user_agent = browser.user_agent.replace("HeadlessChrome", "Chrome");
    browser.close().await;

    let has_storage = sites.iter().any(|(_, data)| !data.is_empty());
    if cookies.is_empty() && !has_storage {
        return Err(Failure::usage("the site left no cookie and stored nothing, so there is no sign-in to keep")
            .hint("Sign in before you close the window. `retread doctor` says whether the browser can start."));
    }
    profile::add_sign_in(profile, cookies, sites)?;
    profile::keep_user_agent(profile, &user_agent)
}

async fn in_running_browser(
    address: &str,
    name: &str,
    endpoint: String,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Outcome<()> {
    let browser = Browser::start(&Source::Running(endpoint), &Settings::default()).await?;
    let setup = Setup {
        keeps_storage: true,
        isolated: true,
        ..Setup::default()
    };
    let page = Page::open(&browser, setup).await?;
    let mut profile = Profile::load(name, &page).await?;

    let events = page.subscribe();
    if let Some(error) = page.navigate(address).await? {
        return Err(cannot_open(&Routine::default(), address, &error));
    }
    ready();
    tokio::select! {
        () = save_until_closed(&page, &mut profile, events) => {}
        () = stop => {}
    }

    let saved = profile.save(&page, &KnownSecrets::default()).await;
    let was_saved_before_quitting = !page.is_connected() && profile::exists(name);
    page.close().await;

    if !was_saved_before_quitting {
        saved?;
    }
    profile::keep_user_agent(name, &browser.user_agent)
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
