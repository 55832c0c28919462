//! The contract as a sequential program. Tasks are numbered in the order of their offers.

use selvedge::{Growth, Reason, State, Stats};

use super::terms::{Answer, Form, Op, Outcome, Settings, Spec, View};
use crate::fixtures::NO_THREADS;

#[derive(Default)]
pub struct Model {
    pub tasks: Vec<Spec>,
    pub running: Vec<usize>,
    pub cancelled: Vec<usize>,
    queue: Vec<usize>,
    on_workers: Vec<usize>,
    in_caller: Vec<usize>,
    settings: Settings,
    closed: Option<State>,
    spawns: usize,
    stats: Stats,
}

fn is_valid(Settings { core, max, capacity, growth, inline, .. }: Settings) -> bool {
    let unreachable = growth == Growth::QueueFirst && capacity.is_none() && max > core.max(1);
    (max > 0 || inline) && core <= max && !unreachable
}

impl Model {
    pub fn build(settings: Settings) -> Option<Self> {
        let workers = if settings.prestart && !settings.inline { settings.core } else { 0 };
        let mut stats = Stats::default();
        (stats.workers, stats.peak_workers) = (workers, workers);
        is_valid(settings).then(|| Self { settings, stats, spawns: usize::MAX, ..Self::default() })
    }

    pub fn running_task(&self, choice: usize) -> Option<usize> {
        Some(self.running[choice.checked_rem(self.running.len())?])
    }

    pub fn recent_task(&self, age: usize) -> Option<usize> {
        self.tasks.len().checked_sub(age + 1)
    }

    /// Whether a submit that waits for room would wait.
    pub fn is_full(&self) -> bool {
        let Settings { max, inline, .. } = self.settings;
        let stuck = self.stats.workers >= max || (self.spawns == 0 && self.stats.workers > 0);
        self.closed.is_none() && !inline && !self.has_room() && stuck
    }

    pub fn apply(&mut self, op: Op) -> Answer {
        let mut answer = Answer::Done;
        match op {
            Op::Offer(form, spec) => {
                self.tasks.push(spec);
                answer = self.offer(form, self.tasks.len() - 1);
            }
            Op::Finish(choice) => {
                if let Some(id) = self.running_task(choice) {
                    self.running.retain(|&other| other != id);
                    self.complete(id);
                }
            }
            Op::Cancel(age) => {
                let id = self.recent_task(age).filter(|id| self.queue.contains(id));
                self.queue.retain(|&other| Some(other) != id);
                self.cancelled.extend(id);
                answer = Answer::Succeeded(id.is_some());
            }
            Op::Resize { core, max } => answer = Answer::Succeeded(self.resize(core, max)),
            Op::AllowSpawns(spawns) => self.spawns = spawns,
            Op::Shutdown => self.closed = self.closed.max(Some(State::Shutdown)),
            Op::ShutdownNow => {
                self.closed = Some(State::Stop);
                answer = self.hand_back(self.queue.len());
            }
        }
        self.come_to_rest();
        answer
    }

    fn offer(&mut self, form: Form, id: usize) -> Answer {
        let Settings { core, max, growth, inline, .. } = self.settings;
        let workers = self.stats.workers;
        let grow = match growth {
            Growth::QueueFirst => !self.has_room() || workers == 0,
            _ => self.idle_workers() == 0,
        };
        if self.closed.is_some() {
            return self.refuse(id, Reason::ShutDown);
        } else if inline {
            self.run_in_caller(id);
        } else if (workers < core || (grow && workers < max)) && self.spawn() {
            self.start(id);
        } else if workers == 0 {
            return self.refuse(id, Reason::SpawnFailed(NO_THREADS));
        } else if self.has_room() {
            self.enqueue(id);
        } else {
            match form {
                Form::ExecuteOrRun => self.run_in_caller(id),
                Form::ForceExecute if !self.queue.is_empty() => {
                    self.enqueue(id);
                    return self.hand_back(1);
                }
                Form::ForceExecute | Form::TryExecute | Form::TrySubmit => {
                    return self.refuse(id, Reason::Full);
                }
                _ => return self.refuse(id, Reason::TimedOut),
            }
        }
        Answer::Done
    }

