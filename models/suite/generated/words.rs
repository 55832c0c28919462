//! The API's own names for calls, which traces, printed programs and the tally all use.

use crate::history::{Call, History, Tick, What};
use crate::program::{Disposal, Form, HandleOp, LatchOp, Patience, PoolOp};

pub fn method(what: What) -> &'static str {
    match what {
        What::Build(_) => "build",
        What::Map(_) => "map",
        What::StopRequested(_) => "stop_requested",
        What::Dispose(_, Disposal::Drop) => "drop of a returned task",
        What::Dispose(_, Disposal::Run) => "run of a returned task",
        What::Dispose(_, Disposal::Resubmit(_)) => "resubmit of a returned task",
        What::Submit(_, form) => match form {
            Form::Shared { patience, .. } => method(What::Submit(0, Form::Execute(patience))),
            Form::Execute(Patience::Block) => "execute",
            Form::Execute(Patience::Try) => "try_execute",
            Form::Execute(Patience::For(_)) => "execute_timeout",
            Form::Submit(Patience::Block) => "submit",
            Form::Submit(Patience::Try) => "try_submit",
            Form::Submit(Patience::For(_)) => "submit_timeout",
            Form::OrRun => "execute_or_run",
            Form::Force => "force_execute",
        },
        What::Pool(_, op) => match op {
            PoolOp::Stats => "stats",
            PoolOp::State => "state",
            PoolOp::Debug => "fmt",
            PoolOp::WaitIdle(None) => "wait_idle",
            PoolOp::WaitIdle(Some(_)) => "wait_idle_timeout",
            PoolOp::WaitTerminated(None) => "wait_terminated",
            PoolOp::WaitTerminated(Some(_)) => "wait_terminated_timeout",
            PoolOp::Resize { .. } => "resize",
            PoolOp::Shutdown => "shutdown",
            PoolOp::ShutdownNow(_) => "shutdown_now",
            PoolOp::Drop => "drop",
        },
        What::Handle(_, op) => match op {
            HandleOp::Join => "join",
            HandleOp::Cancel => "cancel",
            HandleOp::IsFinished => "is_finished",
            HandleOp::Debug => "fmt",
            HandleOp::Wait(_) => "wait_timeout",
            HandleOp::Poll => "poll",
            HandleOp::Drop => "drop",
        },
        What::Latch(_, op) => match op {
            LatchOp::Wait(None) => "wait",
            LatchOp::Wait(Some(_)) => "wait_timeout",
            LatchOp::CountDown => "count_down",
            LatchOp::Count => "count",
            LatchOp::Debug => "fmt",
        },
    }
}

/// A call as a trace shows it.
pub fn call(what: What) -> String {
    let method = method(what);
    match what {
        What::Build(pool) | What::Map(pool) | What::Pool(pool, _) => format!("pool{pool}.{method}"),
        What::Submit(task, _) => format!("{method}(task {task})"),
        What::Handle(task, _) => format!("{method}(handle of task {task})"),
        What::Latch(latch, _) => format!("latch{latch}.{method}"),
        What::StopRequested(_) | What::Dispose(..) => method.to_owned(),
    }
}

/// What a user could have seen, in order, up to a tick.
pub fn story(history: &History, until: Tick) -> String {
    let mut events = Vec::new();
    for Call { what, span, answer, .. } in &history.calls {
        let call = call(*what);
        events.extend([(span.begin, call.clone()), (span.end, format!("{call} -> {answer:?}"))]);
    }
    for (id, task) in history.tasks.iter().enumerate() {
        let on = task.worker.map(|worker| format!(" on worker {worker}")).unwrap_or_default();
        events.push((task.run.begin, format!("task {id} begins{on}")));
        let end = if task.is_skipped { "ends, and has not run its job" } else { "ends" };
        events.push((task.run.end, format!("task {id} {end}")));
        events.push((task.salvaged, format!("task {id} is salvaged")));
        let next =
            history.tasks[id + 1..].iter().position(|next| next.job == task.job && !next.is_empty);
        let end = match next {
            Some(after) => format!("goes on as task {}", id + 1 + after),
            None if task.is_discarded => "is dropped by the queue".to_owned(),
            None => "is dropped".to_owned(),
        };
        events.push((task.dropped, format!("task {id} {end}")));
    }
    for (id, worker) in history.workers.iter().enumerate() {
        let started = if worker.fails_to_start() { "has failed to start" } else { "is set up" };
        events.push((worker.start.begin, format!("pool{} asks for worker {id}", worker.pool)));
        events.push((worker.start.end, format!("worker {id} {started}")));
        events.push((worker.stop.begin, format!("worker {id} stops")));
        events.push((worker.gone, format!("worker {id} has ended")));
    }
    events.extend(
        history.rests.iter().map(|rest| (rest.at, "-- every thread is at rest".to_owned())),
    );
    events.retain(|event| event.0 <= until.min(history.now));
    events.sort_by_key(|event| event.0);
    events.into_iter().map(|event| event.1).collect::<Vec<_>>().join("\n")
}
