//! The workers' threads: names, indices, stacks, hooks and joins.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use selvedge::Latch;

use crate::fixtures::*;

/// The spawner, the hooks and the thread's name agree on the index.
#[test]
fn threads_are_named_by_index() {
    let _watchdog = watchdog();
    for (builder, name) in [(fixed(3, 1), "selvedge"), (fixed(3, 1).name("io"), "io")] {
        let started = Log::new();
        let log = started.clone();
        let builder = builder.on_worker_start(move |index| log.push((index, thread_name())));
        let (builder, spawns) = Spawns::limit(builder, 3);
        let _pool = start(builder);
        assert_eq!(started.sorted(), [0, 1, 2].map(|index| (index, format!("{name}-{index}"))));
        assert_eq!(spawns.attempts.entries(), [0, 1, 2]);
    }
}

/// G8: each hook runs once, on the worker's thread, around its tasks.
#[test]
fn hooks_surround_the_tasks() {
    let _watchdog = watchdog();
    for prestart in [true, false] {
        let log = Log::new();
        let entry = |event| {
            let log = log.clone();
            move |index| log.push(format!("{event} {index} on {}", thread_name()))
        };
        let builder = fixed(1, 1).name("w").prestart(prestart);
        let pool = start(builder.on_worker_start(entry("start")).on_worker_stop(entry("stop")));
        let task = entry("task");
        pool.execute(move || task(7)).unwrap();
        drop(pool);
        assert_eq!(log.entries(), ["start 0 on w-0", "task 7 on w-0", "stop 0 on w-0"]);
    }
}

/// G5: a leaving worker makes way for another at once, but keeps its index through its stop hook.
#[test]
fn an_index_is_the_lowest_free_one() {
    let _watchdog = watchdog();
    let (stopping, exited) = (Gate::new(), Log::new());
    let (pass, log) = (stopping.pass(), exited.clone());
    let builder = elastic(0, 2).keep_alive(Duration::ZERO).on_worker_stop(move |index| {
        at_thread_exit(log.task(index));
        pass();
    });
    let (builder, spawns) = Spawns::limit(builder, usize::MAX);
    let (pool, stopping) = (start(builder), stopping);
    hold(&pool, 1).open();
    stopping.wait_for(1);
    let _second_and_third = hold(&pool, 2);
    stopping.open();
    exited.wait_for(1);
    pool.resize(0, 4).unwrap();
    let _fourth_and_fifth = hold(&pool, 2);
    assert_eq!(spawns.attempts.entries(), [0, 1, 2, 0, 3]);
}

/// With std's default stack of 2 MiB, this would overflow and abort.
#[test]
fn the_stack_size_is_applied() {
    const FRAME: usize = 4 << 20;
    let _watchdog = watchdog();
    let pool = start(fixed(1, 1).stack_size(8 * FRAME));
    assert_eq!(on_worker(&pool, |_| black_box(&mut [0u8; FRAME]).len()), FRAME);
}

/// G8, G12: retired threads are joined as the pool runs, neither piled up nor detached.
#[test]
fn retired_threads_are_joined() {
    let _watchdog = watchdog();
    // Each thread ends with a panic, which only a join can find.
    let builder = elastic(0, 1).keep_alive(Duration::ZERO).spawn_with(|_, thread, body| {
        thread.spawn(|| {
            body();
            fail("joined");
        })
    });
    let (builder, joined) = reporting(builder);
    let pool = start(builder);
    for retired in 0..10 {
        pool.execute(|| ()).unwrap();
        until(|| pool.stats().workers == 0);
        joined.wait_for(retired);
    }
    terminate(&pool);
    assert_eq!(joined.entries(), ["joined"; 10]);
}

/// G8: at a shutdown, no worker's thread-locals wait for another's.
#[test]
fn threads_end_side_by_side() {
    let _watchdog = watchdog();
    let all_there = Arc::new(Latch::new(3));
    let latch = all_there.clone();
    drop(start(fixed(3, 0).on_worker_stop(move |_| {
        let latch = latch.clone();
        at_thread_exit(move || (latch.count_down(), latch.wait()).1);
    })));
    assert_eq!(all_there.count(), 0);
}

/// G8: a thread that is slow to end holds up the one that joins it, and no other.
#[test]
fn retired_threads_do_not_pile_up_behind_a_slow_one() {
    let _watchdog = watchdog();
    let (slow, ended) = (Gate::new(), Log::new());
    let (pool, slow) = (start(elastic(0, 1).keep_alive(Duration::ZERO)), slow);
    let pass = slow.pass();
    pool.execute(|| at_thread_exit(pass)).unwrap();
    slow.wait_for(1);
    for _ in 0..10 {
        let log = ended.task(());
        pool.execute(|| at_thread_exit(log)).unwrap();
        until(|| pool.stats().workers == 0);
    }
    ended.wait_for(9);
    assert_eq!(ended.entries().len(), 9);
    slow.open();
    terminate(&pool);
    assert_eq!(ended.entries().len(), 10);
}

/// G8: those that have long ended are joined before one that may be slow.
#[test]
fn retired_threads_are_joined_oldest_first() {
    let _watchdog = watchdog();
    let (first, last, ended) = (Gate::new(), Gate::new(), Log::new());
    let builder = elastic(0, 1)
        .keep_alive(Duration::ZERO)
        .spawn_with(|_, thread, body| thread.spawn(|| (body(), fail("joined")).0));
    let (builder, joined) = reporting(builder);
    let (pool, first, last) = (start(builder), first, last);
    let retire = |at_exit: Box<dyn FnOnce() + Send>| {
        pool.execute(|| at_thread_exit(at_exit)).unwrap();
        until(|| pool.stats().workers == 0);
    };
    retire(Box::new(first.pass()));
    first.wait_for(1);
    // One of these two waits for the first, and the other ends.
    (0..2).for_each(|_| retire(Box::new(ended.task(()))));
    ended.wait_for(1);
    retire(Box::new(last.pass()));
    last.wait_for(1);
    first.open();
    assert_eq!(joined.wait_for(2).len(), 2);
}

/// G8: a dropped pool keeps nothing of what its settings captured.
#[test]
fn drop_frees_the_hooks() {
    let _watchdog = watchdog();
    let freed = Log::new();
    let [start_hook, panic_hook] =
        ["start", "panic"].map(|hook| std::sync::Mutex::new(on_drop(freed.task(hook))));
    let builder = fixed(1, 0).on_worker_start(move |_| _ = &start_hook);
    let pool = start(builder.on_panic(move |_| _ = &panic_hook));
    let gate = hold(&pool, 1);
    pool.execute_or_run(|| ()).unwrap();
    gate.open();
    let _finished_handle = pool.submit(|| ()).unwrap();
    drop(pool);
    assert_eq!(freed.sorted(), ["panic", "start"]);
}
