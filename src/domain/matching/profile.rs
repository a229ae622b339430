//! An element's words, hashed and weighted by how rare they are on the page, for quick comparison.

use crate::domain::element::Element;
use crate::domain::words::{self, lexicon};

/// Counters for word frequencies. A collision only makes a word look a little commoner.
const BUCKETS: usize = 1 << 15;

fn hash(text: &str) -> u32 {
    let step = |hash: u32, unit: u32| (hash ^ unit).wrapping_mul(16_777_619);
    if text.is_ascii() {
        text.bytes().fold(2_166_136_261, |hash, byte| {
            step(hash, byte.to_ascii_lowercase().into())
        })
    } else {
        text.chars()
            .flat_map(char::to_lowercase)
            .fold(2_166_136_261, |hash, letter| step(hash, letter.into()))
    }
}

/// A hash of the whole text, or 0 if there is none.
fn whole(text: &str) -> u32 {
    if text.is_empty() { 0 } else { hash(text) }
}

/// Whether both have the fact, and it is the same.
pub fn same(one: u32, other: u32) -> bool {
    one != 0 && one == other
}

/// A set of weighted words.
#[derive(Default)]
pub struct Words(Vec<(u32, f32)>);

impl Words {
    fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        Self::sorted(
            words
                .map(|word| (hash(words::singular(word)), 1.0))
                .collect(),
        )
    }

    fn sorted(mut words: Vec<(u32, f32)>) -> Self {
        words.sort_unstable_by_key(|(word, _)| *word);
        words.dedup_by_key(|(word, _)| *word);
        Self(words)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn weight(&self) -> f32 {
        self.0.iter().map(|(_, weight)| weight).sum()
    }

    /// The number and weight of the words that both have.
    pub fn shared(&self, other: &Self) -> (usize, f32) {
        let (mut mine, mut theirs, mut shared) = (0, 0, (0, 0.0));
        while let (Some(one), Some(two)) = (self.0.get(mine), other.0.get(theirs)) {
            if one.0 == two.0 {
                shared = (shared.0 + 1, shared.1 + one.1);
            }
            mine += usize::from(one.0 <= two.0);
            theirs += usize::from(two.0 <= one.0);
        }
        shared
    }

    /// Shared weight over all weight.
    pub fn likeness(&self, other: &Self) -> f32 {
        match self.shared(other) {
            (0, _) => 0.0,
            (_, shared) => shared / (self.weight() + other.weight() - shared),
        }
    }

    /// How much of this set the other has.
    pub fn share_in(&self, other: &Self) -> f32 {
        if self.is_empty() {
            0.0
        } else {
            self.shared(other).1 / self.weight()
        }
    }
}

/// An element, ready to be compared.
pub struct Profile<'a> {
    pub element: &'a Element,
    /// Its label's letters and digits.
    pub name: u32,
    pub href: u32,
    /// Its address without the query and the file's ending.
    pub address: u32,
    /// The last part of its address's path.
    pub page: u32,
    pub id: u32,
    pub field: u32,
    pub label_words: Words,
    pub href_words: Words,
    pub id_words: Words,
    pub class_words: Words,
    /// Every word about it, wherever it came from.
    pub all_words: Words,
    pub centre: (f32, f32),
}

impl<'a> Profile<'a> {
    fn new(element: &'a Element) -> Self {
        let address = element
            .href
            .split_once("://")
            .map_or(element.href.as_str(), |(_, rest)| rest)
            .trim_start_matches("www.");
        let place = address
            .split('?')
            .next()
            .unwrap_or_default()
            .trim_end_matches('/');
        let telling = |text: &'a str| {
            words::split(text)
                .filter(|word| word.len() > 6 || !lexicon::is_filler(&word.to_ascii_lowercase()))
        };
        let label_words = Words::of(telling(&element.label));
        let href_words = Words::of(words::split(address).take(12));
        let id_words = Words::of(
            [&element.id, &element.field, &element.test_id]
                .into_iter()
                .flat_map(|text| words::split(text)),
        );
        let class_words = Words::of(words::split(&element.class));
        let others = Words::of(
            [
                &element.text,
                &element.hint,
                &element.caption,
                &element.icon,
            ]
            .into_iter()
            .flat_map(|text| telling(text).take(10)),
        );
        let all_words = Words::sorted(
            [&label_words, &href_words, &id_words, &class_words, &others]
                .map(|set| set.0.as_slice())
                .concat(),
        );
        let [x, y, width, height] = element.rect.map(|length| length as f32);
        Self {
            element,
            name: whole(&words::squash(&element.label)),
            href: whole(address.trim_end_matches('/')),
            address: whole(place.trim_end_matches(".html").trim_end_matches(".htm")),
            page: whole(
                place
                    .rsplit_once('/')
                    .map_or("", |(_, last)| last.split('.').next().unwrap_or_default()),
            ),
            id: whole(&element.id),
            field: whole(&element.field),
            label_words,
            href_words,
            id_words,
            class_words,
            all_words,
            centre: (x + width / 2.0, y + height / 2.0),
        }
    }

    /// A rough likeness, good enough to find the surrounding controls again and to draw up a shortlist.
    pub fn resemblance(&self, other: &Self) -> f32 {
        let flag = |holds: bool| f32::from(u8::from(holds));
        2.0 * flag(same(self.name, other.name))
            + 2.0 * self.label_words.likeness(&other.label_words)
            + 1.5 * flag(same(self.href, other.href))
            + self.href_words.likeness(&other.href_words)
            + flag(same(self.id, other.id))
            + 1.5 * flag(same(self.field, other.field))
            + 0.3 * flag(self.element.role == other.element.role)
    }

    /// Whether both do the same thing: links with one address and one name, unless each has a row to act on.
    pub fn is_duplicate_of(&self, other: &Self) -> bool {
        let in_rows = self.element.in_row
            && other.element.in_row
            && !std::ptr::eq(self.element, other.element);
        same(self.href, other.href) && self.name == other.name && !in_rows
    }

    pub fn distance(&self, other: &Self) -> f32 {
        (self.centre.0 - other.centre.0).hypot(self.centre.1 - other.centre.1)
    }
}

/// Profiles of the page's elements and of the recorded ones, weighted by the page.
pub fn profiles<'a>(
    page: &'a [Element],
    recorded: impl Iterator<Item = &'a Element>,
) -> (Vec<Profile<'a>>, Vec<Profile<'a>>) {
    let mut page: Vec<_> = page.iter().map(Profile::new).collect();
    let mut recorded: Vec<_> = recorded.map(Profile::new).collect();
    let mut counts = vec![0_u32; BUCKETS];
    for (word, _) in page.iter().flat_map(|profile| &profile.all_words.0) {
        counts[*word as usize % BUCKETS] += 1;
    }
    for profile in page.iter_mut().chain(&mut recorded) {
        for set in [
            &mut profile.label_words,
            &mut profile.href_words,
            &mut profile.id_words,
            &mut profile.class_words,
            &mut profile.all_words,
        ] {
            for (word, weight) in &mut set.0 {
                *weight = 1.0 / (counts[*word as usize % BUCKETS] as f32 + 2.0).sqrt();
            }
        }
    }
    (page, recorded)
}
