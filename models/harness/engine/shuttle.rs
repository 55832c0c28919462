//! Runs a check under shuttle: seeded schedules, in which any step may switch threads.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use shuttle::scheduler::{PctScheduler, RandomScheduler, Schedule, Scheduler, Task, TaskId};
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::{Access, Engine, STACK, main_thread};
use crate::check::Run;
use crate::execution::lock;
use crate::host;
use crate::object::Object;

const PCT_DEPTHS: [usize; 2] = [3, 6];

thread_local! {
    /// Each blocked thread, by our number and by shuttle's.
    static BLOCKED: RefCell<Vec<(usize, TaskId)>> = const { RefCell::new(Vec::new()) };
    /// Whether the running thread is known to be the only one that can run.
    static IS_ALONE: Cell<bool> = const { Cell::new(false) };
    /// The steps that it has taken alone since the scheduler was last asked.
    static LONE_STEPS: Cell<usize> = const { Cell::new(0) };
}

/// Runs this check, and then each that its host is given.
pub(crate) fn explore(run: &Arc<Run>) {
    let first = Mixed::new(run.check.seed, run.check.samples);
    Runner::new(Series(first), config()).run(|| main_thread(&host::check()));
}

/// Shuttle's first run installs a hook that reports every panic in the process. This gets that
/// over with, so that the hook can be replaced.
pub(crate) fn install_its_hook() {
    Runner::new(Mixed::new(0, 1), config()).run(|| ());
}

fn config() -> Config {
    let mut config = Config::new();
    config.stack_size = STACK;
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.max_time = None;
    config
}

pub(crate) struct Shuttle;

/// Unlike a yield, this leaves PCT's priorities alone. With nothing to choose, it spares shuttle.
fn switch() {
    if IS_ALONE.get() {
        return LONE_STEPS.set(LONE_STEPS.get() + 1);
    }
    shuttle::thread::sleep(Duration::ZERO);
}

impl Engine for Shuttle {
    fn max_steps(&self) -> usize {
        100_000
    }

    fn spawn(&self, _: usize, _: usize, life: Box<dyn FnOnce() + Send>) {
        shuttle::thread::spawn(life);
        IS_ALONE.set(false);
    }

    fn step(&self, _: usize, _: Object, _: Access) {
        switch();
    }

    fn load(&self, _: usize, _: Object, _: Ordering) -> Option<u64> {
        switch();
        None
    }

    fn pause(&self, _: usize) {
        switch();
    }

    fn block(&self, me: usize) {
        BLOCKED.with_borrow_mut(|blocked| blocked.push((me, shuttle::current::me())));
        IS_ALONE.set(false);
        switch();
    }

    fn wake(&self, _: usize, thread: usize) {
        BLOCKED.with_borrow_mut(|blocked| blocked.retain(|&(other, _)| other != thread));
        IS_ALONE.set(false);
    }
}

/// One check after another, each with a scheduler of its own.
struct Series(Mixed);

impl Scheduler for Series {
    fn new_execution(&mut self) -> Option<Schedule> {
        self.0.new_execution().or_else(|| {
            let run = host::check();
            let executions = lock(&run.explored).executions;
            assert_eq!(executions, run.check.samples as u64, "shuttle stopped early");
            let next = host::next_check()?.check;
            self.0 = Mixed::new(next.seed, next.samples);
            self.0.new_execution()
        })
    }

    fn next_task(&mut self, tasks: &[&Task], last: Option<TaskId>, yields: bool) -> Option<TaskId> {
        self.0.next_task(tasks, last, yields)
    }

    fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }
}

/// Gives the executions in turn to shuttle's random scheduler and to PCT at each depth, and shows
/// them only the threads that are not blocked.
struct Mixed {
    random: RandomScheduler,
    pcts: [PctScheduler; 2],
    left: usize,
    /// Which of `pcts` has this execution, if either has.
    pct: Option<usize>,
    /// Whether any execution has had a choice to make. PCT refuses to go on until one has.
    concurrent: bool,
    /// PCT spends its first execution on counting the steps, so it does that by watching.
    watching: bool,
}

impl Mixed {
    fn new(seed: u64, samples: usize) -> Self {
        let random = RandomScheduler::new_from_seed(seed, samples);
        let mut pcts = PCT_DEPTHS.map(|depth| PctScheduler::new_from_seed(seed, depth, usize::MAX));
        pcts.iter_mut().for_each(|pct| _ = pct.new_execution());
        Self { random, pcts, left: samples, pct: None, concurrent: false, watching: true }
    }
}

impl Scheduler for Mixed {
    fn new_execution(&mut self) -> Option<Schedule> {
        if self.left == 0 {
            // It would report a failure if it were dropped with executions to spare.
            while self.random.new_execution().is_some() {}
            return None;
        }
        self.left -= 1;
        LONE_STEPS.set(0);
        self.watching = !self.concurrent;
        self.pct = (self.concurrent && self.left.is_multiple_of(2)).then_some(self.left / 2 % 2);
        match self.pct {
            Some(pct) => self.pcts[pct].new_execution(),
            None => self.random.new_execution(),
        }
    }

    fn next_task(&mut self, tasks: &[&Task], last: Option<TaskId>, yields: bool) -> Option<TaskId> {
        let mut runnable = tasks.to_vec();
        BLOCKED.with_borrow(|blocked| {
            runnable.retain(|task| blocked.iter().all(|&(_, id)| id != task.id()));
        });
        IS_ALONE.set(runnable.len() == 1);
        let lone_steps = LONE_STEPS.take();
        self.concurrent |= runnable.len() > 1;
        if self.watching {
            self.pcts.iter_mut().for_each(|pct| _ = pct.next_task(&runnable, last, yields));
        }
        match self.pct {
            Some(pct) => self.pcts[pct].next_task(&runnable, last, yields),
            None => {
                // It draws even with one to choose from. So the short cut changes no seed's schedule.
                (0..lone_steps).for_each(|_| _ = self.random.next_task(&tasks[..1], last, false));
                self.random.next_task(&runnable, last, yields)
            }
        }
    }

    fn next_u64(&mut self) -> u64 {
        self.random.next_u64()
    }
}
