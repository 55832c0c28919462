//! Loom cannot toss a coin, so each set of faults gets a search of its own.
//!
//! The plans are found by running: if all of a plan's faults struck in an execution, then any other
//! site in that execution extends the plan.

use std::collections::BTreeSet;
use std::sync::Mutex;

use crate::site::Site;

struct Execution {
    /// The part of the plan that has yet to strike.
    pending: Vec<Site>,
    /// Where the budget would have allowed one more.
    passed: Vec<Site>,
}

static NOW: Mutex<Execution> = Mutex::new(Execution { pending: Vec::new(), passed: Vec::new() });
static FOUND: Mutex<BTreeSet<Vec<Site>>> = Mutex::new(BTreeSet::new());

/// Calls `search` with each plan, from the empty one up, since a fault can mask a missing notify.
pub fn for_each(mut search: impl FnMut(Vec<Site>)) {
    let mut plans = BTreeSet::from([Vec::new()]);
    while !plans.is_empty() {
        plans.into_iter().for_each(&mut search);
        plans = std::mem::take(&mut FOUND.lock().unwrap());
    }
}

/// Runs one execution under a plan.
pub fn follow(plan: &[Site], execution: impl FnOnce()) {
    NOW.lock().unwrap().pending = plan.to_vec();
    execution();
    let Execution { pending, passed } = &mut *NOW.lock().unwrap();
    for site in passed.drain(..).filter(|_| pending.is_empty()) {
        let mut longer = [plan, &[site]].concat();
        longer.sort_unstable();
        FOUND.lock().unwrap().insert(longer);
    }
}

/// Whether a fault strikes here, with `left` of its kind still allowed.
pub fn strikes(site: Site, left: usize) -> bool {
    let Execution { pending, passed } = &mut *NOW.lock().unwrap();
    if let Some(planned) = pending.iter().position(|&other| other == site) {
        pending.swap_remove(planned);
        return true;
    }
    if left > pending.iter().filter(|other| other.fault == site.fault).count() {
        passed.push(site);
    }
    false
}
