//! Records what a person does in the place of a run's step.

use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::watch;

use crate::app::record::{Ending, Listener, Notice, Transcriber, draw_toolbar};
use crate::browser::idle;
use crate::domain::report::FailureKind;
use crate::domain::routine::{Gesture, Placing, Repair, Routine, Step, Template, goal};
use crate::domain::timing::IDLE_TO_READ;
use crate::domain::transcript::{Setting, Variable};
use crate::domain::words::excerpt;
use crate::engine::{Attendant, Destination, Handover, Reason, Resumption};
use crate::store::expand::{Expanded, StepSource};
use crate::sys::sync::lock;

/// A person is waiting, so their last step's effect is waited for no longer than this.
const LAST_EFFECT_WITHIN: Duration = Duration::from_secs(3);
/// A value this short may be entered by chance.
const LONGEST_BY_CHANCE: usize = 2;
const LONGEST_QUOTE: usize = 160;

pub struct StandIn {
    expanded: Expanded,
    listener: Listener,
    /// Becomes true at Ctrl-C.
    interrupted: watch::Receiver<bool>,
    pub(super) plan: Option<FixPlan>,
    shown: Mutex<Vec<(StepSource, Repair)>>,
    has_taken_over: Mutex<bool>,
}

/// What `fix` knows of the run that failed.
pub(super) struct FixPlan {
    pub destination: Destination,
    /// The page that it ended on.
    pub address: Option<String>,
    pub outputs: Vec<Variable>,
    pub failed_by: Option<FailureKind>,
}

impl StandIn {
    pub fn new(expanded: Expanded, listener: Listener, interrupted: watch::Receiver<bool>) -> Self {
        Self {
            expanded,
            listener,
            interrupted,
            plan: None,
            shown: Mutex::default(),
            has_taken_over: Mutex::default(),
        }
    }

    pub(super) fn has_taken_over(&self) -> bool {
        *lock(&self.has_taken_over)
    }

    /// What the person has shown, for each step the first time.
    pub fn repairs(&self) -> Vec<(StepSource, Repair)> {
        lock(&self.shown).clone()
    }

    async fn stand_in(&self, handover: &Handover<'_>) -> Resumption {
        *lock(&self.has_taken_over) = true;
        let page = handover.page;
        let has_place = self.go_to_place(handover).await;

        let file = &self.expanded.own_routines[handover.index];
        let mut transcriber = Transcriber::new(
            page,
            Routine::clone(file),
            handover.secrets,
            self.listener.clone(),
        );
        transcriber.transcript =
            std::mem::take(&mut transcriber.transcript).within(self.setting(handover));
        if !has_place {
            transcriber.pause();
        }

        let ending = self.follow(&mut transcriber, handover).await;
        let last_effect = idle::wait(page, IDLE_TO_READ * 2, LAST_EFFECT_WITHIN);
        let _ = transcriber
            .during(page, tokio::time::timeout(LAST_EFFECT_WITHIN, last_effect))
            .await;
        transcriber.tell_doubts();
        draw_toolbar(page, None).await;

        self.keep(handover, ending, transcriber.transcript.routine());
        match ending {
            Ending::Finish => Resumption::Done(transcriber.transcript.values_read().pop()),
            Ending::Skip => Resumption::NotNeeded,
            Ending::Retry => Resumption::Retry,
            Ending::Stop => Resumption::Stop,
        }
    }

    /// Where a write that was not sent again has cut the way short, opens the page that the failed run
    /// ended on. Returns whether the window is at the step's place.
    async fn go_to_place(&self, handover: &Handover<'_>) -> bool {
        if !matches!(handover.reason, Reason::CutShort(_)) {
            return true;
        }
        let Some(address) = self.plan.as_ref().and_then(|plan| plan.address.as_ref()) else {
            return false;
        };
        let has_opened = matches!(handover.page.navigate(address).await, Ok(None));
        let _ = idle::wait(handover.page, IDLE_TO_READ, LAST_EFFECT_WITHIN).await;
        has_opened
    }

    /// Records until the person ends their part.
    async fn follow(&self, transcriber: &mut Transcriber, handover: &Handover<'_>) -> Ending {
        let page = handover.page;
        let task = handover.secrets.text(&self.task(handover));
        let known_steps = self.expanded.own_routines[handover.index].steps.len();
        let mut interrupted = self.interrupted.clone();
        let mut has_told = false;

        while page.is_open() {
            let event = tokio::select! {
                biased;
                Ok(_) = interrupted.wait_for(|is_set| *is_set) => break,
                event = transcriber.next() => event,
            };
            if let Some(event) = event {
                transcriber.take_in(page, event).await;
            } else {
                transcriber.has_news = false;
                let steps = transcriber.transcript.routine_to_show().steps;
                let goals: Vec<_> = steps[known_steps..].iter().map(goal::of).collect();
                transcriber
                    .show_toolbar(page, &goals, &task, &self.endings(handover))
                    .await;
                if !std::mem::replace(&mut has_told, true) {
                    (self.listener)(Notice::Task(task.clone()));
                }
            }

            if let Some(ending) = transcriber.take_ending() {
                match self.objection(ending, transcriber, handover) {
                    Some(why) => transcriber.set_notice(why),
                    None => return ending,
                }
            }
        }
        // As with a recording, closing the window keeps what was shown.
        if self.plan.is_some() {
            Ending::Finish
        } else {
            Ending::Stop
        }
    }

