//! The guarantees, by their numbers in `docs/guarantees.md`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A guarantee, written as in `G7`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Guarantee(u8);

/// Reads a list such as `"G2 G1 G9"`, and panics at anything else.
pub fn guarantees(list: &str) -> Vec<Guarantee> {
    list.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

impl FromStr for Guarantee {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let number = word.strip_prefix('G').and_then(|number| number.parse().ok());
        number.map(Self).ok_or_else(|| format!("{word:?} is not a guarantee, such as G7"))
    }
}

impl fmt::Display for Guarantee {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "G{}", self.0)
    }
}

impl TryFrom<String> for Guarantee {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        word.parse()
    }
}

impl From<Guarantee> for String {
    fn from(guarantee: Guarantee) -> Self {
        guarantee.to_string()
    }
}
