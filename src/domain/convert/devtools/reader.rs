//! Reads the Recorder's JSON as a routine.

use std::time::Duration;

use serde_json::Value;
use url::{Position, Url};

use super::keyboard::Keyboard;
use super::targets::{self, Preference};
use crate::domain::convert::outcome::{Converted, LOOSE_EQUALITY, Omission};
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{
    Action, Check, Click, Condition, Gesture, LONGEST_TIMEOUT, Modifiers, Offset, Routine, Step,
    Template, parse_viewport,
};
use crate::domain::words::{excerpt, plain};

/// The properties of an element that an `expect` reads too.
const SHOWN_PROPERTIES: [&str; 4] = ["value", "textContent", "innerText", "checked"];

/// The routine for a Recorder file and its `steps`.
pub fn read(file: &Value, steps: &[Value]) -> Converted<Routine> {
    let mut reader = Reader::default();
    let mut notes = Vec::new();

    for (index, original) in steps.iter().enumerate() {
        let place = format!(
            "step {} ({})",
            index + 1,
            excerpt(original.text("type"), 40)
        );
        match reader.step(steps, index) {
            Ok(Some(step)) => reader.add_step(step, original),
            Ok(None) => {}
            Err(omission) => {
                let (note, placeholder) = omission.account(&place);
                notes.push(note);
                reader.routine.steps.extend(placeholder);
            }
        }
        for note in reader.step_notes.drain(..) {
            notes.push(format!("{place}: {note}"));
        }
    }

    let mut routine = reader.routine;
    reader.secrets.scrub(&mut routine.steps);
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
    /// The routine's step for the one at `index`, or `None` if it needs none.
    fn step(&mut self, steps: &[Value], index: usize) -> Result<Option<Step>, Omission> {
        let step = &steps[index];
        let converted = match step.text("type") {
            "navigate" => Step::new(navigate(step)?),
            "click" => self.click(step, button(step)?)?,
            "doubleClick" => self.click(step, Click::Double)?,
            "hover" => step_on(step, Preference::Readable, Gesture::Hover)?,
            "change" => self.change(step)?,
            "close" => Step::new(Action::Close),
            "waitForElement" => self.wait_for_element(step)?,
            "keyDown" | "keyUp" => {
                let press = self.keyboard.read(steps, index)?;
                return Ok(press.map(Action::Press).map(Step::new));
            }
            "setViewport" => {
                self.set_viewport(step)?;
                return Ok(None);
            }
            "scroll" => return Err(Omission::Scroll),
            "waitForExpression" => return Err(Omission::Script),
            "emulateNetworkConditions" => return Err(Omission::Throttling),
            _ => return Err(Omission::UnknownStep),
        };
        Ok(Some(converted))
    }

    /// Adds a step to the routine, in the tab and frame of the Recorder's step `original`.
    fn add_step(&mut self, mut step: Step, original: &Value) {
        // The Recorder gives a popup or a cross-site frame as a step's `target`. A replay gets
        // into either by itself, so only the way back needs a step.
        let is_elsewhere = original["target"]
            .as_str()
            .is_some_and(|page| page != "main");
        if self.is_elsewhere && !is_elsewhere {
            self.routine.steps.push(Step::new(Action::Tab(1)));
        }
        self.is_elsewhere = is_elsewhere && step.action != Action::Close;

        // A frame's navigation leaves the tab's address as it is.
        let is_top_page = !is_elsewhere && frame(original).is_none();
        if original["assertedEvents"][0].is_object() && original["type"] != "navigate" {
            step.then.address = awaited_address(original).filter(|_| is_top_page);
            if step.then.address.is_none() {
                let note = "the page that it leads to is not checked; give it a `then`";
                self.step_notes.push(note.to_owned());
            }
        }

        self.routine.steps.push(Step {
            frame: if is_elsewhere { None } else { frame(original) },
            timeout: timeout(original),
            ..step
        });
    }

    fn click(&self, step: &Value, kind: Click) -> Result<Step, Omission> {
        // A middle click opens a link in a new tab, as a click with Control does.
        let holding = if step["button"] == "auxiliary" {
            Modifiers::parse("Control")?
        } else {
            self.keyboard.modifiers()
        };

        let gesture = Gesture::Click(kind, holding, canvas_offset(step));
        step_on(step, Preference::Readable, gesture)
    }

    fn change(&mut self, step: &Value) -> Result<Step, Omission> {
        let typed = Template::text(step.text("value"));
        let mut fill = step_on(step, Preference::Readable, Gesture::Fill(typed))?;
        self.drop_steps_leading_to(&fill);

        if let Action::On(_, Gesture::Fill(value)) = &mut fill.action {
            *value = self
                .secrets
                .conceal(value.clone(), &step["selectors"].to_string());
        }
        Ok(fill)
    }

    /// Drops the click that focused a field, and the fills of the values that it held on the way.
    /// Fields of one name differ in their other targets.
    fn drop_steps_leading_to(&mut self, fill: &Step) {
        let leads_to_fill = |step: &mut Step| {
            let is_same_field = (step.target(), &step.within, &step.also)
                == (fill.target(), &fill.within, &fill.also);
            is_same_field && matches!(step.verb(), "click" | "fill")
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

    fn wait_for_element(&mut self, original: &Value) -> Result<Step, Omission> {
        let text = stated_text(original)?;
        if text
            .as_deref()
            .is_some_and(|text| self.secrets.are_in(text))
        {
            return Err(Omission::ExposesPassword);
        }
        self.step_notes
            .extend(text.as_ref().map(|_| LOOSE_EQUALITY.to_owned()));

        let check = match (count_check(original)?, text) {
            (check, None) => check,
            (Check::Present, Some(text)) => Check::Is(Condition::equal_to(Template::text(&text))),
            (_, Some(_)) => return Err(Omission::Unchecked("properties")),
        };
        let counts = matches!(check, Check::Absent | Check::Count(_));

        let mut step = step_on(original, Preference::Exact, Gesture::Expect(check))?;
        step.takes_first = matches!(step.gesture(), Some(Gesture::Expect(Check::Is(_))));
        if counts {
            step.also.clear();
        }
        Ok(step)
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
}

fn step_on(original: &Value, preference: Preference, gesture: Gesture) -> Result<Step, Omission> {
    targets::step_on(original, preference, gesture).ok_or(Omission::NoSelector)
}

/// The part of the address that a step's asserted navigation must reach on every run. That ends
/// before any query, and before any segment with a digit, which may be a new record's id.
fn awaited_address(original: &Value) -> Option<Template> {
    let mut events = original["assertedEvents"].as_array()?.iter();
    let url = events.find_map(|event| Url::parse(event.text("url")).ok())?;

    let path = url[Position::BeforePath..].split('?').next()?;
    let steady: String = path
        .split_inclusive('/')
        .take_while(|segment| !segment.contains(char::is_numeric))
        .collect();
    (steady.len() > 1).then(|| Template::text(&steady))
}

/// The text, value or tick that a `waitForElement` asks for.
fn stated_text(original: &Value) -> Result<Option<String>, Omission> {
    let stated = |name| Vec::from_iter(original[name].as_object().into_iter().flatten());
    if !stated("attributes").is_empty() {
        return Err(Omission::Unchecked("attributes"));
    }
    match stated("properties")[..] {
        [] => Ok(None),
        [(name, value)] if SHOWN_PROPERTIES.contains(&name.as_str()) => Ok(Some(plain(value))),
        _ => Err(Omission::Unchecked("properties")),
    }
}

fn navigate(step: &Value) -> Result<Action, Omission> {
    let address = step.text("url");
    if address.starts_with("about:") || address.starts_with("chrome:") {
        return Err(Omission::BrowserPage);
    }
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

/// How many matches a `waitForElement` waits for.
fn count_check(step: &Value) -> Result<Check, Omission> {
    // In the Recorder, `visible: false` negates the whole condition.
    let operator = match (
        step["operator"].as_str().unwrap_or(">="),
        step["visible"] == false,
    ) {
        ("==", false) => "=",
        ("==", true) => "!=",
        (">=", true) => "<",
        ("<=", true) => ">",
        (other, _) => other,
    };

    match (operator, step["count"].as_u64().unwrap_or(1)) {
        (">=", 1) => Ok(Check::Present),
        ("<" | "!=", 1) => Ok(Check::Absent),
        (_, count) => Condition::parse(&format!("{operator} {count}"))
            .map(Check::Count)
            .map_err(Omission::BadCondition),
    }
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
