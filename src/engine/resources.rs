//! What a run's steps use besides the page.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::attendance::Attendant;
use super::shared_sign_in::SharedSignIn;
use super::steps::cookies::CookieJar;
use super::steps::save::Sheets;
use super::steps::task::TaskSolver;
use crate::model::Model;

/// The default has no model, and keeps no download.
#[derive(Default)]
pub struct Resources {
    /// The folder in which downloads are kept.
    pub downloads: PathBuf,
    pub model: Option<Model>,
    /// What works out a `do` step, given a model.
    pub solver: Option<Arc<dyn TaskSolver>>,
    /// Who stands in for a step.
    pub attendant: Option<Arc<dyn Attendant>>,
    /// For `http` steps.
    pub cookies: CookieJar,
    pub sheets: Sheets,
    /// For a batch's row.
    pub sign_in: Option<SharedSignIn>,
}

/// The resources, lent to one step.
pub(super) struct Borrowed<'a> {
    pub downloads: &'a Path,
    pub model: Option<&'a mut Model>,
    pub cookies: &'a mut CookieJar,
    pub sheets: &'a mut Sheets,
}

impl Resources {
    pub(super) fn lend(&mut self) -> Borrowed<'_> {
        Borrowed {
            downloads: &self.downloads,
            model: self.model.as_mut(),
            cookies: &mut self.cookies,
            sheets: &mut self.sheets,
        }
    }
}
