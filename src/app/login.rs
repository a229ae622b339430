//! Signing in by hand, for single sign-on and captchas.

use std::path::PathBuf;
use std::time::Duration;

use crate::browser::launch::{Browser, Source};
use crate::browser::{Page, Setup};
use crate::domain::report::Outcome;
use crate::domain::routine::{Routine, Settings};
use crate::engine;
use crate::store::profile::{self, Profile};
use crate::sys::http;

const SAVE_EVERY: Duration = Duration::from_secs(1);

/// Lets a person sign in by hand, and keeps the sign-in as a profile when the window closes or `stop` comes.
pub async fn login(
    address: &str,
    profile: &str,
    source: &Source,
    ready: impl FnOnce(),
    stop: impl Future<Output = ()>,
) -> Outcome<PathBuf> {
    let (address, path) = (http::entered_address(address)?, profile::path_of(profile)?);
    let browser = Browser::start(source, &Settings::default()).await?;
    let mut setup = Setup::default();
    (setup.keeps_storage, setup.isolated) = (true, !browser.is_own());
    let page = Page::open(&browser, setup).await?;
    let mut profile = Profile::load(profile, &page).await?;
    let mut feed = page.tap();
    if let Some(error) = page.navigate(&address).await? {
        return Err(engine::unreachable(&Routine::default(), &address, &error));
    }
    ready();
    let closed = async {
        // Saved along the way too, since quitting the browser takes its cookies with it.
        while page.is_open() {
            let _ = tokio::time::timeout(SAVE_EVERY, feed.recv()).await;
            while feed.try_recv().is_ok() {}
            if page.is_open() {
                let _ = profile.save(&page, &[]).await;
            }
        }
    };
    tokio::select! { () = closed => {}, () = stop => {} }
    let saved = profile.save(&page, &[]).await;
    let quit = !page.is_connected() && path.exists();
    page.close().await;
    browser.close().await;
    if quit { Ok(path) } else { saved.map(|()| path) }
}
