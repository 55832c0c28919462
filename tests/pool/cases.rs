//! Tests that are products of small lists.

use std::fmt::Debug;

use crate::fixtures::{unwinds, watchdog};

pub fn product<A: Clone, B: Clone>(
    a: impl IntoIterator<Item = A>,
    b: impl IntoIterator<Item = B>,
) -> Vec<(A, B)> {
    let b = Vec::from_iter(b);
    a.into_iter().flat_map(|a| b.iter().map(move |b| (a.clone(), b.clone()))).collect()
}

/// Checks each case under a watchdog, and names the one that fails or hangs.
pub fn check_each<C: Debug>(cases: impl IntoIterator<Item = C>, check: impl Fn(C)) {
    let watchdog = watchdog();
    for case in cases {
        let name = format!("The case is {case:?}.");
        watchdog.feed(name.clone());
        assert!(!unwinds(|| check(case)), "{name}");
    }
}
