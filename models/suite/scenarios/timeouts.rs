//! Every timeout does fire, neither early nor restarted, and `Duration::MAX` never does (G9).

use std::sync::Arc;
use std::time::Duration;

use super::prelude::*;
use crate::{Job, Latch, WaitError};

pub fn scenarios() -> Vec<Scenario> {
    use TimedCall::*;
    let calls = [Execute, Submit, WaitIdle, WaitTerminated, Handle, Latch];
    vec![
        Scenario::each("fires", "G9", calls, fires).waits(2).stalls(),
        Scenario::new("fires-for-a-priority", "G9", fires_for_a_priority).waits(2).stalls(),
        Scenario::each("fires-behind-another", "G9 G2", SMALL, fires_behind_another).stalls(),
        Scenario::new("keep-alive-fires", "G9 G5", keep_alive_fires).waits(2).stalls(),
        Scenario::each("max-never-fires", "G9", calls, max_never_fires).stalls(),
        Scenario::each("fires-after-ages", "G9", calls, fires_after_ages).checkers_only(),
        Scenario::each("any-limit", "G9", product(&calls, &odd_limits()), any_limit)
            .checkers_only(),
    ]
}

/// A nanosecond, and one less than each thousandfold of that, up to 30,000 years. Some of them
/// suffer from any rounding, and from any allowance for the time that a sleep takes.
pub fn odd_limits() -> Vec<Duration> {
    let nanos = (1..=7).map(|power| 1000_u128.pow(power) - 1).chain([1]);
    nanos.map(Duration::from_nanos_u128).collect()
}

#[derive(Clone, Copy, Debug)]
enum TimedCall {
    Execute,
    Submit,
    WaitIdle,
    WaitTerminated,
    Handle,
    Latch,
}

/// A full pool whose worker is held, and the things that can be waited for until it is let go.
struct Stuck {
    rig: Rig,
    gate: Gate,
    queued: Accepted,
    latch: Arc<Latch>,
}

impl Stuck {
    fn new() -> Self {
        let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
        let latch = Arc::new(Latch::new(1));
        let theirs = latch.clone();
        let queued = set_up(|| rig.submit(Form::Submit, move || theirs.count_down()).unwrap());
        Self { rig, gate, queued, latch }
    }

    fn times_out(&self, call: TimedCall, limit: Limit) -> bool {
        let (rig, handle) = (&self.rig, self.queued.handle.as_ref().unwrap());
        let submit = |form| rig.submit(form, || ()).err() == Some(Reason::TimedOut);
        let waited = match call {
            TimedCall::Execute => return submit(Form::Timed(limit)),
            TimedCall::Submit => return submit(Form::TimedSubmit(limit)),
            TimedCall::WaitIdle => rig.wait_idle(limit),
            TimedCall::WaitTerminated => {
                rig.shut_down(Shutdown::Drain);
                rig.wait_terminated(limit)
            }
            TimedCall::Handle => limit.wait(|limit| handle.wait_timeout(limit)),
            TimedCall::Latch => limit.wait(|limit| self.latch.wait_timeout(limit)),
        };
        waited == Err(WaitError::TimedOut)
    }
}

/// Nothing else can end the call, so one that waits with no limit is a deadlock.
fn fires(call: TimedCall) {
    let stuck = Stuck::new();
    assert!(stuck.times_out(call, TimesOutWhenStuck), "G9: a wait ends before its condition holds");
    stuck.gate.open();
    stuck.rig.settle();
}

/// A limit that no narrower type holds is neither cut short nor taken to mean for ever.
fn fires_after_ages(call: TimedCall) {
    let stuck = Stuck::new();
    let clock = spawn(|| _ = harness::pass_time(Ages.duration()));
    assert!(stuck.times_out(call, Ages), "G9: a wait ends before its condition holds");
    clock();
    stuck.gate.open();
    stuck.rig.settle();
}

/// No limit is too short to be kept, or too exact.
fn any_limit((call, limit): (TimedCall, Duration)) {
    let Stuck { rig, gate, queued, latch } = Stuck::new();
    let clock = spawn(move || _ = harness::pass_time(limit));
    let (pool, start, work) = (&rig.pool, harness::now(), || task(|| ()).1);
    let gave_up = disposing(Fate::Refused, || match call {
        TimedCall::Execute => pool.execute_timeout(Job::from(work()), limit).is_err(),
        TimedCall::Submit => pool.submit_timeout(work(), limit).is_err(),
        TimedCall::WaitIdle => pool.wait_idle_timeout(limit).is_err(),
        TimedCall::WaitTerminated => pool.wait_terminated_timeout(limit).is_err(),
        TimedCall::Handle => queued.handle.unwrap().wait_timeout(limit).is_err(),
        TimedCall::Latch => latch.wait_timeout(limit).is_err(),
    });
    assert!(gave_up && harness::now() - start >= limit, "G9: a wait ends before its time");
    clock();
    rig.let_go(gate);
}

fn max_never_fires(call: TimedCall) {
    let stuck = Stuck::new();
    stuck.gate.open();
    assert!(!stuck.times_out(call, Forever), "G9: Duration::MAX times out");
    stuck.rig.settle();
}

fn fires_for_a_priority() {
    let (pool, gate) = (set_up(|| fixed(1, 0).build_ranked().unwrap()), Gate::new());
    set_up(|| pool.submit_ranked(1, move || gate.wait()).unwrap());
    let submit = |limit| pool.submit_ranked_timeout(2, || (), limit).map_err(|no| no.reason());
    let refusal = TimesOutWhenStuck.check(Reason::TimedOut, submit).err();
    assert_eq!(refusal, Some(Reason::TimedOut), "G9: a full pool does not time out");
    set_up(|| {
        gate.open();
        drop(pool);
    });
}

/// It leaves a round that has yet to begin, and the submitter ahead of it is still served.
fn fires_behind_another(Capacity(capacity): Capacity) {
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let [ahead] = rig.blocked([Form::Execute]);
    let refusal = rig.submit(Form::Timed(TimesOutWhenStuck), || ()).err();
    assert_eq!(refusal, Some(Reason::TimedOut), "G9: a full pool does not time out");
    gate.open();
    ahead().unwrap();
    rig.settle();
}

fn keep_alive_fires() {
    let rig = Rig::idle(pool(0, 1, 0).keep_alive(TimesOutWhenStuck.duration()));
    rig.execute(|| ());
    until(|world| world.threads == 0);
    rig.settle();
}
