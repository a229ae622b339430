//! One step's target, with everything that is known about it.

use std::sync::OnceLock;
use std::time::Duration;

use crate::browser::dom::Detail;
use crate::domain::address::address_pattern;
use crate::domain::element::query::Query;
use crate::domain::element::{Element, Fingerprint, Kind};
use crate::domain::evidence::Effect;
use crate::domain::matching::{Purpose, Wanted};
use crate::domain::question::Subject;
use crate::domain::routine::{Action, Gesture, Routine, Step, Target, Values};
use crate::domain::step_cache::SKIP;
use crate::domain::words::lexicon::Actions;
use crate::domain::write::{Request, source_of};
use crate::engine::context::StepContext;

/// Words in the class of a nameless control that opens something.
const OPENER_CLASSES: [&str; 3] = ["dropdown", "toggle", "menu"];

pub struct StepTarget<'a> {
    pub routine: &'a Routine,
    pub index: usize,
    pub step: &'a Step,
    /// As the routine writes it.
    pub written: &'a Target,
    pub values: &'a Values,
    /// The evidence, as it reads with this run's values. Without any, it is made from the target's
    /// words.
    pub fingerprint: Fingerprint,
    /// Whether the element has been seen, at recording or in an earlier run.
    pub has_evidence: bool,
    /// What a person has rejected, as the matcher names elements.
    pub rejected: Vec<String>,
    /// Whether earlier steps have shown that the site has changed its words as a whole.
    pub is_site_translated: bool,
    /// These two are worked out when a heal first needs them.
    consequence: OnceLock<String>,
    subject: OnceLock<Subject>,
}

impl<'a> StepTarget<'a> {
    /// The target of the step that is being taken, if it has one.
    pub fn of(context: &StepContext<'a>) -> Option<Self> {
        let learned = context.cache.fingerprint.as_ref();
        let mut target = Self::new(
            context.routine(),
            context.planned.index,
            learned,
            context.values(),
        )?;

        // Rejections are stored as templates.
        let as_element = |pick: &String| match Target::parse(pick) {
            Ok(pick) => Element {
                label: first_name(&pick, target.values),
                role: pick.role,
                ..Element::default()
            }
            .to_string(),
            Err(_) => pick.clone(),
        };
        target.rejected = context.planned.rejected.iter().map(as_element).collect();
        target.is_site_translated = context.site.is_translated();
        Some(target)
    }

    /// `learned` stands in for a fingerprint that the routine's file lacks.
    pub fn new(
        routine: &'a Routine,
        index: usize,
        learned: Option<&Fingerprint>,
        values: &'a Values,
    ) -> Option<Self> {
        let step = routine.steps.get(index)?;
        let written = step.target()?;
        let evidence = step.fingerprint().or(learned);

        let mut fingerprint = fingerprint_for_run(written, evidence, values);
        if evidence.is_none() {
            let id = step.also.iter().find_map(Target::id);
            fingerprint.element.id = id.unwrap_or_default().to_owned();
        }
        if let (Some(within), Some(Gesture::Check(_))) = (&step.within, step.gesture()) {
            // A row's checkbox is often named after the row, and a link of that name is no rival.
            let anchors: Vec<_> = within
                .names
                .iter()
                .map(|name| name.render(values))
                .collect();
            fingerprint.rivals.retain(|rival| !anchors.contains(rival));
        }

        Some(Self {
            routine,
            index,
            step,
            written,
            values,
            fingerprint,
            has_evidence: evidence.is_some(),
            rejected: Vec::new(),
            is_site_translated: false,
            consequence: OnceLock::new(),
            subject: OnceLock::new(),
        })
    }

    /// The target of another of the routine's steps.
    pub fn of_step(&self, index: usize) -> Option<Self> {
        Some(Self {
            is_site_translated: self.is_site_translated,
            ..Self::new(self.routine, index, None, self.values)?
        })
    }

