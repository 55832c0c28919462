//! Giving a pool a task, and dealing with those that come back.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use crate::history::{Answer, CallId, Task, TaskId, What};
use crate::label::Label;
use crate::map::MapCall;
use crate::parcel::{Parcel, Returned, Wrapper};
use crate::perform::Performer;
use crate::pools::Offered;
use crate::probe::Probe;
use crate::program::{Disposal, Form, HandleOp, Manner, MapShape, Resubmit, Script};
use selvedge::{Job, Task as _};

impl Performer<'_> {
    pub fn submit(&self, id: usize, form: Form, script: &Arc<Script>, disposal: Disposal) {
        let world = self.world;
        let Some(pool) = world.pool(id) else { return };
        let queue = world.program.pools[id].queue;
        let form = form.on(queue);
        let (call, returned) = self.offer(form, |call| {
            let probe = Probe::new(world, id, call, script);
            match form {
                Form::Submit(patience) => pool.submit(patience, probe),
                Form::Shared { cancel, .. } => pool.execute(call, form, self.share(probe, cancel)),
                _ => pool.execute(call, form, probe.into_parcel()),
            }
        });
        drop(pool);
        let disposal = if form == Form::Force { disposal.from(queue) } else { disposal };
        self.dispose(call, disposal, returned);
    }

    /// Makes a job whose handle any thread can use before a pool has it.
    fn share(&self, probe: Probe, cancel: bool) -> Parcel {
        let (parcel, handle) = probe.with_handle();
        self.world.keep_handle(parcel.label.task, handle);
        if cancel {
            self.on_handle(0, HandleOp::Cancel);
        }
        parcel
    }

    /// Records a submit, which makes the history's next task.
    fn offer(
        &self,
        form: Form,
        make: impl FnOnce(CallId) -> Offered,
    ) -> (CallId, Option<Returned>) {
        let world = self.world;
        let task = world.history().tasks.len();
        let mut returned = None;
        let call = world.call(What::Submit(task, form), |call| {
            let offered = make(call);
            world.history().end_offer(task);
            match offered {
                Offered::Accepted(handle) => {
                    handle.into_iter().for_each(|handle| world.keep_handle(task, handle));
                    Answer::Done
                }
                Offered::Displaced(oldest) => {
                    returned = Some(oldest);
                    Answer::HandedBack(1)
                }
                Offered::Refused(reason, job) => {
                    world.history().tasks[task].refusal = Some(reason);
                    returned = Some(Returned { job, task: Some(task) });
                    Answer::Refused(reason)
                }
            }
        });
        (call, returned)
    }

    pub fn dispose(&self, of: CallId, disposal: Disposal, all: impl IntoIterator<Item = Returned>) {
        let all = Vec::from_iter(all);
        let is_any = !all.is_empty();
        for Returned { job, task } in all {
            self.world.call(What::Dispose(of, disposal), |call| {
                match (disposal, task) {
                    (Disposal::Resubmit(how), Some(task)) => {
                        self.resubmit(how, job, task, call);
                    }
                    (Disposal::Run, _) => as_owner(|| job.run()),
                    _ => as_owner(|| drop(job)),
                }
                Answer::Done
            });
        }
        // Only now, or a join could wait for a job that this thread still has.
        if let (true, Disposal::Resubmit(Resubmit { then: Some(op), .. })) = (is_any, disposal) {
            self.on_handle(0, op);
        }
    }

    pub fn dispose_of_kept(&self, disposal: Disposal) {
        let kept = std::mem::take(&mut *self.world.kept.lock());
        let Some(first) = kept.iter().map(|&(call, _)| call).min() else { return };
        self.dispose(first, disposal, kept.into_iter().map(|(_, job)| job));
    }

    /// The job was the task `old`, and becomes a new one.
    fn resubmit(&self, how: Resubmit, job: Job, old: TaskId, within: CallId) {
        let Resubmit { pool: id, form, key, .. } = how;
        let world = self.world;
        let Task { job: first, ending, .. } = world.history().tasks[old];
        let is_pinned = world.history().tasks[first].is_pinned;
        let Some(pool) = world.pool(id).filter(|_| !is_pinned) else {
            return as_owner(|| drop(job));
        };
        let form = form.on(world.program.pools[id].queue);
        let (call, returned) = self.offer(form, |call| {
            let task = world.history().begin_offer(id, call, key, ending);
            world.history().pass_on(old, within, task);
            pool.execute(
                call,
                form,
                Parcel { job, key, label: Label::new(world, task, Manner::Runs) },
            )
        });
        drop(pool);
        self.dispose(call, Disposal::Drop, returned);
    }

    pub fn map(&self, id: usize, script: &Arc<Script>, shape: MapShape) {
        let world = self.world;
        let may_map =
            world.program.pools[id].queue.has_map() && self.may_await(&world.history(), id);
        let Some(pool) = world.pool(id).filter(|_| may_map) else { return };
        let mut refused = Vec::new();
        let call = world.call(What::Map(id), |call| {
            let mapped = pool.map(&MapCall { world, pool: id, call, script, shape });
            let rest = mapped.1.iter().map(|probe| probe.job).collect();
            refused = mapped.1;
            Answer::Mapped { results: mapped.0, rest }
        });
        let refused = refused.into_iter().map(|probe| Job::wrap(probe.into_parcel()).unwrap());
        self.dispose(call, Disposal::Drop, refused);
    }
}

/// Uses a job that no pool has, so that its panics are the user's.
pub fn as_owner(f: impl FnOnce()) {
    let outcome = catch_unwind(AssertUnwindSafe(f));
    // A payload's destructor may panic too.
    _ = catch_unwind(AssertUnwindSafe(|| drop(outcome)));
}
