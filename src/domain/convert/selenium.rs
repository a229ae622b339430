//! A Selenium IDE project, read.

use serde_json::Value;

use super::{Converted, ImportError, entry, on, text};
use crate::domain::routine::{
    Action, Answer, Check, Click, Condition, Gesture, Input, KeyPress, Modifiers, Reading, Routine,
    Step, Target, Template, is_name, parse_viewport,
};
use crate::domain::words::excerpt;

/// Tests that run one another stop being followed at this depth, or at this many commands.
const DEEPEST_RUN: usize = 8;
const MOST_COMMANDS: usize = 20_000;

fn template(text: &str) -> Result<Template, String> {
    Template::parse(text).map_err(|_| "it uses a variable in a way that routines can't".to_owned())
}

fn locator(written: &str) -> Result<Target, String> {
    let (role, name) = match written.split_once('=') {
        _ if written.starts_with(['/', '(']) => ("xpath", written.to_owned()),
        Some((key @ ("id" | "name"), value)) => (
            "css",
            format!(
                "[{key}='{}']",
                value.replace('\\', "\\\\").replace('\'', "\\'")
            ),
        ),
        Some((role @ ("css" | "xpath"), value)) => (role, value.to_owned()),
        Some(("linkText" | "link", value)) => ("link", value.to_owned()),
        Some(("partialLinkText", value)) if !value.contains('"') => {
            ("xpath", format!("//a[contains(., \"{value}\")]"))
        }
        _ => return Err("its locator is of a kind that retread lacks".into()),
    };
    Ok(Target {
        role: role.into(),
        names: vec![template(&name)?],
        nth: None,
    })
}

#[derive(Default)]
struct Reader<'a> {
    base: &'a str,
    tests: &'a [Value],
    routine: Routine,
    notes: Vec<String>,
    secrets: Vec<(Template, String)>,
    frames: Vec<String>,
    /// The names under which windows are known, by tab number from 1.
    windows: Vec<(String, usize)>,
    tab: usize,
    tabs: usize,
    commands: usize,
    /// Variables that were stored a second time, and what stands for them from there on.
    renamed: std::collections::BTreeMap<String, String>,
}

