//! What becomes of a paused write.

use super::carried::Known;
use super::compare::{Comparison, Coverage, compare};
use super::entries::Content;
use super::intent;
use super::learn::{field_names, lasting_operation, only_asks};
use super::naming::{self, Kinship};
use super::objection::Objection;
use super::outgoing::{Channel, Outgoing};
use super::shape::{Kept, Role, Shape};
use crate::domain::address::{address_pattern, made_absolute};
use crate::domain::routine::Step;

/// Two writes with this share of their field names in common, in per cent, are of one kind.
const ALIKE: usize = 60;

/// What the page is being driven for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A step, on the element that the routine names.
    Exact,
    /// A step, on an element that healing chose. That is a guess until the write bears it out.
    Healed,
    /// A step, on an element that only its write can show to be the right one. Any write but the
    /// very one that was recorded is dropped.
    Try,
    /// Confirming what has been sent for review. Only the recorded write may follow that.
    Review,
    /// A detour, which may send nothing that changes data.
    Detour,
    /// Putting a notice away. The site may store that answer, and nothing else.
    Dismissal,
}

/// Everything that the decision rests on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub step: &'a Step,
    /// The step's own writes. `None` until a recording or a run has shown them.
    pub shapes: Option<&'a [Shape]>,
    /// The writes of the other steps, and those that this run's pages sent as they loaded.
    pub others: &'a [Shape],
    pub known: Known<'a>,
    pub purpose: Purpose,
    pub dry_run: bool,
    /// Whether an earlier step's field has yet to save itself at the write's address.
    pub is_owed: bool,
    /// Whether the document that sends the write has had any input.
    pub is_prompted: bool,
}

/// What a released write is taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Background,
    SignIn,
    /// The step's recorded write with this index.
    Recorded(usize),
    /// Perhaps that write under a new name. The page must bear it out.
    Renamed(usize),
    Unknown,
}

impl Identity {
    pub fn changes_data(self) -> bool {
        !matches!(self, Self::Background | Self::SignIn)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    Release(Identity),
    /// It is dropped, and the step goes on.
    Hold,
    /// It is dropped, and the step fails.
    Stop(Objection),
}

impl Decision {
    /// For the debug log, which must not have the values of an objection.
    pub fn word(&self) -> String {
        match self {
            Self::Release(identity) => format!("released as {identity:?}"),
            Self::Hold => "dropped".to_owned(),
            Self::Stop(_) => "stopped".to_owned(),
        }
    }
}

pub fn decide(write: &Outgoing, now: &Situation<'_>) -> Decision {
    let case = Case {
        write,
        now,
        carries_entry: !now.known.entries_in(write).is_empty(),
        operation: lasting_operation(write, now.known),
    };

    if write.channel == Channel::Socket {
        return Decision::Release(case.as_socket_message());
    }
    let decision = case.as_own_write().unwrap_or_else(|| case.as_other_write());
    case.within_limits(decision)
}

/// For a write that a dry run drops: stops it if a real run would, and says whether a real run would
/// have released it as the one that the step is for.
pub fn rehearse(write: &Outgoing, now: &Situation<'_>) -> (Decision, bool) {
    let for_real = Situation {
        dry_run: false,
        ..*now
    };
    match decide(write, &for_real) {
        stop @ Decision::Stop(_) => (stop, false),
        Decision::Release(Identity::Recorded(index)) => {
            let shape = now.shapes.and_then(|shapes| shapes.get(index));
            (
                Decision::Hold,
                shape.is_some_and(|shape| shape.role == Role::Change),
            )
        }
        _ => (Decision::Hold, false),
    }
}

/// Whether a write is the very one that a shape was recorded from, with this run's values.
pub fn is_recorded_write(shape: &Shape, write: &Outgoing, known: Known<'_>) -> bool {
    let has_its_name =
        shape.request.covers(&write.request) && shape.operation == lasting_operation(write, known);
    has_its_name
        && has_intent_of(shape, write, known)
        && compare(shape, write, known, &[]).objection.is_none()
}

fn has_intent_of(shape: &Shape, write: &Outgoing, known: Known<'_>) -> bool {
    let recorded = shape.intent.as_ref();
    recorded.is_some_and(|recorded| intent::is_same(recorded, write, known))
}

struct Case<'a> {
    write: &'a Outgoing,
    now: &'a Situation<'a>,
    carries_entry: bool,
    /// The write's operation, without what steps entered.
    operation: String,
}

