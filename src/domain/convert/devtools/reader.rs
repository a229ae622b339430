//! Reads the Recorder's JSON as a routine.

use std::time::Duration;

use serde_json::Value;

use super::keyboard::Keyboard;
use super::targets::{self, Preference};
use crate::domain::convert::outcome::{Converted, Omission};
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{
    Action, Check, Click, Condition, Gesture, LONGEST_TIMEOUT, Modifiers, Offset, Routine, Step,
    Target, Template, parse_viewport,
};
use crate::domain::words::excerpt;

/// The routine for a Recorder file and its `steps`.
pub fn read(file: &Value, steps: &[Value]) -> Converted<Routine> {
    let mut reader = Reader::default();
    let mut notes = Vec::new();

    for (index, step) in steps.iter().enumerate() {
        match reader.action(steps, index) {
            Ok(Some(action)) => reader.add_step(action, step),
            Ok(None) => {}
            Err(omission) => reader.step_notes.push(format!("left out: {omission}")),
        }

        let kind = excerpt(step.text("type"), 40);
        for note in reader.step_notes.drain(..) {
            notes.push(format!("step {} ({kind}): {note}", index + 1));
        }
    }

    let mut routine = reader.routine;
    let title = file.text("title");
    routine.goal = (!title.is_empty()).then(|| title.to_owned());
    routine.timeout = timeout(file);

    Converted {
        result: routine,
        notes,
    }
}

#[derive(Default)]
struct Reader {
    routine: Routine,
    keyboard: Keyboard,
    secrets: Secrets,
    /// Whether the last step was outside the first tab's own page, and did not close its tab.
    is_elsewhere: bool,
    /// Notes on the step that is being read.
    step_notes: Vec<String>,
}

impl Reader {
    /// The action for the step at `index`, or `None` if it needs none.
    fn action(&mut self, steps: &[Value], index: usize) -> Result<Option<Action>, Omission> {
        let step = &steps[index];
        let action = match step.text("type") {
            "navigate" => navigate(step)?,
            "click" => self.click(step, button(step)?)?,
            "doubleClick" => self.click(step, Click::Double)?,
            "hover" => Action::On(target(step, Preference::Readable)?, Gesture::Hover),
            "change" => self.change(step)?,
            "close" => Action::Close,
            "waitForElement" => self.wait_for_element(step)?,
            "keyDown" | "keyUp" => return Ok(self.keyboard.read(steps, index)?.map(Action::Press)),
            "setViewport" => {
                self.set_viewport(step)?;
                return Ok(None);
            }
            "scroll" => return Err(Omission::Scroll),
            "waitForExpression" => return Err(Omission::Script),
            "emulateNetworkConditions" => return Err(Omission::Throttling),
            _ => return Err(Omission::UnknownStep),
        };
        Ok(Some(action))
    }

    /// Adds `action` to the routine, in the tab and frame of the Recorder's step `original`.
    fn add_step(&mut self, action: Action, original: &Value) {
        // The Recorder gives a popup or a cross-site frame as a step's `target`. A replay gets
        // into either by itself, so only the way back needs a step.
        let is_elsewhere = original["target"]
            .as_str()
            .is_some_and(|page| page != "main");
        if self.is_elsewhere && !is_elsewhere {
            self.routine.steps.push(Step::new(Action::Tab(1)));
        }
        self.is_elsewhere = is_elsewhere && action != Action::Close;

        self.routine.steps.push(Step {
            frame: if is_elsewhere { None } else { frame(original) },
            timeout: timeout(original),
            ..Step::new(action)
        });
    }

    fn click(&self, step: &Value, kind: Click) -> Result<Action, Omission> {
        // A middle click opens a link in a new tab, as a click with Control does.
        let holding = if step["button"] == "auxiliary" {
            Modifiers::parse("Control")?
        } else {
            self.keyboard.modifiers()
        };

        let gesture = Gesture::Click(kind, holding, canvas_offset(step));
        Ok(Action::On(target(step, Preference::Readable)?, gesture))
    }

