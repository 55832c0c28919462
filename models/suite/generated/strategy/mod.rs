//! How programs are drawn.
//!
//! If every program drew on every operation, nearly all would shut down early and none would fill a
//! long queue. So each batch of programs has a `Mix` of its own, which leaves some kinds of
//! operation out and favours others. This is swarm testing.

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
use crate::queues::CLASHING;
use crate::spelling::MOST_WORKERS;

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

fn form(place: Place) -> BoxedStrategy<Form> {
    if place == Place::Edge {
        let tries = select(&[Form::Execute(Patience::Try), Form::Submit(Patience::Try)][..]);
        return prop_oneof![3 => tries, 1 => select(&[Form::OrRun, Form::Force][..])].boxed();
    }
    let shared = (patience(), prop::bool::weighted(0.2));
    prop_oneof![
        4 => patience().prop_map(Form::Submit),
        1 => shared.prop_map(|(patience, cancel)| Form::Shared { patience, cancel }),
        6 => form_for_a_job(),
    ]
    .boxed()
}

fn form_for_a_job() -> impl Strategy<Value = Form> {
    prop_oneof![
        4 => patience().prop_map(Form::Execute),
        1 => Just(Form::OrRun),
        1 => Just(Form::Force),
    ]
}

fn patience() -> impl Strategy<Value = Patience> {
    prop_oneof![
        2 => Just(Patience::Block),
        1 => Just(Patience::Try),
        1 => limit().prop_map(Patience::For),
    ]
}

/// A slow waker needs a poll.
fn handle_op(polls: u32) -> impl Strategy<Value = HandleOp> {
    prop_oneof![
        3 => Just(HandleOp::Join),
        3 => Just(HandleOp::Cancel),
        2 => select(&[HandleOp::IsFinished, HandleOp::Drop, HandleOp::Debug][..]),
        1 + polls => Just(HandleOp::Poll),
        1 => limit().prop_map(HandleOp::Wait),
    ]
}

fn latch_op() -> impl Strategy<Value = LatchOp> {
    prop_oneof![
        4 => Just(LatchOp::CountDown),
        1 => select(&[LatchOp::Count, LatchOp::Debug][..]),
        2 => option::of(limit()).prop_map(LatchOp::Wait),
    ]
}

