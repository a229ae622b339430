//! The relocation benchmark's pages, described as retread's own page script would describe them.

use std::collections::HashMap;

use retread::unstable::{Candidate, Element, Fingerprint, Purpose, SURE, Wanted, rank};
use serde::Deserialize;

/// As many as a recording keeps.
const NEIGHBOURS: usize = 8;
const LONGEST_LABEL: usize = 100;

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

    fn element(&self) -> Element {
        let label = if self.text.is_empty() {
            &self.alt
        } else {
            &self.text
        };
        let in_link = self.xpath.contains("/a[");
        let role = match self.tag.as_str() {
            "a" => "link",
            _ if in_link => "link",
            _ if self.is_button || self.xpath.contains("/button[") => "button",
            "input" | "textarea" => "textbox",
            "select" => "combobox",
            "h1" | "h2" | "h3" | "h4" | "h5" => "heading",
            _ if label.is_empty() => "element",
            _ => "text",
        };
        let path = self.href.split_once("://").map_or("", |(_, rest)| rest);
        Element {
            role: role.into(),
            label: label.chars().take(LONGEST_LABEL).collect(),
            tag: self.tag.clone(),
            id: self.id.clone(),
            field: self.name.clone(),
            class: self
                .class
                .split_whitespace()
                .take(6)
                .collect::<Vec<_>>()
                .join(" "),
            href: if path.is_empty() || path.ends_with('#') {
                String::new()
            } else {
                self.href.clone()
            },
            path: self.xpath.clone(),
            rect: [self.x, self.y, self.width, self.height].map(|length| length as i32),
            ..Element::default()
        }
    }
}

/// The elements that a snapshot would list, each with its index: controls, and what stands alone outside them.
fn snapshot(page: &[Captured]) -> (Vec<usize>, Vec<Element>) {
    let by_path: HashMap<&str, usize> = page
        .iter()
        .enumerate()
        .map(|(index, each)| (each.xpath.as_str(), index))
        .collect();
    let mut inner_text = vec![None; page.len()];
    for each in page {
        if let Some(&parent) = ancestors(&each.xpath).find_map(|path| by_path.get(path)) {
            *inner_text[parent].get_or_insert(0) +=
                each.text.split_whitespace().map(str::len).sum::<usize>();
        }
    }
    let listed = |(index, each): &(usize, &Captured)| {
        let in_control = ancestors(&each.xpath)
            .filter_map(|path| by_path.get(path))
            .any(|&outer| page[outer].is_control());
        let own_text = inner_text[*index]
            .is_none_or(|inner| each.text.split_whitespace().map(str::len).sum::<usize>() > inner);
        each.is_control() || (!in_control && own_text)
    };
    page.iter()
        .enumerate()
        .filter(listed)
        .map(|(index, each)| (index, each.element()))
        .unzip()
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
        rejected: &[],
    }
}

/// The candidate that a run would take. Where it would refuse, the highest score, which a veto may be refusing.
pub fn best(ranked: &[Candidate]) -> Option<&Candidate> {
    let taken = ranked.first().filter(|first| first.confidence >= SURE);
    taken.or_else(|| {
        ranked
            .iter()
            .max_by(|one, other| one.score.total_cmp(&other.score))
    })
}

/// Ranks the new page for one of the old elements. The other old elements stand in for its recorded surroundings.
pub fn ask(old: &[Captured], new: &[Captured], index: usize) -> Ranking {
    let element = old[index].element();
    // A recording leaves out what is inside or around the element.
    let nested = |other: &Element| {
        ancestors(&other.path).any(|path| path == element.path)
            || ancestors(&element.path).any(|path| path == other.path)
    };
    let differs = |other: &Element| {
        other.label.to_lowercase() != element.label.to_lowercase() && !nested(other)
    };
    let mut near: Vec<Element> = old.iter().map(Captured::element).filter(differs).collect();
    near.sort_by_key(|other| {
        f64::from(other.rect[0] - element.rect[0])
            .hypot(2.0 * f64::from(other.rect[1] - element.rect[1])) as u64
    });
    let rivals = near
        .iter()
        .map(|other| other.label.clone())
        .filter(|label| !label.is_empty())
        .collect();
    near.truncate(NEIGHBOURS);
    let fingerprint = Fingerprint {
        element,
        near,
        rivals,
        ..Fingerprint::default()
    };
    let (indexes, page) = snapshot(new);
    Ranking {
        candidates: rank(&wanted(&fingerprint), &page),
        fingerprint,
        indexes,
        page,
    }
}
