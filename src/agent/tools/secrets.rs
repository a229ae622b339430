//! The secrets that an agent types. It names them, and never sees their values.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::UNIX_EPOCH;

use crate::domain::report::{Failure, FailureKind, Outcome};
use crate::domain::routine::{Template, Values};
use crate::store::config::Config;
use crate::store::secrets::totp::Totp;
use crate::store::secrets::{self, Redactor};

/// What a document with no origin of its own reports, such as a sandboxed frame.
const OPAQUE_ORIGIN: &str = "null";

pub struct Secrets {
    workspace: PathBuf,
    config: Config,
    /// The only secrets that may be typed. With none, any that the user has set.
    allowed: Option<BTreeMap<String, String>>,
    /// The origin on which each secret was first typed. It is typed on no other.
    origins: HashMap<String, String>,
}

impl Secrets {
    pub fn new(workspace: PathBuf, config: Config) -> Self {
        Self {
            workspace,
            config,
            allowed: None,
            origins: HashMap::new(),
        }
    }

    pub fn allow_only(&mut self, secrets: BTreeMap<String, String>) {
        self.allowed = Some(secrets);
    }

    /// The text to type into a field on `origin`. The redactor learns each secret in it.
    pub async fn render(
        &mut self,
        template: &Template,
        origin: &str,
        redactor: &mut Redactor,
    ) -> Outcome<String> {
        let mut values = Values::default();
        for name in template.secrets() {
            self.bind_to_origin(name, origin)?;
            let stored = self.look_up(name).await?;
            redactor.add(&stored);

            let typed = text_to_type(stored)?;
            redactor.add(&typed);
            values.secrets.insert(name.to_owned(), typed);
        }
        Ok(template.render(&values))
    }

    fn bind_to_origin(&mut self, name: &str, origin: &str) -> Outcome<()> {
        let first = self
            .origins
            .entry(name.to_owned())
            .or_insert_with(|| origin.to_owned());
        if first == origin && origin != OPAQUE_ORIGIN {
            return Ok(());
        }

        let message = format!(
            "the secret `{name}` belongs to {first}, and the field is on {origin}; it was not typed"
        );
        Err(Failure::new(FailureKind::SecretOrigin, message))
    }

    async fn look_up(&self, name: &str) -> Outcome<String> {
        let Some(allowed) = &self.allowed else {
            return secrets::find(name, &self.workspace, &self.config).await;
        };
        let value = allowed.get(name).cloned();
        value.ok_or_else(|| Failure::usage(format!("this task has no secret `{name}`")))
    }
}

/// The secret itself, or the current code if it is the seed for one-time codes.
fn text_to_type(secret: String) -> Outcome<String> {
    let Some(totp) = Totp::parse(&secret).map_err(Failure::usage)? else {
        return Ok(secret);
    };
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    Ok(totp.code(now.as_secs()))
}
