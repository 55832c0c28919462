//! What the threads of one execution share, and how their calls get into the history.
//!
//! Most locks here are std's, which the checker cannot see. None is held across a call to the pool.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use harness::{AtomicU32, trace};

use crate::history::{Answer, Call, CallId, History, JobId, NEVER, Site, Span, Trouble, What};
use crate::pools::AnyPool;
use crate::probe::Value;
use crate::program::Program;
use crate::queues::Mishap;
use crate::spec::Breach;
use crate::submits::as_owner;
use crate::{visibility, words};
use selvedge::{Handle, Job, Latch};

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
    /// What each job reads and writes, for `visibility`.
    pub data: Mutex<BTreeMap<JobId, Arc<AtomicU32>>>,
    history: Mutex<History>,
    /// A breach that this same execution has shown before.
    known: Option<Breach>,
}

impl World {
    pub fn new(program: Arc<Program>, known: Option<Breach>) -> Arc<Self> {
        Arc::new(Self {
            latches: program.latches.iter().map(|&count| Latch::new(count)).collect(),
            pools: Mutex::new(vec![None; program.pools.len()]),
            handles: harness::Mutex::new(Vec::new()),
            data: Mutex::default(),
            history: Mutex::default(),
            program,
            known,
        })
    }

    /// Fails the execution once it has reached its known breach, so that the trace ends there.
    pub fn history(&self) -> MutexGuard<'_, History> {
        let history = self.history.lock().unwrap();
        if let Some(breach) = self.known.as_ref().filter(|breach| breach.by <= history.now) {
            drop(history);
            panic!("{}", breach.message);
        }
        history
    }

    pub fn pool(&self, pool: usize) -> Option<Arc<AnyPool>> {
        self.pools.lock().unwrap()[pool].clone()
    }

    pub fn keep_handle(&self, job: JobId, handle: Handle<Value>) {
        self.handles.lock().push((job, Arc::new(handle)));
    }

    /// Watches the queue of a pool.
    pub fn record(&self, pool: usize, mishap: Mishap) {
        match mishap {
            Mishap::Panics => {
                let span = Span::from(self.history().tick());
                self.history().queue_panics.push(Trouble { pool, span });
            }
            Mishap::Discards(jobs) => self.discard(pool, jobs),
        }
    }

    fn discard(&self, pool: usize, jobs: Vec<Job>) {
        let begin = self.history().last_rest(NEVER);
        DISCARDS.with(|discards| discards.set(true));
        jobs.into_iter().for_each(|job| as_owner(|| drop(job)));
        DISCARDS.with(|discards| discards.set(false));
        let end = self.history().tick();
        self.history().losses.push(Trouble { pool, span: Span { begin, end } });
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
