//! Keeps what the person typed as a secret out of the steps, however later pages repeat it.
//!
//! Echoes are taken out of each event before anything is made of it. Targets and goals are built
//! from pieces of text, in which a secret might no longer be recognised.

use std::collections::BTreeMap;

use super::event::{EventKind, Input};
use crate::domain::address_login::{AddressLogin, take_login};
use crate::domain::element::Description;
use crate::domain::routine::{Answer, Template};
use crate::domain::secrets::{KnownSecrets, is_commonplace};

/// A shorter value would match parts of ordinary words and numbers.
const SHORTEST_HIDDEN_IN_DOCUMENT: usize = 4;

/// What one field holds.
#[derive(Clone)]
struct Entry {
    node: u32,
    value: String,
    /// Whether the person may still be typing, so that the next value replaces this one.
    is_open: bool,
    /// Whether its document is still there.
    is_in_document: bool,
}

/// The secrets of a recording, which are only ever held in memory.
#[derive(Clone, Default)]
pub struct TypedSecrets {
    entries: Vec<Entry>,
    /// What each of the routine's secrets was, by its name.
    pub by_name: BTreeMap<String, String>,
    /// The user name and password of the first address that was entered with them.
    pub login: Option<AddressLogin>,
    /// Those that can't stand in a page by chance, and so are hidden wherever they are.
    distinctive: KnownSecrets,
    /// Those, and the others for as long as their document lasts. A password such as `admin` may
    /// be in every later address and heading of its site.
    in_elements: KnownSecrets,
}

impl std::fmt::Debug for TypedSecrets {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("TypedSecrets").finish_non_exhaustive()
    }
}

impl TypedSecrets {
    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.value.as_str())
    }

    pub fn distinctive(&self) -> &KnownSecrets {
        &self.distinctive
    }

    /// Adds one that no secret field has reported.
    pub fn add(&mut self, value: &str) {
        self.entries.push(Entry {
            node: 0,
            value: value.to_owned(),
            is_open: false,
            is_in_document: true,
        });
        self.update();
    }

    /// Takes the echoes out of an event, and learns any secret that it enters.
    pub fn take_in(&mut self, event: &mut EventKind) {
        match event {
            EventKind::Input(input, frame, _) => {
                *frame = frame.as_ref().map(|name| self.distinctive.text(name));
                self.take_in_input(input);
            }
            EventKind::Opened(entered) => {
                if let Some(login) = take_login(entered) {
                    self.add(&login.password);
                    self.login.get_or_insert(login);
                }
                self.hide(entered);
            }
            EventKind::Leaving(text) | EventKind::Missed(text) => self.hide(text),
            EventKind::Arrived { loads: true, .. } => {
                for entry in &mut self.entries {
                    entry.is_open = false;
                    entry.is_in_document = false;
                }
                self.update();
            }
            EventKind::Dialog(_, Answer::Type(answer)) => {
                if let Some(text) = answer.as_text() {
                    *answer = Template::text(&self.distinctive.text(text));
                }
            }
            _ => {}
        }
    }

    fn take_in_input(&mut self, input: &mut Input) {
        // A field that is given a secret is a secret field, whatever the page declares.
        if let Input::Value { target, value, .. } = input
            && self.distinctive.is_in(value)
        {
            *input = Input::Secret {
                target: target.clone(),
                purpose: String::new(),
                value: value.clone(),
                boxed: false,
            };
        }

        let (descriptions, texts) = input.page_texts();
        for text in texts {
            self.hide(text);
        }
        for description in descriptions {
            self.hide_in_element(description);
        }

        match input {
            Input::Secret { target, value, .. } | Input::SecretKey { target, value, .. } => {
                self.typed(target.element.node, value);
            }
            Input::Press { .. } | Input::Key { .. } | Input::Value { .. } => self.close_entry(),
            _ => {}
        }
    }

    fn typed(&mut self, node: u32, value: &str) {
        self.entries
            .pop_if(|last| last.is_open && last.node == node);
        self.close_entry();
        self.entries.push(Entry {
            node,
            value: value.to_owned(),
            is_open: true,
            is_in_document: true,
        });
        self.update();
    }

    fn close_entry(&mut self) {
        if let Some(last) = self.entries.last_mut() {
            last.is_open = false;
        }
    }

    fn update(&mut self) {
        self.distinctive = KnownSecrets::default();
        self.in_elements = KnownSecrets::default();

        for entry in &self.entries {
            let value = &entry.value;
            if !is_commonplace(value) {
                self.distinctive.add(value);
                self.in_elements.add(value);
            } else if entry.is_in_document && value.len() >= SHORTEST_HIDDEN_IN_DOCUMENT {
                self.in_elements.add(value);
            }
        }
    }

    fn hide(&self, text: &mut String) {
        *text = self.distinctive.text(text);
    }

    fn hide_in_element(&self, description: &mut Description) {
        // A secret may be typed only on the origin that was recorded, so that must stay whole.
        let origin = std::mem::take(&mut description.origin);
        let cleaned = self.in_elements.clean(Some(std::mem::take(description)));
        *description = Description {
            origin,
            ..cleaned.unwrap_or_default()
        };
    }
}
