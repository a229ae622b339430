//! One command of a test, and the steps for the commands that work on an element.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::domain::convert::outcome::Omission;
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{
    Action, Check, Click, Condition, Gesture, KeyPress, Modifiers, NameMatch, Offset, Reading,
    Step, Target, Template, is_name,
};

/// The starts of the names of checks. All become `expect`, which waits and then fails the run.
const CHECK_PREFIXES: [&str; 3] = ["assert", "verify", "waitFor"];

/// The buttons that submit a form.
const SUBMIT_BUTTONS: &str = "button:not([type]), [type=submit]";

/// A command, with the IDE's names for its parts.
pub struct Command<'a> {
    pub name: &'a str,
    /// The first argument, which is usually a locator.
    pub target: String,
    /// The second argument.
    pub value: String,
    /// The other locators that the IDE found for the element.
    other_locators: &'a Value,
}

impl<'a> Command<'a> {
    /// Reads a command. `renamed` has each `${old}` in its arguments that must become `${new}`.
    pub fn new(json: &'a Value, renamed: &BTreeMap<String, String>) -> Self {
        let argument = |field| {
            let mut text = json.text(field).to_owned();
            for (old, new) in renamed {
                text = text.replace(old, new);
            }
            text
        };

        Self {
            name: json.text("command"),
            target: argument("target"),
            value: argument("value"),
            other_locators: &json["targets"],
        }
    }

    /// Whether it is a click on an `<option>`, going by the end of its locator.
    pub fn clicks_option(&self) -> bool {
        let last_part = self
            .target
            .rsplit(['=', ' ', '/'])
            .next()
            .unwrap_or_default();
        self.name == "click" && last_part.starts_with("option")
    }

    /// The steps for a command that works on an element. Any other is [`Omission::UnknownStep`].
    pub fn element_steps(&self, secrets: &mut Secrets) -> Result<Vec<Step>, Omission> {
        match self.name {
            "sendKeys" => self.send_keys(secrets),
            "storeAttribute" => {
                let (element, attribute) =
                    self.target.rsplit_once('@').ok_or(Omission::NoAttribute)?;
                Ok(vec![step_on(
                    locator(element)?,
                    self.reading(Some(attribute))?,
                )])
            }
            "submit" => {
                let click = Gesture::Click(Click::Single, Modifiers::NONE, None);
                let mut step = step_on(Target::named("css", SUBMIT_BUTTONS), click);
                step.within = Some(locator(&self.target)?);
                Ok(vec![step])
            }
            _ => {
                let gesture = self.gesture(secrets)?;
                Ok(vec![step_on(locator(&self.target)?, gesture)])
            }
        }
    }

    fn gesture(&self, secrets: &mut Secrets) -> Result<Gesture, Omission> {
        Ok(match self.name {
            "click" => Gesture::Click(Click::Single, Modifiers::NONE, None),
            "clickAt" => Gesture::Click(Click::Single, Modifiers::NONE, self.offset()),
            "doubleClick" => Gesture::Click(Click::Double, Modifiers::NONE, None),
            "doubleClickAt" => Gesture::Click(Click::Double, Modifiers::NONE, self.offset()),
            "mouseOver" => Gesture::Hover,
            "type" | "editContent" => Gesture::Fill(self.typed(&self.value, secrets)?),
            "select" => self.select()?,
            "check" => Gesture::Check(true),
            "uncheck" => Gesture::Check(false),
            "dragAndDropToObject" => Gesture::Drag(None, locator(&self.value)?, None),
            "storeText" | "storeValue" => self.reading(None)?,
            _ => Gesture::Expect(self.check()?),
        })
    }

    fn offset(&self) -> Option<Offset> {
        let (x, y) = self.value.split_once(',')?;
        Some((x.trim().parse().ok()?, y.trim().parse().ok()?))
    }

    /// What to enter for `text`, which is a secret if the field looks like one for a password.
    fn typed(&self, text: &str, secrets: &mut Secrets) -> Result<Template, Omission> {
        // A variable's name, as in `${pw}`, says as much about the field as its locators do.
        let is_variable = self.value.starts_with("${");
        let variable = if is_variable { &self.value } else { "" };
        let field_hints = format!("{} {} {variable}", self.target, self.other_locators);

        Ok(secrets.conceal(template(text)?, &field_hints))
    }

