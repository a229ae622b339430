//! A step's cache entry: the fingerprint and the writes of a hand-written step, and proven heals.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::element::{Evidence, Fingerprint};
use crate::domain::report::FoundBy;
use crate::domain::routine::{Action, Click, Gesture, Modifiers, Step, Target, Template, goal};
use crate::domain::write::Shape;

/// How many heals of one step are kept. A site may show several designs, or go back to one.
const MOST_HEALS: usize = 4;

/// What a detour does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Move {
    /// Puts a notice away.
    Dismiss,
    Click,
    Hover,
    /// Enters this template.
    Fill(String),
    Select(String),
}

/// Something that must be done before or after a step, and that the routine does not say.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Detour {
    pub action: Move,
    pub target: String,
    /// Whether its target is in the step's own row or container.
    pub scoped: bool,
    pub fingerprint: Fingerprint,
}

impl Detour {
    /// Whether it enters a value, which a run can't do without as it can without a notice.
    pub fn enters_value(&self) -> bool {
        matches!(self.action, Move::Fill(_) | Move::Select(_))
    }

    /// The detour as a step beside `main`.
    pub fn step(&self, main: &Step) -> Option<Step> {
        let gesture = match &self.action {
            Move::Dismiss | Move::Click => Gesture::Click(Click::Single, Modifiers(0), None),
            Move::Hover => Gesture::Hover,
            Move::Fill(value) => Gesture::Fill(Template::parse(value).ok()?),
            Move::Select(value) => Gesture::Select(vec![Template::parse(value).ok()?]),
        };
        let step = Step {
            within: if self.scoped {
                main.within.clone()
            } else {
                None
            },
            frame: main.frame.clone(),
            optional: !self.enters_value(),
            evidence: Some(Evidence {
                fingerprint: Some(self.fingerprint.clone()),
                ..Evidence::default()
            }),
            ..Step::new(Action::On(Target::parse(&self.target).ok()?, gesture))
        };
        Some(Step {
            goal: Some(goal::describe(&step)),
            ..step
        })
    }
}

/// What stands for a step's target.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Replacement {
    /// The target itself, once the detours are made.
    #[default]
    Same,
    /// Another target, as a template, with its fingerprint.
    Other(String, Box<Fingerprint>),
    /// Nothing: the step is no longer needed.
    Skip,
}

/// A property of a step that a heal gives another value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Property {
    /// A select's option.
    With,
    /// A loop's list, or with no value a row that is no longer needed.
    In,
    NextPage,
}

impl Property {
    /// As a routine writes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::With => "with",
            Self::In => "in",
            Self::NextPage => "next_page",
        }
    }
}

/// One way to do a step on a changed site.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CachedHeal {
    pub before: Vec<Detour>,
    pub replacement: Replacement,
    pub after: Vec<Detour>,
    /// The new values, as a routine would write them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub rewrites: BTreeMap<Property, String>,
    pub by: FoundBy,
    pub confidence: f32,
    pub reasons: String,
    /// The effect that proved it.
    pub proof: String,
}

impl CachedHeal {
    /// A heal that has yet to find its way.
    pub fn new(by: FoundBy) -> Self {
        Self {
            before: Vec::new(),
            replacement: Replacement::Same,
            after: Vec::new(),
            rewrites: BTreeMap::new(),
            by,
            confidence: 1.0,
            reasons: String::new(),
            proof: String::new(),
        }
    }

    pub fn add_reason(&mut self, reason: &str) {
        if self.reasons.contains(reason) {
            return;
        }
        if !self.reasons.is_empty() {
            self.reasons += "; ";
        }
        self.reasons += reason;
    }

    /// Whether it has nothing to do but the step as it is written.
    pub fn is_empty(&self) -> bool {
        self.replacement == Replacement::Same
            && self.detours().next().is_none()
            && self.rewrites.is_empty()
    }

    /// The names by which a rejection remembers it: the elements that it picked, or `skip`.
    pub fn picks(&self) -> Vec<String> {
        match &self.replacement {
            Replacement::Same => self
                .detours()
                .map(|detour| detour.fingerprint.element.to_string())
                .chain(self.rewrites.values().cloned())
                .collect(),
            // The matcher knows a nameless element by its role, and not by its selector.
            Replacement::Other(target, fingerprint) if fingerprint.element.label.is_empty() => {
                vec![fingerprint.element.to_string(), target.clone()]
            }
            Replacement::Other(target, _) => vec![target.clone()],
            Replacement::Skip => vec![SKIP.to_owned()],
        }
    }

    fn detours(&self) -> impl Iterator<Item = &Detour> {
        self.before.iter().chain(&self.after)
    }

    /// Whether both take the same detours to the same element.
    fn goes_same_way(&self, other: &Self) -> bool {
        let ends_alike = match (&self.replacement, &other.replacement) {
            (Replacement::Other(own, own_print), Replacement::Other(target, print)) => {
                own == target && own_print.selector == print.selector
            }
            (own, replacement) => own == replacement,
        };
        let others_detours = other.detours().map(|detour| &detour.target);

        ends_alike
            && self.rewrites == other.rewrites
            && self
                .detours()
                .map(|detour| &detour.target)
                .eq(others_detours)
    }
}

/// How a rejection remembers that a step was skipped.
pub const SKIP: &str = "skip";

/// Everything learned about one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepCache {
    /// For a step with no fingerprint in its file: the one from its first run.
    pub fingerprint: Option<Fingerprint>,
    /// Its heals, newest first.
    #[serde(rename = "variants")]
    pub heals: Vec<CachedHeal>,
    /// For a `do` step: the steps that reached its goal, as a routine's text.
    #[serde(default)]
    pub steps: Option<String>,
    /// For a step whose file has no shapes of its writes: those from its first run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writes: Option<LearnedWrites>,
}

/// What a step sent in a run that passed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LearnedWrites {
    /// A digest of the steps up to it. After an edit, the same button may be on another form.
    pub route: String,
    pub shapes: Vec<Shape>,
}

/// What to add to a step's cache entry.
/// It is never stored, and is serialised only to have secrets redacted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CacheUpdate {
    Fingerprint(Box<Fingerprint>),
    Heal(Box<CachedHeal>),
    Steps(String),
    Writes(LearnedWrites),
}

impl StepCache {
    /// The value that the newest such heal gives a property.
    pub fn rewritten(&self, property: Property) -> Option<&String> {
        self.heals
            .iter()
            .find_map(|heal| heal.rewrites.get(&property))
    }

    pub fn take_in(&mut self, update: &CacheUpdate) {
        match update {
            CacheUpdate::Fingerprint(fingerprint) => {
                self.fingerprint = Some((**fingerprint).clone())
            }
            CacheUpdate::Heal(heal) => self.add((**heal).clone()),
            CacheUpdate::Steps(steps) => self.steps = Some(steps.clone()),
            CacheUpdate::Writes(writes) => self.writes = Some(writes.clone()),
        }
    }

    /// Adds a heal, in place of any that went the same way.
    fn add(&mut self, heal: CachedHeal) {
        self.heals.retain(|old| !old.goes_same_way(&heal));
        self.heals.insert(0, heal);
        self.heals.truncate(MOST_HEALS);
    }
}
