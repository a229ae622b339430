//! A run's inputs, secrets and addresses. All that can be checked is, before the browser starts.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use chrono::NaiveDate;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::filters::check_filters;
use crate::browser::{Login, Setup};
use crate::domain::address::origin_of;
use crate::domain::address_login::{take_login, without_passwords};
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{Action, Criterion, Gesture, Input, Routine, Step, Template, Values};
use crate::domain::words;
use crate::store::config::Config;
use crate::store::secrets::totp::Totp;
use crate::store::secrets::{self, Redactor};
use crate::store::workspace::Workspace;
use crate::sys::clock;
use crate::sys::files;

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
    /// The inputs that a file of rows holds as numbers.
    pub numbers: BTreeSet<String>,
    /// The inputs that an earlier run has worked out. A date such as "May" can't be read again.
    pub resolved: BTreeSet<String>,
    pub secrets: BTreeMap<String, String>,
    pub base_url: Option<String>,
}

impl RunArguments {
    /// The inputs as given, for the report of a run that could not begin. Such a run must not go on
    /// to ask a keyring or a command, so without every secret at hand no value is shown.
    pub fn shown_inputs(&self, routine: &Routine, root: &Path) -> BTreeMap<String, String> {
        let (redactor, has_all) = self.secrets_at_hand(routine, root);
        if has_all {
            return hidden_in(&self.inputs, &redactor);
        }
        let hidden = |name: &String| (name.clone(), words::REDACTED.to_owned());
        self.inputs.keys().map(hidden).collect()
    }

    /// The routine's secrets that need no keyring or command, and whether those are all.
    pub fn secrets_at_hand(&self, routine: &Routine, root: &Path) -> (Redactor, bool) {
        let (mut redactor, mut has_all) = (Redactor::default(), true);
        for name in routine.secrets() {
            let given = self.secrets.get(name).cloned();
            match given.or_else(|| secrets::at_hand(name, root).ok()?) {
                Some(value) => redactor.add(&value),
                None => has_all = false,
            }
        }
        (redactor, has_all)
    }

    /// What the name of a list of finished work ends in. Work that was done on another copy of the
    /// site is not done on this one.
    pub fn site(&self) -> String {
        let Some(base) = &self.base_url else {
            return String::new();
        };
        let base = without_passwords(base);
        let without_scheme = base.rsplit("://").next().unwrap_or(&base);
        format!(
            " at {}",
            without_scheme.trim_end_matches('/').to_lowercase()
        )
    }
}

/// Each value with the secrets in it hidden.
fn hidden_in(values: &BTreeMap<String, String>, secrets: &Redactor) -> BTreeMap<String, String> {
    let hidden = |(name, value): (&String, &String)| (name.clone(), secrets.text(value));
    values.iter().map(hidden).collect()
}

/// What `--base-url` replaces.
#[derive(Clone)]
struct Rebase {
    /// The origin of the routine's first address.
    recorded_origin: String,
    base: Url,
}

/// A routine's values and addresses for one run.
#[derive(Clone)]
pub struct RunValues {
    pub values: Values,
    pub redactor: Redactor,
    /// The workspace's folder, at which relative paths start.
    pub root: PathBuf,
    /// For the secrets that stand for one-time codes.
    code_generators: BTreeMap<String, Totp>,
    /// Has the commands for the codes that are fetched only when their field is there.
    config: Arc<Config>,
    rebase: Option<Rebase>,
    today: NaiveDate,
}

impl RunValues {
    pub async fn new(
        routine: &Routine,
        arguments: &RunArguments,
        workspace: &Workspace,
        config: &Config,
    ) -> Outcome<Self> {
        let values = Values {
            variables: input_values(routine, arguments)?,
            plain: arguments.numbers.clone(),
            locale: routine.browser.locale.clone(),
            ..Values::default()
        };

        let base = arguments.base_url.as_deref();
        let mut run = Self {
            rebase: base
                .map(|base| rebase(routine, base, &values))
                .transpose()?,
            values,
            redactor: Redactor::default(),
            root: workspace.0.clone(),
            code_generators: BTreeMap::new(),
            config: Arc::new(config.clone()),
            today: today_for(routine),
        };

        for given in arguments.inputs.values().chain(&arguments.base_url) {
            if let Some(login) = take_login(&mut given.clone()) {
                run.redactor.add(&login.password);
            }
        }
        for name in routine.secrets() {
            let value = match arguments.secrets.get(name) {
                Some(value) => value.clone(),
                None if secrets::is_fetched_late(name, config) && is_only_typed(routine, name) => {
                    continue;
                }
                None => secrets::find(name, &workspace.0, config).await?,
            };
            run.add_secret(name, value)?;
        }
        run.check_steps(routine)?;
        Ok(run)
    }

