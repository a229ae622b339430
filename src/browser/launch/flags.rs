//! The command-line flags of a browser that retread launches.

use crate::domain::routine::{Action, Go, Routine, Settings, Step};

const COMMON: [&str; 17] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-default-apps",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-breakpad",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    // The user data is thrown away, so the system's keyring has nothing to protect or ask about.
    "--password-store=basic",
    "--use-mock-keychain",
    "--disable-search-engine-choice-screen",
    "--window-size=1280,900",
];
const HEADLESS: [&str; 6] = [
    "--headless",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    // Pages must see what they saw of the person's browser: a mouse that can hover, and a screen
    // that is not 800 by 600.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,\
     availablePointerTypes=4",
    "--screen-info={1920x1080}",
];
/// The tabs of the last session come back, and can reach nothing.
const RESTORING: [&str; 3] = [
    "--restore-last-session",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
];
/// Saves a process, and a copy of each reply. On Linux that process has no sandbox to lose.
const NETWORK_IN_BROWSER: &str = "--enable-features=NetworkServiceInProcess2";

const UNWANTED_FEATURES: [&str; 9] = [
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "AutofillServerCommunication",
    "NetworkTimeServiceQuerying",
    // GWP-ASan is a memory checker that Chromium turns on in a random share of its starts. It can
    // put an empty font name at an odd address, which fontconfig takes for an offset, and crashes.
    "GwpAsanMalloc",
    "GwpAsanPartitionAlloc",
];
/// These cost time at each navigation, and no page can tell that they are missing: a new frame and
/// compositor for each document, a renderer in reserve, and the old page's picture until the new
/// one is painted.
const FEATURES_FOR_ONLOOKERS: [&str; 3] = [
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "PaintHolding",
];

/// Whether a page that was left stays alive, so that Back shows it as it was. Without that, Back
/// loads it again, and every other navigation is faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackForwardCache {
    On,
    Off,
}

impl BackForwardCache {
    /// A routine that moves through the history was recorded in a browser that had it.
    pub fn for_routine(routine: &Routine) -> Self {
        let moves_in_history = |step: &Step| {
            matches!(
                step.action,
                Action::Go(Go::Back | Go::Forward) | Action::Do(_)
            )
        };
        if routine.steps.iter().any(moves_in_history) {
            Self::On
        } else {
            Self::Off
        }
    }
}

/// For a browser with a window, which is to behave as the person's own does.
pub fn with_window() -> Vec<String> {
    flags(&[], &[])
}

pub fn headless(cache: BackForwardCache) -> Vec<String> {
    let mut further = HEADLESS.to_vec();
    if cfg!(target_os = "linux") {
        further.push(NETWORK_IN_BROWSER);
    }

    let mut disabled = FEATURES_FOR_ONLOOKERS.to_vec();
    if cache == BackForwardCache::Off {
        disabled.push("BackForwardCache");
    }
    flags(&further, &disabled)
}

/// For opening the user data of a browser that has closed, with no window and no network.
pub fn restoring() -> Vec<String> {
    flags(&[&HEADLESS[..], &RESTORING].concat(), &[])
}

pub fn for_proxy(settings: &Settings) -> Vec<String> {
    let Some(proxy) = &settings.proxy else {
        return Vec::new();
    };
    vec![
        format!("--proxy-server={proxy}"),
        "--proxy-bypass-list=<-loopback>".to_owned(),
    ]
}

/// The browser heeds only the last `--disable-features`, so there is one for all of them.
fn flags(further: &[&str], disabled_features: &[&str]) -> Vec<String> {
    let disabled = [&UNWANTED_FEATURES, disabled_features].concat().join(",");
    let plain = COMMON.iter().chain(further).map(|flag| flag.to_string());
    plain
        .chain([format!("--disable-features={disabled}")])
        .collect()
}
