//! Every outcome of a program, from every interleaving of its single steps. It shares no code with
//! the harness, and prunes nothing but states that it has seen.

use std::collections::{BTreeSet, HashSet};

use crate::program::{LOCKS, Op, Outcome, Program, WORDS, after_end_if, mark};

pub struct Deadlock;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Life {
    #[default]
    Unborn,
    Running,
    /// It has begun a wait, and must take lock 0 again.
    Relocking,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Thread {
    life: Life,
    next: usize,
    unparked: bool,
    seen: Vec<u32>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    threads: Vec<Thread>,
    held: [bool; LOCKS],
    marks: [u32; LOCKS],
    words: [u32; WORDS],
    probed: u32,
    /// Oldest first.
    waiters: Vec<usize>,
    wait_faults: usize,
    spawn_faults: usize,
}

pub fn outcomes(program: &Program) -> Result<BTreeSet<Outcome>, Deadlock> {
    let Program { ref scripts, wait_faults, spawn_faults, .. } = *program;
    let threads = vec![Thread::default(); scripts.len()];
    let mut start = State { threads, wait_faults, spawn_faults, ..State::default() };
    start.threads[0].life = Life::Running;

    let (mut outcomes, mut visited, mut stack) = (BTreeSet::new(), HashSet::new(), vec![start]);
    while let Some(state) = stack.pop() {
        if !visited.insert(state.clone()) {
            continue;
        }
        let everyone = 0..scripts.len();
        let steps: Vec<_> = everyone.clone().flat_map(|me| state.step(program, me)).collect();
        if everyone.clone().all(|thread| state.is_over(program, thread)) {
            outcomes.insert(state.threads.iter().map(|thread| thread.seen.clone()).collect());
        } else if steps.is_empty() {
            return Err(Deadlock);
        }
        stack.extend(steps);
        stack.extend((0..state.waiters.len()).filter_map(|place| state.wake(place, 1)));
    }
    Ok(outcomes)
}

impl State {
    fn is_over(&self, program: &Program, thread: usize) -> bool {
        let Thread { life, next, .. } = self.threads[thread];
        life == Life::Unborn || life == Life::Running && next == program.scripts[thread].len()
    }

    /// Ends one wait, at a cost in faults.
    fn wake(&self, place: usize, cost: usize) -> Option<Self> {
        let mut after = Self { wait_faults: self.wait_faults.checked_sub(cost)?, ..self.clone() };
        after.waiters.remove(place);
        Some(after)
    }

    /// The states that one thread's next step can leave. There is none if it is blocked.
    fn step(&self, program: &Program, me: usize) -> Vec<Self> {
        if self.is_over(program, me) || self.waiters.contains(&me) {
            return Vec::new();
        }
        let mut after = self.clone();
        let Thread { life, next, seen, unparked } = &mut after.threads[me];
        if *life == Life::Relocking {
            (*life, after.held[0]) = (Life::Running, true);
            return if self.held[0] { Vec::new() } else { vec![after] };
        }
        let (op, last) = (program.scripts[me][*next], seen.last().copied().unwrap_or(0));
        *next += 1;
        match op {
            Op::Lock(lock) if self.held[lock] => return Vec::new(),
            Op::Lock(lock) => {
                after.held[lock] = true;
                seen.push(std::mem::replace(&mut after.marks[lock], mark(me)));
            }
            Op::Unlock(lock) => after.held[lock] = false,
            Op::Load(word) => seen.push(self.words[word]),
            Op::Cas(word) => {
                seen.push(self.words[word]);
                after.words[word] += if self.words[word] == last { mark(me) } else { 0 };
            }
            Op::Wait if last == 0 => {
                (*life, after.held[0]) = (Life::Relocking, false);
                after.waiters.push(me);
            }
            Op::NotifyOne if !self.waiters.is_empty() => {
                return (0..self.waiters.len()).filter_map(|nth| after.wake(nth, nth)).collect();
            }
            Op::NotifyAll => after.waiters.clear(),
            Op::Spawn(child) => return after.spawn(me, child),
            Op::Join(child) if !self.is_over(program, child) => return Vec::new(),
            Op::Park if !*unparked => return Vec::new(),
            Op::Quiet if (1..self.threads.len()).any(|it| !self.step(program, it).is_empty()) => {
                return Vec::new();
            }
            Op::Unpark(thread) => after.threads[thread].unparked = true,
            Op::Peek => seen.push(self.probed),
            Op::Poke => after.probed = mark(me),
            Op::IfZero if last != 0 => *next = after_end_if(&program.scripts[me], *next),
            _ => {}
        }
        vec![after]
    }

    fn spawn(mut self, me: usize, child: usize) -> Vec<Self> {
        let mut started = self.clone();
        started.threads[me].seen.push(0);
        started.threads[child].life = Life::Running;
        if self.spawn_faults == 0 {
            return vec![started];
        }
        self.spawn_faults -= 1;
        self.threads[me].seen.push(1);
        vec![started, self]
    }
}