    fn change(&mut self, step: &Value) -> Result<Action, Omission> {
        let field = target(step, Preference::Readable)?;
        self.drop_steps_leading_to_fill(&field);

        let typed = Template::text(step.text("value"));
        let value = self.secrets.conceal(typed, &step["selectors"].to_string());
        Ok(Action::On(field, Gesture::Fill(value)))
    }

    /// Drops the click that focused a field, and the fills of the values that it held on the way.
    fn drop_steps_leading_to_fill(&mut self, field: &Target) {
        let leads_to_fill = |step: &mut Step| {
            step.target() == Some(field) && matches!(step.verb(), "click" | "fill")
        };

        while let Some(dropped) = self.routine.steps.pop_if(leads_to_fill) {
            // Part of a password must not use up a secret's name.
            if let Some(latest) = self.secrets.latest_name()
                && dropped.secrets() == [latest.as_str()]
                && !self.routine.secrets().contains(latest.as_str())
            {
                self.secrets.forget_latest();
            }
        }
    }

    fn set_viewport(&mut self, step: &Value) -> Result<(), Omission> {
        let size = format!("{}x{}", step["width"], step["height"]);
        let viewport = parse_viewport(&size).ok_or(Omission::BadViewport)?;

        if step["isMobile"] == true {
            let note = "for a phone's touch and user agent, set `device` under `browser`";
            self.step_notes.push(note.to_owned());
        }

        let first = *self.routine.browser.viewport.get_or_insert(viewport);
        if viewport != first {
            return Err(Omission::SecondViewport);
        }
        Ok(())
    }

    fn wait_for_element(&mut self, step: &Value) -> Result<Action, Omission> {
        for unsupported in ["properties", "attributes"] {
            if step.get(unsupported).is_some() {
                self.step_notes
                    .push(format!("its `{unsupported}` are not checked"));
            }
        }

        let awaited = target(step, Preference::Exact)?;
        Ok(Action::On(awaited, Gesture::Expect(check(step)?)))
    }
}

fn target(step: &Value, preference: Preference) -> Result<Target, Omission> {
    targets::target(step, preference).ok_or(Omission::NoSelector)
}

fn navigate(step: &Value) -> Result<Action, Omission> {
    let address = step.text("url");
    if !address.starts_with("http") {
        return Err(Omission::NotHttp);
    }
    Ok(Action::Open(Template::text(address)))
}

fn button(step: &Value) -> Result<Click, Omission> {
    match step.text("button") {
        "back" | "forward" => Err(Omission::HistoryButton),
        "secondary" => Ok(Click::Right),
        _ => Ok(Click::Single),
    }
}

/// Where a click on a canvas landed. On any other element the place does not matter.
fn canvas_offset(step: &Value) -> Option<Offset> {
    if !step["selectors"].to_string().contains("canvas") {
        return None;
    }
    Some((
        step["offsetX"].as_f64()? as i32,
        step["offsetY"].as_f64()? as i32,
    ))
}

/// What a `waitForElement` waits for.
fn check(step: &Value) -> Result<Check, Omission> {
    let operator = step["operator"].as_str().unwrap_or(">=").replace("==", "=");
    let count = format!("{operator} {}", step["count"].as_u64().unwrap_or(1));

    // In the Recorder, `visible: false` negates the whole condition.
    if step["visible"] == false {
        return match count.as_str() {
            ">= 1" | "= 1" => Ok(Check::Absent),
            _ => Err(Omission::NegatedCount),
        };
    }

    if count == ">= 1" {
        return Ok(Check::Present);
    }
    let condition = Condition::parse(&count).map_err(Omission::BadCondition)?;
    Ok(Check::Count(condition))
}

/// A step's frame, as `#2#1`. The Recorder counts frames from 0, and a routine from 1.
fn frame(step: &Value) -> Option<String> {
    let mut path = String::new();
    for index in step["frame"].as_array()? {
        let number = index.as_u64().unwrap_or_default().saturating_add(1);
        path += &format!("#{number}");
    }
    (!path.is_empty()).then_some(path)
}

/// The `timeout` of a file or a step, if a routine can have it.
fn timeout(json: &Value) -> Option<Duration> {
    let length = Duration::from_millis(json["timeout"].as_u64()?);
    (!length.is_zero() && length <= LONGEST_TIMEOUT).then_some(length)
}
