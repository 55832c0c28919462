//! The workers' threads: names, indices, stacks and hooks.

use std::hint::black_box;
use std::time::Duration;

use crate::cases::check_each;
use crate::fixtures::*;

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
    for builder in [fixed(1, 1), fixed(1, 1).spawn_with(|_, thread, body| thread.spawn(body))] {
        let pool = start(builder.stack_size(8 * FRAME));
        assert_eq!(on_worker(&pool, |_| black_box(&mut [0u8; FRAME]).len()), FRAME);
    }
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

/// G5: whatever the order in which several indices were freed.
#[test]
fn the_lowest_of_several_free_indices_goes_first() {
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    check_each(orders, |order| {
        let exited = Log::new();
        let log = exited.clone();
        let builder = elastic(0, 3).keep_alive(Duration::ZERO);
        let builder = builder.on_worker_stop(move |index| at_thread_exit(log.task(index)));
        let (builder, spawns) = Spawns::limit(builder, usize::MAX);
        let pool = start(builder);
        let mut gates = [(); 3].map(|()| Some(hold(&pool, 1)));
        for (count, index) in order.into_iter().enumerate() {
            gates[index].take().unwrap().open();
            exited.wait_for(count + 1);
        }
        let _gate = hold(&pool, 3);
        assert_eq!(spawns.attempts.entries(), [0, 1, 2, 0, 1, 2]);
    });
}
