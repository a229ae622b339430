//! Hashed text and sets of hashed words, so that a page of thousands of elements is compared fast.

use std::cmp::Ordering;

use crate::domain::words;

const FNV_OFFSET_BASIS: u32 = 2_166_136_261;
const FNV_PRIME: u32 = 16_777_619;
/// The number of counters for word frequencies. A collision only makes a word look a little
/// commoner.
const BUCKETS: usize = 1 << 15;

/// FNV-1a of the text in lower case.
fn hash(text: &str) -> u32 {
    let mix = |hash: u32, unit: u32| (hash ^ unit).wrapping_mul(FNV_PRIME);
    if text.is_ascii() {
        let lower = text.bytes().map(|byte| byte.to_ascii_lowercase());
        lower.map(u32::from).fold(FNV_OFFSET_BASIS, mix)
    } else {
        let lower = text.chars().flat_map(char::to_lowercase);
        lower.map(u32::from).fold(FNV_OFFSET_BASIS, mix)
    }
}

/// The hash of a whole text, which may be absent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct TextHash(u32);

impl TextHash {
    const ABSENT: Self = Self(0);

    pub fn of(text: &str) -> Self {
        if text.is_empty() {
            Self::ABSENT
        } else {
            Self(hash(text))
        }
    }

    pub fn is_absent(self) -> bool {
        self == Self::ABSENT
    }

    /// Whether both are present and equal. With `==`, two absent texts are equal too.
    pub fn matches(self, other: Self) -> bool {
        !self.is_absent() && self == other
    }
}

#[derive(Clone, Copy)]
struct Word {
    hash: u32,
    weight: f32,
}

/// What two sets have in common.
#[derive(Default)]
struct Overlap {
    count: usize,
    weight: f32,
}

/// A set of weighted words, sorted by hash.
pub struct WordSet(Vec<Word>);

impl WordSet {
    /// The words in the singular, each with a weight of 1.
    pub fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let hashed = words.map(|word| Word {
            hash: hash(words::singular(word)),
            weight: 1.0,
        });
        Self::sorted(hashed.collect())
    }

    pub fn union<const N: usize>(sets: [&Self; N]) -> Self {
        Self::sorted(sets.map(|set| set.0.as_slice()).concat())
    }

    fn sorted(mut words: Vec<Word>) -> Self {
        words.sort_unstable_by_key(|word| word.hash);
        words.dedup_by_key(|word| word.hash);
        Self(words)
    }

    /// Makes a word count for less, the more elements of the page have it.
    pub fn weigh_by_rarity(&mut self, frequencies: &Frequencies) {
        for word in &mut self.0 {
            let frequency = frequencies.0[word.hash as usize % BUCKETS];
            word.weight = 1.0 / (frequency as f32 + 2.0).sqrt();
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// How many words both have.
    pub fn shared_count(&self, other: &Self) -> usize {
        self.overlap(other).count
    }

    /// The weighted Jaccard index: the weight that both have, over the weight that either has.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared = self.overlap(other);
        if shared.count == 0 {
            return 0.0;
        }
        shared.weight / (self.weight() + other.weight() - shared.weight)
    }

    /// The share of this set's weight that the other has too.
    pub fn share_in(&self, other: &Self) -> f32 {
        if self.0.is_empty() {
            return 0.0;
        }
        self.overlap(other).weight / self.weight()
    }

    fn weight(&self) -> f32 {
        self.0.iter().map(|word| word.weight).sum()
    }

    /// Walks both sorted lists side by side.
    fn overlap(&self, other: &Self) -> Overlap {
        let mut overlap = Overlap::default();
        let mut own_index = 0;
        let mut other_index = 0;

        while let (Some(own), Some(theirs)) = (self.0.get(own_index), other.0.get(other_index)) {
            match own.hash.cmp(&theirs.hash) {
                Ordering::Less => own_index += 1,
                Ordering::Greater => other_index += 1,
                Ordering::Equal => {
                    overlap.count += 1;
                    overlap.weight += own.weight;
                    own_index += 1;
                    other_index += 1;
                }
            }
        }
        overlap
    }
}

/// For each word, the number of sets that have it.
pub struct Frequencies(Vec<u32>);

impl Frequencies {
    pub fn count<'a>(sets: impl Iterator<Item = &'a WordSet>) -> Self {
        let mut counts = vec![0; BUCKETS];
        for word in sets.flat_map(|set| &set.0) {
            counts[word.hash as usize % BUCKETS] += 1;
        }
        Self(counts)
    }
}
