//! The pool may write an atomic with a plain store only in the places listed here.
//!
//! A store ends a release sequence, and a CAS does not. Under loom every store is a swap, so a later
//! load would seem to be ordered after a write that it is not (G11).

use proc_macro2::{Delimiter, TokenTree};

use super::listed::Listed;
use super::paths::word;

/// Before you add one, see that no load relies on an earlier write of that atomic.
const ALLOWED: &[(&str, &str)] = &[
    // A hint, which orders nothing.
    ("kernel/sync/mod.rs", "store"),
    // A job's location. It has one writer at a time, and each releases.
    ("jobs/promise.rs", "store"),
];

pub const RULE: Listed =
    Listed { name: "stores", allowed: ALLOWED, find: store, risk: "end a release sequence" };

fn store(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), TokenTree::Group(arguments), ..] = tokens else { return None };
    Some(word(ident)).filter(|it| it == "store" && arguments.delimiter() == Delimiter::Parenthesis)
}

#[test]
fn only_a_call_is_a_store() {
    let faults = |text| RULE.faults("src/kernel/ctl.rs", text).unwrap().len();
    let texts = ["word.store(0, Relaxed)", "AtomicU32::store(word, 0, Release)", "store.find(job)"];
    assert_eq!(texts.map(faults), [1, 1, 0]);
}
