//! The replay and the search can fail, and can tell a state that no pool comes to.

use std::cell::Cell;

use crate::concrete::kernel::{Call, Caller, Ctl, Limits, Origin, Protocol, Request};
use crate::concrete::kernel::{Verdict, WhenFull, Word};
use crate::concrete::model::{Action, Flag, Pool, Start, checked_step};
use crate::replay::{Observed, Replay};
use crate::search::reach;

const SUBMIT: Call = Call::Submit(Request {
    when_full: WhenFull::Wait,
    caller: Caller::Outside,
    start_tried: false,
    round: None,
});

/// A word into which a shutdown can land just before the next CAS.
#[derive(Default)]
struct Contested {
    value: Cell<Ctl>,
    shutdown_wins: Cell<bool>,
}

impl Word for Contested {
    fn load(&self) -> Ctl {
        self.value.get()
    }

    fn update(&self, transition: impl Fn(Ctl) -> Option<Ctl>) -> Result<Ctl, Ctl> {
        if self.shutdown_wins.take() {
            self.value.set(self.load().advance(false).unwrap());
        }
        transition(self.load()).inspect(|&next| self.value.set(next)).ok_or(self.load())
    }
}

/// A monitor that does what the test says, right or wrong.
#[derive(Default)]
struct Monitor {
    protocol: Protocol,
    word: Contested,
    replay: Replay,
}

impl Monitor {
    /// A pool of core 0, max 1 and capacity 2, whose worker is running a task.
    fn busy() -> Self {
        let mut pool = Self::default();
        pool.protocol.limits = Limits { max: 1, capacity: 2, ..Limits::default() };
        assert_eq!(pool.decide(SUBMIT), Ok(Verdict::Start { awaited: true }));
        assert_eq!(pool.decide(Call::Started { with_task: true }), Ok(Verdict::Done));
        pool
    }

    /// The same, once the worker has gone to sleep.
    fn asleep() -> Self {
        let mut pool = Self::busy();
        assert_eq!(
            pool.decide(Call::FindWork(Origin::Task { polls: false })),
            Ok(Verdict::Sleep { timed: true })
        );
        pool
    }

    fn step(&mut self, collected: usize, call: Call) -> Observed {
        self.protocol.collect(collected);
        let verdict = self.protocol.step(&self.word, call);
        let wakes = self.protocol.wakes();
        let (lent, protocol) = (self.protocol.lendable(), self.protocol);
        Observed { collected, call, verdict, wakes, lent, protocol }
    }

    fn decide(&mut self, call: Call) -> Result<Verdict, String> {
        let observed = self.step(0, call);
        self.replay.follow(observed).map(|()| observed.verdict)
    }
}

fn assert_no_step<T: std::fmt::Debug>(result: Result<T, String>) {
    let error = result.unwrap_err();
    assert!(error.starts_with("the model has no such step"), "{error}");
}

#[test]
fn the_replay_rejects_a_sleeper_that_gets_up_unwoken() {
    assert_eq!(Monitor::asleep().decide(Call::FindWork(Origin::Timeout)), Ok(Verdict::Leave));
    assert_no_step(Monitor::asleep().decide(Call::FindWork(Origin::Awake)));
}

#[test]
fn the_replay_rejects_a_start_that_nobody_reserved() {
    assert_no_step(Monitor::asleep().decide(Call::Started { with_task: false }));
}

#[test]
fn the_replay_rejects_a_wrong_verdict_counter_wake_up_or_loan() {
    let errors: [fn(&mut Observed); 4] = [
        |observed| observed.verdict = Verdict::Full,
        |observed| observed.protocol.asleep += 1,
        |observed| observed.wakes.submitter = true,
        |observed| observed.lent += 1,
    ];
    for error in errors {
        let mut pool = Monitor::asleep();
        let mut observed = pool.step(0, SUBMIT);
        error(&mut observed);
        assert_no_step(pool.replay.follow(observed));
    }
}

#[test]
fn the_replay_rejects_more_in_the_inbox_than_was_lent() {
    let collect = |tasks| {
        let mut pool = Monitor::busy();
        let observed = pool.step(tasks, Call::Inspect);
        pool.replay.follow(observed)
    };
    assert_eq!(collect(2), Ok(()));
    assert_no_step(collect(3));
}

#[test]
fn the_replay_follows_a_shutdown_that_lands_inside_a_step() {
    let resize = Call::Resize { core: 1, max: 1 };
    for (call, verdict) in
        [(Call::FindWork(Origin::Timeout), Verdict::Leave), (resize, Verdict::ShutDown)]
    {
        let mut pool = Monitor::asleep();
        pool.word.shutdown_wins.set(true);
        assert_eq!(pool.decide(call), Ok(verdict));
        assert_eq!(pool.decide(Call::ShutDown { stop: false }), Ok(Verdict::Done));
    }
}

#[test]
fn the_replay_rejects_a_shutdown_that_leaves_the_word_running() {
    assert_no_step(Monitor::asleep().decide(Call::ShutDown { stop: false }));
}

/// A fixed pool with all of its workers asleep.
fn sleeping(workers: usize) -> Pool {
    let limits = Limits { core: workers, max: workers, ..Limits::default() };
    let started = Action::EndStart(Start::Bare, Call::Started { with_task: false });
    let each = [started, Action::Call(Call::FindWork(Origin::Awake))].repeat(workers);
    let step = |pool, action| checked_step(&pool, action, Flag::from(false)).unwrap().0;
    [Action::Call(Call::Prestart)].into_iter().chain(each).fold(Pool::new(limits), step)
}

#[test]
fn the_search_reaches_a_large_state() {
    let report = reach(&sleeping(100));
    assert!(report.starts_with("The search reaches that state"), "{report}");
}

#[test]
fn a_step_from_a_state_that_has_lost_a_wake_up_breaks_a_rule() {
    let mut pool = sleeping(1);
    pool.census.queue = 1;
    let failure = checked_step(&pool, Action::Call(Call::Inspect), Flag::from(false)).unwrap_err();
    assert!(failure.broken.contains(&"G2: a worker sleeps while a task waits for one"));
}

#[test]
fn the_search_does_not_claim_a_state_that_no_pool_comes_to() {
    let mut pool = Pool::new(Limits { max: 1, ..Limits::default() });
    pool.census.queue = 1;
    let report = reach(&pool);
    assert!(report.starts_with("The search did not reach that state"), "{report}");
}
