//! What a write's path and operation say about it, where nothing stronger does.

use std::collections::BTreeSet;

use super::body::Field;
use super::intent::is_word;
use super::outgoing::{Channel, Outgoing, address_fields, is_id};
use super::request::{Request, is_named_for_tracking, is_tracking};
use super::shape::Shape;
use crate::domain::address::made_absolute;
use crate::domain::words::lexicon::{self, Actions};
use crate::domain::words::{stems, words};

/// Verbs that name a request which only asks.
const ASKING_VERBS: [&str; 12] = [
    "search",
    "msearch",
    "query",
    "lookup",
    "find",
    "list",
    "get",
    "filter",
    "suggest",
    "suggestion",
    "autocomplete",
    "preview",
];
/// Verbs that ask where they name an operation. In a path they may as well be a job or a mark.
const ASKING_OPERATIONS: [&str; 4] = ["fetch", "load", "read", "count"];
/// Verbs that may name a mere check. Some systems post a document by "validating" it.
const CHECKING_VERBS: [&str; 4] = ["validate", "validation", "check", "verify"];
/// Words of an address that say nothing about what it does.
const ROUTING_WORDS: [&str; 14] = [
    "api", "v", "rest", "app", "ajax", "json", "php", "aspx", "html", "index", "admin", "internal",
    "mutation", "cgi",
];

/// The last part of a write's operation.
fn method_of(write: &Outgoing) -> &str {
    let mut parts = write.operation.name.rsplit(['.', '/']);
    parts.next().unwrap_or_default()
}

/// The words of the operation, or else of the path's last part.
fn action_words(write: &Outgoing) -> Vec<String> {
    if !write.operation.name.is_empty() {
        return stems(method_of(write));
    }
    stems(write.request.segments().last().unwrap_or(&""))
}

/// Whether it is named as a question: `POST /search`, or the method `customers.list`. The same word
/// after a record's id, as in `/messages/7/read`, does something to that record.
pub fn is_named_as_question(write: &Outgoing) -> bool {
    let named = action_words(write);
    let has_operation = !write.operation.name.is_empty();
    let asks = |word: &String| {
        ASKING_VERBS.contains(&word.as_str())
            || (has_operation && ASKING_OPERATIONS.contains(&word.as_str()))
    };
    let others: Vec<&str> = named
        .iter()
        .filter(|word| !asks(word) && !lexicon::is_also_noun(word))
        .map(String::as_str)
        .collect();
    let acts_on_record = !has_operation && write.names_record();

    // Some systems put the verb last, as in `default_get`. The other asking words are nouns there.
    let subject = method_of(write).strip_suffix("_get");
    let ends_in_get = subject.is_some_and(|subject| !subject.ends_with("_and"));

    write.method == "POST"
        && (named.first().is_some_and(asks) || ends_in_get)
        && !commits(&others.join(" "))
        && !acts_on_record
        && !write.operation.name.starts_with("mutation")
}

/// Whether it is named like the call by which business systems work out the rest of an unsaved
/// form. A field may as well save itself under that name, so a recorded reply must bear it out.
pub fn may_only_recompute(write: &Outgoing) -> bool {
    let method = method_of(write);
    write.method == "POST" && (method == "onchange" || method.starts_with("on_change"))
}

/// Whether its name leaves it open that it only checks what it carries.
pub fn is_named_as_check(write: &Outgoing) -> bool {
    let named = action_words(write);
    named
        .iter()
        .any(|word| CHECKING_VERBS.contains(&word.as_str()))
}

/// Whether it is named as a report on the visitor. On the page's own site only an unmistakable name
/// counts, since `/payments/collect` is none.
pub fn is_named_as_tracking(write: &Outgoing) -> bool {
    let is_named = if is_to_own_site(write) {
        !write.names_record()
            && write
                .request
                .segments()
                .last()
                .is_some_and(|last| is_named_for_tracking(last))
    } else {
        is_tracking(&write.address)
    };
    is_named && write.channel == Channel::Script && write.method == "POST"
}

/// Whether its own name says that it spends or destroys.
pub fn is_named_as_harm(write: &Outgoing) -> bool {
    Actions::of(&action_words(write).join(" ")).is_harmful()
}

/// Whether its path or its operation says that it signs in.
pub fn is_named_as_sign_in(write: &Outgoing) -> bool {
    lexicon::names_sign_in(&format!("{} {}", write.request, write.operation.name))
}

/// Whether its address or its fields are about a visitor's consent.
pub fn speaks_of_consent(write: &Outgoing) -> bool {
    const CONSENT_WORDS: [&str; 5] = ["consent", "cookie", "privacy", "gdpr", "cmp"];
    let mut names = write.keys();
    names.insert(write.address.clone());
    names.insert(write.operation.name.clone());

    let mut all = names.iter().flat_map(|name| stems(name));
    all.any(|word| CONSENT_WORDS.contains(&word.as_str()))
}

fn is_to_own_site(write: &Outgoing) -> bool {
    let site = |address: &str| {
        let url = url::Url::parse(address).ok()?;
        let labels: Vec<String> = url.host_str()?.rsplit('.').map(str::to_owned).collect();
        Some(labels.into_iter().take(2).collect::<Vec<_>>())
    };
    site(&write.address) == site(&write.sender.address)
}

/// Whether a control's words say that it stores, sends, spends or destroys something.
pub fn commits(label: &str) -> bool {
    let actions = Actions::of(label);
    let stores = [
        "save", "add", "create", "update", "set", "mark", "send", "run", "execute", "confirm",
    ];

    actions.is_harmful()
        || ["approve", "reject", "publish", "archive", "assign", "ship"]
            .iter()
            .any(|name| actions.includes(name))
        || words(label)
            .iter()
            .any(|word| stores.contains(&word.as_str()))
}

