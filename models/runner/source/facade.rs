//! Outside its back ends, the pool may name only those parts of std that cannot synchronise.
//!
//! The list says what is allowed, so an alias or a glob is no way around it: `std::sync` itself is
//! not on it, under any name.

use anyhow::{Result, anyhow};

use super::listed::words_for;
use super::paths::{self, Kind, Path};
use super::surplus::surplus;

/// The shipped back ends, which the checkers' replaces. `models/locks` runs the last two.
const SHIPPED_BACK_ENDS: [&str; 3] =
    ["src/kernel/sync/os.rs", "src/kernel/sync/std_locks.rs", "src/sync/parking_lot.rs"];

/// Code that named a back end, or its `cfg`, could differ between the checkers and what ships.
const BACK_ENDS: [&str; 2] = ["parking_lot", "selvedge_backend"];

/// Loom never makes such a load stale, though a weaker store allows that.
const UNMODELLED_ORDER: &str = "SeqCst";

const LIBRARIES: [&str; 3] = ["std", "core", "alloc"];

/// These, and whatever is inside them.
const ALLOWED: [&str; 29] = [
    "any",
    "array",
    "borrow",
    "boxed",
    "cell",
    "cmp",
    "collections",
    "convert",
    "error",
    "fmt",
    "future",
    "hash",
    "io",
    "iter",
    "marker",
    "mem",
    "num",
    "ops",
    "option",
    "panic",
    "pin",
    "ptr",
    "result",
    "slice",
    "sync::Arc",
    "sync::Weak",
    "task",
    "time::Duration",
    "vec",
];

/// `Arc` and `Weak` are allowed, but their counts are atomics that no checker sees. These read them.
const READS_A_COUNT: [&str; 5] =
    ["strong_count", "weak_count", "try_unwrap", "upgrade", "unwrap_or_clone"];

/// Files under `src/`, and paths that each may name, written once for each use.
const EXCEPTIONS: [(&str, &str); 8] = [
    // A promise holds its pool weakly, or a queued task would keep the pool alive. No checker has a
    // `Weak`. This one fails to upgrade only once the pool and its queue are gone, and orders nothing.
    ("api/context.rs", "upgrade"),
    // The facade chooses the back end, and numbers the pools.
    ("kernel/sync/mod.rs", "selvedge_backend selvedge_backend selvedge_backend"),
    ("kernel/sync/mod.rs", "selvedge_backend selvedge_backend std::sync::atomic::Ordering"),
    ("kernel/sync/mod.rs", "std::sync::atomic::AtomicUsize std::sync::atomic::AtomicUsize::new"),
    // The locks around the joiners and the marks.
    ("kernel/sync/joiner.rs", "std::sync::Mutex std::sync::MutexGuard std::sync::PoisonError"),
    ("kernel/sync/mark.rs", "std::sync::Mutex std::sync::MutexGuard std::sync::PoisonError"),
    // A mutex that is never locked, and the default back end's module.
    ("sync/mod.rs", "std::sync::Mutex std::sync::Mutex::new"),
    ("sync/mod.rs", "parking_lot selvedge_backend"),
];

/// A line for each place in a file that goes around the facade.
pub fn ways_around(name: &str, text: &str) -> Result<Vec<String>> {
    if SHIPPED_BACK_ENDS.contains(&name) {
        return Ok(Vec::new());
    }
    let paths = paths::all(text.parse().map_err(|_| anyhow!("{name} is not valid Rust"))?);
    // std's macro needs no import, so the facade's must be there to hide it.
    let imported = paths
        .iter()
        .any(|it| it.kind == Kind::Import && it.segments.ends_with(&["thread_local".into()]));
    let goes_around = |path: &&Path| {
        let std_thread_local = path.kind == Kind::Macro && path.segments == ["thread_local"];
        let back_end = path.segments.iter().any(|segment| BACK_ENDS.contains(&&**segment));
        names_a_primitive(path)
            || reads_a_count(path)
            || back_end
            || path.segments.iter().any(|segment| segment == UNMODELLED_ORDER)
            || (std_thread_local && !imported)
    };
    let ways = paths.iter().filter(goes_around).map(|path| (path.line, path.segments.join("::")));
    let fault = |(line, path): &(usize, String)| {
        format!("{name}:{line}: `{path}` goes around the facade, so no checker sees it")
    };
    let exceptions = words_for(name, &EXCEPTIONS);
    Ok(surplus(&Vec::from_iter(ways), |it| &it.1, &exceptions).map(fault).collect())
}

