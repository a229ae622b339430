//! The Credential Manager.

pub use windows_native_keyring_store::Store;
