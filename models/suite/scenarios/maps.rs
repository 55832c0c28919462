//! `map`: its order, its window, and what a refusal leaves.

use std::cell::Cell;

use super::prelude::*;
use crate::JoinError;

pub fn scenarios() -> Vec<Scenario> {
    vec![
        Scenario::each("dropped-early", "G10 G14", [1, 2], dropped_early).large().deep(0),
        Scenario::new("window-of-one", "G10 G14", || window(1)).waits(0),
        Scenario::new("window-of-two", "G10 G14", || window(2)).large(),
        Scenario::new("refused", "G1 G7 G10", refused).large().deep(0),
    ]
}

/// Takes this many of two results. Dropping the iterator cancels the rest.
fn dropped_early(taken: usize) {
    let rig = Rig::idle(fixed(1, 1));
    for (item, result) in rig.pool.map(0..2, |item| item).take(taken).enumerate() {
        assert_eq!(result.ok(), Some(item), "G10: map's results are out of order");
    }
    rig.close();
}

fn window(items: usize) {
    let (rig, pulled) = (Rig::idle(fixed(1, 3)), Cell::new(0));
    let input = (0..=items).inspect(|_| pulled.set(pulled.get() + 1));
    for (item, result) in rig.pool.map(input, |item| item).window(items).enumerate() {
        assert_eq!(result.ok(), Some(item), "G10: map's results are out of order");
        assert!(pulled.get() <= item + items, "G10: map pulls input beyond its window");
    }
    rig.close();
}

/// The first item shuts the pool down. Wherever that lands, each item has a result or can be had back.
fn refused() {
    let rig = Rig::idle(fixed(1, 1));
    let shut_down = |item| {
        Rig::current().unwrap().shut_down(Shutdown::Drain);
        item
    };
    let mut map = rig.pool.map(0..2, shut_down);
    let mut results: Vec<_> = map.by_ref().collect();
    let rest: Vec<_> = map.into_rest().collect();
    if !rest.is_empty() {
        let last = results.pop();
        let refusal = matches!(last, Some(Err(JoinError::Refused(Reason::ShutDown))));
        assert!(refusal, "G7: a refused map ends with {last:?}");
    }
    let items: Vec<_> = results.into_iter().filter_map(Result::ok).chain(rest).collect();
    assert_eq!(items, [0, 1], "G1: map loses an item");
    rig.close();
}
