//! The public interface is the one in `interface.txt`.
//!
//! A method that no check calls could do anything. So could an override of a trait's method.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::Source;
use super::paths::{self, Kind, is};

/// Before you add a call, put it in the generated programs or in `tests/pool`.
const LISTED: &str = include_str!("interface.txt");

/// A line for each item that is not listed, and for each listed one that is gone.
pub fn unlisted(source: &Source) -> Result<Vec<String>> {
    let (found, listed) = (items(source)?, BTreeSet::from_iter(LISTED.lines().map(str::to_owned)));
    let added = found.difference(&listed).map(|item| format!("`{item}` may be called by no check"));
    let gone = listed.difference(&found).map(|item| format!("`{item}` is gone"));
    let fault = |what| format!("{what}; models/runner/source/interface.txt lists what is public");
    Ok(added.chain(gone).map(fault).collect())
}

/// The names that the crate exports, and their methods and traits.
fn items(source: &Source) -> Result<BTreeSet<String>> {
    let (mut exports, mut blocks) = (BTreeSet::new(), Vec::new());
    for (file, text) in source {
        let stream: TokenStream = text.parse().map_err(|_| anyhow!("{file} is not valid Rust"))?;
        if file == "src/lib.rs" {
            let imports =
                paths::all(stream.clone()).into_iter().filter(|it| it.kind == Kind::Import);
            exports.extend(imports.filter_map(|mut import| import.segments.pop()));
        }
        let tokens = Vec::from_iter(stream);
        let starts = (0..tokens.len()).filter(|&at| tokens[at].to_string() == "impl");
        blocks.extend(starts.filter_map(|at| block(&tokens[at + 1..])));
    }
    blocks.retain(|(names, _)| names.iter().any(|name| exports.contains(name)));
    Ok(exports.into_iter().chain(blocks.into_iter().flat_map(|(_, items)| items)).collect())
}

/// Given what follows an `impl`, returns the names of its type and trait, and what it adds to the type.
fn block(tokens: &[TokenTree]) -> Option<(Vec<String>, Vec<String>)> {
    let (end, body) = tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => Some((at, body.stream())),
        _ => None,
    })?;
    let body = Vec::from_iter(body.into_iter().map(|token| token.to_string()));
    let functions = (1..body.len()).filter(|&at| body[at - 1] == "fn");
    let words = outer_words(&tokens[..end]);
    match Vec::from_iter(words.split(|word| word == "for").filter_map(<[_]>::last))[..] {
        [name, subject] => {
            let methods = Vec::from_iter(functions.map(|at| &*body[at])).join(", ");
            Some((
                vec![subject.clone(), name.clone()],
                vec![format!("{subject}: {name}({methods})")],
            ))
        }
        [subject] => {
            let is_public = |&at: &usize| {
                let before =
                    body[..at - 1].iter().rfind(|word| !["const", "async"].contains(&&***word));
                before.is_some_and(|word| word == "pub")
            };
            let methods = functions.filter(is_public).map(|at| format!("{subject}::{}", body[at]));
            Some((vec![subject.clone()], methods.collect()))
        }
        _ => None,
    }
}

/// The words of a header, without its angle brackets and its `where`.
fn outer_words(header: &[TokenTree]) -> Vec<String> {
    let (mut depth, mut words) = (0, Vec::new());
    for (at, token) in header.iter().enumerate() {
        match token {
            TokenTree::Ident(word) if word == "where" => break,
            TokenTree::Ident(word) if depth == 0 => words.push(word.to_string()),
            _ if is(token, '<') => depth += 1,
            _ if is(token, '>') && !is(&header[at - 1], '-') => depth -= 1,
            _ => {}
        }
    }
    words
}

#[test]
fn only_what_users_can_call_is_found() {
    let text = "
        pub use jobs::{Map, Task};
        impl Task for sets::Set { fn run() {} }
        impl<F: Fn() -> R, R> Map<F> where R: Send { pub const fn len() {} pub(crate) fn own() {} }
        impl<I> iter::Iterator for Map<I> { fn next() {} fn nth() {} }
        impl Store { pub fn find() {} }
    ";
    let found = items(&[("src/lib.rs".to_owned(), text.to_owned())]).unwrap();
    assert_eq!(
        Vec::from_iter(found),
        ["Map", "Map: Iterator(next, nth)", "Map::len", "Set: Task(run)", "Task"]
    );
}
