//! `inbox` and `settle`: what needs a person, in the terminal.

use serde_json::json;

use super::args::SettleArgs;
use super::terminal::{BOLD, DIM, GREEN, RED, local_time, paint, printable, result, say};
use super::{print, run};
use crate::app::inbox::{self, Choice, Item, Lookout};
use crate::domain::report::Outcome;
use crate::domain::words::count;
use crate::store::history::{History, Trigger};
use crate::store::workspace::Workspace;
use crate::sys::os::process::interruption;

pub async fn list(workspace: &Workspace, json: bool) -> Outcome<()> {
    let items = Lookout::new(workspace).look().await?.items;
    if json {
        result(json!(items));
    } else if items.is_empty() {
        say("Nothing needs you.");
    } else {
        for item in &items {
            print_item(workspace, item);
        }
        say(format!("{} in the inbox.", count(items.len(), "item")));
    }
    Ok(())
}

fn print_item(workspace: &Workspace, item: &Item) {
    let title = match (&item.routine, &item.heal) {
        (Some(routine), None) => format!("{routine}: {}", item.title),
        _ => item.title.clone(),
    };
    result(paint(BOLD, title));
    if let Some(heal) = &item.heal {
        result(paint(RED, format!("  - {}", heal.before)));
        for line in &heal.after {
            result(paint(GREEN, format!("  + {line}")));
        }
    }
    for line in item.message.lines() {
        result(format!("  {}", printable(line)));
    }

    for (label, text) in details(workspace, item) {
        let text = printable(text).replace('\n', "\n          ");
        result(format!("  {} {text}", paint(DIM, format!("{label:<7}"))));
    }
    result("");
}

fn details(workspace: &Workspace, item: &Item) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    lines.extend(item.at.map(|at| match item.times {
        1 => ("when", local_time(at)),
        times => ("when", format!("{}, the last of {times}", local_time(at))),
    }));
    lines.extend(item.place.clone().map(|place| ("at", place)));
    lines.extend(item.key.clone().map(|key| ("key", key)));
    for (name, value) in &item.inputs {
        lines.push(("input", format!("{name} = {value}")));
    }
    if !item.sent_before.is_empty() {
        lines.push(("before", item.sent_before.join("\n")));
    }
    if let Some(write) = &item.sent {
        let fields = (write.carried.iter()).map(|(field, value)| format!("\n{field} = {value}"));
        let (request, status) = (&write.request, write.status.word());
        lines.push((
            "sent",
            format!("{request}, {status}{}", String::from_iter(fields)),
        ));
    }
    if let (Some(routine), Some(run)) = (&item.routine, &item.run) {
        let page = History::of(workspace).path(routine, run, "html");
        lines.extend(
            page.exists()
                .then(|| ("report", page.display().to_string())),
        );
    }

    lines.extend(item.advice.iter().map(|advice| ("next", advice.clone())));
    if !item.choices.is_empty() {
        let flags: Vec<_> = item.choices.iter().map(|choice| flag_of(*choice)).collect();
        let command = format!("retread settle {} {}", item.id, flags.join(" | "));
        lines.push(("settle", command));
    }
    lines
}

fn flag_of(choice: Choice) -> &'static str {
    match choice {
        Choice::WentThrough => "--went-through",
        Choice::SendAgain => "--send-again",
        Choice::NotSent => "--not-sent",
        Choice::Allow => "--allow",
        Choice::AllowAndSend => "--allow-and-send",
        Choice::Accept => "--accept",
        Choice::Reject => "--reject",
        Choice::Start => "--start",
        Choice::Dismiss => "--dismiss",
    }
}

/// Stops at the first item that can't be settled, or whose run fails. Gives the exit code.
pub async fn settle(workspace: &Workspace, args: &SettleArgs) -> Outcome<u8> {
    let lookout = Lookout::new(workspace);
    for id in &args.ids {
        let settled = inbox::settle(&lookout, id, args.choice(), Trigger::Manual).await?;
        say(printable(settled.words));

        if let Some(mut again) = settled.again {
            again.run = again.run.on_step(print::step);
            let report = again.execute(interruption()).await?.report;
            print::summary(&report, "Passed:");
            match run::print_result(&report, false) {
                0 => {}
                code => return Ok(code),
            }
        }
    }
    Ok(0)
}
