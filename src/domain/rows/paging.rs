//! Whether a list has a next page.
//!
//! Ending a loop too early would claim a success with rows left undone. So where the step's
//! `next_page` control has gone, any other control that looks like one stops the run.

use serde::Deserialize;
use url::Url;

use crate::domain::routine::Target;

const NEXT_WORDS: [&str; 11] = [
    "",
    "next",
    "next page",
    "go to next",
    "go to next page",
    "older",
    "load more",
    "show more",
    "weiter",
    "suivant",
    "siguiente",
];
const ARROWS: [char; 4] = ['›', '»', '→', '>'];

/// A control that may turn a list's page.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PagerControl {
    node: u32,
    role: String,
    label: String,
    /// A link's whole address.
    href: String,
    submits: bool,
    /// Whether it has `rel=next`.
    is_rel_next: bool,
    /// Whether it is disabled, or takes no pointer events.
    is_inert: bool,
    /// Its classes and its parent's.
    classes: Vec<String>,
}

/// What a page has in the way of a pager.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Pager {
    address: String,
    /// The controls that the step's `next_page` matches.
    matches: Vec<PagerControl>,
    /// Only where there are none: the page's other controls with short labels.
    others: Vec<PagerControl>,
}

/// What comes after a list's page.
#[derive(Debug, PartialEq)]
pub enum NextPage {
    /// This control leads on.
    Behind {
        node: u32,
        /// Whether the address alone says which page is shown, so that a reload shows it again.
        is_reloadable: bool,
    },
    /// The step's control is not there, but this other one seems to lead on.
    Lookalike {
        target: Target,
        /// Whether it is the only one, and can only turn this list's page.
        is_sure: bool,
    },
    /// This is the last page.
    End,
}

impl Pager {
    pub fn next_page(&self) -> NextPage {
        if let Some(control) = self.matches.iter().find(|control| control.is_enabled()) {
            return NextPage::Behind {
                node: control.node,
                is_reloadable: differs_in_one_number(&self.address, &control.href),
            };
        }

        let leads_on = |control: &&PagerControl| control.says_next() && control.is_enabled();
        let others: Vec<_> = self.others.iter().filter(leads_on).collect();
        let Some(first) = others.first() else {
            return NextPage::End;
        };

        let is_same =
            |other: &&PagerControl| other.label == first.label && other.href == first.href;
        NextPage::Lookalike {
            target: Target::named(&first.role, &first.label),
            is_sure: others.iter().all(is_same) && first.stays_on_list(&self.address),
        }
    }
}

impl PagerControl {
    /// A link can't be disabled, so pagers give it or its list item a class that says so.
    fn is_enabled(&self) -> bool {
        let says_disabled = |class: &String| {
            class
                .rsplit(['-', '_'])
                .next()
                .is_some_and(|end| end.eq_ignore_ascii_case("disabled"))
        };
        !self.is_inert && !self.classes.iter().any(says_disabled)
    }

    /// A button that hands a form in, or a link to another page, may be any other "Next".
    fn stays_on_list(&self, address: &str) -> bool {
        let is_scripted = self.href.is_empty() || self.href.ends_with('#');
        (is_scripted && !self.submits)
            || (differs_in_one_number(address, &self.href)
                && !names_next_record(address, &self.href))
    }

    fn says_next(&self) -> bool {
        let label = self.label.to_lowercase();
        let words = label.trim_end_matches(ARROWS).trim_end();

        self.is_rel_next || (!label.is_empty() && NEXT_WORDS.contains(&words))
    }
}

/// A list's first page has no number in its address, or one that is named as a page's. Any other
/// number there is a record's.
fn names_next_record(address: &str, link: &str) -> bool {
    let (Ok(here), Ok(there)) = (Url::parse(address), Url::parse(link)) else {
        return true;
    };
    let counts_pages = |name: &str| {
        let name = name.to_lowercase();
        name == "p"
            || ["page", "offset", "start"]
                .iter()
                .any(|word| name.contains(word))
    };
    here.query_pairs()
        .any(|pair| !counts_pages(&pair.0) && !there.query_pairs().any(|other| other == pair))
}

/// Whether a link changes nothing in an address but one number in its query.
fn differs_in_one_number(address: &str, link: &str) -> bool {
    let (Ok(here), Ok(there)) = (Url::parse(address), Url::parse(link)) else {
        return false;
    };
    let value_here = |name: &str| {
        here.query_pairs()
            .find(|(own, _)| own == name)
            .map(|(_, value)| value)
    };
    let changed: Vec<_> = there
        .query_pairs()
        .filter(|(name, value)| value_here(name).as_ref() != Some(value))
        .collect();

    let [(_, value)] = changed.as_slice() else {
        return false;
    };
    let is_number = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit());
    is_number && here.path() == there.path()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_link_to_the_next_record_turns_no_page() {
        let leads_away = |query: &str, next: &str| {
            let at = |query| format!("https://a.example/?{query}");
            names_next_record(&at(query), &at(next))
        };

        assert!(leads_away("id=7", "id=8"));
        assert!(!leads_away("id=7", "id=7&seite=2"));
        assert!(!leads_away("page=1", "page=2"));
    }

    fn next_page(matches: Value, others: Value) -> NextPage {
        let address = "https://a.example/list?state=open&page=1";
        let facts = json!({ "address": address, "matches": matches, "others": others });
        Pager::deserialize(facts).unwrap().next_page()
    }

    #[test]
    fn a_control_that_is_switched_off_ends_the_list() {
        for control in [
            json!({ "is_inert": true }),
            json!({ "classes": ["page-item", "disabled"] }),
            json!({ "classes": ["pager__next--Disabled"] }),
        ] {
            assert_eq!(
                next_page(json!([control]), json!([])),
                NextPage::End,
                "{control}"
            );
        }
    }

    #[test]
    fn a_page_can_be_reloaded_only_if_its_address_numbers_it() {
        let cases = [
            ("https://a.example/list?state=open&page=2", true),
            ("https://a.example/list?state=all&page=2", false),
            ("https://a.example/list?state=open&after=abc", false),
            ("https://a.example/other?state=open&page=2", false),
            ("", false),
        ];

        for (href, is_reloadable) in cases {
            let found = next_page(json!([{ "node": 7, "href": href }]), json!([]));
            assert_eq!(
                found,
                NextPage::Behind {
                    node: 7,
                    is_reloadable
                },
                "{href}"
            );
        }
    }

    #[test]
    fn a_renamed_control_is_not_taken_for_the_end() {
        for label in ["Next »", "›", "Load more", "Weiter"] {
            let found = next_page(json!([]), json!([{ "role": "link", "label": label }]));
            let (target, is_sure) = (Target::named("link", label), true);
            assert_eq!(found, NextPage::Lookalike { target, is_sure });
        }
    }

    #[test]
    fn other_controls_do_not_keep_a_list_going() {
        let others = json!([
            { "label": "Next steps" },
            { "label": "" },
            { "label": "Next", "is_inert": true },
        ]);

        assert_eq!(next_page(json!([]), others), NextPage::End);
    }
}
