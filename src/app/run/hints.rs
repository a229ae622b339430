//! Ends a failure's hint with the command to type next. Only here are the routine's file, the step and
//! the run's flags all known.

use std::path::Path;

use super::options::RunOptions;
use crate::domain::address::origin_of;
use crate::domain::address_login::without_passwords;
use crate::domain::report::{Failure, FailureKind, Report};
use crate::domain::routine::{Action, Routine, Step};
use crate::engine::RunValues;
use crate::store::workspace::name_of;

/// A word as a shell takes it.
fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "/._-=:@".contains(letter);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    shlex::try_quote(word).unwrap_or_default().into_owned()
}

struct Commands<'a> {
    options: &'a RunOptions,
    path: &'a Path,
    routine: &'a Routine,
    run: &'a RunValues,
}

impl Commands<'_> {
    fn file(&self) -> String {
        quoted(&self.path.to_string_lossy())
    }

    fn run_again(&self) -> String {
        let RunOptions {
            arguments,
            profile,
            row,
            mode,
            ..
        } = self.options;
        let verb = if mode.rehearses { "rehearse" } else { "run" };
        let mut words = vec![format!("retread {verb} {}", self.file())];
        let mut flag = |name: &str, value: &str| {
            // Quoting could hide a secret from the search for it.
            let value = self.run.redactor.text(&without_passwords(value));
            words.push(format!("--{name} {}", quoted(&value)));
        };

        let mut inputs = &arguments.inputs;
        if let Some(row) = row {
            // Any other command would send the row without marking its key.
            let Some(shared) = &row.shared_inputs else {
                return "retread inbox".to_owned();
            };
            flag("each", &row.file.to_string_lossy());
            inputs = shared;
        }
        for (name, value) in inputs {
            flag("input", &format!("{name}={value}"));
        }
        if let Some(address) = &arguments.base_url {
            flag("base-url", address);
        }
        if let Some(name) = profile {
            flag("profile", name);
        }
        if mode.dry_run && !mode.rehearses {
            words.push("--dry-run".to_owned());
        }
        words.join(" ")
    }

    fn sign_in(&self) -> String {
        let first = self.routine.steps.iter().find_map(Step::address);
        let address = first
            .and_then(|address| self.run.address(address, "").ok())
            .unwrap_or_default();
        let address = match address.contains('?') {
            true => origin_of(&address),
            false => without_passwords(&address),
        };
        let name = self
            .routine
            .profile
            .clone()
            .unwrap_or_else(|| crate::domain::words::identifier(&name_of(self.path), "work"));

        let login = format!("retread login {} --profile {name}", quoted(&address));
        match self.routine.profile {
            Some(_) => login,
            None => format!("{login} && {} --profile {name}", self.run_again()),
        }
    }

    fn has_unkeyed_loop(&self) -> bool {
        let lacks_key =
            |step: &Step| matches!(&step.action, Action::Each(each) if each.only_new.is_none());
        self.routine.steps.iter().any(lacks_key)
    }

    /// What to do, and the command for it.
    fn next(&self, failure: &Failure, changed_data: bool) -> (&'static str, String) {
        use FailureKind as Kind;
        let step = failure
            .step
            .and_then(|number| self.routine.steps.get(number - 1));
        let can_be_shown = step.is_some_and(|step| !step.is_browserless());
        let uses_http_auth = failure
            .hint
            .as_ref()
            .is_some_and(|hint| hint.contains("http_auth"));

        match failure.kind {
            Kind::TurnedAway
                if self.routine.profile.is_some()
                    || failure.message.contains("asks for a captcha") =>
            {
                (
                    "retread does not disguise itself. To get past this by hand",
                    format!("{} --headed --assist", self.run_again()),
                )
            }
            Kind::TurnedAway => (
                "A sign-in from an ordinary window may be let in",
                self.sign_in(),
            ),
            Kind::NeedsSignIn if !uses_http_auth => match self.routine.secrets().first() {
                Some(name) => ("To store it anew", format!("retread secret set {name}")),
                None => ("Sign in by hand", self.sign_in()),
            },
            Kind::TargetGone
            | Kind::TargetAmbiguous
            | Kind::TargetBlocked
            | Kind::NoEffect
            | Kind::Expectation
            | Kind::Dialog
            | Kind::Download
            | Kind::SecretOrigin
            | Kind::WriteDiffers
            | Kind::Model
                if can_be_shown =>
            {
                let number = failure.step.unwrap_or_default();
                (
                    "To show the step again",
                    format!("retread fix {} --step {number}", self.file()),
                )
            }
            _ if changed_data && !failure.rows.is_empty() && self.has_unkeyed_loop() => (
                "Every row would be sent again, since the loop has no `only_new`. Only if the site \
                 lacks them all",
                self.run_again(),
            ),
            _ if changed_data || failure.kind == Kind::Uncertain => {
                ("Only if the site lacks what it sent", self.run_again())
            }
            _ => ("Then", self.run_again()),
        }
    }
}

pub fn add_command(
    report: &mut Report,
    options: &RunOptions,
    path: &Path,
    routine: &Routine,
    run: &RunValues,
) {
    let changed_data = report.changed_data;
    let Some(failure) = &mut report.error else {
        return;
    };
    let advice = failure.hint.clone().unwrap_or_default();
    if ["retread allow ", "retread keys "]
        .iter()
        .any(|command| advice.contains(command))
    {
        return;
    }

    let commands = Commands {
        options,
        path,
        routine,
        run,
    };
    let (purpose, command) = commands.next(failure, changed_data);
    let purpose = if advice.is_empty() && purpose == "Then" {
        "To run it again"
    } else {
        purpose
    };
    failure.hint = Some(
        format!("{advice} {purpose}: {command}")
            .trim_start()
            .to_owned(),
    );
}

/// The same for a run that could not begin.
pub fn add_command_before_start(failure: &mut Failure, options: &RunOptions) {
    let advice = failure.hint.clone().unwrap_or_default();
    let routine = quoted(&options.routine.to_string_lossy());
    let command = match failure.kind {
        _ if advice.contains("retread ") => return,
        FailureKind::InvalidRoutine => format!("retread check {routine}"),
        FailureKind::Environment => "retread doctor".to_owned(),
        // No secret is known yet, so the values that were given are not repeated.
        FailureKind::Usage if let Some(flag) = advice.strip_prefix("Pass --input ") => {
            let others = options
                .arguments
                .inputs
                .keys()
                .map(|name| format!(" --input {name}=VALUE"));
            let flags = others.collect::<String>() + " --input " + flag.trim_end_matches('.');
            failure.hint = Some(format!("Give it a value: retread run {routine}{flags}"));
            return;
        }
        _ => return,
    };
    failure.hint = Some(
        format!("{advice} To check: {command}")
            .trim_start()
            .to_owned(),
    );
}
