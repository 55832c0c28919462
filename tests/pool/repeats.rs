//! Panics that do not come alone: one inside another, several in one step, and many over time.

use std::collections::VecDeque;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use selvedge::{Handle, Job, Pool, Task};

use crate::cases::{check_each, product};
use crate::custom::{Method, Stack, Watched, Wrapper};
use crate::fixtures::*;
use crate::handles::poll;

/// Where a busy pool with one place runs users' code, on the calling thread.
#[derive(Clone, Copy, Debug)]
enum Source {
    CallerRunTask,
    DetachedTask,
    TaskOfADroppedHandle,
    Captures,
    Waker,
    Shell,
}

impl Source {
    const ALL: [Self; 6] = [
        Self::CallerRunTask,
        Self::DetachedTask,
        Self::TaskOfADroppedHandle,
        Self::Captures,
        Self::Waker,
        Self::Shell,
    ];

    fn run(self, pool: &Pool<Wrapper>, code: impl FnOnce() + Send + 'static) {
        let displace = || pool.force_execute(Job::from(|| ())).unwrap();
        let queue = |task: Job, guard| {
            let (job, handle) = Job::with_handle(|| task.run());
            pool.force_execute(Wrapper(job, guard)).unwrap();
            handle
        };
        match self {
            Self::CallerRunTask => {
                displace();
                pool.execute_or_run(Job::from(code)).unwrap();
            }
            Self::DetachedTask => {
                queue(code.into(), None);
                displace().unwrap().run();
            }
            Self::TaskOfADroppedHandle => {
                let _handle = queue(code.into(), None);
                displace().unwrap().run();
            }
            Self::Captures => assert!(queue(on_drop(code).captured().into(), None).cancel()),
            Self::Waker => {
                let (mut handle, code) = (queue(Job::from(|| ()), None), Mutex::new(Some(code)));
                let wake = move || code.lock().unwrap().take().unwrap()();
                assert!(poll(&mut handle, wake).is_pending() && handle.cancel());
            }
            Self::Shell => assert!(queue(Job::from(|| ()), Some(on_drop(code))).cancel()),
        }
    }
}

/// What the first panic has come to when the second happens.
#[derive(Clone, Copy, Debug)]
enum Stage {
    InItsCode,
    InOnPanic,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Second {
    Same,
    Other,
}

/// Panics with a payload that `on_panic` runs.
fn throw(in_on_panic: impl FnOnce() + Send + 'static) {
    resume_unwind(Box::new(Job::from(in_on_panic)));
}

/// G12, G13: both are reported, on one thread or two, and in one pool or two.
#[test]
fn a_panic_can_happen_during_another() {
    let pools = [(); 2].map(|()| {
        let builder = fixed(1, 1).on_panic(|payload| payload.downcast::<Job>().unwrap().run());
        start_with(builder, VecDeque::<Wrapper>::new())
    });
    let _gates = pools.each_ref().map(|pool| hold(pool, 1));
    let either = [Second::Same, Second::Other];
    let ways = product([Stage::InItsCode, Stage::InOnPanic], product(either, either));
    let cases = product(product(Source::ALL, Source::ALL), ways);
    check_each(cases, |((outer, inner), (stage, (pool, thread)))| {
        let (pool, reports) = (pools[pool as usize].clone(), Log::new());
        let [report_first, report_second] = [1, 2].map(|nth| reports.task(nth));
        let second = move || inner.run(&pool, || throw(report_second));
        let second = move || match thread {
            Second::Same => second(),
            Second::Other => thread::spawn(second).join().unwrap(),
        };
        outer.run(&pools[0], move || match stage {
            Stage::InItsCode => _ = (second(), throw(report_first)),
            Stage::InOnPanic => throw(|| _ = (second(), report_first())),
        });
        assert_eq!(reports.entries(), [2, 1], "G12: a panic during another is not reported");
    });
}

/// What takes tasks out of the queue.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    Pop,
    Sweep,
    ShutdownNow,
    Displacement,
}

/// G12: were they dropped together, the second destructor's panic would abort.
#[test]
fn each_shell_of_a_step_can_panic() {
    check_each([Step::Pop, Step::Sweep, Step::ShutdownNow, Step::Displacement], |step| {
        let (builder, panics) = reporting(fixed(1, 6));
        let pool = start_with(builder, VecDeque::<Wrapper>::new());
        let gate = hold(&pool, 1);
        let queue = |guard| {
            let (job, handle) = Job::with_handle(|| ());
            pool.execute(Wrapper(job, guard)).unwrap();
            handle
        };
        let shells = [(); 3].map(|()| queue(Some(on_drop(|| fail("shell")))));
        let others = [(); 3].map(|()| queue(None));
        assert!(shells.iter().all(Handle::cancel) && panics.entries().is_empty());
        match step {
            Step::Pop => {}
            Step::Sweep => assert!(others[0].cancel()),
            Step::ShutdownNow => assert_eq!(pool.shutdown_now().len(), 3),
            Step::Displacement => (0..4).for_each(|_| _ = pool.force_execute(Job::from(|| ()))),
        }
        gate.open();
        assert_unharmed(&pool);
        assert_eq!(panics.entries(), ["shell"; 3], "G12: the panics reported");
    });
}

/// G12: and so can each item that a dropped map cancels, or that it holds the panic of.
#[test]
fn each_item_of_a_dropped_map_can_panic() {
    check_each([false, true], |have_run| {
        let (builder, panics) = reporting(fixed(1, 4));
        on_worker(&start(builder), move |pool| {
            let items = (0..4).map(|_| on_drop(|| fail("item")));
            let mut results = pool.map(items, drop);
            assert!(results.next().unwrap().is_err());
            if have_run {
                pool.shutdown_now().into_iter().for_each(Task::run);
            }
        });
        assert_eq!(panics.entries(), ["item"; 3], "G12: the panics reported");
    });
}

/// G1, G12: only eight panics of `pop` in a row cost the pool its queue, however many came before.
#[test]
fn a_queue_can_panic_any_number_of_times() {
    const TASKS: usize = 24;
    let steps = [Step::Pop, Step::Sweep, Step::ShutdownNow];
    check_each(product([Method::Pop, Method::Len], steps), |(faulty, step)| {
        let (calls, thrown) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
        let count = thrown.clone();
        let queue = Watched::<Stack>::by(move |method, _| {
            if method == faulty && calls.fetch_add(1, SeqCst) % 8 != 0 {
                count.fetch_add(1, SeqCst);
                fail("queue");
            }
        });
        let (builder, panics) = reporting(fixed(1, TASKS));
        let pool = start_with(builder, queue);
        let gate = hold(&pool, 1);
        let mut handles = Vec::from_iter((0..TASKS).map(|_| pool.submit(|| ()).unwrap()));
        if step == Step::Sweep {
            assert!(handles.drain(..TASKS - 4).all(|handle| handle.cancel()));
        } else if step == Step::ShutdownNow {
            pool.shutdown_now().into_iter().for_each(Task::run);
        }
        gate.open();
        let all_ran = handles.into_iter().all(|handle| handle.join().is_ok());
        assert!(all_ran, "G1: a queue that recovers has lost its tasks");
        assert_unharmed(&pool);
        terminate(&pool);
        assert_eq!(panics.entries().len(), thrown.load(SeqCst), "G12: the panics reported");
    });
}
