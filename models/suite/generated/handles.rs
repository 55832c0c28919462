//! Calls on the handles that all threads share, and the waker that a poll leaves.

use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use harness::LONG;
use harness::meter::{self, Payer, charge};

use crate::history::{Answer, CallId, JobId, NEVER, Outcome, Site, What};
use crate::perform::{Performer, yes_or_no};
use crate::pools::{outcome, waited};
use crate::probe::{PanickedBeside, after_task, panic_beside};
use crate::program::HandleOp;
use crate::remains::Value;
use crate::spec::{Fate, fate};
use crate::text::debug;
use crate::world::{World, assert_unlocked};
use selvedge::Handle;

impl Performer<'_> {
    /// Takes a handle from the list. One that `op` needs only a reference to stays there too.
    fn choose_handle(&self, nth: usize, op: HandleOp) -> Option<(JobId, Arc<Handle<Value>>)> {
        let mut handles = self.world.handles.lock();
        let mut history = self.world.history();
        let owns = matches!(op, HandleOp::Join | HandleOp::Poll | HandleOp::Drop);
        let oldest = self.oldest.filter(|_| matches!(op, HandleOp::Join | HandleOp::Wait(_)));
        let pins = op == HandleOp::Join && self.oldest.is_some();
        // A worker may also join an older job of its pool, if that has yet to begin. But no thread
        // may be starting: it may have that job, and its hook may be waiting for this task.
        let is_any_starting = history.workers.iter().any(|worker| worker.start.end == NEVER);
        let task = self
            .task
            .filter(|&task| pins && !is_any_starting && fate(&history, task) == Fate::RunByWorker);
        let is_unbegun = |job| {
            let other = &history.tasks[history.decisive(job)];
            other.run.begin == NEVER && task.is_some_and(|id| history.tasks[id].pool == other.pool)
        };
        let allowed = |&at: &usize| {
            let (job, handle) = &handles[at];
            (Some(*job) >= oldest || is_unbegun(*job))
                && (!owns || Arc::strong_count(handle) == 1)
                && (!pins || history.has_reached_its_pool(*job))
                && (!pins || self.may_await(&history, history.task_at(*job, NEVER).pool))
        };
        let at = (0..handles.len()).rev().filter(allowed).take(nth + 1).last()?;
        history.tasks[handles[at].0].is_pinned |= pins;
        drop(history);
        Some(if owns { handles.remove(at) } else { handles[at].clone() })
    }

    pub fn on_handle(&self, nth: usize, op: HandleOp) {
        let op = match op {
            HandleOp::Wait(Duration::MAX) if self.oldest.is_some() => HandleOp::Wait(LONG),
            op => op,
        };
        let Some((job, handle)) = self.choose_handle(nth, op) else { return };
        let own = |handle| Arc::into_inner(handle).expect("nobody else has it");
        self.world.metered_call(What::Handle(job, op), |call| match op {
            HandleOp::Join => Answer::Joined(outcome(own(handle).join())),
            HandleOp::Cancel => yes_or_no(handle.cancel()),
            HandleOp::IsFinished => yes_or_no(handle.is_finished()),
            HandleOp::Debug => yes_or_no(debug(&handle).contains("true")),
            HandleOp::Wait(limit) => waited(handle.wait_timeout(limit)),
            HandleOp::Poll => self.poll(job, call, own(handle)).map_or(Answer::No, Answer::Joined),
            HandleOp::Drop => {
                drop_handle(self.world, own(handle));
                Answer::Done
            }
        });
    }

    fn poll(&self, job: JobId, poll: CallId, mut handle: Handle<Value>) -> Option<Outcome> {
        let _paused = meter::pause();
        self.world.history().tasks[job].woken = NEVER;
        let waker = Waker::from(Arc::new(Woken { world: self.world.clone(), job, poll }));
        let context = &mut Context::from_waker(&waker);
        match charge(Payer::Call(poll), || Pin::new(&mut handle).poll(context)) {
            Poll::Ready(result) => Some(outcome(result)),
            Poll::Pending => {
                self.world.keep_handle(job, handle);
                None
            }
        }
    }
}

/// A panic in the destructor of the result that it holds reaches the caller (G12).
pub fn drop_handle(world: &World, handle: Handle<Value>) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(|| drop(handle))) {
        let _paused = meter::pause();
        let panic = payload.downcast::<PanickedBeside>();
        let task = panic.expect("G12: a handle's drop has a panic that is not its result's").0;
        world.history().tasks[task].unreported -= 1;
    }
}

struct Woken {
    world: Arc<World>,
    job: JobId,
    poll: CallId,
}

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        let _paused = meter::pause();
        assert_unlocked();
        let Self { ref world, job, poll } = *self;
        let mut history = world.history();
        let what = What::Handle(job, HandleOp::Poll);
        if history.calls.iter().rposition(|call| call.what == what) == Some(poll) {
            history.tasks[job].woken = history.tick();
        }
        let task = history.decisive(job);
        let on_wake = &world.program.pools[history.tasks[task].pool].on_wake;
        drop(history);
        let calls = || Performer::inside(world, None).perform(&on_wake.calls);
        world.at_site(Site::Waker, || after_task(world, task, calls));
        if on_wake.panics {
            panic_beside(world, task);
        }
    }
}

impl Drop for Woken {
    fn drop(&mut self) {
        assert_unlocked();
    }
}
