//! What surely was, and what may have been, in one pool at each tick.

use std::ops::RangeInclusive;

use harness::Locals;

use super::fates::{Fate, first_unknown_hand_back};
use super::stays::Stay;
use crate::history::*;
use crate::program::{Fault, Form, Key, Launch, PoolOp, Program, Settings};
use crate::queues::CLASHING;
use selvedge::{Reason, State};

pub struct Census<'a> {
    pub history: &'a History,
    pub id: usize,
    pub settings: &'a Settings,
    pub locals: Locals,
    pub stays: Vec<Stay<'a>>,
    pub threads: Vec<(WorkerId, &'a Worker)>,
    /// The calls on the pool itself, other than submits.
    pub calls: Vec<(PoolOp, &'a Call)>,
    /// Each core and max that it was given, and when.
    sizes: Vec<(usize, usize, Span)>,
    /// From here on, a task that was cancelled or joined may have been handed back first.
    pub unknown_hand_back: Tick,
    /// The pool is running before this span, and is not after it.
    pub shutdown: Span,
    /// The same for `shutdown_now` alone.
    pub stop: Span,
    /// After this, it has been offered both of the keys that cannot be compared.
    pub clash: Tick,
}

impl<'a> Census<'a> {
    pub fn new(program: &'a Program, history: &'a History, id: usize) -> Self {
        let threads = history.workers.iter().enumerate().filter(|(_, w)| w.pool == id).collect();
        let calls = history.calls.iter().filter_map(|call| match call.what {
            What::Pool(pool, op) if pool == id => Some((op, call)),
            _ => None,
        });
        let settings = &program.pools[id];
        let built = (settings.core, settings.max, Span { begin: 0, end: 0 });
        let resizes = calls.clone().filter_map(|(op, call)| match op {
            PoolOp::Resize { core, max } if call.answer == Answer::Done => {
                Some((core, max, call.span))
            }
            _ => None,
        });
        let mut census = Self {
            history,
            id,
            settings,
            locals: program.locals,
            stays: Vec::new(),
            threads,
            sizes: [built].into_iter().chain(resizes).collect(),
            calls: calls.collect(),
            unknown_hand_back: first_unknown_hand_back(history),
            shutdown: Span::NEVER,
            stop: Span::NEVER,
            clash: NEVER,
        };
        census.find_stays();
        census.find_shutdowns();
        census.clash = CLASHING.map(|key| census.first_offer(key)).into_iter().fold(0, Tick::max);
        census
    }

    fn first_offer(&self, key: Key) -> Tick {
        let tasks = self.stays.iter().map(|stay| stay.task).filter(|task| task.key == key);
        tasks.map(|task| task.offer.begin).min().unwrap_or(NEVER)
    }

    pub fn is_inline(&self) -> bool {
        self.settings.launch == Launch::Inline
    }

    pub fn capacity(&self) -> usize {
        self.settings.capacity.unwrap_or(usize::MAX / 2)
    }

    /// The call that offered a task.
    pub fn offer(&self, stay: &Stay) -> &'a Call {
        &self.history.calls[stay.task.call]
    }

    /// `None` for an item of a map, or a task that the queue came with.
    pub fn form(&self, stay: &Stay) -> Option<Form> {
        match self.offer(stay).what {
            What::Submit(_, form) => Some(form),
            _ => None,
        }
    }

    pub fn is_own(&self, call: &Call) -> bool {
        call.homes.contains(&self.id)
    }

    /// Whether a call comes from a thread whose body `spawn_with` has dropped, and the pool may have
    /// yet to see that spawn return. Until it does, that start has not failed.
    pub fn may_precede_its_spawn(&self, call: &Call) -> bool {
        let is_unsettled = |t: &Worker| {
            let spawner = t.call.map_or(NEVER, |call| self.history.calls[call].span.end);
            t.fault == Some(Fault::SpawnDropsBody)
                && call.span.begin < spawner.min(self.next_rest(t.spawned))
        };
        self.count_threads(|t| t.thread == Some(call.thread) && is_unsettled(t)) > 0
    }

    pub fn ticks(&self, span: Span) -> RangeInclusive<Tick> {
        span.begin..=span.end.min(self.history.now)
    }

    pub fn last_rest(&self, tick: Tick) -> Tick {
        self.history.last_rest(tick)
    }

    pub fn next_rest(&self, tick: Tick) -> Tick {
        self.history.rests.iter().map(|rest| rest.at).find(|&at| at >= tick).unwrap_or(NEVER)
    }

    /// A tick at which the worker that ran this task had surely not taken it.
    pub fn taken_after(&self, stay: &Stay) -> Tick {
        let began = stay.task.run.begin;
        // A task that runs inside a call may do so while the worker has the next in hand.
        let is_its_workers =
            |other: &&Stay| other.task.worker == stay.task.worker && other.task.within.is_none();
        let by_its_worker = self.stays.iter().filter(is_its_workers);
        let ends = by_its_worker.map(|other| other.task.run.end).filter(|&end| end < began);
        ends.chain([self.last_rest(began), stay.maybe.begin]).max().unwrap_or(0)
    }

    pub fn count_tasks(&self, which: impl Fn(&Stay) -> bool) -> usize {
        self.stays.iter().filter(|stay| which(stay)).count()
    }

    pub fn count_threads(&self, which: impl Fn(&Worker) -> bool) -> usize {
        self.threads.iter().filter(|(_, thread)| which(thread)).count()
    }

    pub fn asked_for_by(&self, call: CallId) -> impl Iterator<Item = (WorkerId, &Worker)> {
        self.threads.iter().copied().filter(move |(_, thread)| thread.call == Some(call))
    }

    pub fn surely_waiting(&self, tick: Tick) -> usize {
        self.count_tasks(|stay| stay.surely.covers(tick))
    }

    pub fn maybe_waiting(&self, tick: Tick) -> usize {
        self.count_tasks(|stay| stay.maybe.covers(tick))
    }

    /// The workers that are in a task.
    pub fn busy(&self, tick: Tick) -> usize {
        self.count_tasks(|stay| stay.fate == Fate::RunByWorker && stay.task.run.covers(tick))
    }

    /// The tasks that the pool may answer for, and that are running on any thread.
    pub fn running(&self, tick: Tick) -> usize {
        let covered = |fate| {
            matches!(fate, Fate::RunByWorker | Fate::RunByJoin | Fate::Rescued | Fate::Spent)
        };
        self.count_tasks(|stay| covered(stay.fate) && stay.task.run.covers(tick))
    }

    /// Exact at a rest.
    pub fn workers(&self, tick: Tick) -> usize {
        self.count_threads(|t| !t.fails_to_start() && t.start.end <= tick && tick < t.stop.begin)
    }

    /// Exact at a rest.
    pub fn starting(&self, tick: Tick) -> usize {
        self.count_threads(|thread| thread.start.covers(tick))
    }

    /// Whether it may have so many workers, counting those to come. A resize asks for its threads
    /// one by one, so nobody sees those that wait behind a slow spawn.
    pub fn may_have_reserved(&self, workers: usize, rest: Tick) -> bool {
        self.workers(rest) + self.starting(rest) >= workers
            || self.count_threads(|t| t.task.is_none() && t.is_being_spawned(rest)) > 0
    }

    /// Exact at a rest.
    pub fn idle(&self, tick: Tick) -> usize {
        self.workers(tick).saturating_sub(self.busy(tick))
    }

    /// An idle worker beyond max may take no task. One stays only while another thread is starting.
    pub fn free(&self, rest: Tick) -> usize {
        self.idle(rest).min(self.bounds_at(rest).max.least.saturating_sub(self.busy(rest)))
    }

    /// The most threads that can have a task in hand, or be about to take one, without having begun
    /// it.
    pub fn maybe_free(&self, tick: Tick) -> usize {
        let alive = |t: &Worker| t.start.begin <= tick && self.last_rest(tick) < t.left();
        self.count_threads(alive) - self.busy(tick)
    }

    /// The most workers that can be taken, or spoken for, by anything other than some tasks. From
    /// outside, a worker is known to be free again only at a rest.
    pub fn most_load(&self, tick: Tick, besides: impl Fn(&Stay) -> bool) -> usize {
        let since = Span { begin: self.last_rest(tick), end: tick + 1 };
        let tasks = self.count_tasks(|stay| {
            let run = if stay.fate == Fate::RunByWorker { stay.task.run } else { Span::NEVER };
            !besides(stay) && (stay.maybe.overlaps(since) || run.overlaps(since))
        });
        let starting =
            |t: &Worker| t.start.covers(since.begin) || t.task.is_none() && t.start.overlaps(since);
        tasks + self.count_threads(starting)
    }

    /// The workers of the last rest that are still there at the next.
    pub fn fewest_workers(&self, span: Span) -> usize {
        let (from, to) = (self.last_rest(span.begin), self.next_rest(span.end));
        self.count_threads(|t| !t.fails_to_start() && t.start.end <= from && to < t.stop.begin)
    }

    pub fn a_start_failed(&self, span: Span) -> bool {
        self.count_threads(|thread| thread.fails_to_start() && thread.start.overlaps(span)) > 0
    }

    /// The first begin and the first end among calls of some kind.
    fn first(&self, which: impl Fn(PoolOp) -> bool) -> Span {
        let spans = self.calls.iter().filter(|(op, _)| which(*op)).map(|(_, call)| call.span);
        spans.fold(Span::NEVER, |a, b| Span { begin: a.begin.min(b.begin), end: a.end.min(b.end) })
    }

    /// When the first call ended that had such an answer.
    fn first_answer(&self, which: impl Fn(&Answer) -> bool) -> Tick {
        let submits = self.stays.iter().map(|stay| self.offer(stay));
        let calls = self.calls.iter().map(|&(_, call)| call).chain(submits);
        calls.filter(|call| which(&call.answer)).map(|call| call.span.end).min().unwrap_or(NEVER)
    }

    /// A shutdown has taken effect once its call has returned, or once any caller has been told.
    fn find_shutdowns(&mut self) {
        let Span { begin, end } =
            self.first(|op| matches!(op, PoolOp::Shutdown | PoolOp::ShutdownNow(_) | PoolOp::Drop));
        let told = self.first_answer(|answer| match *answer {
            Answer::State(state) => state != State::Running,
            Answer::Refused(reason) => reason == Reason::ShutDown,
            _ => false,
        });
        self.shutdown = Span { begin, end: end.min(told.max(begin)).min(self.next_rest(begin)) };

        let Span { begin, end } = self.first(|op| matches!(op, PoolOp::ShutdownNow(_)));
        let told = self.first_answer(|answer| *answer == Answer::State(State::Stop));
        self.stop = Span { begin, end: end.min(told.max(begin)) };
    }

    /// Every core and max that may have been in force during a span.
    pub fn bounds(&self, span: Span) -> Bounds {
        let all = &self.sizes;
        let replaced =
            |old: Span| all.iter().any(|(.., new)| old.end < new.begin && new.end < span.begin);
        let current = all.iter().filter(|(.., set)| set.begin <= span.end && !replaced(*set));
        let cores = current.clone().map(|&(core, ..)| core);
        Bounds { core: Between::of(cores), max: Between::of(current.map(|&(_, max, _)| max)) }
    }

    pub fn bounds_at(&self, tick: Tick) -> Bounds {
        self.bounds(Span { begin: tick, end: tick })
    }

    pub fn resized(&self, span: Span) -> bool {
        let resizes = |op| matches!(op, PoolOp::Resize { .. });
        self.calls.iter().any(|&(op, call)| resizes(op) && call.span.overlaps(span))
    }
}

pub struct Bounds {
    pub core: Between,
    pub max: Between,
}

#[derive(Clone, Copy)]
pub struct Between {
    pub least: usize,
    pub most: usize,
}

impl Between {
    fn of(values: impl Iterator<Item = usize> + Clone) -> Self {
        let (least, most) = values.clone().min().zip(values.max()).expect("some are in force");
        Self { least, most }
    }
}
