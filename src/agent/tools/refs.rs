//! Reading the current tab's frames, and giving each element a ref that lasts as long as it does.

use std::collections::{HashMap, HashSet};

use super::outline::OutlineEntry;
use crate::browser::dom::{Outline, OutlineItem, OutlineScope, inspect};
use crate::browser::{Dom, Frame, OrMoved, Page, frames};
use crate::domain::report::Outcome;

/// Past this many, the refs of documents that are not on show are forgotten.
const MOST_REFS: usize = 50_000;

#[derive(PartialEq, Eq, Hash)]
struct ElementId {
    document: u64,
    node: u32,
}

/// The refs that have been given out.
#[derive(Default)]
pub struct Refs {
    numbers: HashMap<ElementId, usize>,
    /// What each ref's element was like when it was last read.
    entries: HashMap<usize, OutlineEntry>,
    last_number: usize,
    /// The main frame's title at the last scan.
    title: String,
}

impl Refs {
    pub fn get(&self, number: usize) -> Option<&OutlineEntry> {
        self.entries.get(&number)
    }

    pub fn title(&self) -> &str {
        &self.title
    }

    /// Reads the main frame, and then each other frame that is on show.
    pub async fn scan(
        &mut self,
        page: &Page,
        scope: OutlineScope<'_>,
    ) -> Outcome<Vec<OutlineEntry>> {
        let main_frame = page.main_frame();
        let mut inner_frames = frames::of_current_tab(page);
        inner_frames.retain(|frame| *frame != main_frame);

        let dom = Dom::new(page, &main_frame);
        inspect::open_shadow_roots(&dom).await.or_moved()?;
        let mut outline = dom.outline(scope).await?;
        self.title = std::mem::take(&mut outline.title);
        let mut documents = HashSet::from([outline.document]);
        let mut entries = self.register(&main_frame, outline);

        for frame in &inner_frames {
            if let Some(outline) = read_inner_frame(page, frame, scope).await? {
                documents.insert(outline.document);
                entries.extend(self.register(frame, outline));
            }
        }

        if self.entries.len() > MOST_REFS {
            self.entries
                .retain(|_, entry| documents.contains(&entry.document));
            self.numbers
                .retain(|id, _| documents.contains(&id.document));
        }
        Ok(entries)
    }

    /// Gives each of a frame's elements its ref.
    fn register(&mut self, frame: &Frame, outline: Outline) -> Vec<OutlineEntry> {
        let document = outline.document;
        let mut entries = Vec::new();

        for item in outline.items {
            let node = item.node;
            let mut entry = OutlineEntry {
                item,
                frame: frame.clone(),
                document,
                ref_number: None,
            };
            if let Some(node) = node {
                let number = self.number_for(ElementId { document, node });
                entry.ref_number = Some(number);
                self.entries.insert(number, entry.clone());
            }
            entries.push(entry);
        }
        entries
    }

    fn number_for(&mut self, element: ElementId) -> usize {
        if let Some(&number) = self.numbers.get(&element) {
            return number;
        }
        self.last_number += 1;
        self.numbers.insert(element, self.last_number);
        self.last_number
    }
}

/// A frame's items, one level deeper. `None` if the frame is hidden or can't be read.
async fn read_inner_frame(
    page: &Page,
    frame: &Frame,
    scope: OutlineScope<'_>,
) -> Outcome<Option<Outline>> {
    let corner = frames::corner(page, frame).await.or_moved()?.flatten();
    if corner.is_none() {
        return Ok(None);
    }

    let dom = Dom::new(page, frame);
    inspect::open_shadow_roots(&dom).await.or_moved()?;
    let Ok(mut outline) = dom.outline(scope).await else {
        return Ok(None);
    };
    for item in &mut outline.items {
        item.depth += 1;
    }

    // In an outline, the items stand under a line for their frame.
    if matches!(scope, OutlineScope::Controls | OutlineScope::Whole) && !outline.items.is_empty() {
        let label = frames::label(page, frame).await.or_moved()?.flatten();
        let heading = OutlineItem {
            role: "frame".into(),
            name: label.unwrap_or_default(),
            ..OutlineItem::default()
        };
        outline.items.insert(0, heading);
    }
    Ok(Some(outline))
}
