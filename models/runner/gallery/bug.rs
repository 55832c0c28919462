//! The files in `models/bugs`, and what each does to the source.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use model::Guarantee;
use serde::Deserialize;

use crate::project::{Files, Project};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bug {
    #[serde(skip)]
    pub name: String,
    pub story: String,
    pub breaks: Guarantee,
    /// The id of a model of the default run.
    pub caught_by: String,
    /// Words of that model's message.
    pub reason: String,
    #[serde(rename = "edit")]
    pub edits: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub file: String,
    pub find: String,
    pub replace: String,
}

/// The named bugs, or all of them.
pub fn load(project: &Project, names: &[String]) -> Result<Vec<Bug>> {
    let files = project.read(&["models/bugs"])?;
    let gallery = BTreeMap::from_iter(files.iter().filter_map(|(path, contents)| {
        Some((path.strip_prefix("models/bugs/")?.strip_suffix(".toml")?.to_owned(), contents))
    }));
    let all = Vec::from_iter(gallery.keys().cloned());
    let read = |name: &String| {
        let unknown = || format!("no bug is called {name:?}. There are:\n  {}", all.join("\n  "));
        let bug: Bug = toml_edit::de::from_slice(gallery.get(name).with_context(unknown)?)
            .with_context(|| format!("cannot read {name}"))?;
        let words = bug.reason.trim_start_matches(&format!("{}:", bug.breaks)).trim();
        ensure!(!words.is_empty(), "{name}'s reason must quote the failure's message");
        Ok(Bug { name: name.clone(), ..bug })
    };
    if names.is_empty() { &all } else { names }.iter().map(read).collect()
}

impl Bug {
    /// `src/` with the edits made, in order.
    pub fn patch(&self, project: &Project) -> Result<Files> {
        let mut files = project.read(&["src"])?;
        for Edit { file, find, replace } in &self.edits {
            let failure = format!("{} does not apply to {file}", self.name);
            let contents =
                files.get_mut(file).with_context(|| format!("{failure}: it is not in src/"))?;
            let text = str::from_utf8(contents)?;
            let matches = text.matches(find).count();
            ensure!(matches == 1, "{failure}: {find:?} matches {matches} times, and must once");
            *contents = text.replace(find, replace).into();
        }
        Ok(files)
    }
}
