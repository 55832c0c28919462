//! How operations and tasks are drawn.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::Union;

use super::{LATCHES, Mix, Place, Size, Theme, limit, weighted};
use crate::program::*;
use crate::queues::CLASHING;
use crate::spelling::MOST_WORKERS;

impl Mix {
    /// A task that is submitted from `place`.
    pub(super) fn script(&self, place: Place) -> BoxedStrategy<Arc<Script>> {
        let below = match place {
            Place::Caller => Some(Place::Inside(1)),
            Place::Inside(levels) => levels.checked_sub(1).map(Place::Inside),
            Place::Edge => None,
        };
        let calls = below.map(|place| (self.nested_calls, vec(self.op(place), 1..=3).boxed()));
        let ops = code(4, self.blocked_tasks, calls);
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
            (self.faults, Just(Manner::Hides).boxed()),
        ]);
        (ops, self.key(), ending, manner, destructor, remains)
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

    pub(super) fn resize(&self) -> BoxedStrategy<PoolOp> {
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

    pub(super) fn op(&self, place: Place) -> BoxedStrategy<Op> {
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

pub(super) fn form(place: Place) -> BoxedStrategy<Form> {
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

/// The user's code, with a weight for doing nothing, for being slow, and for making calls. Slow code
/// may go on to make them, in a later round and so on a pool that has changed.
pub(super) fn code(
    empty: u32,
    slow: u32,
    calls: Option<(u32, BoxedStrategy<Vec<Op>>)>,
) -> BoxedStrategy<Vec<Op>> {
    let nothing = Just(Vec::new()).boxed();
    let afterwards = weighted([(6, nothing.clone())].into_iter().chain(calls.clone()));
    let slowly = (closed_latch(), afterwards).prop_map(|(wait, ops)| [vec![wait], ops].concat());
    weighted([(empty, nothing), (slow, slowly.boxed())].into_iter().chain(calls))
}

pub(super) fn closed_latch() -> impl Strategy<Value = Op> {
    (0..LATCHES).prop_map(|latch| Op::Latch(latch, LatchOp::Wait(None)))
}
