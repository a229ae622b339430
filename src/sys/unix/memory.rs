//! The allocator's settings.

/// Has large blocks given back to the system as soon as they are freed.
///
/// By default glibc raises its threshold whenever such a block is freed. The cache's mostly unused
/// tables would then fill 6 MB of the heap from its second opening on.
#[cfg(target_env = "gnu")]
#[expect(unsafe_code, reason = "the standard library can't tune the allocator")]
pub fn return_large_blocks() {
    const LARGE_BLOCK_BYTES: i32 = 1 << 20;

    // SAFETY: the call takes no pointer, and the program has started no other thread yet.
    unsafe { libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BLOCK_BYTES) };
}

/// Other allocators need no setting.
#[cfg(not(target_env = "gnu"))]
pub fn return_large_blocks() {}
