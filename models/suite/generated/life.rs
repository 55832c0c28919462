//! The user's code around each worker: `spawn_with` and its wrapper, the two hooks, and the
//! destructors of thread-locals.

use std::cell::RefCell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use harness::meter::{self, Payer};
use harness::{Body, JoinHandle, trace};

use crate::history::{NEVER, Site, Span, What, Worker, WorkerId};
use crate::perform::Performer;
use crate::program::{Fault, Hooks, Life, Op};
use crate::world::{World, assert_unlocked};

harness::thread_local! {
    /// Set around the worker's body.
    static OUTER: RefCell<Option<Local>> = const { RefCell::new(None) };
    /// Set by the start hook.
    static INNER: RefCell<Option<Local>> = const { RefCell::new(None) };
}

/// The payload of a panic in `spawn_with` or a hook.
pub struct WorkerPanicked(pub WorkerId);

/// The value of a thread-local. Its destructor makes these calls.
struct Local {
    world: Arc<World>,
    site: Site,
    calls: Vec<Op>,
}

/// One thread that a pool has asked for.
struct Thread {
    world: Arc<World>,
    id: WorkerId,
    pool: usize,
    life: Life,
}

/// Spawns the threads of pools that have no `spawn_with`. Their names are `{pool}-{index}`.
pub fn stand_in_for_the_os(world: &Arc<World>) {
    let world = Arc::downgrade(world);
    harness::stand_in_for_the_os(move |name, body| {
        let (pool, index) = name.split_once('-').expect("a thread's name has its index");
        let world = world.upgrade().expect("the world outlives its pools");
        spawn(&world, pool.parse().unwrap(), index.parse().unwrap(), body)
    });
}

pub fn spawn(
    world: &Arc<World>,
    pool: usize,
    index: usize,
    body: Body,
) -> io::Result<JoinHandle<()>> {
    let _paused = meter::pause();
    let thread = Thread::new(world, pool, index);
    trace::note(format!("asks for worker {}", thread.id));
    world.at_site(Site::SpawnWith, || world.visit(pool, || thread.perform(&thread.life.on_spawn)));
    match thread.life.fault {
        Some(fault @ (Fault::SpawnFails(_) | Fault::SpawnPanics)) => {
            thread.mark(|worker, now| (worker.start.end, worker.gone) = (now, now));
            let Fault::SpawnFails(kind) = fault else { thread.panic() };
            Err(kind.into())
        }
        _ => {
            thread.mark(|worker, now| worker.spawned = now);
            harness::start_worker(move || thread.live(body))
        }
    }
}

pub fn on_start(world: &Arc<World>, index: usize) {
    let _paused = meter::pause();
    let thread = Thread::current(world, index);
    thread.mark(|worker, _| worker.ran_start_hook = true);
    INNER.with(|local| local.replace(Some(thread.local(Site::HookLocal, &thread.life.on_exit))));
    thread.perform(&thread.life.on_start);
    harness::pause();
    if thread.life.fault == Some(Fault::StartHookPanics) {
        thread.panic();
    }
    thread.end_start();
}

pub fn on_stop(world: &Arc<World>, index: usize) {
    let _paused = meter::pause();
    let thread = Thread::current(world, index);
    thread.begin_stop();
    harness::pause();
    thread.perform(&thread.life.on_stop);
    thread
        .mark(|worker, now| (worker.start.end, worker.stop.end) = (worker.start.end.min(now), now));
    if thread.life.fault == Some(Fault::StopHookPanics) {
        thread.panic();
    }
}

/// Takes a panic from around a worker. Its report is part of the spawn or the hook that had it.
pub fn report(world: &World, id: WorkerId, calls: impl FnOnce()) {
    let mut history = world.history();
    history.workers[id].unreported -= 1;
    let Worker { pool, fault, .. } = history.workers[id];
    drop(history);
    let mark_end = |end| {
        let worker = &mut world.history().workers[id];
        match fault {
            Some(Fault::SpawnPanics) => (worker.start.end, worker.gone) = (end, end),
            Some(Fault::StopHookPanics) => worker.stop.end = end,
            _ => {}
        }
    };
    mark_end(NEVER);
    if fault == Some(Fault::SpawnPanics) {
        world.visit(pool, calls);
    } else {
        calls();
    }
    let now = world.history().tick();
    mark_end(now);
}

