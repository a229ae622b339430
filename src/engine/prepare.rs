//! Everything that is checked before the browser starts: inputs, secrets, addresses and files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::NaiveDate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::browser::{Login, Setup};
use crate::domain::address::origin_of;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Action, Gesture, Input, Routine, Step, Template, Values};
use crate::domain::words;
use crate::store::config::Config;
use crate::store::secrets::totp::Totp;
use crate::store::secrets::{self, Redactor};
use crate::store::workspace::Workspace;
use crate::sys::clock;

/// A value in an address is one part of it, whatever it holds.
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');
/// A one-time code with less time left than this could expire on its way.
const CODE_MARGIN_SECONDS: u64 = 3;

/// What a run was given from outside its routine.
#[derive(Clone, Default)]
pub struct RunArguments {
    pub inputs: BTreeMap<String, String>,
    pub secrets: BTreeMap<String, String>,
    pub base_url: Option<String>,
}

impl RunArguments {
    /// What the name of a list of finished work ends in. Work that was done on another copy of the site is not done on this one.
    pub fn site(&self) -> String {
        let bare = |base: &String| {
            base.rsplit("://")
                .next()
                .unwrap_or(base)
                .trim_end_matches('/')
                .to_lowercase()
        };
        self.base_url
            .iter()
            .map(|base| format!(" at {}", bare(base)))
            .collect()
    }
}

/// A routine's values and addresses for one run.
#[derive(Clone)]
pub struct Prepared {
    pub values: Values,
    pub redactor: Redactor,
    generators: BTreeMap<String, Totp>,
    /// The origin of the routine's first address, and what stands for it.
    remap: Option<(String, Url)>,
    today: NaiveDate,
    pub root: PathBuf,
}

fn resolved(input: &Input, value: &str, today: NaiveDate) -> Outcome<String> {
    input
        .resolve(value, today)
        .map_err(|error| Failure::usage(format!("the input `{}`: {error}", input.name)))
}

fn inputs(
    routine: &Routine,
    given: &BTreeMap<String, String>,
    today: NaiveDate,
) -> Outcome<BTreeMap<String, String>> {
    let names = || routine.inputs.iter().map(|input| input.name.as_str());
    if let Some(unknown) = given
        .keys()
        .find(|name| !names().any(|known| known == *name))
    {
        let hint = match words::closest(unknown, names()) {
            Some(name) => format!("Did you mean `{name}`?"),
            None if routine.inputs.is_empty() => {
                format!("Add it under `inputs`, and write ${{{unknown}}} where it is used.")
            }
            None => format!(
                "Its inputs are: {}.",
                names().collect::<Vec<_>>().join(", ")
            ),
        };
        return Err(Failure::usage(format!("the routine has no input `{unknown}`")).hint(hint));
    }
    let value = |input @ Input {
                     name,
                     default,
                     description,
                     ..
                 }: &Input| {
        let what = description
            .as_ref()
            .map(|description| format!(" ({description})"))
            .unwrap_or_default();
        let missing = || {
            Failure::usage(format!("the input `{name}`{what} has no value"))
                .hint(format!("Pass --input {name}=VALUE."))
        };
        Ok((
            name.clone(),
            resolved(
                input,
                given.get(name).or(default.as_ref()).ok_or_else(missing)?,
                today,
            )?,
        ))
    };
    routine.inputs.iter().map(value).collect()
}

impl Prepared {
    pub async fn new(
        routine: &Routine,
        given: &RunArguments,
        workspace: &Workspace,
        config: &Config,
    ) -> Outcome<Self> {
        let today = clock::now()
            .with_timezone(&routine.zone().unwrap_or_else(clock::zone))
            .date_naive();
        let values = Values {
            variables: inputs(routine, &given.inputs, today)?,
            ..Values::default()
        };
        let mut prepared = Self {
            values,
            redactor: Redactor::default(),
            generators: BTreeMap::new(),
            remap: None,
            today,
            root: workspace.0.clone(),
        };
        if let Some(base) = &given.base_url {
            let base = Url::parse(base)
                .ok()
                .filter(|base| base.scheme().starts_with("http"))
                .ok_or_else(|| {
                    Failure::usage(format!(
                        "--base-url `{base}` is not an http or https address"
                    ))
                })?;
            let first = routine
                .steps
                .iter()
                .find_map(Step::address)
                .map(|address| address.render(&prepared.values));
            prepared.remap = Some((origin_of(&first.unwrap_or_default()), base));
        }
        for name in routine.secrets() {
            let value = match given.secrets.get(name) {
                Some(value) => value.clone(),
                None => secrets::find(name, &workspace.0, config).await?,
            };
            prepared.redactor.add(&value);
            prepared.generators.extend(
                Totp::parse(&value)
                    .map_err(|error| {
                        Failure::usage(format!("the secret `{name}` can't give codes: {error}"))
                    })?
                    .map(|totp| (name.to_owned(), totp)),
            );
            prepared.values.secrets.insert(name.to_owned(), value);
        }
        let mut here = String::new();
        for (index, step) in routine.steps.iter().enumerate().filter(|(_, step)| {
            step.templates()
                .iter()
                .flat_map(|each| each.variables())
                .all(|name| prepared.values.variables.contains_key(name))
        }) {
            let at_step = |failure: Box<Failure>| {
                Box::new(Failure {
                    step: Some(index + 1),
                    line: Some(step.line),
                    ..*failure
                })
            };
            prepared.files(step).map_err(at_step)?;
            if let Action::Open(address) = &step.action {
                here = prepared.address(address, &here).map_err(at_step)?;
            }
        }
        Ok(prepared)
    }

