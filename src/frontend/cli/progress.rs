//! A batch's progress: a bar in a terminal, and a line for each tenth of the rows elsewhere.

use std::fmt::Display;

use indicatif::{ProgressBar, ProgressStyle};

use super::terminal;

const BAR_WIDTH: usize = 30;
const FILLED: &str = "█";
const EMPTY: &str = "·";

/// Clones share one bar.
#[derive(Clone)]
pub struct Progress {
    bar: ProgressBar,
    total: usize,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let template = format!("[{{bar:{BAR_WIDTH}}}] {{pos}}/{{len}}");
        let style = ProgressStyle::with_template(&template)
            .expect("the template is valid")
            .progress_chars(&[FILLED, EMPTY].concat());

        Self {
            bar: ProgressBar::new(total as u64).with_style(style),
            total,
        }
    }

    /// Counts a row that has ended.
    pub fn advance(&self) {
        self.bar.inc(1);
        let ended = self.bar.position() as usize;

        if ended == self.total {
            self.clear();
            terminal::say(as_line(ended, self.total));
        } else if !self.bar.is_hidden() {
            // Drawing is rate-limited, so a burst of skipped rows would leave an old count on show.
            self.bar.force_draw();
        } else if completes_a_tenth(ended, self.total) {
            terminal::say(as_line(ended, self.total));
        }
    }

    /// Writes a line above the bar.
    pub fn say(&self, line: impl Display) {
        self.bar.suspend(|| terminal::say(line));
    }

    pub fn clear(&self) {
        if !self.bar.is_finished() {
            self.bar.finish_and_clear();
        }
    }
}

fn completes_a_tenth(ended: usize, total: usize) -> bool {
    10 * ended / total > 10 * (ended - 1) / total
}

/// The bar as text that stays on the screen, or in a log.
fn as_line(ended: usize, total: usize) -> String {
    let width = BAR_WIDTH * ended / total;
    let filled = FILLED.repeat(width);
    let empty = EMPTY.repeat(BAR_WIDTH - width);
    format!("[{filled}{empty}] {ended}/{total}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_gets_ten_lines_however_many_rows_there_are() {
        let lines = (1..=237).filter(|&ended| completes_a_tenth(ended, 237));
        assert_eq!(lines.count(), 10);
    }

    #[test]
    fn a_line_is_filled_in_proportion() {
        assert_eq!(as_line(1, 10), "[███···························] 1/10");
    }
}