/// How a write's name relates to a recorded one's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    /// It says the same, perhaps under another prefix or in a synonym.
    Moved,
    /// It says something graver, or the opposite.
    Contrary,
    /// It differs only in its operation or the end of its path, as a neighbouring action does.
    Sibling,
    Unrelated,
}

/// `operation` is the write's, without what steps entered.
pub fn kinship(shape: &Shape, write: &Outgoing, operation: &str) -> Kinship {
    let operation = if shape.bare { "" } else { operation };
    let recorded = name_words(&shape.request, &shape.operation);
    let present = name_words(&write.request, operation);
    let only_in = |own: &[String], other: &[String]| {
        let rest = own.iter().filter(|word| !other.contains(word));
        rest.cloned().collect::<Vec<_>>().join(" ")
    };
    let gone = only_in(&recorded, &present);
    let added = only_in(&present, &recorded);

    let verbs = |all: &[String]| {
        let verbs = all.iter().filter(|word| !lexicon::is_also_noun(word));
        verbs.cloned().collect::<Vec<_>>().join(" ")
    };
    let (before, after) = (verbs(&recorded), verbs(&present));
    if lexicon::is_more_destructive(&before, &after) || lexicon::are_opposites(&gone, &added) {
        return Kinship::Contrary;
    }

    // Words such as "save" add nothing to a write. "Reply" and "forward" share a class of harm,
    // and are no synonyms.
    let only_stores = |text: &str| {
        let stores = |word: &String| {
            let actions = Actions::of(word);
            actions.includes("commit") || actions.includes("edit") || actions.includes("new")
        };
        words(text).iter().all(stores)
    };
    let deletes = |text: &str| Actions::of(text).includes("delete");
    let is_synonym =
        (only_stores(&gone) && only_stores(&added)) || (deletes(&gone) && deletes(&added));
    let keeps_its_end = recorded.last().is_some() && recorded.last() == present.last();
    let shares_words = recorded.iter().any(|word| present.contains(word));

    if (is_synonym && (shares_words || gone.is_empty() == added.is_empty()))
        || (keeps_its_end && (gone.is_empty() || added.is_empty()))
    {
        Kinship::Moved
    } else if has_same_parent(&shape.request, &write.request) {
        Kinship::Sibling
    } else {
        Kinship::Unrelated
    }
}

/// Whether a write asks for what a link did by its address, as `POST /notes/7/delete` does for
/// `/notes/delete?id=7`.
pub fn does_what_link_did(href: &str, write: &Outgoing) -> bool {
    let link = address_fields(&made_absolute(href));
    let asked = terms_of(link.iter());
    let verbs = asked.iter().filter(|term| !lexicon::is_also_noun(term));
    let names_action = !lexicon::only_looks(&verbs.cloned().collect::<Vec<_>>().join(" "));

    // A socket's path is the same for every message.
    let says_which = |field: &&Field| {
        let is_record =
            is_id(&field.value) && words(field.leaf()).last().is_some_and(|word| word == "id");
        is_record || (field.is_in_path() && write.channel != Channel::Socket)
    };
    let adds_nothing = terms_of(write.fields.iter().filter(says_which)).is_subset(&asked);

    names_action && adds_nothing && asked.is_subset(&terms_of(write.fields.iter()))
}

/// The ids among the values, and the words of those that are written as a command is.
fn terms_of<'a>(fields: impl Iterator<Item = &'a Field>) -> BTreeSet<String> {
    let terms = fields.flat_map(|field| match &field.value {
        id if is_id(id) => vec![id.clone()],
        command if is_word(command) => stems(command),
        _ => Vec::new(),
    });
    terms
        .filter(|term| !ROUTING_WORDS.contains(&term.as_str()))
        .collect()
}

/// Whether a socket's message names the operation of a write that was recorded as a request.
pub fn names_operation_of(shape: &Shape, message: &Outgoing) -> bool {
    let mut values = message.fields.iter().map(|field| &field.value);
    !shape.operation.is_empty() && values.any(|value| *value == shape.operation)
}

/// The words that say what a request does, in order.
fn name_words(request: &Request, operation: &str) -> Vec<String> {
    let mut all = stems(&format!("{} {operation}", request.segments().join(" ")));
    if request.method() == "DELETE" {
        all.push("delete".to_owned());
    }
    all.retain(|word| !ROUTING_WORDS.contains(&word.as_str()) && !is_id(word));
    all
}

/// Whether two paths are the same up to their last part, or one only adds a part to the other.
fn has_same_parent(one: &Request, other: &Request) -> bool {
    let (one, other) = (one.segments(), other.segments());
    let parent = one.len().max(other.len()).saturating_sub(1);
    one.get(..parent).is_some() && one.get(..parent) == other.get(..parent)
}

/// Whether a write goes to the recorded path but for one word, which may be a record's name.
pub fn differs_in_one_name(shape: &Shape, write: &Outgoing, operation: &str) -> bool {
    let (recorded, present) = (shape.request.segments(), write.request.segments());
    let pairs = recorded.iter().zip(&present);
    let differing: Vec<_> = pairs
        .filter(|(own, other)| **own != "*" && own != other)
        .collect();
    let is_name = |segment: &str| Actions::of(segment).is_empty();

    shape.request.method() == write.method
        && recorded.len() == present.len()
        && (shape.bare || shape.operation == operation)
        && matches!(differing[..], [(own, other)] if is_name(own) && is_name(other))
}
