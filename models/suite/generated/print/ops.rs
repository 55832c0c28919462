//! A program's operations as Rust.

use super::{block, limit, Lines};
use crate::history::What;
use crate::program::*;
use crate::words::method;

fn key(key: Key) -> String {
    key.0.map_or("Key(f64::NAN)".to_owned(), |key| format!("Key({key}.0)"))
}

fn disposed(disposal: Disposal) -> &'static str {
    match disposal {
        Disposal::Drop => "",
        Disposal::Run => ".into_iter().for_each(Task::run)",
    }
}

impl Program {
    pub(super) fn ops(&self, ops: &[Op]) -> Lines {
        ops.iter().flat_map(|op| self.op(op)).collect()
    }

    /// A task's closure, with the text before and after it.
    fn task(&self, before: &str, script: &Script, after: &str) -> Lines {
        let mut lines = self.ops(&script.ops);
        lines.extend((script.ending == Ending::Panics).then(|| "panic!();".to_owned()));
        let (open, close) = match script.ending {
            Ending::PanicsIfDropped => ("panics_if_dropped(|| {", "})"),
            _ => ("|| {", "}"),
        };
        block(&format!("{before}{open}"), lines, &format!("{close}{after}"))
    }

    fn op(&self, op: &Op) -> Lines {
        let line = match *op {
            Op::Submit { pool, form, ref task, times: 1 } => return self.submit(pool, form, task),
            Op::Submit { pool, form, ref task, times } => {
                let submit = self.submit(pool, form, task);
                return block(&format!("for _ in 0..{times} {{"), submit, "}");
            }
            Op::Map { pool, .. } if !self.pools[pool].queue.has_map() => return Vec::new(),
            Op::Map { pool, ref task, shape: MapShape { items, window, results } } => {
                let window = window.map(|window| format!(".window({window})")).unwrap_or_default();
                let take = results.map(|results| format!(".take({results})")).unwrap_or_default();
                let before = format!("POOL{pool}.with(|pool| pool.map((0..{items}).map(|_| ");
                let after = format!("), |task| task()){window}{take}.for_each(drop));");
                return self.task(&before, task, &after);
            }
            Op::Pool(pool, PoolOp::Drop) => format!("POOL{pool}.release();"),
            Op::Pool(pool, op) => {
                let (arguments, then) = match op {
                    PoolOp::WaitIdle(Some(time)) | PoolOp::WaitTerminated(Some(time)) => {
                        (limit(time).to_owned(), "")
                    }
                    PoolOp::Resize { core, max } => (format!("{core}, {max}"), ""),
                    PoolOp::ShutdownNow(disposal) => (String::new(), disposed(disposal)),
                    _ => (String::new(), ""),
                };
                let method = method(What::Pool(pool, op));
                format!("POOL{pool}.with(|pool| pool.{method}({arguments}){then});")
            }
            Op::Handle(nth, op) => match op {
                HandleOp::Join => format!("take_handle({nth}, Handle::join);"),
                HandleOp::Poll => format!("take_handle({nth}, poll);"),
                HandleOp::Drop => format!("take_handle({nth}, drop);"),
                HandleOp::Cancel => format!("use_handle({nth}, Handle::cancel);"),
                HandleOp::IsFinished => format!("use_handle({nth}, Handle::is_finished);"),
                HandleOp::Wait(time) => {
                    format!("use_handle({nth}, |handle| handle.wait_timeout({}));", limit(time))
                }
            },
            Op::Latch(latch, LatchOp::Wait(Some(time))) => {
                format!("_ = LATCH{latch}.wait_timeout({});", limit(time))
            }
            Op::Latch(latch, op) => format!("LATCH{latch}.{}();", method(What::Latch(latch, op))),
            Op::StopRequested => "stop_requested();".to_owned(),
        };
        vec![line]
    }

    fn submit(&self, pool: usize, form: Form, task: &Script) -> Lines {
        let queue = self.pools[pool].queue;
        let (form, key) = (form.on(queue), key(task.key));
        let method = method(What::Submit(0, form));
        let time = match form.patience() {
            Patience::For(time) => format!(", {}", limit(time)),
            _ => String::new(),
        };
        let (before, after) = match (queue, form) {
            (Order::Ranked, Form::Submit(_)) => {
                let method = method.replace("submit", "submit_ranked");
                (format!("keep(pool.{method}({key}, "), format!("{time}))"))
            }
            (Order::Heap, Form::Submit(_)) => {
                let method = method.replace("submit", "execute");
                (format!("pool.{method}(Keyed::new({key}, with_kept_handle("), format!(")){time})"))
            }
            (Order::Ranked, _) => {
                (format!("pool.{method}(Ranked::new({key}, "), format!("){time})"))
            }
            (Order::Heap, _) => (format!("pool.{method}(Keyed::new({key}, "), format!("){time})")),
            (_, Form::Submit(_)) => (format!("keep(pool.{method}("), format!("{time}))")),
            (_, Form::Force(Disposal::Run)) => {
                (format!("pool.{method}("), ").ok().flatten().map(Task::run)".to_owned())
            }
            _ => (format!("pool.{method}("), format!("{time})")),
        };
        self.task(&format!("POOL{pool}.with(|pool| {before}"), task, &format!("{after});"))
    }
}
