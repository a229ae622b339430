//! One step's target, with everything that is known about it.

use crate::domain::element::naming;
use crate::domain::element::query::Query;
use crate::domain::element::{Description, Element, Fingerprint, Kind};
use crate::domain::evidence::Request;
use crate::domain::matching::{Purpose, Wanted};
use crate::domain::routine::{Gesture, Routine, Step, Target, Template, Values};
use crate::domain::step_cache::{Replacement, StepCache};
use crate::domain::words::lexicon::Actions;

/// What to find, and the bounds within which healing may look for it.
pub struct Job<'a> {
    pub routine: &'a Routine,
    pub index: usize,
    pub step: &'a Step,
    pub target: &'a Target,
    pub values: &'a Values,
    /// The evidence, as it reads with this run's inputs. Without any, it is made from the target's words.
    pub fingerprint: Fingerprint,
    /// Whether there is real evidence.
    pub known: bool,
    /// Heals that a person has rejected, as the matcher names elements.
    pub rejected: Vec<String>,
    /// The origins on which healing must stay.
    pub origins: &'a [String],
    /// Requests other than GET that the recording shows on steps that change nothing.
    pub harmless: &'a [Request],
    /// The writes that the step before this one sent.
    pub just_sent: &'a [Request],
}

impl<'a> Job<'a> {
    /// The job of a step, if it has a target. `learned` stands in for a fingerprint that its file lacks.
    pub fn new(
        routine: &'a Routine,
        index: usize,
        learned: Option<&Fingerprint>,
        values: &'a Values,
    ) -> Option<Self> {
        let step = routine.steps.get(index)?;
        let target = step.target()?;
        let evidence = step.fingerprint().or(learned);
        let mut fingerprint = evidence.cloned().unwrap_or_default();
        let name = target
            .names
            .first()
            .filter(|_| !target.is_selector())
            .map(|name| name.render(values))
            .unwrap_or_default();
        if evidence.is_none() {
            fingerprint.element = Element {
                role: target.role.clone(),
                label: name,
                ..Element::default()
            };
        } else if !target.is_selector() && target.variables().next().is_some() {
            // The rest of the evidence is about the record that was recorded.
            let Element {
                role,
                tag,
                class,
                area,
                rect,
                path,
                ..
            } = fingerprint.element;
            let element = Element {
                role,
                label: name,
                tag,
                class,
                area,
                rect,
                path,
                ..Element::default()
            };
            fingerprint = Fingerprint {
                element,
                selector: fingerprint.selector,
                scroll: fingerprint.scroll,
                wiring: fingerprint.wiring,
                keyed: true,
                ..Fingerprint::default()
            };
        }
        if let (Some(within), Some(Gesture::Check(_))) = (&step.within, step.gesture()) {
            // A row's checkbox is often named after the row, and a link of that name is no rival to it.
            fingerprint.rivals.retain(|rival| {
                !within
                    .names
                    .iter()
                    .any(|name| name.render(values) == *rival)
            });
        }
        Some(Self {
            routine,
            index,
            step,
            target,
            values,
            fingerprint,
            known: evidence.is_some(),
            rejected: Vec::new(),
            origins: &[],
            harmless: &[],
            just_sent: &[],
        })
    }

    /// Takes in a person's rejections, which are stored as templates.
    pub fn rejecting(mut self, rejected: &[String]) -> Self {
        let as_element = |target: Target| Element {
            label: target
                .names
                .first()
                .map(|name| name.render(self.values))
                .unwrap_or_default(),
            role: target.role,
            ..Element::default()
        };
        self.rejected = rejected
            .iter()
            .map(|pick| {
                Target::parse(pick)
                    .map_or_else(|_| pick.clone(), |target| as_element(target).to_string())
            })
            .collect();
        self
    }

    /// The job of the step after this one.
    pub fn next(&self) -> Option<Self> {
        Self::new(self.routine, self.index + 1, None, self.values)
    }

