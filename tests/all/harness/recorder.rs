//! `retread record`, watching a person's browser.

use rustix::process::Signal;

use super::pages::SEND;
use super::person::Person;
use super::process::{Finished, Running};
use super::site::Site;
use super::text::assert_contains;
use super::workspace::{JOB, Workspace};

/// A recording of `job` in progress.
pub struct Recorder {
    /// Who gives the input. They are looking at the recorded tab.
    pub person: Person,
    /// The `record` command.
    pub process: Running,
}

impl Recorder {
    /// Starts `record` with these arguments, and waits until the site is ready for input.
    pub fn start(workspace: &Workspace, site: &Site, arguments: &[&str]) -> Self {
        let mut person = Person::launch();
        let command = ["record", "-o", JOB, "--cdp", person.endpoint()];
        let mut process = workspace.start(&[&command, arguments].concat());
        process.says("Recording");
        person.switch_to(&site.address);
        Self { person, process }
    }

    /// Ends the recording with Ctrl-C.
    #[track_caller]
    pub fn stop(self) -> Finished {
        self.process.signal(Signal::INT);
        self.process.wait().ok()
    }

    /// A workspace whose `job` is a recording of what a person did on the site, with no toolbar.
    pub fn record(site: &Site, act: impl FnOnce(&mut Person)) -> Workspace {
        let workspace = Workspace::empty();
        let mut recorder = Self::start(&workspace, site, &[&site.address, "--no-toolbar"]);
        act(&mut recorder.person);
        recorder.stop();
        workspace
    }
}

/// A site with this front page, which can `send`.
pub fn site_with(page: &str) -> Site {
    Site::with(&format!("{SEND}{page}"))
}

/// Records what a person does, and replays it. The routine must have each of the `written` parts,
/// and the site must get these `posts` both times.
#[track_caller]
pub fn assert_replays(
    site: &Site,
    act: impl FnOnce(&mut Person),
    written: &[&str],
    posts: &[&str],
) {
    let workspace = Recorder::record(site, |person| {
        act(person);
        site.await_posts(posts.len());
    });
    assert_eq!(site.take_posts(), posts, "while recording");

    let steps = workspace.steps();
    for part in written {
        assert_contains(&steps, part);
    }

    assert_eq!(workspace.run().passed()["healed"], 0);
    assert_eq!(site.take_posts(), posts, "{steps}");
}
