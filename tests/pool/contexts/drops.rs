//! Each public type whose drop does something.

use std::sync::mpsc;
use std::thread;

use selvedge::Job;

use super::everywhere;
use crate::fixtures::*;
use crate::handles::is_cancelled;

/// G8: it runs its queue and its stop hook, and joins its thread.
#[test]
fn a_pool_ends() {
    everywhere(|| {
        let log = Log::new();
        let (hook, at_exit) = (log.hook(), log.task("joined"));
        let pool = start(fixed(1, 2).on_worker_stop(move |_| hook("stopped")));
        pool.execute(|| _ = (thread::sleep(MOMENT), at_thread_exit(at_exit))).unwrap();
        pool.execute(log.task("ran")).unwrap();
        drop(pool);
        assert_eq!(log.entries(), ["ran", "stopped", "joined"], "G8: a drop returns too soon");
    });
}

/// G8: it runs its stop hook.
#[test]
fn an_inline_pool_ends() {
    everywhere(|| {
        let stopped = Log::new();
        drop(start(fixed(0, 0).inline().on_worker_stop(stopped.hook())));
        assert_eq!(stopped.entries(), [0]);
    });
}

/// G3, G12: one that `spawn_with` has kept fails its start, and the task goes to a worker.
#[test]
fn a_body_is_given_up() {
    everywhere(|| {
        let (keep, kept) = mpsc::channel();
        let pool = start(elastic(1, 2).spawn_with(move |index, thread, body| {
            if index == 0 {
                return thread.spawn(body);
            }
            keep.send(body).unwrap();
            thread.spawn(|| ())
        }));
        let gate = hold(&pool, 1);
        let handle = pool.submit(thread_name).unwrap();
        drop(kept.try_recv().unwrap());
        gate.open();
        assert_eq!(handle.join().unwrap(), "selvedge-0");
    });
}

/// G12, G14: its task still runs, and a panic is reported, whether that came first or not.
#[test]
fn a_handle_detaches() {
    everywhere(|| {
        let (builder, panics) = reporting(fixed(1, 2));
        let pool = start(builder);
        let finished = pool.submit(|| fail("before")).unwrap();
        pool.wait_idle().unwrap();
        let gate = hold(&pool, 1);
        drop((finished, pool.submit(|| fail("after")).unwrap()));
        gate.open();
        pool.wait_idle().unwrap();
        assert_eq!(panics.entries(), ["before", "after"], "G12: the panics reported");
    });
}

/// G14: by itself, in a rejection or handed back, it drops its captures and resolves its handle.
#[test]
fn a_job_is_cancelled() {
    everywhere(|| {
        let (pool, dropped) = (start(fixed(1, 1)), Log::new());
        let _gate = hold(&pool, 1);
        let [unused, queued, refused] =
            [0, 1, 2].map(|n| Job::with_handle(on_drop(dropped.task(n)).captured()));
        pool.execute(queued.0).unwrap();
        let rejection = pool.try_execute(refused.0).unwrap_err();
        drop((unused.0, pool.shutdown_now(), rejection));
        assert_eq!(dropped.entries(), [0, 1, 2]);
        assert_eq!([unused.1, queued.1, refused.1].map(is_cancelled), [true; 3]);
    });
}

/// G14: it cancels the items that have not started, and waits for none.
#[test]
fn a_map_is_cancelled() {
    everywhere(|| {
        let pool = start(fixed(1, 4));
        let (mut first, second) = (Some(hold(&pool, 1)), Gate::new());
        let pass = second.pass();
        let items = (0..4).inspect(|&n| drop(first.take_if(|_| n == 3)));
        let mut map = pool.map(items, move |n| _ = (n == 1).then(&pass));
        map.next().unwrap().unwrap();
        second.wait_for(1);
        drop(map);
        let stats = pool.stats();
        assert_eq!((stats.queued, stats.cancelled), (0, 2), "G14: a dropped map leaves its items");
    });
}
