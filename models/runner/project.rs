//! The files of a checkout or of a vendored copy.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use model::Guarantee;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// All that the models are built from, and the guarantees that they check.
pub const CHECKED: &[&str] = &[
    "clippy.toml",
    "docs/guarantees.md",
    "src",
    "models",
    "tests/backend",
    "tests/bare_rustc/programs/kernel",
    "tests/fixed_cost.rs",
    "tests/foreign_threads.rs",
    "tests/memory.rs",
    "tests/pool",
    "tests/support",
];

/// Each file's contents, by its path from the root, written with `/`.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Project {
    pub root: PathBuf,
    /// What cargo is told, beyond the manifest, when it builds the models.
    pub cargo_options: Vec<String>,
}

impl Project {
    /// The current directory. A path that was compiled in would be wrong in a copy.
    pub fn here() -> Result<Self> {
        let root = env::current_dir()?;
        let found = root.join("models/Cargo.toml").exists();
        ensure!(found, "{} has no models/; run this from the top of selvedge", root.display());
        Ok(Self { root, cargo_options: Vec::new() })
    }

    /// The names of these files, and of all that is in these directories apart from builds.
    pub fn names(&self, paths: &[&str]) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for path in paths {
            let entries = WalkDir::new(self.root.join(path)).follow_links(true).into_iter();
            for entry in entries.filter_entry(|entry| entry.file_name() != "target") {
                let path = match entry {
                    Err(error) if is_dangling_link(&error) => continue,
                    entry => entry?.into_path(),
                };
                if path.is_file() {
                    let name = path.strip_prefix(&self.root)?;
                    names.insert(name.to_string_lossy().replace('\\', "/"));
                }
            }
        }
        Ok(names)
    }

    /// Reads each file that [`Self::names`] finds.
    pub fn read(&self, paths: &[&str]) -> Result<Files> {
        let read = |name: String| {
            let contents = fs::read(self.root.join(&name));
            Ok((name.clone(), contents.with_context(|| format!("cannot read {name}"))?))
        };
        self.names(paths)?.into_iter().map(read).collect()
    }

    /// Leaves a file alone if it has these contents, so that cargo does not rebuild it.
    pub fn write(&self, name: &str, contents: &[u8]) -> Result<()> {
        let path = self.root.join(name);
        if fs::read(&path).is_ok_and(|old| old == contents) {
            return Ok(());
        }
        fs::create_dir_all(path.parent().context("a file has a directory")?)?;
        fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))
    }

    /// The Rust files of `src/`, each with its text.
    pub fn source(&self) -> Result<Vec<(String, String)>> {
        let files = self.read(&["src"])?.into_iter().filter(|(name, _)| name.ends_with(".rs"));
        files.map(|(name, contents)| Ok((name, String::from_utf8(contents)?))).collect()
    }

    /// Changes whenever `src/` is edited or moved, whatever the modification times say.
    pub fn fingerprint(&self) -> Result<String> {
        let hashes = hashes(&self.read(&["src"])?);
        Ok(sha256(format!("{:?} {hashes:?}", self.root).as_bytes()))
    }

    /// The title of each guarantee.
    pub fn guarantees(&self) -> Result<BTreeMap<Guarantee, String>> {
        let page = fs::read_to_string(self.root.join("docs/guarantees.md"))
            .context("cannot read docs/guarantees.md")?;
        let heading = |line: &str| {
            let (number, title) =
                line.strip_prefix('#')?.trim_matches(['#', ' ']).split_once(' ')?;
            Some((number.parse().ok()?, title.to_owned()))
        };
        Ok(page.lines().filter_map(heading).collect())
    }

    /// The commit of a checkout, or the one that a vendored copy was made from.
    pub fn commit(&self) -> Result<String> {
        if let Ok(commit) = fs::read_to_string(self.root.join("COMMIT")) {
            let sums = fs::read_to_string(self.root.join("SHA256SUMS")).unwrap_or_default();
            let files = hashes(&self.read(CHECKED)?);
            let intact =
                files.iter().all(|(name, hash)| sums.contains(&format!("{hash}  {name}\n")));
            return Ok(format!(
                "{}{}",
                commit.trim(),
                if intact { "" } else { " with local changes" }
            ));
        }
        if !self.root.join(".git").exists() {
            return Ok("unknown".to_owned());
        }
        let git =
            |args: &[&str]| duct::cmd("git", args).dir(&self.root).read().context("git fails");
        let commit = git(&["rev-parse", "HEAD"])?;
        let clean = git(&["status", "--porcelain"])?.is_empty();
        Ok(if clean { commit } else { format!("{commit} with uncommitted changes") })
    }
}

/// Emacs marks a file that is being edited with one.
fn is_dangling_link(error: &walkdir::Error) -> bool {
    error.path().is_some_and(|path| path.is_symlink() && !path.exists())
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub fn hashes(files: &Files) -> BTreeMap<String, String> {
    files.iter().map(|(name, contents)| (name.clone(), sha256(contents))).collect()
}
