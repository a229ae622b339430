//! How a step's writes stand, taken together.

use super::decide::Identity;
use super::outgoing::Channel;
use super::reply::{Content, Denial, Exchange, Reply, Stage};
use super::request::Request;
use super::shape::{Role, Shape};

/// A write that came during a step, and what the gate took it for.
#[derive(Clone, Debug)]
pub struct Passage {
    pub exchange: Exchange,
    /// `None` for one that was dropped.
    pub identity: Option<Identity>,
    /// Whether it carries a value that a step entered.
    pub carries_entry: bool,
    /// Whether the document that sent it had had input.
    pub is_prompted: bool,
    /// Whether it is a form on a page that offers a sign-in in its margin, as the next one will.
    pub has_sign_in_box: bool,
    /// Whether its step ended with the site's plain no, which it is a part of.
    pub is_turned_down: bool,
}

impl Passage {
    pub fn changes_data(&self) -> bool {
        self.identity.is_some_and(Identity::changes_data) && !self.is_turned_down
    }

    pub fn is_background(&self) -> bool {
        self.identity == Some(Identity::Background)
    }

    /// Whether it changes data, and is surely the step's doing.
    pub fn is_substantial_change(&self) -> bool {
        self.changes_data() && self.is_substantial()
    }

    /// Whether it is surely the step's doing, and no statistics that the page keeps.
    pub fn is_substantial(&self) -> bool {
        let write = &self.exchange.write;
        self.carries_entry || write.channel == Channel::Form || write.names_record()
    }

    fn recorded_index(&self) -> Option<usize> {
        match self.identity? {
            Identity::Recorded(index) | Identity::Renamed(index) => Some(index),
            _ => None,
        }
    }

    fn is_named_like(&self, shape: &Shape) -> bool {
        let write = &self.exchange.write;
        shape.request.covers(&write.request) && shape.operation == write.operation.name
    }

    /// Whether the recorded write had such an answer too, as where a site asks for the password by
    /// turning down a user name alone.
    fn was_denied_then(&self, shapes: &[Shape]) -> bool {
        let is_its = |shape: &&Shape| self.is_named_like(shape);
        match self.recorded_index() {
            Some(index) => shapes[index].denied,
            None if self.identity == Some(Identity::SignIn) => shapes
                .iter()
                .rfind(is_its)
                .is_some_and(|shape| shape.denied),
            None => false,
        }
    }

    fn denial(&self) -> Option<Denial> {
        // A sign-in may well lead on to a page that asks for a code.
        let expects_password = self.identity == Some(Identity::SignIn) || self.has_sign_in_box;
        let is_next_stage = |denial: &Denial| *denial == Denial::SignIn && expects_password;
        self.exchange
            .reply()?
            .denial()
            .filter(|denial| !is_next_stage(denial))
    }

    /// A socket's message need not be answered, unless the recorded one was.
    fn is_awaited(&self, shapes: &[Shape]) -> bool {
        let recorded = self.recorded_index().and_then(|index| shapes.get(index));
        let has_reply = self.exchange.write.channel != Channel::Socket
            || recorded.is_some_and(|shape| !shape.reply.is_empty());
        self.exchange.is_open() && has_reply
    }