    pub fn previous_step(&self) -> Option<&'a Step> {
        self.routine.steps[..self.index].last()
    }

    /// The pattern of the address that the step led to at recording, if that is another than this.
    pub fn leads_away_from(&self, address: &str) -> Option<&'a str> {
        let recorded = self.step.effect()?.address.as_str();
        (!recorded.is_empty() && recorded != address_pattern(address)).then_some(recorded)
    }

    pub fn follows_click(&self) -> bool {
        let gesture = self.previous_step().and_then(Step::gesture);
        matches!(gesture, Some(Gesture::Click(..)))
    }

    /// Whether it gives keys to the field that the step before it has typed in.
    pub fn goes_on_typing(&self) -> bool {
        let takes_keys = |step: &Step| {
            matches!(
                step.gesture(),
                Some(Gesture::Fill(_) | Gesture::Type(_) | Gesture::Add(..))
            )
        };
        let is_key = matches!(self.step.gesture(), Some(Gesture::Press(_)));
        self.previous_step().is_some_and(|previous| {
            let has_same_target =
                previous.target() == Some(self.written) && previous.within == self.step.within;
            has_same_target
                && !previous.optional
                && previous.when.is_none()
                && takes_keys(previous)
                && (is_key || takes_keys(self.step))
        })
    }

    /// The recorded element.
    pub fn element(&self) -> &Element {
        &self.fingerprint.element
    }

    /// What the run is working on.
    pub fn subject(&self) -> &Subject {
        let so_far = &self.routine.steps[..=self.index];
        self.subject
            .get_or_init(|| Subject::of(so_far, self.values))
    }

    fn consequence(&self) -> &str {
        let wording = || self.step.effect().map(Effect::wording).unwrap_or_default();
        self.consequence.get_or_init(wording)
    }

    /// What the matcher looks for.
    pub fn wanted(&self) -> Wanted<'_> {
        let purpose = match self.step.gesture() {
            Some(Gesture::Caret(_)) if self.element().role == "text" => Purpose::Point,
            Some(Gesture::Fill(_) | Gesture::Type(_) | Gesture::Add(..) | Gesture::Caret(_)) => {
                Purpose::Enter
            }
            Some(Gesture::Select(_)) => Purpose::Choose,
            Some(Gesture::Check(_)) => Purpose::Toggle,
            Some(Gesture::Read(_)) => Purpose::Read,
            _ => Purpose::Point,
        };
        Wanted {
            fingerprint: &self.fingerprint,
            purpose,
            changes: self.step.is_changing(),
            scoped: self.is_in_named_row() || self.values.row.is_some(),
            values: &self.subject().values,
            page: "",
            is_translated: false,
            consequence: self.consequence(),
            rejected: &self.rejected,
        }
    }

    /// The exact look-up.
    pub fn query(&self) -> Query {
        // An expectation is about its words, whichever element has them.
        // So is a hand-written selector about its markup, whatever that held in an earlier run.
        let is_own_selector = self.written.is_selector() && self.step.fingerprint().is_none();
        let is_identified = self.has_evidence && !self.step.only_checks() && !is_own_selector;
        Query {
            takes_first: self.step.takes_first,
            ..self.query_for(self.written, is_identified)
        }
    }

    /// The look-up of one of the step's other targets. Once the element has been seen, that must
    /// find the same one.
    pub fn other_query(&self, other: &Target) -> Query {
        self.query_for(other, self.has_evidence && !self.step.only_checks())
    }

    fn query_for(&self, target: &Target, is_identified: bool) -> Query {
        let fingerprint = is_identified.then_some(&self.fingerprint);
        let mut query =
            Query::recorded(target, self.step.within.as_ref(), fingerprint, self.values);
        query.row_only = self.stays_in_loop_row();
        if self.label_is_data()
            && let Some(identity) = &mut query.identity
        {
            identity.label = None;
        }
        query
    }

    /// The look-up of whatever has the recorded selector and stands in the recorded place.
    pub fn query_by_place(&self) -> Option<Query> {
        let Fingerprint {
            selector, element, ..
        } = &self.fingerprint;
        let path = ("path".to_owned(), element.path.clone().into());
        (!selector.is_empty()).then(|| Query {
            css: Some(selector.clone()),
            required: [path].into_iter().collect(),
            ..Query::default()
        })
    }

    /// Whether the element's words are what the step reads, or belong to a record that varies.
    fn label_is_data(&self) -> bool {
        let element = self.element();
        let has_variable_row = self
            .step
            .within
            .iter()
            .any(|row| row.variables().next().is_some());
        let record_varies = self.values.row.is_some() || has_variable_row;
        let names_record = record_varies && Actions::of(&element.label).is_empty();
        let is_read = self.is_read() && element.kind() == Kind::Button;

        !element.label.is_empty() && (is_read || names_record)
    }

    pub fn is_read(&self) -> bool {
        matches!(self.step.gesture(), Some(Gesture::Read(_)))
    }

    /// The row or container outside which no heal may go.
    pub fn scope(&self) -> Option<Query> {
        if let Some(within) = &self.step.within {
            return Some(Query::written(within, None, self.values).regrouped());
        }
        let row = self.values.row.as_ref()?;
        Some(Query {
            row: row.locator.clone(),
            row_only: self.stays_in_loop_row(),
            sought: Some(Box::new(Query::written(self.written, None, self.values))),
            ..Query::default()
        })
    }

    /// Whether the target is known to stand in the item that a loop is at: it was seen there, or
    /// nothing else could tie the loop's work to its item.
    pub fn stays_in_loop_row(&self) -> bool {
        let is_whole_loop = self.previous_step().is_some_and(|previous| {
            matches!(previous.action, Action::Each(_))
                && !previous.is_about_values()
                && previous.inner == 1
        });
        let templates = self.step.templates();
        let uses_variable = templates
            .iter()
            .any(|template| template.variables().next().is_some());

        self.fingerprint.in_loop_row || (is_whole_loop && self.step.is_changing() && !uses_variable)
    }

    pub fn is_in_named_row(&self) -> bool {
        self.step
            .within
            .as_ref()
            .is_some_and(|within| within.role == "row")
    }

    /// Whether the target is known to be a control, and not a piece of text.
    pub fn is_control(&self) -> bool {
        self.has_evidence && self.element().kind() != Kind::Content
    }

    /// How much of a page the matcher sees first. A control that is sought in one place, or that stood
    /// in no table's row, is seldom in the middle of a long table.
    pub fn detail(&self) -> Detail {
        let mut path = self.element().path.split('/');
        let may_be_in_table =
            self.fingerprint.names_record || path.any(|part| part.starts_with("tbody"));
        if !self.is_control() {
            Detail::Everything
        } else if self.scope().is_some() || !may_be_in_table {
            Detail::NearbyControls
        } else {
            Detail::Controls
        }
    }

    pub fn is_skip_rejected(&self) -> bool {
        self.rejected.iter().any(|pick| pick == SKIP)
    }

    /// Whether the step does nothing but open a menu or the like.
    pub fn only_opens(&self) -> bool {
        let element = self.element();
        let is_marked_as_opener = element.label.is_empty()
            && OPENER_CLASSES
                .iter()
                .any(|word| element.class.contains(word));
        let is_opener =
            element.opens || is_marked_as_opener || Actions::of(&element.label).includes("more");
        let opens = match self.step.gesture() {
            Some(Gesture::Click(..)) => is_opener && element.role != "tab",
            Some(Gesture::Hover) => true,
            _ => false,
        };
        let stays_on_page = self
            .step
            .effect()
            .is_some_and(|effect| !effect.loads && effect.dialogs.is_empty());

        self.has_evidence && opens && stays_on_page && !self.step.is_changing()
    }

    pub fn recorded_writes(&self) -> Vec<Request> {
        self.step
            .effect()
            .into_iter()
            .flat_map(|effect| effect.changing_writes())
            .cloned()
            .collect()
    }

    /// Whether a later step's recorded write had the value that this one enters.
    pub fn is_carried_by_later_write(&self) -> bool {
        let source = source_of(self.step);
        let effects = self.routine.steps[self.index + 1..]
            .iter()
            .filter_map(Step::effect);
        let mut required = effects
            .flat_map(|effect| &effect.writes)
            .filter(|shape| shape.can_prove());
        required.any(|shape| shape.carries.iter().any(|carried| carried.from == source))
    }

    /// How long after the step before it something came, if the recording can tell.
    pub fn recorded_lateness(&self) -> Option<Duration> {
        let effect = self.previous_step()?.effect()?;
        let lateness = effect.late_ms.max(effect.after_ms).max(effect.debounce_ms);
        self.step
            .fingerprint()
            .map(|_| Duration::from_millis(lateness))
    }

    /// Whether the routine itself gives a password on this page or later, or had one beside the
    /// target. A password field then says nothing about being signed out.
    pub fn expects_password_field(&self) -> bool {
        let (earlier, rest) = self.routine.steps.split_at(self.index);
        let stays_on_page =
            |step: &&Step| !step.sign_in && step.effect().is_some_and(|effect| !effect.loads);
        let mut since_load = earlier.iter().rev().take_while(stays_on_page).chain(rest);

        self.step.sign_in
            || since_load.any(|step| !step.secrets().is_empty())
            || self.fingerprint.near.iter().any(|near| near.secret)
    }
}