fn perform(world: &Arc<World>, ops: &[Op]) {
    if world.is_built() {
        Performer::inside(world, None).perform(ops);
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.world.at_site(self.site, || perform(&self.world, &self.calls));
        harness::pause();
    }
}

impl Thread {
    fn new(world: &Arc<World>, pool: usize, index: usize) -> Self {
        let stacks = world.program.pools[pool].stacks.filter(|_| world.is_built());
        let unjoined = stacks.and_then(|stacks| Some(harness::unjoined()).filter(|&n| n >= stacks));
        let mut history = world.history();
        let call = history.open_call(harness::current().id());
        let nth = history.workers.iter().filter(|worker| worker.pool == pool).count();
        let mut life = world.program.pools[pool].life(nth);
        if unjoined.is_some() {
            life.fault = Some(Fault::SpawnFails(io::ErrorKind::WouldBlock));
        }
        // Nobody sees which of its tasks a build is offering.
        let offers = call.filter(|&call| history.calls[call].what != What::Build(pool));
        let worker = Worker {
            pool,
            index,
            thread: None,
            fault: life.fault,
            unjoined,
            call,
            task: history
                .tasks
                .iter()
                .rposition(|t| Some(t.call) == offers && t.offer.end == NEVER),
            start: Span::from(history.tick()),
            spawned: NEVER,
            ran_start_hook: false,
            unreported: 0,
            stop: Span::NEVER,
            gone: NEVER,
            idle_since: Duration::ZERO,
            idle_until: Duration::ZERO,
        };
        history.workers.push(worker);
        Self { world: world.clone(), id: history.workers.len() - 1, pool, life }
    }

    fn current(world: &Arc<World>, index: usize) -> Self {
        assert_unlocked();
        let history = world.history();
        let id = history.worker_on(harness::current().id()).expect("a hook runs on its worker");
        let pool = history.workers[id].pool;
        assert_eq!(history.workers[id].index, index, "a hook is given its worker's index");
        let nth = history.workers[..id].iter().filter(|worker| worker.pool == pool).count();
        Self { world: world.clone(), id, pool, life: world.program.pools[pool].life(nth) }
    }

    /// All that the thread does.
    fn live(self, body: Body) {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.wrap(body)));
        harness::destroy_locals();
        self.world.at_site(Site::CLibrary, || self.perform(&self.life.in_c_library));
        harness::pause();
        self.mark(|worker, now| worker.gone = now);
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }

    fn wrap(&self, body: Body) {
        trace::note(format!("is worker {}", self.id));
        self.mark(|worker, _| worker.thread = Some(harness::current().id()));
        let outer = self.local(Site::WrapperLocal, &self.life.on_wrapper_exit);
        OUTER.with(|local| local.replace(Some(outer)));
        let has_hooks = self.world.program.pools[self.pool].hooks == Hooks::Set;
        self.world.at_site(Site::BeforeBody, || self.perform(&self.life.before_body));
        if self.life.fault == Some(Fault::BodyDropped) {
            self.end_start();
            drop(body);
        } else if has_hooks {
            meter::charge(Payer::Worker(self.id), body);
        } else {
            self.end_start();
            meter::charge(Payer::Worker(self.id), body);
            self.begin_stop();
            self.mark(|worker, now| worker.stop.end = now);
        }
        self.world.at_site(Site::AfterBody, || self.perform(&self.life.after_body));
        if self.life.fault == Some(Fault::WrapperPanics) {
            self.panic();
        }
    }

    fn local(&self, site: Site, calls: &[Op]) -> Local {
        Local { world: self.world.clone(), site, calls: calls.to_vec() }
    }

    fn perform(&self, ops: &[Op]) {
        perform(&self.world, ops);
    }

    fn panic(&self) -> ! {
        self.mark(|worker, _| worker.unreported += 1);
        if self.world.is_built() {
            self.world.history().record_panic(self.pool);
        }
        resume_unwind(Box::new(WorkerPanicked(self.id)));
    }

    fn end_start(&self) {
        self.mark(|worker, now| (worker.start.end, worker.idle_since) = (now, harness::now()));
    }

    fn begin_stop(&self) {
        trace::note("stops");
        self.mark(|worker, now| (worker.stop.begin, worker.idle_until) = (now, harness::now()));
    }

    fn mark(&self, change: impl FnOnce(&mut Worker, usize)) {
        let mut history = self.world.history();
        let now = history.tick();
        change(&mut history.workers[self.id], now);
    }
}
