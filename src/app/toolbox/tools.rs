//! The public entry point for agents. It sends each call to the browser or to the workspace.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;

use futures_util::FutureExt;
use serde_json::{Value, json};

use super::browser::AgentBrowser;
use super::options::ToolOptions;
use super::{routines, save};
use crate::agent::tools::arguments::SaveRoutineArguments;
use crate::agent::tools::{Ask, Tool, ToolAction, ToolReply};
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::is_name;
use crate::engine::Progress;
use crate::store::workspace::Workspace;

/// A browser that an agent works through named tools. It starts at the first call that needs it.
///
/// ```no_run
/// # async fn example() {
/// use serde_json::json;
///
/// let mut tools = retread::Tools::new();
/// let reply = tools.call("browser_visit", json!({ "url": "https://example.com" })).await;
/// println!("{}", reply.text);
/// tools.call("browser_close", json!({})).await;
/// # }
/// ```
#[derive(Default)]
#[must_use]
pub struct Tools {
    options: ToolOptions,
    /// Who must agree before data changes.
    pub(crate) ask: Option<Ask>,
    workspace: Workspace,
    browser: Option<AgentBrowser>,
}

impl Tools {
    /// Tools with a headless browser, in the working directory.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(options: ToolOptions) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// The folder that holds `routines/`, and to which uploads and screenshots are confined.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Workspace(folder.into());
        self
    }

    /// Loads pages only from this origin, and from any other that is named in the same way.
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.options.bounds.origins.push(origin_of(origin));
        self
    }

    /// Uses this saved sign-in.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.options.profile = Some(name.into());
        self
    }

    /// Each tool's `name`, `description` and `schema`, for any framework.
    pub fn definitions() -> Value {
        let definition = |tool: Tool| {
            json!({
                "name": tool.name(),
                "description": tool.description(),
                "schema": tool.schema(),
            })
        };
        Tool::ALL.into_iter().map(definition).collect()
    }

    /// Calls a tool. Every failure is in the reply.
    pub async fn call(&mut self, name: &str, arguments: Value) -> ToolReply {
        self.call_until(name, arguments, None, std::future::pending())
            .await
    }

    /// Calls a tool, and stops it once `cancelled` completes. `observer` follows a routine's run.
    pub(crate) async fn call_until(
        &mut self,
        name: &str,
        arguments: Value,
        observer: Option<Arc<dyn Progress>>,
        cancelled: impl Future<Output = ()>,
    ) -> ToolReply {
        self.try_call(name, &arguments, observer, cancelled)
            .await
            .unwrap_or_else(ToolReply::from)
    }

    async fn try_call(
        &mut self,
        name: &str,
        arguments: &Value,
        observer: Option<Arc<dyn Progress>>,
        cancelled: impl Future<Output = ()>,
    ) -> Outcome<ToolReply> {
        let call = Tool::named(name)?.parse(arguments)?;
        // The call may have waited for its turn, and news of its end may be waiting too.
        let mut cancelled = pin!(cancelled);
        tokio::task::yield_now().await;
        if cancelled.as_mut().now_or_never().is_some() {
            return Err(Failure::stopped());
        }

        match &call.action {
            ToolAction::Close => {
                self.close().await?;
                Ok("Closed.".to_owned().into())
            }
            ToolAction::SaveRoutine(arguments) => self.save_by_name(arguments).await,
            ToolAction::ListRoutines => Ok(routines::list(&self.workspace)),
            ToolAction::RunRoutine(arguments) => {
                routines::run(
                    &self.workspace,
                    &self.options,
                    arguments,
                    observer,
                    cancelled,
                )
                .await
            }
            _ => {
                let AgentBrowser { runner, page, .. } = self.open().await?;
                tokio::select! {
                    biased;
                    () = cancelled => Err(Failure::stopped()),
                    reply = runner.execute(page, &call) => Ok(reply),
                }
            }
        }
    }

    /// The browser, which is started if there is none. One that has died is reported once.
    pub(crate) async fn open(&mut self) -> Outcome<&mut AgentBrowser> {
        let browser = match self.browser.take() {
            Some(browser) if browser.page.is_open() => browser,
            Some(_) => {
                return Err(Failure::usage("the browser has closed")
                    .hint("Visit an address to start a new one."));
            }
            None => AgentBrowser::start(&self.options, &self.workspace, self.ask.clone()).await?,
        };
        Ok(self.browser.insert(browser))
    }

    pub(crate) async fn close(&mut self) -> Outcome<()> {
        match self.browser.take() {
            Some(browser) => browser.close().await,
            None => Ok(()),
        }
    }

    async fn save_by_name(&mut self, arguments: &SaveRoutineArguments) -> Outcome<ToolReply> {
        let SaveRoutineArguments {
            name,
            goal,
            overwrite,
        } = arguments;
        if !is_name(name) {
            return Err(Failure::usage(
                "a routine's name is made of letters, digits, `-` and `_`",
            ));
        }
        if self.browser.is_none() {
            return Err(save::nothing_to_save());
        }

        let path = self
            .workspace
            .0
            .join("routines")
            .join(format!("{name}.yaml"));
        if path.exists() && !overwrite {
            return Err(Failure::usage(format!("{} already exists", path.display()))
                .hint("Choose another name, or set `overwrite`."));
        }
        Ok(self.save(&path, goal.as_deref()).await?.into())
    }

    /// Writes what was done as a routine, in place of any file at `path`, and says what it needs.
    pub(crate) async fn save(&mut self, path: &Path, goal: Option<&str>) -> Outcome<String> {
        let Some(AgentBrowser { runner, page, .. }) = &mut self.browser else {
            return Err(save::nothing_to_save());
        };

        let mut routine = runner.routine(page).await;
        if let Some(goal) = goal {
            routine.goal = Some(goal.to_owned());
        }
        save::write_routine(routine, runner.redactor(), path)
    }
}
