//! Finds the values of secrets in text, however a page or a server has encoded them.
//!
//! Encodings nest, as in JSON quoted in an address, so listing a secret's spellings never ends.
//! The text is decoded instead, layer by layer (`decode`), and each layer is searched (`search`).
//! [`KnownSecrets`] puts a placeholder over what was found, in text or in a whole value (`clean`).

mod clean;
mod decode;
mod known;
mod search;
mod spellings;
#[cfg(test)]
mod tests;

pub use known::KnownSecrets;
pub use spellings::is_commonplace;
