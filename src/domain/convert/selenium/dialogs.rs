//! Gives the step that raised a dialog its words and its answer.
//!
//! The IDE may say the answer before the dialog, after it, or both, and checks its words in between.

use super::command::Command;
use super::variables::template;
use crate::domain::convert::outcome::Omission;
use crate::domain::routine::{Answer, Step};

#[derive(Default)]
pub struct Dialogs {
    /// The answer that was named for the next dialog.
    announced: Option<Answer>,
    /// Whether the latest dialog has been checked, and may still get its answer.
    is_open: bool,
}

impl Dialogs {
    /// Follows a command, and returns whether it is about a dialog.
    pub fn follow(
        &mut self,
        command: &Command<'_>,
        last: Option<&mut Step>,
    ) -> Result<bool, Omission> {
        let words = || template(&command.target.replace("\\n", "\n"));
        let was_open = std::mem::take(&mut self.is_open);

        let answer = match command.name {
            "chooseOkOnNextConfirmation" => return Ok(self.announce(Answer::Accept)),
            "chooseCancelOnNextConfirmation" | "chooseCancelOnNextPrompt" => {
                return Ok(self.announce(Answer::Dismiss));
            }
            "answerOnNextPrompt" => return Ok(self.announce(Answer::Type(words()?))),

            "webdriverChooseOkOnVisibleConfirmation" | "acceptConfirmation" | "acceptAlert" => {
                Answer::Accept
            }
            "webdriverChooseCancelOnVisibleConfirmation"
            | "webdriverChooseCancelOnVisiblePrompt"
            | "dismissConfirmation"
            | "dismissPrompt" => Answer::Dismiss,
            "webdriverAnswerOnVisiblePrompt" | "answerPrompt" => Answer::Type(words()?),

            _ if matches!(command.checked(), Some("Alert" | "Confirmation" | "Prompt")) => {
                let announced = self
                    .announced
                    .take_if(|_| command.checked() != Some("Alert"));
                let answer = Box::new(announced.unwrap_or(Answer::Accept));
                answers_of(last)?.push(Answer::To(words()?, answer));
                self.is_open = true;
                return Ok(true);
            }
            _ => return Ok(false),
        };

        self.announced = None;
        let answers = answers_of(last)?;
        match answers.last_mut() {
            Some(Answer::To(_, given)) if was_open => **given = answer,
            _ => answers.push(answer),
        }
        Ok(true)
    }

    fn announce(&mut self, answer: Answer) -> bool {
        self.announced = Some(answer);
        true
    }
}

fn answers_of(last: Option<&mut Step>) -> Result<&mut Vec<Answer>, Omission> {
    let raiser = last.filter(|step| !step.is_passive());
    Ok(&mut raiser.ok_or(Omission::DialogWithoutStep)?.dialogs)
}
