//! A copy of the project that a tool may change, kept between runs so that its builds stay warm.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use walkdir::{DirEntry, WalkDir};

/// The project itself, which no tool builds in.
pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("tools/ is in the project")
}

pub struct Scratch {
    root: PathBuf,
    _lock: File,
}

impl Scratch {
    /// Makes `target/scratch/NAME` equal to the project, once no other process is using it.
    pub fn new(name: &str) -> Result<Self> {
        let root = project().join("target/scratch").join(name);
        fs::create_dir_all(&root)?;
        let lock = File::create(root.with_extension("lock"))?;
        lock.lock()?;
        let scratch = Self { root, _lock: lock };
        let wanted = files(project())?;
        for stale in files(&scratch.root)?.iter().filter(|file| !wanted.contains(file)) {
            fs::remove_file(scratch.root.join(stale))?;
        }
        for file in wanted {
            scratch.write(&file, fs::read(project().join(&file))?)?;
        }
        Ok(scratch)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Leaves a file alone if it has these contents, since cargo goes by modification times.
    pub fn write(&self, file: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
        let path = self.root.join(file);
        if fs::read(&path).is_ok_and(|old| old == contents.as_ref()) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().context("a file has a directory")?)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    /// A cargo command in the copy, with the copy's own target directory.
    pub fn cargo(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> duct::Expression {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        duct::cmd("cargo", args).dir(&self.root).env("CARGO_TARGET_DIR", self.root.join("target"))
    }

    /// Runs a cargo command that builds one executable, and returns its path.
    pub fn build(&self, args: &[&str]) -> Result<PathBuf> {
        let cargo = self.cargo([args, &["--message-format=json-render-diagnostics"]].concat());
        let output = cargo.stdout_capture().stderr_capture().unchecked().run()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "`cargo {}` fails:\n{errors}", args.join(" "));
        let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
        let messages: Vec<serde_json::Value> = messages.collect::<Result<_, _>>()?;
        let executable = messages.iter().rev().find_map(|message| message["executable"].as_str());
        executable.map(PathBuf::from).context("cargo built no executable")
    }
}

/// Every file but git's and the builds', relative to `root`.
fn files(root: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != ".git" && name != "target" && !name.starts_with("mutants.out")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(root).min_depth(1).into_iter().filter_entry(is_source) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.path().strip_prefix(root)?.to_owned());
        }
    }
    Ok(files)
}
