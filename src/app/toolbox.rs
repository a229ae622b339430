//! The tools with a browser of their own, and those that save and run routines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::tools::table::{TOOLS, Tool};
use crate::agent::tools::{Ask, Bounds, ToolReply, ToolRunner};
use crate::app::run::Run;
use crate::browser::downloads;
use crate::browser::launch::{Browser, Source};
use crate::browser::{Page, Setup};
use crate::domain::json::TextFields;
use crate::domain::report::{Failure, Outcome};
use crate::domain::routine::{self, DEVICES, Routine, Settings, Step, Values, is_name, write};
use crate::store::config::Config;
use crate::store::expand::Expanded;
use crate::store::profile::Profile;
use crate::store::workspace::Workspace;
use crate::sys::files;

/// How an agent's browser is set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct ToolOptions {
    #[command(flatten)]
    pub bounds: Bounds,
    /// Show the browser's window
    #[arg(long, global = true)]
    pub headed: bool,
    /// Use a new tab of the browser that is running at this debugging address
    #[arg(long, value_name = "ENDPOINT", global = true)]
    pub cdp: Option<String>,
    /// Use this saved sign-in
    #[arg(long, value_name = "NAME", global = true)]
    pub profile: Option<String>,
    /// Browse as this device
    #[arg(long, value_parser = DEVICES.map(|device| device.name), global = true)]
    pub device: Option<String>,
    /// Ask pages for their dark look
    #[arg(long, global = true)]
    pub dark: bool,
    /// Browse in this language, such as de-DE
    #[arg(long, global = true)]
    pub locale: Option<String>,
}

/// A browser in use.
pub(crate) struct Open {
    browser: Browser,
    pub page: Page,
    pub hands: ToolRunner,
    profile: Option<Profile>,
    _staging: tempfile::TempDir,
}

/// A browser that an agent works through named tools. It starts at the first call that needs it.
///
/// ```no_run
/// # async fn example() {
/// let mut tools = retread::Tools::new();
/// println!("{}", tools.call("browser_visit", serde_json::json!({ "url": "https://example.com" })).await.text);
/// tools.call("browser_close", serde_json::json!({})).await;
/// # }
/// ```
#[derive(Default)]
#[must_use]
pub struct Tools {
    pub(crate) outfit: ToolOptions,
    pub(crate) ask: Option<Ask>,
    workspace: Workspace,
    open: Option<Open>,
}

