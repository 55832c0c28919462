//! The form that the lists of explained gaps and mutants share.

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List<G> {
    #[serde(default = "Vec::new")]
    group: Vec<G>,
}

/// Each `[[group]]` in the text of `file`.
pub fn groups<G: DeserializeOwned>(file: &str, text: &str) -> Result<Vec<G>> {
    let list: List<G> = toml::from_str(text).with_context(|| format!("cannot read {file}"))?;
    Ok(list.group)
}
