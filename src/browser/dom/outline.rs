//! A page as an agent sees it, and the labels that are drawn on its screenshots.

use serde::{Deserialize, Serialize};

use crate::domain::element::query::Query;

/// Which part of a frame to outline.
#[derive(Clone, Copy)]
pub enum OutlineScope<'a> {
    /// Its controls and headings.
    Controls,
    /// Its text and structure too.
    Whole,
    /// The element at a point of its viewport.
    At {
        x: u64,
        y: u64,
    },
    Focused,
    Matching(&'a Query),
}

/// One line of an outline.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OutlineItem {
    pub depth: usize,
    pub role: String,
    pub name: String,
    pub node: Option<u32>,
    pub details: String,
    pub placeholder: String,
    pub href: String,
    /// Its box in its frame, if it is in view.
    pub view: Option<[i32; 4]>,
}

#[derive(Deserialize)]
pub struct Outline {
    /// Tells this document from the frame's earlier ones, whose node numbers it reuses.
    pub document: u64,
    pub title: String,
    pub items: Vec<OutlineItem>,
}

#[derive(Serialize)]
pub struct Badge {
    pub label: String,
    /// Left, top, width and height in the viewport.
    pub r#box: [i32; 4],
}

#[derive(Serialize)]
pub struct BadgeStyle<'a> {
    pub boxes: bool,
    pub labels: bool,
    pub color: &'a str,
}
