//! The options of an agent's browser. They are flags of `do`, `browse`, `browser` and `mcp`.

use serde::{Deserialize, Serialize};

use crate::agent::tools::Bounds;
use crate::browser::launch::Source;
use crate::domain::routine::{DEVICES, Settings};

/// How an agent's browser is set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct ToolOptions {
    #[command(flatten)]
    pub bounds: Bounds,
    /// Show the browser's window
    #[arg(long, global = true)]
    pub headed: bool,
    /// Use a new tab of the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT", global = true)]
    pub cdp: Option<String>,
    /// Use this saved sign-in
    #[arg(long, value_name = "NAME", global = true)]
    pub profile: Option<String>,
    /// Browse as this device
    #[arg(long, value_parser = DEVICES.map(|device| device.name), global = true)]
    pub device: Option<String>,
    /// Ask pages for their dark look
    #[arg(long, global = true)]
    pub dark: bool,
    /// Browse in this language, such as de-DE
    #[arg(long, global = true)]
    pub locale: Option<String>,
}

impl ToolOptions {
    pub(super) fn source(&self) -> Source {
        Source::chosen(self.cdp.clone(), self.headed)
    }

    pub(super) fn settings(&self) -> Settings {
        let device_name = self.device.as_deref();
        Settings {
            device: DEVICES
                .into_iter()
                .find(|device| Some(device.name) == device_name),
            dark: self.dark,
            locale: self.locale.clone(),
            ..Settings::default()
        }
    }
}
