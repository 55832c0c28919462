//! The shipped back end as it is on another platform, where every `cfg!` is false.

macro_rules! cfg {
    ($($condition:tt)*) => {
        false
    };
}

#[allow(dead_code, unused_imports, clippy::duplicate_mod, reason = "only one answer differs")]
#[path = "../../src/kernel/sync/mod.rs"]
mod facade;

/// G8, G13: QNX and Android destroy every thread-local.
#[test]
fn an_unknown_platform_is_not_taken_to_be_orderly() {
    assert!(!facade::orderly_locals(), "G8: the pool trusts any platform's thread-locals");
}
