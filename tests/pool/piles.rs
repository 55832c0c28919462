//! Which threads are joined by one that is ending, on both sides of the limit of 64.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::time::Duration;

use selvedge::{Job, Pool, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;

const LIMIT: usize = 64;

/// Where the pool's oldest thread makes the submit.
#[derive(Clone, Copy, Debug)]
enum Place {
    StopHook,
    /// The thread itself counts as ended by then.
    WrappersDestructor,
}

thread_local!(static AT_STOP: Cell<Option<Job>> = const { Cell::new(None) });

/// A pool whose workers retire at once, and the indices of the threads that have ended and of
/// those that have been joined.
fn short_lived() -> (Arc<Pool>, Log<usize>, Log<usize>) {
    let (ended, joined) = (Log::new(), Log::new());
    let (ends, report) = (ended.clone(), joined.hook());
    let builder = elastic(0, 1)
        .keep_alive(Duration::ZERO)
        .on_worker_stop(|_| AT_STOP.take().into_iter().for_each(Job::run))
        .on_panic(move |payload| report(*payload.downcast().unwrap()))
        .spawn_with(move |index, thread, body| {
            let end = ends.task(index);
            thread.spawn(move || {
                at_thread_exit(end);
                body();
                // Only a join can find this panic.
                resume_unwind(Box::new(index))
            })
        });
    (start(builder), ended, joined)
}

/// Returns once a new thread has come to its stop hook. It runs `job` there.
fn retire(pool: &Pool, job: impl FnOnce() + Send + 'static) {
    let arrived = Log::new();
    let arrive = arrived.task(());
    pool.execute(|| AT_STOP.set(Some(Job::from(|| _ = (arrive(), job()))))).unwrap();
    arrived.wait_for(1);
}

/// Thread 0 submits, the next `slow` are in their stop hooks, and the next `ended` have ended. Once
/// the slow ones have ended too, it submits again.
fn check((place, (slow, ended)): (Place, (usize, usize))) {
    let (pool, ends, joined) = short_lived();
    let ([held, ending, stays], ready, seen) =
        ([(); 3].map(|()| Gate::new()), Log::new(), Log::new());
    let (own, tasks, turns, report) =
        (pool.clone(), [held.pass(), stays.pass()], ready.clone(), seen.hook());
    let submit = move || {
        for (earlier, task) in tasks.into_iter().enumerate() {
            turns.wait_for(earlier + 1);
            own.execute(task).unwrap();
            report(joined.entries());
        }
    };
    let pass = ending.pass();
    match place {
        Place::StopHook => retire(&pool, submit),
        Place::WrappersDestructor => retire(&pool, move || _ = (at_thread_exit(submit), pass())),
    }
    (0..slow).for_each(|_| retire(&pool, held.pass()));
    (0..ended).for_each(|_| retire(&pool, ending.pass()));
    ending.open();
    let own_end = usize::from(matches!(place, Place::WrappersDestructor));
    ends.wait_for(own_end + ended);
    ready.push(());
    let excess = ended.saturating_sub(LIMIT);
    let mut oldest = Vec::from_iter((1 + slow..).take(excess));
    assert_eq!(seen.wait_for(1)[0], oldest, "G8: the threads joined");

    // The thread of the first submit ends too.
    held.open();
    ends.wait_for(own_end + ended + slow + 1);
    ready.push(());
    oldest.extend((1..=slow).chain([1 + slow + excess]));
    assert_eq!(seen.wait_for(2)[1], oldest, "G8: the threads joined later");
    stays.open();
    terminate(&pool);
}

/// G8: only threads that have ended count, and the oldest of them go, but never the caller's own.
#[test]
fn an_ending_thread_joins_only_the_excess() {
    let piles = [(2, LIMIT), (2, LIMIT + 2)];
    check_each(product([Place::StopHook, Place::WrappersDestructor], piles), check);
}

/// G8: a wrapper's destructors may be waiting for this thread to end. Without a submit, it joins
/// none of them, however many there are and whatever makes it leave.
#[test]
fn a_thread_that_makes_no_submit_joins_none() {
    check_each(product([1, LIMIT + 2], [false, true]), |(ended, shuts_down)| {
        let ((pool, ends, joined), last, ending) = (short_lived(), Gate::new(), Gate::new());
        (0..ended).for_each(|_| retire(&pool, ending.pass()));
        pool.execute(last.pass()).unwrap();
        ending.open();
        ends.wait_for(ended);
        shuts_down.then(|| pool.shutdown());
        last.open();
        ends.wait_for(ended + 1);
        assert_eq!(joined.entries(), [0; 0], "G8: one thread's ending waits for another's");
    });
}
