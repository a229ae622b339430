//! The Keychain, or the desktop's Secret Service.

#[cfg(target_os = "macos")]
pub use apple_native_keyring_store::keychain::Store;
#[cfg(not(target_os = "macos"))]
pub use zbus_secret_service_keyring_store::Store;
