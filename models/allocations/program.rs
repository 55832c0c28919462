//! What a program is, and how it is drawn.

use std::time::Duration;

use fastrand::Rng;
use harness::{LONG, MEDIUM, SHORT};

use crate::selvedge::Growth;

/// The most that a program has of each.
#[derive(Clone, Copy)]
pub struct Size {
    pub workers: usize,
    pub capacity: usize,
    pub periods: usize,
    pub callers: usize,
    pub steps: usize,
}

#[derive(Debug)]
pub struct Program {
    pub workers: usize,
    pub capacity: usize,
    pub growth: Growth,
    pub keep_alive: Duration,
    pub has_heap: bool,
    pub has_large_tasks: bool,
    pub has_wrapper: bool,
    pub stop_hook: Work,
    pub periods: Vec<Period>,
}

/// Some callers race, and then the pool goes idle. During the last period, main lets go of it.
#[derive(Debug)]
pub struct Period {
    pub callers: Vec<Vec<Step>>,
    pub opening: Opening,
}

/// A call, how many times it is made, and what its task does if it has one.
pub type Step = (Call, usize, Work);

/// When main opens a period's gate.
#[derive(Clone, Copy, Debug)]
pub enum Opening {
    AtOnce,
    WhenAllAreBlocked,
    AsTimeoutsFire,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Nothing,
    AwaitGate(usize),
    Call(Call),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    Execute,
    TryExecute,
    ExecuteTimeout(Duration),
    ExecuteOrRun,
    ForceExecute,
    WaitIdle,
    WaitIdleTimeout(Duration),
    WaitTerminatedTimeout(Duration),
    WaitForLatch(Duration),
    ResizeToSame,
    Inspect,
    Shutdown,
    ShutdownNow,
    ShutdownAndWait,
}

impl Program {
    pub fn draw(dice: &mut Rng, size: Size) -> Self {
        // Small queues fill, and so have the most races.
        let capacity = if dice.u8(..4) == 0 { size.capacity } else { size.capacity.min(3) };
        let (workers, capacity) = (dice.usize(1..=size.workers), dice.usize(..=capacity));
        let last = dice.usize(..size.periods);
        let mut period = |period| {
            let may_shut_down = period == last && dice.bool();
            let step = |dice: &mut Rng| {
                let burst = if dice.u8(..3) == 0 { capacity + workers } else { 1 };
                let call = Call::draw(dice, may_shut_down);
                let times = if call.has_task() { dice.usize(1..=burst) } else { 1 };
                let nested = Work::Call(Call::draw(dice, may_shut_down));
                (call, times, pick(dice, [Work::Nothing, Work::AwaitGate(period), nested]))
            };
            let callers = several(dice, size.callers, |dice| several(dice, size.steps, step));
            let openings = [Opening::AtOnce, Opening::WhenAllAreBlocked, Opening::AsTimeoutsFire];
            Period { callers, opening: pick(dice, openings) }
        };
        let periods = (0..=last).map(&mut period).collect();
        Self {
            workers,
            capacity,
            growth: pick(dice, [Growth::WorkersFirst, Growth::QueueFirst]),
            keep_alive: pick(dice, [Duration::ZERO, MEDIUM, LONG]),
            has_heap: dice.u8(..3) == 0,
            has_large_tasks: dice.u8(..4) == 0,
            has_wrapper: dice.u8(..4) == 0,
            stop_hook: if dice.bool() { Work::Call(Call::draw(dice, true)) } else { Work::Nothing },
            periods,
        }
    }

    /// Whether there may be more tasks than the queue holds. Each task submits at most one more.
    pub fn can_overflow(&self) -> bool {
        let steps = self.periods.iter().flat_map(|period| &period.callers).flatten();
        let tasks: usize = steps.filter(|step| step.0.has_task()).map(|step| step.1).sum();
        2 * tasks > self.capacity
    }
}

impl Call {
    fn draw(dice: &mut Rng, may_shut_down: bool) -> Self {
        use Call::*;
        let limit = pick(dice, [Duration::ZERO, SHORT, MEDIUM, MEDIUM]);
        match dice.u8(..10) {
            0 | 1 if may_shut_down => pick(dice, [Shutdown, ShutdownNow, ShutdownAndWait]),
            2 => pick(dice, [WaitIdleTimeout(limit), WaitTerminatedTimeout(limit), WaitIdle]),
            3 => pick(dice, [Inspect, ResizeToSame, WaitForLatch(limit)]),
            4 | 5 => Execute,
            _ => pick(dice, [TryExecute, ExecuteTimeout(limit), ExecuteOrRun, ForceExecute]),
        }
    }

    fn has_task(self) -> bool {
        use Call::*;
        matches!(self, Execute | TryExecute | ExecuteTimeout(_) | ExecuteOrRun | ForceExecute)
    }
}

fn pick<T, const N: usize>(dice: &mut Rng, choices: [T; N]) -> T {
    dice.choice(choices).expect("there is a choice")
}

fn several<T>(dice: &mut Rng, most: usize, draw: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..dice.usize(1..=most)).map(|_| draw(dice)).collect()
}
