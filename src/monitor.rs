//! The one lock, the queue and the sleepers. It asks the protocol and carries out the verdicts.
//!
//! Of users' code, only the queue's methods run under the lock (G13): a task comes in and goes out
//! by value, and is never dropped here. Every notification is sent under the lock.

use std::fmt::Debug;
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use crate::context::Context;
use crate::ctl::{AtomicCtl, Word};
use crate::deadline::{Deadline, FOREVER};
use crate::error::{Reason, ResizeError, WaitError};
use crate::limits::Limits;
use crate::protocol::Protocol;
use crate::queue::Queue;
use crate::roster::Roster;
use crate::stats::Stats;
use crate::sync::{long_pause, observe, pause, Condvar, Guard, JoinHandle, Mutex};
use crate::verdict::{Admission, Event, Next, Offer, Origin, PerEvent, Wakes, WhenFull};

pub(crate) struct Monitor<Q> {
    pub(crate) context: Arc<Context>,
    lock: Mutex<Locked<Q>>,
    lines: PerEvent<Condvar>,
}

struct Locked<Q> {
    protocol: Protocol,
    /// The promised tasks, then the queued ones.
    queue: Q,
    roster: Roster,
    /// The lifetime totals. The gauges are the protocol's.
    totals: Stats,
    /// How often the line for [`Event::Idle`] has been woken.
    idle_moments: u64,
}

/// How an offer ended.
pub(crate) enum Answer<'a, Q> {
    Queue(Place<'a, Q>),
    Displace(Place<'a, Q>),
    /// Spawn the worker with this index, to run the task.
    Start(usize),
    RunInCaller,
    Refused(Reason),
}

/// The place in the queue of a task that is already counted. It holds the lock until it is filled.
pub(crate) struct Place<'a, Q>(Guard<'a, Locked<Q>>);

impl<Q> Place<'_, Q> {
    #[inline]
    pub(crate) fn fill<T>(mut self, task: T)
    where
        Q: Queue<T>,
    {
        self.0.queue.push(task);
    }

    /// Fills it, and has `remove` take out the first task that is not promised.
    pub(crate) fn swap<T>(mut self, task: T, remove: fn(&mut Q, usize) -> Option<T>) -> Option<T>
    where
        Q: Queue<T>,
    {
        let promised = self.0.protocol.promised;
        let oldest = remove(&mut self.0.queue, promised);
        self.fill(task);
        oldest
    }
}

impl<Q> Monitor<Q> {
    pub(crate) fn new(context: Arc<Context>, limits: Limits, queue: Q) -> Self {
        let locked = Locked {
            protocol: Protocol { limits, ..Protocol::default() },
            queue,
            roster: Roster::default(),
            totals: Stats::default(),
            idle_moments: 0,
        };
        Self { context, lock: Mutex::new(locked), lines: PerEvent::default() }
    }

    /// Makes one transition and wakes whoever it lets go on. Nothing else changes the protocol.
    #[inline(always)]
    fn decide<V: Copy + Debug + Send + 'static>(
        &self,
        locked: &mut Locked<Q>,
        call: &'static str,
        transition: impl FnOnce(&mut Protocol, &AtomicCtl) -> V,
    ) -> V {
        let verdict = transition(&mut locked.protocol, &self.context.ctl);
        let wakes = locked.protocol.wakes();
        observe(call, (verdict, wakes), &locked.protocol);
        if wakes != Wakes::default() {
            self.wake(locked, wakes);
        }
        verdict
    }

    #[cold]
    fn wake(&self, locked: &mut Locked<Q>, wakes: Wakes) {
        if wakes.worker {
            locked.roster.wake_sleeper();
        }
        for event in Event::ALL.into_iter().filter(|&event| wakes.lines[event]) {
            if event == Event::Idle {
                locked.idle_moments = locked.idle_moments.wrapping_add(1);
                self.lines[event].notify_all();
            } else {
                self.lines[event].notify_one();
            }
        }
    }
}

