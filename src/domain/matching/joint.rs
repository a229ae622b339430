//! Finds the surrounding controls again first, and judges each candidate by its place among them.

use super::profile::Profile;

/// Below this resemblance a neighbour counts as not found.
const FOUND: f32 = 2.2;
/// How many of the nearest found neighbours place the target.
const NEAREST: usize = 3;

/// A recorded neighbour and what it has become.
pub struct Anchor<'a> {
    old: &'a Profile<'a>,
    new: &'a Profile<'a>,
    resemblance: f32,
}

/// The recorded neighbours that were found again, nearest first.
pub struct Anchors<'a> {
    target: &'a Profile<'a>,
    found: Vec<Anchor<'a>>,
}

/// The number of steps between two elements in their tree.
fn tree_distance(one: &Profile<'_>, other: &Profile<'_>) -> f32 {
    let (one, other) = (one.element.path.split('/'), other.element.path.split('/'));
    let shared = one
        .clone()
        .zip(other.clone())
        .take_while(|(a, b)| a == b)
        .count();
    (one.count() + other.count() - 2 * shared) as f32
}

/// Whether `one` is read before `other`.
fn precedes(one: &Profile<'_>, other: &Profile<'_>) -> bool {
    if (one.centre.1 - other.centre.1).abs() < 12.0 {
        one.centre.0 < other.centre.0
    } else {
        one.centre.1 < other.centre.1
    }
}

impl<'a> Anchors<'a> {
    pub fn find(
        target: &'a Profile<'a>,
        neighbours: &'a [Profile<'a>],
        page: &'a [Profile<'a>],
    ) -> Self {
        let best = |old: &'a Profile<'a>| {
            let alike = page
                .iter()
                .map(|new| Anchor {
                    old,
                    new,
                    resemblance: old.resemblance(new),
                })
                .filter(|anchor| anchor.resemblance >= FOUND);
            let merit = |anchor: &Anchor<'_>| {
                let away = anchor.new.element.outside || anchor.new.element.hidden;
                anchor.resemblance + 0.5 * (-anchor.new.distance(old) / 500.0).exp()
                    - f32::from(u8::from(away))
            };
            alike.max_by(|one, other| merit(one).total_cmp(&merit(other)))
        };
        let mut found: Vec<_> = neighbours.iter().filter_map(best).collect();
        found.sort_by(|one, other| {
            one.old
                .distance(target)
                .total_cmp(&other.old.distance(target))
        });
        Self { target, found }
    }

    pub fn count(&self) -> usize {
        self.found.len()
    }

    /// Whether a neighbour has a better claim to the candidate than the target has.
    pub fn claim(&self, candidate: &Profile<'_>) -> bool {
        let own = self.target.resemblance(candidate);
        self.found.iter().any(|anchor| {
            (std::ptr::eq(anchor.new, candidate) || anchor.new.is_duplicate_of(candidate))
                && anchor.resemblance >= own
        })
    }

    fn mean(&self, measure: impl Fn(&Anchor<'_>) -> f32) -> f32 {
        self.found.iter().take(NEAREST).map(measure).sum::<f32>() / NEAREST as f32
    }

    /// How well the candidate keeps the target's offset from the neighbours, within about `pixels`.
    pub fn offset(&self, candidate: &Profile<'_>, pixels: f32) -> f32 {
        self.mean(|Anchor { old, new, .. }| {
            let across =
                (candidate.centre.0 - new.centre.0) - (self.target.centre.0 - old.centre.0);
            let down = (candidate.centre.1 - new.centre.1) - (self.target.centre.1 - old.centre.1);
            (-across.hypot(2.0 * down) / pixels).exp()
        })
    }

    /// How well it keeps the reading order.
    pub fn order(&self, candidate: &Profile<'_>) -> f32 {
        self.mean(|Anchor { old, new, .. }| {
            if precedes(self.target, old) == precedes(candidate, new) {
                1.0
            } else {
                -1.0
            }
        })
    }

    /// How well it keeps the distance in the tree.
    pub fn kinship(&self, candidate: &Profile<'_>) -> f32 {
        self.mean(|Anchor { old, new, .. }| {
            (-(tree_distance(self.target, old) - tree_distance(candidate, new)).abs() / 2.0).exp()
        })
    }
}
