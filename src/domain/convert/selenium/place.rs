//! Follows the window and the frame in which a test's commands act.

use std::collections::HashMap;

use crate::domain::convert::outcome::Omission;

/// Where the next command acts. Windows become tabs, counted from 1 in the order of opening.
pub struct Place {
    current_tab: usize,
    tabs_opened: usize,
    /// Each window's tab, by its handle's variable as commands write it: `${name}`.
    handles: HashMap<String, usize>,
    /// The frames that have been entered, each by its position from 1 if that is known.
    frames: Vec<Option<u32>>,
}

impl Default for Place {
    /// The top of the first window.
    fn default() -> Self {
        Self {
            current_tab: 1,
            tabs_opened: 1,
            handles: HashMap::new(),
            frames: Vec::new(),
        }
    }
}

impl Place {
    /// Notes that `variable` holds the current window's handle.
    pub fn name_current_window(&mut self, variable: &str) {
        self.handles
            .insert(format!("${{{variable}}}"), self.current_tab);
    }

    /// Notes that a window has opened, and that `variable` holds its handle.
    pub fn name_new_window(&mut self, variable: &str) {
        self.tabs_opened += 1;
        self.handles
            .insert(format!("${{{variable}}}"), self.tabs_opened);
    }

    /// Follows `selectWindow` to `handle=${name}`, and gives that window's tab.
    pub fn select_window(&mut self, locator: &str) -> Result<usize, Omission> {
        let (_, handle) = locator.split_once('=').ok_or(Omission::UnknownStep)?;
        self.current_tab = *self.handles.get(handle).ok_or(Omission::UnknownWindow)?;
        self.leave_frames();
        Ok(self.current_tab)
    }

    /// Follows `selectFrame`.
    pub fn select_frame(&mut self, locator: &str) -> Result<(), Omission> {
        match locator.split_once('=') {
            Some(("index", index)) => {
                let index: u16 = index.parse().map_err(|_| Omission::BadFrameIndex)?;
                self.frames.push(Some(u32::from(index) + 1));
            }
            Some(("relative", "top")) => self.leave_frames(),
            Some(("relative", _)) => {
                self.frames.pop();
            }
            _ => self.frames.push(None),
        }
        Ok(())
    }

    /// Goes back to the top of the window.
    pub fn leave_frames(&mut self) {
        self.frames.clear();
    }

    /// The current frame as a step writes it: `#2#1`. A frame whose position is unknown gives
    /// `None` too, since a step with no frame is looked for in all of them.
    pub fn frame(&self) -> Option<String> {
        let mut path = String::new();
        for position in &self.frames {
            path += &format!("#{}", (*position)?);
        }
        (!path.is_empty()).then_some(path)
    }
}
