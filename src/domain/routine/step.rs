//! One step of a routine: its action, where that happens, and what must follow.

use std::time::Duration;

use super::{Action, Criterion, Gesture, Input, Target, Template};
use crate::domain::address::{address_pattern, made_absolute};
use crate::domain::element::{Evidence, Fingerprint};
use crate::domain::evidence::Effect;
use crate::domain::words::lexicon::Actions;
use crate::domain::write::Request;

/// The answer to a browser dialog.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// OK.
    Accept,
    /// Cancel.
    Dismiss,
    /// Type this, then OK.
    Type(Template),
    /// The dialog must say just this, and then gets that answer.
    To(Template, Box<Answer>),
}

impl Answer {
    /// What is answered, whatever the dialog must say.
    pub fn given(&self) -> &Self {
        match self {
            Self::To(_, answer) => answer,
            other => other,
        }
    }

    /// What the dialog must say.
    pub fn question(&self) -> Option<&Template> {
        match self {
            Self::To(question, _) => Some(question),
            _ => None,
        }
    }
}

/// What must follow a step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Then {
    /// This comes into view.
    pub see: Option<Target>,
    /// The address contains this.
    pub address: Option<Template>,
    /// A file is downloaded, under this name. An empty name is the site's own.
    pub download: Option<Template>,
}

/// One step.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What it is for, in plain words.
    pub goal: Option<String>,
    /// What it does.
    pub action: Action,
    /// The row or container in which the target stands.
    pub within: Option<Target>,
    /// Other targets for the same element, for where its own matches none or several.
    pub also: Vec<Target>,
    /// Whether the first of its target's matches is meant, if there are several.
    pub takes_first: bool,
    /// The frame in which it stands.
    pub frame: Option<String>,
    /// The suggestion that its key must pick.
    pub picks: Option<Target>,
    /// What must follow.
    pub then: Then,
    /// The answers to the dialogs that it raises.
    pub dialogs: Vec<Answer>,
    /// Whether it changes data, if the file says.
    pub changes: Option<bool>,
    /// The fields of its writes that may differ from the recording.
    pub varies: Vec<String>,
    /// Whether it is skipped when already signed in.
    pub sign_in: bool,
    /// Whether it is skipped when its target is absent.
    pub optional: bool,
    /// It is skipped unless this holds.
    pub when: Option<Criterion>,
    /// Whether it stands directly under the `else` of the step that it is in.
    pub is_else: bool,
    /// How long it may wait.
    pub timeout: Option<Duration>,
    /// What was recorded about it.
    pub evidence: Option<Evidence>,
    /// How many of the steps that follow it are inside it.
    pub inner: usize,
    /// For a `use` step that has been expanded: the used routine's inputs.
    pub callee_inputs: Vec<Input>,
    /// Its line in the file; 0 if it is in none.
    pub line: usize,
}

impl Step {
    /// A step with nothing but an action.
    pub fn new(action: Action) -> Self {
        Self {
            goal: None,
            action,
            within: None,
            also: Vec::new(),
            takes_first: false,
            frame: None,
            picks: None,
            then: Then::default(),
            dialogs: Vec::new(),
            changes: None,
            varies: Vec::new(),
            sign_in: false,
            optional: false,
            when: None,
            is_else: false,
            timeout: None,
            evidence: None,
            inner: 0,
            callee_inputs: Vec::new(),
            line: 0,
        }
    }

