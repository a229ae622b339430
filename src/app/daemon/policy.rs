//! How long a scheduled run may take, and when it is tried again. The fleet follows this too.

use std::time::Duration;

use crate::domain::report::{FailureKind, Report};

/// Far longer than a healthy run, so that only one which is stuck is cut off.
pub const DEFAULT_DEADLINE: Duration = Duration::from_secs(30 * 60);
pub const DEFAULT_RETRIES: u32 = 2;
/// Long enough for a site to restart.
const FIRST_RETRY_DELAY: Duration = Duration::from_secs(30);

/// Whether a run may be tried again: it changed nothing, and its trouble may pass.
pub fn may_retry(report: &Report) -> bool {
    let Some(failure) = &report.error else {
        return false;
    };
    let is_transient = matches!(
        failure.kind,
        FailureKind::SiteDown
            | FailureKind::Environment
            | FailureKind::Interrupted
            | FailureKind::Download
            | FailureKind::Model
            | FailureKind::TargetBlocked
    );
    is_transient && !report.changed_data && !report.saved_unkeyed && !report.stopped_by_person
}

/// The wait before a retry. Each waits twice as long as the one before.
pub fn retry_delay(earlier_retries: u32) -> Duration {
    FIRST_RETRY_DELAY * 2_u32.pow(earlier_retries)
}