    fn endings(&self, handover: &Handover<'_>) -> Vec<&'static str> {
        let step = handover.step;
        let mut endings = vec!["stop"];
        if matches!(handover.reason, Reason::Captcha) {
            return vec!["stop", "retry"];
        }
        // Later steps would enter a blank in its place.
        if self.plan.is_some() || step.outputs().is_empty() {
            endings.push("skip");
        }
        if self.plan.is_none() && !handover.has_written() {
            endings.push("retry");
        }
        let is_table = step
            .fingerprint()
            .is_some_and(|known| known.element.is_collection());
        if self.plan.is_some() || (step.inner == 0 && !is_table) {
            endings.push("finish");
        }
        endings
    }

    /// Why the person can't end so yet.
    fn objection(
        &self,
        ending: Ending,
        transcriber: &Transcriber,
        handover: &Handover<'_>,
    ) -> Option<&'static str> {
        let is_read = matches!(handover.step.gesture(), Some(Gesture::Read(_)));
        match ending {
            Ending::Finish if is_read && transcriber.transcript.values_read().is_empty() => {
                Some("Press “Read this”, and click the value.")
            }
            Ending::Finish if self.plan.is_none() && handover.lacks_write() => {
                Some("This step sends a write, and none has left yet.")
            }
            Ending::Retry
                if handover.has_written()
                    && !matches!(handover.reason, Reason::Captcha)
                    && handover.step.is_changing() =>
            {
                Some("A write has left, so the step is not tried again.")
            }
            _ => None,
        }
    }

    /// What the person is asked to do.
    fn task(&self, handover: &Handover<'_>) -> String {
        let step = handover.step;
        let goal = Template::parse(&goal::of(step))
            .map_or_else(|_| goal::of(step), |goal| goal.render(handover.values));
        let mut named = format!("step {}, “{goal}”", handover.index + 1);
        if let [entry] = step.entries()[..]
            && step.secrets().is_empty()
        {
            named += &format!(
                ", with “{}”",
                excerpt(&entry.render(handover.values), LONGEST_QUOTE)
            );
        }
        let how = match step.inner {
            0 => "",
            _ => {
                " Do what must come before it, and point at its table or its target with “Read this”."
            }
        };

        match handover.reason {
            Reason::Reached => format!("Show {named}, and press Finish.{how}"),
            Reason::CutShort(index) => format!(
                "Step {} was not sent again. Show {named}, and press Finish.{how} If this is not its place, get there while paused.",
                index + 1
            ),
            Reason::Failed(failure) => format!(
                "The run is waiting at {named}: {}. Do the step and press Finish, or clear its way and press Try again.",
                excerpt(&failure.message, LONGEST_QUOTE)
            ),
            Reason::Captcha => {
                "The run is waiting at a captcha. Answer it, and press Try again.".to_owned()
            }
        }
    }

    fn setting(&self, handover: &Handover<'_>) -> Setting {
        let file = &self.expanded.own_routines[handover.index];
        let own_index = self.expanded.sources[handover.index].number - 1;
        let used: Vec<_> = handover
            .step
            .templates()
            .into_iter()
            .flat_map(Template::variables)
            .collect();
        let earlier = file.steps[..own_index].iter().flat_map(Step::outputs);
        let inputs = file.inputs.iter().map(|input| input.name.as_str());

        let mut variables = Vec::new();
        for name in used.iter().copied().chain(inputs).chain(earlier) {
            let mut of_failed_run = self.plan.iter().flat_map(|plan| &plan.outputs);
            let value = match handover.values.text(name) {
                "" => of_failed_run
                    .find(|output| output.name == name)
                    .map_or("", |output| &output.value),
                value => value,
            };
            let shortest = if used.contains(&name) {
                1
            } else {
                LONGEST_BY_CHANCE + 1
            };
            if value.len() >= shortest {
                let (name, value) = (name.to_owned(), value.to_owned());
                variables.push(Variable { name, value });
            }
        }

        Setting {
            variables,
            entries: handover.entries(),
            row: handover.values.cells.clone(),
            names_cells: file.loop_around(own_index).is_some(),
        }
    }

    /// `recorded` is the step's file with the person's steps at its end.
    fn keep(&self, handover: &Handover<'_>, ending: Ending, mut recorded: Routine) {
        let file = &self.expanded.own_routines[handover.index];
        let mut steps = recorded.steps.split_off(file.steps.len());
        let failed_by = match handover.reason {
            Reason::Failed(failure) => Some(failure.kind),
            // An answer to a captcha is of no use to another run.
            Reason::Captcha => return,
            _ => self.plan.as_ref().and_then(|plan| plan.failed_by),
        };
        let placing = match ending {
            _ if self.plan.is_none() && failed_by == Some(FailureKind::TurnedAway) => return,
            Ending::Skip => {
                steps.clear();
                Placing::Instead
            }
            Ending::Finish if !steps.is_empty() => Placing::Instead,
            Ending::Retry if !steps.is_empty() => Placing::Before,
            _ => return,
        };

        let mut values = handover.values.clone();
        for Variable { name, value } in self.setting(handover).variables {
            values.variables.insert(name, value);
        }
        let repair = Repair {
            steps,
            placing,
            inputs: recorded.inputs.split_off(file.inputs.len()),
            values,
            drops_then: failed_by == Some(FailureKind::Expectation),
        };

        let source = &self.expanded.sources[handover.index];
        let mut shown = lock(&self.shown);
        if !shown
            .iter()
            .any(|(known, _)| (&known.identity, &known.id) == (&source.identity, &source.id))
        {
            shown.push((source.clone(), repair));
        }
    }
}

impl Attendant for StandIn {
    fn destination(&self) -> Option<&Destination> {
        self.plan.as_ref().map(|plan| &plan.destination)
    }

    fn take_over<'a>(&'a self, handover: Handover<'a>) -> BoxFuture<'a, Resumption> {
        Box::pin(async move { self.stand_in(&handover).await })
    }
}
