//! Writes a routine as the Recorder's JSON.
//!
//! A step that has no equivalent becomes one that fails, so that a replay can't pass without it.

use std::time::Duration;

use serde_json::{Value, json};

use super::keyboard::press_steps;
use super::selectors;
use crate::domain::convert::blocks::blocks;
use crate::domain::convert::outcome::Converted;
use crate::domain::routine::{
    Action, Check, Click, Gesture, Modifiers, Offset, Routine, Step, Template, Values,
};

const DEFAULT_VIEWPORT: (u32, u32) = (1280, 800);

/// Where to click an element of unknown size: just inside its corner.
const DEFAULT_OFFSET: Offset = (4, 4);

/// The time-out of a step that stands for one with no equivalent. It can only fail, so it is short.
const FAILING_STEP_TIMEOUT: Duration = Duration::from_millis(100);

/// A routine, with its `use` steps expanded, as the text of a Recorder file.
pub fn export(name: &str, routine: &Routine) -> Converted<String> {
    let values = default_values(routine);
    let mut notes = placeholder_notes(&values);
    let mut exported = vec![set_viewport(routine)];

    let steps = with_used_steps_lifted(&routine.steps);
    for block in blocks(&steps, 1) {
        let number = block.number;
        let verb = block.step.verb();
        if verb == "use" && !block.goes_by_values() {
            continue;
        }

        let writer = StepWriter {
            step: block.step,
            previous: steps[..number - 1].last(),
            values: &values,
        };
        if let Some(equivalent) = writer.steps().filter(|_| !block.goes_by_values()) {
            exported.extend(equivalent);
        } else if verb == "read" {
            notes.push(format!(
                "step {number} (read): left out, as the Recorder keeps no outputs"
            ));
        } else {
            notes.push(format!(
                "step {number} ({verb}): it has no equal in the Recorder, so a replay fails there \
                 until you replace it"
            ));
            exported.push(failing_step(number));
        }
    }

    let title = routine.goal.as_deref().unwrap_or(name);
    Converted {
        result: format!("{:#}\n", json!({ "title": title, "steps": exported })),
        notes,
    }
}

/// Each input's default. Secrets, dates and inputs with no default get a placeholder.
fn default_values(routine: &Routine) -> Values {
    let mut values = Values::default();

    for input in &routine.inputs {
        let value = match &input.default {
            Some(default) if input.format.is_none() => default.clone(),
            _ => format!("${{{}}}", input.name),
        };
        values.variables.insert(input.name.clone(), value);
    }
    for name in routine.secrets() {
        values
            .secrets
            .insert(name.to_owned(), format!("${{secrets.{name}}}"));
    }
    values
}

fn placeholder_notes(values: &Values) -> Vec<String> {
    let all = values.variables.values().chain(values.secrets.values());
    all.filter(|value| value.starts_with("${"))
        .map(|placeholder| {
            format!(
                "the Recorder has no inputs or secrets: replace {placeholder} before you replay it"
            )
        })
        .collect()
}

/// The same steps, with those of each used routine after its `use` and not inside it.
fn with_used_steps_lifted(steps: &[Step]) -> Vec<Step> {
    let mut steps = steps.to_vec();
    for step in &mut steps {
        if matches!(step.action, Action::Use(..)) {
            step.inner = 0;
        }
    }
    steps
}

fn set_viewport(routine: &Routine) -> Value {
    let (width, height) = routine.browser.viewport.unwrap_or(DEFAULT_VIEWPORT);
    json!({
        "type": "setViewport",
        "width": width,
        "height": height,
        "deviceScaleFactor": 1,
        "isMobile": false,
        "hasTouch": false,
        "isLandscape": false,
    })
}

fn failing_step(number: usize) -> Value {
    json!({
        "type": "waitForExpression",
        "expression": format!("false /* step {number} was not exported */"),
        "timeout": FAILING_STEP_TIMEOUT.as_millis(),
    })
}

/// Writes one step. Each method gives `None` where the Recorder has no equivalent.
struct StepWriter<'a> {
    step: &'a Step,
    previous: Option<&'a Step>,
    values: &'a Values,
}

