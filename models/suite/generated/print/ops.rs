//! A program's operations as Rust.

use super::{Lines, aside, block, limit};
use crate::history::What;
use crate::program::*;
use crate::words::method;

impl Program {
    pub(super) fn ops(&self, ops: &[Op]) -> Lines {
        ops.iter().flat_map(|op| self.op(op)).collect()
    }

    pub(super) fn callback(&self, callback: &Callback) -> Lines {
        let mut lines = self.ops(&callback.calls);
        lines.extend(callback.panics.then(|| "panic!();".to_owned()));
        lines
    }

    /// A task's closure, with the text before and after it.
    pub(super) fn task(&self, before: &str, script: &Script, after: &str) -> Lines {
        let mut lines = self.ops(&script.ops);
        lines.extend(match script.manner {
            Manner::Runs => None,
            Manner::Drops => Some("// A `Keyed` drops this job instead of running it.".to_owned()),
            Manner::Hides => Some("// With no handle, a `Keyed` panics in `Task::job`.".to_owned()),
            Manner::Keeps => Some("// A `Keyed` keeps this job instead of running it.".to_owned()),
        });
        lines.extend(aside(
            "The destructor of its result or payload",
            self.callback(&script.remains),
        ));
        lines.extend((script.ending == Ending::Panics).then(|| "panic!();".to_owned()));
        let mut if_dropped = self.ops(&script.if_cancelled);
        if_dropped
            .extend((script.ending == Ending::PanicsIfDropped).then(|| "panic!();".to_owned()));
        if if_dropped.is_empty() {
            return block(&format!("{before}|| {{"), lines, &format!("}}{after}"));
        }
        let closures = [block("|| {", lines, "},"), block("|| {", if_dropped, "},")].concat();
        block(&format!("{before}run_or_dropped("), closures, &format!("){after}"))
    }

    fn op(&self, op: &Op) -> Lines {
        let line = match *op {
            Op::Submit { pool, form, ref task, times: 1, disposal } => {
                return self.submit(pool, form, task, disposal);
            }
            Op::Submit { pool, form, ref task, times, disposal } => {
                let submit = self.submit(pool, form, task, disposal);
                return block(&format!("for _ in 0..{times} {{"), submit, "}");
            }
            Op::Map { pool, .. } if !self.pools[pool].queue.has_map() => return Vec::new(),
            Op::Map { pool, ref task, shape: MapShape { items, stride, window, results } } => {
                let window = window.map(|window| format!(".window({window})")).unwrap_or_default();
                let take = results.map(|results| format!(".take({results})")).unwrap_or_default();
                let before =
                    format!("POOL{pool}.with(|pool| pool.map(items({items}, {stride}, || ");
                let after = format!("), Job::run){window}{take}.for_each(drop));");
                return self.task(&before, task, &after);
            }
            Op::Pool(pool, PoolOp::Drop) => format!("POOL{pool}.release();"),
            Op::Pool(pool, PoolOp::Debug) => format!("POOL{pool}.with(show);"),
            Op::Pool(pool, PoolOp::ShutdownNow(disposal)) => {
                let disposal = disposal.from(self.pools[pool].queue);
                return self.disposing(pool, disposal, |open| {
                    vec![format!("{open}pool.shutdown_now());")]
                });
            }
            Op::Pool(pool, op) => {
                let arguments = match op {
                    PoolOp::WaitIdle(Some(time)) | PoolOp::WaitTerminated(Some(time)) => {
                        limit(time).to_owned()
                    }
                    PoolOp::Resize { core, max } => format!("{core}, {max}"),
                    _ => String::new(),
                };
                let method = method(What::Pool(pool, op));
                format!("POOL{pool}.with(|pool| pool.{method}({arguments}));")
            }
            Op::Handle(nth, op) => match op {
                HandleOp::Join => format!("take_handle({nth}, Handle::join);"),
                HandleOp::Poll => format!("take_handle({nth}, |handle| poll(handle, on_wake));"),
                HandleOp::Drop => format!("take_handle({nth}, drop);"),
                HandleOp::Cancel => format!("use_handle({nth}, Handle::cancel);"),
                HandleOp::IsFinished => format!("use_handle({nth}, Handle::is_finished);"),
                HandleOp::Debug => format!("use_handle({nth}, show);"),
                HandleOp::Wait(time) => {
                    format!("use_handle({nth}, |handle| handle.wait_timeout({}));", limit(time))
                }
            },
            Op::CancelEach(ref nths) => {
                format!("({nths:?}).for_each(|nth| use_handle(nth, Handle::cancel));")
            }
            Op::Latch(latch, LatchOp::Wait(Some(time))) => {
                format!("_ = LATCH{latch}.wait_timeout({});", limit(time))
            }
            Op::Latch(latch, LatchOp::Debug) => format!("show(&*LATCH{latch});"),
            Op::Latch(latch, op) => format!("LATCH{latch}.{}();", method(What::Latch(latch, op))),
            Op::StopRequested => "stop_requested();".to_owned(),
            Op::Kept(disposal) => format!("// For each job that a task has kept: {disposal:?}"),
        };
        vec![line]
    }

