//! What the page shows while a person works in another window, and the questions that it asks them
//! in place of a terminal.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde::Serialize;
use tokio::sync::{oneshot, watch};

use crate::app::record::{Listener, Notice};
use crate::domain::report::{Failure, Outcome, StepReport};
use crate::engine::{Consent, Progress};
use crate::sys::sync::lock;

/// There is one window at a time. Clones are the same panel.
#[derive(Clone, Default)]
pub struct Panel(Arc<Mutex<Option<Open>>>);

struct Open {
    view: View,
    finish: watch::Sender<bool>,
    answer: Option<oneshot::Sender<bool>>,
    questions_asked: usize,
}

#[derive(Clone, Default, Serialize)]
pub struct View {
    title: String,
    /// What the person is to do now.
    task: String,
    steps: Vec<String>,
    warnings: Vec<String>,
    question: Option<Question>,
    ended: Option<Ended>,
}

#[derive(Clone, Default, Serialize)]
pub struct Question {
    /// An answer names it, so that a second click does not answer the next one.
    pub number: usize,
    pub text: String,
    /// The lines of a change to a file, as `diff -u` has them.
    pub diff: Vec<String>,
    pub yes: &'static str,
    pub no: &'static str,
}

#[derive(Clone, Serialize)]
pub struct Ended {
    pub has_failed: bool,
    pub lines: Vec<String>,
    /// The routine whose page to go on to.
    pub routine: Option<String>,
}

impl Panel {
    /// Gives what becomes true when the person presses Finish.
    pub fn open(&self, title: String, task: &str) -> Outcome<watch::Receiver<bool>> {
        let mut panel = lock(&self.0);
        if panel.as_ref().is_some_and(|open| open.view.ended.is_none()) {
            return Err(
                Failure::usage("another window is still open").hint("Finish that one first.")
            );
        }

        let (finish, finished) = watch::channel(false);
        let view = View {
            title,
            task: task.to_owned(),
            ..View::default()
        };
        *panel = Some(Open {
            view,
            finish,
            answer: None,
            questions_asked: 0,
        });
        Ok(finished)
    }

    pub fn view(&self) -> Option<View> {
        self.with(|open| open.view.clone())
    }

    pub fn set_task(&self, task: &str) {
        self.with(|open| open.view.task = task.to_owned());
    }

    pub fn listener(&self) -> Listener {
        let panel = self.clone();
        Arc::new(move |notice| {
            panel.with(|open| open.view.take_in(notice));
        })
    }

    /// A question that is never answered, as when the dashboard ends, gets a no.
    pub async fn ask(&self, question: Question) -> bool {
        let (answer, answered) = oneshot::channel();
        self.with(|open| {
            open.questions_asked += 1;
            let number = open.questions_asked;
            open.view.question = Some(Question { number, ..question });
            open.answer = Some(answer);
        });
        answered.await.unwrap_or(false)
    }

    pub fn answer(&self, number: usize, is_yes: bool) {
        self.with(|open| {
            open.view.question.take_if(|asked| asked.number == number)?;
            open.answer.take()?.send(is_yes).ok()
        });
    }

    /// Ends the person's work in the window, or puts away a panel whose work has ended.
    pub fn finish(&self) {
        let mut panel = lock(&self.0);
        panel.take_if(|open| open.view.ended.is_some());
        if let Some(open) = &mut *panel {
            open.finish.send_replace(true);
            (open.view.question, open.answer) = (None, None);
        }
    }

    pub fn end(&self, outcome: Outcome<Ended>) {
        let ended = outcome.unwrap_or_else(|failure| Ended {
            has_failed: true,
            lines: vec![failure.with_hint()],
            routine: None,
        });
        self.with(|open| open.view.ended = Some(ended));
    }

    fn with<T>(&self, using: impl FnOnce(&mut Open) -> T) -> Option<T> {
        lock(&self.0).as_mut().map(using)
    }
}

impl View {
    fn take_in(&mut self, notice: Notice) {
        match notice {
            Notice::Step(number, goal) => match self.steps.get_mut(number.wrapping_sub(1)) {
                Some(step) => *step = goal,
                None => self.steps.push(goal),
            },
            Notice::Undone(number) => self.steps.truncate(number.saturating_sub(1)),
            Notice::Warning(text) => self.warnings.push(text),
            Notice::Task(text) => {
                self.steps.clear();
                self.task = format!("{text} What you do in the window is real.");
            }
        }
    }
}

impl Progress for Panel {
    fn step(&self, report: &StepReport) {
        self.with(|open| open.view.steps.push(report.goal.clone()));
    }
}

impl Consent for Panel {
    fn allows<'a>(&'a self, what: &'a str) -> BoxFuture<'a, bool> {
        Box::pin(self.ask(Question {
            text: format!("{what}, which the site may have had already."),
            yes: "Send it again",
            no: "Don't send it",
            ..Question::default()
        }))
    }
}
