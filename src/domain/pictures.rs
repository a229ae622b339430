//! The pictures that show how a run came to a heal or a failure.
//!
//! Nobody knows beforehand that a run will need them, and a screenshot takes longer than most
//! steps. So the steps on the way get a [`Sketch`], which the page lists in a millisecond or two.

use std::collections::VecDeque;
use std::time::Duration;

use serde::Deserialize;

use super::secrets::KnownSecrets;

/// How many steps before a heal or a failure are shown.
const SKETCHES_ON_THE_WAY: usize = 5;
/// A site that has changed all over must not fill a report with them.
const MOST_SKETCHES: usize = 25;
/// Sketches may take this long, and beyond that one part in so many of the run's time.
const FREE_SKETCHING: Duration = Duration::from_millis(10);
const SKETCHING_SHARE: u32 = 100;

/// A box in the window, in CSS pixels: left, top, width and height.
pub type Area = [f32; 4];

/// A [`Sketch`] as the page gives it. Most are never needed, and so never parsed.
#[derive(Clone, Debug, Deserialize)]
pub struct RawSketch {
    json: String,
    /// How long the page took over it.
    ms: f32,
}

/// The boxes and the text that a window shows.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Sketch {
    pub width: f32,
    pub height: f32,
    pub background: String,
    /// In the order of the document.
    pub parts: Vec<SketchPart>,
    /// The element that the step was about to use.
    pub subject: Area,
}

/// One box, or one piece of text. Colours are as CSS computes them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct SketchPart {
    pub area: Area,
    pub fill: String,
    pub border: String,
    pub text: String,
    pub colour: String,
    pub size: f32,
    pub bold: bool,
    pub wraps: bool,
    /// Whether it is drawn as a grey bar, and has no text.
    pub hidden: bool,
}

impl Sketch {
    /// Greys out each text that holds a secret, or a part of one that runs on into the next text.
    fn hide(&mut self, secrets: &KnownSecrets) {
        let whole: String = self.parts.iter().map(|part| part.text.as_str()).collect();
        let found = secrets.find(&whole);

        let mut start = 0;
        for part in self.parts.iter_mut().filter(|part| !part.text.is_empty()) {
            let end = start + part.text.len();
            let overlaps = found.iter().any(|at| at.start < end && start < at.end);
            if overlaps || secrets.is_in(&part.text) {
                part.text.clear();
                part.hidden = true;
            }
            start = end;
        }
    }
}

/// A picture of a healed element, just before it was used.
pub struct HealScreenshot {
    pub jpeg: Vec<u8>,
    pub point: Option<(f64, f64)>,
}

/// Which element the screenshot of a failure outlines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outlined {
    Target,
    /// The target was not found, and this came closest.
    Closest,
}

/// A run's pictures, each with the index of its step in the report.
#[derive(Default)]
pub struct Pictures {
    pub heals: Vec<(usize, HealScreenshot)>,
    /// Those that lead to a heal or a failure.
    pub sketches: Vec<(usize, Sketch)>,
    pub outlined: Option<Outlined>,
    /// The latest sketches, which may yet lead to one.
    recent: VecDeque<(usize, RawSketch)>,
    /// Whether the last of them is of a step that only enters a value. The next shows that too.
    last_gives_way: bool,
    sketching: Duration,
}

impl Pictures {
    /// Whether a run that has lasted this long has time for another sketch. Half of the time is kept
    /// for the clicks and keys that `trigger` something, which may take the page away.
    pub fn can_afford_sketch(&self, run_time: Duration, triggers: bool) -> bool {
        let allowed = FREE_SKETCHING + run_time / SKETCHING_SHARE;
        self.sketching < if triggers { allowed } else { allowed / 2 }
    }

    pub fn add_sketch(&mut self, report_entry: usize, sketch: RawSketch, triggers: bool) {
        self.sketching += Duration::try_from_secs_f32(sketch.ms / 1000.0).unwrap_or_default();
        if std::mem::replace(&mut self.last_gives_way, !triggers) {
            self.recent.pop_back();
        }
        if self.recent.len() == SKETCHES_ON_THE_WAY {
            self.recent.pop_front();
        }
        self.recent.push_back((report_entry, sketch));
    }

    pub fn add_heal(&mut self, report_entry: usize, screenshot: HealScreenshot) {
        self.heals.push((report_entry, screenshot));
        if self.sketches.len() < MOST_SKETCHES {
            self.keep_recent();
        }
    }

    /// Keeps the way to a failure, and hides the secrets, all of which are known only at the end.
    pub fn finish(&mut self, has_failed: bool, secrets: &KnownSecrets) {
        if has_failed {
            self.keep_recent();
        }
        self.recent.clear();
        for (_, sketch) in &mut self.sketches {
            sketch.hide(secrets);
        }
    }

    fn keep_recent(&mut self) {
        for (entry, raw) in self.recent.drain(..) {
            let sketch = serde_json::from_str(&raw.json).ok();
            self.sketches.extend(sketch.map(|sketch| (entry, sketch)));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sketch_of(texts: &[&str]) -> RawSketch {
        let parts: Vec<_> = texts.iter().map(|text| json!({ "text": text })).collect();
        let json = json!({ "parts": parts }).to_string();
        RawSketch { json, ms: 4.0 }
    }

    fn after_steps(steps: usize) -> Pictures {
        let mut pictures = Pictures::default();
        for entry in 0..steps {
            pictures.add_sketch(
                entry,
                sketch_of(&["Your code: ", "tulip-", "4417", "Next"]),
                true,
            );
        }
        pictures
    }

    #[test]
    fn only_the_way_to_a_failure_is_kept() {
        let kept = |has_failed| {
            let mut pictures = after_steps(8);
            pictures.finish(has_failed, &KnownSecrets::default());
            Vec::from_iter(pictures.sketches.iter().map(|(entry, _)| *entry))
        };
        assert_eq!(kept(true), [3, 4, 5, 6, 7]);
        assert!(kept(false).is_empty());
    }

    #[test]
    fn a_secret_is_hidden_even_across_elements() {
        let mut secrets = KnownSecrets::default();
        secrets.add("tulip-4417");
        let mut pictures = after_steps(1);

        pictures.finish(true, &secrets);

        let texts = pictures.sketches[0].1.parts.iter().map(|part| &part.text);
        assert_eq!(Vec::from_iter(texts), ["Your code: ", "", "", "Next"]);
    }

    #[test]
    fn sketches_keep_to_their_share_of_the_time() {
        let pictures = after_steps(5);
        assert!(!pictures.can_afford_sketch(Duration::from_millis(900), true));
        assert!(pictures.can_afford_sketch(Duration::from_millis(1100), true));
    }
}