    fn submit(&self, pool: usize, form: Form, task: &Script, disposal: Disposal) -> Lines {
        let queue = self.pools[pool].queue;
        let (form, key) = (form.on(queue), task.key);
        let (before, after) = match form {
            Form::Submit(_) => {
                let mut method = method(What::Submit(0, form)).to_owned() + "(";
                if queue.is_ranked() {
                    method =
                        method.replace("submit", "submit_ranked") + &format!("{key:?}.into(), ");
                }
                (format!("keep(pool.{method}"), format!("{}))", time(form)))
            }
            Form::Shared { patience, cancel } => {
                let job = if cancel { "cancelled(" } else { "with_kept_handle(" };
                let (before, after) = execute(queue, Form::Execute(patience), key);
                (before + job, format!("){after}"))
            }
            _ => execute(queue, form, key),
        };
        let disposal = if form == Form::Force { disposal.from(queue) } else { disposal };
        self.disposing(pool, disposal, |open| {
            self.task(&format!("{open}{before}"), task, &format!("{after});"))
        })
    }

    /// A call that may return tasks, and what is done with them. `call` is given its opening.
    fn disposing(&self, pool: usize, disposal: Disposal, call: impl Fn(&str) -> Lines) -> Lines {
        let with_job = match disposal {
            Disposal::Drop => return call(&format!("POOL{pool}.with(|pool| ")),
            Disposal::Run => "job.run();".to_owned(),
            Disposal::Resubmit(Resubmit { pool, form, key, .. }) => {
                let queue = self.pools[pool].queue;
                let (before, after) = execute(queue, form.on(queue), key);
                format!("POOL{pool}.with(|pool| {before}job{after});")
            }
        };
        let call = call(&format!("let jobs = POOL{pool}.returned(|pool| "));
        let each = block("for job in jobs {", vec![with_job], "}");
        let Disposal::Resubmit(Resubmit { then: Some(op), .. }) = disposal else {
            return [call, each].concat();
        };
        let inside = [each, self.op(&Op::Handle(0, op))].concat();
        [call, block("if !jobs.is_empty() {", inside, "}")].concat()
    }
}

/// A submit's last argument, if it has a limit.
fn time(form: Form) -> String {
    match form.patience() {
        Patience::For(time) => format!(", {}", limit(time)),
        _ => String::new(),
    }
}

/// The text before and after a job, in a form of `execute`.
fn execute(queue: Order, form: Form, key: Key) -> (String, String) {
    let (before, after) = wrapper(queue, key);
    let method = method(What::Submit(0, form));
    (format!("pool.{method}({before}"), format!("{after}{})", time(form)))
}

/// The text before and after a job that makes it a task for this queue.
pub(super) fn wrapper(queue: Order, key: Key) -> (String, &'static str) {
    match queue {
        Order::Fifo | Order::Stack(_) => (String::new(), ""),
        Order::TypedFifo | Order::BulkyFifo | Order::TypedStack(_) | Order::Heap => {
            (format!("keyed({key:?}, "), ")")
        }
        Order::Ranked | Order::BulkyRanked => (format!("Ranked::new({key:?}.into(), "), ")"),
    }
}
