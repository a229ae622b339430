//! A snapshot: the page's address, title, tabs and outline, as text of a limited length.

use std::collections::{HashMap, HashSet};

use super::arguments::{MaxChars, SnapshotOptions, Tier};
use super::outline::OutlineEntry;
use super::refs::Refs;
use crate::browser::Page;
use crate::browser::dom::OutlineScope;
use crate::domain::report::Outcome;
use crate::domain::words::excerpt;

/// About 5,000 tokens.
const DEFAULT_LENGTH: MaxChars = MaxChars(20_000);
const ADDRESS_CHARS: usize = 500;
const TAB_ADDRESS_CHARS: usize = 100;

/// Takes snapshots, and keeps the last one so that the next can list only what has changed.
#[derive(Default)]
pub struct Snapshots {
    previous: Vec<OutlineEntry>,
}

impl Snapshots {
    pub async fn take(
        &mut self,
        page: &Page,
        refs: &mut Refs,
        options: &SnapshotOptions,
    ) -> Outcome<String> {
        let entries = match options.tier {
            Tier::Full => refs.scan(page, OutlineScope::Whole).await?,
            Tier::Interactive => refs.scan(page, OutlineScope::Controls).await?,
            Tier::Minimal => bare_controls_in_view(refs.scan(page, OutlineScope::Controls).await?),
        };

        let lines = if options.incremental && is_same_document(&self.previous, &entries) {
            changes(&self.previous, &entries)
        } else {
            entries.iter().map(OutlineEntry::line).collect()
        };
        self.previous = entries;

        Ok(append_lines(header(page, refs.title()), &lines, options))
    }
}

fn bare_controls_in_view(mut entries: Vec<OutlineEntry>) -> Vec<OutlineEntry> {
    entries.retain(|entry| entry.is_control() && entry.item.view.is_some());
    for entry in &mut entries {
        entry.item.depth = 0;
        entry.item.details.clear();
    }
    entries
}

fn is_same_document(before: &[OutlineEntry], after: &[OutlineEntry]) -> bool {
    match (before.first(), after.first()) {
        (Some(before), Some(after)) => before.document == after.document,
        _ => false,
    }
}

/// What makes an entry the same one in two snapshots: its ref, or else its words.
fn identity(entry: &OutlineEntry) -> String {
    match entry.ref_number {
        Some(number) => number.to_string(),
        None => entry.role_and_name(),
    }
}

fn changes(before: &[OutlineEntry], after: &[OutlineEntry]) -> Vec<String> {
    let old_summaries: HashMap<_, _> = before
        .iter()
        .map(|entry| (identity(entry), entry.summary()))
        .collect();
    let remaining: HashSet<_> = after.iter().map(identity).collect();

    let mut lines = Vec::new();
    for entry in after {
        let summary = entry.summary();
        match old_summaries.get(&identity(entry)) {
            None => lines.push(format!("added: {summary}")),
            Some(old) if *old != summary => lines.push(format!("updated: {summary}")),
            Some(_) => {}
        }
    }
    for entry in before {
        if !remaining.contains(&identity(entry)) {
            lines.push(format!("removed: {}", entry.summary()));
        }
    }

    if lines.is_empty() {
        lines.push("Nothing changed.".into());
    }
    lines
}

/// The address and the title, and the tabs if there are several.
fn header(page: &Page, title: &str) -> String {
    let address = excerpt(&page.address(), ADDRESS_CHARS);
    let mut text = format!("URL: {address}\nTitle: {title}\n");

    let tabs = page.tabs();
    if tabs.len() > 1 {
        for (number, address) in tabs {
            let marker = if number == page.current_tab() {
                " (current)"
            } else {
                ""
            };
            let address = excerpt(&address, TAB_ADDRESS_CHARS);
            text += &format!("Tab {number}{marker}: {address}\n");
        }
    }
    text
}

/// Adds as many lines as fit, and says how to get the rest.
fn append_lines(mut text: String, lines: &[String], options: &SnapshotOptions) -> String {
    let MaxChars(limit) = options.max_chars.unwrap_or(DEFAULT_LENGTH);

    for (index, line) in lines.iter().enumerate().skip(options.skip) {
        // The first line goes in whatever its length, so that `skip` always makes progress.
        let is_first = index == options.skip;
        if !is_first && text.len() + line.len() > limit {
            let left = lines.len() - index;
            return format!(
                "{text}[cut: {left} more lines; take a snapshot with skip={index}, \
                 a larger max_chars or a smaller tier]"
            );
        }
        text += line;
        text.push('\n');
    }
    text.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_with_no_room_still_has_one_line_and_says_where_to_go_on() {
        let lines = ["- one", "- two", "- three"].map(String::from);
        let options = SnapshotOptions {
            skip: 1,
            max_chars: Some(MaxChars(0)),
            ..Default::default()
        };

        let text = append_lines(String::new(), &lines, &options);
        assert!(text.starts_with("- two\n[cut: 1 more lines; take a snapshot with skip=2,"));
    }
}
