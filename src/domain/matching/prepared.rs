//! An element with its texts hashed and split into words once, since it is compared many times.

use super::word_set::{Frequencies, TextHash, WordSet};
use crate::domain::element::Element;
use crate::domain::words;

/// How many words of a link's address count.
const MOST_ADDRESS_WORDS: usize = 12;
/// How many words count of each text other than the label.
const MOST_TEXT_WORDS: usize = 10;
/// No filler word has more bytes, so a longer word need not be looked up.
const LONGEST_FILLER: usize = 6;

/// A condition as a term of a score: 1 or 0.
pub fn flag(holds: bool) -> f32 {
    f32::from(u8::from(holds))
}

/// A position on the page, in pixels.
#[derive(Clone, Copy)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

/// An element, ready to be compared.
pub struct PreparedElement<'a> {
    pub element: &'a Element,
    /// Its label's letters and digits.
    pub name: TextHash,
    /// Its link's address, without the scheme and `www.`.
    pub href: TextHash,
    /// The same, without the query and `.html`.
    pub address: TextHash,
    /// The last segment of that address's path, without its extension.
    pub page: TextHash,
    pub id: TextHash,
    pub field: TextHash,
    pub label_words: WordSet,
    pub href_words: WordSet,
    pub id_words: WordSet,
    pub class_words: WordSet,
    /// Every word about it, wherever it came from.
    pub all_words: WordSet,
    pub centre: Point,
}

impl<'a> PreparedElement<'a> {
    /// Prepares a page's elements, and counts their words.
    pub fn page(elements: &'a [Element]) -> (Vec<Self>, Frequencies) {
        let mut page: Vec<_> = elements.iter().map(Self::unweighted).collect();
        let frequencies = Frequencies::count(page.iter().map(|each| &each.all_words));
        for prepared in &mut page {
            prepared.weigh_by_rarity(&frequencies);
        }
        (page, frequencies)
    }

    /// Prepares a recorded element, with its words weighted as on the page that is searched.
    pub fn recorded(element: &'a Element, frequencies: &Frequencies) -> Self {
        let mut prepared = Self::unweighted(element);
        prepared.weigh_by_rarity(frequencies);
        prepared
    }

    fn unweighted(element: &'a Element) -> Self {
        let href = without_scheme(&element.href);
        let path = href.split('?').next().unwrap_or_default();
        let path = path.trim_end_matches('/');

        let ids = [&element.id, &element.field, &element.test_id];
        let texts = [
            &element.text,
            &element.hint,
            &element.caption,
            &element.icon,
        ];
        let label_words = WordSet::of(meaningful_words(element.wording()));
        let href_words = WordSet::of(words::split(href).take(MOST_ADDRESS_WORDS));
        let id_words = WordSet::of(ids.into_iter().flat_map(|id| words::split(id)));
        let class_words = WordSet::of(words::split(&element.class));
        let text_words = WordSet::of(
            texts
                .into_iter()
                .flat_map(|text| meaningful_words(text).take(MOST_TEXT_WORDS)),
        );
        let all_words = WordSet::union([
            &label_words,
            &href_words,
            &id_words,
            &class_words,
            &text_words,
        ]);

        let [left, top, width, height] = element.rect.map(|length| length as f32);
        Self {
            element,
            name: TextHash::of(&words::squash(element.wording())),
            href: TextHash::of(href.trim_end_matches('/')),
            address: TextHash::of(path.trim_end_matches(".html").trim_end_matches(".htm")),
            page: TextHash::of(file_stem(path)),
            id: TextHash::of(&element.id),
            field: TextHash::of(&element.field),
            label_words,
            href_words,
            id_words,
            class_words,
            all_words,
            centre: Point {
                x: left + width / 2.0,
                y: top + height / 2.0,
            },
        }
    }

    fn weigh_by_rarity(&mut self, frequencies: &Frequencies) {
        self.label_words.weigh_by_rarity(frequencies);
        self.href_words.weigh_by_rarity(frequencies);
        self.id_words.weigh_by_rarity(frequencies);
        self.class_words.weigh_by_rarity(frequencies);
        self.all_words.weigh_by_rarity(frequencies);
    }

    /// A rough likeness, good enough to find the neighbours again and to draw up a shortlist.
    pub fn resemblance(&self, other: &Self) -> f32 {
        2.0 * flag(self.name.matches(other.name))
            + 2.0 * self.label_words.likeness(&other.label_words)
            + 1.5 * flag(self.href.matches(other.href))
            + self.href_words.likeness(&other.href_words)
            + flag(self.id.matches(other.id))
            + 1.5 * flag(self.field.matches(other.field))
            + 0.3 * flag(self.element.role == other.element.role)
    }

    /// Whether both do the same thing: links with one address and one name. Two such links in rows
    /// don't count, since a script may make each act on its own row.
    pub fn is_duplicate_of(&self, other: &Self) -> bool {
        let in_rows = self.element.in_row
            && other.element.in_row
            && !std::ptr::eq(self.element, other.element);
        let has_no_query = |each: &Self| !each.element.href.contains('?');
        let is_same_file =
            self.address.matches(other.address) && has_no_query(self) && has_no_query(other);
        (self.href.matches(other.href) || is_same_file) && self.name == other.name && !in_rows
    }

    /// Whether both are the same control in all but their places.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let (own, others) = (self.element, other.element);
        self.name.matches(other.name)
            && (own.kind(), own.outside) == (others.kind(), others.outside)
            && (&own.href, &own.field, &own.dialog) == (&others.href, &others.field, &others.dialog)
    }

    /// Whether both have the same role at the same place in the tree.
    pub fn is_in_place_of(&self, other: &Self) -> bool {
        let (own, others) = (self.element, other.element);
        !own.path.is_empty() && own.path == others.path && own.role == others.role
    }

    /// The pixels between the two centres.
    pub fn distance(&self, other: &Self) -> f32 {
        (self.centre.x - other.centre.x).hypot(self.centre.y - other.centre.y)
    }

    /// 1 in the very same place, falling to 1/e at a distance of `pixels`.
    pub fn nearness(&self, other: &Self, pixels: f32) -> f32 {
        (-self.distance(other) / pixels).exp()
    }
}

fn meaningful_words(text: &str) -> impl Iterator<Item = &str> {
    words::split(text)
        .filter(|word| word.len() > LONGEST_FILLER || !words::is_filler(&word.to_ascii_lowercase()))
}

fn without_scheme(href: &str) -> &str {
    let rest = href.split_once("://").map_or(href, |(_, rest)| rest);
    rest.trim_start_matches("www.")
}

fn file_stem(path: &str) -> &str {
    let file = path.rsplit_once('/').map_or("", |(_, file)| file);
    file.split('.').next().unwrap_or_default()
}
