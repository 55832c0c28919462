//! Loom cannot toss a coin, so each set of faults gets a search of its own.
//!
//! The plans are found by running: if all of a plan's faults struck in an execution, then any other
//! site in that execution extends the plan.

use std::cell::RefCell;
use std::collections::BTreeSet;

use crate::faults::Site;

#[derive(Default)]
struct Plans {
    current: Vec<Site>,
    /// The part of it that has yet to strike in this execution.
    pending: Vec<Site>,
    /// Where in this execution the budget would have allowed one more.
    passed: Vec<Site>,
    /// The plans with one more fault.
    longer: BTreeSet<Vec<Site>>,
}

thread_local! {
    static PLANS: RefCell<Plans> = RefCell::default();
}

/// Calls `search` under each plan, from the empty one up, since a fault can mask a missing notify.
pub(super) fn for_each<E>(mut search: impl FnMut() -> Result<(), E>) -> Result<(), E> {
    PLANS.take();
    let mut round = BTreeSet::from([Vec::new()]);
    while !round.is_empty() {
        for plan in round {
            PLANS.with_borrow_mut(|plans| (plans.pending, plans.current) = (plan.clone(), plan));
            search()?;
        }
        round = PLANS.with_borrow_mut(|plans| std::mem::take(&mut plans.longer));
    }
    Ok(())
}

/// Takes note of the execution that has ended, if any has, and gets ready for another.
pub(super) fn next_execution() {
    PLANS.with_borrow_mut(|Plans { current, pending, passed, longer }| {
        for site in passed.drain(..).filter(|_| pending.is_empty()) {
            let mut plan = [current, &[site][..]].concat();
            plan.sort_unstable();
            longer.insert(plan);
        }
        pending.clone_from(current);
    });
}

/// Whether all of the plan has struck. If not, this execution repeats one of a shorter plan's.
pub(crate) fn is_fulfilled() -> bool {
    PLANS.with_borrow(|plans| plans.pending.is_empty())
}

/// Whether a fault strikes here, with `left` of its kind still allowed.
pub(crate) fn strikes(site: Site, left: usize) -> bool {
    PLANS.with_borrow_mut(|Plans { pending, passed, .. }| {
        if let Some(planned) = pending.iter().position(|&other| other == site) {
            pending.swap_remove(planned);
            return true;
        }
        if left > pending.iter().filter(|other| other.fault == site.fault).count() {
            passed.push(site);
        }
        false
    })
}
