//! What surely was, and what may have been, in one pool at each tick.

use std::ops::RangeInclusive;

use crate::history::*;
use crate::program::{Form, HandleOp, Launch, PoolOp, Settings};

/// What became of a task.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    Refused,
    RunByWorker,
    /// By `execute_or_run`, or by any submit to an inline pool.
    RunBySubmitter,
    RunByJoin,
    /// A start hook queued it, every start then failed, and the last to fail ran it.
    Rescued,
    Cancelled,
    /// By this call of `shutdown_now` or `force_execute`.
    HandedBack(CallId),
    /// It never ran, and nobody cancelled it or was given it back.
    Lost,
}

pub fn fate(history: &History, id: TaskId) -> Fate {
    let task = &history.tasks[id];
    let ran = task.run.begin != NEVER;
    let within = task.within.map(|call| history.calls[call].what);
    let by_failed_thread =
        task.worker.is_some_and(|worker| history.workers[worker].fails_to_start());
    let in_its_offer = task.within == Some(task.call);
    let on_own_thread = history.calls[task.call].homes.contains(&task.pool);
    match within {
        _ if task.refusal.is_some() => Fate::Refused,
        Some(What::Dispose(call, _)) => Fate::HandedBack(call),
        Some(What::Handle(of, HandleOp::Cancel)) if of == id && !ran => Fate::Cancelled,
        Some(What::Map(_)) if in_its_offer && !ran => Fate::Cancelled,
        _ if !ran => Fate::Lost,
        Some(What::Handle(of, HandleOp::Join)) if of == id => Fate::RunByJoin,
        Some(What::Map(_)) if in_its_offer && on_own_thread => Fate::RunByJoin,
        Some(_) if in_its_offer => Fate::RunBySubmitter,
        Some(_) => Fate::Rescued,
        None if by_failed_thread => Fate::Rescued,
        None => Fate::RunByWorker,
    }
}

/// A task may be handed back, and then be cancelled or joined before its new owner looks at it.
fn first_unknown_hand_back(History { calls, tasks, .. }: &History) -> Tick {
    let unknown = calls.iter().enumerate().filter_map(|(id, call)| match call.what {
        What::Dispose(of, _) if tasks.iter().all(|task| task.within != Some(id)) => Some(of),
        _ => None,
    });
    unknown.map(|call| calls[call].span.begin).min().unwrap_or(NEVER)
}

/// A task, with its time in the pool before anyone ran it.
pub struct Stay<'a> {
    pub id: TaskId,
    pub task: &'a Task,
    pub fate: Fate,
    pub surely: Span,
    pub maybe: Span,
    /// Whether its submit asked for a thread, which carries it past the queue.
    pub carried: bool,
    /// Whether it surely stayed the pool's own until its fate was decided.
    pub kept: bool,
}

