//! Everything that retread keeps on disk, or reads from the user's files.

pub mod backups;
pub mod cache;
pub mod catalogue;
pub mod config;
pub mod expand;
pub mod history;
pub mod ledger;
pub mod markup;
pub mod previous;
pub mod profile;
mod rejections;
mod routine_file;
pub mod secrets;
pub mod sheet;
pub mod workspace;
