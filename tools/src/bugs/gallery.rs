//! The files in `bugs/`, and what each does to the source.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{ensure, Context, Result};
use serde::Deserialize;

use super::check::Check;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    #[serde(skip)]
    pub name: String,
    pub story: String,
    pub breaks: String,
    pub check: Check,
    pub reason: String,
    #[serde(rename = "edit")]
    pub edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub file: PathBuf,
    pub find: String,
    pub replace: String,
}

/// A file before and after a bug's edits.
pub struct Change {
    pub before: String,
    pub after: String,
}

/// The named bugs, or all of them.
pub fn load(root: &Path, names: &[String]) -> Result<Vec<Bug>> {
    let mut gallery = BTreeMap::new();
    for entry in fs::read_dir(root.join("bugs"))? {
        let path = entry?.path();
        gallery.insert(path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), path);
    }
    let all: Vec<String> = gallery.keys().cloned().collect();
    let read = |name: &String| {
        let unknown = || format!("no bug is called {name:?}. There are:\n  {}", all.join("\n  "));
        let text = fs::read_to_string(gallery.get(name).with_context(unknown)?)?;
        let bug: Bug = toml::from_str(&text).with_context(|| format!("cannot read {name}"))?;
        let words = bug.reason.strip_prefix(&format!("{}: ", bug.breaks)).unwrap_or_default();
        ensure!(!words.is_empty(), "{name}'s reason must be \"{}: \" and a message", bug.breaks);
        Ok(Bug { name: name.clone(), ..bug })
    };
    if names.is_empty() { &all } else { names }.iter().map(read).collect()
}

impl Bug {
    /// Makes the edits in memory, in order.
    pub fn patch(&self, root: &Path) -> Result<BTreeMap<&Path, Change>> {
        let mut changes = BTreeMap::new();
        for Edit { file, find, replace } in &self.edits {
            let failure = format!("{} does not apply to {}", self.name, file.display());
            let inside = file.starts_with("src") && file.iter().all(|part| part != "..");
            ensure!(inside, "{failure}: a bug may change only src/");
            let change = match changes.entry(file.as_path()) {
                Entry::Occupied(change) => change.into_mut(),
                Entry::Vacant(place) => {
                    let before = fs::read_to_string(root.join(file)).context(failure.clone())?;
                    place.insert(Change { after: before.clone(), before })
                }
            };
            let matches = change.after.matches(find).count();
            ensure!(matches == 1, "{failure}: {find:?} matches {matches} times, and must once");
            change.after = change.after.replace(find, replace);
        }
        Ok(changes)
    }
}
