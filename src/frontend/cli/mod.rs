//! The command line: each command turns its flags into a call on the library, and prints what comes back.

mod agent;
mod args;
mod doctor;
mod files;
#[cfg(feature = "fleet")]
mod fleet;
mod print;
mod record;
mod review;
mod run;
mod unattended;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::Parser;
use print::result;
use tokio::signal::unix::{SignalKind, signal};

use crate::domain::report::{Failure, FailureKind, Outcome, Report};
use crate::store::ledger::FileLedger;
use crate::store::workspace::Workspace;

/// Runs the `retread` program.
pub fn main() -> ExitCode {
    let command = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr()
            && std::env::args().nth(1).is_some_and(|verb| verb == "run")
            && std::env::args().any(|word| word == "--json")
        {
            result(serde_json::json!(Report::refused(*Failure::usage(
                error.render().to_string().trim()
            ))));
        }
        error.exit()
    });
    if let Some(level) = crate::sys::env::variable("RETREAD_LOG")
        .and_then(|level| level.parse::<tracing::Level>().ok())
    {
        use tracing_subscriber::prelude::*;
        // Only retread's own: the libraries below it log whole messages, which can hold secrets.
        let own = tracing_subscriber::filter::Targets::new().with_target("retread", level);
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
            .with(own)
            .init();
    }
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let ended = runtime
        .map_err(|error| Failure::new(FailureKind::Environment, error))
        .and_then(|runtime| {
            let ended = runtime.block_on(dispatch(command.command));
            // A read of standard input that is still waiting must not keep the process alive.
            runtime.shutdown_background();
            ended
        });
    ExitCode::from(ended.unwrap_or_else(|failure| {
        print::failure(&failure);
        failure.kind.exit_code()
    }))
}

/// Gives the exit code.
async fn dispatch(command: Command) -> Outcome<u8> {
    let workspace = Workspace::default();
    match command {
        Command::Run(args) => return run::run(args).await,
        Command::Check { routines } => return review::check(&workspace, routines),
        Command::Doctor => {
            return Ok(if doctor::examine(&workspace).await {
                0
            } else {
                FailureKind::Environment.exit_code()
            });
        }
        Command::Browser(args) => return agent::browser(args).await,
        Command::Browse(args) => return agent::browse(args).await,
        Command::Do(args) => return agent::task(args).await,
        Command::Schedule(args) => return unattended::schedule(&workspace, args),
        Command::Record(args) => record::record(args).await?,
        Command::Login(args) => record::sign_in(args).await?,
        Command::Secret(command) => record::secret(command).await?,
        Command::Demo {
            serve: Some(port),
            redesigned,
            ..
        } => record::serve_demo(port, redesigned).await?,
        Command::Demo { headless, .. } => record::tell_demo(headless).await?,
        Command::Heals { routine, json } => review::heals(&workspace, routine, json)?,
        Command::Accept(args) => review::decide(
            &workspace,
            &args,
            crate::app::review::accept,
            "written into",
        )?,
        Command::Reject(args) => review::decide(
            &workspace,
            &args,
            crate::app::review::reject,
            "rejected for",
        )?,
        #[cfg(feature = "fleet")]
        Command::Fleet(command) => return fleet::dispatch(workspace, command).await,
        #[cfg(feature = "fleet")]
        Command::Keys(args) if let Some(queue) = args.queue.clone() => {
            review::keys(
                &workspace,
                &crate::app::fleet::Fleet::connect(&queue).await?,
                args,
            )
            .await?
        }
        Command::Keys(args) => review::keys(&workspace, &FileLedger::new(&workspace), args).await?,
        Command::Daemon(args) => unattended::daemon(workspace, args).await?,
        Command::Service { manager, print } => unattended::service(manager, print)?,
        Command::History(args) => unattended::history(&workspace, &args),
        Command::Ui { port } => unattended::ui(workspace, port).await?,
        Command::Mcp(args) => agent::mcp(args).await?,
        Command::BrowserSession => agent::hold_session().await?,
        Command::Tools => result(format!("{:#}", crate::Tools::definitions())),
        Command::InstallSkill { folder } => agent::install_skill(folder)?,
        Command::Init { folder } => files::init(&folder)?,
        Command::Import(args) => files::import(&args)?,
        Command::Export(args) => files::export(&workspace, &args)?,
        Command::Schema => result(format!("{:#}", crate::domain::routine::keys::schema())),
        Command::Completions { shell } => files::completions(shell),
        Command::Man => files::man(),
    }
    Ok(0)
}

/// Comes with Ctrl-C, SIGTERM or a closed terminal. It listens from the moment that it is made.
fn interruption() -> impl Future<Output = ()> {
    let mut signals: Vec<_> = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ]
    .into_iter()
    .flat_map(signal)
    .collect();
    std::future::poll_fn(move |context| {
        if signals
            .iter_mut()
            .any(|signal| signal.poll_recv(context).is_ready())
        {
            std::task::Poll::Ready(())
        } else {
            std::task::Poll::Pending
        }
    })
}

/// Applies a builder's method if its flag was given.
fn given<B, V>(builder: B, value: Option<V>, method: fn(B, V) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}

/// Whether a flag is on, and the builder's method for it.
type Flag<B> = (bool, fn(B) -> B);

fn flagged<B>(builder: B, flags: &[Flag<B>]) -> B {
    flags
        .iter()
        .filter(|(on, _)| *on)
        .fold(builder, |builder, (_, method)| method(builder))
}
