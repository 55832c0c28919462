//! Where callers wait, and how they are woken. Each worker sleeps on a condvar of its own.
//!
//! Every notification is sent with the main lock held. Those that the counters call for come from
//! `decide`. `start.rs` and `withdraw.rs` add four for what the counters cannot see: that one start
//! has been spawned, has succeeded or has failed, and that a start hook can use a freed place.
//!
//! A back end may have a thread *poll* before it sleeps: it frees the lock, and watches a hint for a
//! moment. It then asks the protocol again, whatever it saw, so a wrong hint can only cost time.

use super::call::{Call, Wakes};
use super::deadline::Deadline;
use super::hooks::Hooks;
use super::monitor::{Kernel, Locked, Padded};
use super::protocol::Protocol;
use super::sync::{poll, polls, Condvar, Guard, Hint};

#[derive(Default)]
pub struct Waits {
    /// For blocked submitters: those of even rounds, and those of odd ones.
    rounds: [Condvar; 2],
    /// For callers that wait for any event.
    pub events: Condvar,
    /// A task may be waiting, or the pool is shut down.
    pub has_work: Padded<Hint>,
    /// A blocked submitter has been woken, and has yet to take its turn.
    turn_is_due: Padded<Hint>,
    /// Every event that a caller was waiting for has come.
    no_watchers: Hint,
}

impl Waits {
    #[inline(always)]
    pub fn set_hints(&self, protocol: &Protocol, call: Call) {
        self.turn_is_due.0.set(protocol.woken);
        // That call has not looked in the inbox.
        if call != Call::TakeQueued {
            self.has_work.0.set(protocol.queued > 0 || !protocol.ctl.is_running());
        }
        self.no_watchers.set(protocol.watchers == [0; 4]);
    }

    /// Has every caller that sleeps look again.
    pub fn wake_all(&self) {
        self.rounds.iter().chain([&self.events]).for_each(Condvar::notify_all);
    }

    #[expect(clippy::indexing_slicing, reason = "the index is 0 or 1")]
    fn round(&self, number: usize) -> &Condvar {
        &self.rounds[number % 2]
    }
}

impl<H: Hooks> Kernel<H> {
    #[cold]
    pub(super) fn wake(&self, locked: &mut Locked<H>, wakes: Wakes) {
        locked.next_round = locked.next_round.wrapping_add(usize::from(wakes.new_round));
        if wakes.submitter {
            self.waits.round(locked.next_round.wrapping_sub(1)).notify_one();
        }
        let [_, _, idle, _] = wakes.events;
        locked.idle_moments = locked.idle_moments.wrapping_add(u64::from(idle));
        if wakes.events.contains(&true) {
            self.waits.events.notify_all();
        }
    }

    /// Waits in a round, or with none for an event. The caller must then look again.
    pub(super) fn wait<'a>(
        &'a self,
        locked: Guard<'a, Locked<H>>,
        round: Option<usize>,
        deadline: &mut Deadline,
    ) -> Guard<'a, Locked<H>> {
        let (condvar, hint) = match round {
            Some(number) => (self.waits.round(number), &self.waits.turn_is_due.0),
            None => (&self.waits.events, &self.waits.no_watchers),
        };
        if polls() && !std::mem::replace(&mut deadline.polled, true) {
            self.poll(locked, hint)
        } else {
            deadline.sleep(condvar, locked)
        }
    }

    /// Frees the lock for a moment, or until `hint` is set.
    pub(super) fn poll(&self, locked: Guard<'_, Locked<H>>, hint: &Hint) -> Guard<'_, Locked<H>> {
        drop(locked);
        poll(|| hint.get());
        self.lock()
    }
}
