use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::{Site, until};

/// A workspace with a home of its own, in which the program is run.
pub struct Desk {
    folder: tempfile::TempDir,
    /// Outside the workspace: the home, the temporary folder, and what the program prints.
    home: tempfile::TempDir,
    variables: BTreeMap<String, String>,
}

/// The program, still running. Dropping it kills it.
pub struct Running {
    child: Child,
    output: [tempfile::NamedTempFile; 2],
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stderr, self.stdout);
        self
    }

    /// The report of a run that must have passed.
    #[track_caller]
    pub fn passed(self) -> Value {
        self.ok().json()
    }

    /// The error of a run that must have failed in this way.
    #[track_caller]
    pub fn failed(self, kind: &str) -> Value {
        let error = self.json()["error"].take();
        assert_eq!(error["kind"], kind, "{}", self.stderr);
        assert_ne!(self.code, Some(0));
        error
    }

    /// Asserts that it ended with this code, saying these words.
    #[track_caller]
    pub fn refused(self, code: i32, words: &str) {
        assert!(
            self.code == Some(code) && self.stderr.contains(words),
            "{self:?}"
        );
    }
}

impl Running {
    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.output[1]).unwrap()
    }

    #[track_caller]
    pub fn says(&mut self, words: &str) {
        until(words, || {
            let ended = self.child.try_wait().unwrap().is_some();
            let said = self.stderr();
            assert!(
                !ended || said.contains(words),
                "it ended without saying {words:?}: {said}"
            );
            said.contains(words)
        });
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal)
            .unwrap();
    }

    pub fn wait(mut self) -> Ran {
        until("it ends", || self.child.try_wait().unwrap().is_some());
        Ran {
            code: self.child.wait().unwrap().code(),
            stdout: fs::read_to_string(&self.output[0]).unwrap(),
            stderr: self.stderr(),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    entries
        .flat_map(|path| {
            if path.is_dir() {
                files_in(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

impl Desk {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            home: tempfile::tempdir().unwrap(),
            variables: BTreeMap::new(),
        }
    }

    /// A workspace whose routine `job` opens the site and then takes these steps.
    pub fn with(site: &Site, steps: &str) -> Self {
        Self::headed_by("", site, steps)
    }

    /// The same, with more keys above the steps.
    pub fn headed_by(head: &str, site: &Site, steps: &str) -> Self {
        let desk = Self::new();
        desk.write(
            "routines/job.yaml",
            format!(
                "retread: 1\n{head}\nsteps:\n- open: {}/\n{steps}\n",
                site.address
            ),
        );
        desk
    }

    /// A workspace whose routine `job` was recorded from real input that followed `script`.
    pub fn recorded(site: &Site, script: &str) -> Self {
        let desk = Self::new();
        super::block_on(async {
            let record = retread::Record::new(&site.address, "routines/job.yaml")
                .workspace(desk.path(""))
                .headless()
                .no_agent();
            let mut recording = record.start().await.unwrap();
            recording.play(script).await.unwrap();
            recording.finish().await.unwrap();
        });
        desk
    }

    /// Shortens the wait of a run that is meant to fail.
    pub fn impatient(self) -> Self {
        self.write(
            "routines/job.yaml",
            self.read("routines/job.yaml")
                .replacen("retread: 1\n", "retread: 1\ntimeout: 4s\n", 1),
        );
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    pub fn configured(self, config: &str) -> Self {
        let path = self.home.path().join("config.yaml");
        fs::write(&path, config).unwrap();
        self.env("RETREAD_CONFIG", path.to_str().unwrap())
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// The routine `job`, without its fingerprints.
    pub fn steps(&self) -> String {
        fs::read_to_string(self.path("routines/job.yaml"))
            .unwrap_or_default()
            .split("fingerprints:")
            .next()
            .unwrap()
            .into()
    }

    /// Every file in the workspace and the home.
    pub fn files(&self) -> Vec<PathBuf> {
        [files_in(self.folder.path()), files_in(self.home.path())].concat()
    }

    #[track_caller]
    pub fn assert_nowhere(&self, secret: &str) {
        for path in self.files() {
            assert!(
                !String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).contains(secret),
                "it is in {}",
                path.display()
            );
        }
    }

    /// The ids of the processes of browsers that were launched from here.
    pub fn browsers(&self) -> Vec<i32> {
        let listed = String::from_utf8_lossy(
            &Command::new("ps")
                .args(["-ww", "-eo", "pid=,args="])
                .output()
                .unwrap()
                .stdout,
        )
        .into_owned();
        let ours = listed.lines().filter(|line| {
            line.contains(&format!("--user-data-dir={}", self.home.path().display()))
        });
        ours.map(|line| line.split_whitespace().next().unwrap().parse().unwrap())
            .collect()
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retread"));
        command
            .env_clear()
            .envs(std::env::vars().filter(|(name, _)| name == "PATH" || name == "CHROME"));
        command
            .env("HOME", self.home.path())
            .env("TMPDIR", self.home.path())
            .envs(&self.variables);
        command
            .args(words)
            .current_dir(self.folder.path())
            .stdin(Stdio::null());
        command
    }

    pub fn start(&self, words: &[&str]) -> Running {
        let output = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let [stdout, stderr] = output.each_ref().map(|file| File::create(file).unwrap());
        Running {
            child: self
                .command(words)
                .stdout(stdout)
                .stderr(stderr)
                .spawn()
                .unwrap(),
            output,
        }
    }

    pub fn retread(&self, words: &[&str]) -> Ran {
        self.start(words).wait()
    }

    pub fn run(&self) -> Ran {
        self.run_with(&[])
    }

    pub fn run_with(&self, flags: &[&str]) -> Ran {
        self.retread(&[&["run", "job", "--json"], flags].concat())
    }
}
