//! The tasks that are left when every start has failed: whichever start is last, however it fails,
//! and whatever the first of them does to the rest (G3).

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use selvedge::{Builder, Handle, State, WaitError, stop_requested};

use crate::cases::{check_each, product};
use crate::fixtures::*;

const TASKS: usize = 4;

/// The call whose start is the last to fail.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Call {
    Submit,
    /// Its start outlasts the submit's. It carries no task, and nobody awaits it.
    Resize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Failure {
    SpawnFails,
    SpawnPanics,
    /// The spawn succeeds, but the failure is the spawner's to deal with.
    SpawnerDropsTheBody,
    WrapperReturns,
    WrapperPanics,
    HookPanics,
}

impl Failure {
    fn is_the_spawners(self) -> bool {
        matches!(self, Self::SpawnFails | Self::SpawnPanics | Self::SpawnerDropsTheBody)
    }
}

/// What the first task does.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Returns,
    Panics,
    ShutsDown,
    ShutsDownNow,
    CancelsTheNext,
    JoinsTheLast,
    StartsAWorker,
    /// Its submit's spawn submits, and fails.
    StrandsAnother,
}

/// What a task finds when it begins.
#[derive(Clone, Copy, Debug, PartialEq)]
struct View {
    task: usize,
    thread: ThreadId,
    own_wait: Result<(), WaitError>,
    outside_wait: Result<(), WaitError>,
    state: State,
    stop_requested: bool,
}

/// What one case's threads share.
struct Case {
    call: Call,
    failure: Failure,
    act: Act,
    later: Later,
    spawns: AtomicUsize,
    /// That of each task but the first.
    handles: Mutex<Vec<Handle<()>>>,
    views: Log<View>,
    failed_on: Log<ThreadId>,
    /// The first spawn has queued the tasks, and then the resize has come to its own.
    milestones: Log<()>,
    submit_returned: Log<()>,
    /// The destructor of the first task's thread-local has begun, and then it may return.
    ending: Log<()>,
}

impl Case {
    fn look(&self, task: usize) {
        let pool = self.later.pool();
        let wait = || pool.wait_idle_timeout(Duration::ZERO);
        self.views.push(View {
            task,
            thread: thread::current().id(),
            own_wait: wait(),
            outside_wait: thread::scope(|scope| scope.spawn(wait).join().unwrap()),
            state: pool.state(),
            stop_requested: stop_requested(),
        });
    }

    fn first_task(&self) {
        if !self.failure.is_the_spawners() {
            self.submit_returned.wait_for(1);
            let ending = self.ending.clone();
            at_thread_exit(move || _ = (ending.push(()), ending.wait_for(2)));
        }
        self.look(0);
        let (pool, mut handles) = (self.later.pool(), self.handles.lock().unwrap());
        match self.act {
            Act::Returns => {}
            Act::Panics => fail("task"),
            Act::ShutsDown => pool.shutdown(),
            Act::ShutsDownNow => assert!(pool.shutdown_now().is_empty()),
            Act::CancelsTheNext => assert!(handles[0].cancel()),
            Act::JoinsTheLast => handles.pop().unwrap().join().unwrap(),
            Act::StartsAWorker => {
                assert_ne!(on_worker(&pool, |_| thread::current().id()), thread::current().id());
            }
            Act::StrandsAnother => assert!(pool.execute(|| ()).is_err()),
        }
    }

    fn queue_the_tasks(self: &Arc<Self>) {
        let (pool, case) = (self.later.pool(), self.clone());
        pool.execute(move || case.first_task()).unwrap();
        for task in 1..TASKS {
            let case = self.clone();
            self.handles.lock().unwrap().push(pool.submit(move || case.look(task)).unwrap());
        }
        self.milestones.push(());
    }

    fn spawn(
        self: &Arc<Self>,
        thread: thread::Builder,
        body: Box<dyn FnOnce() + Send>,
    ) -> std::io::Result<thread::JoinHandle<()>> {
        let (nth, case) = (self.spawns.fetch_add(1, SeqCst), self.clone());
        match (nth, self.call) {
            (0, Call::Submit) => self.queue_the_tasks(),
            (0, Call::Resize) => {
                self.queue_the_tasks();
                self.milestones.wait_for(2);
                return Err(NO_THREADS.into());
            }
            (1, Call::Resize) => {
                self.milestones.push(());
                self.submit_returned.wait_for(1);
            }
            _ if self.act == Act::StrandsAnother => {
                // So that this submit starts nothing.
                self.later.pool().resize(0, 1).unwrap();
                self.later.pool().execute(move || case.look(TASKS)).unwrap();
                return Err(NO_THREADS.into());
            }
            _ => return thread.spawn(body),
        }
        if !self.failure.is_the_spawners() {
            return thread.spawn(move || case.wrapper(body));
        }
        self.failed_on.push(thread::current().id());
        (self.failure == Failure::SpawnPanics).then(|| fail("start"));
        match self.failure {
            Failure::SpawnerDropsTheBody => thread.spawn(|| ()),
            _ => Err(NO_THREADS.into()),
        }
    }

