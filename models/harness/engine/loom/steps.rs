//! Tells loom where it may switch threads.
//!
//! A thread runs in transactions, as in Lipton's reduction: it takes any locks, makes at most one
//! other step that has a rival, and then only unlocks, spawns and wakes. A switch inside one gives
//! nothing that a switch at its start does not, so loom may switch only between them.
//!
//! `self_tests` compares the outcomes with those of a brute-force enumeration.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::{self, SeqCst};

use corosensei::stack::DefaultStack;
use loom::sync::Condvar;

use super::Interruption;
use super::memory::{self, Handover};
use super::races::Races;
use super::rivals::{Rivals, UseId};
use crate::engine::{Access, Engine, STACK};
use crate::execution;
use crate::failure::{Cause, fail};
use crate::object::Object;

/// How far a thread is in its transaction.
#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    /// It has at most taken locks.
    #[default]
    Open,
    /// Its next step that has a rival begins another.
    Closed,
}

/// What lasts for one execution.
#[derive(Default)]
struct Now {
    phases: [Phase; loom::MAX_THREADS],
    blocked: [Option<loom::thread::Thread>; loom::MAX_THREADS],
    races: Races,
    /// The locks that are held, and whose taking had a rival.
    contested_locks: Vec<Object>,
    first_atomic: Option<Object>,
}

#[derive(Clone, Copy, PartialEq)]
enum Reads {
    Latest,
    /// A second atomic has just been used.
    MustBeStale,
    Stale,
}

