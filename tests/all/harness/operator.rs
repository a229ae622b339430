//! A person at the dashboard.

use super::person::Person;
use super::process::Running;
use super::workspace::Workspace;

/// The dashboard of a workspace, and someone who is looking at it.
pub struct Operator {
    /// Their browser is also where the dashboard opens its windows.
    pub person: Person,
    /// The `ui` command.
    pub dashboard: Running,
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    /// What follows the `#` in the address that the dashboard printed.
    pub token: String,
}

impl Operator {
    /// Starts the dashboard, and opens one of its paths.
    pub fn at(workspace: &Workspace, path: &str) -> Self {
        let mut person = Person::launch();
        let (dashboard, host) = workspace.start_dashboard_with(&["--cdp", person.endpoint()]);
        let said = dashboard.stderr();
        let token = said.trim().rsplit('#').next().unwrap().to_owned();

        let origin = format!("http://{host}");
        person.open(&format!("{origin}{path}#{token}"));
        Self {
            person,
            dashboard,
            origin,
            token,
        }
    }

    /// Works a button or a link by keyboard alone.
    #[track_caller]
    pub fn presses(&mut self, name: &str) {
        self.person.tabs_to(name);
        self.person.types("\n");
    }

    /// Replaces what a field holds, by keyboard alone.
    #[track_caller]
    pub fn enters(&mut self, name: &str, text: &str) {
        self.person.tabs_to(name);
        self.person.reads("document.activeElement.select()");
        self.person.types(text);
    }

    /// Waits until the page shows these words.
    #[track_caller]
    pub fn sees(&mut self, words: &str) {
        self.person
            .waits_for(&format!("document.body?.innerText.includes({words:?})"));
    }

    /// Turns back to the dashboard's tab.
    pub fn returns(&mut self) {
        self.person.switch_to(&self.origin);
    }
}