fn closed_latch() -> impl Strategy<Value = Op> {
    (0..LATCHES).prop_map(|latch| Op::Latch(latch, LatchOp::Wait(None)))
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
        let round = (callers, pause).prop_map(|(callers, then)| Round { callers, then });
        let pools: Vec<_> = (0..pools).map(|pool| self.settings(pool)).collect();
        let disorder = u32::from(self.theme != Theme::Fixed);
        let locals = weighted([
            (3, Just(Locals::Orderly).boxed()),
            (disorder, select(&[Locals::Disorderly, Locals::DisorderlyNewestFirst][..]).boxed()),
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
            Round { callers: vec![vec![submit]], then: Pause::None }
        });
        option::weighted(0.8, backlog).boxed()
    }

    /// A task that is submitted from `place`.
    fn script(&self, place: Place) -> BoxedStrategy<Arc<Script>> {
        let mut ops = vec![
            (4, Just(Vec::new()).boxed()),
            (self.blocked_tasks, vec(closed_latch(), 1).boxed()),
        ];
        let below = match place {
            Place::Caller => Some(Place::Inside(1)),
            Place::Inside(levels) => levels.checked_sub(1).map(Place::Inside),
            Place::Edge => None,
        };
        ops.extend(below.map(|place| (self.nested_calls, vec(self.op(place), 1..=3).boxed())));
        let ending = weighted([
            (12, Just(Ending::Returns).boxed()),
            (self.faults, select(&[Ending::Panics, Ending::PanicsIfDropped][..]).boxed()),
        ]);
        let call = Union::new((0..self.size.pools).map(|pool| self.brief_call(pool)));
        let destructor = weighted([
            (20, Just(Vec::new()).boxed()),
            (3, vec(call, 1).boxed()),
            (self.slow_code, vec(closed_latch(), 1).boxed()),
        ]);
        let remains = (destructor.clone(), prop::bool::weighted(f64::from(self.faults) / 25.0))
            .prop_map(|(calls, panics)| Callback { calls, panics });
        let manner = weighted([
            (40, Just(Manner::Runs).boxed()),
            (self.resubmits, select(&[Manner::Drops, Manner::Keeps][..]).boxed()),
        ]);
        (weighted(ops), self.key(), ending, manner, destructor, remains)
            .prop_map(|(ops, key, ending, manner, if_cancelled, remains)| {
                Arc::new(Script { key, ops, ending, manner, if_cancelled, remains })
            })
            .boxed()
    }

    fn key(&self) -> BoxedStrategy<Key> {
        weighted([
            (40, (0..4u8).prop_map(|key| Key(Some(key))).boxed()),
            (self.faults, Just(Key(None)).boxed()),
            (4 * self.faults, select(&CLASHING[..]).boxed()),
        ])
    }

    fn disposal(&self, place: Place) -> BoxedStrategy<Disposal> {
        let then = option::of(select(&[HandleOp::Cancel, HandleOp::Join][..]));
        let resubmit = (0..self.size.pools, form_for_a_job(), self.key(), then).prop_map(
            |(pool, form, key, then)| Disposal::Resubmit(Resubmit { pool, form, key, then }),
        );
        weighted([
            (4, select(&[Disposal::Drop, Disposal::Run][..]).boxed()),
            (if place == Place::Edge { 0 } else { self.resubmits }, resubmit.boxed()),
        ])
    }

    fn resize(&self) -> BoxedStrategy<PoolOp> {
        let workers = self.size.workers;
        // Loom has room for few threads.
        let vast = (u32::from(workers > 1), (MOST_WORKERS..=MOST_WORKERS + 1).boxed());
        let any = (0..=workers, weighted([(20, (0..=workers + 1).boxed()), vast]));
        let same = Just((self.fixed_workers, self.fixed_workers));
        let keeps_it_fixed = if self.theme == Theme::Fixed { 8 } else { 0 };
        weighted([(1, any.boxed()), (keeps_it_fixed, same.boxed())])
            .prop_map(|(core, max)| PoolOp::Resize { core, max })
            .boxed()
    }

    fn op(&self, place: Place) -> BoxedStrategy<Op> {
        let Size { pools, burst, .. } = self.size;
        // A burst of tasks that each make a burst would be too many.
        let burst = if place == Place::Caller { burst } else { burst.min(3) };
        let script = self.script(place);
        let disposal = self.disposal(place);
        let if_refused = match place {
            Place::Edge => Just(Disposal::Drop).boxed(),
            _ => prop_oneof![1 => Just(Disposal::Drop), 2 => disposal.clone()].boxed(),
        };
        let submit = |most: usize| {
            (0..pools, form(place), script.clone(), 1..=most, if_refused.clone())
                .prop_map(|(pool, form, task, times, disposal)| Op::Submit {
                    pool,
                    form,
                    task,
                    times,
                    disposal,
                })
                .boxed()
        };
        let on_pool = |op: BoxedStrategy<PoolOp>| {
            (0..pools, op).prop_map(|(pool, op)| Op::Pool(pool, op)).boxed()
        };
        let query = select(&[PoolOp::Stats, PoolOp::State, PoolOp::Debug][..]);
        let drops = match self.theme {
            Theme::Drops => 20,
            Theme::Queues => 8,
            _ => 1,
        };
        let shutdown = prop_oneof![
            2 => Just(PoolOp::Shutdown),
            3 => disposal.clone().prop_map(PoolOp::ShutdownNow),
            drops => Just(PoolOp::Drop),
        ];
        let mut ops = vec![
            (self.submits, submit(1)),
            (self.queries, on_pool(query.boxed())),
            (self.resizes, on_pool(self.resize())),
            (self.shutdowns, on_pool(shutdown.boxed())),
        ];
        if place != Place::Edge {
            let wait = prop_oneof![
                2 => option::of(limit()).prop_map(PoolOp::WaitIdle),
                1 => option::of(limit()).prop_map(PoolOp::WaitTerminated),
            ];
            let (window, results) = (option::of(0..=4usize), option::weighted(0.4, 1..=2usize));
            let shape = (0..=burst, 1..=3usize, window, results).prop_map(
                |(items, stride, window, results)| MapShape { items, stride, window, results },
            );
            let map = (0..pools, script.clone(), shape).prop_map(|(pool, mut task, shape)| {
                // The panic would reach the caller, or not, as the map or a worker drops the result.
                Arc::make_mut(&mut task).remains.panics = false;
                Op::Map { pool, task, shape }
            });
            let nth = prop_oneof![Just(0), 0..=burst];
            let nths = (0..=burst / 2, 1..=burst).prop_map(|(first, count)| first..first + count);
            ops.extend([
                (self.handles * self.bursts / 16, nths.prop_map(Op::CancelEach).boxed()),
                (self.bursts, submit(burst)),
                (self.waits, on_pool(wait.boxed())),
                (
                    self.handles,
                    (nth, handle_op(self.slow_code)).prop_map(|(n, op)| Op::Handle(n, op)).boxed(),
                ),
                (
                    self.latches,
                    (0..LATCHES, latch_op()).prop_map(|(n, op)| Op::Latch(n, op)).boxed(),
                ),
                (self.shutdowns, Just(Op::StopRequested).boxed()),
                (self.maps, map.boxed()),
            ]);
        }
        if place == Place::Caller {
            ops.push((self.resubmits / 8, disposal.prop_map(Op::Kept).boxed()));
        }
        weighted(ops)
    }
}
