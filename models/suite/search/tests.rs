//! The replay and the search can fail.

use std::cell::Cell;

use super::{explore::explore, Bounds, Replay, Size};
use crate::ctl::{Ctl, Word};
use crate::limits::{Growth, Limits};
use crate::protocol::Protocol;
use crate::verdict::{Admission, Next, Offer, Origin, Wakes, WhenFull};

const OFFER: Offer = Offer { when_full: WhenFull::Wait, may_spawn: true, waited: None };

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
struct Puppet {
    protocol: Protocol,
    word: Contested,
    replay: Replay,
}

impl Puppet {
    /// A pool of core 0 and max 2, whose one worker has run a task and gone to sleep.
    fn with_a_sleeper() -> Self {
        let mut pool = Self::default();
        pool.protocol.limits = Limits { max: 2, ..Limits::default() };
        assert_eq!(pool.decide("submit", |p, word| p.submit(word, OFFER)), Ok(Admission::Start));
        assert_eq!(pool.decide("spawned", |p, _| p.spawned(true)), Ok(()));
        assert_eq!(pool.next(Origin::Task), Ok(Next::Sleep { timed: true }));
        pool
    }

    fn decide<V: Copy + 'static>(
        &mut self,
        call: &'static str,
        transition: impl FnOnce(&mut Protocol, &Contested) -> V,
    ) -> Result<V, String> {
        let verdict = transition(&mut self.protocol, &self.word);
        let wakes = self.protocol.wakes();
        self.replay.step(call, &(verdict, wakes), &self.protocol).map(|()| verdict)
    }

    fn next(&mut self, origin: Origin) -> Result<Next, String> {
        self.decide("next", |p, word| p.next(word, origin, false))
    }
}

fn assert_no_step<V: std::fmt::Debug>(result: Result<V, String>) {
    let error = result.unwrap_err();
    assert!(error.starts_with("the model has no step"), "{error}");
}

#[test]
fn the_replay_rejects_a_sleeper_that_gets_up_unwoken() {
    assert_eq!(Puppet::with_a_sleeper().next(Origin::Timeout), Ok(Next::Leave));
    assert_no_step(Puppet::with_a_sleeper().next(Origin::Awake));
}

#[test]
fn the_replay_rejects_a_spawn_that_nobody_reserved() {
    assert_no_step(Puppet::with_a_sleeper().decide("spawned", |p, _| p.spawned(false)));
}

#[test]
fn the_replay_rejects_a_wrong_verdict_or_counter() {
    assert_no_step(Puppet::with_a_sleeper().decide("submit", |_, _| Admission::Full));
    assert_no_step(Puppet::with_a_sleeper().decide("submit", |p, word| {
        p.active += 1;
        p.submit(word, OFFER)
    }));
}

/// G2.
#[test]
fn the_replay_rejects_a_missing_wake_up() {
    let Puppet { mut protocol, word, mut replay } = Puppet::with_a_sleeper();
    let verdict = protocol.submit(&word, OFFER);
    assert_no_step(replay.step("submit", &(verdict, Wakes::default()), &protocol));
}

/// G6: the worker sees Running, decides to retire, and releases its count after the shutdown.
#[test]
fn the_replay_follows_a_racing_shutdown_only_if_it_is_reported() {
    for reported in [true, false] {
        let mut pool = Puppet::with_a_sleeper();
        pool.word.shutdown_wins.set(true);
        if reported {
            let advanced: Result<Ctl, Ctl> = Ok(pool.word.load().advance(false).unwrap());
            assert_eq!(pool.replay.step("advance", &false, &advanced), Ok(()));
        }
        assert_eq!(pool.next(Origin::Timeout).is_ok(), reported);
    }
}

/// G6.
#[test]
fn the_replay_rejects_a_shutdown_that_leaves_the_word_running() {
    let unmoved: Result<Ctl, Ctl> = Err(Ctl::default());
    assert!(Replay::default().step("advance", &false, &unmoved).unwrap_err().starts_with("G6"));
}

#[test]
fn a_search_too_small_to_reach_everything_fails() {
    let (growth, bounds) = (Growth::WorkersFirst, Bounds::UpTo(2));
    let size =
        Size { growth, capacity: 1, inline: false, bounds, submitters: 0, watchers: 0, leaving: 1 };
    let error = explore(size).unwrap_err();
    assert!(
        error.starts_with("the search never reached: ") && error.contains("a wake-up for Spawn")
    );
}
