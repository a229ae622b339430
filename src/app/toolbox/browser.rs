//! Starting and closing the browser that the tools work in.

use tempfile::TempDir;

use super::options::ToolOptions;
use crate::agent::tools::{Ask, ToolRunner};
use crate::browser::launch::Browser;
use crate::browser::{Page, Setup, downloads};
use crate::domain::report::Outcome;
use crate::domain::routine::Routine;
use crate::store::config::Config;
use crate::store::profile::{self, Profile};
use crate::store::workspace::Workspace;

pub struct AgentBrowser {
    browser: Browser,
    pub page: Page,
    pub runner: ToolRunner,
    profile: Option<Profile>,
    /// Where the browser writes downloads. Dropping it deletes the folder.
    _staging: TempDir,
}

impl AgentBrowser {
    pub async fn start(
        options: &ToolOptions,
        workspace: &Workspace,
        ask: Option<Ask>,
    ) -> Outcome<Self> {
        let config = Config::load()?;
        let staging = downloads::staging_folder(&workspace.runs().join("downloads"))?;
        let settings = options.settings();

        let mut setup = Setup::with(settings.clone());
        profile::lend_user_agent(options.profile.as_deref(), &mut setup.settings)?;
        setup.downloads = Some(staging.path().to_owned());
        setup.keeps_storage = options.profile.is_some();
        // A profile's cookies must not mix with those of the person's own browser.
        setup.isolated = options.cdp.is_some() && options.profile.is_some();

        let browser = Browser::start(&options.source(), &settings).await?;
        let page = Page::open(&browser, setup).await?;
        let profile = match &options.profile {
            Some(name) => Some(Profile::load(name, &page).await?),
            None => None,
        };

        let base = Routine {
            profile: options.profile.clone(),
            browser: settings,
            ..Routine::default()
        };
        let bounds = options.bounds.clone();
        let mut runner =
            ToolRunner::new(&page, bounds, workspace.clone(), config, base, Vec::new());
        if let Some(ask) = ask {
            runner.ask_before_writes(ask);
        }
        runner.enforce_bounds(&page);

        Ok(Self {
            browser,
            page,
            runner,
            profile,
            _staging: staging,
        })
    }

    /// Closes the browser. It fails only if the profile can't be saved.
    pub async fn close(mut self) -> Outcome<()> {
        // The browser closes whatever becomes of a last autosave.
        let _ = self.runner.finish(&self.page).await;

        let saved = match &mut self.profile {
            Some(profile) => profile.save(&self.page, self.runner.redactor()).await,
            None => Ok(()),
        };

        if !self.browser.is_own() {
            self.page.close().await;
        }
        self.browser.close().await;
        saved
    }
}
