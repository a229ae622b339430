//! What should follow a step: its written `then`, its recorded effect, and its place in the
//! routine.

use std::time::Duration;

use super::Effect;
use crate::domain::routine::{Action, Gesture, Routine, Step, Target, Values};
use crate::domain::words::lexicon::Actions;

/// A sign-in has come to its password within this many steps.
const SIGN_IN_STEPS: usize = 3;

/// An element that comes into view when a step has worked.
#[derive(Clone, Debug)]
pub struct Marker {
    /// As the routine writes it.
    pub target: Target,
    /// With this run's values filled in.
    pub rendered: Target,
    /// A marker that a person wrote must appear. A recorded one may be reworded by a redesign.
    pub is_required: bool,
}

/// What one step is judged against.
#[derive(Clone, Debug)]
pub struct Expected<'a> {
    pub step: &'a Step,
    previous: Option<&'a Step>,
    next: Option<&'a Step>,
    /// Whether no later step sends the site anything, and so none would notice a failure.
    pub is_last: bool,
    /// Whether one of the next few steps signs in.
    signs_in_later: bool,
    /// The recorded effect, which is empty for a step with no recording.
    pub effect: Effect,
    pub marker: Option<Marker>,
    /// What `then` says that the address must contain.
    pub address_part: Option<String>,
    pub timeout: Duration,
    /// The tab's address before the step.
    pub start_address: String,
    /// Whether a heal has shown that the site differs from the recording.
    pub site_differs: bool,
    /// Whether the marker was seen to be absent before the step.
    pub marker_was_absent: bool,
    /// Whether the run leaves time for a debounced save after its last step.
    pub allows_autosave: bool,
    /// Whether healing could answer a new confirmation, if the recorded write is not sent.
    pub may_confirm: bool,
    /// Whether the step could still be done as the person did it.
    pub may_redo: bool,
}

impl<'a> Expected<'a> {
    /// The expectation for a routine's step, on a site that is as it was recorded.
    pub fn new(routine: &'a Routine, index: usize, values: &Values, timeout: Duration) -> Self {
        let step = &routine.steps[index];
        let later = &routine.steps[index + 1..];
        let effect = effect_of(step, values);

        Self {
            step,
            previous: routine.steps[..index].last(),
            next: later.first(),
            is_last: later.iter().all(Step::is_passive),
            signs_in_later: later
                .iter()
                .take(SIGN_IN_STEPS)
                .any(|step| step.sign_in || !step.secrets().is_empty()),
            marker: marker_of(step, &effect, values),
            effect,
            address_part: step.then.address.as_ref().map(|part| part.render(values)),
            timeout,
            start_address: String::new(),
            site_differs: false,
            marker_was_absent: false,
            allows_autosave: true,
            may_confirm: false,
            may_redo: false,
        }
    }

    pub fn is_recorded(&self) -> bool {
        self.step.effect().is_some()
    }

    pub fn has_next_step(&self) -> bool {
        self.next.is_some()
    }

    fn navigates(&self) -> bool {
        matches!(self.step.action, Action::Open(_) | Action::Go(_))
    }

    /// Whether only an idle page can show that the step is over, because it may set something off
    /// and no trustworthy recording says what.
    pub fn needs_idle_page(&self) -> bool {
        let chooses = matches!(
            self.step.gesture(),
            Some(Gesture::Select(_) | Gesture::Upload(_))
        );
        let may_set_something_off =
            self.step.triggers() || self.navigates() || self.is_last || chooses;

        may_set_something_off && (!self.is_recorded() || self.site_differs)
    }

    /// Whether the page may still save the step's input on a timer, after the run would have ended.
    pub fn may_autosave(&self) -> bool {
        self.allows_autosave
            && self.is_last
            && !self.is_recorded()
            && !self.navigates()
            && self.step.then.download.is_none()
    }

    /// Whether an error on the page after this step means that the step failed.
    pub fn fails_on_complaint(&self) -> bool {
        let submits = self.step.triggers() && (self.step.is_changing() || self.step.sign_in);
        // A hand-written routine may provoke an error on purpose, in order to check for it.
        let checks_result =
            self.step.then.see.is_some() || self.next.is_some_and(|next| next.verb() == "expect");
        let may_want_error = !self.is_recorded() && checks_result;

        submits && !self.effect.complained && !may_want_error
    }

    /// Whether the step submits a password or a code.
    pub fn submits_secret(&self) -> bool {
        self.step.sign_in
            || self
                .previous
                .is_some_and(|previous| !previous.secrets().is_empty())
    }

    /// Whether a sign-in page is a fair thing to come after the step.
    pub fn may_lead_to_sign_in(&self) -> bool {
        let signs_out = Actions::of(&self.step.subject()).includes("sign out");
        self.submits_secret() || signs_out || self.signs_in_later
    }

    /// Whether the site should know the visitor after this step.
    pub fn ends_sign_in(&self) -> bool {
        self.step.sign_in && !self.next.is_some_and(|next| next.sign_in)
    }
}

/// The recorded effect. A variable that is blank today brings none of the suggestions that its
/// recorded value did.
fn effect_of(step: &Step, values: &Values) -> Effect {
    let effect = step.effect().cloned().unwrap_or_default();
    let is_blank = matches!(
        step.gesture(),
        Some(Gesture::Fill(value)) if value.as_text().is_none() && !value.has_secret() && value.render(values).is_empty()
    );
    if is_blank && step.then.see.is_none() && !step.is_changing() {
        return Effect::default();
    }
    effect
}

fn marker_of(step: &Step, effect: &Effect, values: &Values) -> Option<Marker> {
    let (target, is_required) = match &step.then.see {
        // The recorder writes its marker into `then` too. Only an edited one is a person's demand.
        Some(written) => (written.clone(), written.to_string() != effect.see),
        None => (Target::parse(&effect.see).ok()?, false),
    };
    Some(Marker {
        rendered: target.rendered(values),
        target,
        is_required,
    })
}
