//! The commands, as a user runs them.

mod check_models;
mod false_passes;
mod gallery;
mod report;
mod vendor;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

/// Found at run time, since a path that was compiled in would be wrong in a copied checkout.
fn project() -> PathBuf {
    fs::canonicalize("../..").unwrap()
}

/// The runner, in the project or the copy at `root`.
fn runner(root: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_runner"));
    command.current_dir(root).args(args);
    command
}

/// Each returns all that the command printed.
trait Expect {
    fn passes(&mut self) -> String;
    fn fails_with(&mut self, words: &str) -> String;
}

impl Expect for Command {
    #[track_caller]
    fn passes(&mut self) -> String {
        let (passed, text) = run(self);
        assert!(passed, "{text}");
        text
    }

    #[track_caller]
    fn fails_with(&mut self, words: &str) -> String {
        let (passed, text) = run(self);
        assert!(!passed && text.contains(words), "expected a failure with {words:?}:\n{text}");
        text
    }
}

fn run(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// A vendored copy, to break.
struct Vendored(TempDir);

impl Vendored {
    fn new() -> Self {
        let copy = Self::empty();
        copy.vendor_from(&project()).passes();
        copy
    }

    fn empty() -> Self {
        Self(TempDir::with_prefix("a copy ").unwrap())
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn vendor_from(&self, source: &Path) -> Command {
        runner(source, &["vendor", self.root().to_str().unwrap()])
    }

    /// It builds in the copy's own directory, whatever the environment says, and unoptimised.
    fn runner(&self, args: &[&str]) -> Command {
        let mut command = runner(self.root(), args);
        command.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_BUILD_BUILD_DIR");
        command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
        command
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn append(&self, name: &str, text: &str) {
        self.write(name, &(self.read(name) + text));
    }
}