impl Tools {
    /// Tools with a headless browser, in the working directory.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn with(outfit: ToolOptions) -> Self {
        Self {
            outfit,
            ..Self::default()
        }
    }

    /// The folder that holds `routines/`, and to which uploads and screenshots are confined.
    pub fn workspace(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            workspace: Workspace(folder.into()),
            ..self
        }
    }

    /// Loads pages only from this origin, and from any other that is named in the same way.
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.outfit
            .bounds
            .origins
            .push(crate::domain::address::origin_of(origin));
        self
    }

    /// Uses this saved sign-in.
    pub fn profile(mut self, name: impl Into<String>) -> Self {
        self.outfit.profile = Some(name.into());
        self
    }

    /// Each tool's `name`, `description` and `schema`, for any framework.
    pub fn definitions() -> Value {
        TOOLS
            .iter()
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "schema": tool.schema() }))
            .collect()
    }

    /// Calls a tool. Every failure is in the reply.
    pub async fn call(&mut self, name: &str, arguments: Value) -> ToolReply {
        let calling = async {
            let tool = Tool::named(name)?;
            let arguments = tool.check(&arguments)?;
            Ok::<_, Box<Failure>>(match tool.verb() {
                "close" => self.close().await.map(|()| "Closed.".to_owned())?.into(),
                "save_routine" => {
                    let name = Some(arguments.text("name"))
                        .filter(|name| is_name(name))
                        .ok_or_else(|| {
                            Failure::usage(
                                "a routine's name is made of letters, digits, `-` and `_`",
                            )
                        })?;
                    let path = self
                        .workspace
                        .0
                        .join("routines")
                        .join(format!("{name}.yaml"));
                    self.save(
                        &path,
                        arguments["goal"].as_str(),
                        arguments["overwrite"] == true,
                    )
                    .await?
                    .into()
                }
                "list_routines" => self.routines().to_string().into(),
                "run_routine" => self.run(&arguments).await?,
                _ => {
                    let open = self.open().await?;
                    open.hands.call(&open.page, tool, &arguments).await
                }
            })
        };
        calling.await.unwrap_or_else(ToolReply::from)
    }

    pub(crate) async fn open(&mut self) -> Outcome<&mut Open> {
        if let Some(open) = self.open.take() {
            if open.page.is_open() {
                return Ok(self.open.insert(open));
            }
            return Err(Failure::usage("the browser has closed")
                .hint("Visit an address to start a new one."));
        }
        let ToolOptions {
            bounds,
            headed,
            cdp,
            profile,
            device,
            dark,
            locale,
        } = self.outfit.clone();
        let settings = Settings {
            device: DEVICES
                .into_iter()
                .find(|known| Some(known.name) == device.as_deref()),
            dark,
            locale,
            ..Settings::default()
        };
        let (config, staging, mut setup) = (
            Config::load()?,
            downloads::staging_folder(&self.workspace.runs().join("downloads"))?,
            Setup::with(settings.clone()),
        );
        (setup.downloads, setup.keeps_storage, setup.isolated) = (
            Some(staging.path().to_owned()),
            profile.is_some(),
            cdp.is_some() && profile.is_some(),
        );
        let browser = Browser::start(&Source::chosen(cdp, headed), &settings).await?;
        let page = Page::open(&browser, setup).await?;
        let loaded = match &profile {
            Some(name) => Some(Profile::load(name, &page).await?),
            None => None,
        };
        let mut hands = ToolRunner::new(
            &page,
            bounds,
            self.workspace.clone(),
            config,
            Routine {
                profile,
                browser: settings,
                ..Routine::default()
            },
            Vec::new(),
        );
        hands.ask = self.ask.clone();
        hands.take_hold(&page).await;
        Ok(self.open.insert(Open {
            browser,
            page,
            hands,
            profile: loaded,
            _staging: staging,
        }))
    }

    pub(crate) async fn close(&mut self) -> Outcome<()> {
        let Some(Open {
            browser,
            page,
            mut hands,
            profile,
            ..
        }) = self.open.take()
        else {
            return Ok(());
        };
        // The session ends whatever becomes of a last save.
        let _ = hands.finish(&page).await;
        let saved = match profile {
            Some(mut profile) => profile.save(&page, hands.redactor.spellings()).await,
            None => Ok(()),
        };
        if !browser.is_own() {
            page.close().await;
        }
        browser.close().await;
        saved
    }

    /// Writes what was done as a routine, and says what it needs.
    pub(crate) async fn save(
        &mut self,
        path: &std::path::Path,
        goal: Option<&str>,
        overwrite: bool,
    ) -> Outcome<String> {
        let nothing = || Failure::usage("nothing has been done yet");
        let open = self.open.as_mut().ok_or_else(nothing)?;
        let mut routine = open.hands.routine(&open.page).await;
        routine.goal = goal.map(str::to_owned).or(routine.goal);
        if path.exists() && !overwrite {
            return Err(Failure::usage(format!("{} already exists", path.display()))
                .hint("Choose another name, or set `overwrite`."));
        }
        let redactor = &open.hands.redactor;
        for goal in routine
            .steps
            .iter_mut()
            .flat_map(|step| &mut step.goal)
            .chain(&mut routine.goal)
        {
            *goal = redactor.text(goal);
        }
        for step in &mut routine.steps {
            step.then
                .see
                .take_if(|sign| redactor.text(&sign.to_string()) != sign.to_string());
        }
        let literals = |step: &Step| {
            step.templates()
                .iter()
                .map(|each| each.render(&Values::default()))
                .collect::<String>()
        };
        let is_label = |step: &Step| step.fingerprint().is_some_and(|known| known.element.secret);
        if let Some(index) = routine
            .steps
            .iter()
            .position(|step| !is_label(step) && redactor.text(&literals(step)) != literals(step))
        {
            return Err(Failure::usage(format!(
                "step {} would keep the value of a secret in the file; nothing was saved",
                index + 1
            ))
            .hint("Use a secret only for what no page shows, such as a password."));
        }
        let text = write::routine(&routine);
        let routine = routine::parse(&text).map_err(|problems| {
            if routine.steps.is_empty() {
                nothing()
            } else {
                Failure::usage(format!(
                    "what was done is no valid routine: {}",
                    problems[0].message
                ))
            }
        })?;
        files::write(path, text).map_err(|error| files::write_failure(path, &error))?;
        let needs: String = routine
            .secrets()
            .iter()
            .map(|name| format!(" It needs the secret `{name}`."))
            .collect();
        let changing: Vec<_> = routine
            .steps
            .iter()
            .filter(|step| step.is_changing())
            .map(routine::goal::of)
            .collect();
        let changes = if changing.is_empty() {
            String::new()
        } else {
            format!(" These change data: {}.", changing.join("; "))
        };
        Ok(format!(
            "Saved {} as {}.{needs}{changes} Close the browser before another job, or its routine will have these steps too.",
            crate::domain::words::count(routine.steps.len(), "step"),
            path.display()
        ))
    }

    fn routines(&self) -> Value {
        let describe = |path: PathBuf| {
            let name = crate::store::workspace::name_of(&path);
            match self
                .workspace
                .load_file(path)
                .and_then(|file| Expanded::of(&self.workspace, &file))
            {
                Ok(Expanded { routine, .. }) => {
                    let inputs: Vec<_> = routine.inputs.iter().map(|input| json!({ "name": input.name, "default": input.default, "description": input.description })).collect();
                    let outputs: Vec<_> = routine
                        .steps
                        .iter()
                        .flat_map(|step| step.outputs())
                        .collect();
                    json!({ "name": name, "goal": routine.goal, "inputs": inputs, "outputs": outputs, "changes_data": routine.steps.iter().any(|step| step.is_changing()) })
                }
                Err(failure) => json!({ "name": name, "error": failure.message }),
            }
        };
        self.workspace
            .routines()
            .into_iter()
            .map(describe)
            .collect()
    }

    async fn run(&self, arguments: &Value) -> Outcome<ToolReply> {
        let path = self
            .workspace
            .routines()
            .into_iter()
            .find(|path| crate::store::workspace::name_of(path) == arguments.text("name"));
        let file = self.workspace.load_file(path.ok_or_else(|| {
            Failure::usage("there is no such routine").hint("list_routines names them.")
        })?)?;
        let mut run = Run::new(&file.path).workspace(&self.workspace.0);
        for (name, value) in arguments["inputs"].as_object().into_iter().flatten() {
            run = run.input(name, crate::domain::words::plain(value));
        }
        let ToolOptions {
            bounds,
            headed,
            cdp,
            profile,
            ..
        } = self.outfit.clone();
        run = profile.into_iter().fold(run, Run::profile);
        (run.options.arguments.base_url, run.options.source) =
            (bounds.base_url, Source::chosen(cdp, headed));
        (run.options.file, run.options.bounds) =
            (Some(file.into()), Some(self.outfit.bounds.clone()));
        let report = run.execute().await;
        let text = json!({ "status": report.status, "outputs": report.outputs, "downloads": report.downloads, "healed": report.healed, "changed_data": report.changed_data, "error": report.error });
        Ok(ToolReply {
            is_error: !report.passed(),
            ..text.to_string().into()
        })
    }
}
