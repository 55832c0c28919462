//! The pool may ask how its platform destroys thread-locals only in the places listed here.
//!
//! The tests on real threads get one answer, and some states are reached only by them. Code that
//! does not ask does the same on every platform.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

const QUESTION: &str = "orderly_locals";

/// Before you add one, see that a model with `Locals::Disorderly` reaches the code that it guards.
const ALLOWED: &[(&str, &str)] = &[
    // An import, and whether one of the pool's threads may have lost its role.
    ("kernel/role.rs", "orderly_locals orderly_locals orderly_locals"),
    // An import, and whether a retiring worker may join others.
    ("kernel/worker.rs", "orderly_locals orderly_locals"),
    // An import, and whether threads are marked.
    ("kernel/sync/mark.rs", "orderly_locals orderly_locals orderly_locals"),
    // The answer, and the facade's name for it.
    ("kernel/sync/os.rs", "orderly_locals"),
    ("kernel/sync/mod.rs", "orderly_locals"),
];

pub const RULE: Listed = Listed {
    name: "platforms",
    allowed: ALLOWED,
    find: question,
    risk: "give some platform code that no check runs",
};

fn question(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), ..] = tokens else { return None };
    Some(word(ident)).filter(|word| word == QUESTION)
}

#[test]
fn only_a_listed_file_may_ask() {
    let faults =
        |file| RULE.faults(file, "fn f() -> bool { sync::orderly_locals() }").unwrap().len();
    assert_eq!([faults("src/kernel/worker.rs"), faults("src/kernel/reap.rs")], [0, 1]);
}