    /// The value that a `use` step gives one of the used routine's inputs.
    pub fn passed(&self, step: &Step, name: &str, value: &Template) -> Outcome<String> {
        let (input, value) = (
            step.callee_inputs.iter().find(|input| input.name == name),
            value.render(&self.values),
        );
        input.map_or_else(
            || Ok(value.clone()),
            |input| resolved(input, &value, self.today),
        )
    }

    /// An address with `--base-url` applied.
    pub fn remapped(&self, address: &str) -> String {
        match (&self.remap, Url::parse(address)) {
            (Some((recorded, base)), Ok(url)) if origin_of(address) == *recorded => {
                let prefix = base.path().trim_end_matches('/');
                let has_prefix = url
                    .path()
                    .strip_prefix(prefix)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
                format!(
                    "{}{}{}",
                    origin_of(base.as_str()),
                    if has_prefix { "" } else { prefix },
                    &url[url::Position::BeforePath..]
                )
            }
            _ => address.to_owned(),
        }
    }

    /// The address that an `open` step goes to from the page at `here`.
    pub fn address(&self, template: &Template, here: &str) -> Outcome<String> {
        let written = template.render_with(&self.values, |value, before| {
            if before.is_empty() {
                value.to_owned()
            } else {
                utf8_percent_encode(value, IN_ADDRESS).to_string()
            }
        });
        let address = match (&self.remap, Url::parse(here)) {
            _ if !written.starts_with('/') => Url::parse(&self.remapped(&written)),
            (Some((_, base)), _) => {
                Url::parse(&format!("{}{written}", base.as_str().trim_end_matches('/')))
            }
            (None, Ok(here)) if !here.cannot_be_a_base() => here.join(&written),
            (None, _) => {
                return Err(
                    Failure::usage(format!("`{written}` does not say which site to open"))
                        .hint("Pass --base-url, or write the whole address."),
                );
            }
        };
        let address = address.ok().filter(|address| {
            matches!(address.scheme(), "http" | "https") || address.as_str() == "about:blank"
        });
        address.map(String::from).ok_or_else(|| {
            Failure::usage(format!(
                "`{}` is not an http or https address",
                words::excerpt(&written, 100)
            ))
        })
    }

    /// The origins that the routine's own `open` steps name.
    pub fn opened_origins(&self, routine: &Routine) -> Vec<String> {
        let opened = routine.steps.iter().filter_map(Step::address);
        // An address that was read from a page is the page's choice, and not the routine's.
        let is_own = |address: &&Template| {
            let origin = Template::parse(
                &address
                    .to_string()
                    .splitn(4, '/')
                    .take(3)
                    .collect::<Vec<_>>()
                    .join("/"),
            )
            .unwrap_or_default();
            address.to_string().starts_with('/')
                || origin
                    .variables()
                    .all(|name| routine.inputs.iter().any(|input| input.name == name))
        };
        opened
            .filter(is_own)
            .filter_map(|address| self.address(address, "").ok())
            .map(|address| origin_of(&address))
            .collect()
    }

    /// The files that a step uploads. The browser would take a missing one as empty.
    pub fn files(&self, step: &Step) -> Outcome<Vec<PathBuf>> {
        let Some(Gesture::Upload(paths)) = step.gesture() else {
            return Ok(Vec::new());
        };
        let check = |path: &Path| {
            let readable = path.canonicalize().and_then(|whole| {
                if whole.is_file() {
                    std::fs::File::open(&whole).map(|_| whole)
                } else {
                    Err(std::io::ErrorKind::IsADirectory.into())
                }
            });
            readable.map_err(|error| {
                Failure::usage(format!("can't upload {}: {error}", path.display()))
                    .hint("Put the file there, or correct the step's `with`. A relative path starts at the workspace.")
            })
        };
        paths
            .iter()
            .map(|path| check(&self.root.join(path.render(&self.values))))
            .collect()
    }

    /// Makes fresh one-time codes for the secrets that a step enters.
    pub async fn refresh_codes(&mut self, step: &Step) {
        let now = || {
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs()
        };
        for (name, totp) in self
            .generators
            .iter()
            .filter(|(name, _)| step.secrets().contains(&name.as_str()))
        {
            let left = totp.period - now() % totp.period;
            if left < CODE_MARGIN_SECONDS.min(totp.period) {
                tokio::time::sleep(Duration::from_secs(left)).await;
            }
            let code = totp.code(now());
            self.redactor.add(&code);
            self.values.secrets.insert(name.clone(), code);
        }
    }

    /// How a page is set up for the routine.
    pub fn setup(&self, routine: &Routine) -> Setup {
        let settings = &routine.browser;
        let mut setup = Setup::with(settings.clone());
        let login = |username: &Template, password: &Template, origins| Login {
            username: username.render(&self.values),
            password: password.render(&self.values),
            origins,
        };
        setup.http_login = settings.http_auth.as_ref().map(|given| {
            login(
                &given.username,
                &given.password,
                Some(self.opened_origins(routine)),
            )
        });
        setup.proxy_login = settings
            .proxy_auth
            .as_ref()
            .map(|given| login(&given.username, &given.password, None));
        setup.keeps_storage = routine.profile.is_some();
        setup
    }
}
