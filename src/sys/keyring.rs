//! The system's keyring.

use std::time::Duration;

use keyring_core::Entry;
use keyring_core::api::CredentialStoreApi;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::os;

/// The service under which the system's keyring files secrets.
const SERVICE: &str = "retread";
/// A locked keyring prompts for its password, and with nobody there it never answers.
const ANSWER_WITHIN: Duration = Duration::from_secs(30);

#[derive(Debug, thiserror::Error)]
pub enum KeyringError {
    #[error(transparent)]
    Failed(#[from] keyring_core::Error),
    #[error("it did not answer")]
    NoAnswer,
}

/// A secret, or nothing if the keyring lacks it.
pub async fn get(name: &str) -> Result<Option<String>, KeyringError> {
    with_entry(name, |entry| match entry.get_password() {
        Err(keyring_core::Error::NoEntry) => Ok(None),
        found => found.map(Some),
    })
    .await
}

/// Stores a secret, or with `None` removes it.
pub async fn set(name: &str, value: Option<String>) -> Result<(), KeyringError> {
    with_entry(name, move |entry| match value {
        Some(value) => entry.set_password(&value),
        None => entry.delete_credential(),
    })
    .await
}

/// Works on a detached thread. On one of the runtime's own, a call that never returns would keep the
/// process from ending. It connects each time, since a daemon may start before the keyring does.
async fn with_entry<T: Send + 'static>(
    name: &str,
    work: impl FnOnce(Entry) -> keyring_core::Result<T> + Send + 'static,
) -> Result<T, KeyringError> {
    let name = name.to_owned();
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || {
        let entry = os::keyring::Store::new().and_then(|store| store.build(SERVICE, &name, None));
        // After the time-out, nobody is listening.
        let _ = sender.send(entry.and_then(work));
    });

    match timeout(ANSWER_WITHIN, receiver).await {
        Ok(Ok(result)) => Ok(result?),
        _ => Err(KeyringError::NoAnswer),
    }
}
