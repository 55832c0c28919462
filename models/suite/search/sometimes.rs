//! What a search must reach at least once: every verdict, and the premise of each delicate rule.

use super::call::Call;
use super::census::Census;
use super::size::Size;
use super::step::{Step, Verdict};
use crate::ctl::State;
use crate::limits::UNBOUNDED;
use crate::verdict::{Admission, Event, Next, Origin};

/// A name, and the test of a step from a state.
pub(super) type Sometimes = (&'static str, fn(&Census, &Step) -> bool);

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
    ("termination by a shutdown call", |c, s| {
        terminates(c, s) && matches!(s.call, Call::Close { .. })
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
    ("retirement", |c, s| c.word.is_running() && timed_out(s) && tells(s, Next::Leave)),
    ("a surplus worker leaving", |c, s| {
        c.word.is_running() && !timed_out(s) && tells(s, Next::Leave)
    }),
    ("a timeout that finds a task", |_, s| timed_out(s) && tells(s, Next::Run)),
    ("a woken worker", |_, s| s.wakes.worker),
    ("a wake-up for Spawn", |_, s| s.wakes.lines[Event::Spawn]),
    ("a prestart", |_, s| s.call == Call::Prestart && s.after.spawning_idle > 0),
    ("a resize that wakes", |_, s| matches!(s.verdict, Verdict::Resized(Some(r)) if r.wake > 0)),
    ("a resize that starts", |_, s| matches!(s.verdict, Verdict::Resized(Some(r)) if r.start > 0)),
    ("a backlog behind max busy workers", |c, _| {
        c.protocol.queued > 0 && c.running == c.limits().max && !c.excused
    }),
    ("a reservation that loses to shutdown", |c, s| {
        c.word.is_running() && admits(s, Admission::ShutDown)
    }),
    ("a task handed back", |c, s| matches!(s.call, Call::Close { .. }) && s.after.queue < c.queue),
    ("a task run after shutdown", |c, s| !c.word.is_running() && tells(s, Next::Run)),
    ("termination by the last exit", |c, s| terminates(c, s) && s.call == Call::Exit),
    ("termination by a failed spawn", |c, s| {
        terminates(c, s) && matches!(s.call, Call::RollBack { .. })
    }),
];

const BOUNDED: &[Sometimes] = &[
    ("Full", |_, s| admits(s, Admission::Full)),
    ("Displace", |_, s| admits(s, Admission::Displace)),
    ("Wait(Room)", |_, s| admits(s, Admission::Wait(Event::Room))),
    ("Wait(QueueRoom)", |_, s| admits(s, Admission::Wait(Event::QueueRoom))),
    ("an overflow", |c, _| c.protocol.queued > c.limits().capacity),
    ("a wake-up for Room", |_, s| s.wakes.lines[Event::Room]),
    ("a wake-up for QueueRoom", |_, s| s.wakes.lines[Event::QueueRoom]),
    ("a woken submitter that finds its room taken", |c, s| {
        let woken = c.lines[Event::Room].woken;
        s.after.lines[Event::Room].woken < woken && admits(s, Admission::Wait(Event::Room))
    }),
];

const WATCHED: &[Sometimes] = &[
    ("a wake-up for Idle", |_, s| s.wakes.lines[Event::Idle]),
    ("a wake-up for Terminated", |_, s| s.wakes.lines[Event::Terminated]),
    ("an idle moment that came and went", |c, _| c.lines[Event::Idle].woken > 0 && c.running > 0),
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

fn terminates(before: &Census, step: &Step) -> bool {
    before.word.state() != State::Terminated && step.after.word.state() == State::Terminated
}
