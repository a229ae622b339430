//! The browser as tools for an agent, on the same page script and executor as a replay.
//!
//! [`table`] defines the tools. [`ToolRunner`] carries them out on a page, and writes down what worked as steps.

mod act;
mod bounds;
mod observe;
mod sight;
pub mod table;

use crate::domain::timing::POLL_INTERVAL;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use bounds::Bounds;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use table::Tool;

use crate::browser::watcher::Watcher;
use crate::browser::{BrowsingLimits, Page};
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Routine;
use crate::domain::transcript::Transcript;
use crate::store::config::Config;
use crate::store::secrets::Redactor;
use crate::store::workspace::Workspace;

/// What a tool answers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolReply {
    /// For the agent to read.
    pub text: String,
    /// A screenshot, as a PNG.
    pub image: Option<Vec<u8>>,
    /// Whether the tool failed. The text then says why, and what to try.
    pub is_error: bool,
}

impl From<String> for ToolReply {
    fn from(text: String) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }
}

impl From<Box<Failure>> for ToolReply {
    fn from(failure: Box<Failure>) -> Self {
        Self {
            text: format!(
                "Error: {failure}. {}",
                failure.hint.as_deref().unwrap_or_default()
            )
            .trim_end()
            .to_owned(),
            image: None,
            is_error: true,
        }
    }
}

/// Asks a person whether the agent may do something.
pub type Ask = Arc<dyn Fn(String) -> BoxFuture<'static, bool> + Send + Sync>;

/// Asks about each write that waits, for as long as it is polled. One yes covers the rest of an action's writes.
async fn decide<T>(page: &Page, ask: Option<Ask>, approved: &AtomicBool) -> T {
    loop {
        if let Some((ask, request)) = ask.as_ref().zip(page.undecided_write()) {
            let allowed = approved.load(Ordering::Relaxed) || ask(format!("send {request}")).await;
            approved.store(allowed, Ordering::Relaxed);
            page.decide_writes(allowed);
        }
        page.next_event(POLL_INTERVAL).await;
    }
}

/// An agent's use of one page.
pub struct ToolRunner {
    pub bounds: Bounds,
    workspace: Workspace,
    config: Config,
    /// Where downloads are kept, and those that were.
    pub downloads: PathBuf,
    pub saved: Vec<PathBuf>,
    pub redactor: Redactor,
    /// The only secrets that may be typed. With none, any that the user has set.
    pub secrets: Option<BTreeMap<String, String>>,
    /// Who must agree before data changes.
    pub ask: Option<Ask>,
    /// The last write that the person refused, unless one has gone through since.
    refused: Option<String>,
    /// When a value was entered, if that was the last action.
    entered: Option<std::time::Instant>,
    secret_homes: HashMap<String, String>,
    sight: sight::Sight,
    watcher: Watcher,
    transcript: Transcript,
}

impl ToolRunner {
    /// `base` has the settings that a saved routine gets, and `inputs` the values to write as variables.
    pub fn new(
        page: &Page,
        bounds: Bounds,
        workspace: Workspace,
        config: Config,
        base: Routine,
        inputs: Vec<(String, String)>,
    ) -> Self {
        let (saved, redactor, secrets, ask, secret_homes, sight) = Default::default();
        page.begin_observing(Vec::new());
        let transcript =
            Transcript::continuing(base, page.current_tab(), &page.address()).with_inputs(inputs);
        let downloads = workspace.runs().join("downloads/agent");
        Self {
            bounds,
            workspace,
            config,
            downloads,
            saved,
            redactor,
            secrets,
            ask,
            refused: None,
            entered: None,
            secret_homes,
            sight,
            watcher: Watcher::new(page),
            transcript,
        }
    }

    /// Puts the bounds in force.
    pub async fn take_hold(&self, page: &Page) {
        page.set_limits(BrowsingLimits {
            holds_writes: self.ask.is_some(),
            ..self.bounds.fence()
        })
        .await;
    }

    /// What has worked so far, as a routine with no echo of a secret.
    pub async fn routine(&mut self, page: &Page) -> Routine {
        self.catch_up(page).await;
        let mut routine = self.transcript.routine();
        self.redactor.clean_evidence(&mut routine.steps);
        routine
    }

