//! Cases from what `bench/harvest.mjs` has labelled: forms, rows and buttons of real applications.

use retread::unstable::{
    Element, Fingerprint, Kind, Purpose, Snapshot, Wanted, is_translated, rank,
};
use serde::Deserialize;

use crate::cases::Case;
use crate::relocation::{self, Ranking};

/// One label gives several cases, and an application gives many alike, so each counts for less
/// than one of the benchmark's.
const WEIGHT: f32 = 0.2;

/// One line of a harvest: a page, and elements that were recorded on its first design.
#[derive(Deserialize)]
pub struct Page {
    pub application: String,
    is_redesign: bool,
    page: Snapshot,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    by: Label,
    fingerprint: Fingerprint,
    /// The number of the element that it has become.
    answer: u32,
}

/// What says that two elements are the same.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Label {
    Field,
    Href,
    Columns,
    Press,
}

/// A recorded element, and the page on which it is looked for.
#[derive(Clone)]
struct Question {
    fingerprint: Fingerprint,
    page: Snapshot,
    answer: Option<u32>,
    is_in_row: bool,
}

/// Each target as it is, without the fact that labelled it, and in other words; and each of those
/// with the target taken off the page.
pub fn cases_of(site: usize, harvested: &Page) -> Vec<Case> {
    let mut questions = Vec::new();
    for target in &harvested.targets {
        let plain = Question::new(target, &harvested.page);
        let mut variants = vec![plain.clone()];
        if matches!(target.by, Label::Field | Label::Href) {
            variants.push(plain.without_label(target.by));
        }
        if !harvested.is_redesign {
            variants = variants.into_iter().map(Question::translated).collect();
        }
        questions.extend(variants.iter().cloned().map(Question::without_answer));
        questions.extend(variants);
    }
    questions.into_iter().map(|each| each.ask(site)).collect()
}

impl Question {
    fn new(target: &Target, page: &Snapshot) -> Self {
        let (mut fingerprint, mut page) = (target.fingerprint.clone(), page.clone());
        let answer = page.elements.iter().find(|each| each.node == target.answer);
        let row = answer.map(|answer| answer.row.clone()).unwrap_or_default();

        // A step names its row where it has twins, and then nothing outside that row counts.
        let is_in_row = !row.is_empty() && !fingerprint.twins.is_empty();
        if is_in_row {
            fingerprint.twins.clear();
            for element in &mut page.elements {
                element.outside = element.row != row;
            }
        }
        Self {
            fingerprint,
            page,
            answer: Some(target.answer),
            is_in_row,
        }
    }

    /// With that fact left in, nothing else would get any weight.
    fn without_label(mut self, label: Label) -> Self {
        let Fingerprint {
            element,
            near,
            twins,
            ..
        } = &mut self.fingerprint;
        let recorded = [element].into_iter().chain(near).chain(twins);
        for element in recorded.chain(&mut self.page.elements) {
            element.id.clear();
            match label {
                Label::Field => element.field.clear(),
                _ => element.href.clear(),
            }
        }
        self
    }

    /// The page in a made-up language, in which records keep their names.
    fn translated(mut self) -> Self {
        let answer = self.answer;
        for element in &mut self.page.elements {
            let is_data = element.in_row && Some(element.node) != answer && !element.is_field();
            if is_data {
                continue;
            }
            let Element {
                label,
                text,
                hint,
                caption,
                section,
                rect,
                ..
            } = element;
            // Words are of other lengths, and push what follows them aside.
            let stretch = 70 + label.bytes().map(i32::from).sum::<i32>() % 80;
            rect[2] = rect[2] * stretch / 100;
            rect[0] += (stretch - 110) / 2;
            for words in [label, text, hint, caption, section] {
                *words = words.chars().map(other_letter).collect();
            }
        }
        self
    }

    /// The page without the target, whose place the next one of its kind takes.
    fn without_answer(mut self) -> Self {
        let elements = &mut self.page.elements;
        let place = elements
            .iter()
            .position(|each| Some(each.node) == self.answer);
        if let Some(place) = place {
            let gone = elements.remove(place);
            let is_next = |next: &&mut Element| next.role == gone.role && !next.hidden;
            if let Some(next) = elements.iter_mut().skip(place).take(3).find(is_next) {
                (next.path, next.rect) = (gone.path.clone(), gone.rect);
            }
            let is_same = |each: &Element| {
                let has_same_address = !gone.href.is_empty() && each.href == gone.href;
                has_same_address
                    || (each.label == gone.label
                        && each.field == gone.field
                        && each.role == gone.role)
            };
            elements.retain(|each| !is_same(each) || each.outside);
        }
        Self {
            answer: None,
            ..self
        }
    }

    fn ask(self, site: usize) -> Case {
        let purpose = match self.fingerprint.element.kind() {
            Kind::Text => Purpose::Enter,
            Kind::Toggle => Purpose::Toggle,
            Kind::Content if self.fingerprint.element.is_collection() => Purpose::Read,
            Kind::Choice | Kind::Button | Kind::Content => Purpose::Point,
        };
        let wanted = Wanted {
            purpose,
            scoped: self.is_in_row,
            page: &self.page.address,
            is_translated: is_translated(&self.fingerprint, &self.page),
            ..relocation::wanted(&self.fingerprint)
        };
        let candidates = rank(&wanted, &self.page.elements);

        let page = self.page.elements;
        let answer = page.iter().find(|each| Some(each.node) == self.answer);
        let does_the_same = |index: &usize| {
            answer.is_some_and(|answer| {
                let other = &page[*index];
                other.node == answer.node
                    || (answer.href.starts_with('/') && other.href == answer.href)
            })
        };
        Case {
            site,
            weight: WEIGHT,
            answers: (0..page.len()).filter(does_the_same).collect(),
            ranking: Ranking {
                fingerprint: self.fingerprint,
                indexes: (0..page.len()).collect(),
                page,
                candidates,
            },
        }
    }
}

fn other_letter(letter: char) -> char {
    match letter {
        'a'..='z' => char::from(b'a' + (letter as u8 - b'a' + 7) % 26),
        'A'..='Z' => char::from(b'A' + (letter as u8 - b'A' + 7) % 26),
        other => other,
    }
}