    fn wrapper(&self, body: impl FnOnce()) {
        // Until the spawn has returned, a failure would be the spawner's.
        until(|| self.later.pool().stats().workers == 1);
        match self.failure {
            Failure::HookPanics => body(),
            Failure::WrapperPanics => self.fail_here(),
            _ => self.failed_on.push(thread::current().id()),
        }
    }

    /// Only the first start hook fails, and only if no start has failed in another way.
    fn start_hook(&self) {
        self.failed_on.entries().is_empty().then(|| self.fail_here());
    }

    fn fail_here(&self) {
        self.failed_on.push(thread::current().id());
        fail("start");
    }

    fn builder(self: &Arc<Self>) -> Builder {
        let (spawner, hook) = (self.clone(), self.clone());
        elastic(0, 1)
            .queue_capacity(0)
            .spawn_with(move |_, thread, body| spawner.spawn(thread, body))
            .on_worker_start(move |_| hook.start_hook())
    }
}

fn check(((call, failure), act): ((Call, Failure), Act)) {
    let case = Arc::new(Case {
        call,
        failure,
        act,
        later: Later::default(),
        spawns: AtomicUsize::new(0),
        handles: Mutex::default(),
        views: Log::new(),
        failed_on: Log::new(),
        milestones: Log::new(),
        submit_returned: Log::new(),
        ending: Log::new(),
    });
    let pool = case.later.start(case.builder());
    thread::scope(|scope| {
        scope.spawn(|| {
            assert!(pool.execute(|| ()).is_err() || act == Act::StartsAWorker);
            case.submit_returned.push(());
        });
        case.milestones.wait_for(1);
        (call == Call::Resize).then(|| pool.resize(0, 2).unwrap());
    });
    pool.wait_idle().unwrap();
    if !failure.is_the_spawners() {
        // G9: that thread-local is no wrapper's, so a resize does not wait for it.
        case.ending.wait_for(1);
        _ = pool.resize(0, pool.stats().max_workers);
        case.ending.push(());
    }

    let order: &[usize] = match act {
        Act::CancelsTheNext => &[0, 2, 3],
        Act::JoinsTheLast => &[0, 3, 1, 2],
        Act::StrandsAnother => &[0, TASKS, 1, 2, 3],
        _ => &[0, 1, 2, 3],
    };
    let expected = order.iter().map(|&task| {
        let state = match act {
            Act::ShutsDown if task > 0 => State::Shutdown,
            Act::ShutsDownNow if task > 0 => State::Stop,
            _ => State::Running,
        };
        View {
            task,
            thread: case.failed_on.entries()[0],
            own_wait: Err(WaitError::WouldDeadlock),
            outside_wait: Err(WaitError::TimedOut),
            state,
            stop_requested: state == State::Stop,
        }
    });
    assert_eq!(case.views.entries(), Vec::from_iter(expected), "G3: what stranded tasks find");
    assert_eq!(pool.stats().panicked, u64::from(act == Act::Panics), "G12: the panicked tasks");
    let cancelled = u64::from(act == Act::CancelsTheNext);
    assert_eq!(pool.stats().cancelled, cancelled, "G14: the cancelled tasks");
    (act != Act::StrandsAnother).then(|| assert_unharmed(&pool));
    terminate(&pool);
}

/// G1, G3, G10, G13, G14: each runs once and in order, where that start failed and as the pool's own.
/// The pool is neither idle nor terminated until the last has ended.
#[test]
fn they_run_where_the_last_start_failed() {
    use {Act::*, Failure::*};
    let spawns = [SpawnFails, SpawnPanics, SpawnerDropsTheBody];
    let failures = spawns.into_iter().chain([WrapperReturns, WrapperPanics, HookPanics]);
    let acts = [Returns, Panics, ShutsDown, ShutsDownNow, CancelsTheNext, JoinsTheLast];
    let acts = acts.into_iter().chain([StartsAWorker, StrandsAnother]);
    check_each(product(product([Call::Submit, Call::Resize], failures), acts), check);
}
