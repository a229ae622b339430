//! Goes through a test's commands, and through the tests that it runs.

use std::time::Duration;

use serde_json::Value;

use super::command::Command;
use super::dialogs::Dialogs;
use super::flow::{self, Numbered};
use super::locator::{address, locator};
use super::place::Place;
use super::script::{self, Comparison};
use super::variables::{Variables, template};
use crate::domain::convert::outcome::{Converted, LOOSE_EQUALITY, Omission};
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{
    Action, Check, Condition, Gesture, LONGEST_TIMEOUT, Routine, Step, Target, Template,
    parse_viewport,
};
use crate::domain::timing::STEP_TIMEOUT;
use crate::domain::words::excerpt;

// Tests can run one another in a circle, so `run` and blocks are followed only within these limits.
const DEEPEST: usize = 8;
const MOST_COMMANDS: usize = 20_000;
/// A `times` of more is not written out.
const MOST_REPEATS: usize = 20;

const ONLY_ON_SHOW: &str = "an element counts as present only while it is on show";

/// A test's commands.
pub fn commands(test: &Value) -> &[Value] {
    test["commands"].as_array().map_or(&[], Vec::as_slice)
}

/// The steps and stored inputs of `test`, which is one of a project's `tests`.
pub fn read_test(test: &Value, tests: &[Value], base_address: &str) -> Converted<Routine> {
    let mut reader = Reader {
        base_address,
        tests,
        ..Reader::default()
    };
    let mut steps = reader.read_test(test, Scope::default());
    reader.secrets.scrub(&mut steps);

    let mut inputs = reader.variables.inputs;
    reader.secrets.scrub_variables(&mut inputs, &mut steps);

    Converted {
        result: Routine {
            inputs,
            steps,
            ..reader.routine
        },
        notes: reader.notes,
    }
}

#[derive(Default)]
struct Reader<'a> {
    /// What relative addresses start from.
    base_address: &'a str,
    tests: &'a [Value],
    /// Its settings.
    routine: Routine,
    notes: Vec<String>,
    secrets: Secrets,
    place: Place,
    variables: Variables,
    dialogs: Dialogs,
    /// How long the test has paused since its last step.
    paused: Duration,
    commands_read: usize,
}

/// Where some commands stand.
#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    test: &'a str,
    /// How many blocks and `run` commands they are inside.
    depth: usize,
    is_in_branch: bool,
}

/// What a count that is stored is of, while the next command may ask about it.
struct Counted<'a> {
    variable: &'a str,
    target: Target,
}

impl<'a> Reader<'a> {
    fn read_test(&mut self, test: &'a Value, scope: Scope<'a>) -> Vec<Step> {
        let numbered: Vec<_> = (1..).zip(commands(test)).collect();
        let test = test.text("name");
        self.read_commands(&numbered, Scope { test, ..scope })
    }

