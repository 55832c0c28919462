//! The pool's own steps, as a trace shows them.

use harness::trace::Event as TraceEvent;
pub use harness::trace::{note, record};

use crate::kernel::inside::{Call, Ctl, Event, Verdict};
use crate::replay::Observed;

/// A transition of the control word alone.
pub struct WordStep(pub &'static str, pub Ctl);

impl TraceEvent for WordStep {
    fn lines(&self) -> Vec<String> {
        vec![self.0.to_owned()]
    }

    fn columns(&self) -> Vec<(&'static str, String)> {
        vec![ctl_column(self.1)]
    }
}

impl TraceEvent for Observed {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.collected > 0 {
            lines.push(format!("collects {} from the inbox", self.collected));
        }
        lines.extend(self.decision());
        if self.wakes.new_round {
            lines.push("begins a new round".to_owned());
        }
        lines
    }

    fn columns(&self) -> Vec<(&'static str, String)> {
        // An unbounded queue lends nearly `usize::MAX`.
        let lent =
            if self.lent > usize::MAX / 2 { "all".to_owned() } else { self.lent.to_string() };
        let queue = format!("{} queued, {lent} lent", self.protocol.queued);
        vec![ctl_column(self.protocol.ctl), ("queue", queue)]
    }
}

fn ctl_column(ctl: Ctl) -> (&'static str, String) {
    ("ctl", format!("{:?}, count {}", ctl.state(), ctl.count()))
}

impl Observed {
    fn decision(&self) -> Option<String> {
        let words = match (self.call, self.verdict) {
            (Call::TakeQueued, Verdict::Done) => return None,
            (Call::Failed { .. }, Verdict::Take(0)) => "gives the reservation back",
            (Call::Failed { .. }, _) => "gives the reservation back, must run the queue",
            (Call::Started { .. }, _) => "becomes a worker",
            (Call::Exit, _) => "exits",
            (Call::Withdraw { .. }, Verdict::Done) => "withdraws the task",
            (Call::Helped, _) => "ends the withdrawn task",
            (Call::Inspect, _) => "reads the counters",
            (Call::Resize { core, max }, Verdict::Grow(n)) => {
                return Some(format!("resizes to {core}..={max}, reserves {n}"));
            }
            (Call::ShutDown { .. }, Verdict::Done) => "passes through the locks",
            (_, Verdict::Take(n)) => return Some(format!("stops, hands back {n}")),
            (_, Verdict::Grow(n)) => return Some(format!("reserves {n}")),
            (_, Verdict::Wait(event)) => return Some(format!("must wait for {}", awaited(event))),
            (_, Verdict::Done) => "finds its wait over",
            (_, Verdict::Queue) => "queues the task",
            (_, Verdict::Displace) => "displaces the oldest task",
            (_, Verdict::Start { .. }) => "reserves a worker",
            (_, Verdict::Block) => "must wait for its turn",
            (_, Verdict::Full) => "finds the pool full",
            (_, Verdict::ShutDown) => "finds the pool shut down",
            (_, Verdict::NoWorker) => "finds no worker",
            (_, Verdict::Run) => "takes a task",
            (_, Verdict::Poll) => "is idle, and polls",
            (_, Verdict::Sleep { timed: true }) => "sleeps on its keep-alive",
            (_, Verdict::Sleep { timed: false }) => "sleeps",
            (_, Verdict::Leave) if self.protocol.ctl.is_running() => "retires",
            (_, Verdict::Leave) => "leaves",
        };
        Some(words.to_owned())
    }
}

fn awaited(event: Event) -> &'static str {
    match event {
        Event::Admission => "an answer",
        Event::NoneDispatched => "the free workers",
        Event::Idle => "idleness",
        Event::Terminated => "termination",
    }
}