    fn has_landed(&self, shapes: &[Shape]) -> bool {
        self.identity.is_some() && !self.is_awaited(shapes) && self.exchange.stage != Stage::Dropped
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// Whether a write that matters has no answer yet.
    pub is_open: bool,
    /// A write that the site did not accept.
    pub denied: Option<(Request, Denial)>,
    /// A recorded write that has not come.
    pub missing: Option<Request>,
    /// Whether a question that the recorded step asked has yet to be asked or answered.
    pub awaits_answer: bool,
    /// Such a question that carried an entered value, as a search does, and that has not been asked.
    pub unasked: Option<Request>,
    /// The write that shows the step to have worked.
    pub accepted: Option<Request>,
    /// Whether that counts only if the page says so too: the write has a new name, was accepted for
    /// later, was cut off before its answer, or had another reply than the recorded one.
    pub needs_witness: bool,
    /// Whether that write was answered with a page, and no redirect. A form that is turned down
    /// comes back in this way.
    pub brought_page: bool,
    /// Whether that write was a form that the site sent on to another page.
    pub was_redirected: bool,
    /// A write that was dropped.
    pub held: Option<Request>,
    /// Whether that write was surely the step's doing.
    pub is_held_back: bool,
}

/// `shapes` are the step's recorded writes, if any are known.
pub fn tally(shapes: Option<&[Shape]>, passages: &[Passage]) -> Tally {
    let shapes = shapes.unwrap_or_default();
    let deciding = deciding(shapes, passages);
    let is_accepted = |passage: &Passage| {
        let was_denied_then = passage.was_denied_then(shapes);
        passage.has_landed(shapes) && (was_denied_then || passage.denial().is_none())
    };

    // A page may try a write again, and then the last answer counts.
    let is_made_good = |place: usize| {
        let request = &deciding[place].exchange.write.request;
        deciding[place + 1..].iter().any(|later| {
            later.identity == deciding[place].identity && later.exchange.write.request == *request
        })
    };
    let denied = deciding.iter().enumerate().find_map(|(place, passage)| {
        let denial = passage
            .denial()
            .filter(|_| !is_accepted(passage) && !is_made_good(place))?;
        Some((passage.exchange.write.request.clone(), denial))
    });

    let accepted: Vec<&Passage> = deciding
        .iter()
        .copied()
        .filter(|each| is_accepted(each))
        .collect();
    let is_recorded = |passage: &&&Passage| matches!(passage.identity, Some(Identity::Recorded(_)));
    let main = accepted.iter().find(is_recorded).or(accepted.first());
    let reply = main.and_then(|passage| passage.exchange.reply());
    // A form is the whole of what its step does, where a script may send more.
    let is_renamed = main.is_some_and(|each| {
        matches!(each.identity, Some(Identity::Renamed(_)))
            && each.exchange.write.channel != Channel::Form
    });
    let recorded = main.and_then(|passage| shapes.get(passage.recorded_index()?));
    let is_unlike = reply
        .zip(recorded)
        .is_some_and(|(reply, shape)| reply.departs_from(&shape.reply));
    let dropped = || passages.iter().filter(|passage| passage.identity.is_none());
    let substantial = dropped().find(|passage| passage.is_substantial());
    let held = substantial.or_else(|| dropped().next());

    Tally {
        is_open: passages
            .iter()
            .any(|passage| passage.is_awaited(shapes) && may_decide(shapes, passage)),
        denied,
        missing: missing(shapes, &accepted),
        unasked: unasked(shapes, passages),
        awaits_answer: awaits_answer(shapes, passages),
        accepted: main.map(|passage| passage.exchange.write.request.clone()),
        needs_witness: is_renamed
            || is_unlike
            || reply.is_some_and(|reply| reply.is_provisional() || reply.is_cancelled()),
        brought_page: reply.is_some_and(|reply| {
            reply.redirects == 0 && matches!(reply.content, Content::Html { .. })
        }),
        was_redirected: reply.is_some_and(|reply| reply.redirects > 0),
        is_held_back: substantial.is_some(),
        held: held.map(|passage| passage.exchange.write.request.clone()),
    }
}

/// Marks the writes that stored nothing, in a step that the site has refused. An accepted write
/// beside the refused one stays a change, so that no retry sends it again.
pub fn turn_down(shapes: Option<&[Shape]>, passages: &mut [Passage]) {
    // With no reply that says no, the page has said it, about the last thing that was sent. A no
    // that a second try has made good counts too, since the step may have failed between the two.
    let is_denied = deciding(shapes.unwrap_or_default(), passages)
        .iter()
        .any(|passage| passage.denial().is_some());
    let accepted = tally(shapes, passages).accepted;
    let refused_on_page = accepted.filter(|_| !is_denied).and_then(|request| {
        let mut all = passages.iter();
        all.rposition(|each| each.exchange.write.request == request)
    });

    for (place, passage) in passages.iter_mut().enumerate() {
        let reply = passage.exchange.reply();
        let has_own_no = reply
            .and_then(Reply::denial)
            .is_some_and(|no| no.is_plain());
        let recorded = passage
            .recorded_index()
            .and_then(|index| shapes?.get(index));
        let is_required = recorded.is_some_and(|shape| shape.role == Role::Change);

        passage.is_turned_down = if has_own_no || refused_on_page == Some(place) {
            // A sign-in page at the end of a longer way may have come after the write was stored.
            reply.is_some_and(|reply| reply.redirects <= 1)
        } else {
            !is_required && !passage.is_substantial()
        };
    }
}

fn may_decide(shapes: &[Shape], passage: &Passage) -> bool {
    match passage.identity {
        None | Some(Identity::Background) => false,
        Some(Identity::Unknown) => {
            passage.is_substantial() || !shapes.iter().any(|shape| shape.role == Role::Change)
        }
        Some(_) => true,
    }
}

/// The writes whose answers count. Statistics that fail beside an accepted write do not.
fn deciding<'a>(shapes: &[Shape], passages: &'a [Passage]) -> Vec<&'a Passage> {
    let mut all: Vec<&Passage> = passages
        .iter()
        .filter(|each| may_decide(shapes, each))
        .collect();

    let is_recorded = |passage: &Passage| matches!(passage.identity, Some(Identity::Recorded(_)));
    let is_known = |passage: &Passage| {
        let is_bare = passage
            .recorded_index()
            .is_some_and(|index| shapes[index].bare);
        passage.is_substantial() || (is_recorded(passage) && !is_bare)
    };
    if all.iter().any(|passage| is_recorded(passage)) {
        // The recorded write has come, so nothing else was that write under a new name.
        all.retain(|passage| is_recorded(passage) || passage.carries_entry);
    }
    if all.iter().any(|passage| is_known(passage)) {
        all.retain(|passage| is_known(passage));
    } else if all.iter().any(|passage| passage.exchange.is_accepted()) {
        all.retain(|passage| passage.denial().is_none() || is_recorded(passage));
    }
    all
}

