//! How threads end and are joined. No thread's ending waits for another's.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use selvedge::{Builder, Pool};

use crate::fixtures::*;

fn short_lived(max: usize) -> Builder {
    elastic(0, max).keep_alive(Duration::ZERO)
}

/// Ends each thread with a panic, which only a join can find and report.
fn telling_joins(builder: Builder) -> Builder {
    builder.spawn_with(|_, thread, body| thread.spawn(|| (body(), fail("joined")).0))
}

/// Runs `task` on a worker of its own, and waits for that to retire.
fn run_and_retire(pool: &Pool, task: impl FnOnce() + Send + 'static) {
    pool.execute(task).unwrap();
    until(|| pool.stats().workers == 0);
}

/// G8, G12: retired threads are joined as the pool runs, and a slow one holds up no other.
#[test]
fn retired_threads_do_not_pile_up_behind_a_slow_one() {
    let _watchdog = watchdog();
    let (builder, joined) = reporting(telling_joins(short_lived(1)));
    let (pool, slow, ended) = (start(builder), Gate::new(), Log::new());
    let pass = slow.pass();
    run_and_retire(&pool, || at_thread_exit(pass));
    slow.wait_for(1);
    let mut retired = 0;
    while joined.entries().len() < 10 {
        let log = ended.task(());
        run_and_retire(&pool, || at_thread_exit(log));
        retired += 1;
        ended.wait_for(retired);
    }
    slow.open();
    terminate(&pool);
    assert_eq!(joined.entries(), vec!["joined"; retired + 1]);
}

/// G8: thread-local destructors can wait for each other, whether their threads retire one by one,
/// retire together or leave at a shutdown.
#[test]
fn threads_end_side_by_side() {
    let _watchdog = watchdog();
    let lives: [(Builder, fn(&Pool)); 3] = [
        (short_lived(1), |pool| (0..3).for_each(|_| run_and_retire(pool, || ()))),
        (short_lived(3), |pool| {
            hold(pool, 3).open();
            until(|| pool.stats().workers == 0);
        }),
        (fixed(3, 0), |_| ()),
    ];
    for (builder, live) in lives {
        let (meeting, met) = (Arc::new(Barrier::new(3)), Log::new());
        let log = met.clone();
        live(&start(builder.on_worker_start(move |_| {
            let (meeting, log) = (meeting.clone(), log.task(()));
            at_thread_exit(move || (meeting.wait(), log()).1);
        })));
        assert_eq!(met.entries().len(), 3);
    }
}

/// G3: a thread keeps its stack until it is joined, and that must not cost a later submit its worker.
#[test]
fn room_for_one_stack_is_enough() {
    let _watchdog = watchdog();
    let in_use = Arc::new(AtomicBool::new(false));
    let freed = in_use.clone();
    let builder = short_lived(1).on_panic(move |_| freed.store(false, SeqCst));
    let pool = start(builder.spawn_with(move |_, thread, body| {
        if in_use.swap(true, SeqCst) {
            return Err(NO_THREADS.into());
        }
        thread.spawn(|| (body(), fail("joined")).0)
    }));
    (0..100).for_each(|_| run_and_retire(&pool, || ()));

    // The last thread is still ending when the next is needed.
    let slow = Gate::new();
    let pass = slow.pass();
    run_and_retire(&pool, || at_thread_exit(pass));
    let submitter = blocked(&pool, |pool| refusal(pool.execute(|| ())));
    slow.open();
    assert_eq!(submitter.join().unwrap(), None);
    terminate(&pool);
    assert_eq!(totals(&pool), [102, 0, 0, 0]);
}
