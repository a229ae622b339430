//! One step of a routine.

use std::time::Duration;

use super::{Check, Each, Http, KeyPress, Modifiers, Pairs, Reading, Save, Target, Template};
use crate::domain::element::{Evidence, Fingerprint};
use crate::domain::evidence::Effect;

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
    pub const ALL: [(&str, Self); 3] = [
        ("back", Self::Back),
        ("forward", Self::Forward),
        ("reload", Self::Reload),
    ];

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
    Press(KeyPress),
    /// Choose options by their labels.
    Select(Vec<Template>),
    /// Bring it to this state.
    Check(bool),
    /// Give it files.
    Upload(Vec<Template>),
    /// Drag it, from a point in it, to a point in another.
    Drag(Option<Offset>, Target, Option<Offset>),
    /// It must meet this.
    Expect(Check),
    /// Keep what it says.
    Read(Reading),
    /// Take the steps inside if it is on show.
    If,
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
    Press(KeyPress),
    /// Do something to an element.
    On(Target, Gesture),
    /// Close the tab.
    Close,
    /// The address must meet this.
    ExpectAddress(Check),
    /// Take the steps inside for each item.
    Each(Box<Each>),
    /// Take another routine's steps, with these inputs. Once it is linked, they are the steps inside.
    Use(String, Pairs),
    /// Call an address.
    Http(Box<Http>),
    /// Add records to a file.
    Save(Box<Save>),
    /// Reach a goal that is given in words.
    Do(Template),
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
    /// How many of the steps that follow it are inside it.
    pub inner: usize,
    /// For a `use` step that has been linked: the used routine's inputs.
    pub callee_inputs: Vec<super::Input>,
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
            inner: 0,
            callee_inputs: Vec::new(),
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
            Action::Close => "close",
            Action::ExpectAddress(_) => "expect",
            Action::Each(_) => "for_each",
            Action::Use(..) => "use",
            Action::Http(_) => "http",
            Action::Save(_) => "save",
            Action::Do(_) => "do",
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
                Gesture::If => "if",
            },
        }
    }

    /// What it is about: its target, or else its verb's value.
    pub fn subject(&self) -> String {
        match &self.action {
            Action::Open(text) | Action::Do(text) => text.to_string(),
            Action::Close => "tab".to_owned(),
            Action::ExpectAddress(_) => "address".to_owned(),
            Action::Each(each) => each.items.to_string(),
            Action::Use(routine, _) => routine.clone(),
            Action::Http(http) => http.address.to_string(),
            Action::Save(save) => save.file.to_string(),
            Action::Go(go) => go.word().to_owned(),
            Action::Tab(number) => number.to_string(),
            Action::Press(key) => key.to_string(),
            Action::On(target, _) => target.to_string(),
        }
    }

    /// Its target.
    pub fn target(&self) -> Option<&Target> {
        if let Action::On(target, _) = &self.action {
            Some(target)
        } else {
            None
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
        if let Action::On(_, gesture) = &self.action {
            Some(gesture)
        } else {
            None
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
            Action::ExpectAddress(_) | Action::On(_, Gesture::Expect(_) | Gesture::If)
        )
    }

    /// Whether it sends the site nothing.
    pub fn is_passive(&self) -> bool {
        self.only_checks()
            || matches!(
                self.action,
                Action::Save(_) | Action::On(_, Gesture::Read(_))
            )
    }

    /// Whether it can do without a browser.
    pub fn is_browserless(&self) -> bool {
        matches!(
            self.action,
            Action::Http(_) | Action::Save(_) | Action::Use(..)
        )
    }

    /// The names of the outputs that it gives.
    pub fn outputs(&self) -> Vec<&str> {
        match &self.action {
            Action::On(_, Gesture::Read(reading)) => vec![&reading.name],
            Action::Http(http) => http.keep.iter().map(|(name, _)| name.as_str()).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it is a click or a key press, whose result only the page can show.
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

    /// Whether it may change data. A click or key press with no recorded evidence may.
    pub fn is_changing(&self) -> bool {
        self.changes.unwrap_or_else(|| match self.effect() {
            _ if self.sign_in => false,
            _ if let Action::Http(http) = &self.action => {
                !matches!(http.method.as_str(), "GET" | "HEAD")
            }
            Some(effect) => effect.writes().next().is_some(),
            None => {
                self.triggers()
                    || matches!(
                        self.action,
                        Action::Do(_) | Action::On(_, Gesture::Upload(_))
                    )
            }
        })
    }

    /// The values that it enters, in the page or in a dialog.
    pub fn entries(&self) -> Vec<&Template> {
        let mut entries: Vec<&Template> = match self.gesture() {
            Some(Gesture::Fill(value) | Gesture::Type(value)) => vec![value],
            Some(Gesture::Select(values) | Gesture::Upload(values)) => values.iter().collect(),
            _ if let Action::Http(http) = &self.action => http.sent(),
            _ if let Action::Do(task) = &self.action => vec![task],
            _ => Vec::new(),
        };
        entries.extend(self.dialogs.iter().filter_map(|answer| {
            if let Answer::Type(text) = answer {
                Some(text)
            } else {
                None
            }
        }));
        entries
    }

    /// Every template in it.
    pub fn templates(&self) -> Vec<&Template> {
        let mut all = self.entries();
        let mut targets = vec![self.target(), self.within.as_ref(), self.then.see.as_ref()];
        match &self.action {
            Action::Open(address) => all.push(address),
            Action::ExpectAddress(check) | Action::On(_, Gesture::Expect(check)) => match check {
                Check::Says(text) => all.push(text),
                Check::Is(condition) | Check::Count(condition) => all.push(&condition.value),
                Check::Present | Check::Absent => {}
            },
            Action::Each(each) => {
                all.extend(
                    each.filter
                        .iter()
                        .map(|(_, condition)| &condition.value)
                        .chain(&each.only_new),
                );
                targets.extend([Some(&each.items), each.next_page.as_ref()]);
            }
            Action::Use(_, with) => all.extend(with.iter().map(|(_, value)| value)),
            Action::Http(http) => all.push(&http.address),
            Action::Save(save) => {
                all.extend(save.with.iter().map(|(_, value)| value).chain([&save.file]))
            }
            Action::On(_, Gesture::Drag(_, to, _)) => targets.push(Some(to)),
            _ => {}
        }
        all.extend(
            targets
                .into_iter()
                .flatten()
                .flat_map(|target| &target.names),
        );
        all.extend(self.then.address.iter().chain(&self.then.download));
        all
    }

    /// The names of the secrets that it enters.
    pub fn secrets(&self) -> Vec<&str> {
        self.entries()
            .into_iter()
            .flat_map(Template::secrets)
            .collect()
    }
}
