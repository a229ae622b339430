//! Where secrets come from, and how they are kept out of everything that retread says.

pub mod totp;

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::store::config::Config;

/// The service under which the system's keyring files them.
const SERVICE: &str = "retread";
/// A password manager may be waiting to be unlocked.
const COMMAND_WITHIN: Duration = Duration::from_secs(60);
const KEYRING_WITHIN: Duration = Duration::from_secs(30);
/// Hiding a shorter value would garble ordinary words, and so give it away.
const SHORTEST_HIDDEN: usize = 3;

/// The marks that each way of writing an address leaves as they are: none; a form; servers' libraries;
/// `encodeURIComponent`; `encodeURI`; and a browser, in a query.
const SPARED_IN_ADDRESSES: [&str; 7] = [
    "",
    "*-._",
    "-._~",
    "-._~/",
    "-._~!*'()",
    "-._~!*'();/?:@&=+$,#",
    "-._~!*();/?:@&=+$,%[\\]^`{|}",
];

/// The environment variable that holds a secret.
pub fn variable_name(name: &str) -> String {
    format!("RETREAD_SECRET_{}", name.to_uppercase())
}

/// A value from a `.env` file. Values are taken as they stand, so a `$` in a password is just that.
fn from_env_file(path: &Path, variable: &str) -> Outcome<Option<String>> {
    let text = match crate::sys::files::read_text(path, 1 << 20) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound || path.is_dir() => {
            return Ok(None);
        }
        read => {
            read.map_err(|error| Failure::usage(format!("can't read {}: {error}", path.display())))?
        }
    };
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| line.trim().trim_start_matches("export ").split_once('='));
    let value = lines
        .rev()
        .find(|(name, _)| name.trim().eq_ignore_ascii_case(variable))
        .map(|(_, value)| value.trim());
    Ok(value.filter(|value| !value.is_empty()).map(|value| {
        let quoted = ['"', '\'']
            .into_iter()
            .find_map(|quote| Some(value.strip_prefix(quote)?.rsplit_once(quote)?.0));
        quoted
            .unwrap_or_else(|| value.split(" #").next().unwrap_or_default().trim_end())
            .to_owned()
    }))
}

async fn from_command(name: &str, words: &[String]) -> Outcome<String> {
    let failed = |cause: &dyn std::fmt::Display| {
        Failure::usage(format!(
            "the command for the secret `{name}` failed: {cause}"
        ))
        .hint(format!("It is named in {}.", Config::path().display()))
    };
    let (program, arguments) = words.split_first().ok_or_else(|| failed(&"it is empty"))?;
    let running = tokio::process::Command::new(program)
        .args(arguments)
        .stdin(Stdio::inherit())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| failed(&error))?;
    let output = tokio::time::timeout(COMMAND_WITHIN, running.wait_with_output())
        .await
        .map_err(|_| failed(&"it took over a minute"))?
        .map_err(|error| failed(&error))?;
    match String::from_utf8_lossy(&output.stdout).lines().next() {
        _ if !output.status.success() => Err(failed(&output.status)),
        Some(first) if !first.is_empty() => Ok(first.to_owned()),
        _ => Err(failed(&"it printed nothing")),
    }
}

/// Works with the system's keyring on a thread of its own, since a locked keyring may never answer.
async fn with_keyring<T: Send + 'static>(
    name: &str,
    work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T, String> {
    let (name, (sender, receiver)) = (name.to_owned(), tokio::sync::oneshot::channel());
    std::thread::spawn(move || sender.send(keyring::Entry::new(SERVICE, &name).and_then(work)));
    match tokio::time::timeout(KEYRING_WITHIN, receiver).await {
        Ok(Ok(result)) => result.map_err(|error| error.to_string()),
        _ => Err("it did not answer".into()),
    }
}

/// Puts a secret into the system's keyring, or with `None` takes it out.
pub async fn store(name: &str, value: Option<String>) -> Outcome<()> {
    let stored = with_keyring(name, move |entry| {
        value.map_or_else(
            || entry.delete_credential(),
            |value| entry.set_password(&value),
        )
    })
    .await;
    stored.map_err(|cause| {
        let hint = format!(
            "On a machine with no keyring, set {} or put it in a .env file.",
            variable_name(name)
        );
        Failure::new(
            FailureKind::Environment,
            format!("the system's keyring can't be used: {cause}"),
        )
        .hint(hint)
    })
}

