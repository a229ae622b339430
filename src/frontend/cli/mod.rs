//! The command line. [`args`] defines the commands and their flags. Each other module turns some
//! commands into calls on the library, and prints what comes back through [`terminal`].

mod args;
mod ask;
mod batch;
mod browser;
mod convert;
mod daemon;
mod demo;
mod doctor;
mod fix;
#[cfg(feature = "fleet")]
mod fleet;
mod history;
mod inbox;
mod init;
mod keys;
mod manual;
mod output_file;
mod print;
mod progress;
mod record;
mod rehearse;
mod review;
mod run;
mod schedule;
mod service;
mod sign_in;
mod skill;
mod task;
mod terminal;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::app::toolbox::Tools;
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine;
use crate::store::secrets::RedactedLog;
use crate::store::workspace::Workspace;
use crate::sys::{env, os};

/// As much as a main thread has on Linux. On Windows it has an eighth of that.
const STACK_BYTES: usize = 8 << 20;

/// Runs the `retread` program.
pub fn main() -> ExitCode {
    os::memory::return_large_blocks();

    let working = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(run_command_line);
    match working.map(|thread| thread.join()) {
        Ok(Ok(code)) => code,
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(_) => run_command_line(),
    }
}

fn run_command_line() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| exit_with_usage(&error));
    start_logging();

    match execute(cli.command) {
        Ok(code) => ExitCode::from(code),
        Err(failure) => {
            print::failure(&failure);
            ExitCode::from(failure.kind.exit_code())
        }
    }
}

/// Prints help or a usage error. `run --json` gives a report even when its flags are wrong.
fn exit_with_usage(error: &clap::Error) -> ! {
    let is_run = || std::env::args().nth(1).is_some_and(|word| word == "run");
    let wants_json = || std::env::args().any(|word| word == "--json");

    if error.use_stderr() && is_run() && wants_json() {
        let message = error.render().to_string();
        print::refusal_as_json(&Failure::usage(message.trim()));
    }
    error.exit()
}

fn start_logging() {
    let Some(Ok(level)) = env::variable("RETREAD_LOG").map(|name| name.parse::<tracing::Level>())
    else {
        return;
    };

    // Only retread's own events: its dependencies log whole messages, which can hold secrets.
    let own_events = Targets::new().with_target("retread", level);
    let log = RedactedLog::start();
    tracing_subscriber::registry()
        .with(tracing_subscriber::fmt::layer().with_writer(move || log))
        .with(own_events)
        .init();
}

fn execute(command: Command) -> Outcome<u8> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Failure::new(FailureKind::Environment, error))?;

    let outcome = runtime.block_on(dispatch(command));

    // A read of standard input that is still waiting must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

/// Carries out a command, and gives the exit code.
async fn dispatch(command: Command) -> Outcome<u8> {
    let workspace = Workspace::default();
    match command {
        // These print their own failures, and choose their exit code.
        Command::Run(args) => return run::run(args).await,
        Command::Rehearse(args) => return Ok(rehearse::rehearse(&args, Vec::new()).await),
        Command::Check { routines } => return review::check(&workspace, routines),
        Command::Doctor => return Ok(doctor::examine(&workspace).await),
        Command::Browser(args) => return browser::call_tool(args).await,
        Command::Browse(args) => return browser::browse(args).await,
        Command::Settle(args) => return inbox::settle(&workspace, &args).await,
        Command::Daemon {
            args,
            variables: Some(path),
        } => {
            return service::start_with_variables(&path, &args).await;
        }
        Command::Schedule(args) => return Ok(schedule::list(&workspace, &args)),
        #[cfg(feature = "fleet")]
        Command::Fleet(command) => return fleet::dispatch(workspace, command).await,

        Command::Record(args) => record::record(args).await?,
        Command::Fix(args) => fix::fix(&workspace, args).await?,
        Command::Login(args) => sign_in::login(&workspace, args).await?,
        Command::Secret(command) => sign_in::secret(command).await?,
        Command::Demo(args) => demo::demo(args).await?,

        Command::Heals { routine, json } => review::heals(&workspace, routine, json)?,
        Command::Accept(args) => review::accept(&workspace, &args)?,
        Command::Reject(args) => review::reject(&workspace, &args)?,
        Command::Allow(args) => review::allow(&workspace, &args).await?,
        Command::Keys(args) => keys::keys(&workspace, &args).await?,

        Command::Daemon { args, .. } => daemon::serve(workspace, args).await?,
        Command::Service(args) => service::write(&args)?,
        Command::History(args) => history::list(&workspace, &args),
        Command::Inbox { json } => inbox::list(&workspace, json).await?,
        Command::Ui(args) => daemon::serve_dashboard(workspace, args).await?,

        Command::Do(args) => task::do_task(args).await?,
        Command::Mcp(args) => browser::serve_mcp(args).await?,
        Command::BrowserSession => browser::serve_session().await?,
        Command::Tools => terminal::result(format!("{:#}", Tools::definitions())),
        Command::InstallSkill { folder } => skill::install(folder)?,

        Command::Init { folder } => init::init(&folder)?,
        Command::Import(args) => convert::import(&args)?,
        Command::Export(args) => convert::export(&workspace, &args)?,
        Command::Schema => terminal::result(format!("{:#}", routine::schema::json_schema())),
        Command::Completions { shell } => manual::completions(shell),
        Command::Man => manual::man(),
    }
    Ok(0)
}
