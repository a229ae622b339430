//! Brings a browser to where a recording begins: an address, or the end of the steps that it keeps.

use std::sync::Arc;

use super::options::RecordOptions;
use super::recording::{Opened, Recording};
use crate::browser::Page;
use crate::browser::launch::{Browser, Source};
use crate::domain::address::origin_of;
use crate::domain::address_login::take_login;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::Routine;
use crate::domain::routine::http_login::{HTTP_PASSWORD_SECRET, credentials_for};
use crate::engine::{Gate, KeyLists, Mode, Plan, Resources, RunValues, Runner};
use crate::model::Model;
use crate::store::cache::Cache;
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::ledger::FileLedger;
use crate::store::profile::{self, Profile};
use crate::store::secrets::Redactor;
use crate::store::workspace::RoutineFile;
use crate::sys::http;

pub async fn start(mut options: RecordOptions) -> Outcome<Recording> {
    move_login_out_of_address(&mut options);
    let workspace = &options.workspace;
    let (base, file) = match options.from_step {
        None => (new_routine(&options)?, None),
        Some(kept) => {
            let file = workspace.load(&options.output)?;
            (first_steps(&file.routine, kept)?, Some(file))
        }
    };
    let config = Config::load()?;
    let address = file
        .is_none()
        .then(|| http::entered_address(&options.address))
        .transpose()?;
    let model = if options.uses_model {
        Model::configured(&config, &workspace.0).await?
    } else {
        None
    };

    let expand = |file: &RoutineFile| {
        Expanded::of(
            workspace,
            &RoutineFile {
                routine: base.clone(),
                ..file.clone()
            },
        )
    };
    let kept = file.as_ref().map(expand).transpose()?;
    let replayed = kept.as_ref().map_or(&base, |kept| &kept.routine);
    let values = RunValues::new(replayed, &options.arguments, workspace, &config).await?;

    let (browser, page, profile) = open_page(&options, &base, address.as_deref(), &values).await?;
    let redactor = match kept {
        Some(kept) => replay_kept_steps(&options, &page, kept, values).await,
        None => Ok(values.redactor),
    };
    // A running browser would release a write that is still paused as soon as retread left.
    if redactor.is_err() && !browser.is_own() {
        page.close().await;
    }
    let redactor = redactor?;

    let opened = Opened {
        browser,
        page,
        profile,
        model,
        redactor,
    };
    let mut recording = Recording::new(options, opened, base, file);
    if let Some(address) = address {
        recording.open(&address).await?;
    }
    recording.refresh().await?;
    Ok(recording)
}

/// Makes an address's `user:password@` the routine's `http_auth`, with a secret for the password.
fn move_login_out_of_address(options: &mut RecordOptions) {
    options.address = http::with_scheme(&options.address);
    if let Some(login) = take_login(&mut options.address) {
        options.settings.http_auth = Some(credentials_for(&login));
        let secrets = &mut options.arguments.secrets;
        secrets.insert(HTTP_PASSWORD_SECRET.to_owned(), login.password);
    }
}

fn new_routine(options: &RecordOptions) -> Outcome<Routine> {
    let path = options.workspace.0.join(&options.output);
    if path.is_dir() || (path.exists() && !options.overwrite) {
        return Err(Failure::usage(format!("{} already exists", path.display())).hint(
            "Choose another name, pass --force to replace it, or --from-step N to go on from its \
             step N.",
        ));
    }

    Ok(Routine {
        profile: options.profile.clone(),
        browser: options.settings.clone(),
        ..Routine::default()
    })
}

fn first_steps(routine: &Routine, kept: usize) -> Outcome<Routine> {
    let count = routine.steps.len();
    if !(1..=count).contains(&kept) {
        let message = format!("--from-step must be from 1 to {count}, the routine's last step");
        return Err(Failure::usage(message));
    }
    if let Some(outer) = routine.enclosing(kept).next() {
        return Err(
            Failure::usage(format!("step {} is inside step {}", kept + 1, outer + 1))
                .hint("Go on from before that loop or branch, or from its last step."),
        );
    }

    Ok(Routine {
        steps: routine.steps[..kept].to_vec(),
        ..routine.clone()
    })
}

async fn open_page(
    options: &RecordOptions,
    base: &Routine,
    first_address: Option<&str>,
    values: &RunValues,
) -> Outcome<(Browser, Page, Option<Profile>)> {
    let profile = options.profile.as_ref().or(base.profile.as_ref());
    let mut setup = values.setup(base);
    // The step that will name this origin has yet to be recorded.
    if let (Some(login), Some(address)) = (&mut setup.http_login, first_address) {
        login.origins = Some(vec![origin_of(address)]);
    }
    profile::lend_user_agent(profile.map(String::as_str), &mut setup.settings)?;
    setup.records = true;
    setup.keeps_storage = profile.is_some();
    // A saved sign-in or a proxy must not leak into a person's own browser.
    let could_leak = profile.is_some() || base.browser.proxy.is_some();
    setup.isolated = could_leak && matches!(options.source, Source::Running(_));

    let browser = Browser::start(&options.source, &base.browser).await?;
    // The person may be about to sign in.
    if let Some(name) = profile.filter(|name| !profile::exists(name)) {
        profile::keep_user_agent(name, &browser.user_agent)?;
    }
    let page = Page::open(&browser, setup).await?;
    let profile = match profile {
        Some(name) => Some(Profile::load(name, &page).await?),
        None => None,
    };
    Ok((browser, page, profile))
}

/// Gives the redactor, which by then knows any one-time code that was typed on the way.
async fn replay_kept_steps(
    options: &RecordOptions,
    page: &Page,
    mut kept: Expanded,
    values: RunValues,
) -> Outcome<Redactor> {
    // Downloads on the way go where the browser puts them, as they do for the person.
    for step in &mut kept.routine.steps {
        step.then.download = None;
    }
    let key_lists = key_lists(options, &mut kept).await?;
    let caches = Cache::of(&options.workspace, &kept.sources)
        .read()
        .unwrap_or_default();
    let plan = Plan::with_history(&kept.routine, &caches, &[]);

    let mut gate = Gate::new(Vec::new(), key_lists);
    if let Some(consent) = options.consent.clone() {
        gate = gate.asking(consent);
    }
    let mut runner = Runner::new(
        page,
        &plan,
        values,
        Mode::default(),
        gate.clone(),
        Resources::default(),
    );
    let result = runner.run().await;
    let redactor = runner.finish().values.redactor;

    match result {
        Ok(()) => Ok(redactor),
        Err(failure) if gate.was_declined() => {
            let (file, next) = (options.output.display(), options.kept_steps() + 1);
            Err(redactor.clean(kept.with_source_file(*failure.hint(format!(
                "Pass --send-again if it may be. To show one step without that: retread fix {file} --step {next}"
            )))).into())
        }
        Err(failure) => Err(redactor.clean(kept.with_source_file(*failure)).into()),
    }
}

/// The kept steps do real work, so their loops skip and mark the same keys as a run's.
async fn key_lists(options: &RecordOptions, kept: &mut Expanded) -> Outcome<KeyLists> {
    if options.profile.is_some() {
        kept.routine.profile.clone_from(&options.profile);
    }
    let names = kept.key_lists(&options.workspace, &options.arguments.site());

    let ledger = Arc::new(FileLedger::new(&options.workspace));
    ledger.reserve(names.values()).await?;
    Ok(KeyLists { ledger, names })
}
