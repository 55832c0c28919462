//! The public calls, with those that block made to block.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use selvedge::{Job, Latch, Pool, Reason, State, Task, WaitError};

use super::everywhere;
use crate::fixtures::*;
use crate::handles::{is_cancelled, poll};

const BRIEFLY: Duration = Duration::from_micros(100);

/// A task that outlasts any call which fails to wait for it.
fn slow(ended: &Log<()>) -> impl FnOnce() + Send + 'static {
    let end = ended.task(());
    || _ = (thread::sleep(MOMENT / 5), end())
}

/// G5, G9, G14: the caller gets none of the leeway of the pool's own threads.
#[test]
fn a_full_pool_answers_as_ever() {
    everywhere(|| {
        let (pool, ran) = (start(fixed(1, 1)), Log::new());
        let (_gate, mut queued) = (hold(&pool, 1), pool.submit(|| ()).unwrap());
        let tried = [refusal(pool.try_execute(|| ())), refusal(pool.try_submit(|| ()))];
        assert_eq!(tried, [Some(Reason::Full); 2]);
        assert_eq!(refusal(pool.execute_timeout(|| (), BRIEFLY)), Some(Reason::TimedOut));
        assert_eq!(refusal(pool.submit_timeout(|| (), BRIEFLY)), Some(Reason::TimedOut));
        let waits = [
            pool.wait_idle_timeout(BRIEFLY),
            pool.wait_terminated_timeout(BRIEFLY),
            queued.wait_timeout(BRIEFLY),
            Latch::new(1).wait_timeout(BRIEFLY),
        ];
        assert_eq!(waits, [Err(WaitError::TimedOut); 4]);
        pool.execute_or_run(ran.task("in the caller")).unwrap();
        assert!(poll(&mut queued, || ()).is_pending());
        assert!(queued.cancel() && is_cancelled(queued));
        for (task, displaced) in [("displaced", false), ("handed back", true)] {
            let oldest = pool.force_execute(ran.task(task)).unwrap();
            assert_eq!(oldest.map(Job::run).is_some(), displaced);
        }
        assert_eq!((gauges(&pool), totals(&pool)), ((1, 1, 1), [1, 0, 1, 4]));
        pool.shutdown_now().into_iter().for_each(Task::run);
        assert_eq!(ran.entries(), ["in the caller", "displaced", "handed back"]);
        assert_eq!(refusal(pool.execute(|| ())), Some(Reason::ShutDown));
    });
}

/// G5, G8, G9: no wait is cut short.
#[test]
fn each_wait_lasts() {
    everywhere(|| {
        let waits: [fn(&Pool); 6] = [
            |pool| pool.execute(|| ()).unwrap(),
            |pool| drop(pool.submit(|| ()).unwrap()),
            |pool| pool.execute_timeout(|| (), HOUR).unwrap(),
            |pool| pool.map([()], drop).for_each(Result::unwrap),
            |pool| pool.wait_idle().unwrap(),
            terminate,
        ];
        let (pool, ended) = (start(fixed(1, 0)), Log::new());
        for (earlier, wait) in waits.into_iter().enumerate() {
            pool.execute(slow(&ended)).unwrap();
            wait(&pool);
            assert_eq!(ended.entries().len(), earlier + 1, "G9: wait {earlier} ends early");
        }
        assert_eq!(pool.state(), State::Terminated);
    });
}

/// G4, G9, G14: a pool starts workers for any caller, and a handle or a latch waits for them.
#[test]
fn a_pool_grows_and_its_results_arrive() {
    everywhere(|| {
        let (pool, ended) = (start(elastic(0, 1).queue_capacity(2)), Log::new());
        let (_gate, latch) = (hold(&pool, 1), Arc::new(Latch::new(1)));
        let (handle, task, done) =
            (pool.submit(slow(&ended)).unwrap(), slow(&ended), latch.clone());
        pool.execute(move || _ = (task(), done.count_down())).unwrap();
        pool.resize(0, 2).unwrap();
        handle.join().unwrap();
        latch.wait();
        assert_eq!(ended.entries().len(), 2, "G9: a latch's wait ends early");
    });
}
