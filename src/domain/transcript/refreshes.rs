//! Refreshing until something is ready. How often that took says nothing about another day, so the
//! refreshes become one `repeat_until`.

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;

use super::draft::Draft;
use super::repeat::Repeat;
use crate::domain::routine::{Action, Click, Gesture, Go};
use crate::domain::words::lexicon::Actions;
use crate::domain::words::{self, fold};
use crate::domain::write::FormState;

/// The person's own pace is kept, within these bounds.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
const LONGEST_INTERVAL: Duration = Duration::from_secs(30);
/// A replay waits this many times as long as the person did, and at least a minute.
const PATIENCE: u32 = 10;
const SHORTEST_WAIT: Duration = Duration::from_secs(60);
/// A longer text is prose, and no sign that something is ready.
const LONGEST_SIGN: usize = 40;

/// A page that says when it was last checked has brought nothing new by that.
static CLOCK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d+:\d\d(:\d\d)?").expect("the pattern is valid"));

/// The drafts, with one in place of each series of refreshes that ended when something came.
pub fn folded(drafts: &[Draft]) -> Vec<Draft> {
    let mut kept = Vec::new();
    let mut rest = drafts;

    while let Some(first) = rest.first() {
        let alike = rest.iter().take_while(|draft| refreshes_like(draft, first));
        let (series, after) = rest.split_at(alike.count().max(1));
        match after.first().and_then(|next| repeat_of(series, next)) {
            Some(repeat) => kept.push(as_any_refresh(first, repeat)),
            None => kept.extend_from_slice(series),
        }
        rest = after;
    }
    kept
}

/// Whether a draft only fetches the same page or its data again, in the same way as `first`.
fn refreshes_like(draft: &Draft, first: &Draft) -> bool {
    let effect = &draft.effect;
    let fetches = match &draft.step.action {
        Action::Go(Go::Reload) => true,
        Action::On(_, Gesture::Click(Click::Single, ..)) => {
            effect.loads || !effect.requests.is_empty()
        }
        _ => false,
    };
    let does_more = !effect.address.is_empty()
        || effect.opens_tab
        || draft.step.then.download.is_some()
        || draft.stands_for.is_some()
        || draft.ends_loop
        || draft.may_have_changed_data();

    fetches && !does_more && draft.step.action == first.step.action
}

fn repeat_of(series: &[Draft], next: &Draft) -> Option<Repeat> {
    let (first, last) = (series.first()?, series.last()?);
    if !refreshes_like(first, first) || !is_meant_as_refresh(series, next) {
        return None;
    }

    let label = next.step.fingerprint().map(|known| &known.element.label)?;
    let times_in = |form: &FormState| form.text.matches(label.as_str()).count();
    let has_come = !label.is_empty() && times_in(&next.form) > times_in(&last.form);
    let sign = match has_come {
        true => None,
        false if series.len() > 1 => Some(new_sign(&last.form, &next.form)?),
        false => return None,
    };

    let waited = Duration::from_millis(last.input_at_ms.saturating_sub(first.input_at_ms));
    let interval = waited / (series.len() as u32 - 1).max(1);
    Some(Repeat {
        sign,
        every: whole_seconds(interval).clamp(SHORTEST_INTERVAL, LONGEST_INTERVAL),
        timeout: whole_seconds(waited * PATIENCE).max(SHORTEST_WAIT),
    })
}

/// A click that fetches may as well turn a page. It is a refresh if it is called one, or if the
/// person made it again when nothing had come of it. A page's text does not show what has come in
/// another frame.
fn is_meant_as_refresh(series: &[Draft], next: &Draft) -> bool {
    let step = &series[0].step;
    let without_clock = |draft: &Draft| CLOCK.replace_all(&draft.form.text, "").into_owned();
    let names_move =
        ["proceed", "back", "more"].map(|kind| Actions::of(&step.subject()).includes(kind));
    let brought_nothing = |pair: &[Draft]| without_clock(&pair[0]) == without_clock(&pair[1]);

    step.target().is_none()
        || Actions::of(&step.subject()).includes("refresh")
        || (!names_move.contains(&true)
            && step.frame == next.step.frame
            && series.windows(2).any(brought_nothing))
}

/// A few lasting words that the last refresh brought.
fn new_sign(before: &FormState, after: &FormState) -> Option<String> {
    let earlier = fold(&before.text);
    let is_sign = |text: &&str| {
        text.contains(char::is_alphabetic)
            && text.len() <= LONGEST_SIGN
            && words::numbers(text).is_empty()
            && !earlier.contains(&fold(text))
    };
    let mut pieces = after.text.split(['\n', '\t']).map(str::trim);
    pieces.find(is_sign).map(str::to_owned)
}

/// The first refresh, without what only some of them showed.
fn as_any_refresh(first: &Draft, repeat: Repeat) -> Draft {
    let mut draft = first.clone();
    draft.revealed.clear();
    draft.effect.redraws = false;
    draft.effect.late_ms = 0;
    draft.repeat = Some(repeat);
    draft
}

fn whole_seconds(length: Duration) -> Duration {
    Duration::from_secs(length.as_secs())
}