    /// The inputs as a run's report has them.
    pub fn shown_inputs(&self) -> BTreeMap<String, String> {
        hidden_in(&self.values.variables, &self.redactor)
    }

    fn add_secret(&mut self, name: &str, value: String) -> Outcome<()> {
        self.redactor.add(&value);

        let generator = Totp::parse(&value).map_err(|error| {
            Failure::usage(format!("the secret `{name}` can't give codes: {error}"))
        })?;
        if let Some(generator) = generator {
            self.code_generators.insert(name.to_owned(), generator);
        }
        self.values.secrets.insert(name.to_owned(), value);
        Ok(())
    }

    /// Checks the filters, files and addresses of the steps that need nothing from an earlier step.
    fn check_steps(&self, routine: &Routine) -> Outcome<()> {
        let mut here = String::new();

        let outputs: HashSet<_> = routine.steps.iter().flat_map(Step::outputs).collect();
        let is_known = |template: &Template| {
            let is_input =
                |name| self.values.variables.contains_key(name) && !outputs.contains(name);
            template.variables().all(is_input)
        };
        let may_be_left_out = |step: &Step| {
            let holds = |criterion: &Criterion| {
                criterion.templates().all(is_known) && criterion.holds(&self.values) == Ok(true)
            };
            matches!(step.action, Action::If(_)) || !step.when.iter().all(holds)
        };

        // The index of the first step after those that values may rule out.
        let mut certain_from = 0;
        for (index, step) in routine.steps.iter().enumerate() {
            if may_be_left_out(step) {
                certain_from = certain_from.max(index + 1 + step.inner);
            }
            if index < certain_from || !step.templates().into_iter().all(is_known) {
                continue;
            }

            let at_step = |mut failure: Box<Failure>| {
                failure.step = Some(index + 1);
                failure.line = Some(step.line);
                failure
            };
            // Inside a `use`, a name may stand for another value.
            if routine.enclosing(index).next().is_none() {
                check_filters(step, &self.values)
                    .map_err(|error| at_step(Failure::usage(error)))?;
            }
            self.files(step).map_err(at_step)?;
            if let Action::Open(address) = &step.action {
                here = self.address(address, &here).map_err(at_step)?;
            }
        }
        Ok(())
    }

    /// The value that a `use` step gives one of the used routine's inputs.
    pub fn passed(&self, step: &Step, name: &str, value: &Template) -> Outcome<String> {
        let value = value.render(&self.values);
        match step.callee_inputs.iter().find(|input| input.name == name) {
            Some(input) => resolve_input(input, &value, self.today),
            None => Ok(value),
        }
    }

    /// An address with `--base-url` applied.
    pub fn rebased(&self, address: &str) -> String {
        let (
            Some(Rebase {
                recorded_origin,
                base,
            }),
            Ok(url),
        ) = (&self.rebase, Url::parse(address))
        else {
            return address.to_owned();
        };
        if origin_of(address) != *recorded_origin {
            return address.to_owned();
        }

        // The base may have a path, which the recorded address may have too.
        let base_path = base.path().trim_end_matches('/');
        let after_base_path = url.path().strip_prefix(base_path);
        let has_base_path =
            after_base_path.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        let prefix = if has_base_path { "" } else { base_path };

        format!(
            "{}{prefix}{}",
            origin_of(base.as_str()),
            &url[url::Position::BeforePath..]
        )
    }