pub struct Census<'a> {
    pub history: &'a History,
    pub id: usize,
    pub settings: &'a Settings,
    pub stays: Vec<Stay<'a>>,
    pub threads: Vec<(WorkerId, &'a Worker)>,
    /// The calls on the pool itself, other than submits.
    pub calls: Vec<(PoolOp, &'a Call)>,
    /// From here on, a task that was cancelled or joined may have been handed back first.
    unknown_hand_back: Tick,
}

impl<'a> Census<'a> {
    pub fn new(history: &'a History, id: usize, settings: &'a Settings) -> Self {
        let threads = history.workers.iter().enumerate().filter(|(_, w)| w.pool == id).collect();
        let calls = history.calls.iter().filter_map(|call| match call.what {
            What::Pool(pool, op) if pool == id => Some((op, call)),
            _ => None,
        });
        let (calls, unknown_hand_back) = (calls.collect(), first_unknown_hand_back(history));
        let mut census =
            Self { history, id, settings, stays: Vec::new(), threads, calls, unknown_hand_back };
        let tasks = (0..history.tasks.len()).filter(|&task| history.tasks[task].pool == id);
        census.stays = tasks.map(|task| census.stay(task)).collect();
        census
    }

    fn stay(&self, id: TaskId) -> Stay<'a> {
        let (task, fate) = (&self.history.tasks[id], fate(self.history, id));
        let span = |call: CallId| self.history.calls[call].span;
        let within = task.within.map_or(Span::NEVER, span);
        let carried = self.threads.iter().any(|(_, thread)| thread.task == Some(id));
        // What a failing thread queues may be taken out for it to run, and be cancelled or joined
        // first.
        let is_own = self.is_own(&self.history.calls[task.call]);
        let unseen_exit =
            if is_own && self.a_start_failed(task.offer) { 0 } else { self.unknown_hand_back };
        // The first tick at which it may have left, and the first by which it surely had.
        let (earliest, latest) = match fate {
            Fate::Refused | Fate::RunBySubmitter if carried => {
                (0, task.offer.end.min(task.run.begin))
            }
            Fate::Refused | Fate::RunBySubmitter => (0, 0),
            Fate::RunByWorker | Fate::Lost => (task.run.begin, task.run.begin),
            Fate::RunByJoin => (within.begin.min(unseen_exit), task.run.begin),
            Fate::Rescued => (0, task.run.begin),
            Fate::Cancelled => (within.begin.min(unseen_exit), within.end),
            Fate::HandedBack(call) => (span(call).begin, span(call).end),
        };
        // A submit that is blocked at a rest has not been accepted, unless it waits for its thread.
        let is_submit = matches!(self.history.calls[task.call].what, What::Submit(..));
        let blocked_until = self.last_rest(task.offer.end.min(task.run.begin)) + 1;
        let offered = task.offer.begin.max(if is_submit && !carried { blocked_until } else { 0 });
        let surely = Span { begin: task.offer.end, end: earliest };
        let maybe = Span { begin: offered, end: latest };
        let kept = match fate {
            Fate::HandedBack(_) => false,
            Fate::RunByJoin | Fate::Cancelled => latest <= unseen_exit,
            _ => true,
        };
        Stay { id, task, fate, surely, maybe, carried, kept }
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

    /// `None` for an item of a map.
    pub fn form(&self, stay: &Stay) -> Option<Form> {
        match self.offer(stay).what {
            What::Submit(_, form) => Some(form),
            _ => None,
        }
    }

    pub fn is_own(&self, call: &Call) -> bool {
        call.homes.contains(&self.id)
    }

    pub fn ticks(&self, span: Span) -> RangeInclusive<Tick> {
        span.begin..=span.end.min(self.history.now)
    }

    pub fn last_rest(&self, tick: Tick) -> Tick {
        self.history.rests.iter().map(|rest| rest.at).rfind(|&at| at <= tick).unwrap_or(0)
    }

    pub fn next_rest(&self, tick: Tick) -> Tick {
        self.history.rests.iter().map(|rest| rest.at).find(|&at| at >= tick).unwrap_or(NEVER)
    }

    /// A tick at which the worker that ran this task had surely not taken it.
    pub fn taken_after(&self, stay: &Stay) -> Tick {
        let began = stay.task.run.begin;
        let by_its_worker = self.stays.iter().filter(|other| other.task.worker == stay.task.worker);
        let ends = by_its_worker.map(|other| other.task.run.end).filter(|&end| end < began);
        ends.chain([self.last_rest(began), stay.maybe.begin]).max().unwrap_or(0)
    }

    pub fn count_tasks(&self, which: impl Fn(&Stay) -> bool) -> usize {
        self.stays.iter().filter(|stay| which(stay)).count()
    }

    pub fn count_threads(&self, which: impl Fn(&Worker) -> bool) -> usize {
        self.threads.iter().filter(|(_, thread)| which(thread)).count()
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

    /// The tasks that the pool answers for, and that are running on any thread.
    pub fn running(&self, tick: Tick) -> usize {
        let covered = |fate| matches!(fate, Fate::RunByWorker | Fate::RunByJoin | Fate::Rescued);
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

    /// The pool is running before this span, and is not after it.
    pub fn shutdown(&self) -> Span {
        let Span { begin, end } =
            self.first(|op| matches!(op, PoolOp::Shutdown | PoolOp::ShutdownNow(_) | PoolOp::Drop));
        Span { begin, end: end.min(self.next_rest(begin)) }
    }

    /// The same for `shutdown_now` alone.
    pub fn stop(&self) -> Span {
        self.first(|op| matches!(op, PoolOp::ShutdownNow(_)))
    }

    /// Every core and max that may have been in force during a span.
    pub fn bounds(&self, span: Span) -> Bounds {
        let first = (self.settings.core, self.settings.max, Span { begin: 0, end: 0 });
        let resizes = self.calls.iter().filter_map(|&(op, call)| match op {
            PoolOp::Resize { core, max } if call.answer == Answer::Done => {
                Some((core, max, call.span))
            }
            _ => None,
        });
        let all: Vec<_> = [first].into_iter().chain(resizes).collect();
        let replaced =
            |old: Span| all.iter().any(|(.., new)| old.end < new.begin && new.end < span.begin);
        let current = all.iter().filter(|(.., set)| set.begin <= span.end && !replaced(*set));
        let (cores, maxes): (Vec<_>, Vec<_>) = current.map(|&(core, max, _)| (core, max)).unzip();
        Bounds { core: Between::of(&cores), max: Between::of(&maxes) }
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
    fn of(values: &[usize]) -> Self {
        let (least, most) =
            values.iter().min().zip(values.iter().max()).expect("some are in force");
        Self { least: *least, most: *most }
    }
}
