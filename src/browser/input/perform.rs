//! The kinds of input, and the way in which each control takes them.

use std::path::PathBuf;
use std::time::Duration;

use super::fill::{self, Entry};
use super::send::{self, Delivery};
use super::{by_hand, choose, keyboard, keypad, pointer, upload};
use crate::browser::dom::{Control, Dom, Point, Readiness, ReadyElement};
use crate::browser::error::{OrMoved, PageError};
use crate::browser::page::Page;
use crate::browser::tabs::Frame;
use crate::domain::element::Manner;
use crate::domain::element::query::Query;
use crate::domain::options::NamedBy;
use crate::domain::routine::{Caret, Click, KeyPress, Modifiers};
use crate::sys::sync::lock;

/// The longest that editors commonly wait before they hand their text to the form.
const EDITOR_COPIES_WITHIN: Duration = Duration::from_millis(1200);
/// An opener that stays covered for longer than a transition is covered by its own menu.
const OPENER_FREE_WITHIN: Duration = Duration::from_millis(300);

/// Input for an element.
pub enum InputAction<'a> {
    Click(Click, Modifiers),
    /// Presses, and lets go after this long.
    Hold(Duration),
    Hover,
    /// Replaces the text.
    Fill(Entry<'a>),
    /// Types key by key, with a pause after each.
    Type(&'a str, Duration),
    Add(&'a str, &'a Caret),
    PutCaret(&'a Caret),
    Press(&'a KeyPress),
    /// Presses a key once the suggestion with this label is active.
    Pick(&'a KeyPress, &'a str),
    Choose(&'a [String]),
    Check(bool),
    Upload(&'a [PathBuf]),
    /// Drags it to a point of its frame.
    Drag(Point),
    ClickByHand,
    FillByHand(Entry<'a>, &'a Manner),
    ChooseByHand(&'a str),
}

impl InputAction<'_> {
    pub const CLICK: Self = Self::Click(Click::Single, Modifiers(0));
}

/// Sends input to an element that [`Dom::locate`] has just readied.
pub async fn perform(
    page: &Page,
    element: &ReadyElement,
    action: &InputAction<'_>,
) -> Result<Delivery, PageError> {
    if element.control == Control::Editor {
        *lock(&page.edited_frame) = Some(element.frame.clone());
    }
    let types = matches!(action, InputAction::Fill(_) | InputAction::Type(..));
    if types && matches!(element.control, Control::Password | Control::Keypad) {
        page.state().footprint.has_password = true;
    }

    match *action {
        InputAction::Click(click, held) => pointer::click_with(page, element, click, held).await,
        InputAction::Hold(time) => pointer::hold(page, element, time).await,
        InputAction::Hover => pointer::hover(page, element).await,
        InputAction::Drag(to) => pointer::drag(page, element, to).await,
        InputAction::Fill(entry) if element.control == Control::Select && !entry.secret => {
            choose::in_select(
                page,
                element,
                &[entry.text.to_owned()],
                NamedBy::LabelOrValue,
            )
            .await
        }
        InputAction::Fill(entry) => fill::fill(page, element, entry).await,
        InputAction::Type(text, _) if element.control == Control::Keypad => {
            keypad::click_keys(page, element, text).await
        }
        InputAction::Type(text, pause) => {
            let press = |letter| match letter {
                '\n' => keyboard::named("Enter"),
                other => keyboard::character(other),
            };
            send::one_by_one(page, element, text.chars().map(press).collect(), pause).await
        }
        InputAction::Press(press) if press.is_paste() => fill::paste(page, element, press).await,
        InputAction::Press(press) => send::guarded(page, element, keyboard::press(press)).await,
        InputAction::Add(text, caret) => fill::add(page, element, text, caret).await,
        InputAction::PutCaret(caret) if element.control == Control::Prose => {
            pointer::select_words(page, element, caret).await
        }
        InputAction::PutCaret(caret) => {
            send::disarm(page, element).await;
            fill::put_caret(page, element, caret).await
        }
        InputAction::Pick(press, label) => choose::pick(page, element, press, label).await,
        InputAction::Choose(labels) => choose::choose(page, element, labels).await,
        InputAction::Check(wanted) => choose::check(page, element, wanted).await,
        InputAction::Upload(files) => upload::upload(page, element, files).await,
        InputAction::ClickByHand => by_hand::click(page, element).await,
        InputAction::FillByHand(entry, manner) => by_hand::fill(page, element, entry, manner).await,
        InputAction::ChooseByHand(label) => by_hand::choose(page, element, label).await,
    }
}

/// Waits until the page has taken in what was typed into an editor, so that a save includes it.
pub async fn flush_editor(page: &Page) -> Result<(), PageError> {
    let edited = lock(&page.edited_frame).take();
    if let Some(frame) = edited {
        Dom::new(page, &frame)
            .wait_for_editor(EDITOR_COPIES_WITHIN)
            .await
            .or_moved()?;
    }
    Ok(())
}

/// Closes the menu that a control has opened: with the control, or else with Escape.
pub async fn close_popup(page: &Page, frame: &Frame, opener: u32) -> Result<(), PageError> {
    let dom = Dom::new(page, frame);
    let lookup = dom
        .locate(
            &[Query::node(opener)],
            Readiness::Pointer,
            None,
            OPENER_FREE_WITHIN,
        )
        .await?;

    match lookup.located.ready() {
        Some(opener) => {
            pointer::click(page, &opener).await?;
        }
        None => send::unguarded(page, keyboard::named("Escape")).await?,
    }
    Ok(())
}
