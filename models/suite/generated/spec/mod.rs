//! The guarantees, as rules about a history. Nothing here calls the pool or looks inside it.
//!
//! A call takes effect at some tick in its span, and nobody outside knows which. So the rules
//! reason with what was *surely* so at a tick and what *may* have been, and an answer is wrong only
//! if no tick of the call could explain it. At a rest the two agree, and the rules are exact.

/// Ends the rule with a breach, unless the condition holds.
macro_rules! require {
    ($holds:expr, $($breach:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            let message = format!($($breach)+);
            return Err($crate::spec::Breach { message, by: $crate::history::NEVER });
        }
    };
}

mod admission;
mod allocations;
mod builds;
mod census;
mod fates;
mod joins;
mod latches;
mod lifecycle;
mod order;
mod outcomes;
mod rests;
mod stats;
mod stays;
mod time;
mod workers;

pub use fates::{Fate, fate};

use super::history::{History, Rest, Tick};
use super::program::Program;
use census::Census;

#[derive(Clone)]
pub struct Breach {
    /// It begins with the guarantee that is broken.
    pub message: String,
    /// The tick by which it had happened, which is where its trace ends.
    pub by: Tick,
}

type Verdict = Result<(), Breach>;

/// Dates a breach.
fn by(tick: Tick) -> impl Fn(Breach) -> Breach {
    move |breach| Breach { by: breach.by.min(tick), ..breach }
}

pub fn judge(program: &Program, history: &History) -> Verdict {
    let pools =
        Vec::from_iter((0..program.pools.len()).map(|id| Census::new(program, history, id)));
    // A thread that is stuck leaves the rest of the history unfinished, so that is judged first.
    let judge_rest = |rest: &Rest| {
        time::timeouts_fire(history, rest)?;
        pools.iter().try_for_each(|pool| rests::judge(pool, rest))?;
        rests::no_self_deadlock(history, rest.at)
    };
    history.rests.iter().try_for_each(|rest| judge_rest(rest).map_err(by(rest.at)))?;
    latches::judge(history, &program.latches)?;
    if let Some((_, call)) = history.blocked(history.now).next() {
        require!(
            false,
            "G8: {} has not returned, with nothing left to wait for",
            crate::words::call(call.what)
        );
    }
    time::timeouts_are_on_time(history)?;
    for pool in &pools {
        builds::judge(pool)?;
        admission::judge(pool)?;
        outcomes::judge(pool)?;
        lifecycle::judge(pool)?;
        order::judge(pool)?;
        workers::judge(pool)?;
        joins::judge(pool)?;
        stats::judge(pool)?;
        allocations::judge(pool)?;
    }
    Ok(())
}
