//! The secrets that one run or session has come to know.

use std::ops::Deref;

use super::log;
use crate::domain::secrets::KnownSecrets;

/// Takes secrets out of text. Whatever it learns is kept out of the process's log too.
#[derive(Clone, Default)]
pub struct Redactor(KnownSecrets);

impl Redactor {
    /// Hides this value from here on.
    pub fn add(&mut self, secret: &str) {
        log::hide(secret);
        self.0.add(secret);
    }
}

impl Deref for Redactor {
    type Target = KnownSecrets;

    fn deref(&self) -> &KnownSecrets {
        &self.0
    }
}
