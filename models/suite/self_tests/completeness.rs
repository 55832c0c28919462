//! Our atomic and the switches that we spare loom must lose no outcome. Every three-thread program
//! over a few scripts runs under loom, and by brute force, and the two sets of outcomes must agree.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::Arc;

use crate::checker::{AtomicU32, Mutex};
use crate::faults::Budget;
use crate::rig::spawn;
use crate::scenario::explore;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Lock,
    Unlock,
    Load,
    /// Adds this thread's digit to the value that it last saw, if that is still there.
    Cas,
}

type Script = &'static [Op];
/// What each thread saw at each access.
type Outcome = [Vec<u32>; 3];

/// The shapes in which the pool uses its control word.
const SCRIPTS: [Script; 6] = {
    use Op::*;
    [
        &[Load],
        &[Load, Cas],
        &[Lock, Load, Unlock],
        &[Lock, Load, Cas, Load, Unlock],
        &[Cas, Lock, Load, Unlock],
        &[Lock, Cas, Unlock, Load],
    ]
};
const DIGITS: [u32; 3] = [1, 10, 100];

pub fn compare_all() {
    for a in SCRIPTS {
        for b in SCRIPTS {
            for program in SCRIPTS.map(|c| [a, b, c]) {
                let mut possible = BTreeSet::new();
                enumerate(program, 0, false, &Outcome::default(), &mut possible);
                assert!(under_loom(program) == possible, "the outcomes of {program:?} differ");
            }
        }
    }
}

fn under_loom(program: [Script; 3]) -> BTreeSet<Outcome> {
    let outcomes = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let found = outcomes.clone();
    let body = move || {
        let shared = Arc::new((Mutex::new(()), AtomicU32::new(0)));
        let [second, third] = [1, 2].map(|at| {
            let shared = shared.clone();
            spawn(move || perform(program[at], DIGITS[at], &shared))
        });
        let outcome = [perform(program[0], DIGITS[0], &shared), second(), third()];
        found.lock().unwrap().insert(outcome);
    };
    explore(Budget::default(), 1, 0, Arc::new(body));
    let outcomes = outcomes.lock().unwrap().clone();
    outcomes
}

fn perform(script: Script, digit: u32, (mutex, word): &(Mutex<()>, AtomicU32)) -> Vec<u32> {
    let (mut guard, mut seen) = (None, Vec::new());
    for op in script {
        let last = seen.last().copied().unwrap_or(0);
        match op {
            Op::Lock => guard = Some(mutex.lock()),
            Op::Unlock => drop(guard.take()),
            Op::Load => seen.push(word.load(Acquire)),
            Op::Cas => {
                let (Ok(old) | Err(old)) =
                    word.compare_exchange(last, last + digit, AcqRel, Acquire);
                seen.push(old);
            }
        }
    }
    seen
}

fn enumerate(
    left: [Script; 3],
    word: u32,
    locked: bool,
    seen: &Outcome,
    all: &mut BTreeSet<Outcome>,
) {
    if left.iter().all(|script| script.is_empty()) {
        all.insert(seen.clone());
    }
    for at in 0..3 {
        let Some((&op, rest)) = left[at].split_first() else { continue };
        let (mut left, mut word, mut locked, mut seen) = (left, word, locked, seen.clone());
        left[at] = rest;
        match op {
            Op::Lock if locked => continue,
            Op::Lock | Op::Unlock => locked = op == Op::Lock,
            Op::Load | Op::Cas => {
                let unchanged = seen[at].last().copied().unwrap_or(0) == word;
                seen[at].push(word);
                word += if op == Op::Cas && unchanged { DIGITS[at] } else { 0 };
            }
        }
        enumerate(left, word, locked, &seen, all);
    }
}
