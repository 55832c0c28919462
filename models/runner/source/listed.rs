//! Words that a file may use only as often as a list says.

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

/// A file under `src/`, and words that it may use, each written once for each use.
pub type Entry = (&'static str, &'static str);

/// Given the tokens from some point on, returns the first as a word, if it is one to look for.
pub type Finder = fn(&[TokenTree]) -> Option<String>;

/// Each use of a word that a file has more often than is listed, with its line.
pub fn beyond(
    list: &[Entry],
    find: Finder,
    name: &str,
    text: &str,
) -> Result<Vec<(usize, String)>> {
    let found = uses(text.parse().map_err(|_| anyhow!("{name} is not valid Rust"))?, find);
    let entries = list.iter().filter(|(file, _)| name == format!("src/{file}"));
    let listed: Vec<&str> = entries.flat_map(|(_, words)| words.split(' ')).collect();
    let is_too_common = |(_, word): &&(usize, String)| {
        let uses = found.iter().filter(|(_, other)| other == word).count();
        uses > listed.iter().filter(|&other| other == word).count()
    };
    Ok(found.iter().filter(is_too_common).cloned().collect())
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