    /// The address that an `open` or `http` step goes to from the page at `here`.
    pub fn address(&self, template: &Template, here: &str) -> Outcome<String> {
        // A value at the very start is the address itself, or its beginning.
        let written = template.render_with(&self.values, |value, before| match before {
            "" => value.to_owned(),
            _ => utf8_percent_encode(value, IN_ADDRESS).to_string(),
        });

        let parsed = if written.starts_with('/') {
            self.on_own_site(&written, here)?
        } else {
            Url::parse(&self.rebased(&written)).ok()
        };
        match parsed {
            Some(url)
                if matches!(url.scheme(), "http" | "https") || url.as_str() == "about:blank" =>
            {
                Ok(url.into())
            }
            _ => {
                let shown = words::excerpt(&self.redactor.text(&written), 100);
                Err(Failure::usage(format!(
                    "`{shown}` is not an http or https address"
                )))
            }
        }
    }

    /// A path on the `--base-url`, or else on the site of the page at `here`.
    fn on_own_site(&self, path: &str, here: &str) -> Outcome<Option<Url>> {
        if let Some(Rebase { base, .. }) = &self.rebase {
            return Ok(Url::parse(&format!("{}{path}", base.as_str().trim_end_matches('/'))).ok());
        }

        match Url::parse(here) {
            Ok(here) if !here.cannot_be_a_base() => Ok(here.join(path).ok()),
            _ => Err(
                Failure::usage(format!("`{path}` does not say which site to open"))
                    .hint("Pass --base-url, or write the whole address."),
            ),
        }
    }

    /// The origins that the routine's own `open` and `http` steps name.
    pub fn own_origins(&self, routine: &Routine) -> Vec<String> {
        let addresses = routine.steps.iter().filter_map(Step::address);
        addresses
            .filter(|address| has_own_origin(address, routine))
            .filter_map(|address| self.address(address, "").ok())
            .map(|address| origin_of(&address))
            .collect()
    }

    /// The files that a step uploads. The browser would take a missing one as empty.
    pub fn files(&self, step: &Step) -> Outcome<Vec<PathBuf>> {
        let Some(Gesture::Upload(paths)) = step.gesture() else {
            return Ok(Vec::new());
        };

        let check = |written: &Template| {
            let path = self.root.join(written.render(&self.values));
            readable_file(&path).map_err(|error| {
                Failure::usage(format!("can't upload {}: {error}", path.display())).hint(
                    "Put the file there, or correct the step's `with`. A relative path starts at \
                     the workspace.",
                )
            })
        };
        paths.iter().map(check).collect()
    }

    /// Fetches the codes that a step enters, and that the site has sent by now.
    pub async fn fetch_codes(&mut self, step: &Step) -> Outcome<()> {
        for name in step.secrets() {
            if !self.values.secrets.contains_key(name) {
                let code = secrets::find(name, &self.root, &self.config).await?;
                self.add_secret(name, code)?;
            }
        }
        self.refresh_codes(step).await;
        Ok(())
    }

    /// Makes fresh one-time codes for the secrets that a step enters.
    pub async fn refresh_codes(&mut self, step: &Step) {
        let now = || {
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs()
        };
        let entered = step.secrets();

        for (name, generator) in &self.code_generators {
            if !entered.contains(&name.as_str()) {
                continue;
            }
            let seconds_left = generator.period - now() % generator.period;
            if seconds_left < CODE_MARGIN_SECONDS.min(generator.period) {
                tokio::time::sleep(Duration::from_secs(seconds_left)).await;
            }

            let code = generator.code(now());
            self.redactor.add(&code);
            self.values.secrets.insert(name.clone(), code);
        }
    }

    /// How a page is set up for the routine.
    pub fn setup(&self, routine: &Routine) -> Setup {
        let settings = &routine.browser;
        let login = |username: &Template, password: &Template, origins| Login {
            username: username.render(&self.values),
            password: password.render(&self.values),
            origins,
        };

        let mut setup = Setup::with(settings.clone());
        setup.keeps_storage = routine.profile.is_some();
        setup.keeps_posted_pages = (routine.steps.iter())
            .any(|step| matches!(step.action, Action::Each(_)) && !step.is_about_values());
        setup.catches_printing = routine.steps.iter().any(|step| {
            step.then.download.is_some() && step.effect().is_none_or(|effect| effect.prints)
        });
        if let Some(auth) = &settings.http_auth {
            let origins = Some(self.own_origins(routine));
            setup.http_login = Some(login(&auth.username, &auth.password, origins));
        }
        if let Some(auth) = &settings.proxy_auth {
            setup.proxy_login = Some(login(&auth.username, &auth.password, None));
        }
        setup
    }
}

