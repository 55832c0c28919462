//! A program's pools: how each is set up, and the user's code around it.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use crate::program::{Callback, Op, Script};
use crate::queues::Flaw;
use crate::spelling::Spelling;
use selvedge::Growth;

#[derive(Clone, Debug)]
pub struct Settings {
    pub core: usize,
    pub max: usize,
    pub capacity: Option<usize>,
    pub growth: Growth,
    pub launch: Launch,
    pub keep_alive: Duration,
    pub stack_size: Option<usize>,
    /// How the builder is told all of the above.
    pub spelling: Spelling,
    pub queue: Order,
    /// The tasks that the queue holds before the build, in the order in which they come out.
    pub held: Vec<Held>,
    /// Whether a task of the user's type panics in its destructor, if its job has been withdrawn.
    pub shells_panic: bool,
    pub spawner: Spawner,
    /// Once the pools are built, a spawn fails while the program has this many unjoined workers.
    pub stacks: Option<usize>,
    pub hooks: Hooks,
    /// Calls that `on_panic` makes on this pool, the first time that it runs.
    pub on_panic: Vec<Op>,
    /// What the waker of one of the pool's handles does.
    pub on_wake: Callback,
    /// What the pool's first threads do, in the order of their spawns. Later ones only work.
    pub lives: Vec<Life>,
}

#[derive(Clone, Debug)]
pub struct Held {
    pub script: Arc<Script>,
    pub has_handle: bool,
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
    /// The default queue, with a task type of the user's: a small one, and a large one.
    TypedFifo,
    BulkyFifo,
    /// A user's own queue, of jobs and of the large type.
    Stack(Flaw),
    TypedStack(Flaw),
    /// A `BinaryHeap` of the small type.
    Heap,
    /// A `RankedPool`, with a small key and with a large one. Neither can order every pair.
    Ranked,
    BulkyRanked,
}

/// Who makes the pool's threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spawner {
    /// The pool has no `spawn_with`, so a spawn can only succeed or fail.
    Os,
    User,
}

/// Which hooks the pool has.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hooks {
    pub start: bool,
    pub stop: bool,
    pub panic: bool,
}

/// The user's code around one worker.
#[derive(Clone, Debug, Default)]
pub struct Life {
    pub fault: Option<Fault>,
    /// Whether a `spawn_with` that fails or panics has first made a thread, which calls the body.
    pub fails_late: bool,
    /// Calls made by `spawn_with`.
    pub on_spawn: Vec<Op>,
    /// Calls made on the new thread by a wrapper from `spawn_with`.
    pub before_body: Vec<Op>,
    pub after_body: Vec<Op>,
    pub on_start: Vec<Op>,
    pub on_stop: Vec<Op>,
    /// Calls made by the destructor of a thread-local that the start hook sets. If the thread
    /// runs none, its first task does.
    pub on_exit: Vec<Op>,
    /// The same for one that the wrapper sets.
    pub on_wrapper_exit: Vec<Op>,
    /// Calls made by a C library's destructor, which runs after all of Rust's.
    pub in_c_library: Vec<Op>,
    /// Whether all of these calls come from a task that is run in place, by an inline pool.
    pub is_in_a_task: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    SpawnFails(ErrorKind),
    SpawnPanics,
    /// The thread starts, and drops the worker's body instead of calling it.
    BodyDropped,
    /// `spawn_with` drops the body itself, and returns a thread all the same.
    SpawnDropsBody,
    StartHookPanics,
    StopHookPanics,
    /// The wrapper panics, once the worker's body has returned.
    WrapperPanics,
}

impl Order {
    pub fn has_keys(self) -> bool {
        self == Self::Heap || self.is_ranked()
    }

    pub fn is_ranked(self) -> bool {
        matches!(self, Self::Ranked | Self::BulkyRanked)
    }

    pub fn has_map(self) -> bool {
        matches!(self, Self::Fifo | Self::Stack(_))
    }

    pub fn is_fifo(self) -> bool {
        matches!(self, Self::Fifo | Self::TypedFifo | Self::BulkyFifo)
    }

    /// Whether a task that is handed back says which it is.
    pub fn has_labels(self) -> bool {
        matches!(self, Self::TypedFifo | Self::BulkyFifo | Self::TypedStack(_) | Self::Heap)
    }

    pub fn flaw(self) -> Flaw {
        match self {
            Self::Stack(flaw) | Self::TypedStack(flaw) => flaw,
            _ => Flaw::None,
        }
    }

    /// Whether it may panic under the pool's lock.
    pub fn may_panic(self) -> bool {
        self.flaw() != Flaw::None || self.is_ranked()
    }

    pub fn loses_tasks(self) -> bool {
        matches!(self.flaw(), Flaw::LosesAfter(_) | Flaw::SticksAfter(_))
    }
}

impl Fault {
    pub fn prevents_start(self) -> bool {
        self.error().is_some()
    }

    /// What a submit or a build is told of a start that fails in this way.
    pub fn error(self) -> Option<ErrorKind> {
        match self {
            Self::SpawnFails(kind) => Some(kind),
            Self::StopHookPanics | Self::WrapperPanics => None,
            _ => Some(ErrorKind::Other),
        }
    }
}

impl Life {
    /// The calls that are made once the thread has stopped.
    pub fn last_calls(&self) -> impl Iterator<Item = &Op> {
        let Self { after_body, on_exit, on_wrapper_exit, in_c_library, .. } = self;
        [after_body, on_exit, on_wrapper_exit, in_c_library].into_iter().flatten()
    }
}

impl Settings {
    /// How many threads a build starts before it looks at the queue's tasks.
    pub fn prestarted(&self) -> usize {
        if self.launch == Launch::Prestart { self.core } else { 0 }
    }

    /// The life of the pool's nth thread, without the parts that the pool has no place for.
    pub fn life(&self, nth: usize) -> Life {
        use Fault::*;
        let mut life = self.lives.get(nth).cloned().unwrap_or_default();
        if self.spawner == Spawner::Os {
            (life.on_spawn, life.before_body, life.after_body, life.on_wrapper_exit) =
                Default::default();
            life.fault
                .take_if(|it| !matches!(it, SpawnFails(_) | StartHookPanics | StopHookPanics));
            life.fails_late = false;
        }
        if !self.hooks.start {
            life.on_start.clear();
            life.fault.take_if(|fault| *fault == StartHookPanics);
        }
        if !self.hooks.stop {
            life.on_stop.clear();
            life.fault.take_if(|fault| *fault == StopHookPanics);
        }
        // Only a stop hook shows that a worker has left before it joins another.
        if self.spawner == Spawner::Os && !self.hooks.stop {
            life.in_c_library.clear();
        }
        // A thread that does not call its body may get this far before its spawn has returned, and
        // cannot tell whether it is the pool's own yet.
        if matches!(life.fault, Some(BodyDropped | SpawnDropsBody)) {
            for calls in [&mut life.after_body, &mut life.on_wrapper_exit, &mut life.in_c_library] {
                calls.retain(|op| matches!(op, Op::Latch(..)));
            }
        }
        life
    }
}