/// Submitters.
impl<Q> Monitor<Q> {
    /// Offers until there is an answer. The task stays with the caller, which saves copying it.
    pub(crate) fn offer(
        &self,
        when_full: WhenFull,
        deadline: &mut Deadline,
        spawn_error: Option<ErrorKind>,
    ) -> Answer<'_, Q> {
        // A caller that is willing to wait starts with tries, and ends with one when time is up.
        let patient = when_full == WhenFull::Wait;
        let mut offer = Offer {
            when_full: if patient { WhenFull::Refuse } else { when_full },
            may_spawn: spawn_error.is_none(),
            waited: None,
        };
        let mut locked = self.lock.lock();
        let reason = loop {
            let verdict = self.decide(&mut locked, "submit", |p, ctl| p.submit(ctl, offer));
            offer.waited = None;
            match verdict {
                Admission::Queue => return Answer::Queue(Place(locked)),
                Admission::Displace => return Answer::Displace(Place(locked)),
                Admission::Start => return Answer::Start(locked.roster.claim()),
                Admission::RunInCaller => return Answer::RunInCaller,
                Admission::Wait(event) => {
                    offer.waited = Some(event);
                    locked = match event {
                        Event::Spawn => self.lines[event].wait(locked, None),
                        _ => deadline.sleep(&self.lines[event], locked),
                    };
                    if patient && deadline.passed() {
                        offer.when_full = WhenFull::Refuse;
                    }
                }
                Admission::Full if !patient => break Reason::Full,
                Admission::Full if deadline.passed() => break Reason::TimedOut,
                Admission::Full if deadline.may_poll() => {
                    locked = deadline.poll(&self.lock, locked, long_pause);
                }
                Admission::Full => offer.when_full = WhenFull::Wait,
                Admission::ShutDown => break Reason::ShutDown,
                Admission::NoWorker => {
                    break Reason::SpawnFailed(spawn_error.unwrap_or(ErrorKind::Other));
                }
            }
        };
        locked.totals.rejected = locked.totals.rejected.saturating_add(1);
        Answer::Refused(reason)
    }

    pub(crate) fn ran_in_caller(&self, panics: u64) {
        self.lock.lock().totals.count_task(panics);
    }

    pub(crate) fn claim_index(&self) -> usize {
        self.lock.lock().roster.claim()
    }

    pub(crate) fn spawned(&self, with_task: bool) {
        let locked = &mut *self.lock.lock();
        self.decide(locked, "spawned", |p, _| p.spawned(with_task));
        locked.totals.peak_workers = locked.totals.peak_workers.max(locked.protocol.workers);
    }

    pub(crate) fn roll_back(&self, index: usize, reserved: usize) {
        let locked = &mut *self.lock.lock();
        locked.roster.free(index);
        self.decide(locked, "roll_back", |p, ctl| p.roll_back(ctl, reserved));
    }
}

/// Workers.
impl<Q> Monitor<Q> {
    /// Waits for a worker's next task; `None` tells it to leave. `finished` is the number of
    /// panics in the task that it has just run, if it has run one.
    #[inline(always)]
    pub(crate) fn next_task<T>(
        &self,
        finished: Option<u64>,
        bell: &Arc<Condvar>,
        keep_alive: Duration,
    ) -> Option<T>
    where
        Q: Queue<T>,
    {
        let mut deadline = Deadline::after(keep_alive);
        let mut locked = self.lock.lock();
        let mut origin = Origin::Start;
        if let Some(panics) = finished {
            locked.totals.count_task(panics);
            origin = Origin::Task;
        }
        loop {
            let may_poll = deadline.may_poll();
            (locked, origin) = match self
                .decide(&mut locked, "next", |p, ctl| p.next(ctl, origin, may_poll))
            {
                Next::Run => match locked.queue.pop() {
                    Some(task) => return Some(task),
                    // A custom queue has lost a task. The counts, at least, stay right.
                    None => (locked, Origin::Task),
                },
                Next::Leave => return None,
                Next::Poll => (deadline.poll(&self.lock, locked, pause), Origin::Awake),
                Next::Sleep { timed: true } => sleep(locked, bell, &mut deadline),
                Next::Sleep { timed: false } => sleep(locked, bell, &mut Deadline::after(FOREVER)),
            };
        }
    }

