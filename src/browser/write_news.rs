//! Puts the news of writes in order with a page's own reports.
//!
//! A request is paused in the browser's process, while the input that caused it is reported from
//! the page's, and may come second. The page also announces each request, in order with its other
//! reports. So a recorder hears of a script's write only once the page has announced it.

use std::collections::VecDeque;

use crate::domain::write::{Exchange, Stage};

/// An announcement and its request come within moments of each other.
const MOST_ANNOUNCED: usize = 100;

struct Item {
    tab: usize,
    exchange: Exchange,
    /// The protocol's id of the request, if its announcement is to be waited for.
    awaited: Option<String>,
}

#[derive(Default)]
pub struct WriteNews {
    items: Vec<Item>,
    announced: VecDeque<String>,
}

impl WriteNews {
    pub fn add(&mut self, tab: usize, exchange: Exchange, awaited: Option<String>) {
        self.items.push(Item {
            tab,
            exchange,
            awaited,
        });
    }

    /// Takes in that a page has announced the request with this id.
    pub fn announce(&mut self, id: &str) {
        if self.announced.len() == MOST_ANNOUNCED {
            self.announced.pop_front();
        }
        self.announced.push_back(id.to_owned());
    }

    /// What can be told by now, each with its tab. A worker's write is never announced, and is told
    /// when it has been answered.
    pub fn take(&mut self, in_order: bool) -> Vec<(usize, Exchange)> {
        let is_over = |item: &&Item| !matches!(item.exchange.stage, Stage::Paused | Stage::Sent);
        let over: Vec<u64> = self
            .items
            .iter()
            .filter(is_over)
            .map(|item| item.exchange.id)
            .collect();
        let is_due = |item: &mut Item| {
            let is_announced = item
                .awaited
                .as_ref()
                .is_none_or(|id| self.announced.contains(id));
            !in_order || is_announced || over.contains(&item.exchange.id)
        };

        let due = self.items.extract_if(.., is_due);
        due.map(|item| (item.tab, item.exchange)).collect()
    }
}
