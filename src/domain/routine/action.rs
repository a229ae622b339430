//! What a step does: one variant for each verb of the format.

use std::time::Duration;

use super::{
    Check, Criterion, Each, Http, Items, KeyPress, Modifiers, Pairs, Reading, Save, Target,
    Template,
};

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
    /// Each with its word in a routine, in the order of the variants.
    pub const ALL: [(&str, Self); 3] = [
        ("back", Self::Back),
        ("forward", Self::Forward),
        ("reload", Self::Reload),
    ];

    /// Its word in a routine.
    pub fn word(self) -> &'static str {
        let (word, _) = Self::ALL[self as usize];
        word
    }
}

/// Pixels from an element's top left corner.
pub type Offset = (i32, i32);

/// A place in a field's or an editor's text.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caret {
    /// Before all of it.
    Start,
    /// After all of it.
    End,
    /// Right after these words.
    After(String),
    /// Right before these words.
    Before(String),
    /// These words themselves, selected.
    Over(String),
}

impl Caret {
    /// The words by which it is known, if any.
    pub fn words(&self) -> Option<&str> {
        match self {
            Self::Start | Self::End => None,
            Self::After(words) | Self::Before(words) | Self::Over(words) => Some(words),
        }
    }

    /// The same, to be changed.
    pub fn words_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Start | Self::End => None,
            Self::After(words) | Self::Before(words) | Self::Over(words) => Some(words),
        }
    }
}

/// What is done to an element.
#[derive(Clone, Debug, PartialEq)]
pub enum Gesture {
    /// Click it with these keys held, at its centre unless told where.
    Click(Click, Modifiers, Option<Offset>),
    /// Rest the pointer on it.
    Hover,
    /// Replace what it holds.
    Fill(Template),
    /// Type key by key at its caret.
    Type(Template),
    /// Add text at a place in what it holds.
    Add(Template, Caret),
    /// Put the caret at a place in what it holds.
    Caret(Caret),
    /// Press a key in it.
    Press(KeyPress),
    /// Choose options by their labels.
    Select(Vec<Template>),
    /// Tick it (`true`) or untick it (`false`).
    Check(bool),
    /// Give it files.
    Upload(Vec<Template>),
    /// Drag it, from a point in it, to a point in another.
    Drag(Option<Offset>, Target, Option<Offset>),
    /// Check that it meets this.
    Expect(Check),
    /// Keep what it says.
    Read(Reading),
    /// Take the steps inside if it is on show.
    If,
    /// Take the steps inside, at this interval, until it is on show.
    RepeatUntil(Option<Duration>),
}

impl Gesture {
    /// The values that it enters, to be changed.
    pub fn entries_mut(&mut self) -> &mut [Template] {
        match self {
            Self::Fill(value) | Self::Type(value) | Self::Add(value, _) => {
                std::slice::from_mut(value)
            }
            Self::Select(values) | Self::Upload(values) => values,
            _ => &mut [],
        }
    }

    /// Its verb in a routine.
    fn verb(&self) -> &'static str {
        match self {
            Self::Click(Click::Single, ..) => "click",
            Self::Click(Click::Double, ..) => "double_click",
            Self::Click(Click::Right, ..) => "right_click",
            Self::Hover => "hover",
            Self::Fill(_) => "fill",
            Self::Type(_) => "type",
            Self::Add(..) => "add",
            Self::Caret(_) => "caret",
            Self::Press(_) => "press",
            Self::Select(_) => "select",
            Self::Check(true) => "check",
            Self::Check(false) => "uncheck",
            Self::Upload(_) => "upload",
            Self::Drag(..) => "drag",
            Self::Expect(_) => "expect",
            Self::Read(_) => "read",
            Self::If => "if",
            Self::RepeatUntil(_) => "repeat_until",
        }
    }
}

/// A file that is made of the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capture {
    Pdf,
    Picture,
}

impl Capture {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Pdf => "pdf",
            Self::Picture => "png",
        }
    }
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
    /// Check that the address meets this.
    ExpectAddress(Check),
    /// Check that the page's title meets this.
    ExpectTitle(Check),
    /// Take the steps inside for each item.
    Each(Box<Each>),
    /// Take another routine's steps, with these inputs. Once expanded, it has them inside it.
    Use(String, Pairs),
    /// Call an address.
    Http(Box<Http>),
    /// Add rows to a file.
    Save(Box<Save>),
    /// Reach a goal that is given in words.
    Do(Template),
    /// Take the steps inside if a value meets this.
    If(Criterion),
    /// Give the output of this name a value.
    Set(String, Template),
    /// Keep the page among the downloads, under this name.
    Capture(Capture, Template),
    /// Send these words to the configured alerts.
    Notify(Template),
    /// Fail the run with these words.
    Fail(Template),
}