    /// Takes a leaving worker's index and thread. Returns another thread, if it is to join one.
    pub(crate) fn exit(&self, index: usize, thread: JoinHandle) -> Option<JoinHandle> {
        let locked = &mut *self.lock.lock();
        locked.roster.free(index);
        self.decide(locked, "exit", |p, ctl| p.exit(ctl));
        locked.roster.exit(thread, locked.protocol.ctl.is_running())
    }

    pub(crate) fn reap(&self) -> Option<JoinHandle> {
        self.lock.lock().roster.reap()
    }
}

/// Puts a worker to sleep. Only the list says whether it was woken: the condvar's word counts for
/// nothing, since a wake-up can be spurious, and a timeout can be overtaken on the way to the lock.
fn sleep<'a, Q>(
    mut locked: Guard<'a, Locked<Q>>,
    bell: &Arc<Condvar>,
    deadline: &mut Deadline,
) -> (Guard<'a, Locked<Q>>, Origin) {
    let ticket = locked.roster.add_sleeper(bell);
    while let Some(position) = locked.roster.find_sleeper(ticket) {
        if deadline.passed() {
            locked.roster.remove_sleeper(position);
            return (locked, Origin::Timeout);
        }
        locked = deadline.sleep(bell, locked);
    }
    (locked, Origin::Awake)
}

/// Owners.
impl<Q> Monitor<Q> {
    /// Reserves the core workers, and returns how many to spawn.
    pub(crate) fn prestart(&self) -> usize {
        self.decide(&mut self.lock.lock(), "prestart", |p, ctl| p.prestart(ctl))
    }

    /// Returns how many workers to spawn.
    pub(crate) fn resize(&self, core: usize, max: usize) -> Result<usize, ResizeError> {
        let locked = &mut *self.lock.lock();
        let limits = Limits { core, max, ..locked.protocol.limits };
        let limits = limits.check().map_err(ResizeError::Bounds)?;
        let resized = self.decide(locked, "resize", |p, ctl| p.resize(ctl, limits));
        let resized = resized.ok_or(ResizeError::ShutDown)?;
        for _ in 0..resized.wake {
            locked.roster.wake_sleeper();
        }
        Ok(resized.start)
    }

    /// Both shutdowns (G7). The word refuses new tasks at once. A thread that read it just before
    /// holds the lock until it sleeps, so passing through the lock finds every sleeper.
    pub(crate) fn shut_down<T>(&self, stop: bool) -> Vec<T>
    where
        Q: Queue<T>,
    {
        let advanced = self.context.ctl.update(|ctl| ctl.advance(stop));
        observe("advance", stop, &advanced);
        let locked = &mut *self.lock.lock();
        if self.decide(locked, "close", |p, ctl| p.close(ctl, stop)) == 0 {
            return Vec::new();
        }
        // The promised tasks come out first. They have their workers, so they go back in.
        let mut tasks: Vec<T> = std::iter::from_fn(|| locked.queue.pop()).collect();
        let promised = locked.protocol.promised.min(tasks.len());
        tasks.drain(..promised).for_each(|task| locked.queue.push(task));
        tasks
    }

    /// Waits for [`Event::Idle`] or [`Event::Terminated`].
    pub(crate) fn wait_for(&self, event: Event, limit: Duration) -> Result<(), WaitError> {
        let mut deadline = Deadline::after(limit);
        let mut locked = self.lock.lock();
        let idle_moments = locked.idle_moments;
        let mut waited = false;
        loop {
            let came_and_went = event == Event::Idle && locked.idle_moments != idle_moments;
            let will_wait = !came_and_went && !deadline.passed();
            let holds = self.decide(&mut locked, "watch", |p, _| p.watch(event, waited, will_wait));
            if holds || came_and_went {
                return Ok(());
            } else if !will_wait {
                return Err(WaitError::TimedOut);
            }
            locked = deadline.sleep(&self.lines[event], locked);
            waited = true;
        }
    }

    pub(crate) fn take_threads(&self) -> impl Iterator<Item = JoinHandle> {
        self.lock.lock().roster.take_threads()
    }

    pub(crate) fn limits(&self) -> Limits {
        self.lock.lock().protocol.limits
    }

    pub(crate) fn stats(&self) -> Stats {
        let locked = self.lock.lock();
        let Protocol { workers, active, queued, .. } = locked.protocol;
        Stats { workers, active, queued, ..locked.totals }
    }
}
