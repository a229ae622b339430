//! Whether a navigation ended on the page that was meant.
//!
//! A site may move a page, and it may retitle one. Only a page with another address *and* other
//! headings is another page. Another id in the address is another record, whatever the page says.

use serde::Deserialize;

use super::address::{address_pattern, is_language, names_other_record, resolves_alias, segments};
use super::words::{self, lexicon};

/// A page with more controls than this has a sign-in box, and is no sign-in page.
const MOST_CONTROLS_OF_SIGN_IN: usize = 15;

/// What a document says about which page it is.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct PageFacts {
    /// The status with which it was served, or 0 if that is not known.
    pub status: u16,
    /// Its title, and then the headings on show.
    pub headings: Vec<String>,
    /// How many fields for a password or a one-time code are on show.
    pub password_fields: usize,
    pub controls: usize,
}

impl PageFacts {
    fn has_heading(&self, heading: &str, closeness: Closeness) -> bool {
        let wanted = words::stems(heading);
        let fits = |shown: &String| {
            let shown = words::stems(shown);
            match closeness {
                Closeness::SameWords => shown == wanted,
                Closeness::MayAddWords => wanted.iter().all(|word| shown.contains(word)),
            }
        };
        !wanted.is_empty() && self.headings.iter().any(fits)
    }

    /// Whether asking for a password is what the page is for. One that sets a password asks twice.
    pub fn is_sign_in(&self) -> bool {
        let mut first_headings = self.headings.iter().take(2);
        self.password_fields == 1
            && (self.controls <= MOST_CONTROLS_OF_SIGN_IN
                || first_headings.any(|heading| lexicon::names_sign_in(heading)))
    }
}

#[derive(Clone, Copy)]
enum Closeness {
    SameWords,
    MayAddWords,
}

/// An address that a step asks for. One that is opened has no label.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Link {
    pub address: String,
    pub label: String,
}

/// A page as it was at recording, or in an earlier run.
#[derive(Clone, Debug, Default)]
pub struct KnownPage {
    /// Its address's pattern.
    pub pattern: String,
    pub headings: Vec<String>,
}

/// The last navigation of a run.
#[derive(Clone, Debug, Default)]
pub struct Arrival {
    /// Where it ended.
    pub address: String,
    /// The address that was opened, or that of the link that was clicked.
    pub asked: Option<String>,
    /// That link's label.
    pub link: String,
    /// Where it ended at recording.
    pub recorded: Option<KnownPage>,
    /// Whether a write led there.
    pub follows_write: bool,
}

impl Arrival {
    /// Whether a tab at this address is still where the navigation left it.
    pub fn is_at(&self, address: &str) -> bool {
        address_pattern(address) == address_pattern(&self.address)
            && !names_other_record(&self.address, address)
    }

    /// Whether it ended on another page than the one that was asked for.
    pub fn was_redirected(&self) -> bool {
        let reached = route(&self.address);
        self.asked
            .as_ref()
            .is_some_and(|asked| route(asked) != reached)
    }

    /// Whether the address of one record has led to another's. A name is known to be a record's if
    /// it is one of the run's `values`.
    pub fn is_other_record<'a>(&self, mut values: impl Iterator<Item = &'a String>) -> bool {
        let Some(asked) = &self.asked else {
            return false;
        };
        if names_other_record(asked, &self.address) {
            return true;
        }

        let (asked, reached) = (segments(asked), segments(&self.address));
        only_difference(&asked, &reached).is_some_and(|(asked, reached)| {
            let name = words::squash(asked);
            let is_name = !name.contains(char::is_numeric)
                && values.any(|value| words::squash(value) == name);
            is_name
                && name != words::squash(reached)
                && !resolves_alias(asked, reached)
                && !lexicon::names_sign_in(reached)
        })
    }

    /// Whether its address is not that of the known page. Where the record `varies` by design, the
    /// page of any record will do, and so will any that was asked for.
    pub fn has_moved_from(&self, known: &KnownPage, varies: bool) -> bool {
        let is_as_asked = self.asked.is_some() && !self.was_redirected();
        let was_opened = is_as_asked && self.link.is_empty();
        if was_opened || (varies && (is_as_asked || self.is_beside(known))) {
            return false;
        }

        // A whole site may move below a prefix, or out from under one.
        let (before, now) = (route(&known.pattern), route(&self.address));
        let differ_in_prefix = !before.is_empty()
            && !now.is_empty()
            && (now.ends_with(&before) || before.ends_with(&now));
        before != now && !differ_in_prefix
    }

    /// Whether it is a neighbour of the known page, as `/customers/acme` is of `/customers/birch`.
    pub fn is_beside(&self, known: &KnownPage) -> bool {
        only_difference(&route(&known.pattern), &route(&self.address)).is_some()
    }

    /// Whether the page is still headed as it was, or else as the link to it is labelled.
    pub fn looks_like(&self, known: &KnownPage, page: &PageFacts) -> bool {
        // A neighbour with a longer name is another record.
        let closeness = if self.is_beside(known) {
            Closeness::SameWords
        } else {
            Closeness::MayAddWords
        };
        known
            .headings
            .iter()
            .all(|heading| page.has_heading(heading, closeness))
            || page.has_heading(&self.link, closeness)
    }

    /// For a page that has never been seen: whether it was asked for, lies below the one that was,
    /// or is headed with that one's name.
    pub fn fits_what_was_asked(&self, page: &PageFacts) -> bool {
        let asked = route(self.asked.as_deref().unwrap_or_default());
        let reached = route(&self.address);
        let Some(name) = asked.iter().rfind(|part| *part != "*") else {
            return true;
        };

        reached.contains(name)
            || page.has_heading(name, Closeness::MayAddWords)
            || page.has_heading(&self.link, Closeness::MayAddWords)
    }

    /// Whether a sign-in page is what was asked for, or is where the recording went too.
    pub fn was_meant_for_sign_in(&self) -> bool {
        let recorded = self.recorded.as_ref().map(|page| &page.pattern);
        self.asked
            .iter()
            .chain(recorded)
            .any(|address| is_sign_in_address(address))
    }

    /// Whether it was sent on to a sign-in page, which may so far ask only for a user name.
    pub fn was_sent_to_sign_in(&self) -> bool {
        self.was_redirected() && is_sign_in_address(&self.address)
    }
}

