//! One command of a test, and the steps for the commands that work on an element.

use std::time::Duration;

use serde_json::Value;

use super::locator::{choice, last_tag, locator};
use super::variables::{Variables, template};
use crate::domain::convert::outcome::Omission;
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{
    Action, Check, Click, Condition, Gesture, KeyPress, LONGEST_TIMEOUT, Modifiers, Offset,
    Reading, Step, Target, Template,
};

/// The starts of the names of checks. All become `expect`, which waits and then fails the run.
const CHECK_PREFIXES: [&str; 3] = ["assert", "verify", "waitFor"];

/// The buttons that submit a form.
const SUBMIT_BUTTONS: &str = "button:not([type]), [type=submit]";
const MODIFIER_KEYS: [&str; 6] = ["CTRL", "CONTROL", "SHIFT", "ALT", "META", "COMMAND"];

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
    pub fn new(json: &'a Value, variables: &Variables) -> Self {
        Self {
            name: json.text("command"),
            target: variables.renamed_in(json.text("target").trim()),
            // In the IDE, a backslash and an `n` are a line break.
            value: variables.renamed_in(&json.text("value").trim().replace("\\n", "\n")),
            other_locators: &json["targets"],
        }
    }

    /// Whether it is a click on an `<option>`, going by the end of its locator.
    pub fn clicks_option(&self) -> bool {
        let is_option = |written| last_tag(written).as_deref() == Some("option");
        self.name == "click"
            && (is_option(&self.target) || self.listed_with(&self.target).any(is_option))
    }

    /// The locators that were found for the recorded element, unless `written` has been edited to
    /// mean another.
    fn listed_with(&self, written: &str) -> impl Iterator<Item = &str> {
        let pairs = self.other_locators.as_array().into_iter().flatten();
        let listed = pairs.filter_map(|pair| pair[0].as_str());
        let is_listed = listed.clone().any(|other| other == written);
        listed.filter(move |_| is_listed)
    }

    /// The steps for a command that works on an element. Any other is [`Omission::UnknownStep`].
    pub fn element_steps(
        &self,
        secrets: &mut Secrets,
        variables: &mut Variables,
    ) -> Result<Vec<Step>, Omission> {
        let step = match self.name {
            "type" | "editContent" | "sendKeys" => return self.typing(secrets, variables),
            "storeText" | "storeValue" => self.reading(&self.target, None, variables)?,
            "storeAttribute" => {
                let (element, attribute) =
                    self.target.rsplit_once('@').ok_or(Omission::NoAttribute)?;
                self.reading(element, Some(attribute), variables)?
            }
            "submit" => {
                let click = Gesture::Click(Click::Single, Modifiers::NONE, None);
                Step {
                    within: Some(locator(&self.target)?),
                    ..Step::new(Action::On(Target::named("css", SUBMIT_BUTTONS), click))
                }
            }
            _ => Step {
                timeout: self.time_allowed(),
                ..self.step_on(&self.target, self.gesture()?)?
            },
        };
        Ok(vec![step])
    }

    /// Selenium takes a locator's first match, and turns to the other locators if there is none.
    fn step_on(&self, written: &str, gesture: Gesture) -> Result<Step, Omission> {
        let target = locator(written)?;
        let is_about_one = !matches!(gesture, Gesture::Expect(Check::Absent));

        let others = self.listed_with(written).filter(|_| is_about_one);
        let also = others.filter_map(|other| locator(other).ok());

        Ok(Step {
            also: also.filter(|other| *other != target).collect(),
            takes_first: is_about_one,
            ..Step::new(Action::On(target, gesture))
        })
    }

    /// How long a command such as `waitForElementVisible` may wait.
    fn time_allowed(&self) -> Option<Duration> {
        let length = Duration::from_millis(self.value.parse().ok()?);
        let is_usable = !length.is_zero() && length <= LONGEST_TIMEOUT;
        (self.name.starts_with("waitForElement") && is_usable).then_some(length)
    }

    fn gesture(&self) -> Result<Gesture, Omission> {
        Ok(match self.name {
            "click" => Gesture::Click(Click::Single, Modifiers::NONE, None),
            "clickAt" => Gesture::Click(Click::Single, Modifiers::NONE, self.offset()),
            "doubleClick" => Gesture::Click(Click::Double, Modifiers::NONE, None),
            "doubleClickAt" => Gesture::Click(Click::Double, Modifiers::NONE, self.offset()),
            "mouseOver" => Gesture::Hover,
            "select" => choice(&self.value)?,
            "check" => Gesture::Check(true),
            "uncheck" => Gesture::Check(false),
            "dragAndDropToObject" => Gesture::Drag(None, locator(&self.value)?, None),
            _ => Gesture::Expect(self.check()?),
        })
    }

    fn offset(&self) -> Option<Offset> {
        let (x, y) = self.value.split_once(',')?;
        Some((x.trim().parse().ok()?, y.trim().parse().ok()?))
    }

    fn reading(
        &self,
        element: &str,
        attribute: Option<&str>,
        variables: &mut Variables,
    ) -> Result<Step, Omission> {
        let reading = Reading {
            name: variables.read_from_page(&self.value)?,
            attribute: attribute.map(str::to_owned),
            ..Reading::default()
        };
        self.step_on(element, Gesture::Read(reading))
    }

    /// What a check is about, such as `Text` for `verifyText`.
    pub fn checked(&self) -> Option<&str> {
        CHECK_PREFIXES
            .iter()
            .find_map(|prefix| self.name.strip_prefix(prefix))
    }

    fn check(&self) -> Result<Check, Omission> {
        let condition = match self.checked().ok_or(Omission::UnknownStep)? {
            "ElementPresent" | "ElementVisible" => return Ok(Check::Present),
            "ElementNotPresent" | "ElementNotVisible" => return Ok(Check::Absent),
            "Text" | "Value" | "SelectedLabel" => Condition::equal_to(template(&self.value)?),
            "NotText" | "NotValue" | "NotSelectedLabel" => {
                Condition::parse(&format!("!= {}", self.value)).map_err(Omission::BadCondition)?
            }
            "Checked" => Condition::equal_to(Template::text("true")),
            "NotChecked" => Condition::equal_to(Template::text("false")),
            _ => return Err(Omission::UnknownStep),
        };
        Ok(Check::Is(condition))
    }

    /// Text may be mixed with key presses, as in `Acme${KEY_ENTER}`. Each piece is a step, and all
    /// commands but `sendKeys` begin by emptying the field.
    fn typing(&self, secrets: &mut Secrets, variables: &Variables) -> Result<Vec<Step>, Omission> {
        let mut gestures = Vec::new();
        for (index, piece) in self.value.split("${KEY_").enumerate() {
            let (pressed, text) = match piece.split_once('}') {
                Some(name_and_text) if index > 0 => name_and_text,
                _ => ("", piece),
            };

            if !pressed.is_empty() {
                gestures.push(Gesture::Press(key_press(pressed)?));
            }
            if index == 0 && self.name != "sendKeys" {
                gestures.push(Gesture::Fill(self.typed(text, secrets, variables)?));
            } else if !text.is_empty() {
                gestures.push(Gesture::Type(self.typed(text, secrets, variables)?));
            }
        }
        gestures
            .into_iter()
            .map(|gesture| self.step_on(&self.target, gesture))
            .collect()
    }

    /// What to enter for `text`, which is a secret if the field looks like one for a password.
    fn typed(
        &self,
        text: &str,
        secrets: &mut Secrets,
        variables: &Variables,
    ) -> Result<Template, Omission> {
        let typed = template(text)?;
        if typed.variables().any(|name| variables.is_from_page(name)) {
            return Ok(typed);
        }

        // A variable's name, as in `${pw}`, says as much about the field as its locators do.
        let names = Vec::from_iter(typed.variables()).join(" ");
        let field_hints = format!("{} {} {names}", self.target, self.other_locators);
        Ok(secrets.conceal(typed, &field_hints))
    }
}

/// Reads the name in `${KEY_NAME}`.
fn key_press(name: &str) -> Result<KeyPress, Omission> {
    if MODIFIER_KEYS
        .iter()
        .any(|modifier| name.ends_with(modifier))
    {
        return Err(Omission::HeldKey);
    }
    let spelled_out = name
        .replace("BKSP", "Backspace")
        .replace("PGUP", "PageUp")
        .replace("PGDN", "PageDown")
        .replace('_', "");
    Ok(KeyPress::parse(&spelled_out)?)
}