    fn resize(&mut self, core: usize, max: usize) -> bool {
        let settings = Settings { core, max, ..self.settings };
        if self.closed.is_some() || !is_valid(settings) {
            return false;
        }
        self.settings = settings;
        let target = if settings.growth == Growth::QueueFirst { core } else { max };
        while self.stats.workers < target && self.idle_workers() < self.queue.len() && self.spawn()
        {
        }
        true
    }

    /// Surplus workers leave, the others take queued tasks, and those left idle may retire.
    fn come_to_rest(&mut self) {
        let Settings { core, max, retire, .. } = self.settings;
        self.dismiss_idle_above(max);
        while self.idle_workers() > 0 && !self.queue.is_empty() {
            let id = self.queue.remove(0);
            self.start(id);
        }
        if self.closed.is_some() {
            self.dismiss_idle_above(0);
        } else if retire {
            self.dismiss_idle_above(core);
        }
    }

    fn dismiss_idle_above(&mut self, limit: usize) {
        self.stats.workers = self.stats.workers.min(limit).max(self.running.len());
    }

    fn idle_workers(&self) -> usize {
        self.stats.workers - self.running.len()
    }

    fn has_room(&self) -> bool {
        self.settings.capacity.is_none_or(|k| self.queue.len() < k + self.idle_workers())
    }

    fn spawn(&mut self) -> bool {
        let Some(left) = self.spawns.checked_sub(1) else { return false };
        self.spawns = left;
        self.stats.workers += 1;
        self.stats.peak_workers = self.stats.peak_workers.max(self.stats.workers);
        true
    }

    fn enqueue(&mut self, id: usize) {
        self.queue.push(id);
        if self.settings.by_rank {
            self.queue.sort_by_key(|&id| std::cmp::Reverse(self.tasks[id].priority));
        }
    }

    fn start(&mut self, id: usize) {
        self.running.push(id);
        self.on_workers.push(id);
    }

    fn run_in_caller(&mut self, id: usize) {
        self.in_caller.push(id);
        self.complete(id);
    }

    fn complete(&mut self, id: usize) {
        self.stats.completed += 1;
        self.stats.panicked += u64::from(self.tasks[id].panics);
    }

    fn refuse(&mut self, id: usize, reason: Reason) -> Answer {
        self.stats.rejected += 1;
        self.in_caller.push(id);
        Answer::Refused(reason)
    }

    fn hand_back(&mut self, tasks: usize) -> Answer {
        self.in_caller.extend(self.queue.drain(..tasks));
        Answer::HandedBack(tasks)
    }

    pub fn view(&self) -> View {
        let state = match self.closed {
            Some(_) if self.stats.workers == 0 => State::Terminated,
            closed => closed.unwrap_or(State::Running),
        };
        let mut unfinished = [&self.running[..], &self.queue[..]].concat();
        unfinished.sort_unstable();
        let mut on_workers = self.on_workers.clone();
        on_workers.sort_unstable();
        let mut stats = self.stats;
        (stats.active, stats.queued) = (self.running.len(), self.queue.len());
        stats.cancelled = self.cancelled.len() as u64;
        (stats.core_workers, stats.max_workers) = (self.settings.core, self.settings.max);
        stats.capacity = self.settings.capacity;
        let idle = self.running.is_empty();
        View { state, stats, idle, on_workers, in_caller: self.in_caller.clone(), unfinished }
    }

    pub fn outcomes(&self) -> Vec<Outcome> {
        let outcome = |(id, spec): (usize, &Spec)| match spec.panics {
            _ if self.cancelled.contains(&id) => Outcome::Cancelled,
            true => Outcome::Panicked,
            false => Outcome::Value(id),
        };
        self.tasks.iter().enumerate().map(outcome).collect()
    }
}
