//! A build fails for the reason that it gives, and loses none of the tasks that its queue held.

use super::census::Census;
use super::fates::{Fate, fate};
use super::lifecycle::all_joined;
use super::{Verdict, by};
use crate::history::{Answer, BuildFailure, CallId, What};
use crate::program::Fault;

pub fn judge(pool: &Census) -> Verdict {
    let calls = pool.history.calls.iter().enumerate();
    for (id, call) in calls.filter(|(_, call)| call.what == What::Build(pool.id)) {
        let verdict = match call.answer {
            Answer::BuildFailed(failure) => failure_is_true(pool, id, failure)
                .and_then(|()| all_joined(pool, call.span.end))
                .and_then(|()| tasks_come_back(pool, id)),
            _ => core_has_started(pool, id),
        };
        verdict.map_err(by(pool.next_rest(call.span.end)))?;
    }
    Ok(())
}

fn core_has_started(pool: &Census, build: CallId) -> Verdict {
    let core = pool.settings.prestarted();
    let started = pool.asked_for_by(build).take(core).filter(|(_, t)| !t.fails_to_start());
    require!(started.count() == core, "G3: build hid a failed start");
    Ok(())
}

fn failure_is_true(pool: &Census, build: CallId, failure: BuildFailure) -> Verdict {
    let mut faults = pool.asked_for_by(build).filter_map(|(_, thread)| thread.fault);
    let is_true = faults.any(|fault| match failure {
        BuildFailure::Spawn(kind) => fault.error() == Some(kind),
        BuildFailure::StartHook => fault == Fault::StartHookPanics,
    });
    require!(is_true, "G9: build failed with {failure:?}, and no thread did");
    Ok(())
}

/// The first tasks may have been accepted, and have run. The rest are returned in their order.
fn tasks_come_back(pool: &Census, build: CallId) -> Verdict {
    let tasks = pool.history.tasks.iter().enumerate().filter(|(_, task)| task.call == build);
    let rest = tasks.skip_while(|&(id, _)| fate(pool.history, id) == Fate::RunByWorker);
    let mut last_disposal = None;
    for (id, task) in rest {
        require!(
            fate(pool.history, id) == Fate::HandedBack(build) && last_disposal < task.within,
            "G1: a build that failed did not return task {id} in its place"
        );
        last_disposal = task.within;
    }
    Ok(())
}
