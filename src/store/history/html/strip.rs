//! The strip of pictures that shows a run's way to its heals and its failure.

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::domain::pictures::{Area, HealScreenshot, Outlined, Pictures, Sketch};
use crate::domain::report::Report;

/// The centre of `img.crop` in the style sheet, in pixels.
const CROP_CENTRE_X: f64 = 240.0;
const CROP_CENTRE_Y: f64 = 70.0;

pub struct Frame {
    pub caption: String,
    /// What kind of picture it is, and what it outlines.
    pub remark: &'static str,
    /// The CSS class that colours it.
    pub tone: &'static str,
    pub data_address: String,
}

/// The part of a heal's screenshot around its element.
pub struct HealImage {
    pub data_address: String,
    /// The CSS `object-position` that centres the element.
    pub position: String,
}

#[derive(Template)]
#[template(path = "store/history/html/sketch.svg")]
struct SketchImage<'a> {
    sketch: &'a Sketch,
}

pub fn frames(report: &Report, pictures: &Pictures) -> Vec<Frame> {
    let frame = |entry: usize, remark, tone, data_address| {
        let step = report.steps.get(entry)?;
        let caption = format!("{}. {}", step.step, step.goal);
        let frame = Frame {
            caption,
            remark,
            tone,
            data_address,
        };
        Some((entry, frame))
    };

    let sketches = pictures.sketches.iter().filter_map(|(entry, sketch)| {
        let svg = data_address("svg+xml", SketchImage { sketch }.to_string());
        frame(*entry, "A sketch, just before the step", "passed", svg)
    });
    let heals = pictures.heals.iter().filter_map(|(entry, screenshot)| {
        let jpeg = data_address("jpeg", &screenshot.jpeg);
        frame(*entry, "Healed to what is outlined", "healed", jpeg)
    });
    let mut frames: Vec<_> = sketches.chain(heals).collect();
    frames.sort_by_key(|(entry, _)| *entry);

    let frames = frames.into_iter().map(|(_, frame)| frame);
    frames.chain(last_frame(report, pictures)).collect()
}

fn last_frame(report: &Report, pictures: &Pictures) -> Option<Frame> {
    let failure = report.error.as_ref()?;
    let png = std::fs::read(failure.screenshot.as_ref()?).ok()?;
    Some(Frame {
        caption: match (failure.step, &failure.goal) {
            (Some(step), Some(goal)) => format!("{step}. {goal}"),
            _ => "The end".to_owned(),
        },
        remark: match pictures.outlined {
            Some(Outlined::Target) => "Where it stopped, with the step's target outlined",
            Some(Outlined::Closest) => "Where it stopped, with what came closest outlined",
            None => "Where it stopped",
        },
        tone: "failed",
        data_address: data_address("png", png),
    })
}

fn data_address(image_type: &str, bytes: impl AsRef<[u8]>) -> String {
    let encoded = BASE64_STANDARD.encode(bytes);
    format!("data:image/{image_type};base64,{encoded}")
}

impl HealImage {
    /// Gives nothing if the element's position is not known.
    pub fn of(screenshot: &HealScreenshot) -> Option<Self> {
        let (x, y) = screenshot.point?;
        // A positive offset would leave a gap at the picture's left or top edge.
        let left = (CROP_CENTRE_X - x).min(0.0);
        let top = (CROP_CENTRE_Y - y).min(0.0);
        Some(Self {
            data_address: data_address("jpeg", &screenshot.jpeg),
            position: format!("{left:.0}px {top:.0}px"),
        })
    }
}

fn placed([left, top, width, height]: &Area) -> String {
    format!("left:{left}px;top:{top}px;width:{width}px;height:{height}px")
}
