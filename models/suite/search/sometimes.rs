//! What a search must reach at least once: every verdict, and the premise of each delicate rule.

use super::call::Call;
use super::step::{Step, Verdict};
use super::world::World;
use super::Size;
use crate::ctl::State;
use crate::limits::UNBOUNDED;
use crate::verdict::{Admission, Event, Next, Origin};

/// A name, and the test of a step from a state.
pub(super) type Sometimes = (&'static str, fn(&World, &Step) -> bool);

/// Those that a pool of this size can show.
pub(super) fn expected(size: &Size) -> Vec<Sometimes> {
    let groups = [
        (true, EVERY_POOL),
        (size.inline || size.capacity != UNBOUNDED, CALLER_RUNS),
        (!size.inline, WITH_THREADS),
        (!size.inline && size.capacity != UNBOUNDED, BOUNDED),
        (!size.inline && size.watchers > 0, WATCHED),
    ];
    groups.into_iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect()
}

const EVERY_POOL: &[Sometimes] = &[
    ("ShutDown", |_, s| admits(s, Admission::ShutDown)),
    ("a refused resize", |_, s| s.verdict == Verdict::Resized(None)),
    ("a watch that holds", |_, s| s.verdict == Verdict::Holds(true)),
    ("a watch that does not hold", |_, s| s.verdict == Verdict::Holds(false)),
    ("termination by a shutdown call", |w, s| {
        terminates(w, s) && matches!(s.call, Call::Close { .. })
    }),
];

const CALLER_RUNS: &[Sometimes] = &[("RunInCaller", |_, s| admits(s, Admission::RunInCaller))];

const WITH_THREADS: &[Sometimes] = &[
    ("Queue", |_, s| admits(s, Admission::Queue)),
    ("Start", |_, s| admits(s, Admission::Start)),
    ("NoWorker", |_, s| admits(s, Admission::NoWorker)),
    ("Wait(Spawn)", |_, s| admits(s, Admission::Wait(Event::Spawn))),
    ("Run", |_, s| tells(s, Next::Run)),
    ("Poll", |_, s| tells(s, Next::Poll)),
    ("a timed Sleep", |_, s| tells(s, Next::Sleep { timed: true })),
    ("an untimed Sleep", |_, s| tells(s, Next::Sleep { timed: false })),
    ("retirement", |w, s| w.word.is_running() && timed_out(s) && tells(s, Next::Leave)),
    ("a surplus worker leaving", |w, s| {
        w.word.is_running() && !timed_out(s) && tells(s, Next::Leave)
    }),
    ("a timeout that finds a task", |_, s| timed_out(s) && tells(s, Next::Run)),
    ("a woken worker", |_, s| s.wakes.worker),
    ("a wake-up for Spawn", |_, s| s.wakes.lines[Event::Spawn]),
    ("a prestart", |_, s| s.call == Call::Prestart && s.after.spawning_idle > 0),
    ("a resize that wakes", |_, s| matches!(s.verdict, Verdict::Resized(Some(r)) if r.wake > 0)),
    ("a resize that starts", |_, s| matches!(s.verdict, Verdict::Resized(Some(r)) if r.start > 0)),
    ("a backlog behind max busy workers", |w, _| {
        w.protocol.queued > 0 && w.running == w.limits().max && !w.excused
    }),
    ("a reservation that loses to shutdown", |w, s| {
        w.word.is_running() && admits(s, Admission::ShutDown)
    }),
    ("a task handed back", |w, s| matches!(s.call, Call::Close { .. }) && s.after.queue < w.queue),
    ("a task run after shutdown", |w, s| !w.word.is_running() && tells(s, Next::Run)),
    ("termination by the last exit", |w, s| terminates(w, s) && s.call == Call::Exit),
    ("termination by a failed spawn", |w, s| {
        terminates(w, s) && matches!(s.call, Call::RollBack { .. })
    }),
];

const BOUNDED: &[Sometimes] = &[
    ("Full", |_, s| admits(s, Admission::Full)),
    ("Displace", |_, s| admits(s, Admission::Displace)),
    ("Wait(Room)", |_, s| admits(s, Admission::Wait(Event::Room))),
    ("Wait(QueueRoom)", |_, s| admits(s, Admission::Wait(Event::QueueRoom))),
    ("an overflow", |w, _| w.protocol.queued > w.limits().capacity),
    ("a wake-up for Room", |_, s| s.wakes.lines[Event::Room]),
    ("a wake-up for QueueRoom", |_, s| s.wakes.lines[Event::QueueRoom]),
    ("a woken submitter that finds its room taken", |w, s| {
        let woken = w.lines[Event::Room].woken;
        s.after.lines[Event::Room].woken < woken && admits(s, Admission::Wait(Event::Room))
    }),
];

const WATCHED: &[Sometimes] = &[
    ("a wake-up for Idle", |_, s| s.wakes.lines[Event::Idle]),
    ("a wake-up for Terminated", |_, s| s.wakes.lines[Event::Terminated]),
    ("an idle moment that came and went", |w, _| w.lines[Event::Idle].woken > 0 && w.running > 0),
];

fn admits(step: &Step, admission: Admission) -> bool {
    step.verdict == Verdict::Admission(admission)
}

fn tells(step: &Step, next: Next) -> bool {
    step.verdict == Verdict::Next(next)
}

fn timed_out(step: &Step) -> bool {
    matches!(step.call, Call::Next { origin: Origin::Timeout, .. })
}

fn terminates(before: &World, step: &Step) -> bool {
    before.word.state() != State::Terminated && step.after.word.state() == State::Terminated
}