fn first_name(target: &Target, values: &Values) -> String {
    target
        .names
        .first()
        .map(|name| name.render(values))
        .unwrap_or_default()
}

fn fingerprint_for_run(
    written: &Target,
    evidence: Option<&Fingerprint>,
    values: &Values,
) -> Fingerprint {
    let label = if written.is_selector() {
        String::new()
    } else {
        first_name(written, values)
    };
    let Some(recorded) = evidence.cloned() else {
        let element = Element {
            role: written.role.clone(),
            label,
            ..Element::default()
        };
        return Fingerprint {
            element,
            ..Fingerprint::default()
        };
    };
    if written.is_selector() || written.variables().next().is_none() {
        return recorded;
    }

    // The name is a variable, so only the element's kind and place carry over. The rest of the
    // evidence is about the record that was recorded.
    let Element {
        role,
        tag,
        class,
        area,
        rect,
        path,
        ..
    } = recorded.element;
    Fingerprint {
        element: Element {
            role,
            label,
            tag,
            class,
            area,
            rect,
            path,
            ..Element::default()
        },
        selector: recorded.selector,
        scroll: recorded.scroll,
        part: recorded.part,
        listener: recorded.listener,
        in_loop_row: recorded.in_loop_row,
        names_record: true,
        ..Fingerprint::default()
    }
}
