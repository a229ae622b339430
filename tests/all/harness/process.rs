//! The program as a process: while it runs, and once it has ended.

use std::fs::{self, File};
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::text::assert_contains;
use super::wait::{until, until_some};

/// The program, still running. Dropping it kills it.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Starts a command, and keeps what it prints.
    pub fn start(command: &mut Command) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let stderr = NamedTempFile::new().unwrap();
        let child = command
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap())
            .spawn()
            .unwrap();
        Self {
            child,
            stdout,
            stderr,
        }
    }

    /// Its standard error so far.
    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    /// Waits until it has printed these words on standard error.
    #[track_caller]
    pub fn says(&mut self, words: &str) {
        until(words, || {
            let has_ended = self.child.try_wait().unwrap().is_some();
            has_ended || self.stderr().contains(words)
        });
        assert_contains(self.stderr(), words);
    }

    /// Sends it a signal.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Kills it with no chance to tidy up, as a crash would.
    pub fn kill(self) {
        drop(self);
    }

    /// Waits until it ends.
    #[track_caller]
    pub fn wait(mut self) -> Finished {
        let status = until_some("it ends", || self.child.try_wait().unwrap());
        Finished {
            code: status.code(),
            stdout: fs::read_to_string(&self.stdout).unwrap(),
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

/// The program, ended.
#[derive(Debug)]
pub struct Finished {
    /// Its exit code, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Finished {
    /// Its standard output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {self:?}"))
    }

    /// All that it printed.
    pub fn output(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    /// Asserts that it ended with code 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.output());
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

    /// The whole report of such a run.
    #[track_caller]
    pub fn stopped(self, kind: &str) -> Value {
        let report = self.json();
        self.failed(kind);
        report
    }

    /// Asserts that it ended with this code, saying these words.
    #[track_caller]
    pub fn refused(self, code: i32, words: &str) {
        assert_eq!(self.code, Some(code), "{}", self.output());
        assert_contains(&self.stderr, words);
    }
}
