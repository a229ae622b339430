//! Finds the recorded neighbours again first, and judges each candidate by its place among them.
//!
//! A redesign that renames the target seldom renames everything around it too.

use super::prepared::{PreparedElement, flag};
use super::word_set::TextHash;

/// Below this resemblance a neighbour counts as not found.
const LEAST_RESEMBLANCE: f32 = 2.2;
/// How many of the nearest found neighbours place the target.
const NEAREST: usize = 3;
/// Two elements whose centres are less far apart vertically are on one line.
const SAME_LINE_PIXELS: f32 = 12.0;

/// A recorded neighbour and what it has become.
struct FoundNeighbour<'a> {
    old: &'a PreparedElement<'a>,
    new: &'a PreparedElement<'a>,
    resemblance: f32,
}

impl<'a> FoundNeighbour<'a> {
    /// The element of the page that is most like the neighbour `old`, if any is like it enough.
    /// On a translated page, its place stands for its name.
    fn find(
        old: &'a PreparedElement<'a>,
        page: &'a [PreparedElement<'a>],
        is_translated: bool,
    ) -> Option<Self> {
        let by_place = |new| flag(is_translated && old.is_in_place_of(new)) * LEAST_RESEMBLANCE;
        page.iter()
            .map(|new| FoundNeighbour {
                old,
                new,
                resemblance: old.resemblance(new).max(by_place(new)),
            })
            .filter(|neighbour| neighbour.resemblance >= LEAST_RESEMBLANCE)
            .max_by(|one, other| one.merit().total_cmp(&other.merit()))
    }

    /// Among look-alikes, this prefers one that is in scope, visible and near its old place.
    fn merit(&self) -> f32 {
        let is_out_of_reach = self.new.element.outside || self.new.element.hidden;
        self.resemblance + 0.5 * self.new.nearness(self.old, 500.0) - flag(is_out_of_reach)
    }
}

/// The recorded neighbours that were found again, nearest first.
pub struct Neighbours<'a> {
    target: &'a PreparedElement<'a>,
    found: Vec<FoundNeighbour<'a>>,
    /// Whether each neighbour in markup like the target's still has its place in the tree. If one
    /// of a row of like controls has gone, the last place is empty.
    pub are_in_place: bool,
}

impl<'a> Neighbours<'a> {
    pub fn find(
        target: &'a PreparedElement<'a>,
        neighbours: &'a [PreparedElement<'a>],
        page: &'a [PreparedElement<'a>],
        is_translated: bool,
    ) -> Self {
        let mut found: Vec<_> = neighbours
            .iter()
            .filter_map(|neighbour| FoundNeighbour::find(neighbour, page, is_translated))
            .collect();

        let distance = |neighbour: &FoundNeighbour<'_>| neighbour.old.distance(target);
        found.sort_by(|one, other| distance(one).total_cmp(&distance(other)));
        let mut peers = neighbours
            .iter()
            .filter(|old| old.element.role == target.element.role);
        let are_in_place = peers.all(|old| page.iter().any(|new| old.is_in_place_of(new)));
        Self {
            target,
            found,
            are_in_place,
        }
    }

    /// The share of the found links that have kept their addresses. Where all have, another address
    /// is another page. With no links, nothing is known.
    pub fn addresses_kept(&self) -> f32 {
        self.share_that_kept(|each| each.href)
    }

    /// The same for the `name` attributes of fields, which some pages generate.
    pub fn field_names_kept(&self) -> f32 {
        self.share_that_kept(|each| each.field)
    }

    fn share_that_kept(&self, fact: fn(&PreparedElement<'_>) -> TextHash) -> f32 {
        let had_it = self.found.iter().filter(|each| !fact(each.old).is_absent());
        let kept = had_it
            .clone()
            .filter(|each| fact(each.old) == fact(each.new));
        kept.count() as f32 / had_it.count().max(1) as f32
    }

    /// The share of the found neighbours that have kept their places in the tree. Where all have,
    /// the design is the recorded one, and an element elsewhere is another one.
    pub fn places_kept(&self) -> f32 {
        let kept = self
            .found
            .iter()
            .filter(|each| each.old.is_in_place_of(each.new));
        kept.count() as f32 / self.found.len().max(1) as f32
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    /// Whether the candidate is one of the neighbours, and is at least as like that as the target.
    pub fn claim(&self, candidate: &PreparedElement<'_>) -> bool {
        let to_target = self.target.resemblance(candidate);
        self.found.iter().any(|neighbour| {
            let is_candidate =
                std::ptr::eq(neighbour.new, candidate) || neighbour.new.is_duplicate_of(candidate);
            is_candidate && neighbour.resemblance >= to_target
        })
    }

    /// How well the candidate keeps the target's offset from the neighbours, within about `pixels`.
    /// A vertical shift counts double, since it usually means another row.
    pub fn offset_kept(&self, candidate: &PreparedElement<'_>, pixels: f32) -> f32 {
        let target = self.target.centre;
        self.mean(|FoundNeighbour { old, new, .. }| {
            let across = (candidate.centre.x - new.centre.x) - (target.x - old.centre.x);
            let down = (candidate.centre.y - new.centre.y) - (target.y - old.centre.y);
            (-across.hypot(2.0 * down) / pixels).exp()
        })
    }

    /// How well it keeps the reading order, from -1 to 1.
    pub fn order_kept(&self, candidate: &PreparedElement<'_>) -> f32 {
        self.mean(|FoundNeighbour { old, new, .. }| {
            let is_kept = precedes(self.target, old) == precedes(candidate, new);
            if is_kept { 1.0 } else { -1.0 }
        })
    }

    /// How well it keeps the distance from the neighbours in the document's tree.
    pub fn tree_distance_kept(&self, candidate: &PreparedElement<'_>) -> f32 {
        self.mean(|FoundNeighbour { old, new, .. }| {
            let change = tree_distance(self.target, old) - tree_distance(candidate, new);
            (-change.abs() / 2.0).exp()
        })
    }

    /// The mean over the nearest neighbours. Where too few were found, the missing ones count as 0.
    fn mean(&self, measure: impl Fn(&FoundNeighbour<'_>) -> f32) -> f32 {
        self.found.iter().take(NEAREST).map(measure).sum::<f32>() / NEAREST as f32
    }
}

/// The number of edges between two elements in their tree.
fn tree_distance(one: &PreparedElement<'_>, other: &PreparedElement<'_>) -> f32 {
    let one = one.element.path.split('/');
    let other = other.element.path.split('/');
    let levels = one.clone().zip(other.clone());
    let shared = levels.take_while(|(own, theirs)| own == theirs).count();
    (one.count() + other.count() - 2 * shared) as f32
}

/// Whether `one` is read before `other`.
fn precedes(one: &PreparedElement<'_>, other: &PreparedElement<'_>) -> bool {
    if (one.centre.y - other.centre.y).abs() < SAME_LINE_PIXELS {
        one.centre.x < other.centre.x
    } else {
        one.centre.y < other.centre.y
    }
}
