//! Goes through a test's commands, and through the tests that it runs.

use std::collections::BTreeMap;

use serde_json::Value;

use super::command::{Command, template};
use super::place::Place;
use crate::domain::convert::outcome::{Converted, Omission};
use crate::domain::convert::secrets::Secrets;
use crate::domain::json::TextFields;
use crate::domain::routine::{Action, Answer, Input, Routine, Step, is_name, parse_viewport};
use crate::domain::words::excerpt;

// Tests can run one another in a circle, so `run` is followed only within these limits.
const DEEPEST_RUN: usize = 8;
const MOST_COMMANDS: usize = 20_000;

/// The commands that open a condition or a loop.
const BLOCK_STARTS: [&str; 5] = ["if", "while", "times", "forEach", "do"];
/// The commands that close one.
const BLOCK_ENDS: [&str; 2] = ["end", "repeatIf"];

/// A test's commands.
pub fn commands(test: &Value) -> &[Value] {
    test["commands"].as_array().map_or(&[], Vec::as_slice)
}

/// The steps and stored inputs of `test`, which is one of a project's `tests`.
pub fn read_test(test: &Value, tests: &[Value], base_address: &str) -> Converted<Routine> {
    let mut reader = Reader {
        base_address,
        tests,
        routine: Routine::default(),
        notes: Vec::new(),
        secrets: Secrets::default(),
        place: Place::new(),
        commands_read: 0,
        renamed: BTreeMap::new(),
    };
    reader.read_test(test, 0);

    // A stored password that became a secret must not stay behind as an input.
    let mut routine = reader.routine;
    routine
        .inputs
        .retain(|input| !reader.secrets.has_variable(&input.name));

    Converted {
        result: routine,
        notes: reader.notes,
    }
}

struct Reader<'a> {
    /// What relative addresses start from.
    base_address: &'a str,
    tests: &'a [Value],
    routine: Routine,
    notes: Vec<String>,
    secrets: Secrets,
    place: Place,
    commands_read: usize,
    /// For each `${variable}` that was stored again, the `${input}` that has its latest value.
    renamed: BTreeMap<String, String>,
}

impl<'a> Reader<'a> {
    /// Reads a test that is `depth` levels of `run` below the chosen one.
    fn read_test(&mut self, test: &Value, depth: usize) {
        let mut open_blocks: usize = 0;

        for (index, command) in commands(test).iter().enumerate() {
            let name = command.text("command");
            self.commands_read += 1;
            if BLOCK_STARTS.contains(&name) {
                open_blocks += 1;
            }

            let outcome = if name.is_empty() {
                Ok(())
            } else if name.starts_with("//") {
                Err(Omission::Disabled)
            } else if open_blocks > 0 {
                // Taken without its condition, such a step could do harm.
                Err(Omission::ControlFlow)
            } else {
                self.read_command(command, depth)
            };
            if let Err(omission) = outcome {
                self.notes.push(format!(
                    "{}, command {} ({}): left out: {omission}",
                    excerpt(test.text("name"), 60),
                    index + 1,
                    excerpt(name, 40)
                ));
            }

            if BLOCK_ENDS.contains(&name) {
                open_blocks = open_blocks.saturating_sub(1);
            }
            if command["opensWindow"] == true {
                self.place.name_new_window(command.text("windowHandleName"));
            }
        }
    }

    /// Adds a command's steps to the routine.
    fn read_command(&mut self, json: &Value, depth: usize) -> Result<(), Omission> {
        let may_follow_run = depth < DEEPEST_RUN && self.commands_read < MOST_COMMANDS;
        if may_follow_run && let Some(test) = self.test_run_by(json) {
            self.read_test(test, depth + 1);
            return Ok(());
        }

        let command = Command::new(json, &self.renamed);
        let comment = json.text("comment");

        for mut step in self.steps(&command)? {
            if !comment.is_empty() {
                step.goal = Some(comment.to_owned());
            }
            if step.target().is_some() {
                step.frame = self.place.frame();
            }
            self.routine.steps.push(step);
        }
        Ok(())
    }

    fn test_run_by(&self, command: &Value) -> Option<&'a Value> {
        if command["command"] != "run" {
            return None;
        }

