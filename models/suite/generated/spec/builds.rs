//! A build fails for the reason that it gives, and loses none of the tasks that its queue held.

use super::census::Census;
use super::fates::{Fate, fate};
use super::lifecycle::all_joined;
use super::{Verdict, by};
use crate::history::{Answer, BuildFailure, CallId, Hook, What};
use crate::program::{Fault, PoolOp};

pub fn judge(pool: &Census) -> Verdict {
    let calls = pool.history.calls.iter().enumerate();
    let mut mistakes = pool.settings.mistaken_setters(pool.id).map(|(_, errors)| errors);
    for (id, call) in calls.filter(|(_, call)| call.what == What::Build(pool.id)) {
        let verdict = match call.answer {
            _ if let Some(errors) = mistakes.take() => names_a_mistake(&call.answer, &errors)
                .and_then(|()| all_joined(pool, call.span.end))
                .and_then(|()| tasks_come_back(pool, id)),
            Answer::BuildFailed(failure) => failure_is_true(pool, id, failure)
                .and_then(|()| all_joined(pool, call.span.end))
                .and_then(|()| tasks_come_back(pool, id)),
            _ => core_has_started(pool, id),
        };
        verdict.map_err(by(pool.next_rest(call.span.end)))?;
    }
    if pool.is_inline() { inline_hooks_run_once(pool) } else { Ok(()) }
}

/// The start hook runs in each build with good settings. The stop hook runs in that build if it
/// fails, and otherwise in the drop.
fn inline_hooks_run_once(pool: &Census) -> Verdict {
    let mut due = Vec::new();
    for (id, call) in pool.history.calls.iter().enumerate() {
        let hooks: &[Hook] = match (call.what, &call.answer) {
            _ if pool.history.target(call, call.span.end) != Some(pool.id) => &[],
            (What::Build(_), Answer::Done) => &[Hook::Start],
            (What::Build(_), Answer::BuildFailed(BuildFailure::StartHook)) => {
                &[Hook::Start, Hook::Stop]
            }
            (What::Pool(_, PoolOp::Drop), _) => &[Hook::Stop],
            _ => &[],
        };
        due.extend(hooks.iter().map(|&hook| (hook, Some(id))));
    }
    due.retain(|&(hook, _)| match hook {
        Hook::Start => pool.settings.hooks.start,
        Hook::Stop => pool.settings.hooks.stop,
    });
    let runs = pool.history.inline_hooks.iter().filter(|run| run.pool == pool.id);
    let runs = Vec::from_iter(runs.map(|run| (run.hook, run.within)));
    require!(runs == due, "G8: an inline pool's hooks ran in calls {runs:?}, and not {due:?}");
    Ok(())
}

fn inline_start_panicked(pool: &Census, build: CallId) -> bool {
    let mut runs = pool.history.inline_hooks.iter();
    runs.any(|run| run.within == Some(build) && run.hook == Hook::Start && run.panics)
}

fn names_a_mistake(answer: &Answer, errors: &[BuildFailure]) -> Verdict {
    let is_true = errors.iter().any(|&error| *answer == Answer::BuildFailed(error));
    require!(is_true, "G9: build gave {answer:?}, for settings with {errors:?}");
    Ok(())
}

fn core_has_started(pool: &Census, build: CallId) -> Verdict {
    let core = pool.settings.prestarted();
    let started = pool.asked_for_by(build).take(core).filter(|(_, t)| !t.fails_to_start());
    require!(
        started.count() == core && !inline_start_panicked(pool, build),
        "G3: build hid a failed start"
    );
    Ok(())
}

fn failure_is_true(pool: &Census, build: CallId, failure: BuildFailure) -> Verdict {
    let mut faults = pool.asked_for_by(build).filter_map(|(_, thread)| thread.fault);
    let is_true = faults.any(|fault| match failure {
        BuildFailure::Spawn(kind) => fault.error() == Some(kind),
        BuildFailure::StartHook => fault == Fault::StartHookPanics,
        _ => false,
    });
    let is_inlines = failure == BuildFailure::StartHook && inline_start_panicked(pool, build);
    require!(is_true || is_inlines, "G9: build failed with {failure:?}, and no thread did");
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
