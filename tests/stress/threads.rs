//! Many threads: one after another, all at once, and those that the OS refuses.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::time::{Duration, Instant};

use selvedge::{BuildError, Pool, Reason};

use crate::ledger::{Fate, Ledger, job, take_back};
use crate::support::{until, watchdog};
use crate::{alone, size};

/// G3, G8: spawning and retiring leaks no thread and no memory, by the kernel's account.
#[test]
#[cfg(target_os = "linux")]
fn spawn_and_retire_cycles_leave_nothing() {
    use std::fs;

    /// Each unjoined thread would keep two pages or more.
    const SLACK_KIB: usize = 1024;

    fn resident_kib() -> usize {
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    fn threads() -> usize {
        let threads = fs::read_dir("/proc/self/task").unwrap().flatten();
        let names = threads.flat_map(|thread| fs::read_to_string(thread.path().join("comm")));
        names.filter(|name| name.starts_with("cycle-")).count()
    }

    let (_turn, watchdog, began) = (alone(), watchdog(), Instant::now());
    let cycles = size(1000, 100_000);
    let (ledger, mut samples) = (Ledger::new(cycles), Vec::new());
    let builder = Pool::builder().core_workers(0).max_workers(1).keep_alive(Duration::ZERO);
    let pool = builder.name("cycle").build().unwrap();
    for id in 0..cycles {
        let task = ledger.task(id, false);
        if id % (cycles / 20) == 0 {
            watchdog.feed(format!("Cycle {id}."));
            until(|| threads() == 0);
            assert_eq!(pool.submit(|| (task(), threads())).unwrap().join().unwrap(), (id, 1));
            samples.push(resident_kib());
        } else {
            assert_eq!(pool.submit(task).unwrap().join().unwrap(), id);
        }
        until(|| pool.stats().workers == 0);
    }
    assert_eq!(pool.stats().peak_workers, 1);
    drop(pool);
    assert_eq!(ledger.audit()[Fate::Returned as usize], cycles);

    // The first cycles fill the allocator's caches.
    let (settled, most) = (samples[1], *samples[1..].iter().max().unwrap());
    println!("{cycles} cycles, resident {settled} to {most} KiB, in {:.1?}", began.elapsed());
    assert!(most <= settled + SLACK_KIB, "memory grew: {samples:?} KiB");
}

/// G1, G3: the OS refuses a stack as large as a quarter of the address space, and the pool goes on.
#[test]
#[cfg(target_pointer_width = "64")]
fn the_os_refuses_a_spawn() {
    const IMPOSSIBLE: usize = 1 << 62;
    let (_turn, _watchdog) = (alone(), watchdog());
    let built = Pool::builder().stack_size(IMPOSSIBLE).build();
    let Err(BuildError::SpawnFailed(cause)) = built else { panic!("{built:?}") };

    let refusing = Arc::new(AtomicBool::new(true));
    let switch = refusing.clone();
    let builder =
        Pool::builder().core_workers(0).max_workers(4).spawn_with(move |_, thread, body| {
            if switch.load(Relaxed) { thread.stack_size(IMPOSSIBLE) } else { thread }.spawn(body)
        });
    let (pool, tasks) = (builder.build().unwrap(), size(200, 10_000));
    let ledger = Ledger::new(2 * tasks);
    for id in 0..tasks {
        let rejected = pool.execute(job(ledger.task(id, false))).unwrap_err();
        assert_eq!(rejected.reason(), Reason::SpawnFailed(cause.kind()));
        take_back(rejected.into_task(), Fate::Refused);
    }
    for id in tasks..2 * tasks {
        refusing.store(id > tasks, Relaxed);
        pool.execute(job(ledger.task(id, false))).unwrap();
    }
    assert_eq!(pool.stats().peak_workers, 1);
    drop(pool);
    assert_eq!(ledger.audit(), [tasks, 0, tasks, 0, 0]);
    println!("{tasks} tasks came back ({cause}), and {tasks} ran on the one worker that started");
}

/// G3: with address space for one stack, a thread that has retired must not cause a refusal.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn one_stack_serves_every_worker_in_turn() {
    use std::{env, process::Command, thread};

    const STACK_KIB: usize = 1 << 20;
    const LIMITED: &str = "SELVEDGE_ADDRESS_SPACE_IS_LIMITED";

    let (_turn, _watchdog) = (alone(), watchdog());
    if env::var_os(LIMITED).is_none() {
        // The limit is the whole process's, so this test runs again in one of its own.
        let script = format!("ulimit -v {} && exec \"$0\" one_stack_serves", STACK_KIB * 3 / 2);
        let mut shell = Command::new("sh");
        shell.args(["-c", &script]).arg(env::current_exe().unwrap());
        let output = shell.env(LIMITED, "yes").env("MALLOC_ARENA_MAX", "1").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let builder = || Pool::builder().stack_size(STACK_KIB << 10).keep_alive(Duration::ZERO);
    assert!(matches!(builder().workers(2).build(), Err(BuildError::SpawnFailed(_))));
    let pool = builder().core_workers(0).max_workers(1).build().unwrap();
    let submitter = || {
        for _ in 0..size(500, 20_000) {
            pool.submit(|| ()).unwrap().join().unwrap();
            until(|| pool.stats().workers == 0);
        }
    };
    thread::scope(|scope| (0..3).for_each(|_| _ = scope.spawn(submitter)));
    assert_eq!(pool.stats().rejected, 0);
}

/// G2, G4, G8: every worker runs at once, whether prestarted, started on demand or woken.
#[test]
fn a_thousand_workers_meet() {
    const WORKERS: usize = 1000;
    let (_turn, watchdog, began) = (alone(), watchdog(), Instant::now());
    let meetings = size(2, 20);
    for core in [0, WORKERS] {
        let builder = Pool::builder().core_workers(core).max_workers(WORKERS).queue_capacity(0);
        let pool = builder.keep_alive(Duration::MAX).stack_size(128 << 10).build().unwrap();
        let (ledger, barrier) = (Ledger::new(meetings * WORKERS), Arc::new(Barrier::new(WORKERS)));
        for meeting in 0..meetings {
            watchdog.feed(format!("Core {core}, meeting {meeting}."));
            for id in meeting * WORKERS..(meeting + 1) * WORKERS {
                let (task, barrier) = (ledger.task(id, false), barrier.clone());
                pool.try_execute(move || _ = (barrier.wait(), task())).unwrap();
            }
            pool.wait_idle().unwrap();
            assert_eq!(pool.stats().workers, WORKERS);
        }
        drop(pool);
        assert_eq!(ledger.audit()[Fate::Returned as usize], meetings * WORKERS);
    }
    println!("{WORKERS} workers met {} times in {:.1?}", 2 * meetings, began.elapsed());
}
