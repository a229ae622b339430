//! `record`, `login`, `secret` and `demo`: the commands at which a person is present.

use std::io::IsTerminal;
use std::sync::Arc;

use super::args::{LoginArgs, RecordArgs, SecretCommand};
use super::print::{self, BOLD, DIM, GREEN, paint, plain, say};
use super::{flagged, given, interruption};
use crate::app::demo;
use crate::app::login;
use crate::app::record::{Notice, Record};
use crate::browser::launch::{self, Source};
use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::DEVICES;
use crate::domain::words::count;
use crate::store::profile;
use crate::store::secrets;

pub async fn record(args: RecordArgs) -> Outcome<()> {
    let RecordArgs { common, .. } = args;
    let mut stop = std::pin::pin!(interruption());
    let record = given(
        given(
            Record::new(args.url.unwrap_or_default(), args.output),
            common.cdp,
            Record::cdp,
        ),
        common.profile,
        Record::profile,
    );
    let mut record = flagged(
        record,
        &[
            (args.force, Record::overwrite),
            (args.no_toolbar, Record::no_toolbar),
            (common.no_agent, Record::no_agent),
        ],
    );
    (record.from_step, record.given.inputs) = (args.from_step, common.inputs.into_iter().collect());
    record.settings.device = DEVICES
        .into_iter()
        .find(|device| Some(device.name) == args.device.as_deref());
    (
        record.settings.viewport,
        record.settings.locale,
        record.settings.ignore_certificate_errors,
    ) = (args.viewport, args.locale, args.ignore_certificate_errors);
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
    say(format!(
        "{} {} to {}",
        paint(GREEN, "Saved"),
        count(routine.steps.len(), "step"),
        path.display()
    ));
    for name in routine.secrets() {
        say(format!(
            "It needs the secret `{name}`: set {}, or run `retread secret set {name}`.",
            secrets::variable_name(name)
        ));
    }
    say(format!("Replay it with `retread run {}`.", path.display()));
    Ok(())
}

pub async fn sign_in(
    LoginArgs {
        url,
        profile,
        storage_state,
        cdp,
    }: LoginArgs,
) -> Outcome<()> {
    match storage_state {
        Some(file) => say(format!(
            "Took {} from {}.",
            count(profile::import(&profile, &file)?, "cookie"),
            file.display()
        )),
        None => {
            let ready =
                || say("Sign in in the browser; then close its window, or press Ctrl-C here.");
            login::login(
                &url.unwrap_or_default(),
                &profile,
                &Source::chosen(cdp, true),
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

pub async fn secret(command: SecretCommand) -> Outcome<()> {
    let (name, value) = match command {
        SecretCommand::Remove { name } => (name, None),
        SecretCommand::Set { name } => {
            let read = if std::io::stdin().is_terminal() {
                rpassword::prompt_password(format!("Value of {name}: "))
            } else {
                std::io::read_to_string(std::io::stdin())
            };
            let value = read
                .map_err(|error| Failure::usage(format!("can't read the value: {error}")))?
                .trim_end_matches(['\r', '\n'])
                .to_owned();
            (
                name,
                Some(
                    Some(value)
                        .filter(|value| !value.is_empty())
                        .ok_or_else(|| Failure::usage("the value is empty"))?,
                ),
            )
        }
    };
    let done = if value.is_some() {
        "stored in"
    } else {
        "removed from"
    };
    secrets::store(&name, value).await?;
    say(format!("`{name}` was {done} the system's keyring."));
    Ok(())
}

pub async fn serve_demo(port: u16, redesigned: bool) -> Outcome<()> {
    let stop = interruption();
    let site = demo::Site::start(port).await.map_err(|error| {
        Failure::new(
            FailureKind::Environment,
            format!("can't listen on port {port}: {error}"),
        )
        .hint("Give --serve another port.")
    })?;
    if redesigned {
        site.redesign();
    }
    say(format!(
        "Serving {} until Ctrl-C. Any email signs in with the password {}.",
        site.address,
        demo::PASSWORD
    ));
    stop.await;
    Ok(())
}

pub async fn tell_demo(headless: bool) -> Outcome<()> {
    let narrator = demo::Narrator {
        chapter: |title| say(format!("\n{}", paint(BOLD, title))),
        text: |text| say(paint(DIM, text)),
        step: print::step,
    };
    demo::tell(headless || !launch::has_display(), &narrator).await?;
    say(format!(
        "\n{} Record your own: retread record URL --output routines/NAME.yaml",
        paint(GREEN, "The demo passed.")
    ));
    Ok(())
}
