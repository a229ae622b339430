//! Finds where a test's conditions and loops end.

use serde_json::Value;

use crate::domain::json::TextFields;

const BLOCK_STARTS: [&str; 5] = ["if", "while", "times", "forEach", "do"];
const BLOCK_ENDS: [&str; 2] = ["end", "repeatIf"];

/// A command, with its number in its test.
pub type Numbered<'a> = (usize, &'a Value);

pub fn starts_block(command: &Value) -> bool {
    BLOCK_STARTS.contains(&command.text("command"))
}

/// Splits the commands after a block's start into those inside it, and those after its end.
pub fn split_at_end<'c, 'a>(
    commands: &'c [Numbered<'a>],
) -> (&'c [Numbered<'a>], &'c [Numbered<'a>]) {
    match first_outermost(commands, &BLOCK_ENDS) {
        Some(end) => (&commands[..end], &commands[end + 1..]),
        None => (commands, &[]),
    }
}

/// Splits the commands inside an `if` before its first `else` or `elseIf`.
pub fn split_at_else<'c, 'a>(
    inside: &'c [Numbered<'a>],
) -> (&'c [Numbered<'a>], &'c [Numbered<'a>]) {
    inside.split_at(first_outermost(inside, &["else", "elseIf"]).unwrap_or(inside.len()))
}

fn first_outermost(commands: &[Numbered<'_>], names: &[&str]) -> Option<usize> {
    let mut depth = 0_usize;
    commands.iter().position(|(_, command)| {
        let name = command.text("command");
        let is_wanted = depth == 0 && names.contains(&name);
        if starts_block(command) {
            depth += 1;
        } else if BLOCK_ENDS.contains(&name) {
            depth = depth.saturating_sub(1);
        }
        is_wanted
    })
}

/// How many of the first commands are a press and a release at one place, which make a click.
pub fn length_of_click(commands: &[Numbered<'_>]) -> Option<usize> {
    let (_, down) = commands.first()?;
    let stays = |(_, command): &&Numbered<'_>| {
        command["target"] == down["target"] && command["value"] == down["value"]
    };
    let names: Vec<_> = (commands.iter().take(3).take_while(stays))
        .map(|(_, command)| command.text("command").trim_end_matches("At"))
        .collect();

    match names[..] {
        ["mouseDown", "mouseUp", ..] => Some(2),
        ["mouseDown", "mouseMove", "mouseUp"] => Some(3),
        _ => None,
    }
}
