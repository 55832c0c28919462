//! The pool may look at a user's type only in the places that are listed here.
//!
//! Generic code that never asks which type it has, or how large that is, does the same for every
//! task, result, key, payload and error. So the few in the tests speak for all the others.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::{is, word};

/// The words that ask about a type or an error. So do `is::<T>`, any that begins with `downcast`, and
/// the name of an `ErrorKind`.
const QUESTIONS: [&str; 10] = [
    "TypeId",
    "type_id",
    "type_name",
    "type_name_of_val",
    "size_of",
    "size_of_val",
    "align_of",
    "align_of_val",
    "needs_drop",
    "raw_os_error",
];

/// Before you add one, see that the default run gets each answer.
const ALLOWED: &[(&str, &str)] = &[
    // A panic's message is a `&str`, a `String`, or missing.
    ("api/error.rs", "downcast_ref downcast_ref"),
    // An import, and the test for the default queue.
    ("api/store.rs", "TypeId TypeId TypeId"),
    // A queue shrinks once it has grown by so many bytes.
    ("api/store.rs", "size_of"),
    // Only a small task's slots are cleared ahead.
    ("kernel/inbox.rs", "size_of"),
];

pub const RULE: Listed = Listed {
    name: "types",
    allowed: ALLOWED,
    find: question,
    risk: "treat some type in a way that no test sees",
};

fn question(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), after @ ..] = tokens else { return None };
    let word = word(ident);
    let is_test = word == "is" && after.first().is_some_and(|next| is(next, ':'));
    (is_test
        || names_a_kind(&word, after)
        || word.starts_with("downcast")
        || QUESTIONS.contains(&&*word))
    .then_some(word)
}

/// The pool passes an error's kind on, and makes its own of the kind `Other`.
fn names_a_kind(first: &str, after: &[TokenTree]) -> bool {
    match after {
        [_, _, TokenTree::Ident(kind), ..] if word(kind) == "Other" => false,
        [colon, ..] => first == "ErrorKind" && is(colon, ':'),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;

    #[test]
    fn every_way_to_ask_is_found() {
        for text in [
            "fn f<T>() -> bool { size_of::<T>() == 0 }",
            "fn f<T>() -> bool { std::mem::needs_drop::<T>() }",
            "fn f(error: Error) -> bool { error.kind() == ErrorKind::Unsupported }",
            "use std::io::ErrorKind::*;",
            "use std::mem::size_of_val as bytes;",
            "fn f(payload: Payload) -> bool { payload.is::<JoinError>() }",
            "fn f(payload: Payload) -> bool { matches!(payload.downcast::<u8>(), Ok(_)) }",
            "fn f(payload: Payload) -> bool { payload.type_id() == 0.type_id() }",
        ] {
            assert!(!RULE.faults("src/jobs/job.rs", text).unwrap().is_empty(), "{text}");
        }
    }

    #[test]
    fn a_listed_word_is_allowed_only_so_often_and_only_in_its_file() {
        let once = "// size_of\nconst BYTES: usize = size_of::<u8>();\n";
        let faults = |file, text: &str| RULE.faults(file, text).unwrap().len();
        assert_eq!(faults("src/api/store.rs", once), 0);
        assert_eq!(faults("src/api/store.rs", &once.repeat(2)), 2);
        assert_eq!(faults("src/api/queue.rs", once), 1);
    }
}
