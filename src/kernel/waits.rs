//! Where callers sleep, and how they are woken. Each worker sleeps on a condvar of its own.
//!
//! Every notification is sent with the main lock held. Those that the counters call for come from
//! `decide`. A few more are for what the counters cannot see: that one start has been spawned, has
//! succeeded or has failed, that a resize allows another try, and that a start hook can use a freed place.

use super::call::Wakes;
use super::hooks::Hooks;
use super::monitor::Locked;
use super::sync::Condvar;

#[derive(Default)]
pub struct Waits {
    /// For blocked submitters: those of even rounds, and those of odd ones.
    rounds: [Condvar; 2],
    /// For callers that wait for any event.
    pub events: Condvar,
}

impl Waits {
    /// Where the submitters of this round sleep.
    #[expect(clippy::indexing_slicing, reason = "the index is 0 or 1")]
    pub fn round(&self, number: usize) -> &Condvar {
        &self.rounds[number % 2]
    }

    #[cold]
    pub fn wake(&self, locked: &mut Locked<impl Hooks>, wakes: Wakes) {
        locked.next_round = locked.next_round.wrapping_add(usize::from(wakes.new_round));
        if wakes.submitter {
            self.round(locked.next_round.wrapping_sub(1)).notify_one();
        }
        let [_, _, idle, _] = wakes.events;
        locked.idle_moments = locked.idle_moments.wrapping_add(u64::from(idle));
        if wakes.events.contains(&true) {
            self.events.notify_all();
        }
    }

    /// Has every caller that sleeps look again.
    pub fn wake_all(&self) {
        self.rounds.iter().chain([&self.events]).for_each(Condvar::notify_all);
    }
}
