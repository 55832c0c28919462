//! Words that a file may use only as often as a list says.

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

use super::surplus::surplus;

/// A kind of word, and where it may stand.
pub struct Listed {
    /// The file beside this one that has the list.
    pub name: &'static str,
    /// Files under `src/`, and words that each may use, written once for each use.
    pub allowed: &'static [(&'static str, &'static str)],
    pub find: Finder,
    /// What another use may do.
    pub risk: &'static str,
}

/// Given the tokens from some point on, returns the first as a word, if it is one to look for.
type Finder = fn(&[TokenTree]) -> Option<String>;

impl Listed {
    /// A line for each use of a word that a file has more often than is listed.
    pub fn faults(&self, file: &str, text: &str) -> Result<Vec<String>> {
        let Self { name, allowed, find, risk } = *self;
        let found = uses(text.parse().map_err(|_| anyhow!("{file} is not valid Rust"))?, find);
        let fault = |(line, word): &(usize, String)| {
            format!(
                "{file}:{line}: `{word}` may {risk}; \
                 models/runner/source/{name}.rs lists what is allowed"
            )
        };
        Ok(surplus(&found, |it| &it.1, &words_for(file, allowed)).map(fault).collect())
    }
}

/// What a list allows one file.
pub fn words_for<'a>(file: &str, allowed: &[(&str, &'a str)]) -> Vec<&'a str> {
    let entries = allowed.iter().filter(|(listed, _)| file == format!("src/{listed}"));
    entries.flat_map(|(_, words)| words.split(' ')).collect()
}

fn uses(stream: TokenStream, find: Finder) -> Vec<(usize, String)> {
    let (tokens, mut found) = (Vec::from_iter(stream), Vec::new());
    for (index, token) in tokens.iter().enumerate() {
        match token {
            TokenTree::Group(group) => found.extend(uses(group.stream(), find)),
            _ => found.extend(find(&tokens[index..]).map(|word| (token.span().start().line, word))),
        }
    }
    found
}
