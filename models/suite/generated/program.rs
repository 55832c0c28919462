//! What a generated program is: pools, latches, and rounds of concurrent calls.
//!
//! Every program is legal, and can be brought to an end. One that blocks for a good reason, such as
//! a closed latch, is left blocked from round to round: that is how pools get full.

use std::sync::Arc;
use std::time::Duration;

use harness::Locals;
use selvedge::Growth;

#[derive(Clone, Debug)]
pub struct Program {
    pub locals: Locals,
    pub pools: Vec<Settings>,
    /// The count that each latch starts with.
    pub latches: Vec<usize>,
    pub rounds: Vec<Round>,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub core: usize,
    pub max: usize,
    pub capacity: Option<usize>,
    pub growth: Growth,
    pub launch: Launch,
    pub keep_alive: Duration,
    pub queue: Order,
    pub spawner: Spawner,
    pub hooks: Hooks,
    /// Calls that `on_panic` makes on this pool, the first time that it runs.
    pub on_panic: Vec<Op>,
    /// What the pool's first threads do, in the order of their spawns. Later ones only work.
    pub lives: Vec<Life>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Launch {
    Prestart,
    Lazy,
    Inline,
}

/// The kind of queue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Fifo,
    /// A user's own queue.
    Stack,
    /// A stack whose `pop` panics every other time, before it has changed anything.
    FlakyStack,
    /// A `BinaryHeap` of a user's own task type.
    Heap,
    Ranked,
}

/// Who makes the pool's threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spawner {
    /// The pool has no `spawn_with`, so a spawn can only succeed or fail.
    Os,
    User,
}

/// Whether the pool has a start hook and a stop hook.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hooks {
    Unset,
    Set,
}

/// The user's code around one worker.
#[derive(Clone, Debug, Default)]
pub struct Life {
    pub fault: Option<Fault>,
    /// Calls made by `spawn_with`.
    pub on_spawn: Vec<Op>,
    pub on_start: Vec<Op>,
    pub on_stop: Vec<Op>,
    /// Calls made by the destructor of a thread-local that the start hook sets.
    pub on_exit: Vec<Op>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    SpawnFails,
    SpawnPanics,
    /// The thread starts, and drops the worker's body instead of calling it.
    BodyDropped,
    StartHookPanics,
    StopHookPanics,
}

/// Threads that start together. The round is over when every thread is blocked or has ended.
#[derive(Clone, Debug)]
pub struct Round {
    pub callers: Vec<Vec<Op>>,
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
    },
    Map {
        pool: usize,
        task: Arc<Script>,
        shape: MapShape,
    },
    Pool(usize, PoolOp),
    /// Acts on the nth newest of the handles, which all threads share. With none, it does nothing.
    Handle(usize, HandleOp),
    Latch(usize, LatchOp),
    StopRequested,
}

#[derive(Clone, Copy, Debug)]
pub struct MapShape {
    pub items: usize,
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
}

/// A priority. Comparing `None` panics, as a NaN does under `partial_cmp().unwrap()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(pub Option<u8>);

impl Default for Key {
    fn default() -> Self {
        Self(Some(0))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Returns,
    Panics,
    /// It returns if it is run, and its destructor panics if it is not.
    PanicsIfDropped,
}

/// The ways to give a pool a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Execute(Patience),
    Submit(Patience),
    OrRun,
    Force(Disposal),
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
}

/// A wait's limit is `None` for the form that takes none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PoolOp {
    Stats,
    State,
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
    Wait(Duration),
    Poll,
    Drop,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LatchOp {
    Wait(Option<Duration>),
    CountDown,
    Count,
}

impl Program {
    /// Where thread-locals are disorderly, a spawn may wait for any of their destructors (G9). So
    /// those must not wait for a latch, nor submit if that could wait for a hook.
    pub fn without_slow_destructors(mut self) -> Self {
        let is_quick = |life: &Life| {
            [&life.on_spawn, &life.on_start, &life.on_stop].iter().all(|ops| ops.is_empty())
        };
        let may_submit = self.pools.iter().flat_map(|pool| &pool.lives).all(is_quick);
        for life in self.pools.iter_mut().flat_map(|pool| &mut pool.lives) {
            life.on_exit.retain(|op| match op {
                Op::Latch(..) => false,
                Op::Submit { .. } => may_submit,
                _ => true,
            });
        }
        self
    }
}

impl Form {
    /// The nearest form that a pool with this queue has.
    pub fn on(self, queue: Order) -> Self {
        match self {
            Self::Force(_) if queue != Order::Fifo => Self::Execute(Patience::Try),
            form => form,
        }
    }

    pub fn patience(self) -> Patience {
        match self {
            Self::Execute(patience) | Self::Submit(patience) => patience,
            Self::OrRun | Self::Force(_) => Patience::Try,
        }
    }
}

impl Order {
    pub fn has_keys(self) -> bool {
        matches!(self, Self::Heap | Self::Ranked)
    }

    pub fn has_map(self) -> bool {
        !self.has_keys()
    }
}

impl Fault {
    pub fn prevents_start(self) -> bool {
        self != Self::StopHookPanics
    }
}

impl Settings {
    /// The life of the pool's nth thread.
    pub fn life(&self, nth: usize) -> Life {
        let mut life = self.lives.get(nth).cloned().unwrap_or_default();
        if self.spawner == Spawner::Os {
            life.on_spawn.clear();
            life.fault.take_if(|fault| matches!(fault, Fault::SpawnPanics | Fault::BodyDropped));
        }
        if self.hooks == Hooks::Set {
            return life;
        }
        let in_hook =
            |fault: &Fault| matches!(fault, Fault::StartHookPanics | Fault::StopHookPanics);
        let fault = life.fault.filter(|fault| !in_hook(fault));
        Life { fault, on_spawn: life.on_spawn, ..Life::default() }
    }
}
