//! What a generated program is: pools, latches, and rounds of concurrent calls.
//!
//! Every program is legal, and can be brought to an end. One that blocks for a good reason, such as
//! a closed latch, is left blocked from round to round: that is how pools get full.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use harness::Locals;

pub use crate::queues::{Flaw, Key};
pub use crate::settings::*;

#[derive(Clone, Debug)]
pub struct Program {
    pub locals: Locals,
    pub pools: Vec<Settings>,
    /// The count that each latch starts with.
    pub latches: Vec<usize>,
    pub rounds: Vec<Round>,
}

/// Threads that start together. The round is over when every thread is blocked or has ended.
#[derive(Clone, Debug)]
pub struct Round {
    pub callers: Vec<Vec<Op>>,
    /// Whether each makes its calls from a destructor, while it unwinds.
    pub unwinds: bool,
    pub then: Pause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pause {
    /// No time passes.
    None,
    /// More than half of a long limit passes.
    Brief,
    /// Time passes until no timed wait is left.
    Long,
}

#[derive(Clone, Debug)]
pub enum Op {
    Submit {
        pool: usize,
        form: Form,
        task: Arc<Script>,
        times: usize,
        /// For each task that is refused or displaced.
        disposal: Disposal,
    },
    Map {
        pool: usize,
        task: Arc<Script>,
        shape: MapShape,
    },
    Pool(usize, PoolOp),
    /// Acts on the nth newest of the handles, which all threads share. With none, it does nothing.
    Handle(usize, HandleOp),
    /// Cancels through each of these handles, which can leave enough in a queue for a sweep.
    CancelEach(Range<usize>),
    Latch(usize, LatchOp),
    StopRequested,
    /// Disposes of every job that a task has kept.
    Kept(Disposal),
}

#[derive(Clone, Copy, Debug)]
pub struct MapShape {
    pub items: usize,
    /// Only the items at multiples of this follow the script. The others are empty, and may overtake them.
    pub stride: usize,
    pub window: Option<usize>,
    /// The map is dropped once it has yielded this many, unless the pool has refused an item.
    pub results: Option<usize>,
}

/// What a task does.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub key: Key,
    pub ops: Vec<Op>,
    pub ending: Ending,
    pub manner: Manner,
    /// Calls made by the destructor of its captures, in `cancel`.
    pub if_cancelled: Vec<Op>,
    /// The destructor of its result or of its panic's payload, unless a caller is given that.
    pub remains: Callback,
}

/// A piece of the user's code.
#[derive(Clone, Debug, Default)]
pub struct Callback {
    pub calls: Vec<Op>,
    pub panics: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Returns,
    Panics,
    /// It returns if it is run, and its destructor panics if it is not.
    PanicsIfDropped,
}

/// What a task of the user's own type does with its job, when it is run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Manner {
    #[default]
    Runs,
    Drops,
    /// Leaves it for an [`Op::Kept`].
    Keeps,
    /// Runs it, but panics in `Task::job`. The pool could not withdraw such a job, so one that has a
    /// handle is simply run.
    Hides,
}

/// The ways to give a pool a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Execute(Patience),
    Submit(Patience),
    /// `Job::with_handle` and then `execute`. Every thread has the handle meanwhile.
    Shared {
        patience: Patience,
        /// Whether the caller cancels the job first.
        cancel: bool,
    },
    OrRun,
    Force,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    Block,
    Try,
    For(Duration),
}

/// What a caller does with a task that it is handed back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Disposal {
    Drop,
    Run,
    Resubmit(Resubmit),
}

/// What comes back from this submit is dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Resubmit {
    pub pool: usize,
    /// One that makes no handle.
    pub form: Form,
    pub key: Key,
    /// A call on the newest handle, which is often that of the job.
    pub then: Option<HandleOp>,
}

/// A wait's limit is `None` for the form that takes none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolOp {
    Stats,
    State,
    Debug,
    WaitIdle(Option<Duration>),
    WaitTerminated(Option<Duration>),
    Resize {
        core: usize,
        max: usize,
    },
    Shutdown,
    ShutdownNow(Disposal),
    /// Does nothing while another call is using the pool. Calls on a dropped pool do nothing.
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HandleOp {
    Join,
    Cancel,
    IsFinished,
    Debug,
    Wait(Duration),
    Poll,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LatchOp {
    Wait(Option<Duration>),
    CountDown,
    Count,
    Debug,
}

impl Program {
    /// A spawn may wait for the destructor of a wrapper or a C library, and for any where they are
    /// disorderly (G9). So those must run no task, which might wait for that spawn. Their submits may
    /// wait for a start hook, so that one must not map or join a task which may join a thread.
    pub fn without_cycles(mut self) -> Self {
        let is_allowed = |op: &Op| !matches!(op, Op::Pool(_, PoolOp::ShutdownNow(Disposal::Run)));
        let mut awaited = Vec::new();
        for life in self.pools.iter_mut().flat_map(|pool| &mut pool.lives) {
            let if_disorderly = (self.locals != Locals::Orderly).then_some(&mut life.on_exit);
            let destructors = [&mut life.on_wrapper_exit, &mut life.in_c_library];
            for calls in destructors.into_iter().chain(if_disorderly) {
                calls.retain(is_allowed);
                awaited.extend(calls.iter().filter_map(Op::submits_to));
            }
        }
        for pool in awaited {
            for life in &mut self.pools[pool].lives {
                let joins = life.on_start.iter().any(Op::joins_a_handle);
                life.on_start.retain(|op| match op {
                    Op::Submit { .. } if !joins => true,
                    Op::Map { task, .. } | Op::Submit { task, .. } => {
                        !task.ops.iter().any(Op::may_join_a_thread)
                    }
                    _ => true,
                });
            }
        }
        self
    }
}

impl Op {
    fn may_join_a_thread(&self) -> bool {
        self.submits_to().is_some() || matches!(self, Self::Pool(_, PoolOp::Resize { .. }))
    }

    fn joins_a_handle(&self) -> bool {
        match *self {
            Self::Submit { disposal: Disposal::Resubmit(resubmit), .. } => {
                resubmit.then == Some(HandleOp::Join)
            }
            _ => matches!(self, Self::Handle(_, HandleOp::Join)),
        }
    }

    pub fn submits_to(&self) -> Option<usize> {
        match *self {
            Self::Submit { pool, .. } | Self::Map { pool, .. } => Some(pool),
            _ => None,
        }
    }
}

impl Form {
    /// The nearest form that a pool with this queue has.
    pub fn on(self, queue: Order) -> Self {
        match self {
            Self::Force if !queue.is_fifo() => Self::Execute(Patience::Try),
            Self::Submit(patience) if queue.has_labels() => {
                Self::Shared { patience, cancel: false }
            }
            form => form,
        }
    }

    pub fn patience(self) -> Patience {
        match self {
            Self::Execute(patience) | Self::Submit(patience) | Self::Shared { patience, .. } => {
                patience
            }
            Self::OrRun | Self::Force => Patience::Try,
        }
    }
}

impl Disposal {
    /// What becomes of the tasks that such a queue hands back. The history can follow one into
    /// another submit only by its label.
    pub fn from(self, queue: Order) -> Self {
        match self {
            Self::Resubmit(_) if !queue.has_labels() => Self::Drop,
            disposal => disposal,
        }
    }
}
