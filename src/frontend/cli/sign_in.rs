//! `login` and `secret`: keeping what a run needs in order to sign in.

use std::io::{IsTerminal, stdin};

use super::args::{LoginArgs, SecretCommand};
use super::terminal::{GREEN, paint, say};
use crate::app::inbox::{self, Lookout};
use crate::app::login;
use crate::domain::report::{Failure, Outcome};
use crate::domain::words::count;
use crate::store::workspace::Workspace;
use crate::store::{profile, secrets};
use crate::sys::os::process::interruption;

pub async fn login(workspace: &Workspace, args: LoginArgs) -> Outcome<()> {
    let name = args.profile;

    if let Some(file) = args.storage_state {
        let cookies = count(profile::import(&name, &file)?, "cookie");
        say(format!("Took {cookies} from {}.", file.display()));
    } else {
        let address = args.url.unwrap_or_default();
        let on_ready =
            || say("Sign in in the browser; then close its window, or press Ctrl-C here.");
        login::login(&address, &name, args.cdp, on_ready, interruption()).await?;
    }

    inbox::note_signed_in(&Lookout::new(workspace), &name).await?;

    let saved = paint(GREEN, "Saved");
    say(format!(
        "{saved} the sign-in. Use it with `profile: {name}` in a routine, or with --profile {name}."
    ));
    Ok(())
}

pub async fn secret(command: SecretCommand) -> Outcome<()> {
    match command {
        SecretCommand::Set { name } => {
            let value = read_secret(&name)?;
            secrets::store(&name, Some(value)).await?;
            say(format!("`{name}` was stored in the system's keyring."));
        }
        SecretCommand::Remove { name } => {
            secrets::store(&name, None).await?;
            say(format!("`{name}` was removed from the system's keyring."));
        }
    }
    Ok(())
}

/// Asks for a secret's value with no echo, or reads it from a pipe.
fn read_secret(name: &str) -> Outcome<String> {
    let input = if stdin().is_terminal() {
        rpassword::prompt_password(format!("Value of {name}: "))
    } else {
        std::io::read_to_string(stdin())
    };
    let input = input.map_err(|error| Failure::usage(format!("can't read the value: {error}")))?;

    let value = input.trim_end_matches(['\r', '\n']);
    if value.is_empty() {
        return Err(Failure::usage("the value is empty"));
    }
    Ok(value.to_owned())
}
