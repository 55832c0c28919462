//! A call of `map`, run to its end or dropped early. Each item is a task, offered from when the map
//! takes it.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::history::{CallId, Outcome};
use crate::pools::outcome;
use crate::probe::Probe;
use crate::program::{MapShape, Script};
use crate::text::debug;
use crate::world::World;
use selvedge::{Job, Pool, Queue};

pub struct MapCall<'a> {
    pub world: &'a Arc<World>,
    pub pool: usize,
    pub call: CallId,
    pub script: &'a Arc<Script>,
    pub shape: MapShape,
}

/// The results, and the items that the map took and gave back.
pub type Mapped = (Vec<Outcome>, Vec<Probe>);

impl MapCall<'_> {
    pub fn run<Q: Queue<Job>>(&self, pool: &Pool<Job, Q>) -> Mapped {
        let Self { world, shape: MapShape { items, stride, window, results: wanted }, .. } = *self;
        let (taken, last, is_exhausted) = (Cell::new(0), Cell::new(None), Cell::new(false));
        let (results, is_over) = (RefCell::new(Vec::new()), Cell::new(false));
        let end_last_offer =
            || last.get().into_iter().for_each(|task| world.history().end_offer(task));
        let mut numbers = 0..items;
        // The items that `into_rest` takes are never offered, so they are no tasks, and are `None`.
        let input = std::iter::from_fn(|| {
            end_last_offer();
            is_exhausted.set(numbers.is_empty());
            let is_scripted = numbers.next()?.is_multiple_of(stride);
            Some((!is_over.get()).then(|| {
                taken.set(taken.get() + 1);
                let in_flight = taken.get() - results.borrow().len();
                assert!(
                    window.is_none_or(|most| in_flight <= most.max(1)),
                    "G5: a map overran its window"
                );
                let script = if is_scripted { self.script } else { &Arc::default() };
                let probe = Probe::new(world, self.pool, self.call, script);
                last.set(Some(probe.job));
                probe
            }))
        });
        let mut map = pool.map(input, |item| item.expect("a map is used no more").perform());
        if let Some(window) = window {
            map = map.window(window);
        }
        loop {
            // The input gives no upper bound, so one means a refusal. Only its result says why.
            let is_refused = map.size_hint().1.is_some() && !is_exhausted.get();
            if wanted.is_some_and(|wanted| wanted <= results.borrow().len()) && !is_refused {
                break;
            }
            debug(&map);
            let Some(result) = map.next() else { break };
            end_last_offer();
            results.borrow_mut().push(outcome(result));
        }
        let results = results.take();
        let refusal = match results.last() {
            Some(&Outcome::Refused(reason)) => Some(reason),
            _ => None,
        };
        last.get().inspect(|&task| world.history().tasks[task].refusal = refusal);
        is_over.set(true);
        let rest = Vec::from_iter(map.into_rest());
        let accepted = taken.get() - usize::from(refusal.is_some());
        assert_eq!(
            accepted + rest.len(),
            items,
            "G1: a map's tasks and its rest are not its input"
        );
        assert!(
            Some(results.len()) == wanted
                || results.len() == taken.get() && (refusal.is_some() || rest.is_empty()),
            "G1: a map ends before its last result"
        );
        (results, rest.into_iter().flatten().collect())
    }
}
