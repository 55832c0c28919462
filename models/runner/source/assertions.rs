//! The pool asserts nothing, even in its back ends (G12).
//!
//! An assertion may fail only on a slow or busy machine. And the models are release builds, so they
//! would never run one that is for debug builds.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

pub const RULE: Listed = Listed {
    name: "assertions",
    allowed: &[],
    find: assertion,
    risk: "panic in a run that is unlike any check's",
};

fn assertion(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), ..] = tokens else { return None };
    Some(word(ident)).filter(|word| word.trim_start_matches("debug_").starts_with("assert"))
}

#[test]
fn assertions_are_found_outside_comments() {
    let faults = |text| RULE.faults("src/sync/parking_lot.rs", text).unwrap().len();
    for text in ["debug_assert!(n > 0)", "assert_eq!(n, 1)", "use std::assert as check;"] {
        assert_eq!(faults(text), 1, "{text}");
    }
    assert_eq!(faults("/// assert!(n > 0)\nuse std::panic::AssertUnwindSafe;"), 0);
}
