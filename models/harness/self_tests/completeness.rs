//! What loom is spared must lose no outcome and no deadlock, and invent none. Each program runs
//! under loom and by brute force, and the two must agree.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, SeqCst};

use harness::{AtomicU32, Budget, Builder, Cause, Check, Checker, Condvar, Mutex, Parker, Probe};

use crate::brute_force::{self, Deadlock};
use crate::program::{Atomics, LOCKS, Op, Outcome, Program, WORDS, after_end_if, mark};

/// Each deadlock leaves an OS thread behind, and about half of all programs have one.
const MAX_DEADLOCKS: usize = 400;

/// A few programs would take longer than all the rest together. Others are compared in their place.
const MAX_EXECUTIONS: u64 = 3_000;

/// Compares this many random programs that cannot deadlock, and some that can.
pub fn random_programs(count: usize, seed: u64) -> u64 {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut executions, mut compared, mut deadlocks) = (0, 0, 0);
    while compared < count {
        let program = Program::random(&mut rng);
        if program.scripts.iter().map(Vec::len).sum::<usize>() > 24 {
            continue;
        }
        let possible = brute_force::outcomes(&program);
        // A deadlock with no lock, or on a parker, is too easy to find.
        let locks = program.scripts.iter().flatten().any(|op| matches!(op, Op::Lock(_)));
        let parks = program.scripts.iter().flatten().any(|&op| op == Op::Park);
        let can_deadlock = possible.is_err();
        if can_deadlock && (!locks || parks || deadlocks == MAX_DEADLOCKS) {
            continue;
        }
        if let Some(searched) = compare(program, possible) {
            executions += searched;
            *if can_deadlock { &mut deadlocks } else { &mut compared } += 1;
        }
    }
    executions
}

/// Programs in which a switch under a lock is easy to lose.
pub fn hard_programs() -> u64 {
    use Op::*;
    let nested = [
        vec![Spawn(1), Lock(0), Lock(1), Unlock(1), Load(0), Unlock(0)],
        vec![Lock(1), Unlock(1), Load(0), Cas(0)],
    ];
    let spawn_under_a_lock = [vec![Lock(0), Spawn(1), Load(0), Unlock(0)], vec![Cas(0)]];
    let wake_under_a_lock =
        [vec![Spawn(1), Lock(0), Unpark(1), Load(0), Unlock(0)], vec![Park, Cas(0)]];
    let opposite_orders = [
        vec![Spawn(1), Lock(0), Lock(1), Unlock(1), Unlock(0)],
        vec![Lock(1), Lock(0), Unlock(0), Unlock(1)],
    ];
    let run = |scripts: [Vec<Op>; 2]| {
        let (scripts, atomics) = (scripts.into(), Atomics::One);
        let program = Program { scripts, atomics, wait_faults: 0, spawn_faults: 0 };
        let possible = brute_force::outcomes(&program);
        compare(program, possible).expect("it is small")
    };
    [nested, spawn_under_a_lock, wake_under_a_lock, opposite_orders].map(run).iter().sum()
}

/// Returns the number of loom's executions, unless there are too many.
fn compare(program: Program, possible: Result<BTreeSet<Outcome>, Deadlock>) -> Option<u64> {
    let (program, found) = (Arc::new(program), Found::default());
    let budget = Budget { waits: program.wait_faults, spawns: program.spawn_faults, stalls: 0 };
    let (theirs, record) = (program.clone(), found.clone());
    let check = Check::new(Checker::Loom).faults(budget).max_executions(MAX_EXECUTIONS);
    let searched = check.run(move || {
        perform(&Arc::new(Stage::new(theirs.clone(), record.clone())), 0);
    });
    match (searched, possible) {
        (Ok(explored), Ok(possible)) => {
            let found = found.lock().unwrap();
            assert_eq!(possible.difference(&found).next(), None, "loom loses this of {program:?}");
            assert_eq!(found.difference(&possible).next(), None, "loom adds this to {program:?}");
            Some(explored.executions)
        }
        (Err(failure), Err(Deadlock)) if failure.cause == Cause::Deadlock => {
            Some(failure.execution)
        }
        (Err(failure), _) if failure.cause == Cause::TooLarge => None,
        (Err(failure), _) => panic!("loom fails {program:?}: {failure}"),
        (Ok(_), Err(Deadlock)) => panic!("loom misses the deadlock in {program:?}"),
    }
}

