//! The user's code around each worker: `spawn_with` and its wrapper, the two hooks, and the
//! destructors of thread-locals.

use std::cell::RefCell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::time::Duration;

use harness::meter::{self, Payer};
use harness::{Body, Builder, JoinHandle, trace};

use crate::history::{NEVER, Site, Span, What, Worker, WorkerId};
use crate::perform::Performer;
use crate::program::{Fault, Hooks, Life, Op};
use crate::spelling::NAMES;
use crate::world::{World, assert_unlocked};
use selvedge::Pool;

harness::thread_local! {
    /// Set around the worker's body.
    static OUTER: RefCell<Option<Local>> = const { RefCell::new(None) };
    /// Set by the start hook, or else by the first task.
    static INNER: RefCell<Option<Local>> = const { RefCell::new(None) };
}

/// The payload of a panic in `spawn_with` or a hook.
pub struct WorkerPanicked(pub WorkerId);

/// The value of a thread-local. Its destructor makes these calls.
struct Local {
    world: Arc<World>,
    worker: WorkerId,
    site: Site,
    calls: Vec<Op>,
    is_in_a_task: bool,
}

/// One thread that a pool has asked for.
struct Thread {
    world: Arc<World>,
    id: WorkerId,
    pool: usize,
    life: Life,
}

/// Spawns the threads of pools that have no `spawn_with`. Their names are `{name}-{index}`.
pub fn stand_in_for_the_os(world: &Arc<World>) {
    let world = Arc::downgrade(world);
    harness::stand_in_for_the_os(move |builder, body| {
        let (name, index) = builder.name.rsplit_once('-').expect("a thread's name has its index");
        let pool = NAMES.iter().position(|&own| own == name).expect("a thread has its pool's name");
        let world = world.upgrade().expect("the world outlives its pools");
        spawn(&world, pool, index.parse().unwrap(), builder, body)
    });
}

pub fn spawn(
    world: &Arc<World>,
    pool: usize,
    index: usize,
    builder: &Builder,
    body: Body,
) -> io::Result<JoinHandle<()>> {
    let _paused = meter::pause();
    assert!(
        builder.name == format!("{}-{index}", NAMES[pool])
            && builder.stack_size == world.program.pools[pool].stack_size,
        "a thread does not have its pool's settings: {builder:?}"
    );
    let thread = Thread::new(world, pool, index);
    trace::note(format!("asks for worker {}", thread.id));
    world.at_site(Site::SpawnWith, || world.visit(pool, || thread.perform(&thread.life.on_spawn)));
    match thread.life.fault {
        Some(fault @ (Fault::SpawnFails(_) | Fault::SpawnPanics)) => {
            thread.mark(|worker, now| (worker.start.end, worker.gone) = (now, now));
            if thread.life.fails_late {
                harness::spawn(|| run_unwanted(body));
            }
            let Fault::SpawnFails(kind) = fault else { thread.panic() };
            Err(kind.into())
        }
        Some(Fault::SpawnDropsBody) => {
            drop(body);
            thread.end_start();
            thread.start(None)
        }
        _ => thread.start(Some(body)),
    }
}

/// On a thread whose spawn is said to have failed, which is none of the pool's.
fn run_unwanted(body: Body) {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    assert!(outcome.is_ok(), "G12: a body unwinds into its wrapper");
}

pub fn on_start(world: &Arc<World>, index: usize) {
    let _paused = meter::pause();
    let thread = Thread::current(world, index);
    thread.mark(|worker, _| worker.ran_start_hook = true);
    thread.use_inner_local();
    thread.perform(&thread.life.on_start);
    harness::pause();
    if thread.life.fault == Some(Fault::StartHookPanics) {
        if !thread.hooks().stop {
            thread.end_start();
        }
        thread.panic();
    }
    thread.end_start();
}

