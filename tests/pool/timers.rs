//! A wait with no limit sleeps with no timer, by the kernel's account. Watching a thread for a while
//! could not show a timer of a minute, which would wake an idle pool and hide a lost wake-up.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Builder, Latch, Pool};

use crate::cases::check_each;
use crate::fixtures::*;
use crate::sleeping::this_thread;

#[derive(Clone, Copy, Debug)]
enum Sleeper {
    CoreWorker,
    WorkerKeptForEver,
    Submit,
    SubmitForEver,
    WaitIdle,
    Join,
    Latch,
    Drop,
    Build,
    BodyUntilItsSpawnReturns,
    SubmitUntilItsStartEnds,
    JoinUntilAStartEnds,
    /// Two callers of `wait_terminated`: one joins a thread, and the other waits for that.
    Reapers,
}

/// Brings threads to the wait, and has each `announce` itself first. None goes on before `pass` does.
fn reach(
    sleeper: Sleeper,
    pass: impl Fn() + Clone + Send + Sync + 'static,
    announce: impl Fn() + Clone + Send + Sync + 'static,
) {
    let (held, call) = (pass.clone(), announce.clone());
    let busy = |builder: Builder| {
        let pool = builder.build().unwrap();
        let handle = pool.submit(pass.clone()).unwrap();
        announce();
        (pool, handle)
    };
    match sleeper {
        Sleeper::CoreWorker | Sleeper::WorkerKeptForEver => {
            let builder = match sleeper {
                Sleeper::CoreWorker => fixed(1, 0),
                _ => elastic(0, 1).keep_alive(Duration::MAX),
            };
            let pool = start(builder);
            pool.execute(announce).unwrap();
            pass();
        }
        Sleeper::Submit => busy(fixed(1, 0)).0.execute(|| ()).unwrap(),
        Sleeper::SubmitForEver => {
            busy(fixed(1, 0)).0.execute_timeout(|| (), Duration::MAX).unwrap();
        }
        Sleeper::WaitIdle => busy(fixed(1, 0)).0.wait_idle().unwrap(),
        Sleeper::Join => busy(fixed(1, 0)).1.join().unwrap(),
        Sleeper::Drop => drop(busy(fixed(1, 0))),
        Sleeper::Latch => {
            let (pool, latch) = (start(fixed(1, 0)), Arc::new(Latch::new(1)));
            let shared = latch.clone();
            pool.execute(move || _ = (pass(), shared.count_down())).unwrap();
            announce();
            latch.wait();
        }
        Sleeper::Build => _ = (announce(), start(fixed(1, 0).on_worker_start(move |_| held()))),
        Sleeper::BodyUntilItsSpawnReturns => {
            drop(start(fixed(1, 0).spawn_with(move |_, thread, body| {
                let call = call.clone();
                (thread.spawn(move || _ = (call(), body())), held()).0
            })))
        }
        Sleeper::SubmitUntilItsStartEnds => {
            announce();
            start(elastic(0, 1).on_worker_start(move |_| held())).execute(|| ()).unwrap();
        }
        Sleeper::JoinUntilAStartEnds => {
            let builder = elastic(1, 2).on_worker_start(move |index| _ = (index > 0).then(&held));
            on_worker(&start(builder), move |pool| (call(), on_worker(pool, |_| ())));
        }
        Sleeper::Reapers => {
            let pool = &Pool::new(1).unwrap();
            pool.execute(|| at_thread_exit(held)).unwrap();
            pool.shutdown();
            let reap = || (announce(), pool.wait_terminated().unwrap());
            thread::scope(|scope| _ = (scope.spawn(reap), reap()));
        }
    }
}

/// A sleeping thread's `syscall` file has the call's number and arguments. A futex's fourth is its timer.
fn sleeps_with_no_timer(thread: &Path) -> bool {
    fs::read_to_string(thread.join("syscall")).unwrap().split(' ').nth(4) == Some("0x0")
}

/// G2, G15: one that spins, naps or sets a timer leaves this to the watchdog.
#[test]
fn a_wait_with_no_limit_sets_no_timer() {
    use Sleeper::*;
    // Some sandboxes have no such file.
    if fs::read(this_thread().join("syscall")).is_err() {
        return;
    }
    let workers = [CoreWorker, WorkerKeptForEver, BodyUntilItsSpawnReturns, JoinUntilAStartEnds];
    let callers = [Submit, SubmitForEver, WaitIdle, Join, Latch, Drop, Build];
    let others = [SubmitUntilItsStartEnds, Reapers];
    check_each([&workers[..], &callers, &others].concat(), |sleeper| {
        let (gate, threads) = (Gate::new(), Log::new());
        let (pass, log) = (gate.pass(), threads.clone());
        let announce = move || log.push(this_thread());
        let driver = blocked(&Arc::new(()), move |()| reach(sleeper, pass, announce));
        gate.wait_for(1);
        let threads = threads.wait_for(if let Reapers = sleeper { 2 } else { 1 });
        until(|| threads.iter().all(|thread| sleeps_with_no_timer(thread)));
        gate.open();
        driver.join().unwrap();
    });
}
