//! What a run may do.

#[derive(Clone, Copy, Debug)]
pub struct Mode {
    pub heals: bool,
    pub dry_run: bool,
    /// Whether a dry run also takes the steps that change data, to compare the writes that it drops.
    pub rehearses: bool,
    /// Whether a last step with no recorded effect waits a moment for a debounced save.
    pub allows_autosave: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self {
            heals: true,
            dry_run: false,
            rehearses: false,
            allows_autosave: true,
        }
    }
}