fn is_sign_in_address(address: &str) -> bool {
    segments(address)
        .iter()
        .any(|part| lexicon::names_sign_in(part))
}

/// The parts of an address that say which page it is: no ids, language, extension or `index`.
fn route(address: &str) -> Vec<String> {
    let pattern = match address_pattern(address) {
        // A relative address is a pattern already.
        none if none.is_empty() => address.to_owned(),
        pattern => pattern,
    };

    let mut parts = segments(&pattern);
    if parts.first().is_some_and(|first| is_language(first)) {
        parts.remove(0);
    }
    let stems = parts.iter().filter_map(|part| part.split('.').next());
    stems
        .filter(|stem| *stem != "index")
        .map(str::to_owned)
        .collect()
}

/// The one part in which two paths differ, below a parent that they share.
fn only_difference<'a>(one: &'a [String], other: &'a [String]) -> Option<(&'a str, &'a str)> {
    if one.len() != other.len() || one.first() != other.first() {
        return None;
    }
    let mut differing = one.iter().zip(other).filter(|(one, other)| one != other);
    match (differing.next(), differing.next()) {
        (Some((one, other)), None) => Some((one, other)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn redirected(asked: &str, reached: &str) -> Arrival {
        Arrival {
            address: format!("https://a.example{reached}"),
            asked: Some(format!("https://a.example{asked}")),
            ..Arrival::default()
        }
    }

    fn headed(heading: &str) -> PageFacts {
        PageFacts {
            headings: vec![heading.into()],
            ..PageFacts::default()
        }
    }

    #[test]
    fn only_another_address_with_another_heading_is_another_page() {
        for ((before, old_heading), (now, heading), is_other) in [
            (
                ("/renew", "Renew your plan"),
                ("/upgrade", "Upgrade your plan"),
                true,
            ),
            (
                ("/people/acme", "Acme"),
                ("/people/acme-two", "Acme Two"),
                true,
            ),
            (
                ("/renew", "Renew your plan"),
                ("/renewal", "Renew plan today"),
                false,
            ),
            (
                ("/renew", "Renew your plan"),
                ("/de/renew", "Verlängern"),
                false,
            ),
            (
                ("/renew.php", "Renew your plan"),
                ("/app/renew/", "Stay with us"),
                false,
            ),
            (("/", "Welcome"), ("/index.html", "Hello"), false),
        ] {
            let known = KnownPage {
                pattern: before.into(),
                headings: vec![old_heading.into()],
            };
            let arrival = redirected(before, now);

            let judged_other = arrival.has_moved_from(&known, false)
                && !arrival.looks_like(&known, &headed(heading));
            assert_eq!(judged_other, is_other, "{now}");
        }
    }

    #[test]
    fn a_record_that_varies_may_have_an_address_of_its_own() {
        let known = KnownPage {
            pattern: "/people/acme".into(),
            headings: Vec::new(),
        };

        assert!(!redirected("/search", "/people/birch").has_moved_from(&known, true));
    }

    #[test]
    fn a_name_from_an_input_may_not_lead_to_another_name() {
        let values = ["Acme Ltd".to_owned()];
        let leads_astray =
            |reached| redirected("/people/Acme%20Ltd", reached).is_other_record(values.iter());

        assert!(leads_astray("/people/birch"));
        assert!(!leads_astray("/people/acme-ltd"));
        assert!(!leads_astray("/people/1041"));
    }

    #[test]
    fn a_page_never_seen_must_have_something_of_the_address_that_was_asked_for() {
        for (asked, reached, heading, fits) in [
            ("/", "/home", "Hello", true),
            ("/app", "/app/home", "Hello", true),
            ("/status", "/health", "System status", true),
            ("/status", "/maintenance", "Back soon", false),
        ] {
            let arrival = redirected(asked, reached);

            assert_eq!(
                arrival.fits_what_was_asked(&headed(heading)),
                fits,
                "{reached}"
            );
        }
    }
}
