//! How long each task was in its pool.

use super::census::Census;
use super::fates::{Fate, fate};
use crate::history::{Answer, CallId, NEVER, Span, Task, TaskId, Tick, What};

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

impl Stay<'_> {
    /// By when it had run or been dropped, and the pool had nothing left of it.
    pub fn over(&self) -> Tick {
        match self.fate {
            Fate::Spent | Fate::Discarded => self.maybe.end,
            Fate::Refused if self.task.is_empty => self.task.offer.end,
            Fate::Refused => self.task.over().max(self.task.offer.end),
            _ => self.task.over(),
        }
    }
}

impl<'a> Census<'a> {
    /// Finds the pool's tasks. Those of a build that failed were never in this one.
    pub(super) fn find_stays(&mut self) {
        let tasks = self.history.tasks.iter().enumerate().filter(|(_, task)| {
            let answer = &self.history.calls[task.call].answer;
            task.pool == self.id && !matches!(answer, Answer::BuildFailed(_))
        });
        self.stays = tasks.map(|(id, _)| self.stay(id)).collect();
        for at in 0..self.stays.len() {
            let Stay { fate, maybe, .. } = self.stays[at];
            if matches!(fate, Fate::Spent | Fate::Discarded) {
                self.stays[at].maybe.end = self.first_empty_rest(maybe.end);
            }
        }
    }

    /// The first rest from a tick on at which the pool surely has no task queued or stranded.
    fn first_empty_rest(&self, from: Tick) -> Tick {
        let is_empty = |at| {
            let is_rescued = |stay: &Stay| stay.fate == Fate::Rescued && stay.task.run.covers(at);
            self.starting(at) + self.count_tasks(is_rescued) == 0
                && (self.free(at) > 0 || self.workers(at) == 0)
        };
        let mut rests = self.history.rests.iter().map(|rest| rest.at);
        rests.find(|&at| from <= at && is_empty(at)).unwrap_or(NEVER)
    }

    fn stay(&self, id: TaskId) -> Stay<'a> {
        let (task, fate) = (&self.history.tasks[id], fate(self.history, id));
        let span = |call: CallId| self.history.calls[call].span;
        let within = task.within.map_or(Span::NEVER, span);
        let carried = self.is_carried(id);
        // What a failing thread queues may be taken out for it to run, and be cancelled or joined
        // first.
        let call = &self.history.calls[task.call];
        let is_failing = self.is_own(call) && self.a_start_failed(task.offer)
            || self.may_precede_its_spawn(call);
        let unseen_exit = if is_failing { 0 } else { self.unknown_hand_back };
        // The first tick at which it may have left, and the first by which it surely had.
        let (earliest, latest) = match fate {
            Fate::Refused if carried => (0, task.offer.end),
            Fate::RunBySubmitter if carried => (0, task.run.begin),
            Fate::Refused | Fate::RunBySubmitter | Fate::Kept => (0, 0),
            Fate::RunByWorker | Fate::Lost => (task.run.begin, task.run.begin),
            Fate::RunByJoin => (within.begin.min(unseen_exit), task.run.begin),
            Fate::Rescued => (0, task.run.begin),
            Fate::Cancelled => (within.begin.min(unseen_exit), task.dropped),
            // `find_stays` moves these ends on.
            Fate::Spent if task.is_empty => (0, task.offer.end),
            Fate::Spent => (0, task.offer.end.max(task.over())),
            Fate::Discarded => (self.last_rest(task.dropped) + 1, task.offer.end.max(task.dropped)),
            Fate::HandedBack(call) => (span(call).begin, span(call).end),
        };
        // A submit that is blocked at a rest has not been accepted, unless it waits for its thread.
        let is_submit = matches!(self.history.calls[task.call].what, What::Submit(..));
        let blocked_until = self.last_rest(task.offer.end.min(task.run.begin)) + 1;
        let offered = task.offer.begin.max(if is_submit && !carried { blocked_until } else { 0 });
        let surely = Span { begin: task.offer.end, end: earliest };
        let maybe = Span { begin: offered, end: latest };
        let kept = match fate {
            Fate::Refused | Fate::Spent | Fate::Discarded => false,
            Fate::HandedBack(_) | Fate::Kept => false,
            Fate::RunByJoin | Fate::Cancelled => latest <= unseen_exit,
            _ => true,
        };
        Stay { id, task, fate, surely, maybe, carried, kept }
    }

    /// Whether a thread may have been asked for to carry this task.
    fn is_carried(&self, id: TaskId) -> bool {
        let task = &self.history.tasks[id];
        if self.history.calls[task.call].what != What::Build(self.id) {
            return self.threads.iter().any(|(_, thread)| thread.task == Some(id));
        }
        let tasks = self.history.tasks.iter();
        let is_first = tasks
            .filter(|other| other.worker == task.worker)
            .all(|other| task.run.begin <= other.run.begin);
        let mut carriers = self.asked_for_by(task.call).skip(self.settings.prestarted());
        carriers.any(|(worker, thread)| {
            thread.fails_to_start() || task.worker == Some(worker) && is_first
        })
    }
}