/// Where one address serves everything, its path can't say which answer a step is waiting for.
fn awaits_answer(shapes: &[Shape], passages: &[Passage]) -> bool {
    shapes.iter().filter(|shape| shape.awaited).any(|shape| {
        let mut asked = passages
            .iter()
            .filter(|passage| passage.is_named_like(shape))
            .peekable();
        asked.peek().is_none() || asked.any(|passage| passage.exchange.is_open())
    })
}

fn unasked(shapes: &[Shape], passages: &[Passage]) -> Option<Request> {
    let mut searches = shapes
        .iter()
        .filter(|shape| shape.awaited && !shape.carries.is_empty());
    let search = searches.next().filter(|_| passages.is_empty())?;
    Some(search.request.clone())
}

fn missing(shapes: &[Shape], accepted: &[&Passage]) -> Option<Request> {
    let has_come = |index: usize| {
        accepted
            .iter()
            .any(|each| each.recorded_index() == Some(index))
    };
    let signed_in = accepted
        .iter()
        .any(|each| each.identity == Some(Identity::SignIn));
    let mut required = shapes
        .iter()
        .enumerate()
        .filter(|(_, shape)| shape.role == Role::Change);

    // With only their paths known, there is no telling which of them is the one that matters.
    let is_bare = shapes.iter().any(|shape| shape.bare);
    if signed_in || (is_bare && (0..shapes.len()).any(has_come)) {
        return None;
    }
    let (_, shape) = required.find(|(index, _)| !has_come(*index))?;
    Some(shape.request.clone())
}
