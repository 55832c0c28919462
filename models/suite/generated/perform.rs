//! Carries out a program's operations.

use std::sync::Arc;
use std::time::Duration;

use harness::{Checker, LONG, Role};

use crate::history::{Answer, History, NEVER, TaskId, What};
use crate::pools::{AnyPool, waited};
use crate::program::{HandleOp, LatchOp, Life, Op, PoolOp};
use crate::text::debug;
use crate::world::World;
use selvedge::stop_requested;

/// A caller, a task or a hook.
///
/// Cycles of waits among tasks are the user's to avoid (G13), and four rules avoid them. Tasks and
/// hooks join only tasks that begin after they did. And they wait for another pool to be
/// idle or terminated, or for a task that they will not run, only with a limit. A join
/// decides once whether to run its job, so they join only a job that is in its last pool. The
/// last is [`may_await`](Self::may_await).
pub struct Performer<'a> {
    pub world: &'a Arc<World>,
    /// It may join this task and any later one. `None` for a caller, which nobody waits for.
    pub oldest: Option<TaskId>,
    pub task: Option<TaskId>,
}

impl<'a> Performer<'a> {
    pub fn caller(world: &'a Arc<World>) -> Self {
        Self { world, oldest: None, task: None }
    }

    pub fn inside(world: &'a Arc<World>, task: Option<TaskId>) -> Self {
        Self { world, oldest: Some(world.history().tasks.len()), task }
    }

    pub fn perform(&self, ops: &[Op]) {
        for op in ops {
            match op {
                Op::Pool(_, PoolOp::State) | Op::StopRequested if may_read_stale() => {}
                Op::Submit { pool, form, task, times, disposal } => {
                    (0..*times).for_each(|_| self.submit(*pool, *form, task, *disposal));
                }
                Op::Map { pool, task, shape } => self.map(*pool, task, *shape),
                Op::Pool(pool, op) => self.on_pool(*pool, *op),
                Op::Handle(nth, op) => self.on_handle(*nth, *op),
                Op::CancelEach(nths) => {
                    nths.clone().for_each(|nth| self.on_handle(nth, HandleOp::Cancel));
                }
                Op::Latch(latch, op) => self.on_latch(*latch, *op),
                Op::Kept(disposal) => self.dispose_of_kept(*disposal),
                // The rustdoc does not say what a hook is told.
                Op::StopRequested if self.oldest.is_some() && self.task.is_none() => {}
                Op::StopRequested => {
                    self.world.metered_call(What::StopRequested(self.task), |_| {
                        yes_or_no(stop_requested())
                    });
                }
            }
        }
    }

    /// Whether it may wait for a task of this pool. Another pool's task may submit to that of a
    /// thread which is leaving, and so wait for that thread (G9).
    pub fn may_await(&self, history: &History, pool: usize) -> bool {
        let worker = history.worker_on(harness::current().id()).map(|id| &history.workers[id]);
        worker.is_none_or(|worker| worker.pool == pool || worker.left() == NEVER)
    }

    fn on_pool(&self, id: usize, op: PoolOp) {
        let world = self.world;
        let Some(pool) = world.pool(id) else { return };
        let may_wait =
            self.oldest.is_none() || world.history().homes(harness::current().id()).contains(&id);
        let limited = |limit: Option<Duration>| match limit {
            None | Some(Duration::MAX) if !may_wait => Some(LONG),
            limit => limit,
        };
        let lives = &world.program.pools[id].lives;
        let on_exit = || lives.iter().flat_map(Life::last_calls);
        let submits_on_exit = || on_exit().any(|op| op.submits_to().is_some());
        let op = match op {
            PoolOp::WaitIdle(limit) => PoolOp::WaitIdle(limited(limit)),
            // No limit covers its final joins, and a destructor's submit may wait for this hook.
            PoolOp::WaitTerminated(_) if !may_wait && submits_on_exit() => return,
            PoolOp::WaitTerminated(limit) => PoolOp::WaitTerminated(limited(limit)),
            PoolOp::Drop => return self.drop_pool(id, pool, may_wait),
            op => op,
        };
        let mut returned = Vec::new();
        let call = world.metered_call(What::Pool(id, op), |_| pool.answer(op, &mut returned));
        if let PoolOp::ShutdownNow(disposal) = op {
            self.dispose(call, disposal.from(world.program.pools[id].queue), returned);
        }
    }

    fn drop_pool(&self, id: usize, pool: Arc<AnyPool>, may_wait: bool) {
        // One reference is the world's, and one is this.
        if may_wait && Arc::strong_count(&pool) == 2 {
            self.world.pools.lock().unwrap()[id] = None;
            self.world.metered_call(What::Pool(id, PoolOp::Drop), |_| {
                drop(pool);
                Answer::Done
            });
        }
    }

    fn on_latch(&self, id: usize, op: LatchOp) {
        let latch = &self.world.latches[id];
        self.world.metered_call(What::Latch(id, op), |_| {
            match op {
                LatchOp::Wait(Some(limit)) => return waited(latch.wait_timeout(limit)),
                LatchOp::Count => return Answer::Count(latch.count()),
                LatchOp::Debug => {
                    let count = debug(latch).trim_matches(|c: char| !c.is_numeric()).parse();
                    return Answer::Count(count.expect("a latch shows its count"));
                }
                LatchOp::Wait(None) => latch.wait(),
                LatchOp::CountDown => latch.count_down(),
            }
            Answer::Done
        });
    }
}

/// Under loom, a call that takes no lock may rightly miss one that is earlier in the history.
fn may_read_stale() -> bool {
    harness::checker() == Some(Checker::Loom) && harness::role() != Role::Main
}

pub fn yes_or_no(yes: bool) -> Answer {
    if yes { Answer::Yes } else { Answer::No }
}
