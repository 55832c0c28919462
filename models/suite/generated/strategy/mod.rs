//! How programs are drawn.
//!
//! If every program drew on every operation, nearly all would shut down early and none would fill a
//! long queue. So each batch of programs has a `Mix` of its own, which leaves some kinds of
//! operation out and favours others. This is swarm testing.

mod ops;
mod pools;
mod spelling;

use std::sync::Arc;
use std::time::Duration;

use harness::{LONG, Locals, SHORT};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

use crate::program::*;
use ops::closed_latch;

const LATCHES: usize = 3;
/// `SHORT` runs out in every wait. `LONG` does so as a fault, or in a pause between rounds.
const LIMITS: [Duration; 5] = [LONG, LONG, SHORT, Duration::ZERO, Duration::MAX];

/// The most that a program has of each thing.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub pools: usize,
    pub workers: usize,
    pub capacity: usize,
    pub rounds: usize,
    pub callers: usize,
    /// Operations by one caller.
    pub ops: usize,
    /// Tasks from one operation.
    pub burst: usize,
}

/// What a search dwells on. Some faults need several rare things in one program.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Theme {
    Everything,
    /// Threads that come and go, and whose wrappers, hooks and destructors call the pool.
    Threads,
    /// Jobs that are cancelled and joined while they change pools, or while a queue loses them.
    Handles,
    /// Pools that are dropped with work under way, often by their own tasks and hooks.
    Drops,
    /// Queues of large tasks that outgrow their storage, and shrink while more tasks wait or arrive.
    Spikes,
    /// Threads that retire and are slow to end, while others start and stop.
    Endings,
    /// Pools that G15 covers, with few of its exceptions.
    Fixed,
    /// Users' queues that panic, while they hold what withdrawn jobs have left, or after a spike.
    Queues,
}

/// A size, and a weight for each kind of operation.
#[derive(Clone, Debug)]
pub struct Mix {
    size: Size,
    theme: Theme,
    /// The size of a pool that the theme has made fixed.
    fixed_workers: usize,
    submits: u32,
    bursts: u32,
    maps: u32,
    handles: u32,
    latches: u32,
    queries: u32,
    waits: u32,
    resizes: u32,
    shutdowns: u32,
    /// These five are weighed against 4 for a plain task, thread or disposal.
    blocked_tasks: u32,
    slow_code: u32,
    nested_calls: u32,
    faults: u32,
    resubmits: u32,
}

/// Where an operation is, which limits what it may be.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Caller,
    /// A task or a worker's hook, with this many levels of tasks that make calls below it.
    Inside(usize),
    /// `spawn_with` or a thread-local's destructor, which wait for no task but one that they run.
    Edge,
}

pub fn mixes(size: Size, theme: Theme) -> impl Strategy<Value = Mix> {
    let weights = prop::array::uniform14(select(&[0, 0, 1, 4][..]));
    (weights, 1..=size.workers)
        .prop_map(move |([a, b, c, d, e, f, g, h, i, j, k, l, m, n], fixed_workers)| Mix {
            size,
            theme,
            fixed_workers,
            submits: 4 + a,
            bursts: b,
            maps: c / 2,
            handles: 2 * d,
            latches: e,
            queries: f,
            waits: g,
            resizes: h,
            shutdowns: i.min(2),
            blocked_tasks: 2 * j,
            slow_code: n,
            nested_calls: k,
            faults: l,
            resubmits: 2 * m,
        })
        .prop_map(Mix::with_its_theme)
}

/// One of the choices that have any weight. It shrinks toward the first.
fn weighted<T: std::fmt::Debug + 'static>(
    choices: impl IntoIterator<Item = (u32, BoxedStrategy<T>)>,
) -> BoxedStrategy<T> {
    Union::new_weighted(choices.into_iter().filter(|(weight, _)| *weight > 0).collect()).boxed()
}

fn limit() -> impl Strategy<Value = Duration> {
    select(&LIMITS[..])
}

impl Mix {
    fn with_its_theme(self) -> Self {
        match self.theme {
            Theme::Everything => self,
            Theme::Threads => Self { nested_calls: 8, faults: 3, maps: 0, ..self },
            Theme::Handles => Self {
                handles: 12,
                resubmits: 16,
                blocked_tasks: 4,
                slow_code: 3,
                resizes: 0,
                ..self
            },
            Theme::Spikes => Self { bursts: 8, blocked_tasks: 4, latches: 4, resizes: 3, ..self },
            Theme::Endings => Self {
                slow_code: 6,
                nested_calls: 6,
                resizes: 2,
                shutdowns: 1,
                blocked_tasks: 1,
                faults: self.faults.max(2),
                latches: self.latches.min(1),
                ..self
            },
            Theme::Fixed => Self {
                faults: 0,
                maps: 0,
                shutdowns: self.shutdowns.max(1),
                handles: self.handles.min(2),
                ..self
            },
            Theme::Queues => Self {
                bursts: 8,
                blocked_tasks: 4,
                handles: 10,
                latches: 3,
                shutdowns: 2 * self.shutdowns,
                nested_calls: self.nested_calls.min(1),
                ..self
            },
            Theme::Drops => Self {
                shutdowns: 4,
                nested_calls: 8,
                blocked_tasks: 4,
                handles: 6,
                faults: 2,
                ..self
            },
        }
    }

    pub fn programs(&self) -> impl Strategy<Value = Program> + use<> {
        let Size { pools, rounds, callers, ops, .. } = self.size;
        let callers = vec(vec(self.op(Place::Caller), 1..=ops), 1..=callers);
        let pause = select(&[Pause::None, Pause::None, Pause::Brief, Pause::Long][..]);
        let unwinds = prop::bool::weighted(f64::from(self.faults) / 20.0);
        let round = (callers, unwinds, pause).prop_map(|(callers, unwinds, then)| Round {
            callers,
            unwinds,
            then,
        });
        let pools: Vec<_> = (0..pools).map(|pool| self.settings(pool)).collect();
        let disorder = u32::from(self.theme != Theme::Fixed);
        let locals = weighted([
            (3, Just(Locals::Orderly).boxed()),
            (disorder, Just(Locals::Shuffled).boxed()),
        ]);
        let latches = vec(prop_oneof![20 => 1..=2usize, 1 => Just(0)], LATCHES);
        (self.opening(), vec(round, 1..=rounds), pools, latches, locals).prop_map(
            |(opening, rounds, pools, latches, locals)| {
                let rounds = opening.into_iter().chain(rounds).collect();
                Program { locals, pools, latches, rounds }.without_cycles()
            },
        )
    }

    /// A first round that leaves a backlog of jobs with handles, if the theme needs one.
    fn opening(&self) -> BoxedStrategy<Option<Round>> {
        if self.theme != Theme::Queues {
            return Just(None).boxed();
        }
        let backlog = (closed_latch(), 1..=self.size.burst).prop_map(|(wait, times)| {
            let task = Arc::new(Script { ops: vec![wait], ..Script::default() });
            let (form, disposal) = (Form::Submit(Patience::Try), Disposal::Drop);
            let submit = Op::Submit { pool: 0, form, task, times, disposal };
            Round { callers: vec![vec![submit]], unwinds: false, then: Pause::None }
        });
        option::weighted(0.8, backlog).boxed()
    }
}