type Found = Arc<std::sync::Mutex<BTreeSet<Outcome>>>;

/// What one execution's threads share. The last to end records the outcome.
struct Stage {
    program: Arc<Program>,
    locks: [Mutex<u32>; LOCKS],
    words: [AtomicU32; WORDS],
    condvar: Condvar,
    parkers: Vec<Parker>,
    probe: Probe,
    probed: std::sync::atomic::AtomicU32,
    seen: std::sync::Mutex<Outcome>,
    found: Found,
}

impl Stage {
    fn new(program: Arc<Program>, found: Found) -> Self {
        let words = <[AtomicU32; WORDS]>::default();
        if program.atomics == Atomics::OneMaybeStale {
            words[1].load(Relaxed);
        }
        Self {
            locks: Default::default(),
            words,
            condvar: Condvar::default(),
            parkers: program.scripts.iter().map(|_| Parker::new()).collect(),
            probe: Probe::new(),
            probed: 0.into(),
            seen: vec![Vec::new(); program.scripts.len()].into(),
            program,
            found,
        }
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        self.found.lock().unwrap().insert(std::mem::take(self.seen.get_mut().unwrap()));
    }
}

fn perform(stage: &Arc<Stage>, me: usize) {
    let Stage { program, locks, words, condvar, .. } = &**stage;
    let (read, write) = match program.atomics {
        Atomics::TwoSeqCst => (SeqCst, SeqCst),
        _ => (Acquire, AcqRel),
    };
    let mut guards = [const { None }; LOCKS];
    let mut children: Vec<_> = program.scripts.iter().map(|_| None).collect();
    let (mut seen, mut next) = (Vec::new(), 0);
    while let Some(&op) = program.scripts[me].get(next) {
        let last = seen.last().copied().unwrap_or(0);
        next += 1;
        match op {
            Op::Lock(lock) => {
                let guard = guards[lock].insert(locks[lock].lock());
                seen.push(std::mem::replace(&mut **guard, mark(me)));
            }
            Op::Unlock(lock) => guards[lock] = None,
            Op::Load(word) => seen.push(words[word].load(read)),
            Op::Cas(word) => {
                let result = words[word].compare_exchange(last, last + mark(me), write, read);
                seen.push(result.unwrap_or_else(|other| other));
            }
            Op::Wait if last == 0 => guards[0] = guards[0].take().map(|it| condvar.wait(it, None)),
            Op::NotifyOne => condvar.notify_one(),
            Op::NotifyAll => condvar.notify_all(),
            Op::Spawn(child) => {
                let stage = stage.clone();
                children[child] = Builder::new().spawn(move || perform(&stage, child)).ok();
                seen.push(u32::from(children[child].is_none()));
            }
            Op::Join(child) => children[child].take().into_iter().for_each(|it| it.join().unwrap()),
            Op::Park => stage.parkers[me].park("its turn"),
            Op::Unpark(thread) => stage.parkers[thread].unpark(),
            Op::Peek => {
                stage.probe.read();
                seen.push(stage.probed.load(Relaxed));
            }
            Op::Poke => {
                stage.probe.write();
                stage.probed.store(mark(me), Relaxed);
            }
            Op::Quiet => harness::until_quiet(),
            Op::Pause => harness::pause(),
            Op::IfZero if last != 0 => next = after_end_if(&program.scripts[me], next),
            Op::Wait | Op::IfZero | Op::EndIf => {}
        }
    }
    stage.seen.lock().unwrap()[me] = seen;
}
