//! The public interface is the one in `interface.txt`.
//!
//! A method that no check calls could do anything. So could an override of a trait's method.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::Source;
use super::paths::{self, Kind, is};
use super::snapshot::Snapshot;

/// Before you add a call, put it in the generated programs or in `tests/pool`.
const LISTED: Snapshot = Snapshot {
    file: "interface.txt",
    text: include_str!("interface.txt"),
    risk: "be called by no check",
};

pub fn unlisted(source: &Source) -> Result<Vec<String>> {
    Ok(LISTED.faults(&Vec::from_iter(items(source)?)))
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
        parts.extend(parts_in(&tokens));
    }
    parts.retain(|part| part.names.iter().any(|name| exports.contains(name)));
    Ok(exports.into_iter().chain(parts.into_iter().flat_map(|part| part.items)).collect())
}

/// At any depth, since an `impl` counts in a macro or a block too.
fn parts_in(tokens: &[TokenTree]) -> Vec<Part> {
    let parts_at = |at| match &tokens[at..] {
        [first, rest @ ..] if first.to_string() == "impl" => Vec::from_iter(implemented(rest)),
        [first, name, rest @ ..] if first.to_string() == "trait" => {
            Vec::from_iter(declared(name, rest))
        }
        [TokenTree::Group(group), rest @ ..] => {
            let inside = parts_in(&Vec::from_iter(group.stream()));
            derived(group, rest).into_iter().chain(inside).collect()
        }
        _ => Vec::new(),
    };
    (0..tokens.len()).flat_map(parts_at).collect()
}

/// Takes what follows an `impl`.
fn implemented(tokens: &[TokenTree]) -> Option<Part> {
    let (header, body) = split_at_body(tokens)?;
    let words = outer_words(header);
    let paths = words.split(|&at| header[at].to_string() == "for");
    let ends = Vec::from_iter(paths.filter_map(|path| path.last().copied()));
    let names = Vec::from_iter(ends.iter().map(|&at| header[at].to_string()));
    // With its arguments, since a method may be right for only some queues.
    let subject = String::from_iter(header[*ends.last()?..].iter().map(TokenTree::to_string));
    let items = match &names[..] {
        [name, _] => vec![format!("{subject}: {name}({})", methods(&body))],
        _ => public_names(&body).map(|name| format!("{subject}::{name}")).collect(),
    };
    Some(Part { names, items })
}

/// Takes a trait's name, and what follows it.
fn declared(name: &TokenTree, rest: &[TokenTree]) -> Option<Part> {
    let item = format!("{name}({})", methods(&split_at_body(rest)?.1));
    Some(Part { names: vec![name.to_string()], items: vec![item] })
}

/// A header without its `where`, and what is in the braces after it.
fn split_at_body(tokens: &[TokenTree]) -> Option<(&[TokenTree], Vec<TokenTree>)> {
    let (end, body) = tokens.iter().enumerate().find_map(|(at, token)| match token {
        TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => Some((at, body.stream())),
        _ => None,
    })?;
    let header = tokens[..end].split(|token| token.to_string() == "where").next()?;
    Some((header, Vec::from_iter(body)))
}

fn methods(body: &[TokenTree]) -> String {
    Vec::from_iter(names_after(&["fn"], body)).join(", ")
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

/// The places of a header's words, apart from those in angle brackets.
fn outer_words(header: &[TokenTree]) -> Vec<usize> {
    let (mut depth, mut words) = (0, Vec::new());
    for (at, token) in header.iter().enumerate() {
        match token {
            TokenTree::Ident(_) if depth == 0 => words.push(at),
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
        const _: () = { impl Task for sets::Set { fn run() {} } };
        impl<F: Fn() -> R, R> Map<F> where R: Send { pub const fn len() {} pub(crate) fn own() {} }
        impl<I> iter::Iterator for Map<I> { fn next() {} fn nth() {} }
        #[derive(Clone)] #[non_exhaustive] pub(crate) struct Map;
        pub(crate) mod jobs; pub fn run() {}
        pub(crate) trait Task: Send { fn job() {} }
        impl Store { pub fn find() {} }
    ";
    let found = items(&[("src/lib.rs".to_owned(), text.to_owned())]).unwrap();
    let of_map = ["Map", "Map: derive(Clone)", "Map<F>::len", "Map<I>: Iterator(next, nth)"];
    let others = ["Set: Task(run)", "Task", "Task(job)", "run"];
    assert_eq!(Vec::from_iter(found), [of_map, others].concat());
}
