//! What the pools do, in a user's words. Their locks and their control words stay out of the trace.

use std::sync::Mutex;

use harness::trace::{self, Event};

use crate::kernel::inside::{self, Call, Ctl, Protocol, Verdict, Wakes};

struct Deed {
    pool: usize,
    call: Call,
    verdict: Verdict,
}

/// The pool calls this after each of its decisions.
pub fn observe(
    id: usize,
    _: usize,
    call: Call,
    verdict: Verdict,
    _: Wakes,
    _: usize,
    _: &Protocol,
) {
    if harness::checker().is_some() {
        trace::record(Deed { pool: number(id), call, verdict });
    }
}

/// The decision that follows says the same.
pub fn observe_shutdown(_: usize, _: Result<Ctl, Ctl>) {}

/// It decides nothing.
pub fn observe_upgrade() {}

/// Numbers this execution's pools from 1, in the order of their making.
fn number(id: usize) -> usize {
    #[derive(Default)]
    struct Ids(Mutex<Vec<usize>>);

    let ids = harness::shared::<Ids>();
    let mut ids = ids.0.lock().expect("nothing panics under this lock");
    if !ids.contains(&id) {
        ids.push(id);
    }
    ids.iter().take_while(|&&other| other != id).count() + 1
}

impl Event for Deed {
    fn lines(&self) -> Vec<String> {
        let deed = match (self.call, self.verdict) {
            (_, Verdict::Queue) => "queues a task in",
            (_, Verdict::Displace) => "displaces the oldest task of",
            (_, Verdict::Start { .. }) => "gives a task to a new worker of",
            (_, Verdict::Grow(1..)) => "adds workers to",
            (_, Verdict::Block) => "must wait for room in",
            (_, Verdict::Wait(inside::Event::Idle)) => "must wait for idleness of",
            (_, Verdict::Wait(inside::Event::Terminated)) => "must wait for termination of",
            (_, Verdict::Wait(_)) => "must wait for a worker of",
            (_, Verdict::Full) => "finds no room in",
            (_, Verdict::ShutDown) => "is too late for",
            (_, Verdict::NoWorker) => "is refused as SpawnFailed by",
            (_, Verdict::Run) => "takes a task from",
            (_, Verdict::Poll | Verdict::Sleep { .. }) => "finds no task in",
            (_, Verdict::Leave) => "leaves",
            (Call::Started { with_task: true }, _) => "starts, with a task, in",
            (Call::Failed { .. }, _) => "has failed to add a worker to",
            (Call::Withdraw { .. }, _) => "takes a task back from",
            (Call::Resize { .. }, _) => "resizes",
            (Call::ShutDown { .. }, _) => "shuts down",
            _ => return Vec::new(),
        };
        vec![format!("{deed} pool {}", self.pool)]
    }
}
