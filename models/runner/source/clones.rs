//! Above the kernel, the pool may clone only in the places listed here.
//!
//! A clone of an `Arc` may become the last owner of users' closures, and no checker switches threads
//! at an `Arc`. So none would see those closures dropped under a lock (G13).

use anyhow::Result;
use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

/// Before you add one, see that no lock is held where it is dropped.
const ALLOWED: &[(&str, &str)] = &[
    // A pool's `on_panic`, for its parts, for a report, and for a panic that waits in a handle.
    ("api/builder.rs", "clone clone"),
    ("api/store.rs", "clone"),
    ("api/hooks.rs", "clone"),
    ("api/context.rs", "clone clone"),
    // The pool whose task a thread is running.
    ("api/hooks.rs", "clone"),
    ("api/context.rs", "clone"),
    // A job's home, and a promise for its job.
    ("api/submit.rs", "clone"),
    ("jobs/submit.rs", "clone clone"),
    ("jobs/handle.rs", "clone"),
    // The same home, for a cancel or a join.
    ("jobs/promise.rs", "clone cloned"),
    // A waker, and a map's function.
    ("jobs/promise.rs", "clone"),
    ("jobs/map.rs", "clone"),
];

const RULE: Listed =
    Listed { name: "clones", allowed: ALLOWED, find: clone, risk: "be dropped under a lock" };

/// A line for each clone that is not listed.
pub fn unlisted(file: &str, text: &str) -> Result<Vec<String>> {
    if file.starts_with("src/kernel/") { Ok(Vec::new()) } else { RULE.faults(file, text) }
}

fn clone(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), ..] = tokens else { return None };
    Some(word(ident)).filter(|word| word.starts_with("clone"))
}

#[test]
fn only_a_listed_clone_is_allowed() {
    let faults = |text| unlisted("src/jobs/map.rs", text).unwrap().len();
    assert_eq!([faults("f.clone()"), faults("f.clone(); Arc::clone(&f)")], [0, 2]);
}
