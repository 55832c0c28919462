//! Races on the control word: alone, and through the pool.

#[path = "../../protocol/control_word.rs"]
mod control_word;

use std::sync::Arc;

use control_word::{Op, Unpacked};

use super::prelude::*;
use crate::kernel::inside::{self as kernel, AtomicCtl, Ctl, MAX_WORKERS, Word};
use crate::trace::{self, WordStep};

pub fn scenarios() -> Vec<Scenario> {
    let word = |name, counts: [usize; 2]| {
        let cases =
            product(&product(&[State::Running, State::Shutdown], &counts.map(Workers)), &triples());
        Scenario::each(name, "G6", cases, three_threads).waits(0).samples(10_000, 0)
    };
    vec![
        word("word-near-zero", [0, 1]),
        word("word-near-limit", [MAX_WORKERS - 1, MAX_WORKERS]),
        Scenario::each(
            "reserve-roll-back-advance",
            "G6 G3 G7",
            Shutdown::BOTH,
            reserve_roll_back_advance,
        )
        .failing_spawns(1)
        .waits(0),
        Scenario::new("retire-reserve-advance", "G6 G3 G7", retire_reserve_advance).large().deep(0),
        Scenario::new("state-moves-forward", "G6", state_moves_forward).waits(0),
    ]
}

/// What a thread does to the word: a transition, or with `None` a load.
type Access = Option<Op>;

const ACCESSES: [Access; 6] = [
    Some(Op::Reserve { n: 1, limit: usize::MAX }),
    Some(Op::Release(1)),
    Some(Op::Advance { stop: false }),
    Some(Op::Advance { stop: true }),
    Some(Op::Terminate),
    None,
];

/// Every choice of three, in one order.
fn triples() -> Vec<[Access; 3]> {
    let indices: Vec<_> = (0..ACCESSES.len()).collect();
    let all = product(&indices, &product(&indices, &indices));
    let sorted = all.into_iter().map(|(a, (b, c))| [a, b, c]).filter(|triple| triple.is_sorted());
    sorted.map(|triple| triple.map(|at| ACCESSES[at])).collect()
}

/// Returns what the word held afterwards.
fn perform(access: Access, word: &AtomicCtl) -> Unpacked {
    let result = access.map_or_else(|| Err(word.load()), |op| word.update(|ctl| op.apply(ctl)));
    let (Ok(ctl) | Err(ctl)) = result;
    trace::record(WordStep(if result.is_ok() { "changes the word" } else { "only reads it" }, ctl));
    Unpacked::of(ctl)
}

/// What the three saw, and what is left, must be what some order of them gives.
fn three_threads(((state, Workers(count)), accesses): ((State, Workers), [Access; 3])) {
    let start = Ctl::default().reserve(count, count).unwrap();
    let start = if state == State::Shutdown { start.advance(false).unwrap() } else { start };
    let word = Arc::new(AtomicCtl::new(start));
    let [second, third] = [accesses[1], accesses[2]].map(|access| {
        let word = word.clone();
        spawn(move || perform(access, &word))
    });
    let seen = [perform(accesses[0], &word), second(), third()];
    let left = Unpacked::of(word.load());
    let explains = |order: [usize; 3]| {
        let end = order.into_iter().try_fold(Unpacked::of(start), |before, thread| {
            let after = accesses[thread].and_then(|op| before.after(op)).unwrap_or(before);
            (after == seen[thread]).then_some(after)
        });
        end == Some(left)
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