    pub fn wanted(&self) -> Wanted<'_> {
        let purpose = match self.step.gesture() {
            Some(Gesture::Fill(_) | Gesture::Type(_)) => Purpose::Enter,
            Some(Gesture::Select(_)) => Purpose::Choose,
            Some(Gesture::Check(_)) => Purpose::Toggle,
            Some(Gesture::Read(_)) => Purpose::Read,
            _ => Purpose::Point,
        };
        Wanted {
            fingerprint: &self.fingerprint,
            purpose,
            changes: self.step.is_changing(),
            rejected: &self.rejected,
        }
    }

    /// The exact look-up.
    pub fn query(&self) -> Query {
        let evidence = self.known && !self.step.only_checks();
        let mut query = Query::recorded(
            self.target,
            self.step.within.as_ref(),
            evidence.then_some(&self.fingerprint),
            self.values,
        );
        if let Some(identity) = query
            .identity
            .as_object_mut()
            .filter(|_| self.label_is_data())
        {
            identity.remove("label");
        }
        query
    }

    /// Whether the element's words are what the step reads, or belong to a record that differs each time.
    fn label_is_data(&self) -> bool {
        let element = &self.fingerprint.element;
        let varies = self.values.row.is_some()
            || self
                .step
                .within
                .iter()
                .any(|within| within.variables().next().is_some());
        let reads =
            matches!(self.step.gesture(), Some(Gesture::Read(_))) && element.kind() == Kind::Button;
        !element.label.is_empty() && (reads || (varies && Actions::of(&element.label).is_empty()))
    }

    /// The exact look-ups of the lesson's heals, each with its variant's index.
    pub fn variant_queries(&self, lesson: &StepCache) -> Vec<(usize, Query)> {
        let query = |replacement: &Replacement| match replacement {
            Replacement::Other(target, fingerprint) => Some(Query::recorded(
                &Target::parse(target).ok()?,
                self.step.within.as_ref(),
                Some(fingerprint),
                self.values,
            )),
            _ => None,
        };
        lesson
            .variants
            .iter()
            .enumerate()
            .filter_map(|(index, variant)| Some((index, query(&variant.replacement)?)))
            .collect()
    }

    /// The row or container outside which no heal may go.
    pub fn scope(&self) -> Option<Query> {
        let in_loop = self.values.row.as_ref().map(|row| Query {
            row: row.locator.clone(),
            ..Query::default()
        });
        self.step
            .within
            .as_ref()
            .map(|within| Query::written(within, None, self.values))
            .or(in_loop)
    }

    /// Whether the target is a control, and not a piece of text.
    pub fn seeks_control(&self) -> bool {
        self.known && self.fingerprint.element.kind() != Kind::Content
    }

    /// Whether the step does nothing but open a menu or the like.
    pub fn only_opens(&self) -> bool {
        let element = &self.fingerprint.element;
        let marked = ["dropdown", "toggle", "menu"]
            .iter()
            .any(|word| element.class.contains(word))
            && element.label.is_empty();
        let opener = (element.opens || marked || Actions::of(&element.label).includes("more"))
            && element.role != "tab"
            && matches!(self.step.gesture(), Some(Gesture::Click(..)));
        let stays = self
            .step
            .effect()
            .is_some_and(|effect| !effect.loads && effect.dialogs.is_empty());
        self.known
            && stays
            && !self.step.is_changing()
            && (opener || self.step.gesture() == Some(&Gesture::Hover))
    }

    /// Whether the step before, which used to change nothing, has just sent this step's own writes.
    pub fn was_just_done(&self) -> bool {
        let writes: Vec<_> = self
            .step
            .effect()
            .into_iter()
            .flat_map(|effect| effect.writes())
            .collect();
        let before_was_calm = self.routine.steps[..self.index]
            .last()
            .is_some_and(|before| !before.is_changing());
        before_was_calm
            && !writes.is_empty()
            && writes
                .iter()
                .all(|write| self.just_sent.iter().any(|sent| sent == *write))
    }

    /// Names an element for the cache: with variables in place of this run's values, and no echo of anything typed.
    pub fn name(&self, description: &Description, scoped: bool) -> (Target, Fingerprint) {
        let reads = matches!(self.step.gesture(), Some(Gesture::Read(_)))
            && self.fingerprint.element.label.is_empty()
            && self.known;
        let naming = if reads {
            naming::name_value(description)
        } else {
            naming::name(description)
        };
        let mut target = naming.target;
        if target.role == "css"
            && self.values.row.is_some()
            && naming.within.is_none()
            && !description.rows.is_empty()
        {
            target = Target::named("css", &description.own_selector);
        }
        let mut fingerprint = if naming.within.is_some() && !scoped && !reads {
            Fingerprint::new(description, false)
        } else {
            naming.fingerprint
        };
        let variables = self
            .target
            .variables()
            .chain(self.step.within.iter().flat_map(Target::variables));
        for (name, value) in variables
            .filter_map(|name| Some((name, self.values.variables.get(name)?)))
            .filter(|_| !target.is_selector())
            .collect::<Vec<_>>()
        {
            for part in &mut target.names {
                *part = part.as_text().map_or_else(
                    || part.clone(),
                    |text| Template::abstracting(text, name, value),
                );
            }
        }
        self.scrub(&mut fingerprint, target.variables().next().is_some());
        (target, fingerprint)
    }

    /// Names the element that stands for the step's own target.
    pub fn rename(&self, description: &Description) -> (Target, Fingerprint) {
        let (target, fingerprint) = self.name(description, self.scope().is_some());
        (
            target,
            Fingerprint {
                origin: self.fingerprint.origin.clone(),
                masked: self.fingerprint.masked,
                ..fingerprint
            },
        )
    }

    /// The fingerprint of a hand-written step's element.
    pub fn learn(&self, description: &Description) -> Fingerprint {
        let reads = matches!(self.step.gesture(), Some(Gesture::Read(_)))
            && (self.target.is_selector() || self.target.names.is_empty());
        let mut fingerprint = if reads {
            naming::name_value(description).fingerprint
        } else {
            Fingerprint::new(description, self.scope().is_some())
        };
        self.scrub(&mut fingerprint, self.target.variables().next().is_some());
        fingerprint
    }

    fn scrub(&self, fingerprint: &mut Fingerprint, templated: bool) {
        let typed = self
            .routine
            .steps
            .iter()
            .flat_map(Step::entries)
            .filter_map(Template::as_text);
        fingerprint.forget(
            &typed
                .chain(self.values.variables.values().map(String::as_str))
                .collect::<Vec<_>>(),
        );
        fingerprint.origin.clear();
        if self.values.row.is_some() {
            fingerprint.element.href.clear();
        }
        if templated {
            let element = &mut fingerprint.element;
            [
                &mut element.label,
                &mut element.text,
                &mut element.href,
                &mut element.hint,
            ]
            .into_iter()
            .for_each(String::clear);
        }
    }
}
