//! The relocation benchmark's pages, described as retread's own page script would describe them.

use std::collections::HashMap;

use retread::unstable::{Candidate, Element, Fingerprint, Purpose, SURE, Wanted, rank};
use serde::Deserialize;

/// As many as a recording keeps.
const NEIGHBOURS: usize = 8;
const LONGEST_LABEL: usize = 100;
const MOST_CLASSES: usize = 6;

/// An element as the benchmark has it.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Captured {
    pub tag: String,
    pub xpath: String,
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub id: String,
    pub class: String,
    pub name: String,
    pub href: String,
    pub alt: String,
    pub text: String,
    pub is_button: bool,
}

fn ancestors(xpath: &str) -> impl Iterator<Item = &str> {
    xpath.rmatch_indices('/').map(|(at, _)| &xpath[..at])
}

impl Captured {
    fn is_control(&self) -> bool {
        matches!(
            self.tag.as_str(),
            "a" | "button" | "input" | "select" | "textarea"
        )
    }

    fn label(&self) -> &str {
        if self.text.is_empty() {
            &self.alt
        } else {
            &self.text
        }
    }

    fn role(&self) -> &'static str {
        if self.tag == "a" || self.xpath.contains("/a[") {
            return "link";
        }
        if self.is_button || self.xpath.contains("/button[") {
            return "button";
        }
        match self.tag.as_str() {
            "input" | "textarea" => "textbox",
            "select" => "combobox",
            "h1" | "h2" | "h3" | "h4" | "h5" => "heading",
            _ if self.label().is_empty() => "element",
            _ => "text",
        }
    }

    /// Its address, unless that leads nowhere.
    fn address(&self) -> &str {
        let after_scheme = self.href.split_once("://").map_or("", |(_, rest)| rest);
        if after_scheme.is_empty() || after_scheme.ends_with('#') {
            ""
        } else {
            &self.href
        }
    }

    /// How much text it has, spaces aside.
    fn text_length(&self) -> usize {
        self.text.split_whitespace().map(str::len).sum()
    }

    fn element(&self) -> Element {
        let classes: Vec<_> = self.class.split_whitespace().take(MOST_CLASSES).collect();
        Element {
            role: self.role().into(),
            label: self.label().chars().take(LONGEST_LABEL).collect(),
            tag: self.tag.clone(),
            id: self.id.clone(),
            field: self.name.clone(),
            class: classes.join(" "),
            href: self.address().into(),
            path: self.xpath.clone(),
            rect: [self.x, self.y, self.width, self.height].map(|length| length as i32),
            ..Element::default()
        }
    }
}

/// The indexes of the elements that a snapshot would list: controls, and whatever outside them
/// has text of its own or nothing inside.
fn listed(page: &[Captured]) -> Vec<usize> {
    let by_path: HashMap<&str, usize> = page
        .iter()
        .enumerate()
        .map(|(index, each)| (each.xpath.as_str(), index))
        .collect();

    let mut childrens_text = vec![None; page.len()];
    for each in page {
        if let Some(&parent) = ancestors(&each.xpath).find_map(|path| by_path.get(path)) {
            *childrens_text[parent].get_or_insert(0) += each.text_length();
        }
    }

    let is_listed = |&index: &usize| {
        let each = &page[index];
        let in_control = ancestors(&each.xpath)
            .filter_map(|path| by_path.get(path))
            .any(|&outer| page[outer].is_control());
        let has_own_text = childrens_text[index].is_none_or(|inner| each.text_length() > inner);
        each.is_control() || (!in_control && has_own_text)
    };
    (0..page.len()).filter(is_listed).collect()
}

/// One question, ranked.
pub struct Ranking {
    pub fingerprint: Fingerprint,
    /// For each element of `page`, its index in the benchmark's page.
    pub indexes: Vec<usize>,
    pub page: Vec<Element>,
    pub candidates: Vec<Candidate>,
}

pub fn wanted(fingerprint: &Fingerprint) -> Wanted<'_> {
    Wanted {
        fingerprint,
        purpose: Purpose::Point,
        changes: false,
        scoped: false,
        values: &[],
        page: "",
        is_translated: false,
        consequence: "",
        rejected: &[],
    }
}

/// The candidate that a run would take. Where it would refuse, the one with the highest score,
/// even if that is vetoed.
pub fn best(ranked: &[Candidate]) -> Option<&Candidate> {
    let taken = ranked.first().filter(|first| first.confidence >= SURE);
    taken.or_else(|| {
        ranked
            .iter()
            .max_by(|one, other| one.score.total_cmp(&other.score))
    })
}

/// The fingerprint that a recording would keep of one of a page's elements.
fn fingerprint(page: &[Captured], index: usize) -> Fingerprint {
    let element = page[index].element();
    // A recording leaves out what is inside or around the element.
    let is_nested = |other: &Element| {
        ancestors(&other.path).any(|path| path == element.path)
            || ancestors(&element.path).any(|path| path == other.path)
    };
    let mut near: Vec<Element> = page
        .iter()
        .map(Captured::element)
        .filter(|other| other.label.to_lowercase() != element.label.to_lowercase())
        .filter(|other| !is_nested(other))
        .collect();

    near.sort_by_key(|other| {
        let across = f64::from(other.rect[0] - element.rect[0]);
        let down = f64::from(other.rect[1] - element.rect[1]);
        across.hypot(2.0 * down) as u64
    });
    let rivals = near
        .iter()
        .map(|other| other.label.clone())
        .filter(|label| !label.is_empty())
        .collect();
    near.truncate(NEIGHBOURS);

    Fingerprint {
        element,
        near,
        rivals,
        ..Fingerprint::default()
    }
}

/// Ranks the new page for one of the old page's elements.
pub fn ask(old: &[Captured], new: &[Captured], index: usize) -> Ranking {
    let fingerprint = fingerprint(old, index);
    let indexes = listed(new);
    let page: Vec<_> = indexes.iter().map(|&index| new[index].element()).collect();
    Ranking {
        candidates: rank(&wanted(&fingerprint), &page),
        fingerprint,
        indexes,
        page,
    }
}
