//! The pool may turn a lint off only in the places listed here, since G12 rests on them.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

const ALLOWED: &[(&str, &str)] = &[
    // Each has its reason beside it.
    ("api/hooks.rs", "expect"),
    ("api/queue.rs", "expect"),
    ("kernel/protocol.rs", "expect"),
    ("kernel/waits.rs", "expect"),
    // The facade uses std's primitives.
    ("kernel/sync/mod.rs", "allow"),
    ("sync/mod.rs", "allow"),
];

pub const RULE: Listed =
    Listed { name: "waivers", allowed: ALLOWED, find: waiver, risk: "hide a panic from the lints" };

fn waiver(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), TokenTree::Group(_), ..] = tokens else { return None };
    Some(word(ident)).filter(|word| ["allow", "expect", "warn"].contains(&&**word))
}

#[test]
fn only_a_listed_file_may_waive_a_lint() {
    let faults = |file| RULE.faults(file, "#[expect(clippy::panic)] fn f() {}").unwrap().len();
    assert_eq!([faults("src/api/hooks.rs"), faults("src/api/store.rs")], [0, 1]);
}
