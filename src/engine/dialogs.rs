//! Answers dialogs, the browser's and the page's own, only while they ask what was recorded.

use super::context::StepContext;
use crate::browser::{DialogAnswerer, ReadyElement};
use crate::domain::question::{self, LEAVE_SITE, Subject};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Answer;
use crate::domain::words::{excerpt, fold, lexicon};

/// How much of a question a failure quotes.
const LONGEST_QUOTE: usize = 200;

/// Starts observing the page, with an answer for each dialog that the step expects.
pub fn observe_with_answers(context: &StepContext<'_>) {
    let step = context.step();
    let mut questions = step.effect().into_iter().flat_map(|effect| &effect.dialogs);

    let mut answerers = Vec::new();
    let mut stays = false;
    for answer in &step.dialogs {
        let reply = match answer.given() {
            Answer::Dismiss => None,
            Answer::Type(text) => Some(text.render(context.values())),
            _ => Some(String::new()),
        };
        let answerer = match (questions.next(), answer.question()) {
            (Some(question), _) if question == LEAVE_SITE => {
                stays = reply.is_none();
                continue;
            }
            (_, Some(written)) => exact_answerer(reply, written.render(context.values())),
            (recorded, None) => answerer(reply, recorded.cloned(), subject(context)),
        };
        answerers.push(answerer);
    }

    context.page.begin_observing(answerers);
    if stays {
        context.page.plan_to_stay();
    }
}

/// A recorded yes is an answer to the recorded question, and to no other.
fn answerer(reply: Option<String>, recorded: Option<String>, subject: Subject) -> DialogAnswerer {
    Box::new(move |asked, is_alert| {
        if reply.is_some()
            && !is_alert
            && let Some(recorded) = &recorded
            && !question::is_same(recorded, asked, &subject)
        {
            return Err(difference(recorded, asked));
        }
        Ok(reply.clone())
    })
}

/// Words that the routine states must be the dialog's, even an alert's.
fn exact_answerer(reply: Option<String>, written: String) -> DialogAnswerer {
    Box::new(move |asked, _| {
        if fold(asked) == fold(&written) {
            return Ok(reply.clone());
        }
        Err(format!(
            "the page said {:?} where the step expects {:?}",
            excerpt(asked, LONGEST_QUOTE),
            excerpt(&written, LONGEST_QUOTE)
        ))
    })
}

/// Fails where a step would confirm a dialog of the page that asks something else by now.
pub fn check_question(context: &StepContext<'_>, button: &ReadyElement) -> Outcome<()> {
    let Some(fingerprint) = context.step().fingerprint() else {
        return Ok(());
    };
    let (recorded, asked) = (&fingerprint.question, &button.question);
    if recorded.is_empty() || asked.is_empty() {
        return Ok(());
    }

    // "OK" takes its meaning from the question. A button such as "Delete" has its own.
    let is_same = if lexicon::only_looks(&fingerprint.element.label) {
        question::is_same(recorded, asked, &subject(context))
    } else {
        question::has_same_subject(recorded, asked, &subject(context))
    };
    if is_same {
        return Ok(());
    }
    Err(Failure::new(FailureKind::Dialog, difference(recorded, asked)).hint(
        "It was not confirmed. If the question rightly varies, delete `question` from the step's \
         fingerprint.",
    ))
}

fn difference(recorded: &str, asked: &str) -> String {
    format!(
        "the page asked {:?} where it used to ask {:?}",
        excerpt(asked, LONGEST_QUOTE),
        excerpt(recorded, LONGEST_QUOTE)
    )
}

fn subject(context: &StepContext<'_>) -> Subject {
    let so_far = &context.routine().steps[..=context.planned.index];
    Subject::of(so_far, context.values())
}