impl Action {
    /// Its verb in a routine.
    pub(super) fn verb(&self) -> &'static str {
        match self {
            Self::Open(_) => "open",
            Self::Go(_) => "go",
            Self::Tab(_) => "tab",
            Self::Press(_) => "press",
            Self::On(_, gesture) => gesture.verb(),
            Self::Close => "close",
            Self::ExpectAddress(_) | Self::ExpectTitle(_) => "expect",
            Self::Each(_) => "for_each",
            Self::Use(..) => "use",
            Self::Http(_) => "http",
            Self::Save(_) => "save",
            Self::Do(_) => "do",
            Self::If(_) => "if",
            Self::Set(..) => "set",
            Self::Capture(Capture::Pdf, _) => "print",
            Self::Capture(Capture::Picture, _) => "screenshot",
            Self::Notify(_) => "notify",
            Self::Fail(_) => "fail",
        }
    }

    /// Its target as text, or else its verb's value.
    pub(super) fn subject(&self) -> String {
        match self {
            Self::Open(text)
            | Self::Do(text)
            | Self::Capture(_, text)
            | Self::Notify(text)
            | Self::Fail(text) => text.to_string(),
            Self::If(criterion) => criterion.to_string(),
            Self::Go(go) => go.word().to_owned(),
            Self::Tab(number) => number.to_string(),
            Self::Press(key_press) => key_press.to_string(),
            Self::On(target, _) => target.to_string(),
            Self::Close => "tab".to_owned(),
            Self::ExpectAddress(_) => "address".to_owned(),
            Self::ExpectTitle(_) => "title".to_owned(),
            Self::Each(each) => each.items.to_string(),
            Self::Use(name, _) | Self::Set(name, _) => name.clone(),
            Self::Http(http) => http.address.to_string(),
            Self::Save(save) => save.file.to_string(),
        }
    }

    /// The values that it enters in the page or sends to the site. Only these can hold secrets.
    pub(super) fn entries(&self) -> Vec<&Template> {
        match self {
            Self::On(_, Gesture::Fill(value) | Gesture::Type(value) | Gesture::Add(value, _)) => {
                vec![value]
            }
            Self::On(_, Gesture::Select(values) | Gesture::Upload(values)) => {
                values.iter().collect()
            }
            Self::Http(http) => http.sent(),
            Self::Do(task) => vec![task],
            _ => Vec::new(),
        }
    }

    /// Its templates that are neither [entries](Self::entries) nor the names of targets.
    pub(super) fn arguments(&self) -> Vec<&Template> {
        match self {
            Self::Open(text)
            | Self::Set(_, text)
            | Self::Capture(_, text)
            | Self::Notify(text)
            | Self::Fail(text) => {
                vec![text]
            }
            Self::If(criterion) => criterion.templates().collect(),
            Self::ExpectAddress(check)
            | Self::ExpectTitle(check)
            | Self::On(_, Gesture::Expect(check)) => check.template().into_iter().collect(),
            Self::Each(each) => {
                let compared = each.filter.iter().map(|(_, condition)| &condition.value);
                let file = match &each.items {
                    Items::File(path) => Some(path),
                    Items::OnPage(_) | Items::Output(_) => None,
                };
                compared.chain(&each.only_new).chain(file).collect()
            }
            Self::Use(_, inputs) => inputs.iter().map(|(_, value)| value).collect(),
            Self::Http(http) => vec![&http.address],
            Self::Save(save) => {
                let cells = save.with.iter().map(|(_, value)| value);
                cells.chain([&save.file]).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Its targets besides the one that a gesture is made on.
    pub(super) fn other_targets(&self) -> Vec<&Target> {
        match self {
            Self::Each(each) => each
                .items
                .target()
                .into_iter()
                .chain(&each.next_page)
                .collect(),
            Self::On(_, Gesture::Drag(_, destination, _)) => vec![destination],
            _ => Vec::new(),
        }
    }
}
