//! The shipped control word, against the same facts kept in separate fields.

use std::cell::Cell;

use proptest::prelude::*;

use crate::ctl::{AtomicCtl, Ctl, State, Word, MAX_WORKERS};
use crate::fixtures::seeded;

const LARGEST_COUNT: usize = (1 << 29) - 1;

#[derive(Clone, Copy, Debug)]
enum Step {
    Reserve { n: usize, limit: usize },
    Release(usize),
    Advance { stop: bool },
    Terminate,
}

impl Step {
    fn apply(self, ctl: Ctl) -> Option<Ctl> {
        match self {
            Self::Reserve { n, limit } => ctl.reserve(n, limit),
            Self::Release(n) => ctl.release(n),
            Self::Advance { stop } => ctl.advance(stop),
            Self::Terminate => ctl.terminate(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Unpacked {
    state: State,
    stopped: bool,
    count: usize,
}

impl Unpacked {
    fn of(ctl: Ctl) -> Self {
        Self { state: ctl.state(), stopped: ctl.stop_requested(), count: ctl.count() }
    }

    fn after(self, step: Step) -> Option<Self> {
        let Self { state, stopped, count } = self;
        let running = state == State::Running;
        match step {
            Step::Reserve { n, limit } => {
                let count = count.checked_add(n)?;
                let fits = n == 0 || count <= limit.min(LARGEST_COUNT);
                (running && fits).then_some(Self { count, ..self })
            }
            Step::Release(n) => Some(Self { count: count.checked_sub(n)?, ..self }),
            Step::Advance { stop } => {
                let state = state.max(if stop { State::Stop } else { State::Shutdown });
                Some(Self { state, stopped: stopped || stop, count }).filter(|&next| next != self)
            }
            Step::Terminate => {
                (!running && count == 0).then_some(Self { state: State::Terminated, ..self })
            }
        }
    }
}

/// Mostly the edges: of the count field, of the word and of `usize`.
fn size() -> impl Strategy<Value = usize> {
    prop_oneof![
        6 => 0..3usize,
        3 => LARGEST_COUNT - 2..LARGEST_COUNT + 3,
        1 => 0..=LARGEST_COUNT,
        1 => prop::sample::select(vec![1 << 30, 1 << 31, u32::MAX as usize, usize::MAX]),
    ]
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        5 => (size(), size()).prop_map(|(n, limit)| Step::Reserve { n, limit }),
        4 => size().prop_map(Step::Release),
        1 => any::<bool>().prop_map(|stop| Step::Advance { stop }),
        2 => Just(Step::Terminate),
    ];
    prop::collection::vec(step, 0..24)
}

/// G6: 3 bits of state over 29 bits of count, and a new word is Running with no workers.
#[test]
fn the_word_is_32_bits() {
    assert_eq!((size_of::<Ctl>(), MAX_WORKERS), (4, LARGEST_COUNT));
    let new = Unpacked { state: State::Running, stopped: false, count: 0 };
    assert_eq!(Unpacked::of(Ctl::default()), new);
}

proptest! {
    #![proptest_config(seeded(512))]

    /// G6: any count survives any state, and any state survives any count.
    #[test]
    fn count_and_state_do_not_mix(count in size(), stop: bool) {
        let count = count.min(LARGEST_COUNT);
        let running = Ctl::default().reserve(count, usize::MAX).unwrap();
        prop_assert_eq!(running.reserve(LARGEST_COUNT - count + 1, usize::MAX), None);

        let closed = running.advance(stop).unwrap();
        let state = if stop { State::Stop } else { State::Shutdown };
        prop_assert_eq!(Unpacked::of(closed), Unpacked { state, stopped: stop, count });
        prop_assert_eq!(closed.release(count + 1), None);
        prop_assert_eq!(closed.release(count), Ctl::default().advance(stop));
    }

    /// G5, G6: each transition applies exactly when it should, and the state only moves forward.
    #[test]
    fn transitions_match_the_unpacked_word(steps in steps()) {
        let word = AtomicCtl::new(Ctl::default());
        for step in steps {
            let before = word.load();
            let result = word.update(|ctl| step.apply(ctl));
            let after = word.load();
            prop_assert_eq!(result.ok().map(Unpacked::of), Unpacked::of(before).after(step));
            prop_assert_eq!(result, step.apply(before).ok_or(before));
            prop_assert_eq!(after, result.unwrap_or(before));
            prop_assert!(after.state() >= before.state());
            prop_assert!(after.state() < State::Terminated || after.count() == 0);
            prop_assert_eq!(after.is_running(), after.state() == State::Running);
        }
    }

    /// G6: an update that lands between another's load and its CAS is not lost.
    #[test]
    fn an_overtaken_update_starts_again(steps in steps()) {
        let word = AtomicCtl::new(Ctl::default());
        for step in steps {
            let overtaken = step.apply(word.load()).unwrap_or(word.load());
            let rival = Cell::new(Some(step));
            let nudge = |ctl: Ctl| ctl.release(1).or(ctl.reserve(1, 1)).or(Some(ctl));
            let result = word.update(|ctl| {
                rival.take().inspect(|step| _ = word.update(|ctl| step.apply(ctl)));
                nudge(ctl)
            });
            prop_assert_eq!(result.ok(), nudge(overtaken));
        }
    }
}