impl Reader<'_> {
    /// Gives the last step a dialog's answer, or changes the one that it has.
    fn answer(&mut self, answer: Answer, is_new: bool) -> Result<Vec<Step>, String> {
        let dialogs = &mut self
            .routine
            .steps
            .last_mut()
            .ok_or("no step comes before it")?
            .dialogs;
        dialogs.pop_if(|_| !is_new);
        dialogs.push(answer);
        Ok(Vec::new())
    }

    fn keys(&mut self, target: Target, keys: &str, known_as: &str) -> Result<Vec<Step>, String> {
        let mut steps = Vec::new();
        for (index, part) in keys.split("${KEY_").enumerate() {
            let (key, typed) = part
                .split_once('}')
                .filter(|_| index > 0)
                .unwrap_or(("", part));
            if !key.is_empty() {
                let key = KeyPress::parse(
                    &key.replace("BKSP", "Backspace")
                        .replace("PGUP", "PageUp")
                        .replace("PGDN", "PageDown")
                        .replace('_', ""),
                );
                steps.push(on(
                    target.clone(),
                    Gesture::Press(key.map_err(|error| error.to_string())?),
                ));
            }
            if !typed.is_empty() {
                steps.push(on(
                    target.clone(),
                    Gesture::Type(entry(template(typed)?, known_as, &mut self.secrets)),
                ));
            }
        }
        Ok(steps)
    }

    /// The commands that only change what later ones mean.
    fn set_state(&mut self, name: &str, first: &str, second: &str) -> Result<Vec<Step>, String> {
        match (name, first.split_once('=')) {
            ("setWindowSize", _) => {
                self.routine.browser.viewport =
                    Some(parse_viewport(first).ok_or("its size can't be used")?)
            }
            ("store", _)
                if is_name(second)
                    && !first.contains("${")
                    && !self.routine.inputs.iter().any(|input| input.name == second) =>
            {
                self.routine.inputs.push(Input::new(second, Some(first)))
            }
            ("store", _) if is_name(second) && !first.contains("${") => {
                let renamed = format!("{second}_{}", self.commands);
                self.routine.inputs.push(Input::new(&renamed, Some(first)));
                self.renamed
                    .insert(format!("${{{second}}}"), format!("${{{renamed}}}"));
            }
            ("storeWindowHandle", _) => self.windows.push((format!("${{{first}}}"), self.tab)),
            ("selectFrame", Some(("index", index))) => self.frames.push(format!(
                "#{}",
                index.parse::<u16>().map_err(|_| "its index is no number")? as u32 + 1
            )),
            ("selectFrame", Some(("relative", "top"))) => self.frames.clear(),
            ("selectFrame", Some(("relative", _))) => drop(self.frames.pop()),
            // A step with no frame is looked for in all of them.
            ("selectFrame", _) => self.frames.push(String::new()),
            ("selectWindow", Some((_, handle))) => {
                self.tab = self
                    .windows
                    .iter()
                    .rfind(|(name, _)| name == handle)
                    .ok_or("its window is not known")?
                    .1;
                self.frames.clear();
                return Ok(vec![Step::new(Action::Tab(self.tab))]);
            }
            ("assertAlert" | "assertConfirmation" | "assertPrompt", _) => {
                return self.answer(Answer::Accept, true);
            }
            (
                "webdriverChooseOkOnVisibleConfirmation" | "acceptConfirmation" | "acceptAlert",
                _,
            ) => {
                return self.answer(Answer::Accept, false);
            }
            (
                "webdriverChooseCancelOnVisibleConfirmation"
                | "webdriverChooseCancelOnVisiblePrompt"
                | "dismissConfirmation"
                | "dismissPrompt",
                _,
            ) => return self.answer(Answer::Dismiss, false),
            ("webdriverAnswerOnVisiblePrompt" | "answerPrompt", _) => {
                return self.answer(Answer::Type(template(first)?), false);
            }
            // The IDE writes each of these along with one of the above.
            (
                "chooseOkOnNextConfirmation"
                | "chooseCancelOnNextConfirmation"
                | "chooseCancelOnNextPrompt"
                | "answerOnNextPrompt",
                _,
            ) => {}
            ("pause", _) => return Err("retread waits for each target by itself".into()),
            _ => return Err("retread has no such step".into()),
        }
        Ok(Vec::new())
    }

    fn command(&mut self, command: &Value) -> Result<Vec<Step>, String> {
        let current = |key| {
            self.renamed
                .iter()
                .fold(text(command, key).to_owned(), |text, (old, new)| {
                    text.replace(old, new)
                })
        };
        let (name, first, second) = (
            text(command, "command"),
            &*current("target"),
            &*current("value"),
        );
        if self
            .secrets
            .iter()
            .any(|(value, _)| value.as_text() == Some(second))
            && !["type", "sendKeys"].contains(&name)
        {
            return Err("it would keep a password in the file".into());
        }
        // The IDE records the click on an option beside the `select` that says the same.
        let after_select = self
            .routine
            .steps
            .last()
            .is_some_and(|last| last.verb() == "select");
        if name == "click"
            && after_select
            && first
                .rsplit(['=', ' ', '/'])
                .next()
                .is_some_and(|last| last.starts_with("option"))
        {
            return Ok(Vec::new());
        }
        let (target, known_as) = (
            || locator(first),
            format!(
                "{first} {} {second_if_variable}",
                command["targets"],
                second_if_variable = if second.starts_with("${") { second } else { "" }
            ),
        );
        let reading = |attribute: Option<&str>| {
            is_name(second)
                .then(|| {
                    Gesture::Read(Reading {
                        name: second.into(),
                        attribute: attribute.map(str::to_owned),
                        ..Reading::default()
                    })
                })
                .ok_or("its variable's name can't be used")
        };
        let equals = |text: &str| {
            template(text).map(|value| Gesture::Expect(Check::Is(Condition::equal_to(value))))
        };
        let at = second
            .split_once(',')
            .and_then(|(x, y)| x.trim().parse().ok().zip(y.trim().parse().ok()))
            .filter(|_| name.ends_with("At"));
        let checked = ["assert", "verify", "waitFor"]
            .iter()
            .find_map(|start| name.strip_prefix(start));
        let gesture = match (name, checked.unwrap_or_default()) {
            ("open", _) => {
                let whole = if first.contains("://") || first.starts_with("${") {
                    first.to_owned()
                } else {
                    format!(
                        "{}/{}",
                        self.base.trim_end_matches('/'),
                        first.trim_start_matches('/')
                    )
                };
                self.frames.clear();
                return Ok(vec![Step::new(Action::Open(template(&whole)?))]);
            }
            ("close", _) => return Ok(vec![Step::new(Action::Close)]),
            ("sendKeys", _) => return self.keys(target()?, second, &known_as),
            ("storeAttribute", _) => {
                let (element, attribute) = first.rsplit_once('@').ok_or("it names no attribute")?;
                return Ok(vec![on(locator(element)?, reading(Some(attribute))?)]);
            }
            ("click" | "clickAt", _) => Gesture::Click(Click::Single, Modifiers(0), at),
            ("doubleClick" | "doubleClickAt", _) => Gesture::Click(Click::Double, Modifiers(0), at),
            ("mouseOver", _) => Gesture::Hover,
            ("type" | "editContent", _) => {
                Gesture::Fill(entry(template(second)?, &known_as, &mut self.secrets))
            }
            ("select", _) if let Some(value) = second.strip_prefix("value=") => {
                Gesture::Fill(template(value)?)
            }
            ("select", _) if !second.starts_with("index=") && !second.starts_with("id=") => {
                Gesture::Select(vec![template(second.trim_start_matches("label="))?])
            }
            ("check" | "uncheck", _) => Gesture::Check(name == "check"),
            ("submit", _) => {
                return Ok(vec![Step {
                    within: Some(target()?),
                    ..on(
                        Target::named("css", "button:not([type]), [type=submit]"),
                        Gesture::Click(Click::Single, Modifiers(0), None),
                    )
                }]);
            }
            ("dragAndDropToObject", _) => Gesture::Drag(None, locator(second)?, None),
            ("storeText" | "storeValue", _) => reading(None)?,
            (_, "Text" | "Value" | "SelectedLabel") => equals(second)?,
            (_, "NotText") => Gesture::Expect(Check::Is(
                Condition::parse(&format!("!= {second}")).map_err(|error| error.to_string())?,
            )),
            (_, "Checked" | "NotChecked") => equals(&(checked == Some("Checked")).to_string())?,
            (_, "ElementPresent" | "ElementVisible") => Gesture::Expect(Check::Present),
            (_, "ElementNotPresent" | "ElementNotVisible") => Gesture::Expect(Check::Absent),
            _ => return self.set_state(name, first, second),
        };
        Ok(vec![on(target()?, gesture)])
    }

    fn test(&mut self, test: &Value, depth: usize) {
        let mut blocks = 0_usize;
        for (number, command) in (1..).zip(test["commands"].as_array().into_iter().flatten()) {
            let (name, comment) = (text(command, "command"), text(command, "comment"));
            blocks += usize::from(["if", "while", "times", "forEach", "do"].contains(&name));
            self.commands += 1;
            let called = self.tests.iter().find(|test| {
                name == "run"
                    && (test["name"] == command["target"] || test["id"] == command["target"])
            });
            let converted =
                match called.filter(|_| depth < DEEPEST_RUN && self.commands < MOST_COMMANDS) {
                    _ if name.is_empty() => Ok(Vec::new()),
                    _ if name.starts_with("//") => Err("it was switched off".into()),
                    // Taken without its condition, such a step could do harm.
                    _ if blocks > 0 => Err(
                        "it belongs to a condition or loop in JavaScript; see `if` and `for_each`"
                            .into(),
                    ),
                    Some(called) => {
                        self.test(called, depth + 1);
                        Ok(Vec::new())
                    }
                    None => self.command(command),
                };
            blocks = blocks.saturating_sub(usize::from(name == "end" || name == "repeatIf"));
            if command["opensWindow"] == true {
                self.tabs += 1;
                self.windows.push((
                    format!("${{{}}}", text(command, "windowHandleName")),
                    self.tabs,
                ));
            }
            let frame = Some(self.frames.concat())
                .filter(|_| !self.frames.is_empty() && !self.frames.contains(&String::new()));
            match converted {
                Ok(steps) => self
                    .routine
                    .steps
                    .extend(steps.into_iter().map(|step| Step {
                        goal: Some(comment.to_owned()).filter(|comment| !comment.is_empty()),
                        frame: frame.clone().filter(|_| step.target().is_some()),
                        ..step
                    })),
                Err(why) => self.notes.push(format!(
                    "{}, command {number} ({}): left out: {why}",
                    excerpt(text(test, "name"), 60),
                    excerpt(name, 40)
                )),
            }
        }
    }
}

