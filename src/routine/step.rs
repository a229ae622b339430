//! One step of a routine.

use std::time::Duration;

use super::{Key, Modifiers, Target, Template};
use crate::element::{Effect, Evidence, Fingerprint};

/// Which click.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Click {
    /// The main button, once.
    Single,
    /// The main button, twice.
    Double,
    /// The other button.
    Right,
}

/// A move in the tab's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Go {
    /// One page back.
    Back,
    /// One page forward.
    Forward,
    /// The same page again.
    Reload,
}

impl Go {
    /// Each with its word in a routine.
    pub const ALL: [(&str, Self); 3] = [("back", Self::Back), ("forward", Self::Forward), ("reload", Self::Reload)];

    /// Its word in a routine.
    pub fn word(self) -> &'static str {
        Self::ALL[self as usize].0
    }
}

/// Pixels from an element's top left corner.
pub type Offset = (i32, i32);

/// What is done to an element.
#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    /// Click it, at its centre unless told where.
    Click(Click, Modifiers, Option<Offset>),
    /// Rest the pointer on it.
    Hover,
    /// Replace what it holds.
    Fill(Template),
    /// Type key by key at its caret.
    Type(Template),
    /// Press a key in it.
    Press(Key),
    /// Choose options by their labels.
    Select(Vec<Template>),
    /// Bring it to this state.
    Check(bool),
    /// Give it files.
    Upload(Vec<Template>),
    /// Drag it, from a point in it, to a point in another.
    Drag(Option<Offset>, Target, Option<Offset>),
    /// It must be on show, and hold this text if one is given.
    Expect(Option<Template>),
    /// Keep its text under this name.
    Read(String),
}

/// What a step does.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Go to an address.
    Open(Template),
    /// Move in the history.
    Go(Go),
    /// Work in another tab, counted from 1 in the order of opening.
    Tab(usize),
    /// Press a key wherever the focus is.
    Press(Key),
    /// Do something to an element.
    On(Target, Gesture),
}

/// The answer to a browser dialog.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// OK.
    Accept,
    /// Cancel.
    Dismiss,
    /// Type this, then OK.
    Type(Template),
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
    /// The frame in which it stands.
    pub frame: Option<String>,
    /// What must follow.
    pub then: Then,
    /// The answers to the dialogs that it raises.
    pub dialogs: Vec<Answer>,
    /// Whether it changes data, if the file says.
    pub changes: Option<bool>,
    /// Whether it is skipped when already signed in.
    pub sign_in: bool,
    /// Whether it is skipped when its target is absent.
    pub optional: bool,
    /// How long it may wait.
    pub timeout: Option<Duration>,
    /// What was recorded about it.
    pub evidence: Option<Evidence>,
    /// Its line in the file; 0 if it is in none.
    pub line: usize,
}

impl Step {
    /// A step with nothing but an action.
    pub fn new(action: Action) -> Self {
        let (then, dialogs) = Default::default();
        Self {
            goal: None,
            action,
            within: None,
            frame: None,
            then,
            dialogs,
            changes: None,
            sign_in: false,
            optional: false,
            timeout: None,
            evidence: None,
            line: 0,
        }
    }

    /// Its key in the file.
    pub fn verb(&self) -> &'static str {
        match &self.action {
            Action::Open(_) => "open",
            Action::Go(_) => "go",
            Action::Tab(_) => "tab",
            Action::Press(_) => "press",
            Action::On(_, gesture) => match gesture {
                Gesture::Click(Click::Single, ..) => "click",
                Gesture::Click(Click::Double, ..) => "double_click",
                Gesture::Click(Click::Right, ..) => "right_click",
                Gesture::Hover => "hover",
                Gesture::Fill(_) => "fill",
                Gesture::Type(_) => "type",
                Gesture::Press(_) => "press",
                Gesture::Select(_) => "select",
                Gesture::Check(true) => "check",
                Gesture::Check(false) => "uncheck",
                Gesture::Upload(_) => "upload",
                Gesture::Drag(..) => "drag",
                Gesture::Expect(_) => "expect",
                Gesture::Read(_) => "read",
            },
        }
    }

    /// What it is about: its target, or else its verb's value.
    pub fn subject(&self) -> String {
        match &self.action {
            Action::Open(address) => address.to_string(),
            Action::Go(go) => go.word().to_owned(),
            Action::Tab(number) => number.to_string(),
            Action::Press(key) => key.to_string(),
            Action::On(target, _) => target.to_string(),
        }
    }

    /// Its target.
    pub fn target(&self) -> Option<&Target> {
        if let Action::On(target, _) = &self.action { Some(target) } else { None }
    }

    /// What it does to its target.
    pub fn gesture(&self) -> Option<&Gesture> {
        if let Action::On(_, gesture) = &self.action { Some(gesture) } else { None }
    }

    /// Its target's fingerprint.
    pub fn fingerprint(&self) -> Option<&Fingerprint> {
        self.evidence.as_ref()?.fingerprint.as_ref()
    }

    /// What followed it when it was recorded.
    pub fn effect(&self) -> Option<&Effect> {
        self.evidence.as_ref().map(|evidence| &evidence.effect)
    }

    /// Whether it is a click or a key press, whose result only the page can show.
    pub fn triggers(&self) -> bool {
        matches!(
            self.action,
            Action::Press(_) | Action::On(_, Gesture::Click(..) | Gesture::Press(_) | Gesture::Drag(..))
        )
    }

    /// Whether it may change data. A click or key press with no recorded evidence may.
    pub fn is_changing(&self) -> bool {
        self.changes.unwrap_or_else(|| match self.effect() {
            _ if self.sign_in => false,
            Some(effect) => effect.writes().next().is_some(),
            None => self.triggers() || matches!(self.gesture(), Some(Gesture::Upload(_))),
        })
    }

    /// The values that it enters, in the page or in a dialog.
    pub fn entries(&self) -> Vec<&Template> {
        let mut entries: Vec<&Template> = match self.gesture() {
            Some(Gesture::Fill(value) | Gesture::Type(value)) => vec![value],
            Some(Gesture::Select(values) | Gesture::Upload(values)) => values.iter().collect(),
            _ => Vec::new(),
        };
        entries.extend(
            self.dialogs.iter().filter_map(|answer| if let Answer::Type(text) = answer { Some(text) } else { None }),
        );
        entries
    }

    /// Every template in it.
    pub fn templates(&self) -> Vec<&Template> {
        let mut all = self.entries();
        let mut targets = vec![self.target(), self.within.as_ref(), self.then.see.as_ref()];
        match &self.action {
            Action::Open(template) | Action::On(_, Gesture::Expect(Some(template))) => all.push(template),
            Action::On(_, Gesture::Drag(_, to, _)) => targets.push(Some(to)),
            _ => {}
        }
        all.extend(targets.into_iter().flatten().flat_map(|target| &target.names));
        all.extend(self.then.address.iter().chain(&self.then.download));
        all
    }

    /// The names of the secrets that it enters.
    pub fn secrets(&self) -> Vec<&str> {
        self.entries().into_iter().flat_map(Template::secrets).collect()
    }
}
