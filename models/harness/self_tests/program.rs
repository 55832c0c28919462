//! Small random programs over locks, atomics, a condvar, spawns and joins.

use fastrand::Rng;

pub const LOCKS: usize = 3;
pub const WORDS: usize = 2;

/// A thread is known by its place in the program. Each notes what it sees as it goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// Takes a lock, notes the mark in it and leaves its own.
    Lock(usize),
    Unlock(usize),
    Load(usize),
    /// Adds its mark to the value that it last saw, if that is still there.
    Cas(usize),
    /// Waits once on the condvar, under lock 0, if the last thing that it saw was zero.
    Wait,
    NotifyOne,
    NotifyAll,
    /// Notes whether the spawn succeeds.
    Spawn(usize),
    Join(usize),
    /// Each thread has a parker.
    Park,
    Unpark(usize),
    /// Notes the mark that a probe stands for.
    Peek,
    /// Leaves its own there.
    Poke,
    Pause,
    /// Waits until no other thread can move. Only main does.
    Quiet,
    /// Skips past the next `EndIf` unless the last thing that it saw was zero.
    IfZero,
    EndIf,
}

/// How the program's atomics are used. Each way gives just the outcomes of some interleaving.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Atomics {
    One,
    /// One, in a search that allows stale loads.
    OneMaybeStale,
    TwoSeqCst,
}

#[derive(Clone, Debug)]
pub struct Program {
    /// Main's script, and then the others'.
    pub scripts: Vec<Vec<Op>>,
    pub atomics: Atomics,
    pub wait_faults: usize,
    pub spawn_faults: usize,
}

/// What each thread saw.
pub type Outcome = Vec<Vec<u32>>;

pub fn mark(thread: usize) -> u32 {
    10u32.pow(thread as u32)
}

/// Where a script goes on, if the `IfZero` just before `next` skips.
pub fn after_end_if(script: &[Op], next: usize) -> usize {
    next + script[next..].iter().take_while(|&&op| op != Op::EndIf).count() + 1
}

impl Program {
    pub fn random(rng: &mut Rng) -> Self {
        let atomics = [Atomics::One, Atomics::One, Atomics::OneMaybeStale, Atomics::TwoSeqCst];
        let mut atomics = atomics[rng.usize(..atomics.len())];
        let words = if atomics == Atomics::TwoSeqCst { WORDS } else { 1 };
        let threads = [2, 3, 3, 3, 4][rng.usize(..5)];
        let mut writer = Writer { rng, threads, words };
        let mut scripts: Vec<_> = (0..threads).map(|_| writer.script()).collect();
        for child in 1..threads {
            let parent = &mut scripts[rng.usize(..child)];
            let spawn = if rng.bool() { 0 } else { rng.usize(..=parent.len()) };
            parent.insert(spawn, Op::Spawn(child));
            if rng.u8(..3) == 0 {
                parent.insert(rng.usize(spawn + 1..=parent.len()), Op::Join(child));
            }
        }
        let wait_faults = rng.usize(..3);
        // A fault ends a wait as it begins, so none ends one that has lasted through a quiet.
        if wait_faults == 0 && rng.bool() {
            let place = rng.usize(..=scripts[0].len());
            scripts[0].insert(place, Op::Quiet);
        }
        // None of these orders memory, so a stale load after one gives a further outcome.
        let unordered = |op: &Op| matches!(op, Op::Peek | Op::Park | Op::Quiet);
        if atomics == Atomics::OneMaybeStale && scripts.iter().flatten().any(unordered) {
            atomics = Atomics::One;
        }
        Self { scripts, atomics, wait_faults, spawn_faults: rng.usize(..3) / 2 }
    }
}

struct Writer<'a> {
    rng: &'a mut Rng,
    threads: usize,
    words: usize,
}

impl Writer<'_> {
    fn script(&mut self) -> Vec<Op> {
        let mut script = self.block(&[]);
        for _ in 0..self.rng.usize(..=5 - self.threads) {
            let block = self.block(&[]);
            match self.rng.u8(..4) {
                0 => script.extend([&[Op::IfZero], &block[..], &[Op::EndIf]].concat()),
                _ => script.extend(block),
            }
        }
        script
    }

    /// Some steps that leave the same locks held.
    fn block(&mut self, held: &[usize]) -> Vec<Op> {
        let word = self.rng.usize(..self.words);
        let lock = [0, 0, 0, 1, 1, 2][self.rng.usize(..6)];
        match self.rng.u8(..24) {
            0..=8 if !held.contains(&lock) => self.section(lock, held),
            0..=3 if held.contains(&0) => vec![Op::Wait],
            0..=10 => vec![Op::Load(word)],
            11 | 12 => vec![Op::Cas(word)],
            13 | 14 => vec![Op::Load(word), Op::Cas(word)],
            15 => vec![Op::NotifyOne],
            16 | 17 => vec![Op::NotifyAll],
            18 => vec![Op::Park],
            19 | 20 => vec![Op::Unpark(self.rng.usize(..self.threads))],
            21 => vec![Op::Peek],
            22 => vec![Op::Poke],
            _ => vec![Op::Pause],
        }
    }

    fn section(&mut self, lock: usize, held: &[usize]) -> Vec<Op> {
        let held = [held, &[lock]].concat();
        let mut section = vec![Op::Lock(lock)];
        for _ in 0..self.rng.usize(..=2) {
            section.extend(self.block(&held));
        }
        // Sometimes the outer lock goes first, hand over hand.
        let early = matches!(section.last(), Some(Op::Unlock(_))) && self.rng.u8(..4) == 0;
        section.insert(section.len() - usize::from(early), Op::Unlock(lock));
        section
    }
}
