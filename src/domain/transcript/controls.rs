//! Selects, checkboxes and file inputs. The state that each reaches replaces the click or key
//! press that led to it.

use super::drafts::Drafts;
use super::event::Context;
use crate::domain::element::Description;
use crate::domain::routine::{Click, Gesture, Modifiers, Template};

fn templates(texts: &[String]) -> Vec<Template> {
    texts.iter().map(|text| Template::text(text)).collect()
}

pub fn chose(
    drafts: &mut Drafts,
    target: &Description,
    options: Vec<(String, String)>,
    context: &Context,
) {
    let labels = options.iter().map(|(label, _)| Template::text(label));
    let draft = drafts.set_value(target, Gesture::Select(labels.collect()), context);
    draft.chosen_options = options;
}

pub fn toggled(drafts: &mut Drafts, target: &Description, checked: bool, context: &Context) {
    let Some(last) = drafts.list.last_mut() else {
        return;
    };
    let is_on_target = last.is_on(target, context);
    let toggled_it = match last.step.gesture() {
        Some(Gesture::Click(Click::Single, Modifiers(0), _)) => is_on_target,
        Some(Gesture::Press(key_press)) => {
            key_press.is("Space") || key_press.name.starts_with("Arrow")
        }
        _ => false,
    };

    // Otherwise the page passed on a click on something else, such as a row, and will do so again.
    if !toggled_it {
        return;
    }

    if is_on_target {
        last.revise(Gesture::Check(checked), context.at_ms);
    } else {
        // An arrow key is pressed on one radio button, and checks the next.
        drafts.list.pop();
        drafts.add_on(target, Gesture::Check(checked), context);
    }
}

pub fn chose_files(drafts: &mut Drafts, target: &Description, paths: &[String], context: &Context) {
    if paths.is_empty() {
        return;
    }
    let upload = Gesture::Upload(templates(paths));

    // The file input is often hidden, so the step stays on whatever opened the file chooser.
    if let Some(last) = drafts.list.last_mut()
        && matches!(
            last.step.gesture(),
            Some(Gesture::Click(..) | Gesture::Press(_))
        )
        && !last.effect.loads
    {
        last.revise(upload, context.at_ms);
    } else {
        drafts.add_on(target, upload, context);
    }
}