    fn read_commands(&mut self, mut commands: &[Numbered<'a>], scope: Scope<'a>) -> Vec<Step> {
        let mut steps = Vec::new();
        while let Some(&(number, json)) = commands.first() {
            self.commands_read += 1;
            if let Err(omission) = self.read_next(&mut commands, scope, &mut steps) {
                let (note, placeholder) = omission.account(&place_of(number, json, scope));
                self.note(note);
                steps.extend(placeholder);
            }
            if json["opensWindow"] == true {
                self.place.name_new_window(json.text("windowHandleName"));
            }
        }
        steps
    }

    fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Takes the first command, with those that belong to it, and adds their steps.
    fn read_next(
        &mut self,
        commands: &mut &[Numbered<'a>],
        scope: Scope<'a>,
        steps: &mut Vec<Step>,
    ) -> Result<(), Omission> {
        let counted = self.take_count(commands);
        let click_length = flow::length_of_click(commands);
        let (_, json) = commands[0];
        *commands = &commands[click_length.unwrap_or(1)..];
        let mut command = Command::new(json, &self.variables);
        if counted.is_some() {
            self.note(ONLY_ON_SHOW.to_owned());
        }

        if flow::starts_block(json) {
            let (inside, after) = flow::split_at_end(commands);
            *commands = after;
            steps.extend(self.block(&command, inside, counted, scope)?);
        } else if command.name == "run" {
            let inner = self.deeper(scope).ok_or(Omission::UnknownTest)?;
            steps.extend(self.read_test(self.test_named(&json["target"])?, inner));
        } else if let Some(counted) = counted {
            let condition = Condition::equal_to(template(&command.value)?);
            let check = Gesture::Expect(Check::Count(condition));
            steps.push(self.placed(Step::new(Action::On(counted.target, check)), json));
        } else if !self.dialogs.follow(&command, steps.last_mut())? {
            if click_length.is_some() {
                // The IDE may note the click as well.
                let is_noted = |(_, next): &Numbered<'_>| {
                    next["command"] == "click" && next["target"] == json["target"]
                };
                command.name = if commands.first().is_some_and(is_noted) {
                    ""
                } else {
                    "click"
                };
            }
            for step in self.steps(&command, steps.last(), scope)? {
                steps.push(self.placed(step, json));
            }
        }
        Ok(())
    }

    /// Takes a command that stores a count, if the very next one asks about that and no more.
    fn take_count(&self, commands: &mut &[Numbered<'a>]) -> Option<Counted<'a>> {
        let [(_, store), (_, next), ..] = **commands else {
            return None;
        };
        let variable = store.text("value");
        let is_asked = match next.text("command") {
            "assert" | "verify" => next["target"] == variable,
            "if" => Comparison::parse(next.text("target"))
                .is_some_and(|asked| asked.variable == variable),
            _ => false,
        };
        let counts = matches!(
            store.text("command"),
            "storeXpathCount" | "storeElementCount"
        );
        if !(counts && is_asked) {
            return None;
        }

        let target = locator(&Command::new(store, &self.variables).target).ok()?;
        *commands = &commands[1..];
        Some(Counted { variable, target })
    }

    /// A step with its command's comment, its frame, and the time that the test paused before it.
    fn placed(&mut self, mut step: Step, json: &Value) -> Step {
        let comment = json.text("comment");
        if !comment.is_empty() {
            step.goal = Some(comment.to_owned());
        }
        if step.target().is_some() {
            step.frame = self.place.frame();
        }
        if !self.paused.is_zero() && !step.is_about_values() {
            let allowed = step.timeout.unwrap_or(STEP_TIMEOUT) + std::mem::take(&mut self.paused);
            step.timeout = Some(allowed.min(LONGEST_TIMEOUT));
        }
        step
    }

    fn deeper(&self, scope: Scope<'a>) -> Option<Scope<'a>> {
        let depth = scope.depth + 1;
        (depth <= DEEPEST && self.commands_read < MOST_COMMANDS).then_some(Scope { depth, ..scope })
    }

    fn test_named(&self, wanted: &Value) -> Result<&'a Value, Omission> {
        let mut tests = self.tests.iter();
        let found = tests.find(|test| test["name"] == *wanted || test["id"] == *wanted);
        found.ok_or(Omission::UnknownTest)
    }

    /// The steps of a condition or a loop. Taken without it, those inside could do harm.
    fn block(
        &mut self,
        start: &Command<'_>,
        inside: &[Numbered<'a>],
        counted: Option<Counted<'_>>,
        scope: Scope<'a>,
    ) -> Result<Vec<Step>, Omission> {
        let scope = self.deeper(scope).ok_or(Omission::ControlFlow)?;
        match (start.name, start.target.parse::<usize>()) {
            ("if" | "elseIf", _) => self.branches(start, inside, counted, scope),
            ("times", Ok(count @ ..=MOST_REPEATS)) => Ok((0..count)
                .flat_map(|_| self.read_commands(inside, scope))
                .collect()),
            _ => Err(Omission::ControlFlow),
        }
    }

    fn branches(
        &mut self,
        start: &Command<'_>,
        inside: &[Numbered<'a>],
        counted: Option<Counted<'_>>,
        scope: Scope<'a>,
    ) -> Result<Vec<Step>, Omission> {
        let (action, is_negated) =
            condition(&start.target, counted).ok_or(Omission::ControlFlow)?;
        if matches!(action, Action::If(_)) {
            self.note(LOOSE_EQUALITY.to_owned());
        }
        let step = self.placed(Step::new(action), &Value::Null);
        let scope = Scope {
            is_in_branch: true,
            ..scope
        };

        let (own, rest) = flow::split_at_else(inside);
        let own = self.read_commands(own, scope);
        let otherwise = match rest {
            [] => Vec::new(),
            [(_, first), rest @ ..] if first["command"] == "else" => {
                self.read_commands(rest, scope)
            }
            [(_, first), rest @ ..] => {
                self.block(&Command::new(first, &self.variables), rest, None, scope)?
            }
        };
        Ok(if is_negated {
            branch(step, otherwise, own)
        } else {
            branch(step, own, otherwise)
        })
    }

    /// A command's steps. One that only changes what other commands mean has none.
    fn steps(
        &mut self,
        command: &Command<'_>,
        last: Option<&Step>,
        scope: Scope<'_>,
    ) -> Result<Vec<Step>, Omission> {
        let types_its_value = matches!(command.name, "type" | "sendKeys");
        let shows_secret = |text: &str| {
            let names_one =
                |text: Template| text.variables().any(|name| self.secrets.has_variable(name));
            self.secrets.are_in(text) || template(text).is_ok_and(names_one)
        };
        if !types_its_value && shows_secret(&command.value) {
            return Err(Omission::ExposesPassword);
        }
        // After a `select`, the IDE also notes the click on the option, which says the same.
        let is_choice = |step: &Step| matches!(step.verb(), "select" | "fill");
        if last.is_some_and(is_choice) && command.clicks_option() {
            return Ok(Vec::new());
        }
        for difference in differences_of(command) {
            self.note(difference.to_owned());
        }

        let argument = command.target.as_str();
        let step = match command.name {
            "open" => {
                self.place.leave_frames();
                Step::new(Action::Open(address(argument, self.base_address)?))
            }
            "close" => Step::new(Action::Close),
            "selectWindow" => Step::new(Action::Tab(self.place.select_window(argument)?)),
            "assert" | "verify" => variable_check(&self.variables, command)?,
            _ if command.checked() == Some("Title") => {
                let condition = Condition::equal_to(template(argument)?);
                Step::new(Action::ExpectTitle(Check::Is(condition)))
            }
            _ => return self.other_steps(command, scope),
        };
        Ok(vec![step])
    }

    /// Follows a command that changes the reader's state, or else converts one on an element.
    fn other_steps(
        &mut self,
        command: &Command<'_>,
        scope: Scope<'_>,
    ) -> Result<Vec<Step>, Omission> {
        let argument = command.target.as_str();
        let mut store = |value: &str| {
            let step = self
                .variables
                .store(&command.value, value, scope.is_in_branch)?;
            Ok(Vec::from_iter(step))
        };

        match command.name {
            "" => {}
            "store" => return store(&argument.replace("\\n", "\n")),
            "executeScript" | "runScript" | "executeAsyncScript" => {
                return match script::returned_constant(argument) {
                    Some(constant) => store(constant),
                    None if script::only_scrolls(argument) => Err(Omission::Scroll),
                    None => Err(Omission::Script),
                };
            }
            "setWindowSize" => {
                let viewport = parse_viewport(argument).ok_or(Omission::BadViewport)?;
                self.routine.browser.viewport = Some(viewport);
            }
            "storeWindowHandle" => self.place.name_current_window(argument),
            "selectFrame" => self.place.select_frame(argument)?,
            "pause" => {
                let milliseconds = argument.parse().or(command.value.parse()).unwrap_or(0_u32);
                self.paused += Duration::from_millis(milliseconds.into());
                return Err(Omission::Pause);
            }
            "echo" | "debugger" | "setSpeed" => return Err(Omission::Debugging),
            "mouseOut" => return Err(Omission::PointerLeaves),
            disabled if disabled.starts_with("//") => return Err(Omission::Disabled),
            _ => return command.element_steps(&mut self.secrets, &mut self.variables),
        }
        Ok(Vec::new())
    }
}

fn place_of(number: usize, json: &Value, scope: Scope<'_>) -> String {
    let (test, name) = (excerpt(scope.test, 60), excerpt(json.text("command"), 40));
    format!("{test}, command {number} ({name})")
}

/// How a command's step differs from it.
fn differences_of(command: &Command<'_>) -> Vec<&'static str> {
    let mut differences = Vec::new();
    if command.name == "submit" {
        differences.push("`submit` became a click on the form's submit button");
    }
    if command.name.starts_with("verify") {
        differences.push("a `verify` that fails now stops the run, where Selenium goes on");
    }
    match command.checked() {
        Some("ElementPresent" | "ElementNotPresent") => differences.push(ONLY_ON_SHOW),
        Some("" | "Title" | "Text" | "Value" | "SelectedLabel") => differences.push(LOOSE_EQUALITY),
        _ => {}
    }
    differences
}

/// `assert` compares a variable, which it names without `${}`.
fn variable_check(variables: &Variables, command: &Command<'_>) -> Result<Step, Omission> {
    let variable = variables.renamed_in(&format!("${{{}}}", command.target));
    template(&command.value)?;
    let differs = Comparison {
        variable: variable.trim_start_matches("${").trim_end_matches('}'),
        operator: "!=",
        value: &command.value,
    };

    let words = format!(
        "{} is {variable}, and not {}",
        command.target, command.value
    );
    Ok(Step {
        goal: Some(format!("Check {}", command.target)),
        when: Some(differs.criterion().ok_or(Omission::BadVariable)?),
        ..Step::new(Action::Fail(template(&words)?))
    })
}

/// The `if` for a script, and whether that asks the opposite.
fn condition(script: &str, counted: Option<Counted<'_>>) -> Option<(Action, bool)> {
    let comparison = Comparison::parse(script)?;
    match counted {
        Some(counted) if counted.variable == comparison.variable => {
            let is_negated = !comparison.asks_for_any()?;
            Some((Action::On(counted.target, Gesture::If), is_negated))
        }
        Some(_) => None,
        None => Some((Action::If(comparison.criterion()?), false)),
    }
}

/// An `if` followed by its steps and those of its `else`.
fn branch(step: Step, mut own: Vec<Step>, mut otherwise: Vec<Step>) -> Vec<Step> {
    if own.is_empty() && otherwise.is_empty() {
        return Vec::new();
    }
    if own.is_empty() {
        // An `if` needs a step of its own.
        own.push(Step::new(Action::Set(
            "skipped".to_owned(),
            Template::text("true"),
        )));
    }

    let mut index = 0;
    while let Some(outermost) = otherwise.get_mut(index) {
        outermost.is_else = true;
        index += 1 + outermost.inner;
    }
    let inner = own.len() + otherwise.len();
    [vec![Step { inner, ..step }], own, otherwise].concat()
}