thread_local! {
    static NOW: RefCell<Now> = RefCell::default();
    static RIVALS: RefCell<Rivals> = RefCell::default();
    static READS: Cell<Reads> = const { Cell::new(Reads::Latest) };
    /// Whether loom takes the steps that it sees now as places to switch.
    static EXPLORING: Cell<bool> = const { Cell::new(false) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// What the last execution showed that the search has not allowed for.
pub(super) fn take_news() -> Result<(), Interruption> {
    let new_rivals = RIVALS.with_borrow_mut(|rivals| std::mem::take(&mut rivals.news));
    match READS.get() {
        Reads::MustBeStale => Err(Interruption::SecondAtomic),
        _ if new_rivals => Err(Interruption::NewRivals),
        _ => Ok(()),
    }
}

pub(super) fn allow_stale_reads() {
    READS.set(Reads::Stale);
}

fn stale_reads() -> bool {
    READS.get() == Reads::Stale
}

pub(super) fn run_main(life: impl FnOnce()) {
    NOW.take();
    EXPLORING.set(false);
    on_large_stack(life);
}

/// Loom gives each thread a small stack. These are large, and are used again.
fn on_large_stack(life: impl FnOnce()) {
    let spare = STACKS.with_borrow_mut(Vec::pop);
    let mut stack = spare.unwrap_or_else(|| DefaultStack::new(STACK).expect("memory for a stack"));
    corosensei::on_stack(&mut stack, life);
    STACKS.with_borrow_mut(|stacks| stacks.push(stack));
}

fn setting_up() -> bool {
    execution::with(|execution| execution.set_ups > 0)
}

fn set_exploring(exploring: bool) {
    match (EXPLORING.replace(exploring), exploring) {
        (false, true) => loom::explore(),
        (true, false) => loom::stop_exploring(),
        _ => {}
    }
}

fn set_phase(thread: usize, phase: Phase) {
    NOW.with_borrow_mut(|now| now.phases[thread] = phase);
}

/// Makes a call to loom at which it may switch threads. A transaction begins when that returns.
fn switch_at<R>(me: usize, call: impl FnOnce() -> R) -> R {
    NOW.with_borrow_mut(|now| now.races.end_transaction(me));
    set_exploring(!setting_up());
    let result = call();
    execution::set_me(Some(me));
    set_exploring(false);
    set_phase(me, Phase::Open);
    result
}

/// The running thread's use of an object, if that has any rival.
fn contested(object: Object, access: Access) -> Option<UseId> {
    execution::with(|execution| {
        if execution.set_ups > 0 {
            return None;
        }
        let actor = execution.me();
        RIVALS.with_borrow_mut(|rivals| {
            let id = rivals.find(actor.name, object.name, access, &actor.locks);
            (!rivals.pairs(id).is_empty()).then_some(id)
        })
    })
}

/// Shows loom a use's races.
fn race(me: usize, id: UseId) {
    RIVALS.with_borrow(|rivals| NOW.with_borrow_mut(|now| now.races.touch(me, rivals.pairs(id))));
}

fn count_atomic(atomic: Object) {
    if READS.get() == Reads::Latest
        && !setting_up()
        && NOW.with_borrow_mut(|now| *now.first_atomic.get_or_insert(atomic) != atomic)
    {
        READS.set(Reads::MustBeStale);
    }
}

pub(crate) struct Loom;

impl Engine for Loom {
    fn max_steps(&self) -> usize {
        3_000
    }

    fn spawn(&self, me: usize, child: usize, life: Box<dyn FnOnce() + Send>) {
        if child >= loom::MAX_THREADS {
            let message = format!("loom allows {} threads, main included", loom::MAX_THREADS);
            fail(Cause::TooLarge, message);
        }
        self.order(me, child);
        loom::thread::spawn(move || {
            set_exploring(false);
            on_large_stack(life);
        });
        self.publish(me);
    }

    fn step(&self, me: usize, object: Object, access: Access) {
        let Some(id) = contested(object, access) else { return };
        // If each thread took all of its locks in one go, none could ever deadlock on them.
        let may_deadlock = RIVALS.with_borrow(|rivals| rivals.may_deadlock(id));
        if may_deadlock || NOW.with_borrow(|now| now.phases[me] == Phase::Closed) {
            self.pause(me);
        }
        if access != Access::Lock {
            race(me, id);
            set_phase(me, Phase::Closed);
        }
    }

    fn load(&self, me: usize, atomic: Object, order: Ordering) -> Option<u64> {
        count_atomic(atomic);
        let is_current = || !stale_reads() || memory::is_current(me, atomic);
        // Loom would let a `SeqCst` load be stale where no machine does.
        let may_be_stale = order != SeqCst && !is_current();
        if let Some(id) = may_be_stale.then(|| contested(atomic, Access::Read)).flatten() {
            let value = switch_at(me, || memory::load(me, atomic, order));
            race(me, id);
            set_phase(me, Phase::Closed);
            return Some(value);
        }
        self.step(me, atomic, Access::Read);
        (!is_current()).then(|| memory::load_latest(me, atomic, order))
    }

    fn pause(&self, me: usize) {
        if !setting_up() {
            switch_at(me, || Condvar::new().notify_all());
        }
    }

    fn block(&self, me: usize) {
        NOW.with_borrow_mut(|now| now.blocked[me] = Some(loom::thread::current()));
        switch_at(me, loom::thread::park);
    }

    fn wake(&self, me: usize, thread: usize) {
        let blocked = NOW.with_borrow_mut(|now| now.blocked[thread].take());
        blocked.expect("only a blocked thread is woken").unpark();
        self.publish(me);
    }

    fn order(&self, earlier: usize, later: usize) {
        NOW.with_borrow_mut(|now| now.races.order(earlier, later));
    }

    fn publish(&self, me: usize) {
        set_phase(me, Phase::Closed);
    }

    /// An attempt that finds the lock taken changes nothing, so only the taking races.
    fn locked(&self, me: usize, mutex: Object) {
        if let Some(id) = contested(mutex, Access::Lock) {
            race(me, id);
            NOW.with_borrow_mut(|now| now.contested_locks.push(mutex));
        }
        if stale_reads() {
            memory::acquire(Handover::Lock(mutex.index));
        }
    }

    fn unlocked(&self, me: usize, mutex: Object) {
        if stale_reads() {
            memory::release(Handover::Lock(mutex.index));
        }
        let take = |now: &mut Now| now.contested_locks.extract_if(.., |it| *it == mutex).count();
        if NOW.with_borrow_mut(take) > 0 {
            self.publish(me);
        }
    }

    fn made(&self, atomic: Object, value: u64) {
        if stale_reads() {
            memory::add(atomic, value);
        }
    }

    fn updated(&self, me: usize, atomic: Object, new: Option<u64>, order: Ordering) {
        count_atomic(atomic);
        match new {
            _ if !stale_reads() => {}
            Some(new) => memory::store(me, atomic, new, order),
            None => _ = memory::load_latest(me, atomic, order),
        }
    }

    fn ended(&self, me: usize) {
        if !execution::with(|execution| execution.has_live_threads()) {
            memory::clear();
        } else if stale_reads() {
            memory::release(Handover::EndOf(me));
        }
        // Loom chooses the next thread once this one has returned.
        set_exploring(!setting_up());
    }

    fn joined(&self, thread: usize) {
        if stale_reads() {
            memory::acquire(Handover::EndOf(thread));
        }
    }
}