fn names_a_primitive(Path { kind, segments, .. }: &Path) -> bool {
    let Some((library, inside)) = segments.split_first() else { return false };
    // On its own and outside an import, `core` is a variable or a field.
    if !LIBRARIES.contains(&&**library) || (inside.is_empty() && *kind != Kind::Import) {
        return false;
    }
    let inside = inside.join("::") + "::";
    !ALLOWED.iter().any(|allowed| inside.starts_with(&format!("{allowed}::")))
}

fn reads_a_count(Path { segments, .. }: &Path) -> bool {
    match &segments[..] {
        [.., arc, last]
            if arc == "Arc" && ["get_mut", "make_mut", "into_inner"].contains(&&**last) =>
        {
            true
        }
        [.., last] => READS_A_COUNT.contains(&&**last),
        [] => false,
    }
}

#[cfg(test)]
mod tests {
    use super::ways_around;

    #[test]
    fn every_spelling_of_a_way_around_is_found() {
        for text in [
            "use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};",
            "use core::sync::atomic::AtomicBool as Flag;",
            "use std::{fmt, sync::{Arc, Mutex}};",
            "fn f() { flag.load(Ordering::SeqCst); }",
            "use std::sync::*;",
            "use std::*;",
            "use ::std::sync as primitives;",
            "use std::sync::{self as primitives, Arc};",
            "use {std as library};",
            "extern crate core as library;",
            "use r#std::thread;",
            "use parking_lot::Mutex;",
            "use crate::sync::parking_lot::Mutex;",
            "fn alive(it: &Weak<u8>) -> bool { it.upgrade().is_some() }",
            "#[cfg(not(selvedge_backend))] fn unchecked() {}",
            "type Flag = ::core::sync::atomic::AtomicBool;",
            "struct Latch { count: ::std::sync::Mutex<usize> }",
            "fn f() -> impl Sized + use<> { std::time::Instant::now(); }",
            "#[cfg(windows)] fn f() { assert!(std::thread::panicking()) }",
            "macro_rules! pause { () => { core::hint::spin_loop() } }",
            "thread_local!(static SEEN: bool = false);",
            "fn last(it: &Arc<u8>) -> bool { Arc::strong_count(it) == 1 }",
            "fn last(it: Arc<u8>) -> bool { Arc::into_inner(it).is_some() }",
        ] {
            assert!(!ways_around("src/latch.rs", text).unwrap().is_empty(), "{text}");
        }
    }

    #[test]
    fn an_exception_serves_once() {
        let faults =
            |uses| ways_around("src/api/context.rs", &"a.upgrade();".repeat(uses)).unwrap();
        assert_eq!([faults(1).len(), faults(2).len()], [0, 2]);
    }

    #[test]
    fn the_facade_and_the_rest_of_std_are_allowed() {
        let text = r#"
            //! Not a [`std::sync::Mutex`].
            use std::{fmt::{self, Debug}, sync::Arc, time::Duration};
            use crate::sync::{thread_local, Mutex};
            thread_local!(static NAME: &str = "std::thread");
            fn f(core: usize) -> Limits { std::mem::take(&mut Limits { core, max: core }) }
        "#;
        assert_eq!(ways_around("src/latch.rs", text).unwrap(), [""; 0]);
    }
}