/// Called by each task that a pool's thread runs outside any call.
pub fn on_task(world: &Arc<World>, worker: WorkerId) {
    let Worker { index, ran_start_hook, .. } = world.history().workers[worker];
    if !ran_start_hook && INNER.with(|local| local.borrow().is_none()) {
        Thread::current(world, index).use_inner_local();
    }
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
            Some(Fault::StartHookPanics) if !worker.owes_stop_hook => worker.start.end = end,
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

fn perform(world: &Arc<World>, ops: &[Op], is_in_a_task: bool) {
    if ops.is_empty() || !world.is_built() {
        return;
    }
    if !is_in_a_task {
        return Performer::inside(world, None).perform(ops);
    }
    let pool = Pool::builder().queue_capacity(0).inline().build().expect("the settings are good");
    let (world, ops) = (world.clone(), ops.to_vec());
    pool.execute(move || perform(&world, &ops, false)).expect("the pool is running");
}

impl Drop for Local {
    fn drop(&mut self) {
        self.world.at_site(self.site, || perform(&self.world, &self.calls, self.is_in_a_task));
        harness::pause();
        if self.site == Site::HookLocal {
            self.world.history().workers[self.worker].has_inner_local = false;
        }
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
            owes_stop_hook: false,
            unreported: 0,
            stop: Span::NEVER,
            is_in_wrapper: false,
            has_inner_local: false,
            join: None,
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

    fn start(self, body: Option<Body>) -> io::Result<JoinHandle<()>> {
        self.mark(|worker, now| (worker.spawned, worker.is_in_wrapper) = (now, true));
        let (world, id) = (self.world.clone(), self.id);
        let on_join = move || world.history().record_join(id, harness::current().id());
        harness::start_worker(move || self.live(body), on_join)
    }

    /// All that the thread does.
    fn live(self, body: Option<Body>) {
        let outcome = catch_unwind(AssertUnwindSafe(|| self.wrap(body)));
        self.mark(|worker, _| worker.is_in_wrapper = false);
        harness::destroy_locals();
        self.world.at_site(Site::CLibrary, || self.perform(&self.life.in_c_library));
        harness::pause();
        self.mark(|worker, now| worker.gone = now);
        outcome.unwrap_or_else(|payload| resume_unwind(payload));
    }

    fn wrap(&self, body: Option<Body>) {
        trace::note(format!("is worker {}", self.id));
        self.mark(|worker, _| worker.thread = Some(harness::current().id()));
        let outer = self.local(Site::WrapperLocal, &self.life.on_wrapper_exit);
        OUTER.with(|local| local.replace(Some(outer)));
        self.world.at_site(Site::BeforeBody, || self.perform(&self.life.before_body));
        if self.life.fault == Some(Fault::BodyDropped) {
            self.end_start();
            drop(body);
        } else if let Some(body) = body {
            self.run(body);
        }
        self.world.at_site(Site::AfterBody, || self.perform(&self.life.after_body));
        if self.life.fault == Some(Fault::WrapperPanics) {
            self.panic();
        }
    }

    /// Runs the worker's body, and records what the pool has no hook to tell.
    fn run(&self, body: Body) {
        let hooks = self.hooks();
        self.mark(|worker, _| worker.owes_stop_hook = hooks.stop);
        if !hooks.start {
            self.end_start();
        }
        meter::charge(Payer::Worker(self.id), body);
        if !hooks.stop {
            self.begin_stop();
            self.mark(|worker, now| worker.stop.end = now);
        }
    }

    fn hooks(&self) -> Hooks {
        self.world.program.pools[self.pool].hooks
    }

    fn use_inner_local(&self) {
        self.mark(|worker, _| worker.has_inner_local = true);
        INNER.with(|local| local.replace(Some(self.local(Site::HookLocal, &self.life.on_exit))));
    }

    fn local(&self, site: Site, calls: &[Op]) -> Local {
        Local {
            world: self.world.clone(),
            worker: self.id,
            site,
            calls: calls.to_vec(),
            is_in_a_task: self.life.is_in_a_task,
        }
    }

    fn perform(&self, ops: &[Op]) {
        perform(&self.world, ops, self.life.is_in_a_task);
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
