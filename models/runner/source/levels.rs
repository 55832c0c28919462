//! The lints that the pool denies or waives are those in `levels.txt`, since G12 rests on them.

use anyhow::{Result, anyhow};
use proc_macro2::{TokenStream, TokenTree};

use super::Source;
use super::paths::{is, word};
use super::snapshot::Snapshot;

const LISTED: Snapshot =
    Snapshot { file: "levels.txt", text: include_str!("levels.txt"), risk: "hide a panic" };

const LEVELS: [&str; 5] = ["allow", "expect", "warn", "deny", "forbid"];

pub fn unlisted(source: &Source) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (file, text) in source {
        let levels = levels(text.parse().map_err(|_| anyhow!("{file} is not valid Rust"))?);
        found.extend(levels.iter().map(|level| format!("{file}: {level}")));
    }
    Ok(LISTED.faults(&found))
}

/// Each level with one lint, such as `deny clippy::panic`.
fn levels(stream: TokenStream) -> Vec<String> {
    let (mut level, mut found) = (None, Vec::new());
    for token in stream {
        match (&token, level.take()) {
            (TokenTree::Ident(ident), _) => level = Some(word(ident)),
            (TokenTree::Group(lints), Some(level)) if LEVELS.contains(&&*level) => {
                let lints = Vec::from_iter(lints.stream());
                let lints = lints.split(|token| is(token, ','));
                let names =
                    lints.map(|lint| String::from_iter(lint.iter().map(TokenTree::to_string)));
                let names = names.filter(|name| !name.is_empty() && !name.starts_with("reason="));
                found.extend(names.map(|name| format!("{level} {name}")));
            }
            (TokenTree::Group(group), _) => found.extend(levels(group.stream())),
            _ => {}
        }
    }
    found
}

#[test]
fn each_lint_is_found_with_its_level() {
    let text =
        r#"#![cfg_attr(unix, deny(a, clippy::b,))] mod m { #[expect(c, reason = "d")] fn f() {} }"#;
    assert_eq!(levels(text.parse().unwrap()), ["deny a", "deny clippy::b", "expect c"]);
}
