//! Finds the paths in a file. It reads tokens, so it sees into macros and under every `cfg`.

use proc_macro2::{Ident, TokenStream, TokenTree};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// One leaf of a `use` or an `extern crate`, before any `as`.
    Import,
    /// The name of a macro that is called.
    Macro,
    /// Any other, down to a lone word.
    Mention,
}

pub struct Path {
    pub kind: Kind,
    pub segments: Vec<String>,
    pub line: usize,
}

pub fn all(stream: TokenStream) -> Vec<Path> {
    let tokens = Vec::from_iter(stream);
    let (mut rest, mut paths) = (&tokens[..], Vec::new());
    while let [first, after @ ..] = rest {
        rest = match first {
            TokenTree::Ident(word) if word == "use" || word == "extern" => {
                let end = after.iter().position(|it| is(it, ';')).unwrap_or(after.len());
                // `extern` can also start a function, and `use<..>` is a bound.
                let is_crate = after.first().is_some_and(|it| it.to_string() == "crate");
                let is_use = word == "use" && !after.first().is_some_and(|it| is(it, '<'));
                if is_crate || is_use {
                    imports(&after[usize::from(is_crate)..end], &[], &mut paths);
                    &after[end..]
                } else {
                    after
                }
            }
            TokenTree::Ident(_) => {
                let (segments, after) = split_path(rest);
                let called = matches!(after, [bang, TokenTree::Group(_), ..] if is(bang, '!'));
                let kind = if called { Kind::Macro } else { Kind::Mention };
                paths.push(Path { kind, segments, line: first.span().start().line });
                after
            }
            TokenTree::Group(group) => {
                paths.extend(all(group.stream()));
                after
            }
            _ => after,
        };
    }
    paths
}

/// Flattens a list such as `a::{self, b as c}, d::*`, whose paths all start with `prefix`.
fn imports(list: &[TokenTree], prefix: &[String], paths: &mut Vec<Path>) {
    for tree in list.split(|it| is(it, ',')).filter(|tree| !tree.is_empty()) {
        let colons = tree.iter().take_while(|it| is(it, ':')).count();
        let (more, after) = split_path(&tree[colons..]);
        let mut segments = [prefix, &more].concat();
        if let Some(TokenTree::Group(group)) = after.last() {
            imports(&Vec::from_iter(group.stream()), &segments, paths);
        } else {
            segments.retain(|segment| segment != "self");
            paths.push(Path { kind: Kind::Import, segments, line: tree[0].span().start().line });
        }
    }
}

/// The words of the leading `a::b::c`, and the tokens after the last of them.
fn split_path(tokens: &[TokenTree]) -> (Vec<String>, &[TokenTree]) {
    let [TokenTree::Ident(ident), after @ ..] = tokens else { return (Vec::new(), tokens) };
    let first = vec![word(ident)];
    match after {
        [a, b, TokenTree::Ident(_), ..] if is(a, ':') && is(b, ':') => {
            let (more, after) = split_path(&after[2..]);
            ([first, more].concat(), after)
        }
        _ => (first, after),
    }
}

pub fn word(ident: &Ident) -> String {
    ident.to_string().trim_start_matches("r#").to_owned()
}

pub fn is(token: &TokenTree, sign: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == sign)
}