        let wanted = &command["target"];
        self.tests
            .iter()
            .find(|test| test["name"] == *wanted || test["id"] == *wanted)
    }

    /// A command's steps. One that only changes what other commands mean has none.
    fn steps(&mut self, command: &Command<'_>) -> Result<Vec<Step>, Omission> {
        let types_its_value = matches!(command.name, "type" | "sendKeys");
        if !types_its_value && self.secrets.has_text(&command.value) {
            return Err(Omission::ExposesPassword);
        }

        // After a `select`, the IDE also notes the click on the option, which says the same.
        let follows_select = self
            .routine
            .steps
            .last()
            .is_some_and(|last| last.verb() == "select");
        if follows_select && command.clicks_option() {
            return Ok(Vec::new());
        }

        let action = match command.name {
            "open" => self.open(&command.target)?,
            "close" => Action::Close,
            "selectWindow" => Action::Tab(self.place.select_window(&command.target)?),
            "pause" => return Err(Omission::Pause),
            _ => return self.other_steps(command),
        };
        Ok(vec![Step::new(action)])
    }

    /// Follows a command that changes the reader's state, or else converts one on an element.
    fn other_steps(&mut self, command: &Command<'_>) -> Result<Vec<Step>, Omission> {
        let argument = command.target.as_str();

        match command.name {
            "setWindowSize" => {
                let viewport = parse_viewport(argument).ok_or(Omission::BadViewport)?;
                self.routine.browser.viewport = Some(viewport);
            }
            "store" => self.store(&command.value, argument)?,
            "storeWindowHandle" => self.place.name_current_window(argument),
            "selectFrame" => self.place.select_frame(argument)?,

            // A check of a dialog shows that there is one, and a later command may answer it.
            "assertAlert" | "assertConfirmation" | "assertPrompt" => {
                self.last_steps_answers()?.push(Answer::Accept);
            }
            "webdriverChooseOkOnVisibleConfirmation" | "acceptConfirmation" | "acceptAlert" => {
                self.answer_dialog(Answer::Accept)?;
            }
            "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt"
            | "dismissConfirmation"
            | "dismissPrompt" => self.answer_dialog(Answer::Dismiss)?,
            "webdriverAnswerOnVisiblePrompt" | "answerPrompt" => {
                self.answer_dialog(Answer::Type(template(argument)?))?;
            }
            // The IDE writes each of these along with one of the above.
            "chooseOkOnNextConfirmation"
            | "chooseCancelOnNextConfirmation"
            | "chooseCancelOnNextPrompt"
            | "answerOnNextPrompt" => {}

            _ => return command.element_steps(&mut self.secrets),
        }
        Ok(Vec::new())
    }

    fn open(&mut self, address: &str) -> Result<Action, Omission> {
        self.place.leave_frames();
        if address.contains("://") || address.starts_with("${") {
            return Ok(Action::Open(template(address)?));
        }

        let base = self.base_address.trim_end_matches('/');
        let path = address.trim_start_matches('/');
        Ok(Action::Open(template(&format!("{base}/{path}"))?))
    }

    /// Makes an input of a stored value. An input has one value, so a variable that is stored
    /// again gets another input.
    fn store(&mut self, variable: &str, value: &str) -> Result<(), Omission> {
        if !is_name(variable) || value.contains("${") {
            return Err(Omission::UnknownStep);
        }

        let mut name = variable.to_owned();
        if self
            .routine
            .inputs
            .iter()
            .any(|input| input.name == variable)
        {
            name = format!("{variable}_{}", self.commands_read);
            self.renamed
                .insert(format!("${{{variable}}}"), format!("${{{name}}}"));
        }
        self.routine.inputs.push(Input::new(&name, Some(value)));
        Ok(())
    }

    /// Sets the answer to the last step's latest dialog.
    fn answer_dialog(&mut self, answer: Answer) -> Result<(), Omission> {
        let answers = self.last_steps_answers()?;
        answers.pop();
        answers.push(answer);
        Ok(())
    }

    fn last_steps_answers(&mut self) -> Result<&mut Vec<Answer>, Omission> {
        let last = self
            .routine
            .steps
            .last_mut()
            .ok_or(Omission::DialogWithoutStep)?;
        Ok(&mut last.dialogs)
    }
}
