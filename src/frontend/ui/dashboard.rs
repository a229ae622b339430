//! What all routes share.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use super::access::Access;
use super::panel::Panel;
use super::work::Work;
use crate::app::inbox::Lookout;
use crate::domain::report::{Failure, Outcome};
use crate::store::history::{Entry, History};
use crate::store::workspace::Workspace;

pub struct Dashboard {
    pub workspace: Workspace,
    pub lookout: Lookout,
    pub access: Arc<Access>,
    pub work: Work,
    pub panel: Panel,
    pub cdp: Option<String>,
}

pub type Shared = State<Arc<Dashboard>>;
pub type Routes = axum::Router<Arc<Dashboard>>;
pub type Answer<T> = Result<T, ApiError>;

impl Dashboard {
    pub fn history(&self) -> History {
        History::of(&self.workspace)
    }

    pub fn entry(&self, routine: &str, id: &str) -> Outcome<Entry> {
        let entry = self.history().read(routine, id).map_err(Failure::usage)?;
        entry.ok_or_else(|| Failure::usage("that run is no longer in the history"))
    }
}

/// A failure, as the text that the page shows to the person.
pub struct ApiError(Box<Failure>);

impl From<Box<Failure>> for ApiError {
    fn from(failure: Box<Failure>) -> Self {
        Self(failure)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (StatusCode::BAD_REQUEST, self.0.with_hint()).into_response()
    }
}
