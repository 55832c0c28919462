//! A call of `map`, run to its end. Each item is a task, offered from when the map takes it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::history::{CallId, Outcome};
use crate::perform::end_offer;
use crate::pools::AnyPool;
use crate::probe::Probe;
use crate::program::Script;
use crate::world::World;

/// Returns the results, and the items that the map took and gave back.
pub fn run(
    world: &Arc<World>,
    pool: &dyn AnyPool,
    (id, call): (usize, CallId),
    window: Option<usize>,
    script: &Arc<Script>,
    items: usize,
) -> (Vec<Outcome>, Vec<Probe>) {
    let (taken, last) = (Cell::new(0), Cell::new(None));
    let results = RefCell::new(Vec::new());
    let refusal = || match results.borrow().last() {
        Some(Outcome::Refused(reason)) => Some(*reason),
        _ => None,
    };
    let end_last_offer = || last.get().into_iter().for_each(|task| end_offer(world, task));
    // The items that `into_rest` takes are never offered, so they are no tasks.
    let mut input = (0..items).map(|_| {
        end_last_offer();
        refusal().is_none().then(|| {
            taken.set(taken.get() + 1);
            let in_flight = taken.get() - results.borrow().len();
            assert!(window.is_none_or(|most| in_flight <= most), "G5: a map overran its window");
            let probe = Probe::new(world, id, call, script);
            last.set(Some(probe.id));
            probe
        })
    });
    let rest = pool.map(&mut input, window, &mut |result| {
        end_last_offer();
        results.borrow_mut().push(result);
    });
    if let Some(task) = last.get() {
        world.history().tasks[task].refusal = refusal();
    }
    let done = results.borrow().len() - usize::from(refusal().is_some());
    assert_eq!(done + rest.len(), items, "G1: a map's results and its rest are not its input");
    (results.take(), rest.into_iter().flatten().collect())
}
