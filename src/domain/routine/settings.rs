//! How the browser presents itself for one routine.

use std::ops::RangeInclusive;

use super::Template;

/// The lengths that a side of the viewport may have, in CSS pixels.
const VIEWPORT_SIDE: RangeInclusive<u32> = 100..=10_000;

/// A screen and the browser that goes with it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Device {
    /// Its name in a routine.
    pub name: &'static str,
    /// Width and height in CSS pixels.
    pub viewport: (u32, u32),
    /// Device pixels for each CSS pixel.
    pub scale: f64,
    /// The system that a phone or tablet names in its user agent; `None` for a computer.
    pub system: Option<&'static str>,
}

/// The devices that a routine can name.
pub const DEVICES: [Device; 5] = [
    Device {
        name: "desktop",
        viewport: (1920, 1080),
        scale: 1.0,
        system: None,
    },
    Device {
        name: "laptop",
        viewport: (1366, 768),
        scale: 1.0,
        system: None,
    },
    Device {
        name: "android",
        viewport: (412, 915),
        scale: 2.625,
        system: Some("Linux; Android 14; K"),
    },
    Device {
        name: "iphone",
        viewport: (390, 844),
        scale: 3.0,
        system: Some("iPhone; CPU iPhone OS 17_5 like Mac OS X"),
    },
    Device {
        name: "ipad",
        viewport: (820, 1180),
        scale: 2.0,
        system: Some("iPad; CPU OS 17_5 like Mac OS X"),
    },
];

/// A user name and a password.
#[derive(Clone, Debug, PartialEq)]
pub struct Credentials {
    /// The user name.
    pub username: Template,
    /// The password, usually a secret.
    pub password: Template,
}

/// A routine's `browser` section. All of its parts combine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// A preset.
    pub device: Option<Device>,
    /// Width and height, in place of the device's.
    pub viewport: Option<(u32, u32)>,
    /// Whether pages are asked for their dark look.
    pub dark: bool,
    /// A language tag such as `de-DE`.
    pub locale: Option<String>,
    /// An IANA time zone.
    pub timezone: Option<String>,
    /// A proxy's address.
    pub proxy: Option<String>,
    /// What the proxy is answered when it asks.
    pub proxy_auth: Option<Credentials>,
    /// What the routine's own origins are answered when they ask.
    pub http_auth: Option<Credentials>,
    /// Whether to go on despite a bad certificate.
    pub ignore_certificate_errors: bool,
    /// Whether to load no images, fonts, audio or video.
    pub skip_media: bool,
    /// What the browser calls itself, in place of its own name and the profile's.
    pub user_agent: Option<String>,
    /// Whether runs show the browser's window.
    pub headed: bool,
}

impl Settings {
    /// The templates in it.
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        [&self.http_auth, &self.proxy_auth]
            .into_iter()
            .flatten()
            .flat_map(|credentials| [&credentials.username, &credentials.password])
    }
}

/// Reads a width and a height, written as `1280x800`.
pub fn parse_viewport(text: &str) -> Option<(u32, u32)> {
    let (width, height) = text.split_once(['x', 'X', '×'])?;
    Some((parse_side(width)?, parse_side(height)?))
}

fn parse_side(text: &str) -> Option<u32> {
    let pixels = text.trim().parse().ok()?;
    VIEWPORT_SIDE.contains(&pixels).then_some(pixels)
}
