//! Races on the control word: alone, and through the pool.

use std::sync::Arc;

use super::prelude::*;
use crate::kernel::inside::{AtomicCtl, Ctl, Word, MAX_WORKERS};
use crate::trace::{self, WordStep};

pub fn scenarios() -> Vec<Scenario> {
    let word = |name, counts: &[usize]| {
        let cases = product(&product(&[State::Running, State::Shutdown], counts), &triples());
        Scenario::each(name, "G6", cases, three_threads).waits(0).samples(10_000, 0)
    };
    vec![
        word("word-near-zero", &[0, 1]),
        word("word-near-limit", &[MAX_WORKERS - 1, MAX_WORKERS]),
        Scenario::each(
            "reserve-roll-back-advance",
            "G6 G3 G7",
            Shutdown::BOTH,
            reserve_roll_back_advance,
        )
        .failing_spawns(1)
        .waits(0),
        Scenario::new("retire-reserve-advance", "G6 G3 G7", retire_reserve_advance)
            .waits(0)
            .deep(0),
        Scenario::new("state-moves-forward", "G6", state_moves_forward).waits(0),
    ]
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Op {
    Reserve,
    /// A retirement or a roll-back.
    Release,
    Shutdown,
    Stop,
    Terminate,
    Read,
}

fn triples() -> Vec<[Op; 3]> {
    let ops = [Op::Reserve, Op::Release, Op::Shutdown, Op::Stop, Op::Terminate, Op::Read];
    let all = product(&ops, &product(&ops, &ops)).into_iter().map(|(a, (b, c))| [a, b, c]);
    all.filter(|triple| triple.is_sorted()).collect()
}

/// The word as a state and a count, with nothing packed.
type Plain = (State, usize);

impl Op {
    /// Returns what the word held afterwards.
    fn apply(self, word: &AtomicCtl) -> Plain {
        let (deed, result) = match self {
            Self::Reserve => ("reserves a worker", word.update(|ctl| ctl.reserve(1, usize::MAX))),
            Self::Release => ("releases a worker", word.update(|ctl| ctl.release(1))),
            Self::Shutdown => ("shuts down", word.update(|ctl| ctl.advance(false))),
            Self::Stop => ("stops", word.update(|ctl| ctl.advance(true))),
            Self::Terminate => ("terminates", word.update(Ctl::terminate)),
            Self::Read => ("reads the result", Ok(word.load())),
        };
        let (Ok(ctl) | Err(ctl)) = result;
        trace::record(WordStep(if result.is_ok() { deed } else { "changes nothing" }, ctl));
        (ctl.state(), ctl.count())
    }

    fn specified(self, (state, count): Plain) -> Plain {
        match self {
            Self::Reserve if state == State::Running => (state, MAX_WORKERS.min(count + 1)),
            Self::Release => (state, count.saturating_sub(1)),
            Self::Shutdown => (state.max(State::Shutdown), count),
            Self::Stop => (state.max(State::Stop), count),
            Self::Terminate if state > State::Running && count == 0 => (State::Terminated, 0),
            _ => (state, count),
        }
    }
}

/// What the three saw, and what is left, must be what some order of them gives.
fn three_threads(((state, count), ops): ((State, usize), [Op; 3])) {
    let start = Ctl::default().reserve(count, count).unwrap();
    let start = if state == State::Shutdown { start.advance(false).unwrap() } else { start };
    let word = Arc::new(AtomicCtl::new(start));
    let [second, third] = [ops[1], ops[2]].map(|op| {
        let word = word.clone();
        spawn(move || op.apply(&word))
    });
    let seen = [ops[0].apply(&word), second(), third()];
    // A write that changes nothing, since a load could be stale.
    let left = word.update(Some).unwrap();
    let explains = |order: [usize; 3]| {
        let mut plain = (start.state(), count);
        let agrees =
            order.iter().all(|&at| (plain = ops[at].specified(plain), plain == seen[at]).1);
        agrees && plain == (left.state(), left.count())
    };
    let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    assert!(orders.into_iter().any(explains), "G6: an update of the word is lost");
}

/// If the spawn fails, giving its reservation back may be what terminates the pool.
fn reserve_roll_back_advance(how: Shutdown) {
    let rig = Rig::idle(pool(0, 1, 1));
    let submitter = rig.spawn(|rig| _ = rig.submit(Form::Execute, || ()));
    rig.shut_down(how);
    rig.wait_terminated(Forever).unwrap();
    submitter();
    rig.settle();
}

fn retire_reserve_advance() {
    let rig = Rig::retiring(pool(0, 1, 0), 1);
    let submitter = rig.spawn(|rig| _ = rig.submit(Form::Try, || ()));
    rig.shut_down(Shutdown::Drain);
    submitter();
    rig.settle();
}

fn state_moves_forward() {
    let rig = Rig::idle(fixed(1, 0));
    let reader = rig.spawn(|rig| [(); 2].map(|()| rig.pool.state()));
    rig.shut_down(Shutdown::Now);
    assert!(reader().is_sorted(), "G6: the state moves backward");
    rig.settle();
}