pub fn read(
    project: &Value,
    tests: &[Value],
    wanted: Option<&str>,
) -> Result<Converted<Routine>, ImportError> {
    let is_called = |test: &Value| {
        tests
            .iter()
            .flat_map(|other| other["commands"].as_array())
            .flatten()
            .any(|command| command["command"] == "run" && command["target"] == test["name"])
    };
    let chosen: Vec<_> = tests
        .iter()
        .filter(|test| {
            wanted.map_or(!is_called(test), |name| {
                text(test, "name").eq_ignore_ascii_case(name)
            })
        })
        .collect();
    let [test] = chosen[..] else {
        return Err(ImportError::WhichTest(
            tests
                .iter()
                .map(|test| format!("{:?}", text(test, "name")))
                .collect(),
        ));
    };
    let mut reader = Reader {
        base: text(project, "url"),
        tests,
        tab: 1,
        tabs: 1,
        ..Reader::default()
    };
    reader.test(test, 0);
    let Reader {
        mut routine,
        notes,
        secrets,
        ..
    } = reader;
    // A stored password that is now a secret must not stay behind as an input.
    routine.inputs.retain(|input| {
        !secrets
            .iter()
            .any(|(value, _)| value.variables().any(|name| name == input.name))
    });
    let set_elsewhere = routine
        .steps
        .iter()
        .flat_map(Step::templates)
        .flat_map(Template::variables)
        .filter(|name| {
            !routine
                .steps
                .iter()
                .any(|step| step.outputs().contains(name))
        });
    for name in set_elsewhere.map(str::to_owned).collect::<Vec<_>>() {
        if !routine.inputs.iter().any(|input| input.name == name) {
            routine.inputs.push(Input::new(&name, None));
        }
    }
    routine.goal = Some(text(test, "name").to_owned()).filter(|name| !name.is_empty());
    Ok(Converted {
        result: routine,
        notes,
    })
}
