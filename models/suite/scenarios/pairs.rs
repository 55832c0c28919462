//! Every pair of public operations, racing on a one-worker pool.
//!
//! By default loom explores the pairs that it finishes in seconds. Most of the others are for
//! `--deep`, and shuttle samples them all.

use super::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Submit(Form),
    /// `submit`, then `cancel`.
    Cancel,
    /// A task that submits a task.
    Nested,
    /// A task that panics. To the protocol it is any other task.
    Panic,
    WaitIdle(Limit),
    Resize(usize, usize),
    ShutDown(Shutdown),
    Inspect,
    WaitTerminated(Limit),
}

/// One for each path that a submit can take through the protocol.
const SUBMITS: [Op; 6] = [
    Op::Submit(Form::Execute),
    Op::Submit(Form::Try),
    Op::Submit(Form::Timed(AlwaysTimesOut)),
    Op::Submit(Form::OrRun),
    Op::Submit(Form::Force),
    Op::Nested,
];
/// These take `execute`'s path, and then use the handle.
const HANDLES: [Op; 2] = [Op::Submit(Form::Submit), Op::Cancel];
const OWNERS: [Op; 9] = [
    Op::WaitIdle(Forever),
    Op::WaitIdle(AlwaysTimesOut),
    Op::Resize(1, 2),
    Op::Resize(0, 1),
    Op::ShutDown(Shutdown::Drain),
    Op::ShutDown(Shutdown::Now),
    Op::Inspect,
    Op::WaitTerminated(AlwaysTimesOut),
    Op::WaitTerminated(Forever),
];

impl Op {
    pub fn apply(self, rig: &Rig) {
        match self {
            Self::Submit(form) => rig.submit(form, || ()).map_or((), |accepted| accepted.join()),
            Self::Cancel => _ = rig.submit(Form::Submit, || ()).map(|accepted| accepted.cancel()),
            Self::Nested => {
                let inner = rig.clone();
                _ = rig.submit(Form::Execute, move || _ = inner.submit(Form::Execute, || ()));
            }
            Self::WaitIdle(limit) => _ = rig.wait_idle(limit),
            Self::Resize(core, max) => rig.resize(core, max),
            Self::Panic => _ = rig.submit(Form::Execute, crash),
            Self::ShutDown(how) => _ = rig.shut_down(how),
            Self::Inspect => {
                let (state, stats) = (rig.pool.state(), rig.pool.stats());
                let left = stats.workers + stats.active + stats.queued;
                assert!(state < State::Terminated || left == 0, "G6: Terminated, with {stats:?}");
                assert!(stats.active <= stats.workers, "G5: stats are not one snapshot");
            }
            Self::WaitTerminated(limit) => _ = rig.wait_terminated(limit),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Start {
    /// No worker yet.
    Lazy,
    /// The worker is asleep, and the queue has no capacity.
    Idle,
    /// The same, but the worker is about to finish a task.
    Busy,
    /// The queue is full, and the worker is about to finish its task.
    Full,
    /// The worker's keep-alive is about to pass.
    Retiring,
}

fn race((start, (first, second)): (Start, (Op, Op))) {
    let rig = match start {
        Start::Lazy => Rig::idle(fixed(1, 1).prestart(false)),
        Start::Idle => Rig::idle(fixed(1, 0)),
        Start::Busy => Rig::finishing(fixed(1, 0), 1, 0),
        Start::Full => Rig::finishing(fixed(1, 1), 1, 1),
        Start::Retiring => Rig::retiring(pool(0, 1, 1), 1),
    };
    let other = rig.spawn(move |rig| second.apply(rig));
    // Someone has to end a wait for termination. It is the last operation, so it comes second.
    if first != Op::WaitTerminated(Forever) {
        first.apply(&rig);
    }
    if second == Op::WaitTerminated(Forever) && !matches!(first, Op::ShutDown(_)) {
        rig.shut_down(Shutdown::Drain);
    }
    if first == Op::WaitTerminated(Forever) {
        first.apply(&rig);
    }
    other();
    rig.settle();
}

pub fn scenarios() -> Vec<Scenario> {
    let row = |start: Start, part: &str, firsts: &[Op]| {
        let ops = [&HANDLES[..], &SUBMITS, &OWNERS].concat();
        let place = |op| ops.iter().position(|&other| other == op);
        let mut pairs = product(firsts, &ops);
        pairs.retain(|&(first, second)| place(first) <= place(second));
        // With a backlog this starts a second worker, which is beyond a one-worker pool.
        pairs.retain(|&(a, b)| start != Start::Full || ![a, b].contains(&Op::Resize(1, 2)));
        let name = format!("{start:?}-{part}").to_lowercase();
        let guarantees = if part == "handles" {
            "G2 G1 G3 G4 G5 G6 G7 G8 G9 G13 G14"
        } else {
            "G2 G1 G3 G4 G5 G6 G7 G8 G9 G13"
        };
        Scenario::each(&name, guarantees, product(&[start], &pairs), race).waits(0)
    };
    let mut rows = Vec::new();
    for start in [Start::Lazy, Start::Idle, Start::Busy, Start::Full, Start::Retiring] {
        let handles = row(start, "handles", &HANDLES);
        let submits = row(start, "submits", &SUBMITS);
        let owners = row(start, "owners", &OWNERS);
        rows.extend(match start {
            Start::Lazy | Start::Idle => {
                [handles.large().deep(0), submits.deep(1), owners.waits(1)]
            }
            // A worker that is already moving makes three threads from the first step.
            Start::Busy => [handles.large(), submits, owners],
            Start::Full => [handles.large(), submits, owners.large().deep(0)],
            Start::Retiring => [handles.large(), submits.large().deep(0), owners.large().deep(0)],
        });
    }
    rows
}
