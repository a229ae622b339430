//! The subcommands of `browser`: one for each tool, with a flag for each of its parameters.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand};
use serde_json::{Map, Value, json};

use crate::agent::tools::table::{Kind, TOOLS, Tool};

/// Optional parameters that need no flag when they are a tool's first, as in `browser click e14`.
const POSITIONAL_WHEN_FIRST: [&str; 4] = ["target", "path", "text", "number"];

/// A tool and its arguments. They are all text, which the tool converts as it does for a model.
pub struct ToolCommand {
    pub tool: &'static Tool,
    pub arguments: Value,
}

impl FromArgMatches for ToolCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let no_tool = || clap::Error::new(ErrorKind::MissingSubcommand);
        let (name, flags) = matches.subcommand().ok_or_else(no_tool)?;
        let tool = Tool::named(name).map_err(|_| no_tool())?;

        let mut arguments = Map::new();
        for (name, kind, _) in tool.parameters() {
            let Some(words) = flags.get_many::<String>(name) else {
                continue;
            };
            let words: Vec<_> = words.collect();
            let value = match kind {
                Kind::Texts => json!(words),
                _ => json!(words.first()),
            };
            arguments.insert(name.to_string(), value);
        }

        Ok(Self {
            tool,
            arguments: arguments.into(),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Subcommand for ToolCommand {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(TOOLS.iter().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Tool::named(name).is_ok()
    }
}

fn subcommand(tool: &Tool) -> Command {
    let mut command = Command::new(tool.verb().replace('_', "-")).about(tool.description);

    for (index, &(name, kind, description)) in tool.parameters().enumerate() {
        let is_required = index < tool.required;
        let is_positional = is_required || (index == 0 && POSITIONAL_WHEN_FIRST.contains(&name));

        let mut argument = Arg::new(name).help(description).required(is_required);
        if !is_positional {
            argument = argument.long(name.replace('_', "-"));
        }
        command = command.arg(accepting(kind, argument));
    }
    command
}

/// Makes an argument accept the values of a parameter's kind.
fn accepting(kind: Kind, argument: Arg) -> Arg {
    match kind {
        Kind::Flag => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        Kind::Texts => argument.action(ArgAction::Append),
        Kind::OneOf(words) => argument.value_parser(words.to_vec()),
        _ => {
            // The text for a field may begin with a hyphen.
            let is_field_text = argument.get_id() == "value";
            argument
                .allow_negative_numbers(true)
                .allow_hyphen_values(is_field_text)
        }
    }
}
