//! The subcommands of `browser`: one for each tool, with a flag for each of its parameters.

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand};
use serde_json::{Map, Value, json};

use crate::agent::tools::{Parameter, ParameterKind, Tool};

/// Optional parameters that need no flag when they are a tool's first, as in `browser click e14`.
const POSITIONAL_WHEN_FIRST: [&str; 4] = ["target", "path", "text", "number"];

/// A tool and its arguments. They are all text, which the tool converts as it does for a model.
pub struct ToolCommand {
    pub tool: Tool,
    pub arguments: Value,
}

impl FromArgMatches for ToolCommand {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let no_tool = || clap::Error::new(ErrorKind::MissingSubcommand);
        let (name, flags) = matches.subcommand().ok_or_else(no_tool)?;
        let tool = Tool::named(name).map_err(|_| no_tool())?;

        let mut arguments = Map::new();
        for Parameter { name, kind, .. } in tool.parameters() {
            let Some(words) = flags.get_many::<String>(&name) else {
                continue;
            };
            let words: Vec<_> = words.collect();
            let value = match kind {
                ParameterKind::Texts => json!(words),
                _ => json!(words.first()),
            };
            arguments.insert(name, value);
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
        command.subcommands(Tool::ALL.map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Tool::named(name).is_ok()
    }
}

fn subcommand(tool: Tool) -> Command {
    let mut command = Command::new(tool.short_name().replace('_', "-")).about(tool.description());

    for (index, parameter) in tool.parameters().into_iter().enumerate() {
        let Parameter {
            name,
            kind,
            description,
            is_required,
        } = parameter;
        let is_positional =
            is_required || (index == 0 && POSITIONAL_WHEN_FIRST.contains(&name.as_str()));

        let mut argument = Arg::new(&name).help(description).required(is_required);
        if !is_positional {
            argument = argument.long(name.replace('_', "-"));
        }
        command = command.arg(accepting(kind, argument));
    }
    command
}

/// Makes an argument accept the values of a parameter's kind.
fn accepting(kind: ParameterKind, argument: Arg) -> Arg {
    match kind {
        ParameterKind::Flag => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true"),
        ParameterKind::Texts => argument.action(ArgAction::Append),
        ParameterKind::OneOf(words) => argument.value_parser(words),
        _ => {
            // The text for a field may begin with a hyphen.
            let is_field_text = argument.get_id() == "value";
            argument
                .allow_negative_numbers(true)
                .allow_hyphen_values(is_field_text)
        }
    }
}
