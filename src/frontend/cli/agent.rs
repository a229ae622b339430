//! `browser`, `browse`, `do`, `mcp` and `install-skill`.

use std::path::PathBuf;
use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Value, json};

use super::args::{BrowseArgs, BrowserArgs, DoArgs, SessionArgs};
use super::interruption;
use super::print::{DIM, paint, plain, result, say};
use crate::agent::task;
use crate::agent::tools::ToolReply;
use crate::agent::tools::table::{Kind, TOOLS, Tool};
use crate::app::session::Session;
use crate::app::toolbox::Tools;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Template;
use crate::domain::words::count;
use crate::frontend::mcp;
use crate::model::Model;
use crate::store::config::Config;
use crate::store::secrets;
use crate::sys::files;

/// Each coding agent, and its folder in the home. Its skills go into `skills` there.
const AGENTS: [(&str, &str); 8] = [
    ("Claude Code", ".claude"),
    ("Codex", ".codex"),
    ("Gemini CLI", ".gemini"),
    ("Cursor", ".cursor"),
    ("Copilot", ".copilot"),
    ("Windsurf", ".codeium/windsurf"),
    ("OpenCode", ".config/opencode"),
    ("Cline, Amp and others", ".agents"),
];

/// One tool call. Its subcommands are made from the table of tools.
pub struct Call(&'static Tool, Value);

impl clap::FromArgMatches for Call {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let found = matches
            .subcommand()
            .and_then(|(verb, own)| Some((Tool::named(verb).ok()?, own)));
        let (tool, own) =
            found.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))?;
        let given = tool.parameters().filter_map(|(name, kind, _)| {
            let words: Vec<_> = own.get_many::<String>(name)?.collect();
            Some((
                *name,
                if matches!(kind, Kind::Texts) {
                    json!(words)
                } else {
                    json!(words.first())
                },
            ))
        });
        Ok(Self(tool, given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|call| *self = call)
    }
}

impl clap::Subcommand for Call {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        let subcommand = |tool: &Tool| {
            let arguments = tool
                .parameters()
                .enumerate()
                .map(|(index, &(name, kind, meaning))| {
                    let argument = Arg::new(name).help(meaning).required(index < tool.required);
                    let positional = index < tool.required
                        || (index == 0 && ["target", "path", "text", "number"].contains(&name));
                    match (
                        kind,
                        if positional {
                            argument
                        } else {
                            argument.long(name.replace('_', "-"))
                        },
                    ) {
                        (Kind::Flag, argument) => argument
                            .num_args(0..=1)
                            .require_equals(true)
                            .default_missing_value("true"),
                        (Kind::Texts, argument) => argument.action(ArgAction::Append),
                        (Kind::OneOf(words), argument) => argument.value_parser(words.to_vec()),
                        (_, argument) => argument
                            .allow_negative_numbers(true)
                            .allow_hyphen_values(name == "value"),
                    }
                });
            clap::Command::new(tool.verb().replace('_', "-"))
                .about(tool.description)
                .args(arguments)
        };
        command.subcommands(TOOLS.iter().map(subcommand))
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Tool::named(name).is_ok()
    }
}

fn session(args: SessionArgs) -> Session {
    Session {
        name: args.session.unwrap_or_else(|| "default".into()),
        outfit: args.outfit,
        idle_seconds: args.idle,
    }
}

fn show(reply: &ToolReply) -> u8 {
    result(reply.text.replace(
        |letter: char| letter.is_control() && !"\n\t".contains(letter),
        " ",
    ));
    reply.is_error.into()
}

pub async fn browser(
    BrowserArgs {
        session: named,
        call: Call(tool, mut arguments),
    }: BrowserArgs,
) -> Outcome<u8> {
    if tool.verb() == "screenshot" && arguments.get("path").is_none() {
        arguments["path"] = "runs/screenshot.png".into();
    }
    Ok(show(&session(named).call(tool.name, arguments).await))
}

pub async fn hold_session() -> Outcome<()> {
    serde_json::from_reader::<_, Session>(std::io::stdin())
        .map_err(Failure::usage)?
        .serve(interruption())
        .await
}

pub async fn mcp(args: SessionArgs) -> Outcome<()> {
    mcp::serve(
        args.outfit.clone(),
        args.session.is_some().then(|| session(args)),
        interruption(),
    )
    .await
}

pub async fn browse(args: BrowseArgs) -> Outcome<u8> {
    let mut tools = Tools::with(args.outfit);
    tools.open().await?;
    let mut reply = tools
        .call("visit", json!({ "url": args.url, "tier": "minimal" }))
        .await;
    if let Some(saved) = reply
        .text
        .lines()
        .find(|line| line.starts_with("Downloaded "))
    {
        reply = format!("That address gives a file, and no page. {saved}").into();
    } else if !reply.is_error {
        reply = tools
            .call("text", json!({ "max_chars": args.max_chars }))
            .await;
    }
    tools.close().await?;
    Ok(show(&ToolReply {
        text: reply.text.replace("raise max_chars", "raise --max-chars"),
        ..reply
    }))
}

