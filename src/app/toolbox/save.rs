//! Writes what an agent did as a routine file, with no secret's value in it.

use std::path::Path;

use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{self, Routine, Step, Values, write};
use crate::domain::words::count;
use crate::store::secrets::Redactor;
use crate::sys::files;

pub fn nothing_to_save() -> Box<Failure> {
    Failure::usage("nothing has been done yet")
}

/// Writes the routine, and gives a note for the agent on what was saved.
pub fn write_routine(mut routine: Routine, redactor: &Redactor, path: &Path) -> Outcome<String> {
    redact(&mut routine, redactor);
    if let Some(index) = routine
        .steps
        .iter()
        .position(|step| holds_secret(step, redactor))
    {
        let number = index + 1;
        let message = format!(
            "step {number} would keep the value of a secret in the file; nothing was saved"
        );
        return Err(Failure::usage(message)
            .hint("Use a secret only for what no page shows, such as a password."));
    }

    // Only a file that `run` would accept is written.
    let text = write::routine(&routine);
    let saved = match routine::parse(&text) {
        Ok(saved) => saved,
        Err(_) if routine.steps.is_empty() => return Err(nothing_to_save()),
        Err(problems) => {
            let problem = &problems[0].message;
            return Err(Failure::usage(format!(
                "what was done is no valid routine: {problem}"
            )));
        }
    };

    files::write(path, text).map_err(|error| files::write_failure(path, &error))?;
    Ok(describe(&saved, path))
}

/// Takes secrets out of the parts that a replay can do without: goals, and text to be seen.
fn redact(routine: &mut Routine, redactor: &Redactor) {
    if let Some(goal) = &mut routine.goal {
        *goal = redactor.text(goal);
    }

    for step in &mut routine.steps {
        if let Some(goal) = &mut step.goal {
            *goal = redactor.text(goal);
        }
        if let Some(expected) = &step.then.see
            && contains_secret(&expected.to_string(), redactor)
        {
            step.then.see = None;
        }
    }
}

/// Whether a secret's value stands in a step's target or values.
fn holds_secret(step: &Step, redactor: &Redactor) -> bool {
    // A password field's label can match a weak password, and gives nothing away.
    if step
        .fingerprint()
        .is_some_and(|fingerprint| fingerprint.element.secret)
    {
        return false;
    }

    let no_values = Values::default();
    let templates = step.templates();
    let literal_text: String = templates
        .iter()
        .map(|template| template.render(&no_values))
        .collect();
    contains_secret(&literal_text, redactor)
}

fn contains_secret(text: &str, redactor: &Redactor) -> bool {
    redactor.text(text) != text
}

fn describe(routine: &Routine, path: &Path) -> String {
    let steps = count(routine.steps.len(), "step");
    let mut note = format!("Saved {steps} as {}.", path.display());
    for name in routine.secrets() {
        note += &format!(" It needs the secret `{name}`.");
    }

    let changing = routine.steps.iter().filter(|step| step.is_changing());
    let goals: Vec<_> = changing.map(routine::goal::of).collect();
    if !goals.is_empty() {
        note += &format!(" These change data: {}.", goals.join("; "));
    }

    note + " Close the browser before another job, or its routine will have these steps too."
}
