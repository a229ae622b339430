//! Two cases for each of the benchmark's targets: on the new page, and on that page without it.

use serde::Deserialize;

use crate::relocation::{self, Captured, Ranking};

/// One line of the benchmark: a page before and after a redesign.
#[derive(Deserialize)]
struct Site {
    old: Vec<Captured>,
    new: Vec<Captured>,
    targets: Vec<Target>,
}

/// An element to find again. The numbers are indexes into the pages.
#[derive(Deserialize)]
struct Target {
    old: usize,
    new: Vec<usize>,
    /// What to take out of the new page so that the target is gone.
    remove: Vec<usize>,
    /// The element whose place its later siblings then move up into.
    gap: usize,
    #[serde(default)]
    bad_label: bool,
}

pub struct Case {
    pub site: usize,
    /// How much it counts in the fit.
    pub weight: f32,
    pub ranking: Ranking,
    /// The acceptable answers; none where the target was removed.
    pub answers: Vec<usize>,
}

impl Case {
    /// Whether the element at this index of the ranking's page is an acceptable answer.
    pub fn accepts(&self, index: usize) -> bool {
        self.answers.contains(&self.ranking.indexes[index])
    }
}

pub fn of_site(site: usize, line: &str) -> serde_json::Result<Vec<Case>> {
    let Site { old, new, targets } = serde_json::from_str(line)?;
    let mut cases = Vec::new();
    for target in targets.iter().filter(|target| !target.bad_label) {
        cases.push(Case {
            site,
            weight: 1.0,
            ranking: relocation::ask(&old, &new, target.old),
            answers: target.new.clone(),
        });
        cases.push(Case {
            site,
            weight: 1.0,
            ranking: relocation::ask(&old, &without(&new, target), target.old),
            answers: Vec::new(),
        });
    }
    Ok(cases)
}

fn is_inside(inner: &Captured, outer: &Captured) -> bool {
    inner.xpath.starts_with(&format!("{}/", outer.xpath))
}

/// The page with the target cut out, and its later siblings moved up into the gap.
fn without(page: &[Captured], target: &Target) -> Vec<Captured> {
    let gap = Gap::at(page, target.gap);
    let removed: Vec<_> = target.remove.iter().map(|&index| &page[index]).collect();
    let outermost: Vec<_> = removed
        .iter()
        .filter(|each| !each.text.is_empty() && !removed.iter().any(|outer| is_inside(each, outer)))
        .collect();

    let mut kept = Vec::new();
    for (index, original) in page.iter().enumerate() {
        if target.remove.contains(&index) {
            continue;
        }
        let mut element = original.clone();
        for gone in outermost.iter().filter(|gone| is_inside(gone, original)) {
            let text = element.text.replacen(&gone.text, "", 1);
            element.text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        gap.close_up(&mut element);
        kept.push(element);
    }
    kept
}

/// Where a removed element stood among its siblings.
struct Gap<'a> {
    removed: &'a Captured,
    /// Its next sibling, or itself if it has none.
    follower: &'a Captured,
    /// Its XPath up to the last position, as `/ul[1]/li` is of `/ul[1]/li[3]`.
    stem: &'a str,
    position: usize,
}

impl<'a> Gap<'a> {
    fn at(page: &'a [Captured], index: usize) -> Self {
        let removed = &page[index];
        let (stem, position) = removed
            .xpath
            .trim_end_matches(']')
            .rsplit_once('[')
            .unwrap_or_default();
        let position: usize = position.parse().unwrap_or_default();

        let next = format!("{stem}[{}]", position + 1);
        let follower = page
            .iter()
            .find(|each| each.xpath == next)
            .unwrap_or(removed);
        Self {
            removed,
            follower,
            stem,
            position,
        }
    }

    /// Moves an element up by one place if it is a later sibling, or inside one.
    fn close_up(&self, element: &mut Captured) {
        let Some((position, rest)) = self.split_at_sibling(&element.xpath) else {
            return;
        };
        if position > self.position {
            element.xpath = format!("{}[{}]{rest}", self.stem, position - 1);
            element.x = element.x + self.removed.x - self.follower.x;
            element.y = element.y + self.removed.y - self.follower.y;
        }
    }

    /// The position of the sibling that an XPath leads through, and the rest of the path.
    fn split_at_sibling<'path>(&self, xpath: &'path str) -> Option<(usize, &'path str)> {
        let (position, rest) = xpath
            .strip_prefix(self.stem)?
            .strip_prefix('[')?
            .split_once(']')?;
        Some((position.parse().ok()?, rest))
    }
}