    /// Its verb in the file.
    pub fn verb(&self) -> &'static str {
        self.action.verb()
    }

    /// What it is about: its target, or else its verb's value.
    pub fn subject(&self) -> String {
        self.action.subject()
    }

    /// The element that it acts on.
    pub fn target(&self) -> Option<&Target> {
        match &self.action {
            Action::On(target, _) => Some(target),
            _ => None,
        }
    }

    /// The address that it opens or calls.
    pub fn address(&self) -> Option<&Template> {
        match &self.action {
            Action::Open(address) => Some(address),
            Action::Http(http) => Some(&http.address),
            _ => None,
        }
    }

    /// What it does to its target.
    pub fn gesture(&self) -> Option<&Gesture> {
        match &self.action {
            Action::On(_, gesture) => Some(gesture),
            _ => None,
        }
    }

    /// Its target's fingerprint.
    pub fn fingerprint(&self) -> Option<&Fingerprint> {
        self.evidence.as_ref()?.fingerprint.as_ref()
    }

    /// What followed it when it was recorded.
    pub fn effect(&self) -> Option<&Effect> {
        self.evidence.as_ref().map(|evidence| &evidence.effect)
    }

    /// Whether it only asks something of the page. Such a step never heals.
    pub fn only_checks(&self) -> bool {
        matches!(
            self.action,
            Action::ExpectAddress(_)
                | Action::ExpectTitle(_)
                | Action::On(
                    _,
                    Gesture::Expect(_) | Gesture::If | Gesture::RepeatUntil(_)
                )
        )
    }

    /// Whether it sends the site nothing.
    pub fn is_passive(&self) -> bool {
        self.only_checks()
            || self.is_about_values()
            || matches!(
                self.action,
                Action::Capture(..) | Action::On(_, Gesture::Read(_))
            )
    }

    /// Whether it has to do with neither the page nor the site.
    pub fn is_about_values(&self) -> bool {
        match &self.action {
            Action::Each(each) => each.items.target().is_none(),
            Action::Save(_)
            | Action::If(_)
            | Action::Set(..)
            | Action::Notify(_)
            | Action::Fail(_) => true,
            _ => false,
        }
    }

    /// Whether it is an `if`, on a target or on a value.
    pub fn is_branch(&self) -> bool {
        matches!(self.action, Action::If(_) | Action::On(_, Gesture::If))
    }

    /// Its `when`, and then what it asks as an `if`.
    pub fn criteria(&self) -> impl Iterator<Item = &Criterion> {
        let own = match &self.action {
            Action::If(criterion) => Some(criterion),
            _ => None,
        };
        self.when.iter().chain(own)
    }

    /// Whether it can do without a browser.
    pub fn is_browserless(&self) -> bool {
        self.is_about_values() || matches!(self.action, Action::Http(_) | Action::Use(..))
    }

    /// The names of the outputs that it gives.
    pub fn outputs(&self) -> Vec<&str> {
        match &self.action {
            Action::On(_, Gesture::Read(reading)) => vec![&reading.name],
            Action::Http(http) => {
                let kept = http.keep.iter().map(|(name, _)| name.as_str());
                kept.chain(http.text.iter().map(|text| text.name.as_str()))
                    .collect()
            }
            Action::Set(name, _) => vec![name],
            _ => Vec::new(),
        }
    }

    /// Whether it is a click, a key press or a drag, whose result only the page can show.
    pub fn triggers(&self) -> bool {
        matches!(
            self.action,
            Action::Press(_)
                | Action::On(
                    _,
                    Gesture::Click(..) | Gesture::Press(_) | Gesture::Drag(..)
                )
        )
    }

    /// Whether it may change data on the site.
    pub fn is_changing(&self) -> bool {
        if let Some(declared) = self.changes {
            return declared;
        }
        if self.sign_in {
            return false;
        }
        if let Action::Http(http) = &self.action {
            return !matches!(http.method.as_str(), "GET" | "HEAD");
        }
        if let Some(effect) = self.effect() {
            return effect.changing_writes().next().is_some();
        }

        // With no recorded evidence, whatever could send a write is taken to send one.
        let is_upload = matches!(self.gesture(), Some(Gesture::Upload(_)));
        self.triggers() || is_upload || matches!(self.action, Action::Do(_))
    }

    /// The address of a link that sent no write, and that the site answered with another page than
    /// the link's own. That is how a link acts by GET. One that shows a form stays at its address.
    pub fn redirected_link(&self) -> Option<&str> {
        let (href, effect) = (&self.fingerprint()?.element.href, self.effect()?);
        let has_left = effect.loads || !effect.address.is_empty();
        let is_plain_link = href.starts_with('/') && effect.changing_writes().next().is_none();
        let is_elsewhere = || effect.address != address_pattern(&made_absolute(href));

        (self.triggers() && is_plain_link && has_left && is_elsewhere()).then_some(href)
    }

    /// The request of such a link, where both its words and its address say that it deletes.
    pub fn deleting_link(&self) -> Option<Request> {
        let href = self.redirected_link()?;
        let deletes = |text: &str| Actions::of(text).includes("delete");
        (deletes(href) && deletes(&self.fingerprint()?.element.label))
            .then(|| Request::new("GET", &made_absolute(href)))
    }

    /// The values that it enters, in the page or in a dialog.
    pub fn entries(&self) -> Vec<&Template> {
        let mut entries = self.action.entries();
        for answer in &self.dialogs {
            if let Answer::Type(text) = answer.given() {
                entries.push(text);
            }
        }
        entries
    }

    /// Every template in it.
    pub fn templates(&self) -> Vec<&Template> {
        let targets = [
            self.target(),
            self.within.as_ref(),
            self.picks.as_ref(),
            self.then.see.as_ref(),
        ]
        .into_iter()
        .flatten()
        .chain(&self.also)
        .chain(self.action.other_targets());
        let awaited = [&self.then.address, &self.then.download];

        let mut templates = self.entries();
        templates.extend(self.action.arguments());
        templates.extend(targets.flat_map(|target| &target.names));
        templates.extend(self.dialogs.iter().filter_map(Answer::question));
        templates.extend(awaited.into_iter().flatten());
        templates.extend(self.when.iter().flat_map(Criterion::templates));
        templates
    }

    /// The names of the secrets that it enters.
    pub fn secrets(&self) -> Vec<&str> {
        self.entries()
            .into_iter()
            .flat_map(Template::secrets)
            .collect()
    }
}