/// An origin that was read from a page is the page's choice, and must not be trusted with secrets.
fn has_own_origin(address: &Template, routine: &Routine) -> bool {
    let written = address.to_string();
    // `scheme:`, the nothing between the slashes, and the host.
    let origin: Vec<_> = written.split('/').take(3).collect();
    let origin = Template::parse(&origin.join("/")).unwrap_or_default();
    let is_input = |name: &str| routine.inputs.iter().any(|input| input.name == name);

    written.starts_with('/') || origin.variables().all(is_input)
}

/// Whether a secret goes only into fields, which are waited for before it is needed.
fn is_only_typed(routine: &Routine, secret: &str) -> bool {
    let mut users = routine
        .steps
        .iter()
        .filter(|step| step.secrets().contains(&secret));
    let mut of_browser = routine.browser.templates().flat_map(Template::secrets);
    users.all(|step| step.target().is_some()) && !of_browser.any(|name| name == secret)
}

fn readable_file(path: &Path) -> std::io::Result<PathBuf> {
    let whole = files::real_path(path)?;
    if !whole.is_file() {
        return Err(std::io::ErrorKind::IsADirectory.into());
    }
    std::fs::File::open(&whole)?;
    Ok(whole)
}

fn rebase(routine: &Routine, base: &str, values: &Values) -> Outcome<Rebase> {
    let Some(url) = Url::parse(base)
        .ok()
        .filter(|url| url.scheme().starts_with("http"))
    else {
        return Err(Failure::usage(format!(
            "--base-url `{base}` is not an http or https address"
        )));
    };

    let first = routine.steps.iter().find_map(Step::address);
    let first = first
        .map(|address| address.render(values))
        .unwrap_or_default();
    Ok(Rebase {
        recorded_origin: origin_of(&first),
        base: url,
    })
}

fn today_for(routine: &Routine) -> NaiveDate {
    let zone = routine.zone().unwrap_or_else(clock::zone);
    clock::now().with_timezone(&zone).date_naive()
}

/// The value that each of a routine's inputs has, given these.
pub fn input_values(
    routine: &Routine,
    arguments: &RunArguments,
) -> Outcome<BTreeMap<String, String>> {
    let given = &arguments.inputs;
    let today = today_for(routine);
    let names: Vec<&str> = routine
        .inputs
        .iter()
        .map(|input| input.name.as_str())
        .collect();
    if let Some(unknown) = given.keys().find(|name| !names.contains(&name.as_str())) {
        return Err(unknown_input(unknown, &names));
    }

    let mut values = BTreeMap::new();
    for input in &routine.inputs {
        let value = given.get(&input.name).or(input.default.as_ref());
        let value = value.ok_or_else(|| missing_input(input))?;
        let value = match arguments.resolved.contains(&input.name) {
            true => value.clone(),
            false => resolve_input(input, value, today)?,
        };
        values.insert(input.name.clone(), value);
    }
    Ok(values)
}

fn resolve_input(input: &Input, value: &str, today: NaiveDate) -> Outcome<String> {
    let resolved = input.resolve(value, today);
    resolved.map_err(|error| Failure::usage(format!("the input `{}`: {error}", input.name)))
}

fn unknown_input(unknown: &str, known: &[&str]) -> Box<Failure> {
    let hint = match words::closest(unknown, known.iter().copied()) {
        Some(name) => format!("Did you mean `{name}`?"),
        None if known.is_empty() => {
            format!("Add it under `inputs`, and write ${{{unknown}}} where it is used.")
        }
        None => format!("Its inputs are: {}.", known.join(", ")),
    };
    Failure::usage(format!("the routine has no input `{unknown}`")).hint(hint)
}

fn missing_input(
    Input {
        name, description, ..
    }: &Input,
) -> Box<Failure> {
    let what = description
        .as_ref()
        .map(|text| format!(" ({text})"))
        .unwrap_or_default();
    Failure::usage(format!("the input `{name}`{what} has no value"))
        .hint(format!("Pass --input {name}=VALUE."))
}
