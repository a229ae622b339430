//! The open tabs, and the one in which a replay would be working by now.

use crate::domain::address::address_pattern;

#[derive(Clone, Debug)]
struct Tab {
    number: usize,
    address: String,
}

/// Follows tabs as a replay does: into each one that opens, and back when that closes. So a `tab`
/// step is needed only where the person went elsewhere.
#[derive(Clone, Debug, Default)]
pub struct Tabs {
    /// In the order of opening.
    open: Vec<Tab>,
    pub current: usize,
}

impl Tabs {
    pub fn opened(&mut self, number: usize, address: &str) {
        self.open.push(Tab {
            number,
            address: address.to_owned(),
        });
        self.current = number;
    }

    pub fn closed(&mut self, number: usize) {
        self.open.retain(|tab| tab.number != number);
        if self.current == number {
            self.current = self.open.last().map_or(1, |tab| tab.number);
        }
    }

    /// Notes a tab's new address. Returns the address's pattern, if the old one had another.
    pub fn navigated(&mut self, number: usize, address: &str) -> Option<String> {
        let pattern = address_pattern(address);
        for tab in self.open.iter_mut().filter(|tab| tab.number == number) {
            let old_pattern = address_pattern(&tab.address);
            tab.address = address.to_owned();
            if old_pattern != pattern {
                return Some(pattern);
            }
        }
        None
    }
}
