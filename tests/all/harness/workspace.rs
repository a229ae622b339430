//! A temporary workspace, and the commands that run in it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::pages::{FILL_AND_SAVE, FORM};
use super::process::{Finished, Running};
use super::site::{Reply, Site};
use super::text::{dedent, list};
use super::wait::{block_on, until};

/// The file of `job`, the routine that most tests run.
pub const JOB: &str = "routines/job.yaml";

/// A workspace with a home of its own, so that the program sees nothing of the user's.
pub struct Workspace {
    folder: TempDir,
    /// The program's home and its temporary folder.
    home: TempDir,
    variables: BTreeMap<String, String>,
}

impl Workspace {
    /// A workspace with no files.
    pub fn empty() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            home: tempfile::tempdir().unwrap(),
            variables: BTreeMap::new(),
        }
    }

    /// A workspace whose `job` is this routine, less its `retread: 1`.
    pub fn with_job(routine: &str) -> Self {
        let workspace = Self::empty();
        workspace.write_routine("job", routine);
        workspace
    }

    /// A workspace whose `job` opens the site and then takes these steps.
    pub fn with_steps(site: &Site, steps: &str) -> Self {
        Self::with_settings("", site, steps)
    }

    /// The same, with more properties above the steps.
    pub fn with_settings(settings: &str, site: &Site, steps: &str) -> Self {
        let settings = dedent(settings);
        let steps = dedent(steps);
        let address = &site.address;

        let workspace = Self::empty();
        workspace.write(
            JOB,
            format!("retread: 1\n{settings}\nsteps:\n- open: {address}/\n{steps}\n"),
        );
        workspace
    }

    /// A workspace whose `job` was recorded while retread's own replayer followed `script`.
    ///
    /// This is the quick way to a routine with fingerprints. A test of the recorder itself uses
    /// [`Recorder`](super::Recorder), whose input comes from outside retread.
    pub fn played(site: &Site, script: &str) -> Self {
        let workspace = Self::empty();
        let record = retread::Record::new(&site.address, JOB)
            .workspace(workspace.path(""))
            .headless()
            .no_agent();
        block_on(async {
            let mut recording = record.start().await.unwrap();
            recording.play(&dedent(script)).await.unwrap();
            recording.finish().await.unwrap();
        });
        workspace
    }

    /// Records [`FILL_AND_SAVE`] on [`FORM`], and then gives the site this page instead.
    pub fn redesigned(page: &str) -> (Site, Self) {
        let site = Site::with(FORM);
        let workspace = Self::played(&site, FILL_AND_SAVE);
        site.take_posts();
        site.page("/", page);
        (site, workspace)
    }

    /// Shortens the wait of a run that is meant to fail.
    pub fn with_short_timeout(self) -> Self {
        let routine = self.read(JOB);
        self.write(
            JOB,
            routine.replacen("retread: 1\n", "retread: 1\ntimeout: 4s\n", 1),
        );
        self
    }

    /// Sets an environment variable for the commands that follow.
    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Gives the commands that follow this config file.
    pub fn with_config(self, config: &str) -> Self {
        let path = self.home.path().join("config.yaml");
        fs::write(&path, dedent(config)).unwrap();
        self.with_env("RETREAD_CONFIG", path.to_str().unwrap())
    }

    /// Has the commands that follow ask this model.
    pub fn with_model(self, model: &Site) -> Self {
        self.with_env("RETREAD_MODEL", "scripted")
            .with_env("RETREAD_API_BASE", &format!("{}/v1", model.address))
    }

    /// Sets the program's clock to an RFC 3339 time, from which it runs `speed` times as fast.
    pub fn with_clock(self, time: &str, speed: u32) -> Self {
        let now = chrono::Utc::now().to_rfc3339();
        self.with_env("RETREAD_CLOCK", &format!("{now},{time},{speed}"))
            .with_env("TZ", "UTC")
    }

    /// Where a file of the workspace is.
    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// The program's home folder.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Writes a file, with its folders.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Writes a routine into `routines/`, below a line `retread: 1`.
    pub fn write_routine(&self, name: &str, routine: &str) {
        let routine = format!("retread: 1\n{}\n", dedent(routine));
        self.write(&format!("routines/{name}.yaml"), routine);
    }

    /// Reads a file.
    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Deletes `cache/`, if there is one.
    pub fn delete_cache(&self) {
        if self.path("cache").exists() {
            fs::remove_dir_all(self.path("cache")).unwrap();
        }
    }

    /// The text of `job` above its fingerprints. It is empty until the file is there.
    pub fn steps(&self) -> String {
        let routine = fs::read_to_string(self.path(JOB)).unwrap_or_default();
        routine.split("fingerprints:").next().unwrap().into()
    }

    /// Every file in the workspace and the home.
    pub fn files(&self) -> Vec<PathBuf> {
        [files_in(self.folder.path()), files_in(self.home())].concat()
    }

    /// The first file in the workspace or the home whose path ends like this.
    #[track_caller]
    pub fn find_file(&self, ending: &str) -> PathBuf {
        self.files()
            .into_iter()
            .find(|path| path.to_string_lossy().ends_with(ending))
            .unwrap_or_else(|| panic!("no file ends in {ending}"))
    }

    /// Asserts that no file in the workspace or the home holds this secret.
    #[track_caller]
    pub fn assert_nowhere(&self, secret: &str) {
        for path in self.files() {
            let bytes = fs::read(&path).unwrap_or_default();
            let has_secret = String::from_utf8_lossy(&bytes).contains(secret);
            assert!(!has_secret, "it is in {}", path.display());
        }
    }

    /// The process ids of the browsers that were launched from here.
    pub fn browsers(&self) -> Vec<i32> {
        let listing = Command::new("ps")
            .args(["-ww", "-eo", "pid=,args="])
            .output()
            .unwrap();
        let own_flag = format!("--user-data-dir={}", self.home().display());
        String::from_utf8_lossy(&listing.stdout)
            .lines()
            .filter(|line| line.contains(&own_flag))
            .map(|line| line.split_whitespace().next().unwrap().parse().unwrap())
            .collect()
    }

    /// The program with these arguments, yet to be started.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let inherited = std::env::vars().filter(|(name, _)| name == "PATH" || name == "CHROME");
        let mut command = Command::new(binary());
        command
            .args(arguments)
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .env_clear()
            .envs(inherited)
            .env("HOME", self.home())
            .env("TMPDIR", self.home())
            .envs(&self.variables);
        command
    }

    /// Starts the program.
    pub fn start(&self, arguments: &[&str]) -> Running {
        Running::start(&mut self.command(arguments))
    }

    /// Starts the dashboard on a free port. Returns it, with its host and port.
    pub fn start_dashboard(&self) -> (Running, String) {
        self.start_dashboard_with(&[])
    }

    /// The same, with more flags.
    pub fn start_dashboard_with(&self, flags: &[&str]) -> (Running, String) {
        let mut dashboard = self.start(&[&["ui", "--port", "0"], flags].concat());
        dashboard.says("/#");

        let said = dashboard.stderr();
        let (_, address) = said.split_once("http://").unwrap();
        let (host, _) = address.split_once('/').unwrap();
        (dashboard, host.to_owned())
    }

    /// Starts the program, and kills it while the site has yet to answer a write to `path` whose
    /// body ends like this. Later writes there are answered.
    pub fn kill_during(&self, site: &Site, path: &str, ending: &'static str, arguments: &[&str]) {
        let gate = site.hold_ending_in(ending, path, Reply::html("<h1>Saved</h1>"));
        let running = self.start(arguments);
        until(ending, || {
            site.posts().iter().any(|post| post.ends_with(ending))
        });
        running.kill();
        gate.open();
    }

    /// The items of the inbox.
    #[track_caller]
    pub fn inbox(&self) -> Vec<Value> {
        list(&self.retread(&["inbox", "--json"]).ok().json()).to_vec()
    }

    /// Runs the program to its end.
    #[track_caller]
    pub fn retread(&self, arguments: &[&str]) -> Finished {
        self.start(arguments).wait()
    }

    /// Runs `job` with `--json`.
    #[track_caller]
    pub fn run(&self) -> Finished {
        self.run_with(&[])
    }

    /// The same, with more flags.
    #[track_caller]
    pub fn run_with(&self, flags: &[&str]) -> Finished {
        self.retread(&[&["run", "job", "--json"], flags].concat())
    }
}

/// The program under test. `TEST_BINARY` names another, such as an earlier release.
fn binary() -> OsString {
    std::env::var_os("TEST_BINARY").unwrap_or_else(|| env!("CARGO_BIN_EXE_retread").into())
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    // A browser that is closing takes its folders away meanwhile.
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };

    let mut files = Vec::new();
    for path in entries.flatten().map(|entry| entry.path()) {
        if path.is_dir() {
            files.extend(files_in(&path));
        } else {
            files.push(path);
        }
    }
    files
}