/// Finds a secret: in the environment, the workspace's `.env`, the config's command, or the keyring.
pub async fn find(name: &str, workspace: &Path, config: &Config) -> Outcome<String> {
    let variable = variable_name(name);
    if let Some(value) = crate::sys::env::variable(&variable).map_or_else(
        || from_env_file(&workspace.join(".env"), &variable),
        |value| Ok(Some(value)),
    )? {
        return Ok(value);
    }
    if let Some(command) = config.secrets.get(name) {
        return from_command(name, command).await;
    }
    let stored = with_keyring(name, |entry| entry.get_password()).await;
    stored.map_err(|_| {
        Failure::usage(format!("the secret `{name}` is not set")).hint(format!(
            "Set {variable} in the environment or in .env, or run `retread secret set {name}`."
        ))
    })
}

/// Takes secrets out of text. It has no `Debug`.
#[derive(Clone, Default)]
pub struct Redactor(Vec<String>);

impl Redactor {
    /// Hides this value from now on, as it stands and as addresses and quoted text spell it.
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST_HIDDEN {
            let in_address = |spared: &str| {
                let encode = |letter: char| match letter {
                    _ if spared.contains(letter) => letter.to_string(),
                    _ => percent_encoding::utf8_percent_encode(
                        &letter.to_string(),
                        percent_encoding::NON_ALPHANUMERIC,
                    )
                    .to_string(),
                };
                secret.chars().map(encode).collect::<String>()
            };
            let in_markup = secret.replace('&', "&amp;");
            self.0.extend(
                SPARED_IN_ADDRESSES
                    .iter()
                    .map(|spared| in_address(spared))
                    .flat_map(|each| [each.replace("%20", "+"), each]),
            );
            self.0.extend([
                in_markup.replace('<', "&lt;").replace('>', "&gt;"),
                in_markup.replace('"', "&quot;"),
                in_markup,
            ]);
            self.0.extend([
                secret.to_owned(),
                format!("{secret:?}").trim_matches('"').to_owned(),
            ]);
            self.0
                .sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
            self.0.dedup();
        }
    }

    /// The spellings that it hides.
    pub fn spellings(&self) -> &[String] {
        &self.0
    }

    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| {
            text.replace(secret, "[secret]")
        })
    }

    /// Takes any echo of a secret out of what was recorded about some steps.
    pub fn clean_evidence(&self, steps: &mut [crate::domain::routine::Step]) {
        for evidence in steps.iter_mut().flat_map(|step| &mut step.evidence) {
            (evidence.fingerprint, evidence.to, evidence.effect) = self.clean((
                evidence.fingerprint.take(),
                evidence.to.take(),
                std::mem::take(&mut evidence.effect),
            ));
        }
    }

    /// A value with the secrets taken out of all its text. The names of its kinds and roles stay.
    pub fn clean<T: Serialize + DeserializeOwned>(&self, value: T) -> T {
        fn walk(redactor: &Redactor, value: &mut Value) {
            match value {
                Value::String(text) => *text = redactor.text(text),
                Value::Array(items) => items.iter_mut().for_each(|item| walk(redactor, item)),
                Value::Object(entries) => {
                    let is_kind = |key: &str, value: &Value| {
                        ["kind", "status", "found_by", "by", "role", "wiring"].contains(&key)
                            && value.as_str().is_some_and(|text| {
                                text.len() < 20
                                    && text
                                        .chars()
                                        .all(|letter| letter.is_ascii_lowercase() || letter == '_')
                            })
                    };
                    entries
                        .iter_mut()
                        .filter(|(key, value)| !is_kind(key, value))
                        .for_each(|(_, value)| walk(redactor, value));
                }
                _ => {}
            }
        }
        let Ok(mut json) = serde_json::to_value(&value)
            .map_err(drop)
            .and_then(|json| if self.0.is_empty() { Err(()) } else { Ok(json) })
        else {
            return value;
        };
        walk(self, &mut json);
        serde_json::from_value(json).unwrap_or(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_env_file_is_read_as_people_write_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(
            &file,
            "\u{feff}A=pa$$word#1 # mine\r\n# B=no\r\nexport b = \"two words # too\"\r\nC='it'\r\nD=\r\n",
        )
        .unwrap();
        let values = ["A", "B", "C", "D"].map(|name| from_env_file(file.path(), name).unwrap());
        assert_eq!(
            values.each_ref().map(Option::as_deref),
            [
                Some("pa$$word#1"),
                Some("two words # too"),
                Some("it"),
                None
            ]
        );
    }

    #[test]
    fn a_secret_is_hidden_in_addresses_and_quotes_too() {
        let mut redactor = Redactor::default();
        redactor.add("p@ss-w0rd!&");
        assert_eq!(
            redactor.text("p%40ss-w0rd!%26 p@ss-w0rd!&amp;"),
            "[secret] [secret]"
        );
        redactor.add("a b\"c-d");
        assert_eq!(
            redactor.text(r#"a b"c-d ?p=a+b%22c-d "a b\"c-d""#),
            r#"[secret] ?p=[secret] "[secret]""#
        );
    }
}
