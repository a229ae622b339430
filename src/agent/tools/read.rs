//! The tools that read a page: `text`, `query`, `evaluate` and `wait`.

use std::time::{Duration, Instant};

use super::arguments::{EvaluateArguments, MaxChars, QueryArguments, TextArguments, WaitArguments};
use super::outline::OutlineEntry;
use super::state::ToolState;
use super::steps::AgentEvent;
use super::target;
use crate::browser::dom::inspect;
use crate::browser::{Dom, OrMoved, Page, frames, idle};
use crate::domain::element::ListenerScope;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Gesture, Reading, is_name};
use crate::domain::timing::{IDLE_TO_BELIEVE_ABSENCE, IDLE_WITHIN};
use crate::domain::transcript::EventKind;
use crate::domain::words::fold;

/// About 1,000 tokens.
const DEFAULT_LENGTH: MaxChars = MaxChars(4000);
/// Caps `seconds`, so that a wrong value can't stall the session.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
/// Each check reads the text of every frame, so it is made less often than other polls.
const TEXT_POLL_INTERVAL: Duration = Duration::from_millis(100);

pub async fn text(
    state: &mut ToolState,
    page: &Page,
    arguments: &TextArguments,
) -> Outcome<String> {
    if let Some(name) = &arguments.output
        && (!is_name(name) || arguments.target.is_none())
    {
        return Err(Failure::usage(
            "`as` needs a `target`, and a name made of letters, digits and `_`",
        ));
    }
    let Some(target) = &arguments.target else {
        return Ok(redact_and_cut(
            state,
            &page_text(page).await?,
            arguments.max_chars,
        ));
    };

    let entry = target::find(page, &mut state.refs, target).await?;
    if let Some(name) = &arguments.output {
        log_reading(state, page, &entry, name).await?;
    }
    let text = Dom::new(page, &entry.frame)
        .readable_text(entry.item.node)
        .await?;
    Ok(redact_and_cut(state, &text, arguments.max_chars))
}

/// Adds a step that reads an element into an output.
async fn log_reading(
    state: &mut ToolState,
    page: &Page,
    entry: &OutlineEntry,
    output: &str,
) -> Outcome<()> {
    let Some(node) = entry.item.node else {
        return Ok(());
    };
    let description = Box::new(Dom::new(page, &entry.frame).describe(node).await?);
    let frame_label = frames::label(page, &entry.frame).await?;
    let gesture = Gesture::Read(Reading {
        name: output.to_owned(),
        ..Reading::default()
    });

    state.steps.add_page_events(page).await;
    state.steps.add(AgentEvent {
        at: Instant::now(),
        tab: page.current_tab(),
        kind: EventKind::Did(description, gesture, frame_label, ListenerScope::None),
    });
    Ok(())
}

pub async fn query(state: &ToolState, page: &Page, arguments: &QueryArguments) -> Outcome<String> {
    let mut found = Vec::new();
    for frame in frames::of_current_tab(page) {
        let html = Dom::new(page, &frame).compressed_html(&arguments.css).await;
        found.extend(html.or_moved()?.unwrap_or_default());
    }

    if found.is_empty() {
        return Ok("Nothing matches.".into());
    }
    Ok(redact_and_cut(
        state,
        &found.join("\n"),
        arguments.max_chars,
    ))
}

pub async fn evaluate(
    state: &ToolState,
    page: &Page,
    arguments: &EvaluateArguments,
) -> Outcome<String> {
    if !state.bounds.allow_evaluate {
        return Err(Failure::usage("running JavaScript is off")
            .hint("Only the user can allow it, with --allow-evaluate."));
    }

    match inspect::evaluate(page, &arguments.script).await? {
        Ok(value) => Ok(redact_and_cut(
            state,
            &value.to_string(),
            arguments.max_chars,
        )),
        Err(thrown) => Err(Failure::usage(format!("the script threw {thrown}"))),
    }
}

pub async fn wait(page: &Page, arguments: &WaitArguments) -> Outcome<String> {
    let asked = arguments.seconds.map_or(IDLE_WITHIN, Duration::from_secs);
    let limit = asked.min(LONGEST_WAIT);

    if !arguments.text.is_empty() {
        wait_for_text(page, arguments, limit).await?;
    }
    idle::wait(page, IDLE_TO_BELIEVE_ABSENCE, limit).await?;
    Ok(String::new())
}

async fn wait_for_text(page: &Page, arguments: &WaitArguments, limit: Duration) -> Outcome<()> {
    let WaitArguments { text, gone, .. } = arguments;
    let began = Instant::now();

    loop {
        let is_shown = fold(&page_text(page).await?).contains(&fold(text));
        let is_as_wanted = if *gone { !is_shown } else { is_shown };
        if is_as_wanted {
            return Ok(());
        }

        if began.elapsed() > limit {
            let change = if *gone { "go" } else { "appear" };
            let message = format!("{text:?} did not {change} within {} s", limit.as_secs());
            return Err(Failure::new(FailureKind::Expectation, message));
        }
        tokio::time::sleep(TEXT_POLL_INTERVAL).await;
    }
}

/// The readable text of all the current tab's frames.
async fn page_text(page: &Page) -> Outcome<String> {
    let mut texts = Vec::new();
    for frame in frames::of_current_tab(page) {
        let text = Dom::new(page, &frame).readable_text(None).await;
        if let Some(text) = text.or_moved()?
            && !text.is_empty()
        {
            texts.push(text);
        }
    }
    Ok(texts.join("\n"))
}

/// Redacts first, since a secret that was cut in two would not be recognised.
fn redact_and_cut(state: &ToolState, text: &str, limit: Option<MaxChars>) -> String {
    cut(&state.redactor.text(text), limit.unwrap_or(DEFAULT_LENGTH))
}

fn cut(text: &str, MaxChars(limit): MaxChars) -> String {
    let Some((end, _)) = text.char_indices().nth(limit) else {
        return text.to_owned();
    };
    let (kept, rest) = text.split_at(end);
    let left = rest.chars().count();
    format!("{kept}\n[cut: {left} more characters; raise max_chars for more]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_by_characters_and_not_by_bytes() {
        let expected = "äö\n[cut: 1 more characters; raise max_chars for more]";
        assert_eq!(cut("äöü", MaxChars(2)), expected);
        assert_eq!(cut("äöü", MaxChars(3)), "äöü");
    }
}
