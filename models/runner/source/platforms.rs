//! The pool may ask about its platform only in the places listed here.
//!
//! The tests on real threads get one answer, and some states are reached only by them. Code that
//! does not ask does the same on every platform.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

/// How thread-locals are destroyed, and how many CPUs there are.
const QUESTIONS: [&str; 2] = ["orderly_locals", "cpus"];

/// Before you add one, see that the default run reaches the code that it guards with each answer.
const ALLOWED: &[(&str, &str)] = &[
    // An import, and whether one of the pool's threads may have lost its role.
    ("kernel/role.rs", "orderly_locals orderly_locals orderly_locals"),
    // An import, and whether a retiring worker may join others.
    ("kernel/worker.rs", "orderly_locals orderly_locals"),
    // An import, and whether threads are marked.
    ("kernel/sync/mark.rs", "orderly_locals orderly_locals orderly_locals"),
    // An import, and the default bounds.
    ("api/builder.rs", "cpus cpus cpus cpus cpus cpus cpus"),
    // The answers, and the facade's names for them.
    ("kernel/sync/os.rs", "orderly_locals cpus"),
    ("kernel/sync/mod.rs", "orderly_locals cpus"),
];

pub const RULE: Listed = Listed {
    name: "platforms",
    allowed: ALLOWED,
    find: question,
    risk: "give some platform code that no check runs",
};

fn question(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), ..] = tokens else { return None };
    Some(word(ident)).filter(|word| QUESTIONS.contains(&&**word))
}

#[test]
fn only_a_listed_file_may_ask() {
    for question in QUESTIONS {
        let faults = |file| RULE.faults(file, &format!("sync::{question}()")).unwrap().len();
        assert_eq!([faults("src/kernel/sync/os.rs"), faults("src/kernel/reap.rs")], [0, 1]);
    }
}
