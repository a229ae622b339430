//! The command line: each command turns its flags into a call on the library, and prints what comes back.

mod args;
mod doctor;
mod print;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use args::{Cli, Command, LoginArgs, RecordArgs, ReviewArgs, RunArgs, SecretCommand};
use clap::Parser;
use print::{BOLD, DIM, GREEN, RED, count, paint, plain, result, say};
use tokio::signal::unix::{SignalKind, signal};

use crate::browser::{self, Source};
use crate::record::{Notice, Record};
use crate::report::{Failure, FailureKind, Outcome, Report};
use crate::review::{self, Choice};
use crate::routine::DEVICES;
use crate::run::Run;
use crate::workspace::{RoutineFile, Workspace};
use crate::{demo, login, profile, secrets};

/// Runs the `retread` program.
pub fn main() -> ExitCode {
    let command = Cli::try_parse().unwrap_or_else(|error| {
        if error.use_stderr()
            && std::env::args().nth(1).is_some_and(|verb| verb == "run")
            && std::env::args().any(|word| word == "--json")
        {
            result(serde_json::json!(Report::refused(*Failure::new(
                FailureKind::Usage,
                error.render().to_string().trim()
            ))));
        }
        error.exit()
    });
    if let Some(level) = crate::config::variable("RETREAD_LOG").and_then(|level| level.parse::<tracing::Level>().ok()) {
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
        .build()
        .map_err(|error| Failure::new(FailureKind::Environment, error));
    ExitCode::from(runtime.and_then(|runtime| runtime.block_on(dispatch(command.command))).unwrap_or_else(|failure| {
        print::failure(&failure);
        failure.kind.exit_code()
    }))
}

async fn dispatch(command: Command) -> Outcome<u8> {
    let workspace = Workspace::default();
    match command {
        Command::Run(args) => return Ok(run(args).await),
        Command::Check { routines } => return check(&workspace, routines),
        Command::Doctor => {
            return Ok(if doctor::examine(&workspace).await { 0 } else { FailureKind::Environment.exit_code() });
        }
        Command::Record(args) => record(args).await?,
        Command::Heals { routine, json } => heals(&workspace, routine, json)?,
        Command::Accept(args) => decide(&workspace, &args, review::accept, "written into")?,
        Command::Reject(args) => decide(&workspace, &args, review::reject, "rejected for")?,
        Command::Login(args) => sign_in(args).await?,
        Command::Secret(command) => secret(command).await?,
        Command::Demo { serve: Some(port), redesigned, .. } => serve_demo(port, redesigned).await?,
        Command::Demo { headless, .. } => {
            let narrator = demo::Narrator {
                chapter: |title| say(format!("\n{}", paint(BOLD, title))),
                text: |text| say(paint(DIM, text)),
                step: print::step,
            };
            demo::tell(headless || !browser::has_display(), &narrator).await?;
            say(format!(
                "\n{} Record your own: retread record URL --output routines/NAME.yaml",
                paint(GREEN, "The demo passed.")
            ));
        }
    }
    Ok(0)
}

/// Comes with Ctrl-C, SIGTERM or a closed terminal. It listens from the moment that it is made.
fn interruption() -> impl Future<Output = ()> {
    let mut signals: Vec<_> =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].into_iter().flat_map(signal).collect();
    std::future::poll_fn(move |context| {
        if signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready()) {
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

fn flagged<B>(builder: B, flags: &[(bool, fn(B) -> B)]) -> B {
    flags.iter().filter(|(on, _)| *on).fold(builder, |builder, (_, method)| method(builder))
}

async fn run(args: RunArgs) -> u8 {
    let RunArgs { common, .. } = args;
    let run = common
        .inputs
        .into_iter()
        .fold(Run::new(args.routine).on_step(print::step), |run, (name, value)| run.input(name, value));
    let run =
        given(given(given(run, args.base_url, Run::base_url), common.cdp, Run::cdp), common.profile, Run::profile);
    let run = flagged(
        run,
        &[
            (args.headed, Run::headed),
            (args.dry_run, Run::dry_run),
            (args.no_heal, Run::no_heal),
            (common.no_agent, Run::no_agent),
        ],
    );
    let report = run.execute_until(interruption()).await;
    print::summary(&report, args.dry_run);
    if args.json {
        result(serde_json::json!(report));
    } else {
        report.outputs.iter().for_each(|(name, value)| {
            result(plain(format!("{name}: {}", value.as_str().map_or_else(|| value.to_string(), str::to_owned))))
        });
    }
    report.error.map_or(0, |failure| failure.kind.exit_code())
}

async fn record(args: RecordArgs) -> Outcome<()> {
    let RecordArgs { common, .. } = args;
    let mut stop = std::pin::pin!(interruption());
    let record = given(
        given(Record::new(args.url.unwrap_or_default(), args.output), common.cdp, Record::cdp),
        common.profile,
        Record::profile,
    );
    let mut record = flagged(
        record,
        &[(args.force, Record::overwrite), (args.no_toolbar, Record::no_toolbar), (common.no_agent, Record::no_agent)],
    );
    (record.from_step, record.given.inputs) = (args.from_step, common.inputs.into_iter().collect());
    record.settings.device = DEVICES.into_iter().find(|device| Some(device.name) == args.device.as_deref());
    (record.settings.viewport, record.settings.locale, record.settings.ignore_certificate_errors) =
        (args.viewport, args.locale, args.ignore_certificate_errors);
    record.listener = Arc::new(|notice| match notice {
        Notice::Step(number, goal) => say(format!("  {number:>2}  {}", plain(goal))),
        Notice::Undone(number) => say(paint(DIM, format!("      step {number} taken back"))),
        Notice::Warning(text) => print::warning(text),
    });
    let mut recording = tokio::select! {
        started = record.start() => started?,
        () = &mut stop => return Err(Failure::new(FailureKind::Interrupted, "stopped before the page was ready")),
    };
    say("Recording. Do the job in the browser; then close its window, or press Ctrl-C here.");
    let watched = recording.watch_until(stop).await;
    let (path, routine) = recording.end().await?;
    watched?;
    say(format!("{} {} to {}", paint(GREEN, "Saved"), count(routine.steps.len() as u64, "step"), path.display()));
    for name in routine.secrets() {
        say(format!(
            "It needs the secret `{name}`: set {}, or run `retread secret set {name}`.",
            secrets::variable_name(name)
        ));
    }
    say(format!("Replay it with `retread run {}`.", path.display()));
    Ok(())
}

fn check(workspace: &Workspace, named: Vec<PathBuf>) -> Outcome<u8> {
    let paths = if named.is_empty() { workspace.routines() } else { named };
    if paths.is_empty() {
        return Err(
            Failure::new(FailureKind::Usage, "there are no routines in routines/").hint("Name a file to check.")
        );
    }
    let check_one = |path: &PathBuf| match workspace.load(path) {
        Ok(file) => {
            result(format!(
                "{} {}: {}",
                paint(GREEN, "✓"),
                file.path.display(),
                count(file.routine.steps.len() as u64, "step")
            ));
            0
        }
        Err(failure) => {
            print::failure(&failure);
            failure.kind.exit_code()
        }
    };
    Ok(paths.iter().map(check_one).fold(0, u8::max))
}

fn heals(workspace: &Workspace, routine: Option<PathBuf>, json: bool) -> Outcome<()> {
    let files = match routine {
        Some(routine) => vec![workspace.load(&routine)?],
        None => {
            workspace.routines().iter().filter_map(|path| workspace.load(path).map_err(print::warning).ok()).collect()
        }
    };
    let entries = files.iter().map(|file| review::list(workspace, file)).collect::<Outcome<Vec<_>>>()?.concat();
    if json {
        result(serde_json::json!(entries));
        return Ok(());
    }
    for entry in &entries {
        let variant = if entry.variant > 1 { format!(", variant {}", entry.variant) } else { String::new() };
        result(paint(BOLD, format!("{}, step {}{variant}: {}", entry.routine, entry.step, entry.goal)));
        result(paint(RED, format!("  - {}", entry.before)));
        entry.after.iter().for_each(|line| result(paint(GREEN, format!("  + {line}"))));
        result(plain(format!(
            "  why:   {} ({:.0}%)\n  proof: {}\n",
            entry.reasons,
            entry.confidence * 100.0,
            entry.proof
        )));
    }
    say(if entries.is_empty() {
        "No heals are cached."
    } else {
        "`retread accept ROUTINE` writes them into the file; `retread reject ROUTINE --step N` rules one out."
    });
    Ok(())
}

fn decide(
    workspace: &Workspace,
    args: &ReviewArgs,
    decision: fn(&Workspace, &RoutineFile, Choice) -> Outcome<usize>,
    done: &str,
) -> Outcome<()> {
    let file = workspace.load(&args.routine)?;
    let decided = decision(workspace, &file, Choice { step: args.step, variant: args.variant })?;
    say(format!("{} {done} {}", count(decided as u64, "heal"), file.path.display()));
    Ok(())
}

async fn sign_in(LoginArgs { url, profile, storage_state, cdp }: LoginArgs) -> Outcome<()> {
    match storage_state {
        Some(file) => {
            say(format!("Took {} from {}.", count(profile::import(&profile, &file)? as u64, "cookie"), file.display()))
        }
        None => {
            let ready = || say("Sign in in the browser; then close its window, or press Ctrl-C here.");
            login::login(
                &url.unwrap_or_default(),
                &profile,
                &cdp.map_or(Source::Headed, Source::Running),
                ready,
                interruption(),
            )
            .await?;
        }
    }
    say(format!(
        "{} the sign-in. Use it with `profile: {profile}` in a routine, or with --profile {profile}.",
        paint(GREEN, "Saved")
    ));
    Ok(())
}

async fn secret(command: SecretCommand) -> Outcome<()> {
    let (name, value) = match command {
        SecretCommand::Remove { name } => (name, None),
        SecretCommand::Set { name } => {
            let read = if std::io::stdin().is_terminal() {
                rpassword::prompt_password(format!("Value of {name}: "))
            } else {
                std::io::read_to_string(std::io::stdin())
            };
            let value = read
                .map_err(|error| Failure::new(FailureKind::Usage, format!("can't read the value: {error}")))?
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            (
                name,
                Some(
                    Some(value)
                        .filter(|value| !value.is_empty())
                        .ok_or_else(|| Failure::new(FailureKind::Usage, "the value is empty"))?,
                ),
            )
        }
    };
    let done = if value.is_some() { "stored in" } else { "removed from" };
    secrets::store(&name, value).await?;
    say(format!("`{name}` was {done} the system's keyring."));
    Ok(())
}

async fn serve_demo(port: u16, redesigned: bool) -> Outcome<()> {
    let stop = interruption();
    let site = demo::Site::start(port).await.map_err(|error| {
        Failure::new(FailureKind::Environment, format!("can't listen on port {port}: {error}"))
            .hint("Give --serve another port.")
    })?;
    if redesigned {
        site.redesign();
    }
    say(format!("Serving {} until Ctrl-C. Any email signs in with the password {}.", site.address, demo::PASSWORD));
    stop.await;
    Ok(())
}