/// With nobody there, the answer is no.
async fn ask_person(what: String) -> bool {
    say(format!(
        "The agent wants to {}. Allow it? [y/N]",
        plain(what)
    ));
    let answer = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()?.ok()).await;
    answer
        .ok()
        .flatten()
        .is_some_and(|answer| ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

async fn pursue(
    args: &DoArgs,
    tools: &mut Tools,
    model: &mut Model,
    config: &Config,
) -> Outcome<Value> {
    let read = |path: &PathBuf| {
        let text = files::read_text(path, 1 << 20).map_err(|error| error.to_string());
        let schema = text.and_then(|text| {
            serde_json::from_str::<Value>(text.trim_start_matches('\u{feff}'))
                .map_err(|error| error.to_string())
        });
        schema.map_err(|cause| {
            Failure::usage(format!("can't read the schema {}: {cause}", path.display()))
        })
    };
    let (schema, mut named) = (
        args.schema.as_ref().map(read).transpose()?,
        std::collections::BTreeMap::<_, String>::new(),
    );
    args.output
        .iter()
        .try_for_each(|path| super::files::refuse_existing(path, args.force))?;
    let task = Template::parse(&args.task).or_else(|error| {
        if args.task.contains("${secrets.") {
            Err(Failure::usage(error))
        } else {
            Ok(Template::default())
        }
    })?;
    for name in task.secrets() {
        named.insert(
            name.to_owned(),
            secrets::find(name, "".as_ref(), config).await?,
        );
    }
    let open = tools.open().await?;
    named
        .values()
        .for_each(|secret| open.hands.redactor.add(secret));
    open.hands.secrets = Some(named);
    let visited = open
        .hands
        .call(
            &open.page,
            Tool::named("visit")?,
            &json!({ "url": args.url }),
        )
        .await;
    if visited.is_error {
        return Err(Failure::site_down(
            visited.text.trim_start_matches("Error: ").into(),
        ));
    }
    let answer = task::pursue(
        &mut open.hands,
        &open.page,
        model,
        &args.task,
        &mut |line| say(paint(DIM, line)),
    )
    .await?;
    let answer = match schema {
        Some(schema) => task::shape(model, &open.hands, &args.task, &answer, &schema).await?,
        None => answer.into(),
    };
    if let Some(path) = &args.output {
        say(tools.save(path, Some(&args.task), true).await?);
    }
    Ok(answer)
}

pub async fn task(args: DoArgs) -> Outcome<u8> {
    let (config, stop) = (Config::load()?, interruption());
    let missing = || {
        Failure::usage("`do` needs a model").hint(
            "Set RETREAD_MODEL, and RETREAD_API_BASE or RETREAD_API_KEY. See docs/healing.md.",
        )
    };
    let (mut model, mut tools) = (
        Model::configured(&config, "".as_ref())
            .await?
            .ok_or_else(missing)?,
        Tools::with(args.outfit.clone()),
    );
    if !args.yes {
        tools.ask = Some(Arc::new(|what| Box::pin(ask_person(what))));
    }
    let answer = tokio::select! {
        answer = pursue(&args, &mut tools, &mut model, &config) => answer,
        () = stop => Err(Failure::new(FailureKind::Interrupted, "the agent was stopped")),
    };
    tools.close().await.unwrap_or_else(super::print::warning);
    say(format!(
        "{}, {}",
        count(model.used.turns, "turn"),
        count(model.used.tokens, "token")
    ));
    if args.json {
        let status = if answer.is_ok() { "passed" } else { "failed" };
        result(
            json!({ "status": status, "answer": answer.as_ref().ok(), "turns": model.used.turns, "tokens": model.used.tokens, "error": answer.as_ref().err() }),
        );
    }
    let answer = answer?;
    if !args.json {
        result(plain(crate::domain::words::plain(&answer)));
    }
    Ok(0)
}

pub fn install_skill(folder: Option<PathBuf>) -> Outcome<()> {
    let home = dirs::home_dir().unwrap_or_default();
    let detected = AGENTS
        .iter()
        .filter(|(_, own)| home.join(own).is_dir())
        .map(|(agent, own)| (*agent, home.join(own).join("skills")));
    let folders = folder.map_or_else(
        || detected.collect(),
        |folder| vec![("the folder given", folder)],
    );
    if folders.is_empty() {
        return Err(
            Failure::usage("no coding agent was found in your home folder")
                .hint("Name its skills folder: retread install-skill FOLDER"),
        );
    }
    for (agent, folder) in folders {
        let path = folder.join("retread/SKILL.md");
        files::write(&path, include_str!("skill.md"))
            .map_err(|error| files::write_failure(&path, &error))?;
        say(format!("Wrote {} for {agent}", path.display()));
    }
    Ok(())
}