    fn select(&self) -> Result<Gesture, Omission> {
        match self.value.split_once('=') {
            // `select` goes by an option's label, and `fill` can go by its value.
            Some(("value", value)) => Ok(Gesture::Fill(template(value)?)),
            Some(("index" | "id", _)) => Err(Omission::UnknownStep),
            _ => {
                let label = template(self.value.trim_start_matches("label="))?;
                Ok(Gesture::Select(vec![label]))
            }
        }
    }

    fn reading(&self, attribute: Option<&str>) -> Result<Gesture, Omission> {
        if !is_name(&self.value) {
            return Err(Omission::BadVariableName);
        }

        Ok(Gesture::Read(Reading {
            name: self.value.clone(),
            attribute: attribute.map(str::to_owned),
            ..Reading::default()
        }))
    }

    fn check(&self) -> Result<Check, Omission> {
        let subject = CHECK_PREFIXES
            .iter()
            .find_map(|prefix| self.name.strip_prefix(prefix))
            .ok_or(Omission::UnknownStep)?;

        let condition = match subject {
            "ElementPresent" | "ElementVisible" => return Ok(Check::Present),
            "ElementNotPresent" | "ElementNotVisible" => return Ok(Check::Absent),
            "Text" | "Value" | "SelectedLabel" => Condition::equal_to(template(&self.value)?),
            "NotText" => {
                Condition::parse(&format!("!= {}", self.value)).map_err(Omission::BadCondition)?
            }
            "Checked" => Condition::equal_to(Template::text("true")),
            "NotChecked" => Condition::equal_to(Template::text("false")),
            _ => return Err(Omission::UnknownStep),
        };
        Ok(Check::Is(condition))
    }

    /// `sendKeys` mixes text with key presses, as in `Acme${KEY_ENTER}`. Each piece is a step.
    fn send_keys(&self, secrets: &mut Secrets) -> Result<Vec<Step>, Omission> {
        let field = locator(&self.target)?;
        let mut steps = Vec::new();

        for (index, piece) in self.value.split("${KEY_").enumerate() {
            let (pressed, text) = match piece.split_once('}') {
                Some(name_and_text) if index > 0 => name_and_text,
                _ => ("", piece),
            };

            if !pressed.is_empty() {
                steps.push(step_on(field.clone(), Gesture::Press(key_press(pressed)?)));
            }
            if !text.is_empty() {
                steps.push(step_on(
                    field.clone(),
                    Gesture::Type(self.typed(text, secrets)?),
                ));
            }
        }
        Ok(steps)
    }
}

/// Reads an argument. The IDE writes variables as routines do.
pub fn template(text: &str) -> Result<Template, Omission> {
    Template::parse(text).map_err(|_| Omission::BadVariable)
}

fn step_on(target: Target, gesture: Gesture) -> Step {
    Step::new(Action::On(target, gesture))
}

/// Reads the name in `${KEY_NAME}`.
fn key_press(name: &str) -> Result<KeyPress, Omission> {
    let spelled_out = name
        .replace("BKSP", "Backspace")
        .replace("PGUP", "PageUp")
        .replace("PGDN", "PageDown")
        .replace('_', "");
    Ok(KeyPress::parse(&spelled_out)?)
}

/// Reads a locator, such as `id=total`, or an XPath with no prefix.
fn locator(written: &str) -> Result<Target, Omission> {
    if written.starts_with(['/', '(']) {
        return target("xpath", written);
    }

    let (strategy, value) = written.split_once('=').ok_or(Omission::UnknownLocator)?;
    match strategy {
        "id" | "name" => {
            let escaped = value.replace('\\', "\\\\").replace('\'', "\\'");
            target("css", &format!("[{strategy}='{escaped}']"))
        }
        "css" | "xpath" => target(strategy, value),
        "linkText" | "link" => target("link", value),
        "partialLinkText" if !value.contains('"') => {
            target("xpath", &format!("//a[contains(., \"{value}\")]"))
        }
        _ => Err(Omission::UnknownLocator),
    }
}

fn target(role: &str, name: &str) -> Result<Target, Omission> {
    Ok(Target {
        name_match: NameMatch::Whole,
        role: role.to_owned(),
        names: vec![template(name)?],
        nth: None,
    })
}