impl Case<'_> {
    fn own_shapes(&self) -> impl Iterator<Item = (usize, &Shape)> {
        self.now.shapes.unwrap_or_default().iter().enumerate()
    }

    fn compare(&self, shape: &Shape) -> Comparison {
        if !self.write.is_readable {
            return Comparison {
                coverage: Coverage::NothingToCarry,
                objection: None,
            };
        }
        let mut comparison = compare(shape, self.write, self.now.known, &self.now.step.varies);
        comparison.objection = comparison.objection.or_else(|| self.other_intent(shape));
        comparison
    }

    /// A healed control that says "reject" where the recorded one said "approve" is another one.
    fn other_intent(&self, shape: &Shape) -> Option<Objection> {
        let now = self.now;
        if now.purpose == Purpose::Exact || !now.step.triggers() {
            return None;
        }
        intent::contradiction(shape, self.write, now.known)
            .filter(|difference| !now.step.varies.contains(&difference.field))
            .map(Objection::OtherIntent)
    }

    /// A socket's message has left already, so it is only told apart. Most are the page's own talk.
    fn as_socket_message(&self) -> Identity {
        let step = self.now.step;
        let is_submit = step.triggers() && step.is_changing() && self.now.is_prompted;
        let has_moved_here = |(_, shape): &(usize, &Shape)| {
            is_submit
                && shape.role == Role::Change
                && !shape.is_socket_message()
                && naming::names_operation_of(shape, self.write)
                && self.compare(shape).objection.is_none()
        };
        if let Some((index, _)) = self.own_shapes().find(has_moved_here) {
            return Identity::Renamed(index);
        }

        match self.as_own_write() {
            Some(Decision::Release(identity)) => identity,
            _ if self.does_what_link_did() => Identity::Unknown,
            _ if is_submit
                && (self.carries_entry || self.now.shapes.is_none_or(<[_]>::is_empty)) =>
            {
                Identity::Unknown
            }
            _ => Identity::Background,
        }
    }

    /// Whether the step followed a link that acted by GET, and the site now posts that action.
    fn does_what_link_did(&self) -> bool {
        let now = self.now;
        let (Some(href), Some(effect)) = (now.step.redirected_link(), now.step.effect()) else {
            return false;
        };
        // Where a later step wrote on the page that it led to, the link only fetched that form.
        let own_page = address_pattern(&made_absolute(href));
        let is_sent_from_there = |shape: &Shape| {
            shape.changes_data() && [&effect.address, &own_page].contains(&&shape.page)
        };

        now.is_prompted
            && !now.others.iter().any(is_sent_from_there)
            && naming::does_what_link_did(href, self.write)
    }

    /// The decision for a write with the method, path and operation of one of the step's own.
    fn as_own_write(&self) -> Option<Decision> {
        let candidates = self
            .own_shapes()
            .filter(|(_, shape)| self.has_identity(shape));
        let ranked = candidates.map(|(index, shape)| {
            let objection = shape
                .changes_data()
                .then(|| self.compare(shape).objection)
                .flatten();
            let rank = (
                self.likeness(shape),
                objection.is_none(),
                shape.carries.len(),
            );
            (rank, index, shape, objection)
        });
        let (_, index, shape, objection) = ranked.max_by_key(|(rank, ..)| *rank)?;

        // At an address that serves everything, a question can come in the middle of a step.
        let is_better_known = |other: &Shape| {
            self.is_others_background(other) && self.likeness(other) > self.likeness(shape)
        };
        if self.write.operation.is_query || self.now.others.iter().any(is_better_known) {
            return Some(Decision::Release(Identity::Background));
        }

        Some(match objection {
            _ if !shape.changes_data() => Decision::Release(Identity::Background),
            None => Decision::Release(Identity::Recorded(index)),
            // A field that saves itself does so while it is typed into, too.
            Some(Objection::Lost(_)) if !self.now.step.triggers() || shape.role == Role::Side => {
                Decision::Release(Identity::Unknown)
            }
            Some(objection) => Decision::Stop(objection),
        })
    }

    fn has_identity(&self, shape: &Shape) -> bool {
        if !shape.request.covers(&self.write.request) {
            let entries = self.now.known.entries;
            return entries.record_varies
                && shape.changes_data()
                && self.now.purpose == Purpose::Exact
                && naming::differs_in_one_name(shape, self.write, &self.operation);
        }
        if shape.bare {
            return shape.changes_data() || !self.now.dry_run;
        }
        shape.operation == self.operation && (shape.changes_data() || self.asks_the_same(shape))
    }

    /// Whether it is what another step, or a page as it loaded, was seen to ask.
    fn is_others_background(&self, shape: &Shape) -> bool {
        let now = self.now;
        // With no operation to tell them apart, a redraw and a save can be the same request.
        let may_be_submit = now.step.triggers()
            && shape.operation.is_empty()
            && (self.carries_entry || self.write.channel == Channel::Form);
        let may_not_write = now.dry_run || !matches!(now.purpose, Purpose::Exact | Purpose::Healed);

        !shape.changes_data() && self.has_identity(shape) && !(may_be_submit && may_not_write)
    }

    /// A question is known only by all that it says, since its address may take writes too.
    fn asks_the_same(&self, shape: &Shape) -> bool {
        let has_constant = |(name, kept): (&String, &Kept)| {
            let mut fields = self.write.with_key(name);
            fields.all(|field| field.value == kept.value)
        };
        let is_named =
            !shape.operation.is_empty() && shape.carries.is_empty() != self.carries_entry;

        is_named || (self.likeness(shape) >= ALIKE && shape.kept.iter().all(has_constant))
    }

    /// The share of field names that the write has in common with a shape, in per cent.
    fn likeness(&self, shape: &Shape) -> usize {
        let fields = field_names(self.write, self.now.known);
        let all = fields.union(&shape.fields).count();
        (fields.intersection(&shape.fields).count() * 100)
            .checked_div(all)
            .unwrap_or(100)
    }

    fn as_other_write(&self) -> Decision {
        let now = self.now;
        let is_known_background = now
            .others
            .iter()
            .any(|shape| self.is_others_background(shape));
        if self.write.operation.is_query || (is_known_background && !self.is_form_with_own_write())
        {
            return Decision::Release(Identity::Background);
        }

        let required = self
            .own_shapes()
            .filter(|(_, shape)| shape.role == Role::Change);
        let verdicts: Vec<Decision> = required
            .filter_map(|(index, shape)| self.in_place_of(index, shape))
            .collect();
        let is_release = |decision: &&Decision| matches!(decision, Decision::Release(_));
        if let Some(decision) = verdicts.iter().find(is_release).or(verdicts.first()) {
            return decision.clone();
        }

        if self.is_unasked_background() {
            return Decision::Release(Identity::Background);
        }
        self.as_unknown_write()
    }

    /// A form that redraws itself and the same form's submit can look alike.
    fn is_form_with_own_write(&self) -> bool {
        self.write.channel == Channel::Form
            && self.now.step.triggers()
            && self.now.step.is_changing()
    }

    /// Whether it is background by its own evidence, with no recording to say so.
    fn is_unasked_background(&self) -> bool {
        let now = self.now;
        let is_submit = now.step.triggers() && now.step.is_changing();
        let is_on_load = !now.is_prompted
            && self.write.channel == Channel::Script
            && !self.carries_entry
            && !is_submit;
        let is_declared_harmless = now.step.changes == Some(false) && now.shapes.is_none();

        // A dry run takes nobody's word for it.
        only_asks(Some(now.step), self.write, self.carries_entry)
            || (!now.dry_run && (is_on_load || is_declared_harmless))
    }

    /// The decision if the write has come in place of a recorded one, and `None` if it is something
    /// else that the page sends.
    fn in_place_of(&self, index: usize, shape: &Shape) -> Option<Decision> {
        let is_form = self.write.channel == Channel::Form;
        if !self.now.step.triggers() || (!self.now.is_prompted && !is_form) {
            return None;
        }
        let Comparison {
            coverage,
            objection,
        } = self.compare(shape);
        let has_values = matches!(coverage, Coverage::All | Coverage::Some);
        let is_valueless = coverage == Coverage::NothingToCarry;
        let goes_as = |identity| {
            objection
                .clone()
                .map_or(Decision::Release(identity), Decision::Stop)
        };
        // A variable may choose the button, and with it what is done.
        let is_chosen = self.now.purpose == Purpose::Exact
            && self
                .now
                .step
                .target()
                .is_some_and(|target| target.variables().next().is_some());
        let rival = if is_chosen {
            goes_as(Identity::Renamed(index))
        } else {
            Decision::Stop(Objection::OtherOperation(shape.to_string()))
        };

        let kinship = naming::kinship(shape, self.write, &self.operation);
        let is_aside = naming::is_named_as_check(self.write)
            || only_asks(Some(self.now.step), self.write, self.carries_entry);
        if is_aside && kinship != Kinship::Moved {
            return None;
        }

        let is_in_doubt = self.now.purpose != Purpose::Exact || self.is_on_other_page(shape);
        let both_are_named = !shape.operation.is_empty() && !self.operation.is_empty();
        let is_other_operation = shape.request.covers(&self.write.request)
            && (is_form || (both_are_named && has_values));
        match kinship {
            Kinship::Moved if has_values || is_valueless || is_form => {
                Some(goes_as(Identity::Recorded(index)))
            }
            Kinship::Contrary => Some(rival),
            _ if !(has_values || is_valueless || is_form) => None,
            Kinship::Sibling if is_in_doubt => Some(rival),
            // One address with another operation is another action, whatever the button says.
            Kinship::Sibling if is_other_operation => Some(rival),
            _ if is_in_doubt && is_form && !has_values => Some(rival),
            _ if is_in_doubt && !has_values => None,
            _ if coverage == Coverage::Some && !is_form => None,
            _ => Some(goes_as(Identity::Renamed(index))),
        }
    }

    fn is_on_other_page(&self, shape: &Shape) -> bool {
        let page = address_pattern(&self.write.sender.address);
        !shape.page.is_empty() && shape.page != page && !self.now.known.entries.record_varies
    }

    fn as_unknown_write(&self) -> Decision {
        let now = self.now;
        // The field may save itself, and may be the wrong one.
        if now.known.carries_guess(self.write) {
            return Decision::Hold;
        }
        // A guess that sends what another step must send has found that step's button.
        let is_other_steps = now.is_owed
            || now
                .others
                .iter()
                .any(|shape| shape.role != Role::Change && self.has_identity(shape));
        let is_guess =
            now.purpose == Purpose::Healed && now.shapes.is_some() && now.step.triggers();
        let is_accounted_for = is_other_steps || self.does_what_link_did();
        if !is_guess || is_accounted_for || now.step.sign_in || !now.is_prompted {
            return Decision::Release(Identity::Unknown);
        }

        let changed_nothing = !self.own_shapes().any(|(_, shape)| shape.changes_data());
        let is_substantial = self.carries_entry || self.write.channel == Channel::Form;
        if changed_nothing && is_substantial {
            Decision::Stop(Objection::Unrecorded)
        } else {
            Decision::Hold
        }
    }

    /// Applies what a dry run, a detour or a sign-in allows.
    fn within_limits(&self, decision: Decision) -> Decision {
        let now = self.now;
        if decision == Decision::Release(Identity::Background) {
            // No page needs an answer to these, so a dry run takes no chance on their name.
            let is_needless = now.dry_run && naming::is_named_as_tracking(self.write);
            return if is_needless {
                Decision::Hold
            } else {
                decision
            };
        }

        match now.purpose {
            Purpose::Dismissal if self.only_answers_notice() => {
                Decision::Release(Identity::Background)
            }
            Purpose::Dismissal | Purpose::Detour => Decision::Hold,
            Purpose::Review if !self.own_shapes().any(|(_, own)| self.has_identity(own)) => {
                Decision::Hold
            }
            Purpose::Try if !self.is_proof(&decision) => Decision::Hold,
            _ if self.may_be_sign_in(&decision) && self.only_signs_in() => {
                Decision::Release(Identity::SignIn)
            }
            _ if now.dry_run => Decision::Hold,
            _ => decision,
        }
    }

    /// Whether the write shows that the recorded control was pressed. An objection to its values
    /// then stands.
    fn is_proof(&self, decision: &Decision) -> bool {
        let is_own = |(index, shape): (usize, &Shape)| {
            // Under a new prefix, such as a language's, only its values can vouch for a write.
            let has_moved = *decision == Decision::Release(Identity::Recorded(index))
                && shape.operation == self.operation
                && self.compare(shape).coverage == Coverage::All;
            (self.has_identity(shape) || has_moved)
                && has_intent_of(shape, self.write, self.now.known)
        };
        self.own_shapes().any(is_own)
    }

    /// A notice's answer names no record and carries no entry. It is let through where it speaks of
    /// consent, since such a notice comes back until the site has stored it.
    fn only_answers_notice(&self) -> bool {
        !self.carries_entry && !self.write.names_record() && naming::speaks_of_consent(self.write)
    }

    /// Whether a write can be the sign-in itself, and not something that goes along with it.
    fn may_be_sign_in(&self, decision: &Decision) -> bool {
        let write = self.write;
        let is_named = naming::is_named_as_sign_in(write);
        let mut entries = self.now.known.entries.all().iter();
        let has_secret = entries.any(|entry| entry.is_pending && entry.content == Content::Secret);

        match decision {
            Decision::Release(Identity::Unknown) => {
                is_named || has_secret || (write.method == "POST" && !write.names_record())
            }
            Decision::Release(_) => true,
            Decision::Stop(Objection::OtherOperation(_)) => is_named,
            Decision::Stop(_) | Decision::Hold => false,
        }
    }

    /// A routine may call any step a sign-in. The write is one only if it carries no more than a
    /// sign-in needs: a user name and perhaps an account, beside the secrets.
    fn only_signs_in(&self) -> bool {
        const MOST_NAMES: usize = 2;
        let known = self.now.known;
        let carried = known.entries_in(self.write);
        let mut entries = carried
            .iter()
            .filter_map(|each| known.entries.find(&each.from, each.back));

        self.now.step.sign_in
            && carried.len() <= MOST_NAMES
            && entries.all(|entry| entry.is_sign_in || !entry.is_pending)
            && !naming::is_named_as_harm(self.write)
    }
}
