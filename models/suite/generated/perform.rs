//! Carries out a program's operations.

use std::future::Future;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use harness::{Checker, Role, LONG};

use crate::history::{Answer, CallId, Outcome, TaskId, What, NEVER};
use crate::map::MapCall;
use crate::pools::{outcome, waited, AnyPool, Offered};
use crate::probe::Probe;
use crate::program::{Disposal, Form, HandleOp, LatchOp, MapShape, Op, PoolOp, Script};
use crate::world::{assert_unlocked, World};
use selvedge::{stop_requested, Handle, Job, Task};

/// A caller, a task or a hook.
///
/// Cycles of waits among tasks are the user's to avoid (G13), and two rules avoid them. Tasks and
/// hooks join only tasks that were submitted after they began. And they wait for another pool to be
/// idle or terminated, or for a task that they will not run, only with a limit.
pub struct Performer<'a> {
    world: &'a Arc<World>,
    /// The oldest task that it may join. `None` for a caller, which nobody waits for.
    oldest: Option<TaskId>,
    task: Option<TaskId>,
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
                Op::Submit { pool, form, task, times } => {
                    (0..*times).for_each(|_| self.submit(*pool, *form, task));
                }
                Op::Map { pool, task, shape } => self.map(*pool, task, *shape),
                Op::Pool(pool, op) => self.on_pool(*pool, *op),
                Op::Handle(nth, op) => self.on_handle(*nth, *op),
                Op::Latch(latch, op) => self.on_latch(*latch, *op),
                Op::StopRequested => {
                    if let Some(task) = self.task {
                        self.world.call(What::StopRequested(task), |_| yes_or_no(stop_requested()));
                    }
                }
            }
        }
    }

    fn submit(&self, id: usize, form: Form, script: &Arc<Script>) {
        let world = self.world;
        let Some(pool) = world.pool(id) else { return };
        let form = form.on(world.program.pools[id].queue);
        let task = world.history().tasks.len();
        let mut returned = None;
        let call = world.call(What::Submit(task, form), |call| {
            let offered = pool.offer(form, Probe::new(world, id, call, script));
            end_offer(world, task);
            match offered {
                Offered::Accepted(handle) => {
                    if let Some(handle) = handle {
                        world.handles.lock().push((task, Arc::new(handle)));
                    }
                    Answer::Done
                }
                Offered::Displaced(oldest) => {
                    returned = Some(oldest);
                    Answer::HandedBack(1)
                }
                Offered::Refused(reason, refused) => {
                    world.history().tasks[task].refusal = Some(reason);
                    returned = Some(refused);
                    Answer::Refused(reason)
                }
            }
        });
        let refused = world.history().tasks[task].refusal.is_some();
        let disposal = match form {
            Form::Force(disposal) if !refused => disposal,
            _ => Disposal::Drop,
        };
        self.dispose(call, disposal, returned);
    }

    fn dispose(&self, of: CallId, disposal: Disposal, tasks: impl IntoIterator<Item = Job>) {
        for task in tasks {
            self.world.call(What::Dispose(of, disposal), |_| {
                // The task is the caller's now, and so are its panics.
                _ = catch_unwind(AssertUnwindSafe(|| match disposal {
                    Disposal::Drop => drop(task),
                    Disposal::Run => task.run(),
                }));
                Answer::Done
            });
        }
    }

    fn map(&self, id: usize, script: &Arc<Script>, shape: MapShape) {
        let world = self.world;
        let Some(pool) = world.pool(id).filter(|_| world.program.pools[id].queue.has_map()) else {
            return;
        };
        let mut refused = Vec::new();
        let call = world.call(What::Map(id), |call| {
            let mapped = pool.map(&MapCall { world, pool: id, call, script, shape });
            let rest = mapped.1.iter().map(|probe| probe.id).collect();
            refused = mapped.1;
            Answer::Mapped { results: mapped.0, rest }
        });
        self.dispose(call, Disposal::Drop, refused.into_iter().map(Probe::into_job));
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
        let on_exit = || world.program.pools[id].lives.iter().flat_map(|life| &life.on_exit);
        let submits_on_exit = || on_exit().any(|op| matches!(op, Op::Submit { .. }));
        let op = match op {
            PoolOp::WaitIdle(limit) => PoolOp::WaitIdle(limited(limit)),
            // No limit covers its final joins, and a destructor's submit may wait for this hook.
            PoolOp::WaitTerminated(_) if !may_wait && submits_on_exit() => return,
            PoolOp::WaitTerminated(limit) => PoolOp::WaitTerminated(limited(limit)),
            PoolOp::Drop => return self.drop_pool(id, pool, may_wait),
            op => op,
        };
        let mut returned = Vec::new();
        let call = world.call(What::Pool(id, op), |_| pool.answer(op, &mut returned));
        if let PoolOp::ShutdownNow(disposal) = op {
            self.dispose(call, disposal, returned);
        }
    }

    fn drop_pool(&self, id: usize, pool: Arc<AnyPool>, may_wait: bool) {
        // One reference is the world's, and one is this.
        if may_wait && Arc::strong_count(&pool) == 2 {
            self.world.pools.lock().unwrap()[id] = None;
            self.world.call(What::Pool(id, PoolOp::Drop), |_| {
                drop(pool);
                Answer::Done
            });
        }
    }

    /// Takes a handle from the list. One that `op` needs only a reference to stays there too.
    fn choose_handle(&self, nth: usize, op: HandleOp) -> Option<(TaskId, Arc<Handle<TaskId>>)> {
        let mut handles = self.world.handles.lock();
        let owns = matches!(op, HandleOp::Join | HandleOp::Poll | HandleOp::Drop);
        let oldest = self.oldest.filter(|_| matches!(op, HandleOp::Join | HandleOp::Wait(_)));
        let allowed = |&at: &usize| {
            let (task, handle) = &handles[at];
            Some(*task) >= oldest && (!owns || Arc::strong_count(handle) == 1)
        };
        let at = (0..handles.len()).rev().filter(allowed).take(nth + 1).last()?;
        Some(if owns { handles.remove(at) } else { handles[at].clone() })
    }

    fn on_handle(&self, nth: usize, op: HandleOp) {
        let op = match op {
            HandleOp::Wait(Duration::MAX) if self.oldest.is_some() => HandleOp::Wait(LONG),
            op => op,
        };
        let Some((task, handle)) = self.choose_handle(nth, op) else { return };
        let own = |handle| Arc::into_inner(handle).expect("nobody else has it");
        self.world.call(What::Handle(task, op), |_| match op {
            HandleOp::Join => Answer::Joined(outcome(own(handle).join())),
            HandleOp::Cancel => yes_or_no(handle.cancel()),
            HandleOp::IsFinished => yes_or_no(handle.is_finished()),
            HandleOp::Wait(limit) => waited(handle.wait_timeout(limit)),
            HandleOp::Poll => self.poll(task, own(handle)).map_or(Answer::No, Answer::Joined),
            HandleOp::Drop => {
                drop(handle);
                Answer::Done
            }
        });
    }

    fn poll(&self, task: TaskId, mut handle: Handle<TaskId>) -> Option<Outcome> {
        let mut history = self.world.history();
        history.tasks[task].woken = NEVER;
        let poll = history.calls.len() - 1;
        drop(history);
        let waker = Waker::from(Arc::new(Woken { world: self.world.clone(), task, poll }));
        match Pin::new(&mut handle).poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => Some(outcome(result)),
            Poll::Pending => {
                self.world.handles.lock().push((task, Arc::new(handle)));
                None
            }
        }
    }

    fn on_latch(&self, id: usize, op: LatchOp) {
        let latch = &self.world.latches[id];
        self.world.call(What::Latch(id, op), |_| {
            match op {
                LatchOp::Wait(Some(limit)) => return waited(latch.wait_timeout(limit)),
                LatchOp::Count => return Answer::Count(latch.count()),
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

pub fn end_offer(world: &World, task: TaskId) {
    let mut history = world.history();
    history.tasks[task].offer.end = history.tick().min(history.tasks[task].offer.end);
}

fn yes_or_no(yes: bool) -> Answer {
    if yes {
        Answer::Yes
    } else {
        Answer::No
    }
}

struct Woken {
    world: Arc<World>,
    task: TaskId,
    poll: CallId,
}

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        assert_unlocked();
        let mut history = self.world.history();
        let what = What::Handle(self.task, HandleOp::Poll);
        if history.calls.iter().rposition(|call| call.what == what) == Some(self.poll) {
            history.tasks[self.task].woken = history.tick();
        }
    }
}
