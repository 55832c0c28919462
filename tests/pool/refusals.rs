//! Whatever the reason for a refusal, and whichever call meets it, the task comes back.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use selvedge::{Job, JoinError, Pool, Queue, Reason, Rejected, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// The reasons that a call which waits for room can be given.
const REASONS: [Reason; 3] =
    [Reason::ShutDown, Reason::SpawnFailed(NO_THREADS), Reason::QueuePanicked];

thread_local!(static NEXT_CHECK: Cell<Option<Job>> = const { Cell::new(None) });

/// Has a [`Picky`] queue call `f`, when it next checks a task on this thread.
pub fn at_next_check(f: impl FnOnce() + Send + 'static) {
    NEXT_CHECK.set(Some(f.into()));
}

/// Newest first.
pub struct Picky<T = Job>(pub Vec<T>);

impl<T: Task> Queue<T> for Picky<T> {
    fn push(&mut self, task: T) {
        self.0.push(task);
    }

    fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn check(_: &T) {
        NEXT_CHECK.take().into_iter().for_each(Job::run);
    }
}

/// A pool, and a function that makes it refuse this thread's next submit.
fn refusing(reason: Reason) -> (Arc<Pool<Job, Picky>>, impl Fn()) {
    let (builder, spawns) = Spawns::limit(elastic(0, 1).keep_alive(Duration::ZERO), usize::MAX);
    let pool = start_with(builder, Picky(Vec::new()));
    (pool.clone(), move || match reason {
        Reason::ShutDown => pool.shutdown(),
        Reason::QueuePanicked => at_next_check(|| fail("check")),
        _ => {
            spawns.allow(0);
            until(|| pool.stats().workers == 0);
        }
    })
}

/// Runs a refused task, and returns why it was refused.
fn run_refused<V, T: Into<Job>>(result: Result<V, Rejected<T>>) -> Option<Reason> {
    let rejected = result.err()?;
    let reason = rejected.reason();
    rejected.into_task().into().run();
    Some(reason)
}

/// G1
#[test]
fn each_submit_returns_its_task() {
    type Form = fn(&Pool<Job, Picky>, Job) -> Option<Reason>;
    let forms: [Form; 7] = [
        |pool, job| run_refused(pool.execute(job)),
        |pool, job| run_refused(pool.try_execute(job)),
        |pool, job| run_refused(pool.execute_timeout(job, HOUR)),
        |pool, job| run_refused(pool.execute_or_run(job)),
        |pool, job| run_refused(pool.submit(|| job.run())),
        |pool, job| run_refused(pool.try_submit(|| job.run())),
        |pool, job| run_refused(pool.submit_timeout(|| job.run(), HOUR)),
    ];
    check_each(product(0..forms.len(), REASONS), |(form, reason)| {
        let ((pool, refuse_next), ran) = (refusing(reason), Log::new());
        refuse_next();
        assert_eq!(forms[form](&pool, ran.task(()).into()), Some(reason));
        terminate(&pool);
        assert_eq!((ran.entries().len(), totals(&pool)), (1, [0, 0, 0, 1]), "G1: a refused task");
    });
}

/// G1: the results before the refused item, then one error, and the rest from that item on.
#[test]
fn a_map_ends_at_its_refused_item() {
    check_each(product(product(REASONS, 0..4), [1, 2, 8]), |((reason, refused), window)| {
        let (pool, refuse_next) = refusing(reason);
        let items = (0..4).inspect(|&n| _ = (n == refused).then(&refuse_next));
        let mut map = pool.map(items, |n| n).window(window);
        (0..refused).for_each(|n| assert_eq!(map.next().unwrap().unwrap(), n));
        assert!(matches!(map.next(), Some(Err(JoinError::Refused(given))) if given == reason));
        assert!(map.next().is_none(), "G1: a map goes on after a refusal");
        assert!(map.into_rest().eq(refused..4), "G1: a map loses an item");
    });
}

/// What a caller does with a map, part of the way through its results.
#[derive(Clone, Copy, Debug)]
enum Then {
    TakesTheRest,
    TakesTheOtherResults,
}

/// G1: a map may have met a refusal and have yet to say so. It keeps the item and the reason.
#[test]
fn a_map_keeps_a_refusal_that_it_has_not_reported() {
    let points = product(0..4, 0..5).into_iter().filter(|(refused, given)| *given <= refused + 1);
    let maps = product(product([Reason::ShutDown, Reason::QueuePanicked], points), [1, 2, 8]);
    let uses = product([None, Some(1), Some(8)], [Then::TakesTheRest, Then::TakesTheOtherResults]);
    check_each(
        product(maps, uses),
        |(((reason, (refused, given)), window), (new_window, then))| {
            let (pool, refuse_next) = refusing(reason);
            // The only worker makes the calls, so the map reads as far ahead as it may.
            on_worker(&pool, move |pool| {
                let taken = Cell::new(0);
                let items = (0..4).inspect(|&n| {
                    taken.set(n + 1);
                    (n == refused).then(&refuse_next);
                });
                let mut map = pool.map(items, |n| n).window(window);
                let mut results = Vec::from_iter(map.by_ref().take(given));
                if let Some(items) = new_window {
                    map = map.window(items);
                }
                if let Then::TakesTheOtherResults = then {
                    results.extend(map.by_ref());
                    let last = results.pop();
                    assert!(
                        matches!(last, Some(Err(JoinError::Refused(given))) if given == reason)
                    );
                    assert!(results.into_iter().map(Result::unwrap).eq(0..refused));
                }
                let accepted = taken.get().min(refused);
                assert!(map.into_rest().eq(accepted..4), "G1: a map loses an item");
            });
        },
    );
}
