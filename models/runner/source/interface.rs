//! The public interface is the one in `interface.txt`.
//!
//! A method that no check calls could do anything. So could an override of a trait's method.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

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

/// What one piece of the source adds to the interface, if any of its names is exported.
struct Part {
    names: Vec<String>,
    items: Vec<String>,
}

/// The names that the crate exports, and their methods and traits.
fn items(source: &Source) -> Result<BTreeSet<String>> {
    let (mut exports, mut parts) = (BTreeSet::new(), Vec::new());
    for (file, text) in source {
        let stream: TokenStream = text.parse().map_err(|_| anyhow!("{file} is not valid Rust"))?;
        let tokens = Vec::from_iter(stream.clone());
        if file == "src/lib.rs" {
            let imports = paths::all(stream).into_iter().filter(|it| it.kind == Kind::Import);
            exports.extend(imports.filter_map(|mut import| import.segments.pop()));
            exports.extend(public_names(&tokens));
        }
        parts.extend((0..tokens.len()).filter_map(|at| match &tokens[at..] {
            [first, rest @ ..] if first.to_string() == "impl" => implemented(rest),
            [TokenTree::Group(attribute), rest @ ..] => derived(attribute, rest),
            _ => None,
        }));
    }
    parts.retain(|part| part.names.iter().any(|name| exports.contains(name)));
    Ok(exports.into_iter().chain(parts.into_iter().flat_map(|part| part.items)).collect())
}

/// Takes what follows an `impl`.
fn implemented(tokens: &[TokenTree]) -> Option<Part> {
    let (end, body) = tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => Some((at, body.stream())),
        _ => None,
    })?;
    let (header, body) = (outer_words(&tokens[..end]), Vec::from_iter(body));
    let names = header.split(|word| word == "for").filter_map(|path| path.last().cloned());
    let names = Vec::from_iter(names);
    let items = match &names[..] {
        [name, subject] => {
            let methods = Vec::from_iter(names_after(&["fn"], &body)).join(", ");
            vec![format!("{subject}: {name}({methods})")]
        }
        [subject] => public_names(&body).map(|name| format!("{subject}::{name}")).collect(),
        _ => return None,
    };
    Some(Part { names, items })
}

/// Takes an attribute, and what follows it.
fn derived(attribute: &Group, rest: &[TokenTree]) -> Option<Part> {
    let traits = attribute.stream().to_string().strip_prefix("derive")?.trim().replace(" ,", ",");
    let subject = names_after(&["struct", "enum"], rest).next()?;
    Some(Part { items: vec![format!("{subject}: derive{traits}")], names: vec![subject] })
}

fn names_after(keywords: &[&str], tokens: &[TokenTree]) -> impl Iterator<Item = String> {
    let pairs = tokens.array_windows().filter(|[first, _]| keywords.contains(&&*first.to_string()));
    pairs.map(|[_, name]| name.to_string())
}

/// The name of each item that has a plain `pub`, apart from imports.
fn public_names(tokens: &[TokenTree]) -> impl Iterator<Item = String> {
    const KEYWORDS: [&str; 9] =
        ["async", "const", "enum", "fn", "mod", "static", "struct", "trait", "type"];
    let items = tokens.split(|token| token.to_string() == "pub").skip(1);
    items.filter_map(|item| {
        let keywords =
            item.iter().take_while(|word| KEYWORDS.contains(&&*word.to_string())).count();
        item.get(keywords).filter(|_| keywords > 0).map(TokenTree::to_string)
    })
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
        #[derive(Clone)] #[non_exhaustive] pub(crate) struct Map;
        pub(crate) mod jobs; pub fn run() {}
        impl Store { pub fn find() {} }
    ";
    let found = items(&[("src/lib.rs".to_owned(), text.to_owned())]).unwrap();
    assert_eq!(
        Vec::from_iter(found),
        [
            "Map",
            "Map: Iterator(next, nth)",
            "Map: derive(Clone)",
            "Map::len",
            "Set: Task(run)",
            "Task",
            "run"
        ]
    );
}
