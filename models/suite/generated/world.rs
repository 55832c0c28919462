//! What the threads of one execution share, and how their calls get into the history.
//!
//! Most locks here are std's, which the checker cannot see. None is held across a call to the pool.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use harness::meter::{self, Payer};
use harness::{AtomicU32, trace};

use crate::history::{
    Allocation, Answer, Call, CallId, History, JobId, Loss, NEVER, Site, Span, What,
};
use crate::parcel::{Returned, Wrapper};
use crate::pools::AnyPool;
use crate::program::Program;
use crate::queues::Event;
use crate::remains::Value;
use crate::spec::Breach;
use crate::submits::as_owner;
use crate::{visibility, words};
use selvedge::{Handle, Latch};

harness::thread_local! {
    static SITE: Cell<Option<Site>> = const { Cell::new(None) };
    static DISCARDS: Cell<bool> = const { Cell::new(false) };
}

pub struct World {
    pub program: Arc<Program>,
    pub latches: Vec<Latch>,
    /// `None` until a pool is built, and once it is dropped.
    pub pools: Mutex<Vec<Option<Arc<AnyPool>>>>,
    /// Oldest first. The checker sees this lock, since it is how a handle gets to another thread.
    pub handles: harness::Mutex<Vec<(JobId, Arc<Handle<Value>>)>>,
    /// The jobs that tasks have kept instead of running them, each with the call that submitted it.
    pub kept: harness::Mutex<Vec<(CallId, Returned)>>,
    /// What each job reads and writes, for `visibility`.
    pub data: Mutex<BTreeMap<JobId, Arc<AtomicU32>>>,
    history: Mutex<History>,
    /// A breach that this same execution has shown before.
    known: Option<Breach>,
}

impl World {
    pub fn new(program: Arc<Program>, known: Option<Breach>) -> Arc<Self> {
        // They are from the last execution's end.
        meter::take_bills();
        Arc::new(Self {
            latches: program.latches.iter().map(|&count| Latch::new(count)).collect(),
            pools: Mutex::new(vec![None; program.pools.len()]),
            handles: harness::Mutex::new(Vec::new()),
            kept: harness::Mutex::new(Vec::new()),
            data: Mutex::default(),
            history: Mutex::default(),
            program,
            known,
        })
    }

    /// Fails the execution once it has reached its known breach, so that the trace ends there.
    pub fn history(&self) -> MutexGuard<'_, History> {
        let mut history = self.history.lock().unwrap();
        for (payer, bytes) in meter::take_bills() {
            let at = history.now;
            history.allocations.push(Allocation { payer, bytes, at });
        }
        if let Some(breach) = self.known.as_ref().filter(|breach| breach.by <= history.now) {
            drop(history);
            panic!("{}", breach.message);
        }
        history
    }

    /// Until the pools are built, the user's code makes no calls: `build` waits for its threads,
    /// and it runs on the thread that opens the latches.
    pub fn is_built(&self) -> bool {
        !self.history().rests.is_empty()
    }

    pub fn pool(&self, pool: usize) -> Option<Arc<AnyPool>> {
        self.pools.lock().unwrap()[pool].clone()
    }

    pub fn keep_handle(&self, job: JobId, handle: Handle<Value>) {
        self.handles.lock().push((job, Arc::new(handle)));
    }

    /// Watches the queue of a pool.
    pub fn record(&self, pool: usize, event: Event<impl Wrapper>) {
        let _paused = meter::pause();
        let mut history = self.history();
        let now = history.tick();
        match event {
            Event::Pops(task) => {
                if let Some(task) = task.task() {
                    history.tasks[task].popped = now;
                }
            }
            Event::Panics(method) => history.record_queue_panic(pool, Some(method)),
            Event::Salvages(task) => match task.task() {
                Some(task) => history.tasks[task].salvaged = history.tasks[task].salvaged.min(now),
                None => _ = history.blind_salvagers.insert(pool),
            },
            Event::Discards(tasks) => {
                drop(history);
                self.discard(pool, tasks);
            }
        }
    }

    fn discard(&self, pool: usize, tasks: Vec<impl Wrapper>) {
        let begin = self.history().last_rest(NEVER);
        DISCARDS.with(|discards| discards.set(true));
        tasks.into_iter().for_each(|task| as_owner(|| drop(task)));
        DISCARDS.with(|discards| discards.set(false));
        let end = self.history().tick();
        self.history().losses.push(Loss { pool, span: Span { begin, end } });
    }

    /// Runs `f` as one of the pool's own threads.
    pub fn visit(&self, pool: usize, f: impl FnOnce()) {
        let visit = (harness::current().id(), pool);
        self.history().visits.push(visit);
        f();
        let visits = &mut self.history().visits;
        visits.remove(visits.iter().rposition(|other| *other == visit).expect("it was pushed"));
    }

    /// Runs `f`, and marks this thread's calls in it.
    pub fn at_site(&self, site: Site, f: impl FnOnce()) {
        let outer = SITE.with(|current| current.replace(Some(site)));
        f();
        SITE.with(|current| current.set(outer));
    }

    /// A [`call`](Self::call) in which all that allocates is the pool's own code.
    pub fn metered_call(&self, what: What, make: impl FnOnce(CallId) -> Answer) -> CallId {
        self.call(what, |call| meter::charge(Payer::Call(call), || make(call)))
    }

    /// Makes a call, and records it with its answer.
    pub fn call(&self, what: What, make: impl FnOnce(CallId) -> Answer) -> CallId {
        let thread = harness::current().id();
        let homes = self.history().homes(thread);
        let site = SITE.with(Cell::get);
        let (answer, took, waited) = (Answer::Blocked, Duration::ZERO, Duration::ZERO);
        let mut history = self.history();
        let (id, span) = (history.calls.len(), Span::from(history.tick()));
        history.calls.push(Call { what, thread, homes, site, span, answer, took, waited });
        drop(history);
        trace::record(Traced(what, Answer::Blocked));

        let before = (harness::now(), harness::time_waited());
        let answer = make(id);
        trace::record(Traced(what, answer.clone()));

        let mut history = self.history();
        history.calls[id].span.end = history.tick();
        let call = &mut history.calls[id];
        call.answer = answer;
        call.took = harness::now().saturating_sub(before.0);
        call.waited = harness::time_waited().saturating_sub(before.1);
        drop(history);
        visibility::after_call(self, id);
        id
    }
}

/// Whether a user's queue is dropping jobs on this thread.
pub fn is_discarding() -> bool {
    DISCARDS.with(Cell::get)
}

/// Every piece of the user's code begins with this. What a queue does under the lock is up to it.
pub fn assert_unlocked() {
    assert!(
        harness::locks_held() == 0 || is_discarding(),
        "G13: the user's code runs under a lock of the pool"
    );
}

struct Traced(What, Answer);

impl trace::Event for Traced {
    fn lines(&self) -> Vec<String> {
        let call = words::call(self.0);
        vec![match &self.1 {
            Answer::Blocked => format!("calls {call}"),
            answer => format!("{call} -> {answer:?}"),
        }]
    }
}
