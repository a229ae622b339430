//! Every command's arguments and flags, as its help lists them.

use serde_json::{Map, Value};

use crate::golden;
use crate::harness::*;

/// These come with the `fleet` feature.
const FLEET_COMMANDS: [&str; 3] = ["worker", "submit", "sync"];

/// The entries under a heading of the help, each split into its form and its description.
fn section<'a>(help: &'a str, heading: &str) -> Vec<(&'a str, &'a str)> {
    help.lines()
        .skip_while(|line| *line != heading)
        .skip(1)
        .take_while(|line| !line.is_empty())
        .map(|line| line.trim().split_once("  ").unwrap_or((line.trim(), "")))
        .collect()
}

/// Each argument and flag with its default or choices, and the same for each subcommand.
/// Descriptions are left out, as they may be reworded.
fn describe(workspace: &Workspace, command: &[&str]) -> Value {
    let help = workspace.retread(&[command, &["-h"]].concat()).ok().stdout;
    let mut described = Map::new();

    for (form, description) in [section(&help, "Arguments:"), section(&help, "Options:")].concat() {
        let values = description
            .find(" [")
            .map_or("", |start| &description[start..]);
        described.insert(form.into(), values.trim().into());
    }
    for (name, _) in section(&help, "Commands:") {
        if name != "help" && !FLEET_COMMANDS.contains(&name) {
            described.insert(
                name.into(),
                describe(workspace, &[command, &[name]].concat()),
            );
        }
    }
    described.into()
}

#[test]
fn commands_and_flags_are_as_released() {
    let mut described = describe(&Workspace::empty(), &[]);
    // This flag comes with the `fleet` feature, whose own test has it.
    let keys = described["keys"].as_object_mut().unwrap();
    keys.shift_remove("--queue <NAME>");
    golden::check("commands.json", &described);
}

#[cfg(feature = "fleet")]
#[test]
fn the_fleets_commands_and_flags_are_as_released() {
    let workspace = Workspace::empty();
    let names = FLEET_COMMANDS.into_iter().chain(["keys"]);
    let described = names.map(|name| (name, describe(&workspace, &[name])));
    golden::check("commands-fleet.json", &described.collect());
}
