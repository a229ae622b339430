//! `do`: has the built-in agent do a task.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::args::DoArgs;
use super::output_file;
use super::terminal::{DIM, paint, printable, result, say, warning};
use crate::agent::tools::Tool;
use crate::agent::{answer, task};
use crate::app::toolbox::{AgentBrowser, Tools};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::Template;
use crate::domain::words::{self, count};
use crate::model::Model;
use crate::store::config::Config;
use crate::store::secrets;
use crate::sys::files;
use crate::sys::os::process::interruption;

const LARGEST_SCHEMA_BYTES: usize = 1 << 20;

pub async fn do_task(args: DoArgs) -> Outcome<()> {
    let config = Config::load()?;
    let stop = interruption();
    let Some(mut model) = Model::configured(&config, Path::new("")).await? else {
        return Err(Failure::usage("`do` needs a model").hint(
            "Set RETREAD_MODEL, and RETREAD_API_BASE or RETREAD_API_KEY. See docs/healing.md.",
        ));
    };

    let mut tools = Tools::with(args.options.clone());
    if !args.yes {
        tools.ask = Some(Arc::new(|action| Box::pin(ask_permission(action))));
    }

    let answer = tokio::select! {
        answer = run_agent(&args, &mut tools, &mut model, &config) => answer,
        () = stop => Err(Failure::new(FailureKind::Interrupted, "the agent was stopped")),
    };
    if let Err(failure) = tools.close().await {
        warning(failure);
    }

    let used = &model.used;
    say(format!(
        "{}, {}",
        count(used.turns, "turn"),
        count(used.tokens, "token")
    ));
    if args.json {
        result(json!({
            "status": if answer.is_ok() { "passed" } else { "failed" },
            "answer": answer.as_ref().ok(),
            "turns": used.turns,
            "tokens": used.tokens,
            "error": answer.as_ref().err(),
        }));
    } else if let Ok(answer) = &answer {
        result(printable(words::plain(answer)));
    }
    answer.map(|_| ())
}

/// Does the task, saves it as a routine if that was asked for, and gives the answer.
async fn run_agent(
    args: &DoArgs,
    tools: &mut Tools,
    model: &mut Model,
    config: &Config,
) -> Outcome<Value> {
    let schema = args.schema.as_deref().map(read_schema).transpose()?;
    if let Some(path) = &args.output {
        output_file::refuse_existing(path, args.force)?;
    }
    let secrets = secrets_named_in(&args.task, config).await?;

    let AgentBrowser { runner, page, .. } = tools.open().await?;
    for secret in secrets.values() {
        runner.redactor_mut().add(secret);
    }
    runner.allow_only_secrets(secrets);

    let visited = runner
        .call(page, Tool::Visit, &json!({ "url": args.url }))
        .await;
    if visited.is_error {
        let cause = visited.text.trim_start_matches("Error: ");
        return Err(Failure::site_down(cause.into()));
    }

    let mut print_turn = |line: &str| say(paint(DIM, line));
    let text = task::run(runner, page, model, &args.task, &mut print_turn).await?;
    let answer = match &schema {
        Some(schema) => {
            answer::fit_to_schema(model, runner.redactor(), &args.task, &text, schema).await?
        }
        None => text.into(),
    };

    if let Some(path) = &args.output {
        say(tools.save(path, Some(&args.task)).await?);
    }
    Ok(answer)
}

fn read_schema(path: &Path) -> Outcome<Value> {
    let unreadable = |cause: &dyn Display| {
        Failure::usage(format!("can't read the schema {}: {cause}", path.display()))
    };

    let text = files::read_text(path, LARGEST_SCHEMA_BYTES).map_err(|error| unreadable(&error))?;
    let without_bom = text.trim_start_matches('\u{feff}');
    serde_json::from_str(without_bom).map_err(|error| unreadable(&error))
}

/// The values of the secrets that a task names. The agent may type no others.
async fn secrets_named_in(task: &str, config: &Config) -> Outcome<BTreeMap<String, String>> {
    let template = match Template::parse(task) {
        Ok(template) => template,
        Err(error) if task.contains("${secrets.") => return Err(Failure::usage(error)),
        // A task is free text, so it need not be a valid template.
        Err(_) => Template::default(),
    };

    let mut values = BTreeMap::new();
    for name in template.secrets() {
        let value = secrets::find(name, Path::new(""), config).await?;
        values.insert(name.to_owned(), value);
    }
    Ok(values)
}

/// Asks on the terminal whether the agent may do something. With nobody there, the answer is no.
async fn ask_permission(action: String) -> bool {
    let action = printable(action);
    say(format!("The agent wants to {action}. Allow it? [y/N]"));

    let line = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await;
    let Ok(Some(Ok(answer))) = line else {
        return false;
    };
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