impl StepWriter<'_> {
    /// The Recorder's steps for the action, and for what must follow it.
    fn steps(&self) -> Option<Vec<Value>> {
        let step = self.step;
        if self.needs_what_the_recorder_lacks() {
            return None;
        }

        let mut steps = self.action()?;
        if step.triggers() && step.effect().is_some_and(|effect| effect.loads) {
            let trigger = steps.iter_mut().rfind(|each| each["type"] != "keyUp")?;
            trigger["assertedEvents"] = json!([{ "type": "navigation" }]);
        }

        if let Some(awaited) = &step.then.see {
            let selectors = selectors::of_awaited(awaited, self.values)?;
            steps.push(json!({ "type": "waitForElement", "selectors": selectors }));
        }
        if let Some(part) = &step.then.address {
            let expression = format!(
                "location.href.includes({})",
                json!(part.render(self.values))
            );
            steps.push(json!({ "type": "waitForExpression", "expression": expression }));
        }
        Some(steps)
    }

    fn needs_what_the_recorder_lacks(&self) -> bool {
        let step = self.step;
        let opens_tab = step.effect().is_some_and(|effect| effect.opens_tab);
        let mut variables = step.templates().into_iter().flat_map(Template::variables);
        let uses_output = variables.any(|name| !self.values.variables.contains_key(name));

        step.frame.is_some()
            || !step.dialogs.is_empty()
            || step.optional
            || opens_tab
            || uses_output
    }

    fn action(&self) -> Option<Vec<Value>> {
        match &self.step.action {
            Action::Open(address) => {
                let url = url::Url::parse(&address.render(self.values)).ok()?;
                Some(vec![json!({ "type": "navigate", "url": url.as_str() })])
            }
            Action::Close => Some(vec![json!({ "type": "close" })]),
            Action::Press(pressed) => Some(press_steps(pressed.modifiers, &pressed.name)),
            Action::On(_, gesture) => self.gesture(gesture),
            _ => None,
        }
    }

    fn gesture(&self, gesture: &Gesture) -> Option<Vec<Value>> {
        // The Recorder presses wherever the focus is, which the previous step has to have set.
        let has_focus = self.previous.and_then(Step::target) == self.step.target();

        Some(match gesture {
            Gesture::Press(pressed) if has_focus => press_steps(pressed.modifiers, &pressed.name),
            Gesture::Click(kind, Modifiers::NONE, at) => vec![self.click(*kind, *at)?],
            Gesture::Check(wanted) => self.check(*wanted)?,
            Gesture::Hover => vec![self.on_target("hover", json!({}))?],
            Gesture::Fill(text) | Gesture::Type(text) => {
                vec![self.on_target("change", json!({ "value": text.render(self.values) }))?]
            }
            Gesture::Select(labels) if let [label] = labels.as_slice() => self.select(label)?,
            Gesture::Expect(Check::Present) => vec![self.on_target("waitForElement", json!({}))?],
            Gesture::Expect(Check::Absent) => {
                vec![self.on_target("waitForElement", json!({ "visible": false }))?]
            }
            _ => return None,
        })
    }

    /// A Recorder step with `fields`, of this type and with the target's selectors.
    fn on_target(&self, step_type: &str, mut fields: Value) -> Option<Value> {
        fields["type"] = step_type.into();
        fields["selectors"] = selectors::of_step(self.step, self.values)?;
        Some(fields)
    }

    fn click(&self, kind: Click, at: Option<Offset>) -> Option<Value> {
        let (step_type, button) = match kind {
            Click::Single => ("click", "primary"),
            Click::Double => ("doubleClick", "primary"),
            Click::Right => ("click", "secondary"),
        };
        let centre = self.step.fingerprint().map(|recorded| {
            let [_, _, width, height] = recorded.element.rect;
            (width / 2, height / 2)
        });
        let (x, y) = at.or(centre).unwrap_or(DEFAULT_OFFSET);

        self.on_target(
            step_type,
            json!({ "button": button, "offsetX": x, "offsetY": y }),
        )
    }

    /// The Recorder can only click, so it first makes sure that a click is what the box needs.
    fn check(&self, wanted: bool) -> Option<Vec<Value>> {
        let recorded = self.step.fingerprint();
        let is_native = recorded.is_none_or(|recorded| recorded.element.tag == "input");
        let state_before = if is_native {
            json!({ "checked": !wanted })
        } else {
            json!({ "ariaChecked": (!wanted).to_string() })
        };

        Some(vec![
            self.on_target("waitForElement", json!({ "properties": state_before }))?,
            self.click(Click::Single, None)?,
        ])
    }

    /// A `change` needs the option's value, and a routine knows only its label. So this opens the
    /// list and types the label, as far as the Recorder's keyboard has its letters.
    fn select(&self, label: &Template) -> Option<Vec<Value>> {
        let mut steps = vec![self.click(Click::Single, None)?];
        for letter in label.render(self.values).chars().filter(char::is_ascii) {
            steps.extend(press_steps(Modifiers::NONE, &letter.to_string()));
        }
        steps.extend(press_steps(Modifiers::NONE, "Enter"));
        Some(steps)
    }
}