    /// Sees the last action's writes through. Fails if the work lacks one that was refused.
    pub async fn finish(&mut self, page: &Page) -> Outcome<()> {
        let (ask, approved) = (self.ask.clone(), AtomicBool::new(false));
        tokio::select! { lingered = self.linger(page) => lingered?, never = decide(page, ask, &approved) => never };
        self.refused.as_ref().map_or(Ok(()), |what| {
            Err(Failure::new(
                FailureKind::NoEffect,
                format!("the task is not done: the user did not allow {what}"),
            ))
        })
    }

    /// One tool, with no snapshot.
    async fn perform(&mut self, page: &Page, tool: &Tool, arguments: &Value) -> Outcome<ToolReply> {
        let (ask, approved) = (self.ask.clone(), AtomicBool::new(false));
        let performing = async {
            Ok(ToolReply::from(match tool.verb() {
                "visit" => self.visit(page, arguments).await?,
                verb @ ("click" | "fill" | "select" | "press" | "hover" | "upload") => {
                    self.act(page, verb, arguments, &approved).await?
                }
                "back" => self.back(page).await?,
                "tabs" => Self::tabs(page, arguments).await?,
                "wait" => Self::wait(page, arguments).await?,
                "text" => self.text(page, arguments).await?,
                "query" => self.query(page, arguments).await?,
                "evaluate" => self.evaluate(page, arguments).await?,
                "screenshot" => return self.screenshot(page, arguments).await,
                "snapshot" => String::new(),
                _ => {
                    return Err(Failure::usage(format!(
                        "{} can't be part of a batch",
                        tool.name
                    )));
                }
            }))
        };
        // Input that starts a write gets no reply until the write is let go, so both go on at once.
        let reply = tokio::select! { reply = performing => reply, never = decide(page, ask, &approved) => never };
        // What followed an action that failed is no effect of the step before it.
        if reply.is_err()
            && page
                .observed()
                .writes()
                .all(|write| write.refusal().is_some())
        {
            page.take_events();
        }
        reply
    }

    async fn batch(&mut self, page: &Page, arguments: &Value) -> Outcome<ToolReply> {
        let check = |step: &Value| {
            let (tool, mut own) = (
                Tool::named(step.text("tool"))?,
                step.as_object().cloned().unwrap_or_default(),
            );
            own.remove("tool");
            Ok((
                tool,
                tool.check(&own.remove("arguments").unwrap_or(own.into()))?,
            ))
        };
        let steps = arguments["steps"]
            .as_array()
            .into_iter()
            .flatten()
            .map(check)
            .collect::<Outcome<Vec<_>>>()?;
        let mut reply = ToolReply::default();
        if arguments["observe_before"] == true {
            reply.text = format!(
                "Before:\n{}\n\n",
                self.sight.snapshot(page, arguments).await?
            );
        }
        for (number, (tool, own)) in (1..).zip(&steps) {
            let one = self
                .perform(page, tool, own)
                .await
                .unwrap_or_else(ToolReply::from);
            reply.text += &format!(
                "{number}. {}: {}\n",
                tool.verb(),
                if one.text.is_empty() {
                    "done"
                } else {
                    one.text.trim_end()
                }
            );
            (reply.image, reply.is_error) = (one.image.or(reply.image), one.is_error);
            if one.is_error {
                reply.text += &format!("Stopped; {} more did not run.\n", steps.len() - number);
                break;
            }
        }
        Ok(reply)
    }

    /// Carries out a tool on the page. Every failure is in the reply.
    pub async fn call(&mut self, page: &Page, tool: &Tool, arguments: &Value) -> ToolReply {
        let calling = async {
            let arguments = tool.check(arguments)?;
            let mut reply = if tool.verb() == "act" {
                self.batch(page, &arguments).await?
            } else {
                self.perform(page, tool, &arguments).await?
            };
            if tool.observes && arguments["observe_after"] != false {
                // The action is done whatever becomes of the look, and must not seem to have failed.
                reply.text += &match self.sight.snapshot(page, &arguments).await {
                    Err(failure) if tool.verb() != "snapshot" => {
                        format!("Done, but there is no snapshot: {failure}.")
                    }
                    other => other?,
                };
            }
            Ok::<_, Box<Failure>>(reply)
        };
        let reply = calling.await.unwrap_or_else(ToolReply::from);
        ToolReply {
            text: self.redactor.text(&reply.text),
            ..reply
        }
    }
}
