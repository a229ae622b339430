//! The allocator's settings.

/// The allocator here needs no setting for that.
pub fn return_large_blocks() {}
